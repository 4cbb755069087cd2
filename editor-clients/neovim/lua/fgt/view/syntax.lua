-- The colours that lines of a file would have in a buffer of their own.
local api = vim.api

local M = {}

local MOST_COLUMNS = 300

local function spans_of(row, line)
  local spans = {}
  for column = 1, math.min(#line, MOST_COLUMNS) do
    local group, last = vim.fn.synIDattr(vim.fn.synID(row, column, 1), "name"), spans[#spans]
    if last and last.group == group and last.to == column - 1 then
      last.to = column
    elseif group ~= "" then
      table.insert(spans, { from = column - 1, to = column, group = group })
    end
  end
  return spans
end

--- It uses the syntax files, since Neovim has them for far more languages than parsers. No file type plugin runs.
--- @return { from: integer, to: integer, group: string }[][] for each line, in bytes from 0
function M.spans(lines, path)
  local buffer, spans = api.nvim_create_buf(false, true), {}
  api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  pcall(api.nvim_buf_call, buffer, function() -- without colours, the lines are still worth showing
    vim.bo.syntax = vim.filetype.match({ filename = path, buf = buffer }) or ""
    for row, line in ipairs(lines) do
      spans[row] = spans_of(row, line)
    end
  end)
  api.nvim_buf_delete(buffer, { force = true })
  return spans
end

return M
