-- The quotes and chunks above an answer, as one fenced block, in which no foreign text is read as Markdown.
local M = {}

local OPEN_ROWS = 20 -- so that the answer stays in sight
local prepared = setmetatable({}, { __mode = "k" }) -- by quote, since the page is drawn anew for every word

local function one_line(text)
  return (text:gsub("%c", " "))
end

local function number_of(quote, chunks)
  for number, hit in ipairs(chunks) do
    if hit.uri == quote.uri and hit.start <= quote.line and quote.line <= hit["end"] then
      return number
    end
  end
end

--- The quotes, best first, and the chunks that hold none. Those that were read before any quote, as pins are, lead.
local function listed(turn)
  local quotes, quoted, before, after = {}, {}, {}, {}
  for index, quote in ipairs(turn.evidence) do
    quotes[index] = { place = quote, number = number_of(quote, turn.chunks) }
    quoted[quotes[index].number or 0] = true
  end
  local bare = before
  for number, hit in ipairs(turn.chunks) do
    if quoted[number] then
      bare = after
    else
      table.insert(bare, { place = hit, number = number })
    end
  end
  local best = #quotes > 0 and #before + 1 or 0
  return vim.list_extend(vim.list_extend(before, quotes), after), best
end

--- How many are open at first: the best quote, and what fits after it.
local function open_count(sources, best)
  local rows = 0
  for index, source in ipairs(sources) do
    local place = source.place
    rows = rows + (place.line and place["end"] - place.start + 2 or 1)
    if index > best and rows > OPEN_ROWS then
      return index - 1
    end
  end
  return #sources
end

--- Its lines without the indentation that they share, and their colours.
local function prepare(quote)
  local lines, shared = vim.split(quote.text, "\r?\n"), math.huge
  for _, line in ipairs(lines) do
    shared = math.min(shared, line:find("[^ \t]") or shared)
  end
  for index, line in ipairs(lines) do
    lines[index] = shared < math.huge and line:sub(shared) or ""
  end
  return { lines = lines, spans = require("fgt.view.syntax").spans(lines, quote.path) }
end

local function mark(page, column, options)
  table.insert(page.marks, { row = #page.lines - 1, column = column, options = options })
end

local function add_text(page, text, group)
  table.insert(page.lines, text)
  mark(page, 0, { end_col = #text, hl_group = group, priority = 200 })
end

local function add_link(page, link)
  table.insert(page.links, vim.tbl_extend("keep", link, { row = #page.lines - 1, from = 0, to = 0 }))
end

local function add_code(page, quote, link, width)
  prepared[quote] = prepared[quote] or prepare(quote)
  for index, text in ipairs(prepared[quote].lines) do
    local line = quote.start + index - 1
    local is_key = line == quote.line
    add_text(page, text, "FgtCode")
    add_link(page, vim.tbl_extend("force", link, { first = line, last = line }))
    local number = { ("%" .. width .. "d "):format(line), is_key and "CursorLineNr" or "LineNr" }
    mark(page, 0, { virt_text = { number }, virt_text_pos = "inline", line_hl_group = is_key and "FgtKeyLine" or nil })
    for _, span in ipairs(prepared[quote].spans[index] or {}) do
      mark(page, span.from, { end_col = span.to, hl_group = span.group, priority = 201 })
    end
  end
end

local function add_source(page, turn, source, width)
  local place, head = source.place, source.number and ("[%d] "):format(source.number) or ""
  local lines = place["end"] > place.start and place.start .. "-" .. place["end"] or place.start
  local label = one_line(place.path) .. ":" .. lines
  local why = (turn.chunks[source.number] or place).why -- only the chunk tells of a pin
  local about = place.name == "" and why or why == "pinned" and place.name .. " (pinned)" or place.name
  local link = { uri = place.uri, first = place.start, last = place["end"], turn = turn, number = source.number }
  add_text(page, ("%s%s  %s"):format(head, label, one_line(about)), "FgtAside")
  add_link(page, vim.tbl_extend("error", link, { from = #head, to = #head + #label }))
  mark(page, #head, { end_col = #head + #label, hl_group = "FgtHeader", priority = 201 })
  if place.line then
    add_code(page, place, link, width)
  end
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

--- Adds to the page's lines, links and marks. It starts and ends with a line that looks empty.
--- @param turn fgt.Turn
function M.add(page, turn)
  local sources, best = listed(turn)
  local top, open, width = #page.lines, open_count(sources, best), 3
  table.insert(page.lines, "")
  if #sources == 0 then
    return
  end
  if #turn.chunks == 0 then
    add_text(page, "The nearest lines:", "FgtAside")
  end
  for _, quote in ipairs(turn.evidence) do
    width = math.max(width, #tostring(quote["end"]))
  end
  for index, source in ipairs(sources) do
    if index == open + 1 then
      add_text(page, ("%s %d more"):format(turn.unfolded and "▾" or "▸", #sources - open), "FgtHeader")
      add_link(page, { folds = turn })
    end
    if index <= open or turn.unfolded then
      add_source(page, turn, source, width)
    end
  end
  local fence = fence_for(vim.list_slice(page.lines, top + 1))
  cover(page, top, fence)
  cover(page, #page.lines, fence)
end

return M
