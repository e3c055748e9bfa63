---@meta

---What a span means. The harness chooses the colour.
---@alias casper.Role
---| "text" | "muted" | "dim" | "title" | "path" | "ok" | "warn" | "error"
---| "added" | "removed" | "marker" | "context"
---| "keyword" | "string" | "number" | "comment" | "type" | "func"

---@class casper.Span
---@field text string
---@field role? casper.Role
---@field rgb? integer[] Red, green and blue, for surfaces.
---@field bg? integer[]

---A result's `shown`.
---@class casper.Painted
---@field shown "painted"
---@field lines casper.Span[][]

---From a terminal colour, 0 to 255 or `"#rrggbb"`, to a role.
---@alias casper.Theme table<integer|string, casper.Role>

---@type casper.Theme
casper.theme = {}

casper.paint = {}

---False when the `paint` setting is off. The painters then cost nothing; use this to skip work of your own.
---@type boolean
casper.paint.wanted = true

---@param text string
---@return casper.Painted
function casper.paint.plain(text) end

---A unified diff.
---@param text string
---@return casper.Painted
function casper.paint.diff(text) end

---A program's output. Colours become roles, other escape sequences are dropped, and a redrawn line keeps its last form.
---@param text string
---@param theme? casper.Theme Default: `casper.theme`.
---@return casper.Painted
function casper.paint.ansi(text, theme) end

---Source code. The language comes from the name in `path`, else from a `#!` line; the file is not read.
---@param text string
---@param path? string
---@return casper.Painted
function casper.paint.code(text, path) end
