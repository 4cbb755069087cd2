-- The server's Status in words.
local M = {}

local MODEL = { downloading = "downloading", loading = "loading model", error = "model failed" }

--- @param session? fgt.Session
function M.brief(session)
  if not session then
    return ""
  elseif session.crashed or session.client:is_stopped() then
    return "FGT stopped"
  end
  local status = session.status
  if not status or status.state == "scanning" then
    return "FGT scanning"
  elseif MODEL[status.model.state] then
    return "FGT " .. MODEL[status.model.state]
  elseif session.writing then
    return "FGT answering"
  elseif status.paused then
    return "FGT paused"
  elseif status.state == "embedding" then
    return ("FGT indexing %d/%d"):format(status.embedded, status.chunks)
  end
  return status.state == "error" and "FGT index failed" or "FGT ready"
end

function M.full(status)
  local model = status.model
  local index = ("%d files, %d chunks, %d embedded"):format(status.files, status.chunks, status.embedded)
  local words = ("Index %s: %s. Model %s: %s (%s)."):format(status.state, index, model.state, model.name, model.device)
  return vim.trim(words .. " " .. status.message)
end

return M
