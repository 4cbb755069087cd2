-- The public Lua API. Every other module is internal.
local M = {}

--- A few words on the current project's server, for a status line; "" if none runs. It never holds a "%".
--- @return string
function M.statusline()
  return require("fgt.status").brief(require("fgt.client").current())
end

return M
