-- The tools of other MCP servers. They are looked up only for a listing, or for a call of one of them.

casper.later("mcp_", function(name)
  local cards, problems = casper.must(casper.mcp.cards(name))
  for _, card in ipairs(cards) do
    casper.tool(card.name, {
      description = card.description,
      needs = card.needs,
      parameters = card.parameters,
      verbatim = true,
      run = function(args) return casper.must(casper.mcp.call(card.server, card.method, card.tool, args)) end,
    })
  end
  for _, why in ipairs(problems) do
    if name then casper.tool(name, { listed = false, run = function() return nil, why end }) else print("casper: " .. why) end
  end
end)
