---@meta

---@class casper.ReadOptions
---@field offset? integer The first line, from 1. Negative counts from the end.
---@field column? integer The first character of that line, from 1.
---@field limit? integer The most lines. Default 2000.
---@field max_bytes? integer The most bytes of `text`. Default 51200.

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
---@field binary? true
---@field media? string Such as `"image/png"`.
---@field kind? string Such as `"PNG image"`.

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

---@class casper.FindOptions
---@field path? string Where to search. Default: the call's directory.
---@field limit? integer Default 1000 for `find`, 200 for `grep`.
---@field ignored? boolean Disregard ignore files.
---@field seconds? number The deadline. Default 20.

---@class casper.Search
---@field total integer Files for `find`, matching lines for `grep`, whatever the limit.
---@field timed_out boolean The deadline passed, so the answer is partial.
---@field unreadable integer How many paths could not be read.
---@field problems string[] The first few of them, as `path: why`.
---@field skipped_ignored? boolean Nothing was found, and ignore rules may be why.

---@class casper.Found: casper.Search
---@field paths string[] Sorted.

---@param glob? string Default: every file.
---@param options? casper.FindOptions
---@return casper.Found? found
---@return string? why
function casper.fs.find(glob, options) end

---@class casper.GrepOptions: casper.FindOptions
---@field glob? string
---@field ignore_case? boolean
---@field literal? boolean
---@field context? integer Lines before and after each match.
---@field files_only? boolean Give `paths`, and no `lines`.
---@field width? integer The most characters kept of a line. Default 400.

---@class casper.Line
---@field path string
---@field line integer
---@field text string
---@field match boolean False for context.
---@field column? integer Where `text` starts, if the start of the line was cut.
---@field more? true The end of the line was cut.
---@field encoding? string Unless it is UTF-8.

---@class casper.Matches: casper.Search
---@field lines casper.Line[] By path, then by line.
---@field paths? string[]
---@field total_files integer
---@field cut boolean `lines` reached its ceiling of 50,000.
---@field skipped_binary? boolean Nothing was found, and binary files were passed over.
---@field unchecked? boolean The tree is large, so links and files with zero bytes were passed over.

---@param pattern string
---@param options? casper.GrepOptions
---@return casper.Matches? matches
---@return string? why
function casper.fs.grep(pattern, options) end
