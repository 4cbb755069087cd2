-- The server's questions, one at a time.
-- A prompt that nobody called for would swallow what the user is typing, so they wait for the first use of FGT.
local M = {}

local waiting, asking, wanted = {}, false, false

local function ask_next()
  if asking or not wanted or #waiting == 0 then
    return
  end
  asking = true
  local params, reply = unpack(table.remove(waiting, 1))
  local function title(action)
    return action.title
  end
  vim.ui.select(params.actions, { prompt = params.message, format_item = title }, function(choice)
    asking = false
    vim.cmd.redraw()
    reply(choice or vim.NIL)
    vim.schedule(ask_next)
  end)
end

--- The handler of `window/showMessageRequest`. Neovim runs it in a coroutine.
function M.handle(_, params)
  local handler = coroutine.running()
  table.insert(waiting, { params, function(choice)
    coroutine.resume(handler, choice)
  end })
  vim.schedule(ask_next)
  return coroutine.yield()
end

function M.allow_prompts()
  wanted = true
  vim.schedule(ask_next)
end

return M
