-- `:Fgt model`: the lists, what would leave the machine, the trial, and its outcome.
local client = require("fgt.client")
local notice = require("fgt.notice")

local M = {}

local URL = { title = "A URL...", detail = "the models of any other OpenAI-compatible server" }

local function label(option)
  local detail = option.detail ~= "" and ": " .. option.detail or ""
  return option.title .. (option.current and " (in use)" or "") .. detail
end

local function is_server(option)
  return type(option.endpoint) == "string"
end

local function pick(options, prompt, use)
  vim.ui.select(options, { prompt = prompt, format_item = label }, function(option)
    vim.cmd.redraw()
    return option and use(option)
  end)
end

local function try(session, model, endpoint)
  require("fgt.consent").allow_prompts()
  notice.info(("Trying %s…"):format(model))
  client.execute(session, "fgt.model", { model = model, endpoint = endpoint }, function(chosen)
    local place = is_server(chosen) and " at " .. chosen.endpoint or ""
    local lines = { ("Saved %s%s in %s."):format(chosen.model, place, chosen.file), chosen.leaves }
    if chosen.answer ~= "" then
      local trial = ("Asked “%s”, it said “%s” in %g s."):format(chosen.question, chosen.answer, chosen.seconds)
      table.insert(lines, 2, trial)
    end
    notice.info(table.concat(lines, "\n"))
    vim.iter(chosen.warnings):each(notice.warn)
  end)
end

--- The note is a message of its own, since a picker may cut off a long prompt.
local function pick_at(session, endpoint)
  notice.info("Asking the server for its models…")
  client.execute(session, "fgt.models", { endpoint = endpoint }, function(models)
    notice.info(models.note)
    pick(models.options, "Choose one of its models:", function(option)
      try(session, option.name, option.endpoint)
    end)
  end)
end

local function pick_any(session, models)
  if models.note ~= "" then
    notice.warn(models.note)
  end
  pick(vim.list_extend(models.options, { URL }), ("Choose the model (now %s):"):format(models.current), function(option)
    if is_server(option) then
      return pick_at(session, option.endpoint)
    elseif option ~= URL then
      return try(session, option.name)
    end
    vim.ui.input({ prompt = "The server's URL: " }, function(typed)
      vim.cmd.redraw()
      return typed and vim.trim(typed) ~= "" and pick_at(session, vim.trim(typed))
    end)
  end)
end

--- @param first? string a local model, a server's name or a URL
--- @param model? string one of that server's
function M.run(session, first, model)
  if model then
    return try(session, model, first)
  elseif first and first:find("://", 1, true) then
    return pick_at(session, first)
  end
  notice.info("Looking for models that fit this machine…")
  client.execute(session, "fgt.models", nil, function(models)
    if not first then
      return pick_any(session, models)
    end
    local server = vim.iter(models.options):filter(is_server):find(function(option)
      return option.name == first:lower()
    end)
    if server then
      return pick_at(session, server.endpoint)
    end
    try(session, first)
  end)
end

return M
