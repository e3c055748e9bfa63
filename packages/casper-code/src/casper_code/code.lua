-- The `outline` tool, and what `cat`, `write`, `edit` and `apply` ask of this package.
local code, fs, must = casper.code, casper.fs, casper.must
local FILE_MB, ALL_MB, MOST_FILES, MAP_BYTES = 10, 100, 200000, 12000
code.CHECKED_BYTES = 1 << 20

-- As in languages.py. They are here too so that any other file costs no import.
local SHELL, PROSE, DATA = " .sh .bash .bashrc ", " .md .markdown ", " .json .jsonc .ipynb .toml .yaml .yml "
local CODE = SHELL .. ".c .cs .h .cc .cpp .cxx .hh .hpp .hxx .go .java .js .jsx .mjs .cjs .lua .php .py .pyi .pyw \z
  .rb .rake .gemspec Rakefile Gemfile .rs .tsx .ts .mts .cts "

local function ending(path) return path:reverse():match("^[^./]*%.?"):reverse() end
local function among(endings, path) return endings:find(" " .. ending(path) .. " ", 1, true) ~= nil end
local function has_no_suffix(path) return ending(path):sub(1, 1) ~= "." end

function code.outlines(path) return among(CODE .. PROSE, path) end

local function read(path)
  local file, why = fs.read(path, { limit = FILE_MB << 20, max_bytes = FILE_MB << 20 })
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
  if done.code > 0 then return done.err:gsub("[^\n]-: warning: .-\n", ""):match("line (%d+): ([^\n]*)") end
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
  return line and ("(syntax error in %s at line %s: %s; the change stands)")
    :format(path, line, (casper.text.clip((what:gsub("^syntax error:? ", "")), 160))):gsub("%c", " ") or nil
end

-- The texts by path. A line for those that could not be read goes into `notes`.
local function read_all(paths, notes)
  local texts, room, unread, first = {}, ALL_MB << 20, 0, nil
  for _, path in ipairs(paths) do
    local text, why = nil, ("they pass %d MB in all; narrow path or glob"):format(ALL_MB)
    if room > 0 then text, why = read(path) end
    texts[path], room = text, room - #(text or "")
    if not text then unread, first = unread + 1, first or why end
  end
  if first then notes[#notes + 1] = ("(%d of the files were not read: %s)"):format(unread, first) end
  return texts
end

-- The files that hold the last word of `name`. Only letters, digits and `_` go into a pattern.
local function mentions(name, options)
  local word = name:reverse():match("[%w_\128-\255]+")
  word = word and word:reverse() or name
  options.files_only, options.literal = true, word:find("[^%w_]") ~= nil
  return must(fs.grep(options.literal and word or "\\b" .. word .. "\\b", options))
end

casper.tool("outline", {
  description = "A source file's definitions with their signatures and lines, or a directory's map. "
    .. "Far shorter than cat.",
  needs = "read",
  parameters = {
    type = "object",
    properties = {
      path = { type = "string", default = "." },
      name = { type = "string", description = "Find where this is defined, such as save or Model.save" },
      glob = { type = "string", description = "Only these files" },
    },
  },
  run = function(args)
    local path, name = args.path ~= "" and args.path or ".", args.name ~= "" and args.name
    local entry, budget = must(fs.stat(path)), math.max(1000, math.min(casper.output_bytes - 600, 50000))
    if (entry.leads_to or entry.kind) ~= "directory" then
      local text = must(read(path))
      if name then return must(code.search(name, { [path] = text }, budget)) end
      return (must(code.outline(path, text, budget)))
    end

    budget = math.min(budget, MAP_BYTES)
    local options, notes, paths = { path = path, glob = args.glob, limit = MOST_FILES }, { "" }, {}
    local found = name and mentions(name, options) or must(fs.find(args.glob, { path = path, limit = MOST_FILES }))
    if name then
      for _, file in ipairs(found.paths) do
        if code.outlines(file) or has_no_suffix(file) then paths[#paths + 1] = file end
      end
      notes[1] = must(code.search(name, read_all(paths, notes), budget, #found.paths))
    else
      notes[1] = must(code.map(found.paths, read_all(must(code.choose(found.paths, budget)), notes), budget))
    end
    for _, note in ipairs({
      found.skipped_ignored and "(ignored paths were skipped; give one as path to include it)" or false,
      found.unreadable > 0 and ("(could not read %d paths: %s)"):format(found.unreadable, found.problems[1]),
      (found.timed_out or #found.paths == MOST_FILES) and "(the tree is too large to cover; narrow path or glob)",
    }) do
      notes[#notes + 1] = note or nil
    end
    return table.concat(notes, "\n")
  end,
})
