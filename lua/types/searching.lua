---@meta

---@class casper.FindOptions
---@field path? string Where to search. Default: the call's directory.
---@field limit? integer Default 1000 for `find`, 200 for `grep`.
---@field ignored? boolean Disregard ignore files.
---@field explain? boolean If nothing is found, spend a little longer to give `searched` and `hints`.
---@field seconds? number The deadline. Default 20.

---@class casper.Search
---@field total integer Files for `find`, matches for `grep`, whatever the limit.
---@field timed_out boolean The deadline passed, so the answer is partial.
---@field unreadable integer How many paths could not be read.
---@field problems string[] The first few of them, as `path: why`.
---@field skipped_ignored? boolean Nothing was found, and ignore rules may be why.
---@field searched? integer With `explain`: how many files' names or contents were tried.
---@field hints? string[] With `explain`: sentences on what nearly matched.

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
---@field multiline? boolean A match may span lines.
---@field encoding? string What the files are in. Default: judged for each.
---@field context? integer Lines before and after each match.
---@field before? integer Default: `context`.
---@field after? integer Default: `context`.
---@field files_only? boolean Give `paths`, and no `lines`.
---@field width? integer The most characters kept of a line. Default 400.

---@class casper.Line
---@field path string
---@field line integer
---@field text string
---@field match boolean False for context.
---@field continues? true It is a later line of a multiline match.
---@field column? integer Where `text` starts, if the start of the line was cut.
---@field more? true The end of the line was cut.
---@field encoding? string Unless it is UTF-8.

---@class casper.Count
---@field path string
---@field matches integer Those that share a line count as one.

---@class casper.Matches: casper.Search
---@field lines casper.Line[] By path, then by line.
---@field paths? string[]
---@field counts casper.Count[] For the first `limit` files that match, by path.
---@field beyond casper.Count[] For the ten of the other files that have most, in that order.
---@field total_files integer
---@field cut boolean `lines` reached its ceiling of 50,000.
---@field skipped_binary? boolean Nothing was found, and binary files were passed over.

---@param pattern string
---@param options? casper.GrepOptions
---@return casper.Matches? matches
---@return string? why
function casper.fs.grep(pattern, options) end
