---@meta

---The API of a declarations file. A primitive that cannot do its job returns `nil, why`. One that is called with the
---wrong types raises.
---@class casper
---@field cwd string The directory of the current call.
---@field output_bytes integer The most bytes of `said` that cross back uncut.
---@field compact boolean The `compact` setting: the harness wants replies that spend few tokens.
---@field jailed boolean Whether this call acts in a jail.
---@field asks boolean Whether that is the standard jail, which the person can widen.
casper = {}
casper.fs = {}

---@class casper.Result
---@field said string What the model reads.
---@field shown? table What the person sees: paint, a question or a surface.
---@field failed? boolean
---@field brief? string For magi: a one-line summary, which stands in once the result has left the context.
---@field back? string For magi: how to get the result again.
---@field keep? boolean For magi: hold on to the result.
---@field unlocks? string[] The names of `deferred` tools that the model may now call.
---@field images? casper.Image[] For a harness that takes pictures. They are scaled down to its limit.
---@field image? casper.Image One picture alone.

---@alias casper.Image {path: string}|{data: string} A PNG, JPEG, GIF, WebP or BMP: its file, or its bytes in base64.

---@class casper.Size
---@field rows integer
---@field cols integer
---@field holds boolean Whether key releases are reported.

---@class casper.Event
---@field kind "open"|"resize"|"key"|"mouse"|"tick"|"close"
---@field rows? integer With `cols` and `holds`, for `open` and `resize`.
---@field cols? integer
---@field holds? boolean
---@field key? string
---@field state? "down"|"repeat"|"up"
---@field what? "press"|"drag"|"release"|"moved"|"scroll_up"|"scroll_down"
---@field button? string
---@field row? integer From zero, as is `col`.
---@field col? integer

---@alias casper.Picture {lines: table[], cursor?: {row: integer, col: integer}}|{answered: string}|nil

---One of `command`, `shell` and `terminal`.
---@class casper.Program
---@field command? string A program, run without a shell.
---@field args? string[]
---@field cwd? string
---@field env? table<string, string|false> Laid over the inherited variables; `false` removes one.
---@field shell? string A command line, run where the `shell` tool is.
---@field terminal? string The id of a `term` terminal to show.

---@class casper.Spec
---@field description? string|fun(): string A function is called only for a listing.
---@field parameters? table|string A JSON schema of type object.
---@field needs? "read"|"write"|"run"|"reach"
---@field run? fun(args: table): string|casper.Result
---@field surface? fun(args: table, size: casper.Size): fun(event: casper.Event): casper.Picture
---@field screen? fun(args: table, size: casper.Size): casper.Program? Tried before `surface`.
---@field strict? boolean An argument that it lacks is named in the reply, and fails a tool that writes or runs.
---@field verbatim? boolean `parameters` is JSON text, and so is what `run` gets, unchecked. A table would lose each null.
---@field read_only? boolean It changes nothing, whatever it `needs`, so an MCP client may skip its prompt.
---@field listed? boolean|fun(): any False or nil from it leaves the card out, where the tool could only fail.
---@field hidden? boolean Unlisted and refused by `run`, though its surface opens.
---@field deferred? boolean For a harness that lists it only once a result `unlocks` it.
---@field headless? boolean It has a surface, yet is of use without one, so `casper mcp` lists it.

---Declare a tool, in place of any earlier one of that name.
---@param name string
---@param spec casper.Spec
function casper.tool(name, spec) end

---Put off declaring tools whose names start with `prefix`, where that is slow. `declare` runs for a listing, with nil,
---or for a call of such a tool, with its name. It replaces no tool of another file.
---@param prefix string
---@param declare fun(name: string?)
function casper.later(prefix, declare) end

---Returns its arguments if `value` is true. Otherwise the call ends as a failed result that says exactly `why`.
---@generic T
---@param value T?
---@param why? string
---@return T
function casper.must(value, why) end

---@param question string
---@param options {id: string, label?: string, about?: string}[] At most 100.
---@param detail? table Painted lines, or what a painter returned.
---@return casper.Result
function casper.ask(question, options, detail) end

---@class casper.Wanted
---@field host? string|string[] `host` or `*.host`, either with `:port`.
---@field read? string|string[]
---@field write? string|string[]
---@field env? string|string[]
---@field command? string In place of those: one command to run outside the jail, in `cwd`.
---@field cwd? string
---@field reason? string

---Ask the person for more than the jail allows. With no jail it asks only for hosts. A grant holds at once.
---@param args table The tool's own, which bring the answer when the call runs again.
---@param wanted casper.Wanted
---@return true|string|nil allowed For a `command`, the directory that was agreed to.
---@return casper.Result? stop Otherwise the tool returns this: the question, or a failure.
function casper.allow(args, wanted) end

---@param wish {rows: integer, about: string, tick?: integer} `tick` is in milliseconds.
---@return casper.Result
function casper.surface(wish) end

---Ask the harness, from a surface. It has 10 seconds to answer.
---@param verb "session"|"model"|"memories"
---@param args? table
---@return any value
---@return string? why
function casper.knows(verb, args) end

---Whether the model can call that tool. It is false while files load.
---@param tool string
---@return boolean
function casper.serves(tool) end

---The seconds that `args[name]` means, up to a day. A multiple of 1,000 from 5,000 up is read as milliseconds.
---@param args table
---@param name string
---@return number? seconds
---@return string? remark For the reply, if they may not be what was meant.
function casper.seconds(args, name) end

---The key of an event in lower case, unless it is a release.
---@param event casper.Event
---@return string?
function casper.tapped(event) end

---@class casper.ExecOptions
---@field stdin? string
---@field cwd? string
---@field env? table<string, string|false>
---@field timeout? number Seconds. Default 120.
---@field force? boolean Run it even if what it changes cannot be recorded.

---Run a program without a shell, and end whatever it leaves running. The first and last 8 MiB of each stream are kept.
---@param program string
---@param args? string[]
---@param options? string|casper.ExecOptions Text alone is its stdin.
---@return {out: string, err: string, code: integer} done `code` is -1 if it never ran or was signalled.
function casper.exec(program, args, options) end

---@class casper.json
---@field null table JSON's null.
casper.json = {}

---Keys come out sorted. An empty table is `{}`, unless it was decoded from `[]`.
---@param value any
---@return string? text
---@return string? why
function casper.json.encode(value) end

---@param text string
---@param options? {null: boolean} With `null`, a null is `casper.json.null` and not nil.
---@return any value
---@return string? why
function casper.json.decode(text, options) end
