-- The agent tools: what each takes and says, and the three default types.
if not casper.agents.available() then return end

local agents, must = casper.agents, casper.must
local MOST_MODELS, LONGEST_WAIT = 40, 86400

local DELEGATED = "You are a sub-agent. Nobody can answer questions, so do the task on your own. "
  .. "Only your final message goes back to the agent that asked: make it complete and brief."
local READ_ONLY = " Your task is read-only. Do not create, change or delete any file, and use the shell only for commands "
  .. "that change nothing."
local READING = { "read", "bash", "grep", "find", "ls", "outline", "references", "check", "job" }

local DEFAULTS = {
  {
    name = "general-purpose",
    description = "any task of several steps, with every tool",
    prompt = DELEGATED,
    prompt_mode = "append",
  },
  {
    name = "Explore",
    description = "searches and reads code on a quick model; read-only",
    prompt = DELEGATED .. READ_ONLY .. " Explore the code, and report what you find with paths and line numbers.",
    prompt_mode = "append",
    tools = READING,
    read_only = true,
    preferred_model = "haiku",
  },
  {
    name = "Plan",
    description = "studies code and returns a plan; read-only",
    prompt = DELEGATED .. READ_ONLY .. " Study the code, then give a plan: steps in order, the files, and the risks.",
    prompt_mode = "append",
    tools = READING,
    read_only = true,
  },
}

