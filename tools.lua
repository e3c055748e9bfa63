-- casper's shipped tools: what each takes, says and shows.
--
-- They use only the `casper.*` API that any plugin has. To change one, copy its declaration into
-- ~/.config/casper/after/plugin/ and edit it there: the last declaration of a name wins.

-- Commands: shell, pwd, job -------------------------------------------------------------------------------------------

do
  local TIMEOUT, LONGEST, UNTIL_WAIT = 120, 86400, 30
  -- What programs print when they wanted a person.
  local WANTS_A_TERMINAL = { "/dev/tty", "not a terminal", "not a tty", "not to a terminal", "terminal is required" }

  local function ending(done)
    return done.signal and "ended by " .. done.signal or "exit " .. (done.code or "unknown")
  end

  -- The output, then each remark on a line of its own. A remark is `{role, text}`.
  local function transcript(done, remarks, failed)
    if done.not_text then
      table.insert(remarks, 1, { "muted", "(bytes that are not UTF-8 text are shown as \u{fffd})" })
    end
    local said, shown = done.out, casper.paint.ansi(done.coloured, casper.theme)
    for _, remark in ipairs(remarks) do
      said = said .. ((said == "" or said:sub(-1) == "\n") and "" or "\n") .. remark[2]
      if casper.paint.wanted then table.insert(shown.lines, { { role = remark[1], text = remark[2] } }) end
    end
    return { said = said, shown = shown, failed = failed }
  end

  local function wants_a_terminal(out)
    local tail = out:sub(-2000):lower()
    for _, sign in ipairs(WANTS_A_TERMINAL) do
      if tail:find(sign, 1, true) then return true end
    end
  end

  casper.tool("shell", {
    description = "Run a bash command. The directory and exported variables carry over to the next one. "
      .. "There is no stdin and no terminal: use `term` or `screen` for interactive programs.",
    needs = "run",
    parameters = {
      properties = {
        command = { type = "string" },
        timeout = { type = "number", minimum = 0, description = ("Seconds (default %d)"):format(TIMEOUT) },
        background = { type = "boolean", description = "Return at once, and run it as a job" },
      },
      required = { "command" },
    },
    run = function(args)
      local timeout = math.min((args.timeout or 0) > 0 and args.timeout or TIMEOUT, LONGEST)
      local done = casper.must(casper.shell.run(args.command, { timeout = timeout, background = args.background }))
      if args.background then return ("job %s started"):format(done.job) end

      local remarks = {}
      local function remark(role, text, ...) table.insert(remarks, { role, text:format(...) }) end
      if done.job then remark("warn", "(still running in the background as job %s)", done.job) end
      if done.moved then remark("muted", "(the directory is now %s)", done.directory) end
      if done.unknown == "directory" and not done.stopped then
        remark("muted", "(the shell's directory and variables could not be learned; it stays in %s)", done.directory)
      elseif done.unknown == "variables" and not done.stopped then
        remark("muted", "(the shell's variables could not be learned, and stay as they were)")
      end
      if wants_a_terminal(done.out) and done.code ~= 0 then
        remark("muted", "(there is no terminal here: `term` gives you one, and `screen` gives the person one)")
      end
      if done.stopped == "timeout" then
        remark("error", "(timed out after %g s and was ended; give a longer `timeout`, or use `background`)", timeout)
      elseif done.stopped == "holder" then
        remark("error", "(the process that held the command was killed, so the command was ended)")
      elseif done.stopped then
        remark("error", "(interrupted, and ended)")
      elseif done.code ~= 0 then
        remark("error", "(%s)", ending(done))
      end
      return transcript(done, remarks, done.stopped ~= nil or done.code ~= 0)
    end,
  })

  casper.tool("pwd", {
    description = "Say the shell's current directory.",
    parameters = { properties = {} },
    run = function() return casper.shell.directory() end,
  })

  local function status(job)
    local state = job.state == "running" and "running"
      or job.state == "dead" and "dead (the process that held it was killed)"
      or job.stopped == "killed" and "killed"
      or job.stopped and "stopped (" .. job.stopped .. ")"
      or "finished (" .. ending(job) .. ")"
    return ("job %s %s after %d s"):format(job.id, state, job.seconds)
  end

  casper.tool("job", {
    description = "Read a background job's status and new output, wait for it, or kill it. No `id` lists the jobs.",
    needs = "run",
    parameters = {
      properties = {
        id = { type = "string" },
        wait = { type = "number", minimum = 0, description = "Seconds to wait for its end, or for `until`" },
        ["until"] = {
          type = "string",
          description = ("Regular expression to wait for in the new output (%d s by default)"):format(UNTIL_WAIT),
        },
        kill = { type = "boolean" },
      },
    },
    run = function(args)
      local pattern = args["until"] ~= "" and args["until"] or nil
      if not args.id or args.id == "" then
        casper.must(not (args.kill or pattern), "`kill` and `until` need an `id`; call `job` alone to list the jobs")
        local lines = {}
        for i, job in ipairs(casper.must(casper.job.list())) do
          lines[i] = status(job) .. ": " .. job.command:gsub("%s+", " ")
        end
        return #lines > 0 and table.concat(lines, "\n") or "no jobs"
      end

      local wait = math.min(args.wait or pattern and UNTIL_WAIT or 0, LONGEST)
      local job = casper.must(casper.job.read(args.id, { wait = wait, pattern = pattern, kill = args.kill }))
      local remarks = {}
      local lost = job.lost + (job.unlogged or 0)
      if lost > 0 then
        table.insert(remarks, { "warn", ("(%d earlier bytes were dropped: the log is capped)"):format(lost) })
      end
      if pattern and not job.matched then table.insert(remarks, { "warn", "(`until` was not seen)" }) end
      table.insert(remarks, { job.state == "dead" and "error" or "muted", "(" .. status(job) .. ")" })
      return transcript(job, remarks, job.state == "dead")
    end,
  })
