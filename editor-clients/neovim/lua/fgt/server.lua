-- Where the server program is, and how to install it.
local notice = require("fgt.notice")

local M = {}

M.MISSING = "The server is not installed; run :Fgt install."

local PYTHONS = { "python3", "python", "py", "python3.14", "python3.13", "python3.12", "python3.11" }
local installing = false

local function environment()
  return vim.fs.joinpath(vim.fn.stdpath("data"), "fgt", "server")
end

--- A program's full path. One that is found through the current folder may be a stranger's, and does not count.
local function find(name)
  local path = vim.fn.exepath(name)
  local is_bare = not name:find("[/\\]")
  local is_here = vim.fs.normalize(vim.fs.dirname(path)) == vim.fs.normalize(vim.fn.getcwd())
  return path ~= "" and not (is_bare and is_here) and path or nil
end

--- The user's `vim.lsp.config("fgt", ...)`.
function M.options()
  return vim.lsp.config.fgt or {}
end

--- @return string[]? command
--- @return string? problem
function M.command()
  local given = M.options().cmd
  if type(given) == "table" then
    local program = find(vim.fs.normalize(given[1]))
    if not program then
      return nil, ("There is no program %s; correct `cmd` in vim.lsp.config('fgt')."):format(given[1])
    end
    return { program, unpack(given, 2) }
  end
  local programs = vim.fs.joinpath(environment(), vim.fn.has("win32") == 1 and "Scripts" or "bin")
  local program = find(vim.fs.joinpath(programs, "fgt-lsp")) or find("fgt-lsp")
  if not program then
    return nil, M.MISSING
  end
  return { program }
end

function M.python()
  for _, name in ipairs(PYTHONS) do
    local program = find(name)
    local check = { program, "-I", "-c", "import sys; sys.exit(sys.version_info < (3, 11))" }
    if program and vim.system(check):wait(5000).code == 0 then
      return program
    end
  end
end

local function installer()
  local here = vim.uv.fs_realpath(debug.getinfo(1, "S").source:sub(2))
  local checkout = vim.fs.root(here, "constraints.txt")
  local path = checkout and vim.fs.joinpath(checkout, "fgt_lsp", "install.py")
  return path and vim.uv.fs_stat(path) and path
end

local function run(command, on_success)
  installing = true
  vim.system(command, { text = true }, vim.schedule_wrap(function(done)
    installing = false
    if done.code == 0 and done.signal == 0 then
      return on_success(vim.trim(done.stdout))
    end
    vim.lsp.log.error("fgt install", done.stderr)
    notice.error(vim.trim(done.stderr):match("[^\n]*$") .. " (:Fgt log has more)")
  end))
end

--- States the size, asks, and installs in the background.
--- The server runs from the plugin's checkout, so that updating the one updates the other.
function M.install(on_agreed, on_installed)
  if installing then
    return notice.info("The server is being installed.")
  end
  local script, python = installer(), M.python()
  if not script then
    return notice.error("This plugin was copied out of its repository; install the whole of it (:help fgt-install).")
  elseif not python then
    return notice.error("The server needs Python 3.11 or later; install it, and run :Fgt install again.")
  end
  local command = { python, "-I", "-X", "utf8", script, environment(), "--editable", "--quiet" }
  run(vim.list_extend(vim.deepcopy(command), { "--plan" }), function(plan)
    vim.ui.select({ "Install", "Not now" }, { prompt = plan }, function(choice)
      if choice == "Install" then
        on_agreed()
        vim.cmd.redraw()
        notice.info("Installing in the background; this takes a few minutes.")
        run(command, function()
          notice.info("The server is installed; try :Fgt ask.")
          on_installed()
        end)
      end
    end)
  end)
end

return M
