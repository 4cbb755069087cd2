-- A conversation as lines of Markdown, and the places that they lead to.
local M = {}

--- @class fgt.Link
--- @field row integer 0-based, as are `from` and `to`, in bytes
--- @field from integer
--- @field to integer
--- @field uri string
--- @field first integer
--- @field last integer
--- @field turn? fgt.Turn with `number`, if it is one of the listed sources
--- @field number? integer

--- Plugins that draw images would fetch them, and the server has not checked this text.
local function inert(text)
  return (text:gsub("!(%b[][(%[])", "!\\%1"):gsub("<([iI][mM][gG])", "<\\%1"))
end

local function one_line(text)
  return inert((text:gsub("%c", " ")))
end

local function add_sources(page, turn)
  local chunks = turn.chunks
  for number, hit in ipairs(chunks) do
    local head, place = number .. ". ", ("%s:%d"):format(one_line(hit.path), hit.start)
    local link = { row = #page.lines, from = #head, to = #head + #place, uri = hit.uri }
    link.first, link.last, link.turn, link.number = hit.start, hit["end"], turn, number
    table.insert(page.links, link)
    local about = hit.name == "" and hit.why or hit.why == "pinned" and hit.name .. " (pinned)" or hit.name
    table.insert(page.lines, ("%s%s  %s"):format(head, place, one_line(about)))
  end
  if #chunks > 0 then
    table.insert(page.lines, "")
  end
end

--- A link that the server made loses its long target, which Enter still knows.
local function add_line(page, line, uris)
  local shown, position = "", 1
  for from, label, uri, lines, to in line:gmatch("()(%b[])%((file:[^%s#)]+)#(L[%dL-]+)%)()") do
    local first, last = lines:match("^L(%d+)%-?L?(%d*)$")
    if first and uris[uri] then
      shown = shown .. line:sub(position, from - 1)
      label = label:sub(2, -2):gsub("\\(%p)", "%1")
      local link = { row = #page.lines, from = #shown, to = #shown + #label, uri = uri }
      link.first, link.last = tonumber(first), tonumber(last) or tonumber(first)
      table.insert(page.links, link)
      shown, position = shown .. label, to
    end
  end
  table.insert(page.lines, shown .. line:sub(position))
end

local function closing_words(turn)
  local answer = turn.answer
  if not answer then
    return turn.ending and "> " .. one_line(turn.ending) or turn.text == "" and "…" or nil
  elseif not answer.found and #answer.chunks == 0 then
    return "> `:Fgt! ask` answers anyway."
  elseif not answer.complete then
    return "> The index was not complete, so better sources may exist."
  end
end

local function add_turn(page, turn)
  if turn.previous then
    add_turn(page, turn.previous)
    table.insert(page.lines, "")
  end
  page.latest_row = #page.lines
  vim.list_extend(page.lines, { "# " .. one_line(turn.question), "" })
  add_sources(page, turn)
  local uris = {}
  for _, places in ipairs(turn.answer and { turn.chunks, turn.answer.nearest, turn.answer.links } or {}) do
    for _, place in ipairs(places) do
      uris[place.uri] = true
    end
  end
  local text = turn.answer and turn.answer.markdown or inert(turn.text)
  for _, line in ipairs(vim.split(text, "\n", { trimempty = true })) do
    add_line(page, line, uris)
  end
  local words = closing_words(turn)
  if words then
    vim.list_extend(page.lines, page.lines[#page.lines] == "" and { words } or { "", words })
  end
end

--- @param turn fgt.Turn the last one
--- @return { lines: string[], links: fgt.Link[], latest_row: integer }
function M.render(turn)
  local page = { lines = {}, links = {} }
  add_turn(page, turn)
  return page
end

return M
