-- Neovim's own code lenses, switched on for the buffers that have one of ours, and kept current.
local M = {}

local TYPING_MILLISECONDS = 200
local REVEAL_TRIES = 10
local codelens = vim.lsp.codelens
local lensed, switched_on, edits = {}, {}, {}

--- From 0.12 on, Neovim fetches lenses itself once they are enabled, but ignores a refresh after any edit.
local function enable(buffer, has_lenses)
  local filter = { bufnr = buffer }
  local by_user = codelens.is_enabled(filter) and not switched_on[buffer]
  if has_lenses or lensed[buffer] then
    codelens.enable(false, filter)
    codelens.enable(has_lenses or by_user, filter)
    switched_on[buffer] = has_lenses and not by_user
  end
end

--- A lens above a file's first line lies outside the window until that is scrolled. It is drawn with a delay.
local function reveal(buffer, tries)
  for _, window in ipairs(lensed[buffer] and vim.fn.win_findbuf(buffer) or {}) do
    local fill = vim.api.nvim_win_text_height(window, { start_row = 0, end_row = 0 }).fill
    vim.api.nvim_win_call(window, function()
      local view = vim.fn.winsaveview()
      if view.topline == 1 and view.topfill < fill then
        vim.fn.winrestview({ topfill = fill })
        vim.cmd("redraw!")
      end
    end)
  end
  if tries > 0 then
    vim.defer_fn(function()
      reveal(buffer, tries - 1)
    end, TYPING_MILLISECONDS)
  end
end

local function update(client, buffer)
  local params = { textDocument = vim.lsp.util.make_text_document_params(buffer) }
  client:request("textDocument/codeLens", params, function(err, lenses)
    if err or not vim.api.nvim_buf_is_loaded(buffer) then
      return
    end
    if codelens.enable then
      enable(buffer, #lenses > 0)
    else
      codelens.save(lenses, buffer, client.id)
      codelens.display(lenses, buffer, client.id)
    end
    lensed[buffer] = #lenses > 0
    if codelens.enable and #lenses > 0 then
      reveal(buffer, REVEAL_TRIES)
    end
  end, buffer)
end

function M.refresh(client)
  for buffer in pairs(client.attached_buffers) do
    if vim.api.nvim_buf_is_loaded(buffer) then
      update(client, buffer)
    end
  end
end

vim.api.nvim_create_autocmd("LspNotify", {
  group = vim.api.nvim_create_augroup("fgt.lenses", {}),
  callback = function(event)
    local client, buffer, method = vim.lsp.get_client_by_id(event.data.client_id), event.buf, event.data.method
    if not client or client.name ~= "fgt" then
      return
    end
    if method == "textDocument/didOpen" then
      update(client, buffer)
    elseif method == "textDocument/didChange" and lensed[buffer] and not codelens.enable then
      local edit = {}
      edits[buffer] = edit
      vim.defer_fn(function()
        if edits[buffer] == edit and vim.api.nvim_buf_is_loaded(buffer) then
          update(client, buffer)
        end
      end, TYPING_MILLISECONDS)
    end
  end,
})

return M
