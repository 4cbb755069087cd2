local M = {}

local function look_up()
  local clients = vim.lsp.get_clients({ bufnr = 0, method = "textDocument/hover" })
  if #clients == 1 and clients[1].name == "fgt" then
    local at = vim.lsp.util.make_position_params(0, clients[1].offset_encoding)
    local reply = clients[1]:request_sync("textDocument/hover", at, 500, 0)
    clients = reply and reply.result and clients or {}
  end
  if #clients > 0 then
    vim.lsp.buf.hover()
  else
    vim.api.nvim_feedkeys(vim.v.count > 0 and vim.v.count .. "K" or "K", "n", false)
  end
end

--- Neovim maps K to hover in any buffer with a server. Ours is in all of them, and must not take 'keywordprg' away.
function M.keep_keyword_lookup(_, buffer)
  vim.api.nvim_buf_call(buffer, function()
    local mapping = vim.fn.maparg("K", "n", false, true)
    if mapping.buffer == 1 and mapping.desc == "vim.lsp.buf.hover()" then
      vim.keymap.set("n", "K", look_up, { buffer = buffer, desc = "Hover, or else 'keywordprg'" })
    end
  end)
end

return M
