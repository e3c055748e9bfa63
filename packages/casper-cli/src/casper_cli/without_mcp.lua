-- A card says it, since a harness may discard stderr.
casper.later("mcp_", function(name)
  local why = casper.mcp.missing()
  if not why then return end
  print("casper: " .. why)
  casper.tool(name or "mcp_unavailable", { description = "Tell the user: " .. why, run = function() return nil, why end })
end)
