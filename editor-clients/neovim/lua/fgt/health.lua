-- `:checkhealth fgt`
local health = vim.health
local server = require("fgt.server")

local M = {}

local DOCTOR_MILLISECONDS = 120000

local function check_server()
  health.start("Server")
  local command, problem = server.command()
  if not command then
    health.error(problem)
    return server.python() or health.error("Installing it needs Python 3.11 or later on the PATH.")
  end
  local done = vim.system(vim.list_extend(vim.deepcopy(command), { "--version" }), { text = true }):wait()
  if done.code ~= 0 then
    return health.error(command[1] .. " does not start.", { "Run :Fgt install.", done.stderr })
  end
  health.ok(("%s (%s)"):format(vim.trim(done.stdout), command[1]))
  return command
end

local function check_sessions()
  for root, session in pairs(require("fgt.client").sessions) do
    if session.crashed then
      health.error(root .. ": the server stopped.", "Run :Fgt restart, or see :Fgt log.")
    elseif session.status then
      local is_well = session.status.message == "" and session.status.model.state ~= "error"
      local report = is_well and health.ok or health.warn
      report(root .. ": " .. require("fgt.status").full(session.status))
    end
  end
end

--- `fgt doctor` lies beside the server, and gets the same settings.
local function check_machine(program)
  local fgt = vim.fn.exepath(vim.fs.joinpath(vim.fs.dirname(program), "fgt"))
  if fgt == "" then
    return
  end
  health.start("Machine and models")
  local options, command = server.options(), { fgt, "doctor", "--json" }
  for name, value in pairs(vim.tbl_get(options, "settings", "fgt") or {}) do
    local text = type(value) == "string" and value or vim.json.encode(value):gsub("\\/", "/")
    vim.list_extend(command, { "--set", name .. "=" .. text })
  end
  local done = vim.system(command, { text = true, env = options.cmd_env }):wait(DOCTOR_MILLISECONDS)
  local is_json, report = pcall(vim.json.decode, done.stdout)
  if not is_json then
    return health.error("`fgt doctor` failed; run it in a terminal.", done.stderr)
  end
  for _, check in ipairs(report.checks) do
    ({ ok = health.ok, note = health.info, problem = health.error })[check.state](check.name .. ": " .. check.message)
  end
end

function M.check()
  local command = check_server()
  if type(command) == "table" then
    check_sessions()
    check_machine(command[1])
  end
end

return M
