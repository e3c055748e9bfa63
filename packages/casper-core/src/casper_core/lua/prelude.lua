-- The prelude: it makes a bare Lua state the interpreter that declarations run in.
-- What it returns is for Python alone.
local primitive, names, write_stderr = ...

-- Declarations share the standard libraries, and may change them.
local error, ipairs, load, next, pcall, rawset, select = error, ipairs, load, next, pcall, rawset, select
local setmetatable, tostring, type, xpcall = setmetatable, tostring, type, xpcall
local concat, find, format, lower, match = table.concat, string.find, string.format, string.lower, string.match
local clock, getinfo, sethook = os.clock, debug.getinfo, debug.sethook

io, package, require, dofile, loadfile, debug, python, string.dump = nil
os = { clock = os.clock, date = os.date, difftime = os.difftime, getenv = os.getenv, time = os.time }

local globals = _G

function print(...)
  local words = { ... }
  for i = 1, select("#", ...) do words[i] = tostring(words[i]) end
  write_stderr(concat(words, "\t") .. "\n")
end

-- Time ---------------------------------------------------------------------------------------------------------------

local HOOK_EVERY, NEVER = 20000, math.huge
local allowed, deadline, overdue = 0, NEVER, nil

-- `file:line: ` of the innermost declaration on the stack.
local function where()
  for level = 2, 40 do
    local frame = getinfo(level, "Sl")
    if not frame then break end
    if frame.currentline > 0 and frame.source ~= "=casper" then
      return frame.short_src .. ":" .. frame.currentline .. ": "
    end
  end
  return ""
end

local function hook()
  if clock() < deadline then return end
  overdue = overdue or format("%sdid not end within %g s of processor time", where(), allowed)
  error(overdue, 0)
end

-- Running out of time is the one error that cannot be caught.
local function unless_overdue(...)
  if overdue then error(overdue, 0) end
  return ...
end

local function hooked(body)
  if type(body) ~= "function" then return body end
  return function(...)
    sethook(hook, "", HOOK_EVERY)
    return body(...)
  end
end

local create, resume, wrap = coroutine.create, coroutine.resume, coroutine.wrap
function globals.pcall(...) return unless_overdue(pcall(...)) end
function globals.xpcall(...) return unless_overdue(xpcall(...)) end
function coroutine.resume(...) return unless_overdue(resume(...)) end
function coroutine.create(body) return create(hooked(body)) end
function coroutine.wrap(body) return wrap(hooked(body)) end

-- Primitives ---------------------------------------------------------------------------------------------------------

local function returned(left, ok, ...)
  deadline = clock() + left
  if not ok then error(where() .. ..., 0) end
  return ...
end

-- A primitive bounds its own time. The deadline is lifted, since copying its result runs Lua, and so the hook.
local function expose(python_function, name)
  return function(...)
    local left = deadline - clock()
    if left < 0 then hook() end
    deadline = NEVER
    return returned(left, python_function(name, ...))
  end
end

local casper = { theme = {} }
globals.casper = casper

for _, name in ipairs(names) do
  local group, member = match(name, "^(.-)%.(.*)$")
  if group then casper[group] = casper[group] or {} end
  (casper[group] or casper)[member or name] = expose(primitive, name)
end

local null = setmetatable({}, { __tostring = function() return "null" end })
local lists = setmetatable({}, { __mode = "k" })
casper.json.null = null

-- With paint off, painting waits until someone reads `lines`, as a question's detail or a surface does.
local paint, painting = casper.paint, true
for name, painter in next, paint do
  paint[name] = function(text, style)
    if painting then return painter(text, style) end
    return setmetatable({ shown = "painted" }, { __index = function(shown, key)
      if key == "lines" then return rawset(shown, key, painter(text, style).lines).lines end
    end })
  end
end

local ansi = paint.ansi
function paint.ansi(text, theme) return ansi(text, theme or casper.theme) end

local exec = casper.exec
function casper.exec(program, args, options)
  local done, why = exec(program, args, type(options) == "table" and options or { stdin = options })
  return done or { out = "", err = why, code = -1 }
end

-- Results ------------------------------------------------------------------------------------------------------------

-- The metatable of what `casper.must` raises: a failed result, which is reported without a file and line.
local Failure = {}

function casper.must(value, ...)
  if not value then error(setmetatable({ said = tostring((...)), failed = true }, Failure)) end
  return value, ...
end
function Failure:__tostring() return self.said end

function casper.ask(question, options, detail)
  if type(detail) == "table" and detail.shown == "painted" then detail = detail.lines end
  return { said = "", shown = { shown = "ask", question = question, options = options, detail = detail } }
end

function casper.surface(wish)
  wish = wish or {}
  return { said = "", shown = { shown = "surface", rows = wish.rows, about = wish.about, tick = wish.tick } }
end

function casper.tapped(event)
  if type(event) == "table" and type(event.key) == "string" and event.state ~= "up" then return lower(event.key) end
  return nil
end

-- Other agents' tools count in milliseconds, and nobody means 60000 as seconds. But 3000 may well be those.
function casper.seconds(args, name)
  local given, day = args[name], 86400
  if not given or given < 1000 then return given end
  local round = given % 1000 == 0
  local milliseconds = round and given >= 5000
  local seconds = math.min(milliseconds and given / 1000 or given, day)
  if not round and given <= day then return seconds end
  local how = milliseconds and "milliseconds" or "seconds, not milliseconds"
  return seconds, format("(`%s` takes seconds, up to a day; %.14g was read as %s: %g s)", name, given, how, seconds)
