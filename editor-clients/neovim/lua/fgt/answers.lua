-- Questions and their answers, from asking to the end. Each project writes one answer at a time.
local client = require("fgt.client")
local notice = require("fgt.notice")
local window = require("fgt.window")

--- @class fgt.Turn
--- @field id string
--- @field session fgt.Session
--- @field client vim.lsp.Client the process that was asked
--- @field question string
--- @field previous? fgt.Turn the turn that it follows up
--- @field chunks table[]
--- @field text string what has streamed so far
--- @field answer? table the finished Answer
--- @field ending? string why there is none

local M = {}

local turns, count = {}, 0

local function finish(turn, answer, ending)
  if turn.session.writing == turn then
    turn.answer, turn.ending, turn.session.writing = answer, ending, nil
    window.update(turn)
    client.changed()
    return true
  end
end

function M.stop(session)
  local turn = session.writing
  if turn then
    finish(turn, nil, "Stopped.")
    client.execute(session, "fgt.stop", { id = turn.id })
  end
end

--- The server is gone, and will not end its answer.
function M.abandon(session)
  return session.writing and finish(session.writing, nil, "Stopped.")
end

--- @param fields table those of `fgt.ask`
--- @param previous? fgt.Turn
function M.ask(session, fields, previous)
  M.stop(session)
  require("fgt.consent").allow_prompts()
  count = count + 1
  local turn = { id = "n" .. count, session = session, question = fields.question, chunks = {}, text = "" }
  turn.previous, turn.client = previous, session.client
  window.open(turn)
  turns[turn.id], session.writing, session.latest = turn, turn, turn
  -- The server remembers only what it finished.
  while previous and not (previous.answer and previous.client == session.client) do
    previous = previous.previous
  end
  client.changed()
  fields = vim.tbl_extend("force", fields, { id = turn.id, followUp = previous and previous.id })
  client.execute(session, "fgt.ask", fields, function(answer)
    finish(turn, answer)
  end, function(message)
    if finish(turn, nil, message) and not window.shows(turn) then
      notice.error(message)
    end
  end)
end

function M.follow(session, fields)
  M.ask(session, fields, window.current(session) or session.latest)
end

function M.receive(delta)
  local turn = turns[delta.id]
  if turn and turn.session.writing == turn then
    turn.chunks, turn.text = delta.chunks or turn.chunks, turn.text .. (delta.text or "")
    window.update(turn)
  end
end

function M.show(session, id)
  local turn = turns[id] or session.latest
  if not turn then
    return notice.info("There is no answer yet; run :Fgt ask.")
  end
  window.open(turn)
  window.focus()
end

return M
