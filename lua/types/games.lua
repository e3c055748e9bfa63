---@meta

---Nil unless casper-games is installed.
---@class casper.games
casper.games = {}

---A new game, as the function of one event that `surface` returns. It answers `scored N`.
---@param name "dino"|"birdy"
---@param options? {seed?: integer} The same seed gives the same course; without one, every run differs.
---@return fun(event: table): table
function casper.games.start(name, options) end