end

-- Asking about the surroundings ---------------------------------------------------------------------------------------

-- hexe and oslo speak the same protocol: over a Unix socket, a 4-byte big-endian length and then JSON, each way.
do
  local WAIT_MS, REPLY_MIB = 5000, 4

  local function variable(name)
    local value = os.getenv(name)
    return value ~= "" and value or nil
  end

  -- The socket that the environment names, or else those in a runtime directory, newest first.
  local function sockets(named, directory, pattern)
    local runtime = variable("XDG_RUNTIME_DIR")
    if named or not runtime then return { named } end
    directory = runtime .. "/" .. directory
    local entries, paths = casper.must(casper.fs.ls(directory)), {}
    table.sort(entries, function(a, b) return a.mtime > b.mtime or a.mtime == b.mtime and a.name < b.name end)
    for _, entry in ipairs(entries) do
      if entry.name:find(pattern) then paths[#paths + 1] = directory .. "/" .. entry.name end
    end
    return paths
  end

  local function first_alive(paths)
    for _, path in ipairs(paths) do
      local socket, why, dead = casper.stream.connect(path, WAIT_MS)
      if not dead then return casper.must(socket, why) end
    end
  end

  local function receive(program, socket, count)
    local pieces = {}
    while count > 0 do
      local piece, why = socket:recv(count)
      casper.must(piece, ("%s did not answer: %s"):format(program, why))
      pieces[#pieces + 1], count = piece, count - #piece
    end
    return table.concat(pieces)
  end

  local function exchange(program, socket, verb, argument)
    local encode = casper.json.encode
    local request = ('{"call":%s,"args":[%s]}'):format(encode(verb), argument and encode(argument) or "")
    casper.must(socket:send(string.pack(">s4", request)))
    local length = string.unpack(">I4", receive(program, socket, 4))
    casper.must(length <= REPLY_MIB << 20,
      ("%s's reply is too large: %d bytes, and the limit is %d MiB"):format(program, length, REPLY_MIB))
    local reply = casper.json.decode(receive(program, socket, length), { null = true })
    socket:close()

    casper.must(type(reply) == "table" and type(reply.ok) == "boolean",
      program .. "'s reply is not a JSON object with `ok`; is something else listening on its socket?")
    casper.must(reply.ok,
      ("%s refused %s: %s"):format(program, verb, type(reply.error) == "string" and reply.error or "no reason given"))
    -- `n` counts the values in `result`. An older hexe sends no `n`, and the one value bare.
    local value = reply.result
    if type(value) == "table" and (reply.n == 0 or reply.n == 1) then value = value[1] end
    if value == nil then return casper.json.null end
    return value
  end

  -- Asks the first live socket, and says the value as JSON, after `filter` if there is one.
  local function ask(program, paths, verb, argument, filter)
    local socket = first_alive(paths)
    if not socket then return program .. " is not running." end
    local value = exchange(program, socket, verb, argument)
    if filter then value = filter(value) end
    return casper.json.encode(value)
  end

  -- Values may be secrets. Takes an object by name, or a list of `NAME=value`, `{name = …}` or `[name, value]`.
  local function names_only(environment)
    casper.must(type(environment) == "table", "oslo's reply is not a set of variables; ask for one with env.get")
    local names = casper.json.decode("[]")
    for key, entry in pairs(environment) do
      local name = type(key) == "string" and key or type(entry) == "table" and (entry.name or entry[1]) or entry
      if type(name) == "string" then names[#names + 1] = name:match("^[^=]*") end
    end
    table.sort(names)
    return names
  end

  casper.tool("hexe", {
    description = "Ask the hexe multiplexer about its panes, tabs or session. Read-only.",
    needs = "run",
    parameters = {
      type = "object",
      properties = {
        what = { type = "string", enum = { "panes", "tabs", "session", "verbs" }, description = "Default panes" },
      },
    },
    run = function(args)
      local instance = variable("HEXE_INSTANCE")
      local paths = sockets(variable("HEXE_API_SOCKET"), instance and "hexe/" .. instance or "hexe", "^api@.*%.sock$")
      return ask("hexe", paths, args.what or "panes")
    end,
  })

  casper.tool("oslo", {
    description = "Ask the user's oslo shell about its directory, session, variables or macros. Read-only.",
    needs = "run",
    parameters = {
      type = "object",
      properties = {
        what = {
          type = "string",
          enum = { "verbs", "cwd", "session", "env.get", "env.all", "macros.get" },
          description = "Default verbs. env.all gives names only",
        },
        name = { type = "string", description = "For env.get and macros.get" },
      },
    },
    run = function(args)
      local what = args.what or "verbs"
      casper.must(args.name or what ~= "env.get", "env.get needs `name`; env.all lists the names")
      local paths = sockets(variable("OSLO_SOCK"), "onix/oslo", "%.sock$")
      return ask("oslo", paths, what, what:find("%.get$") and args.name, what == "env.all" and names_only)
    end,
  })
end

do
  local ROWS, MEMORIES = 12, 8

  -- Whatever the harness sent, as text.
  local function text_of(value)
    if type(value) == "table" then return casper.json.encode(value) end
    return value == nil and "" or tostring(value)
  end

  -- One row of at most `cols`, with nothing hidden in it, which ends in … if there was more.
  local function row_of(value, cols)
    local rows = casper.text.wrap(text_of(value), cols)
    if #rows == 1 then return rows[1] end
    return casper.text.clip(table.concat(rows, "", 1, 2), cols - 1) .. "…"
  end

  local WONDERS = {
    session = function(said) return said.id and said.cwd and ("%s in %s"):format(said.id, said.cwd) end,
    model = function(said)
      return said.name and said.context_window and ("%s, context window %s"):format(said.name, said.context_window)
    end,
    memories = function(said) return said.text end,
  }

  -- A list of {label, text, refused}: a row for each answer, and for each memory.
  local function findings(query)
    local found = {}
    for _, wonder in ipairs({ "session", "model", "memories" }) do
      local said, why = casper.knows(wonder, wonder == "memories" and { query = query, limit = MEMORIES } or nil)
      if said == nil then
        found[#found + 1] = { label = wonder, text = "refused: " .. text_of(why), refused = true }
      elseif type(said) == "table" and next(said) == nil then
        found[#found + 1] = { label = wonder, text = "none" }
      else
        for _, item in ipairs(type(said) == "table" and said[1] and said or { said }) do
          found[#found + 1] = { label = wonder, text = text_of(type(item) == "table" and WONDERS[wonder](item) or item) }
        end
      end
    end
    return found
  end

  local function draw_findings(found, size)
    local lines = {}
    local shown = #found <= size.rows and #found or math.max(size.rows - 1, 0)
    for index = 1, shown do
      local finding = found[index]
      local label = index > 1 and found[index - 1].label == finding.label and "" or finding.label
      lines[index] = {
        { role = finding.refused and "dim" or "title", text = ("%-10s"):format(label) },
        { role = finding.refused and "dim" or "text", text = row_of(finding.text, size.cols - 10) },
      }
    end
    if shown + 2 <= size.rows then lines[#lines + 1] = {} end
    local more = shown < #found and ("%d more · "):format(#found - shown) or ""
    lines[#lines + 1] = { { role = "muted", text = more .. "any key closes" } }
    return { lines = lines }
  end

  casper.tool("session", {
    description = "Show the user this session, its model and its memories, and learn them once they press a key.",
    parameters = {
      type = "object",
      properties = { query = { type = "string", description = "What to look for in the memories" } },
    },
    run = function(args)
      return args.answered or casper.surface({ rows = ROWS, about = "what the harness knows of this session" })
    end,
    surface = function(args, size)
      local found
      return function(event)
        if event.kind == "close" then return { lines = {} } end
        if event.kind == "resize" then size = event end
        found = found or findings(text_of(args.query))
        if not casper.tapped(event) then return draw_findings(found, size) end
        local told = {}
        for index, finding in ipairs(found) do told[index] = finding.label .. ": " .. finding.text end
        return { answered = table.concat(told, "\n") }
      end
    end,
  })

  -- magi opens this surface itself for every permission prompt, and denies on any answer but an offered id.
  local function permission(args, size)
    local offers = type(args.offers) == "table" and args.offers or {}
    local chosen, scrolled = 1, 0
    local request, page, offer_at -- the request as rows, how many of them are in view, and the offer on each row

    local function wrap_request()
      request = {}
      local function add(role, indent, text)
        for _, row in ipairs(casper.text.wrap(text, size.cols - #indent)) do
          request[#request + 1] = { { role = role, text = indent .. row } }
        end
      end
      add("title", "", ("%s wants to %s"):format(text_of(args.tool or "a tool"), text_of(args.verb or "act")))
      add("path", size.cols > 3 and "  " or "", text_of(args.subject))
    end

    local function offer_line(index, note)
      local offer, picked = offers[index], index == chosen
      local label = (picked and "> " or "  ") .. row_of(offer.label or offer.id, size.cols - 2)
      local line, room = { { role = picked and "ok" or "text", text = label } }, size.cols - casper.text.width(label) - 2
      if room > 0 and (note or offer.about) then
        line[2] = { role = note and "warn" or "dim", text = "  " .. row_of(note or offer.about, room) }
      end
      return line
    end

    local function draw()
      -- With few rows the offers scroll too, so that the request keeps some.
      local listed = math.min(#offers, math.max(size.rows - math.min(#request, 3), 1), size.rows)
      local room = size.rows - listed
      page = #request <= room and #request or math.max(room - 1, 0)
      scrolled = math.max(math.min(scrolled, #request - page), 0)
      local lines = table.move(request, scrolled + 1, scrolled + page, 1, {})

      local cut = page == 0 and "the request does not fit; make the window taller"
      if page < #request and room > 0 then
        local where = ("… more: rows %d-%d of %d · pgup/pgdn or ←/→ scroll"):format(scrolled + 1, scrolled + page, #request)
        lines[#lines + 1] = { { role = "warn", text = cut or where } }
      elseif room >= page + 2 then
        lines[#lines + 1] = {}
      end

      offer_at = {}
      local first = math.max(chosen - listed + 1, 1)
      for index = first, first + listed - 1 do
        local note = room == 0 and cut or listed < #offers and index == chosen and ("%d of %d"):format(index, #offers)
        offer_at[#lines] = index
        lines[#lines + 1] = offer_line(index, note)
      end
      if #lines < size.rows then
        lines[#lines + 1] = { { role = "muted", text = "↑/↓ move · enter chooses · esc denies" } }
      end
      return { lines = lines }
    end

    local function answer()
      return { answered = offers[chosen] and text_of(offers[chosen].id) or "no" }
    end

    local MOVES = { up = -1, k = -1, down = 1, j = 1 }
    local PAGES = { pageup = -1, left = -1, pagedown = 1, right = 1, home = -math.huge, ["end"] = math.huge }
    local WHEEL = { scroll_up = -1, scroll_down = 1 }

    wrap_request()
    return function(event)
      local key = casper.tapped(event)
      if key == "esc" or key == "q" or key == "ctrl+c" then
        return { answered = "no" }
      elseif (key == "enter" or key == "space") and event.state ~= "repeat" then -- not one still held from before
        return answer()
      elseif MOVES[key] then
        chosen = math.max(math.min(chosen + MOVES[key], #offers), 1)
      elseif PAGES[key] then
        scrolled = scrolled + PAGES[key] * math.max(page, 1)
      elseif event.kind == "resize" then
        size = event
        wrap_request()
      elseif event.kind == "mouse" and WHEEL[event.what] then
        scrolled = scrolled + WHEEL[event.what]
      elseif event.kind == "mouse" and offer_at[event.row] then
        if event.what == "press" and (event.button or "left") == "left" then
          chosen = offer_at[event.row]
          return answer()
        end
      end
      return draw()
    end
  end

  casper.tool("permission", { hidden = true, description = "The harness's permission prompt.", surface = permission })
end

-- Games ---------------------------------------------------------------------------------------------------------------

if casper.games then
  local function game(name, rows, about)
    casper.tool(name, {
      description = ("Let the user play a game: %s. Says their score when they quit."):format(about),
      parameters = {
        type = "object",
        properties = { seed = { type = "integer", description = "The same seed gives the same course" } },
      },
      run = function(args)
        return args.answered or casper.surface({ rows = rows, about = name .. ": " .. about, tick = 16 })
      end,
      surface = function(args)
        return casper.games.start(name, { seed = math.tointeger(tonumber(args.seed or "")) })
      end,
    })
  end

  game("dino", 8, "jump and duck past cacti and birds")
  game("birdy", 16, "flap and dive through pipes")
end
