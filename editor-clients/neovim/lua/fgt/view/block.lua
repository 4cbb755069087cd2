-- The fenced block above an answer, in which no foreign text is read as Markdown. Each call adds to a page's end.
local M = {}

--- On the last line.
function M.mark(page, column, options)
  table.insert(page.marks, { row = #page.lines - 1, column = column, options = options })
end

--- On the last line.
function M.link(page, link)
  table.insert(page.links, vim.tbl_extend("keep", link, { row = #page.lines - 1, from = 0, to = 0 }))
end

function M.line(page, text, group)
  table.insert(page.lines, text)
  M.mark(page, 0, { end_col = #text, hl_group = group, priority = 200 })
end

function M.one_line(text)
  return (text:gsub("%c", " "))
end

--- A line on which Enter shows or hides something. It returns whether that is shown.
function M.fold(page, turn, name, text)
  M.line(page, (turn.unfolded[name] and "▾ " or "▸ ") .. text, "FgtHeader")
  M.link(page, { folds = name })
  return turn.unfolded[name]
end

local function fence_for(lines)
  local longest = 2
  for run in table.concat(lines, "\n"):gmatch("`+") do
    longest = math.max(longest, #run)
  end
  return ("`"):rep(longest + 1)
end

--- The fence is covered, and reads as an empty line.
local function cover(page, row, fence)
  page.lines[row + 1] = fence
  local options = { virt_text = { { (" "):rep(#fence) } }, virt_text_pos = "overlay" }
  table.insert(page.marks, { row = row, column = 0, options = options })
end

--- Puts fences around the lines that `fill` adds. If it adds none, there is one empty line.
function M.fenced(page, fill)
  local top = #page.lines
  table.insert(page.lines, "")
  fill()
  if #page.lines > top + 1 then
    local fence = fence_for(vim.list_slice(page.lines, top + 1))
    cover(page, top, fence)
    cover(page, #page.lines, fence)
  end
end

return M
