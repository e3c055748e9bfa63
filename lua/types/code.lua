---@meta

---Present when casper-code is installed.
casper.code = {}

---The largest text, in bytes, that `write`, `edit` and `apply` have checked.
casper.code.CHECKED_BYTES = 1048576

---Whether a file's name is that of a language with an outline. It reads and imports nothing.
---@param path string
---@return boolean
function casper.code.outlines(path) end

---@class casper.Definition
---@field first integer The first line, with the decorators and the comment above.
---@field last integer
---@field column? integer Where it starts, if it shares a long line with other code.
---@field bytes? integer Its size, given with `column`.
---@field note? string A line that names the file's other definitions of that name.

---Where a file defines a name such as `Model.save`. For an ambiguous name, `why` lists the choices.
---@param path string
---@param symbol string
---@return casper.Definition? definition
---@return string? why
function casper.code.locate(path, symbol) end

---One line about the first syntax error in `after`, if `before` had none.
---@param path string Its name gives the language.
---@param before string? nil for a new file.
---@param after string?
---@return string? warning
function casper.code.warning(path, before, after) end

---The one file beneath the call's directory that defines a name. For an ambiguous name, `why` lists the choices.
---@param symbol string
---@return string? path
---@return string? why
function casper.code.where(symbol) end

-- What lies beneath those is internal and may change, as is all that `references`, `rename` and `check` are made of.
-- These primitives touch no file. A `budget` is in bytes.

---@param path string
---@param text string
---@param budget integer
---@return string? outline
---@return string? why
function casper.code.outline(path, text, budget) end

---@param path string
---@param text string
---@param symbol string
---@return casper.Definition? definition
---@return string? why
function casper.code.definition(path, text, symbol) end

---`add` takes texts by path, and says whether it wants more. `report` words the answer.
---@param name string
---@param budget integer
---@return { add: fun(texts: table): boolean, report: fun(unsearched: integer?, mentions: integer?): string } search
function casper.code.search(name, budget) end

---@param paths string[]
---@param budget integer
---@return string[] chosen Those whose texts `map` needs.
function casper.code.choose(paths, budget) end

---@param paths string[]
---@param texts table<string, string>
---@param budget integer
---@return string map
function casper.code.map(paths, texts, budget) end

---@param path string
---@param before? string
---@param after string
---@return integer? line
---@return string? what
function casper.code.check(path, before, after) end

---@return string directory The project that language servers are given.
function casper.code.project() end

---@param paths? string[]
---@return string[] endings Those of all source files, or of the files that share a server with `paths`.
function casper.code.endings(paths) end

---@param name string
---@param texts table<string, string> By path, as in the functions below.
---@return string? path Of the one file that defines `name`.
---@return string? why
function casper.code.single(name, texts) end

---@param name string
---@param path string Where it is defined.
---@param texts table<string, string> The project's files that have its last word.
---@param foreign table<string, string> Any others at `path`.
---@param budget integer
---@return string? reply
---@return string? why
function casper.code.references(name, path, texts, foreign, budget) end

---`foreign` files must not change, and `unread` ones may have the word.
---@param name string
---@param path string
---@param to string
---@param texts table<string, string>
---@param options { foreign: table, unread: string[], budget: integer }
---@return table? plan The `edits` for `casper.fs.splice`, and what to say once they are made.
---@return string? why
function casper.code.rename(name, path, to, texts, options) end

---@param texts table<string, string>
---@param before? table<string, string> With these, only the errors that have come since.
---@param budget integer
---@return string? reply
---@return boolean|string failed Whether a server failed; or why there is no reply.
function casper.code.diagnose(texts, before, budget) end
