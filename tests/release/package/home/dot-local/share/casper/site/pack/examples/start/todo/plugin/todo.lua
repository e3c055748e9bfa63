-- An example plugin. Copy it into ~/.config/casper/plugin/, then try `casper play todo save=todo.txt`.
casper.tool("todo", {
  description = "List the TODO comments in the project, and save the list if asked.",
  needs = "write",
  parameters = {
    type = "object",
    properties = {
      word = { type = "string", description = "Default: TODO" },
      save = { type = "string", description = "A file to write the list to" },
    },
  },
  run = function(args)
    local word = args.word or "TODO"
    local found = casper.must(casper.fs.grep(word, { literal = true, limit = 500 }))
    if found.total == 0 then return "no " .. word .. " found" end

    local lines = {}
    for i, line in ipairs(found.lines) do lines[i] = ("%s:%d:%s"):format(line.path, line.line, line.text) end
    if found.total > #lines then table.insert(lines, ("(the first %d of %d)"):format(#lines, found.total)) end
    local list = table.concat(lines, "\n")
    if not args.save then return { said = list, shown = casper.paint.plain(list) } end

    -- The harness puts the question to the person, and runs the call again with their answer.
    if not args.answered then
      return casper.ask("Write " .. args.save .. "?", { { id = "yes", label = "Yes" }, { id = "no", label = "No" } })
    end
    if args.answered ~= "yes" then return "not saved" end
    casper.must(casper.fs.write(args.save, list .. "\n"))
    return "saved in " .. args.save
  end,
})