end

-- Declarations -------------------------------------------------------------------------------------------------------

local declared, rejected, count, loading = {}, {}, 0, nil
local later, declaring_later = {}, false
local FIELDS = {
  "description", "parameters", "needs", "run", "surface", "screen",
  "strict", "read_only", "listed", "hidden", "headless", "deferred", "verbatim",
}
local COMBINATORS = { "oneOf", "anyOf", "allOf", "enum", "not" }

local function not_json(value, depth)
  local kind = type(value)
  if kind == "function" or kind == "thread" or (kind == "number" and value - value ~= 0) then
    return "its `parameters` hold a " .. kind .. " that cannot be JSON"
  end
  if kind ~= "table" then return end
  if depth > 32 then return "its `parameters` hold themselves, or are nested too deep" end
  for _, item in next, value do
    local why = not_json(item, depth + 1)
    if why then return why end
  end
end

local function misshapen(schema)
  local properties, required = schema.properties, schema.required
  if type(required) == "table" and next(required) and type(required[1]) ~= "string" then
    return "`required` must be a list of names"
  end
  if properties ~= nil and type(properties) ~= "table" then return "`properties` must be a table of names" end
  for name, property in next, properties or {} do
    local why = (type(name) ~= "string" or type(property) ~= "table") and "`properties` takes name = { type = … }"
      or misshapen(property)
    if why then return why end
  end
  return type(schema.items) == "table" and misshapen(schema.items)
end

-- One schema that a model provider rejects would lose the whole request.
local function flaw(schema)
  if schema == nil then return end
  if type(schema) ~= "table" or schema[1] ~= nil or (schema.type or "object") ~= "object" then
    return "its `parameters` must be a schema of type object"
  end
  for _, word in ipairs(COMBINATORS) do
    if schema[word] ~= nil then return "model providers reject a top-level `" .. word .. "` in `parameters`" end
  end
  return not_json(schema, 0) or misshapen(schema)
end

function casper.tool(name, spec)
  if type(name) ~= "string" or name == "" then error("casper.tool takes a name first", 2) end
  if type(spec) ~= "table" then error("casper.tool takes a table after the name", 2) end
  if not loading then error("casper.tool works only while its file loads", 2) end
  if declaring_later and declared[name] and declared[name].file ~= loading then return end
  local why = not spec.verbatim and flaw(spec.parameters)
  if why then
    rejected[#rejected + 1] = { file = loading, why = format("%s`%s` is left out: %s", where(), name, why) }
  else
    count = count + 1
    local copy = {} -- a loop may fill one table again for each of several tools
    for _, field in ipairs(FIELDS) do copy[field] = spec[field] end
    local unknown = {}
    for field in next, spec do unknown[#unknown + 1] = copy[field] == nil and tostring(field) or nil end
    declared[name] = { spec = copy, file = loading, order = count, unknown = unknown }
  end
end

function casper.later(prefix, declare)
  if type(prefix) ~= "string" or type(declare) ~= "function" then error("casper.later takes text and a function", 2) end
  if not loading then error("casper.later works only while its file loads", 2) end
  later[#later + 1] = { prefix = prefix, declare = declare, file = loading }
end

-- For Python ---------------------------------------------------------------------------------------------------------

local getmetatable = getmetatable
local function explain(raised)
  if getmetatable(raised) == Failure then return raised.said end
  if type(raised) == "table" and not getmetatable(raised) then
    raised = raised.said or raised.message or raised.error or "a table was raised"
  end
  raised = tostring(raised)
  return find(raised, "^[^\n]-:%d+: ") and raised or where() .. raised
end

local function finished(ok, value, why)
  deadline = NEVER
  if overdue then return nil, overdue end
  if not value and type(why) == "string" then return false, why end
  return ok, value
end

local prelude = { null = null, expose = expose, declared = declared, rejected = rejected, fields = FIELDS, later = later }

function prelude.run(seconds, body, ...)
  allowed, deadline, overdue = seconds, clock() + seconds, nil
  sethook(hook, "", HOOK_EVERY)
  return finished(xpcall(body, explain, ...))
end

-- Each file has its own globals, so one that assigns `table` harms no other. Once it has loaded, other files can
-- read the names that it added.
local exported = {}
local sees_exported = { __index = exported }

function prelude.compile(source, path, mode)
  local own = setmetatable({}, sees_exported)
  for name, value in next, globals do own[name] = value end
  own._G = own
  function own.load(text, name, _, env) return load(text, name, "t", env or own) end
  local chunk, why = load(source, "@" .. path, mode, own)
  return chunk ~= nil and function(...)
    local result = chunk(...)
    for name, value in next, own do
      if globals[name] == nil then exported[name] = value end
    end
    return result
  end, why
end

function prelude.set_loading(file, is_later) loading, declaring_later = file, is_later end

function prelude.set_call(cwd, output_bytes, wanted, compact, jailed, asks)
  casper.cwd, casper.output_bytes, paint.wanted, painting = cwd, output_bytes, wanted, wanted
  casper.compact, casper.jailed, casper.asks = compact, jailed, asks
end

function prelude.empty_list()
  local list = {}
  lists[list] = true
  return list
end

function prelude.kind_of_empty(value) return value == null and "null" or lists[value] and "list" end

return prelude
