local M = {}

local function at(level)
  return function(message)
    vim.notify("FGT: " .. message, level)
  end
end

M.info = at(vim.log.levels.INFO)
M.warn = at(vim.log.levels.WARN)

-- Neovim treats a message of level ERROR as a failure of the running command, and adds a traceback.
function M.error(message)
  vim.schedule(function()
    at(vim.log.levels.ERROR)(message)
  end)
end

return M
