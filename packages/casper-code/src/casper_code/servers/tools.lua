-- The tools that ask a language server: `references`, `rename` and `check`.
local code, fs, must = casper.code, casper.fs, casper.must
local REPLY_BYTES, RENAME_BYTES, CHECK_BYTES, MOST_CHANGED, CHANGED_BYTES = 16000, 7500, 8000, 5000, 10 << 20

local function budget(most) return math.max(1000, math.min(casper.output_bytes - 600, most)) end

-- The project's files that have the symbol's word, and the texts that only `path` leads to, as in a library.
local function mentions(args)
  local files, path = code.mentions(args.symbol, must(code.project())), args.path or ""
  return files, (path == "" or files.texts[path]) and {} or code.mentions(args.symbol, path).texts
end

local symbol = { type = "string", description = "As Class.method" }
local defined = { type = "string", description = "Where it is defined" }

casper.tool("references", {
  description = "Where a symbol is used.",
  needs = "read",
  strict = true,
  parameters = { type = "object", properties = { symbol = symbol, path = defined }, required = { "symbol" } },
  run = function(args)
    local files, foreign = mentions(args)
    local said, why = code.references(args.symbol, args.path or "", files.texts, foreign, budget(REPLY_BYTES))
    return { said = (said or why) .. files.notes, failed = not said or nil }
  end,
})

casper.tool("rename", {
  description = "Rename a symbol and its uses, in all files.",
  needs = "write",
  strict = true,
  parameters = {
    type = "object",
    properties = { symbol = symbol, to = { type = "string" }, path = defined, force = { type = "boolean" } },
    required = { "symbol", "to" },
  },
  run = function(args)
    local files, foreign = mentions(args)
    must(files.whole, "nothing was renamed: the project is too large to search for every use")
    local options = { foreign = foreign, unread = files.unread, budget = budget(RENAME_BYTES) }
    local plan, why = code.rename(args.symbol, args.path or "", args.to, files.texts, options)
    must(plan, why and "nothing was renamed: " .. why .. files.notes)
    local done = must(fs.splice(plan.edits, { tool = "rename", force = args.force, diff = casper.paint.wanted }))
    return { said = plan.said .. files.notes, shown = done.diff and casper.paint.diff(done.diff) }
  end,
})

local function check(files, before, notes)
  local said, failed = code.diagnose(files.texts, before, budget(CHECK_BYTES))
  must(said, failed)
  return { said = said .. files.notes .. (notes or ""), failed = failed or nil }
end

casper.tool("check", {
  description = "Type errors that your changes caused, or all in `path`.",
  needs = "read",
  strict = true,
  parameters = { type = "object", properties = { path = { type = "string" } } },
  run = function(args)
    if (args.path or "") ~= "" then return check(code.sources(args.path, code.endings())) end
    local changed = must(fs.changed({ endings = code.endings(), texts = CHANGED_BYTES, limit = MOST_CHANGED }))
    if #changed.files == 0 then return "you have changed no source file; `path` gives all the errors of one" end
    local before, paths = {}, {}
    for index, file in ipairs(changed.files) do before[file.path], paths[index] = file.before or "", file.path end
    local notes = changed.more > 0 and ("\n(%d earlier changed files count as unchanged)"):format(changed.more)
    return check(code.sources(must(code.project()), code.endings(paths)), before, notes or nil)
  end,
})
