-- What the buffers of the answer and of the tree have in common.
local api = vim.api

local M = {}

function M.close()
  if not pcall(api.nvim_win_close, 0, false) then -- it is the last window
    vim.cmd.enew()
  end
end

--- @param draw function fills the buffer again after `:edit`
--- @param keys table<string, [function|string, string]> each key's action and description
function M.create(name, filetype, draw, keys)
  for _, each in ipairs(api.nvim_list_bufs()) do
    if api.nvim_buf_get_name(each) == name then -- unloaded, or brought back empty by a session file
      api.nvim_buf_delete(each, { force = true })
    end
  end
  local buffer = api.nvim_create_buf(false, true)
  api.nvim_create_autocmd("BufReadCmd", { buffer = buffer, callback = draw })
  api.nvim_buf_set_name(buffer, name)
  vim.bo[buffer].modeline, vim.bo[buffer].undolevels = false, -1
  vim.bo[buffer].filetype = filetype
  for key, mapping in pairs(keys) do
    vim.keymap.set("n", key, mapping[1], { buffer = buffer, desc = mapping[2], nowait = true })
  end
  return buffer
end

--- The window of this tab page that shows the buffer.
function M.window_of(buffer)
  local tab = api.nvim_get_current_tabpage()
  return vim.iter(buffer and api.nvim_buf_is_loaded(buffer) and vim.fn.win_findbuf(buffer) or {}):find(function(each)
    return api.nvim_win_get_tabpage(each) == tab
  end)
end

return M
