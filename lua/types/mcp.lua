---@meta

---Only with the extra `mcp`.
casper.mcp = {}

---@param name? string Only the card of that name.
---@return table[] cards Each has what `casper.tool` takes, and the `server`, `method` and `tool` to call.
---@return string[] problems Why a server has none.
function casper.mcp.cards(name) end

---Send one request, once.
---@param alias string
---@param method string
---@param tool string
---@param args string As JSON.
---@return casper.Result?
---@return string? why
function casper.mcp.call(alias, method, tool, args) end
