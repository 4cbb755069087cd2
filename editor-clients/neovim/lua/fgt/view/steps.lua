-- The look-ups that the model asked for, as lines of the block above its answer.
local block = require("fgt.view.block")
local sources = require("fgt.view.sources")

local M = {}

local OPEN_STEPS = 6 -- the latest, so that the answer stays in sight
local INDENT = "  " -- the width of a fold's triangle

--- With one chunk it is a link, and with several it unfolds to their list.
local function add_step(page, turn, index)
  local step, own = turn.steps[index], {}
  local summary = block.one_line(step.summary)
  for _, chunk in ipairs(step.chunks) do
    table.insert(own, turn.chunks[chunk + 1] and { place = turn.chunks[chunk + 1], number = chunk + 1 } or nil)
  end
  if #own <= 1 then
    block.line(page, INDENT .. summary, own[1] and "FgtHeader" or "FgtAside")
    if own[1] then
      block.link(page, vim.tbl_extend("error", sources.link(turn, own[1]), { from = #INDENT, to = #INDENT + #summary }))
    end
  elseif block.fold(page, turn, index, summary) then
    for _, source in ipairs(own) do
      sources.add_header(page, turn, source, INDENT:rep(2))
    end
  end
end

--- @param turn fgt.Turn
function M.add(page, turn)
  if #turn.steps == 0 then
    return
  end
  table.insert(page.lines, "")
  block.line(page, "The model looked up:", "FgtAside")
  local earlier = #turn.steps - OPEN_STEPS
  local has_all = earlier <= 1 or block.fold(page, turn, "steps", earlier .. " earlier")
  for index = has_all and 1 or earlier + 1, #turn.steps do
    add_step(page, turn, index)
  end
end

return M