-- The types that can run, as a list; every type by its name in lower case; and a line for each broken file.
local function types()
  local all, by_name, usable, broken = { table.unpack(DEFAULTS) }, {}, {}, {}
  for _, custom in ipairs(must(agents.types())) do all[#all + 1] = custom end
  for _, kind in ipairs(all) do by_name[kind.name:lower()] = kind end
  for _, kind in ipairs(all) do
    if kind.broken then
      broken[#broken + 1] = "Broken agent file: " .. kind.broken
    elseif kind.enabled ~= false and by_name[kind.name:lower()] == kind then
      usable[#usable + 1] = kind
    end
  end
  return usable, by_name, broken
end

local function find_type(name)
  local usable, by_name, broken = types()
  local kind = by_name[name:lower():match("^%s*(.-)%s*$")]
  if kind and kind.broken then must(nil, ("the type `%s` is broken: %s"):format(kind.name, kind.broken)) end
  if kind and kind.enabled ~= false then return kind end
  for i, other in ipairs(usable) do usable[i] = other.name end
  local why = kind and ("the type `%s` is turned off in %s"):format(kind.name, kind.path) or "no such type: " .. name
  must(nil, table.concat({ why .. "; there are: " .. table.concat(usable, ", "), table.unpack(broken) }, "\n"))
end

local function describe()
  local usable, _, broken = types()
  local lines = { "Hand a task to a sub-agent with a context of its own, and get its final answer. Types:" }
  for _, kind in ipairs(usable) do
    lines[#lines + 1] = "- " .. kind.name .. (kind.description and ": " .. kind.description or "")
  end
  for _, line in ipairs(broken) do
    print("casper: " .. line)
    lines[#lines + 1] = line
  end
  local models = agents.models()
  if models then
    local more = #models > MOST_MODELS and (" and %d more"):format(#models - MOST_MODELS) or ""
    local names = table.concat(models, ", ", 1, math.min(#models, MOST_MODELS))
    lines[#lines + 1] = "Models: " .. (#models > 0 and names .. more or "none has credentials")
  else
    lines[#lines + 1] = "Models: not known just now; an unknown `model` lists the choices."
  end
  return table.concat(lines, "\n")
end

-- A result: its paragraphs, then the notices of background agents that have finished meanwhile.
local function result(paragraphs, failed)
  for _, notice in ipairs(agents.notices() or {}) do paragraphs[#paragraphs + 1] = notice end
  return { said = table.concat(paragraphs, "\n\n"), failed = failed }
end

local function status(agent)
  local said = agent.status
  for _, remark in ipairs(agent.remarks) do said = said .. "\n(" .. remark .. ")" end
  return agent.doing and said .. "\nnow: " .. agent.doing or said
end

-- Only an agent that is done has an answer. What any other said last is never passed off as one.
local function report(agent, failed)
  if agent.conversation then return result({ status(agent), agent.conversation }, failed) end
  if agent.state == "done" then
    return result({ agent.text ~= "" and agent.text or "(it gave no final text)", status(agent) })
  end
  local paragraphs = { status(agent) }
  if agent.state ~= "failed" and agent.text ~= "" then paragraphs[2] = "Its latest text:\n" .. agent.text end
  if not agent.active then
    paragraphs[#paragraphs + 1] = "`agent_result` with `verbose` shows what it did; `agent` with `resume` continues it."
  end
  return result(paragraphs, failed)
end

casper.tool("agent", {
  description = describe,
  listed = agents.offered,
  needs = "run",
  strict = true,
  parameters = {
    properties = {
      prompt = { type = "string", description = "The whole task: the agent sees nothing else" },
      description = { type = "string", description = "3 to 5 words, shown to the user" },
      subagent_type = { type = "string" },
      model = { type = "string", description = "provider/id, or a fragment (default: the type's, else yours)" },
      allowed_tools = {
        type = "array",
        items = { type = "string" },
        description = "Only these, such as cat, grep, shell, edit. Empty means none",
      },
      thinking = { type = "string", enum = { "off", "minimal", "low", "medium", "high", "xhigh", "max" } },
      max_turns = { type = "integer", minimum = 1, description = "Then it is told to wrap up, and soon stopped" },
      run_in_background = { type = "boolean", description = "Return its id at once; a notice follows its end" },
      resume = { type = "string", description = "The id of a finished agent to continue, with its history" },
      isolated = { type = "boolean", description = "Built-in tools only: no extensions, no MCP" },
      isolation = {
        type = "string",
        enum = { "worktree", "none" },
        description = "worktree: it works on its own checkout of HEAD, and its changes come back on a branch",
      },
      inherit_context = { type = "boolean", description = "Start from a copy of this conversation" },
    },
    required = { "prompt", "description", "subagent_type" },
  },
  run = function(args)
    local resume = args.resume ~= "" and args.resume or nil
    local kind = resume and {} or find_type(args.subagent_type)
    local function flag(name)
      if args[name] == nil then return kind[name] end
      return args[name]
    end
    local agent = must(agents.start(args.prompt, {
      type = kind,
      resume = resume,
      description = args.description,
      model = args.model,
      allowed_tools = args.allowed_tools,
      thinking = args.thinking,
      max_turns = args.max_turns,
      isolated = flag("isolated"),
      isolation = flag("isolation"),
      inherit_context = flag("inherit_context"),
      background = flag("run_in_background"),
    }))
    if flag("run_in_background") then return result({ status(agent) }, agent.state == "failed") end
    return report(agent, agent.state ~= "done")
  end,
})

casper.tool("agent_result", {
  description = "Read a sub-agent's state and its answer or latest text.",
  listed = agents.offered,
  read_only = true,
  strict = true,
  parameters = {
    properties = {
      agent_id = { type = "string" },
      verbose = { type = "boolean", description = "Its whole conversation" },
      wait = { type = "number", minimum = 0, description = "Seconds to wait for it to finish" },
    },
    required = { "agent_id" },
  },
  run = function(args)
    local wait = math.min(args.wait or 0, LONGEST_WAIT)
    local agent = must(agents.read(args.agent_id, { wait = wait, verbose = args.verbose }))
    return report(agent, agent.state == "failed")
  end,
})

casper.tool("agent_steer", {
  description = "Send a running sub-agent a message, which it reads after its current tool call, or stop it.",
  listed = agents.offered,
  needs = "run",
  strict = true,
  parameters = {
    properties = {
      agent_id = { type = "string" },
      message = { type = "string" },
      stop = { type = "boolean", description = "End it and all that it started" },
    },
    required = { "agent_id" },
  },
  run = function(args)
    if args.stop then return report(must(agents.stop(args.agent_id))) end
    must((args.message or ""):find("%S"), "give a `message`, or `stop`")
    local agent = must(agents.steer(args.agent_id, args.message))
    return result({ "The message is queued for its next turn.\n" .. status(agent) })
  end,
})
