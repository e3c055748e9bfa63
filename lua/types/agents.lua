---@meta

---Nil unless casper-agents is installed. A jailed call needs a network, and reaches only agents no wider than itself.
---@class casper.agents
casper.agents = {}

---@class casper.AgentType
---@field name string
---@field description? string
---@field prompt? string
---@field prompt_mode? "replace"|"append" Whether `prompt` replaces Pi's own (the default) or follows it.
---@field tools? string[] casper's tools; `read` is `cat` and `bash` is `shell`. Without it: all of them, and the user's extension and MCP tools.
---@field model? string `provider/id` or a fragment. It must name one model, or one family.
---@field preferred_model? string A fragment to try when no model is named, before the parent's.
---@field thinking? string
---@field max_turns? integer
---@field extensions? boolean|string[] All, none, or these by name.
---@field skills? boolean|string[] All, none, or these by name.
---@field read_only? boolean Its tools run in a jail with no writing and no network.

---A type read from a file. The flags are for the tool to pass on to `start`.
---@class casper.AgentFile: casper.AgentType
---@field path string
---@field broken? string `path:line: why`. A broken file has only this, `name` and `path`.
---@field enabled? boolean
---@field isolated? boolean
---@field isolation? "worktree"|"none"
---@field inherit_context? boolean
---@field run_in_background? boolean

---@class casper.Agent
---@field id string
---@field type string
---@field model string `provider/id`
---@field state "queued"|"starting"|"running"|"done"|"stopped"|"failed"
---@field active boolean True in the first three states.
---@field status string The id, state, type, model and figures in words, and why it stopped or failed.
---@field remarks string[] What its caller should know, such as the model that a fragment gave, or its branch.
---@field tokens integer Of its latest run, less those read from a cache.
---@field cost number Of its latest run, in dollars. 0 if Pi knows no prices.
---@field text string Its latest text. It is an answer only when the state is `done`.
---@field doing? string Its current tool call.
---@field conversation? string Only from `read` with `verbose`.

---@class casper.AgentOptions
---@field description string
---@field type? casper.AgentType
---@field resume? string The id of a finished agent to continue, in place of `type`.
---@field model? string
---@field allowed_tools? string[] Only narrows.
---@field thinking? string
---@field max_turns? integer
---@field isolated? boolean
---@field isolation? "worktree"|"none"
---@field inherit_context? boolean
---@field background? boolean

---Whether Pi is there, and this casper is not itself beneath an agent.
---@return boolean
function casper.agents.available() end

---Whether this call's jail, if it has one, has the network that an agent needs.
---@return boolean
function casper.agents.offered() end

---The types in agent files: the user's, then the project's.
---@return casper.AgentFile[]? types
---@return string? why
function casper.agents.types() end

---The models that have credentials, as `provider/id`. It waits at most 5 s, and only when nothing is cached.
---@return string[]? models
---@return string? why
function casper.agents.models() end

---Start an agent and, unless `background`, wait for its end. Options win over the type.
---@param prompt string
---@param options casper.AgentOptions
---@return casper.Agent? agent
---@return string? why
function casper.agents.start(prompt, options) end

---Any of this user's agents that the call may reach. Reading a finished one suppresses its notice.
---@param id string
---@param options? {wait?: number, verbose?: boolean} `wait` is the most seconds to wait for its end.
---@return casper.Agent? agent
---@return string? why
function casper.agents.read(id, options) end

---Queue a message for an active agent's next request. Fails once it has finished.
---@param id string
---@param message string
---@return casper.Agent? agent
---@return string? why
function casper.agents.steer(id, message) end

---End an active agent and all that it started. Fails once it has finished.
---@param id string
---@return casper.Agent? agent
---@return string? why
function casper.agents.stop(id) end

---A text for each of this caller's background agents that has finished unread. Each is given once.
---Empty when the harness delivers notices itself.
---@return string[]
function casper.agents.notices() end
