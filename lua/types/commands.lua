---@meta

casper.shell = {}
casper.job = {}

---@class casper.Ending
---@field code? integer The exit status.
---@field signal? string In place of `code`: the signal that ended it, such as `SIGKILL`.
---@field stopped? string Why casper ended it, such as `timeout`, `interrupted`, `killed` or `closed`.

---@class casper.Output
---@field out string Valid UTF-8, without escape sequences or redrawn text.
---@field coloured string The same with its colours, for `casper.paint.ansi`.
---@field not_text boolean Some bytes were replaced with U+FFFD.

---@class casper.Ran: casper.Ending, casper.Output
---@field job? string The id of what still runs. With `background`, it and `read` are the only fields.
---@field read? casper.Job With `background` and `pattern`: the job after the wait.
---@field directory string Where the next command starts.
---@field moved boolean
---@field project? string Where file paths start, if that is not `directory`.
---@field unknown? "directory"|"variables" What the shell did not get to report.

---`cwd` is for this command only. With `background`, the call waits up to `timeout` for any `pattern`.
---`force` runs it though its changes cannot be undone. `outside` runs it with no jail and no carried state: ask first.
---@param command string
---@param options? {timeout?: number, background?: boolean, cwd?: string, pattern?: string, force?: boolean, outside?: boolean}
---@return casper.Ran? ran
---@return string? why
function casper.shell.run(command, options) end

---@return string sentence What the jail allows, for a card. Empty if there is no jail.
function casper.shell.allows() end

---@return string directory Where the next command starts.
function casper.shell.directory() end

---@class casper.Work: casper.Ending
---@field id string
---@field command string
---@field state "running"|"ended"|"dead" Dead: its holder was killed.
---@field seconds integer

---@return casper.Work[] jobs The caller's, oldest first.
function casper.job.list() end

---@class casper.Job: casper.Work, casper.Output
---@field matched boolean
---@field read_before boolean `pattern` did not match, but is in output that an earlier call read.
---@field lost integer Bytes that the log dropped before they were read.
---@field unlogged? integer Bytes that could not be written to the log.

---Wait for the job's end or for `pattern`, kill it if asked, and give the output not yet read.
---@param id string
---@param options? {wait?: number, pattern?: string, kill?: boolean, force?: boolean}
---@return casper.Job? job
---@return string? why
function casper.job.read(id, options) end

---@class casper.News
---@field jobs casper.Work[] Those that have ended.
---@field cancelled {command: string, printed: boolean, path?: string}[] Commands that ended with their call.

---What the caller has not been told yet. Each item is given once.
---@param but? string The id of a job to leave for a later call.
---@return casper.News? news
---@return string? why
function casper.job.news(but) end

---Nil unless casper-screen is installed.
---@class casper.term
casper.term = {}

---@param id? string Only this one, whichever of the user's callers has it.
---@return casper.Work[]? terminals The caller's, oldest first.
---@return string? why
function casper.term.list(id) end

---Start a command line where the shell is. It starts at the first `use`, and is dropped if that fails.
---@param command string
---@param options? {rows?: integer, cols?: integer, cwd?: string}
---@return string? id
---@return string? why
function casper.term.start(command, options) end

---@class casper.Use
---@field type? string
---@field paste? string
---@field press? string[] Keys, `text:…` and `paste:…`.
---@field pattern? string Without it, the wait is for quiet.
---@field wait? number The most seconds to wait. Default 0.
---@field rows? integer
---@field cols? integer
---@field only_new? boolean Give `new` in place of `scrolled`.
---@field close? boolean
---@field force? boolean Go on though its changes cannot be undone.

---@class casper.Terminal: casper.Ending
---@field id string
---@field state "running"|"ended"|"dead"
---@field screen? string With `cursor`, `rows` and `cols`; all are missing if it is dead.
---@field cursor? {row: integer, col: integer} From zero.
---@field rows? integer
---@field cols? integer
---@field lines? table[] The screen, painted.
---@field new? string The lines drawn since the last `use`. Missing while a full-screen program runs.
---@field overflowed? boolean More was drawn since then than is kept.
---@field brackets? boolean The program tells a paste from typing.
---@field matched? boolean
---@field on_screen? boolean `pattern` did not match, but is in what was on the screen before.
---@field attached? boolean The person is looking at it.
---@field scrolled? {lines: integer, path?: string} What left the top of the screen since the last `use`.
---@field unsent? boolean The input was not sent, because the program had ended.

---@param id string
---@param use? casper.Use
---@return casper.Terminal? terminal
---@return string? why
function casper.term.use(id, use) end
