-- Relevant chunks in the quickfix list.
local client = require("fgt.client")
local notice = require("fgt.notice")

local M = {}

local function item(hit)
  return {
    bufnr = vim.fn.bufadd(vim.uri_to_fname(hit.uri)),
    lnum = hit.start,
    end_lnum = hit["end"],
    text = hit.name ~= "" and hit.name .. ": " .. hit.why or hit.why,
  }
end

function M.show(session)
  local shown = session.search
  if shown then
    if not shown.id or vim.fn.getqflist({ id = 0 }).id ~= shown.id then
      vim.fn.setqflist({}, " ", { title = shown.title, items = vim.tbl_map(item, shown.hits), nr = "$" })
      shown.id = vim.fn.getqflist({ id = 0 }).id
    end
    vim.cmd("botright copen")
  end
end

--- @param fields table those of `fgt.search`
function M.search(session, fields)
  require("fgt.consent").allow_prompts()
  client.execute(session, "fgt.search", fields, function(search)
    if #search.hits > 0 then
      session.search = { title = "FGT: " .. (fields.query or "related code"), hits = search.hits }
      M.show(session)
    end
    if not search.found then
      notice.info(fields.query and "Nothing here seems to be about that." or "No other code seems related.")
    end
  end)
end

return M
