-- The `outline` tool, and what `cat`, `write`, `edit` and `apply` ask of this package.
local code, fs, must = casper.code, casper.fs, casper.must
local FILE_MB, BATCH, BATCH_MB, MOST_FILES, MAP_BYTES, SEARCH_BYTES = 10, 40, 100, 200000, 12000, 7000
code.CHECKED_BYTES = 1 << 20

-- As in languages.py. They are here too so that any other file costs no import.
local SHELL, PROSE, DATA = " .sh .bash .bashrc ", " .md .markdown ", " .json .jsonc .ipynb .toml .yaml .yml "
local CODE = SHELL .. ".c .cs .h .cc .cpp .cxx .hh .hpp .hxx .go .java .js .jsx .mjs .cjs .lua .php .py .pyi .pyw \z
  .rb .rake .gemspec Rakefile Gemfile .rs .tsx .ts .mts .cts "

local function ending(path)
  local last = path:reverse():match("^[^./]*%.?"):reverse()
  return last:sub(1, 1) == "." and last:lower() or last
end
local function among(endings, path) return endings:find(" " .. ending(path) .. " ", 1, true) ~= nil end
local function has_no_suffix(path) return ending(path):sub(1, 1) ~= "." end

function code.outlines(path) return among(CODE .. PROSE, path) end

local function read(path)
  local most = FILE_MB << 20
  local file, why = fs.read(path, { limit = most, max_bytes = 256 << 10 }) -- most end here; the rest give their size
  if file and file.next and file.size <= most then file, why = fs.read(path, { limit = most, max_bytes = most }) end
  if not file then return nil, why end
  if file.binary then return nil, path .. " is binary" end
  if file.next then return nil, ("%s is over %d MB, too large to parse; use grep or cat"):format(path, FILE_MB) end
  return file.text
end

function code.locate(path, symbol)
  local text, why = read(path)
  if not text then return nil, why end
  return code.definition(path, text, symbol)
end

-- The line and the words of a script's first error. With -n, bash reads it and runs nothing.
local function bash_problem(script)
  script = script:gsub("^\u{FEFF}", ""):gsub("\r\n", "\n")
  local env = { BASH_ENV = false, LC_ALL = "C" }
  local done = casper.exec("bash", { "-n", "-O", "extglob" }, { stdin = script, env = env, timeout = 2 })
  for line, what in done.err:gmatch("line (%d+): ([^\n]*)") do
    if done.code > 0 and not what:find("^warning") then return line, what end
  end
end

function code.warning(path, before, after)
  if not after then return end
  local shebang, line, what = after:sub(1, 200):match("^#![^\n]*"), nil, nil
  if not (among(CODE .. DATA, path) or shebang and has_no_suffix(path)) then return end
  if shebang and shebang:find("[/ ]b?a?sh%f[%W]") or not shebang and among(SHELL, path) then
    line, what = bash_problem(after)
    if line and before and bash_problem(before) then return end
  else
    line, what = code.check(path, before, after)
  end
  if not line then return end
  what = casper.text.clip((what:gsub("^syntax error:? ", "")), 160)
  return (("(syntax error in %s at line %s: %s; the change stands)"):format(path, line, what):gsub("%c", " "))
end

