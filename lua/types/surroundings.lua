---@meta

casper.stream = {}

---Connect to a Unix stream socket. Fails under a jail.
---@param path string
---@param timeout_ms? number How long a `send` and the `recv`s after it may wait in all. Default 5000, at most 600000.
---@return casper.Socket? socket
---@return string? why
---@return boolean? dead True when nothing is listening at `path`.
function casper.stream.connect(path, timeout_ms) end

---@class casper.Socket
local Socket = {}

---Send all of `bytes`.
---@param bytes string
---@return boolean? sent
---@return string? why
function Socket:send(bytes) end

---Wait for data, and give at most `n` bytes of it. Gives `nil, why` on a timeout, or once the peer has closed.
---@param n integer
---@return string? bytes
---@return string? why
function Socket:recv(n) end

function Socket:close() end

casper.text = {}

---The columns that `text` takes on a terminal.
---@param text string
---@return integer
function casper.text.width(text) end

---The longest start of `text` that fits in `cols`.
---@param text string
---@param cols integer
---@return string
function casper.text.clip(text, cols) end

---All of `text` as rows of at most `cols`. Control and invisible characters are spelled out, as `␛` or `<U+202E>`.
---@param text string
---@param cols integer
---@return string[]
function casper.text.wrap(text, cols) end
