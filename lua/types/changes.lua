---@meta
-- Changing and comparing files. Each function gives `nil, why` when it fails, and has then changed nothing.
-- docs/changing-files.md has the rules that they share.

---@class casper.ChangeOptions
---@field diff? boolean Also give a diff for a person to look at, ready for `casper.paint.diff`.
---@field max_bytes? integer Refuse a file that is, or would become, larger. The default is 64 MiB.
---@field texts? integer Also give each text file's `before` and `after`, if neither has more bytes than this.

---@class casper.Texts
---@field before? string The file's whole text, decoded. A new file has none.
---@field after? string

---@class casper.WriteOptions: casper.ChangeOptions
---@field raw? boolean Write these very bytes, whatever encoding and line endings the file had.
---@field append? boolean Add to the end of the file.
---@field encoding? string The encoding to write in. With `append`, the one that the file has.
---@field guard? boolean The contents are the model's: apply the guard, and check for text left out.
---@field force? boolean Go on in spite of the guard, or though the history cannot be written.

---@class casper.Written: casper.Texts
---@field action "created"|"changed"|"unchanged"
---@field lines integer How many lines the contents have.
---@field bytes integer The file's new size.
---@field had? integer How many lines it had, if it was text.
---@field diff? string

---Create or replace a file, and create its directories.
---@param path string
---@param contents string
---@param options? casper.WriteOptions
---@return casper.Written?
---@return string? why
function casper.fs.write(path, contents, options) end

---@class casper.Edit
---@field old string The text to replace; never empty.
---@field new string
---@field all? boolean Replace every match. Otherwise there must be exactly one.

---@class casper.EditOptions: casper.ChangeOptions
---@field encoding? string The file's encoding, in place of the guess.
---@field guard? boolean The text is the model's: refuse a `new` that stands in for some of `old`, unless `force`.
---@field force? boolean

---@class casper.Edited: casper.Texts
---@field action "changed"|"unchanged"
---@field replaced integer How many matches were replaced.
---@field lines integer[] Their lines, each as of its own edit; at most 200 for one edit.
---@field diff? string

---Make every edit, each on the result of the one before, or none. A loose match adds a line to what the tool says.
---@param path string
---@param edits casper.Edit[]
---@param options? casper.EditOptions
---@return casper.Edited?
---@return string? why
function casper.fs.edit(path, edits, options) end

---@class casper.EditedFiles
---@field files { path: string, replaced: integer, before: string?, after: string? }[] Those that changed.
---@field id? integer In the history.
---@field diff? string

---Make each edit wherever it matches exactly in these files, as one change. One that matches nowhere stops them all.
---@param paths string[]
---@param edits casper.Edit[]
---@param options? casper.EditOptions
---@return casper.EditedFiles?
---@return string? why
function casper.fs.edit_all(paths, edits, options) end

---Replace text at known places, as one change. Lines and characters count from 1, before any edit; `old` must be there.
---@param edits { path: string, line: integer, column: integer, old: string, new: string }[]
---@param options? { tool: string?, force: boolean?, diff: boolean? } `tool` names the change in the history.
---@return casper.EditedFiles?
---@return string? why
function casper.fs.splice(edits, options) end

---@class casper.ApplyOptions: casper.ChangeOptions
---@field path? string The directory that the patch's names start from, and may not leave. The default is the call's.
---@field guard? boolean The patch is the model's: refuse to delete, unseen, a file that has changed since it was read.
---@field force? boolean As for `write`.

---@class casper.AppliedFile: casper.Texts Only the first 200 files have texts.
---@field action "created"|"changed"|"unchanged"|"deleted"|"renamed"|"copied"
---@field path string
---@field from? string What it was renamed or copied from.
---@field added integer Lines that the patch marks `+`.
---@field removed integer Lines that the patch marks `-`.
---@field lines integer[] The line of the old file at which each hunk's change starts.
---@field executable? boolean Present only if that changed.

---Apply a unified diff, a git diff or a `*** Begin Patch` envelope, to all of its files or to none.
---@param patch string
---@param options? casper.ApplyOptions
---@return { files: casper.AppliedFile[], diff?: string }?
---@return string? why
function casper.fs.apply(patch, options) end

---@class casper.Change
---@field id integer
---@field tool string Such as "edit", "shell" or "undo"; "nobody" for what changed between calls.
---@field command? string The start of the command's text.
---@field summary string Its files in a few words.
---@field seconds integer How long ago it was made.
---@field own boolean Whether this caller made it.
---@field files string[] The first ten.
---@field count integer How many files it has.
---@field undone integer How many of them have been taken back.
---@field kept boolean False if an earlier release found it too large to keep.
---@field undoes? integer For an undo, the oldest id that it took back.

---The project's changes, newest first: from `id` back, at or beneath `path`, and 20 by default. They are every
---caller's, or those of the one whose `CASPER_SESSION` is `by`.
---@param options? { path?: string, id?: integer, by?: string, limit?: integer }
---@return casper.Change[]?
---@return string? why
function casper.fs.history(options) end

---@class casper.Undone
---@field change casper.Change What was taken back, or the oldest of that.
---@field ids integer[] Of all that was.
---@field brief string[] `files`, in a line for each action.
---@field files { path: string, action: "restored"|"removed"|"unchanged" }[]
---@field left integer How many of its other files stand.
---@field id? integer That of the undo itself.
---@field diff? string

---Take back a change, as the tool `undo` does.
---@param options? { path?: string, id?: integer, to?: integer, by?: string, force?: boolean, diff?: boolean }
---@return casper.Undone?
---@return string? why
function casper.fs.undo(options) end

---The regular files that differ from what they were before this caller, or one of its commands, first changed them;
---the latest first. `endings` keeps only such names, `limit` is 200, and `more` counts the rest. A text file of at most
---`texts` bytes has its earlier text in `before`. Paths are absolute.
---@param options? { endings?: string[], texts?: integer, limit?: integer }
---@return { files: { path: string, created: boolean, before?: string }[], more: integer }?
---@return string? why
function casper.fs.changed(options) end

---The unified diff that gives `old` the contents of `new`. It is empty if they are the same, and one sentence if either
---is binary or only their encodings differ.
---@param old string A path.
---@param new string A path.
---@param options? { max_bytes?: integer }
---@return string?
---@return string? why
function casper.fs.diff(old, new, options) end
