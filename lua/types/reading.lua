---@meta

---@class casper.ReadOptions
---@field offset? integer The first line, from 1. Negative counts from the end.
---@field column? integer The first character of that line, from 1.
---@field limit? integer The most lines. Default 2000.
---@field max_bytes? integer The most bytes of `text`. Default 51200.
---@field encoding? string Such as `"koi8-r"`, in place of a guess. A byte order mark overrules it.
---@field cells? boolean If the file is a notebook, read its cells as text.
---@field text? string Text that was made from the file, such as a PDF's, to read in its place.
---@field seen? boolean Record that the caller is shown this part, for the guard of `casper.fs.write`.

---A binary file has `binary`, `media` and `kind`. Any other has `text`, `encoding`, `first` and `last`.
---@class casper.Window
---@field path string Absolute.
---@field size integer In bytes.
---@field text? string UTF-8, with the file's own line endings and no byte order mark.
---@field encoding? string A name for people, such as `"UTF-8"` or `"Latin-1, guessed"`.
---@field first? integer The line that `text` starts in. Negative when it is known only from the end.
---@field last? integer The line that it ends in.
---@field next? { offset: integer, column: integer? } Where to go on, if the file does.
---@field lines? integer The lines in the file, given with `next` or a negative offset, for a file of up to 1 MiB.
---@field cells? true `text` is a notebook's cells.
---@field binary? true
---@field media? string Such as `"image/png"`.
---@field kind? string Such as `"PNG image"`.
---@field command? string A shell command that lists an archive, or prints what a compressed file holds.

---Read part of a regular file, and no more of it than that part needs.
---@param path string
---@param options? casper.ReadOptions
---@return casper.Window? window
---@return string? why
function casper.fs.read(path, options) end

---@alias casper.Kind "file"|"directory"|"link"|"named pipe"|"socket"|"device"|"unknown"

---@class casper.Entry
---@field name string
---@field mtime integer Seconds since 1970.
---@field mtime_ns integer The same in nanoseconds, for ordering.
---@field size integer
---@field kind casper.Kind A link is not followed.
---@field target? string What a link holds.
---@field leads_to? casper.Kind What a link ends at, unless it dangles.
---@field path? string Absolute; from `stat` only.

---A directory's entries, sorted by name. One that cannot be listed gives an empty list and the reason.
---@param dir? string Default: the call's directory.
---@param options? { limit: integer? }
---@return casper.Entry[] entries
---@return string? why
---@return integer total How many there are, whatever the limit.
function casper.fs.ls(dir, options) end

---@param path string
---@return casper.Entry? entry
---@return string? why
function casper.fs.stat(path) end
