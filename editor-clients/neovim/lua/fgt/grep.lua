-- `:Fgt grep`: from its words, or the text at the cursor, to the fields of a request.
local M = {}

local FLAGS = { ["--regex"] = "regex", ["--ignore-case"] = "ignoreCase" }

--- The range's first line: the selected part if the range is the last selection, and else all of it.
local function selected(call)
  local first, last = vim.fn.getpos("'<"), vim.fn.getpos("'>")
  if vim.fn.visualmode() ~= "V" and first[2] == call.line1 and last[2] == call.line2 then
    return vim.fn.getregion(first, last, { type = vim.fn.visualmode() ~= "" and vim.fn.visualmode() or "v" })[1]
  end
  return vim.trim(vim.fn.getline(call.line1))
end

--- Flags come first, and the rest is the text, letter for letter. It is empty if there is none at the cursor either.
function M.fields(words, call)
  local fields = {}
  while FLAGS[words:match("^%S+")] do
    fields[FLAGS[words:match("^%S+")]], words = true, words:match("^%S+%s*(.*)")
  end
  fields.text = words ~= "" and words or call.range > 0 and selected(call) or vim.fn.expand("<cword>")
  return fields
end

function M.complete(lead)
  local words = vim.list_extend({ vim.fn.expand("<cword>") }, vim.fn.sort(vim.tbl_keys(FLAGS)))
  return vim.tbl_filter(function(word)
    return word ~= "" and vim.startswith(word, lead)
  end, words)
end

return M