-- The texts of paths[first] to paths[last], by path. Why any could not be read goes into `unread`.
local function read_all(paths, first, last, unread)
  local texts, room = {}, BATCH_MB << 20
  for index = first, math.min(last, #paths) do
    local path, text, why = paths[index], nil, "they are too large together; narrow path or glob"
    if room > 0 then text, why = read(path) end
    texts[path], room, unread[#unread + 1] = text, room - #(text or ""), why
  end
  return texts
end

local function map(options, budget, unread)
  local where = { path = options.path, limit = options.limit, ignored = options.ignored }
  local found = must(fs.find(options.glob, where))
  local chosen = code.choose(found.paths, budget)
  return must(code.map(found.paths, read_all(chosen, 1, #chosen, unread), budget)), found
end

-- Whether `search` wants more after `texts`. A failure must not read as "no definition".
local function add(search, texts)
  local more, why = search.add(texts)
  must(not why, why)
  return more
end

-- The files that hold the last word of `name`. Nothing but letters, digits and `_` goes into a pattern.
local function grep_word(name, options)
  local word = (name:reverse():match("[%w_\128-\255]+") or name:reverse()):reverse()
  options.files_only, options.literal = true, word:find("[^%w_]") ~= nil
  return must(fs.grep(options.literal and word or "\\b" .. word .. "\\b", options))
end

local function search_tree(options, budget, unread, name)
  local found, paths, others = grep_word(name, options), {}, {}
  for _, path in ipairs(found.paths) do
    table.insert((code.outlines(path) or has_no_suffix(path)) and paths or others, path)
  end
  local search, done = code.search(name, budget), 0
  repeat done = done + BATCH until not add(search, read_all(paths, done - BATCH + 1, done, unread)) or done >= #paths
  return search.report(math.max(#paths - done, 0), #found.paths, others), found
end

-- A line for each way in which the search that gave `found` may have missed something, and whether it ran to its end.
local function gaps(found, unread)
  local notes, whole = "", not (found.timed_out or #found.paths == MOST_FILES)
  if found.skipped_ignored then notes = "\n(ignored paths were skipped; give one as path to include it)" end
  if found.unreadable + #unread > 0 then
    notes = ("%s\n(%d not read, such as: %s)"):format(notes, found.unreadable + #unread, unread[1] or found.problems[1])
  end
  return whole and notes or notes .. "\n(the tree is too large to cover; narrow path or glob)", whole
end

local function is_installed(path)
  path = "/" .. path .. "/"
  return path:find("/node_modules/") or path:find("/site%-packages/") or path:find("/%.?venv/")
end

-- Installed packages are no part of a project even where nothing ignores them, unless the search starts in one.
local function without_packages(paths, top)
  if is_installed(top) then return paths end
  local own = {}
  for _, path in ipairs(paths) do own[#own + 1] = not is_installed(path) and path or nil end
  return own
end

-- The `texts` of the files that a search of `top` found, the paths that stay `unread`, and its `notes`.
local function read_found(found, top)
  local why, files, problems = {}, { unread = {} }, without_packages(found.problems, top)
  found.timed_out = found.timed_out or #found.paths == MOST_FILES
  found.paths = without_packages(found.paths, top)
  if found.unreadable == #found.problems then found.unreadable, found.problems = #problems, problems end
  files.texts = read_all(found.paths, 1, #found.paths, why)
  files.notes, files.whole = gaps(found, why)
  for _, path in ipairs(found.paths) do files.unread[#files.unread + 1] = not files.texts[path] and path or nil end
  for _, problem in ipairs(found.problems) do files.unread[#files.unread + 1] = problem:match("^(.*): ") end
  return files
end

function code.mentions(name, path)
  must(name:find("%S"), "`symbol` must be a name, such as Class.method")
  return read_found(grep_word(name, { path = path, limit = MOST_FILES }), path)
end

function code.sources(path, endings)
  local entry = must(fs.stat(path))
  if (entry.leads_to or entry.kind) ~= "directory" then return { texts = { [path] = must(read(path)) }, notes = "" } end
  local found, wanted, paths = must(fs.find(nil, { path = path, limit = MOST_FILES })), {}, {}
  for _, each in ipairs(endings) do wanted[each] = true end
  for _, each in ipairs(found.paths) do paths[#paths + 1] = wanted[ending(each)] and each or nil end
  found.paths, found.timed_out = paths, found.timed_out or #found.paths == MOST_FILES
  return read_found(found, path)
end

function code.where(name)
  local files = code.mentions(name, ".")
  local path, why = code.single(name, files.texts)
  return path, why and why .. files.notes
end

-- What `outline` and `casper-outline` say. `options` are those of a search, and a directory may have its own budget.
function code.describe(options, name, budget, directory_budget)
  local path, unread = options.path, {}
  local entry = must(fs.stat(path))
  if (entry.leads_to or entry.kind) ~= "directory" then
    local text = must(read(path))
    if not name then return (must(code.outline(path, text, budget))) end
    local search = code.search(name, budget)
    add(search, { [path] = text })
    return search.report()
  end

  options.limit = MOST_FILES
  local said, found = (name and search_tree or map)(options, directory_budget or budget, unread, name)
  return said .. gaps(found, unread)
end

casper.tool("outline", {
  description = "A source file's definitions with their signatures and lines, or a directory's map. "
    .. "Far shorter than cat.",
  needs = "read",
  strict = true,
  parameters = {
    type = "object",
    properties = {
      path = { type = "string", default = "." },
      name = { type = "string", description = "Find where this is defined, such as save or Model.save" },
      glob = { type = "string", description = "Only these files" },
    },
  },
  run = function(args)
    local name, budget = args.name ~= "" and args.name, math.max(1000, math.min(casper.output_bytes - 600, 50000))
    local options = { path = args.path ~= "" and args.path or ".", glob = args.glob }
    return code.describe(options, name, budget, math.min(budget, name and SEARCH_BYTES or MAP_BYTES))
  end,
})
