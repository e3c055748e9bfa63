-- casper's shipped tools: what each takes, says and shows.
--
-- They use only the `casper.*` API that any plugin has. Each section stands alone: to change a tool, copy its section
-- into ~/.config/casper/after/plugin/ and edit it there. The last declaration of a name wins.

-- Reading -------------------------------------------------------------------------------------------------------------

-- What a program's colours mean. A bright colour (9 to 14) that is not listed counts as its plain one.
casper.theme = { [1] = "error", [2] = "ok", [3] = "warn", [4] = "path", [5] = "keyword", [6] = "type", [8] = "muted" }

do
  local CAT_LINES, CAT_KB, CAT_LEAD_KB, PDF_SECONDS = 2000, 50, 48, 30
  local COMPACT_LINES, COMPACT_BYTES = 1990, 50000 -- magi cuts the middle out of more than 2,000 lines or 50,000 bytes
  local LS_ENTRIES = 1000
  local IMAGES = { png = true, jpeg = true, gif = true, webp = true, bmp = true }
  local ESCAPES = { ["\n"] = "\\n", ["\r"] = "\\r" }

  local function counted(count, one, many) return count .. " " .. (count == 1 and one or many or one .. "s") end

  -- A name may hold a line break, and must not pass for two names.
  local function one_line(name) return (name:gsub("[\r\n]", ESCAPES)) end

  -- A reply that is built a line at a time, for the model and for the person alike.
  local Reply = {}
  Reply.__index = Reply

  local function new_reply() return setmetatable({ said = {}, lines = {} }, Reply) end

  -- Takes a role and its text, then another role and its text, and so on.
  function Reply:add(...)
    local given, text, spans = { ... }, "", {}
    for i = 1, #given, 2 do
      text = text .. given[i + 1]
      spans[#spans + 1] = casper.paint.wanted and { role = given[i], text = given[i + 1] } or nil
    end
    self.said[#self.said + 1], self.lines[#self.lines + 1] = text, spans
  end

  function Reply:note(format, ...) self:add("muted", "(" .. format:format(...) .. ")") end

  function Reply:result(failed)
    return { said = table.concat(self.said, "\n"), shown = { shown = "painted", lines = self.lines }, failed = failed }
  end

  local function cat_binary(path, file, why)
    local reply, size = new_reply(), counted(file.size, "byte")
    reply:add("path", path, "text", (" is binary: %s (%s), %s"):format(file.kind, file.media, size))
    if file.command then reply:note("to see what it holds, use `shell`: %s", file.command) end
    if why then reply:note("%s", why) end
    local result = reply:result()
    result.image = IMAGES[file.media:match("^image/(.*)")] and { path = file.path, media = file.media } or nil
    return result
  end

  -- The most lines and bytes of a page. What is left over is for the notes after it.
  local function page_size()
    if casper.compact then
      local room = math.min(COMPACT_BYTES, casper.output_bytes)
      return COMPACT_LINES, math.max(32, room - math.min(1024, room // 2))
    end
    return CAT_LINES, math.max(16 * 1024, math.min(CAT_KB * 1024, casper.output_bytes - 1024))
  end

  -- The text of a PDF, or nil and why there is none.
  local function pdf_text(absolute)
    local ran = casper.exec("pdftotext", { "-layout", "-enc", "UTF-8", absolute, "-" }, { timeout = PDF_SECONDS })
    if ran.code ~= 0 then
      return nil, "`pdftotext`, from poppler-utils, failed: " .. ran.err:sub(-200):match("([^\n]*)\n?$")
    end
    if not ran.out:find("%S") then return nil, "it has no text; if it is a scan, `pdftoppm -png` makes pictures" end
    local page = 0
    return (ran.out:gsub("([^\f]*)\f", function(text)
      page = page + 1
      return ("[page %d]\n%s%s"):format(page, text, text:find("[^\n]$") and "\n" or "")
    end))
  end

  -- A window on the file, or on the text of a PDF, which then stays in `options`; and why a PDF gave none.
  local function read_window(path, options)
    local by_name = path:lower():find("%.pdf$") and options.encoding == "" -- a small PDF may be all ASCII
    local file, trouble = casper.must(casper.fs.read(path, by_name and { limit = 1 } or options)), nil
    if file.media == "application/pdf" or by_name and (file.text or ""):find("^%%PDF%-") then
      options.text, trouble = pdf_text(file.path)
    end
    return (by_name or options.text) and casper.must(casper.fs.read(path, options)) or file, trouble
  end

  -- The window's lines after their numbers, as far as they fit in `most` bytes, and how many those are.
  local function numbered(file, most)
    local lines, size = {}, 0
    for line in file.text:gmatch(file.text:find("\n", 1, true) and "[^\n]*\n?" or "[^\r]*\r?") do
      if line == "" then break end
      line = (file.first + #lines) .. "\t" .. line
      size = size + #line
      if size > most and #lines > 0 then break end
      lines[#lines + 1] = line
    end
    return table.concat(lines), #lines
  end

  -- Narrows `options` to the definition that `symbol` names, and gives its place.
  local function narrow_to_symbol(args, options)
    local found = casper.must(casper.code.locate(args.path, args.symbol))
    local within = args.offset and args.offset >= found.first and args.offset <= found.last
    options.offset = within and args.offset or found.first
    options.limit = math.min(options.limit, found.last - options.offset + 1)
    if found.column and (args.column or 1) <= 1 then
      options.column, found.fits = found.column, found.bytes <= options.max_bytes
      options.max_bytes = math.min(options.max_bytes, math.max(4, found.bytes))
    end
    return found
  end

  local function how_to_go_on(file)
    local offset, column = file.next.offset, file.next.column
    if column then
      return ("(line %d is longer; continue with offset=%d column=%d)"):format(file.last, offset, column)
    end
    local total = file.lines and counted(file.lines, "line") or counted(file.size, "byte")
    return ("(lines %d to %d of a file of %s; continue with offset=%d)"):format(file.first, file.last, total, offset)
  end

  local function closing_notes(file, limit, symbol, trouble)
    local notes = { trouble and "(" .. trouble .. ")" }
    if file.encoding ~= "UTF-8" then notes[#notes + 1] = "(encoding: " .. file.encoding .. ")" end
    if file.cells then notes[#notes + 1] = "(`edit` takes a cell's source as shown; cells=false gives the JSON)" end
    notes[#notes + 1] = symbol and symbol.note or nil
    if symbol and (symbol.fits or not file.next or file.next.offset > symbol.last) then
      notes[#notes + 1] = ("(lines %d to %d%s)"):format(file.first, file.last, symbol.file or "")
    elseif file.next then
      local as_asked = symbol or file.last - file.first + 1 == limit
      if not as_asked and casper.code and casper.code.outlines(file.path) then
        notes[#notes + 1] = "(`outline` lists its definitions, and `symbol` reads one)"
      end
      notes[#notes + 1] = how_to_go_on(file)
    end
    return notes
  end

  -- A window may start inside a string or a comment, so the lines before it are painted too if they are few.
  local function painted(file, options, numbers)
    local text, before, own = file.text, file.first - 1, not (file.cells or options.text)
    local lead = casper.paint.wanted and own and before > 0 and before <= CAT_LINES and (options.column or 1) <= 1
      and casper.fs.read(file.path, { limit = before, max_bytes = CAT_LEAD_KB * 1024, encoding = options.encoding })
    if lead and lead.next and lead.next.offset == file.first then text = lead.text .. text else before = 0 end
    text = text:find("\n", 1, true) and text or text:gsub("\r", "\n")
    local shown = casper.paint.code(text, own and file.path or "plain.txt")
    if before > 0 then shown.lines = table.move(shown.lines, before + 1, #shown.lines, 1, {}) end
    for row, spans in ipairs(numbers and casper.paint.wanted and shown.lines or {}) do
      table.insert(spans, 1, { role = "dim", text = ("%5d "):format(file.first + row - 1) })
    end
    return shown
  end

  casper.tool("cat", {
    description = function()
      local lines, bytes = page_size()
      return ("Read a file, up to %d lines or %s at a time."):format(lines,
        bytes < 1024 and bytes .. " bytes" or bytes // 1024 .. " KB")
    end,
    needs = "read",
    strict = true,
    parameters = {
      type = "object",
      properties = {
        path = { type = "string" },
        offset = { type = "integer", description = "First line, from 1; negative counts from the end" },
        limit = { type = "integer", minimum = 1, description = "Most lines" },
        column = { type = "integer", minimum = 0, description = "First character, to continue inside a long line" },
        symbol = casper.code and { type = "string", description = "Only this definition, as Class.method" },
        numbers = { type = "boolean", description = "Number the lines" },
        cells = { type = "boolean", description = "A notebook as text" },
        encoding = { type = "string" },
      },
      required = not casper.code and { "path" } or nil,
    },
    run = function(args)
      local sought = (args.path or "") == "" and (args.symbol or "") ~= ""
      if sought then args.path = casper.must(casper.code.where(args.symbol)) end
      casper.must(args.path, "`path` is required, unless `symbol` is given")
      local most_lines, most_bytes = page_size()
      local options = {
        offset = args.offset,
        column = args.column,
        limit = math.min(args.limit or most_lines, most_lines),
        max_bytes = most_bytes - (args.numbers and 24 or 0), -- one line always fits, with any number
        encoding = args.encoding or "",
        cells = args.cells or args.cells == nil and casper.compact,
        seen = not args.numbers,
      }
      local symbol = (args.symbol or "") ~= "" and narrow_to_symbol(args, options)
      if sought then symbol.file = " of " .. one_line(args.path) end
      local file, trouble = read_window(args.path, options)
      if args.numbers then -- read again, knowing how many lines fit
        options.limit, options.seen = file.text and math.max(1, select(2, numbered(file, most_bytes))), true
        file = casper.must(casper.fs.read(args.path, options))
      end
      if file.binary then return cat_binary(args.path, file, trouble) end

      local said = args.numbers and numbered(file, most_bytes) or file.text
      local shown = painted(file, options, args.numbers)
      for _, note in ipairs(closing_notes(file, args.limit, symbol, trouble)) do
        said = said .. (said:sub(-1) == "\n" and "" or "\n") .. note
        if casper.paint.wanted then table.insert(shown.lines, { { role = "muted", text = note } }) end
      end
      return { said = said, shown = shown }
    end,
  })

  local FETCH_BYTES, FETCH_REDIRECTS, FETCH_SECONDS, ERROR_BYTES = 10000000, 5, 30, 1000

  -- The page; or nil and the result to give instead, which asks the person for a host or says that they refused.
  local function get_page(args)
    local options = { raw = args.raw, kept = (args.offset or 0) > 0 }
    options.max_bytes, options.redirects, options.seconds = FETCH_BYTES, FETCH_REDIRECTS, FETCH_SECONDS
    for _ = 0, FETCH_REDIRECTS + 1 do
      local page = casper.must(casper.web.get(args.url, options))
      if not page.grant then return page end
      local allowed, instead = casper.allow(args, { host = page.grant, reason = "to fetch " .. args.url })
      if not allowed then return nil, instead end
    end
    return nil, { said = "its host is still refused after the grant", failed = true }
  end

  -- Up to `most` bytes of `text` after `offset`. It ends with a line, and before a code block that the next part can hold.
  local function part_of(text, offset, most)
    local part = text:sub(offset + 1, offset + most)
    if offset + most >= #text then return part end
    local stop, fence = part:match("^.*\n()"), nil
    for at, marks in text:sub(1, offset + most):gmatch("\n()[ >*+%d.-]*(```+)") do
      if not fence then fence = { at = at - offset, marks = marks } elseif marks == fence.marks then fence = nil end
    end
    local fits_next = fence and fence.at > 1 
      and text:sub(offset + fence.at, offset + fence.at + most - 1):find("\n[ >]*" .. fence.marks .. "\n")
    if fits_next then return part:sub(1, fence.at - 1) end
    if stop and stop > most // 2 then return part:sub(1, stop - 1) end
    return text:sub(offset + 1, utf8.offset(text, 0, offset + most + 1) - 1)
  end

  if casper.web then
    casper.tool("fetch", {
      description = "Read a URL: a page as Markdown, or JSON, text, a PDF or a picture.",
      needs = "reach",
      strict = true,
      parameters = {
        type = "object",
        properties = {
          url = { type = "string" },
          offset = { type = "integer", minimum = 0, description = "To continue" },
          raw = { type = "boolean", description = "The HTML itself" },
        },
        required = { "url" },
      },
      run = function(args)
        local page, instead = get_page(args)
        if not page then return instead end
        local text, trouble, offset = page.text, nil, args.offset or 0
        if page.status >= 300 then
          local start = text and "\n" .. part_of(text, 0, ERROR_BYTES) .. (#text > ERROR_BYTES and "…" or "") or ""
          return { said = ("HTTP %d %s from %s%s"):format(page.status, page.reason, page.url, start), failed = true }
        end
        if page.media == "application/pdf" then text, trouble = pdf_text(page.path) end
        if not text then
          local file = casper.must(casper.fs.read(page.path, { limit = 1 }))
          if file.binary then return cat_binary(page.url, file, trouble or "it is saved as " .. page.path) end
          return { said = trouble or "it is not text; it is saved as " .. page.path, failed = true }
        end
        casper.must(offset == 0 or offset < #text, ("`offset` is past its end, at %d"):format(#text))
        offset = offset > 0 and utf8.offset(text, 0, offset + 1) - 1 or 0

        local most_lines, most_bytes = page_size()
        local to_fragment = not args.offset and #text > most_bytes and (page.start or 0) > 0
        if to_fragment then offset = page.start end
        local part, notes = part_of(text, offset, most_bytes), {}
        while select(2, part:gsub("\n", "")) > most_lines do part = part_of(text, offset, #part * 3 // 4) end
        local continues = (args.offset or 0) > 0
        if page.redirected and not continues then notes[#notes + 1] = ("(redirected to %s)"):format(page.url) end
        if page.downloaded and continues then notes[#notes + 1] = "(downloaded anew, so it may have changed)" end
        if to_fragment then notes[#notes + 1] = ("(from the URL's fragment, at byte %d; offset=0 gives the start)"):format(offset) end
        if not text:find("%S") then notes[#notes + 1] = "(it has no text; scripts are not run)" end
        if offset + #part < #text then
          notes[#notes + 1] = ("(to byte %d of %d; continue with offset=%d%s%s)"):format(offset + #part, #text,
            offset + #part, args.raw and " raw=true" or "", page.text and ", or grep " .. page.path or "")
        end
        local said = part .. (#notes > 0 and part:find("[^\n]$") and "\n" or "") .. table.concat(notes, "\n")
        return { said = said, shown = casper.paint.plain(said) }
      end,
    })
  end

  casper.tool("ls", {
    description = "List a directory.",
    needs = "read",
    strict = true,
    parameters = { type = "object", properties = { path = { type = "string", default = "." } } },
    run = function(args)
      local path, reply = args.path ~= "" and args.path or ".", new_reply()
      local entries, why, total = casper.fs.ls(path, { limit = LS_ENTRIES })
      if why then
        local entry = casper.must(casper.fs.stat(path))
        casper.must((entry.leads_to or entry.kind) ~= "directory", why)
        entry.name, entries = path, { entry }
      end
      for _, entry in ipairs(entries) do
        local name = one_line(entry.name)
        if entry.target then
          reply:add("text", name, "dim", " -> ", entry.leads_to and "muted" or "error", one_line(entry.target))
        elseif entry.kind == "directory" then
          reply:add("path", name .. "/")
        else
          reply:add("text", name)
        end
      end
      if #entries == 0 then reply:note("empty directory") end
      if total > #entries then reply:note("%d of %d entries; `find` with a glob gets the rest", #entries, total) end
      return reply:result()
    end,
  })

  local FIND_PATHS, GREP_MATCHES, GREP_WIDTH, SEARCH_SECONDS = 1000, 200, 400, 20
  local REST_FILES, ROOM_FOR_NOTES = 8, 200

  -- A model that fills in every argument sends 0 for one that it does not mean.
  local function nonzero(number) return number ~= 0 and number or nil end

  local function explain_empty(reply, found, args)
    if found.searched then
      local place = (args.path or "") ~= "" and args.path ~= "." and " in " .. args.path or ""
      local glob = args.pattern and (args.glob or "") ~= "" and " matching " .. args.glob or ""
      reply:note("searched %s%s", counted(found.searched, args.pattern and "file" or "name"), one_line(glob .. place))
    end
    for _, hint in ipairs(found.hints or {}) do reply:note("%s", one_line(hint)) end
  end

  -- Ends a search's reply with whatever it did not look at. One that ran out of time with nothing has failed.
  local function finish_search(reply, found, args)
    if found.total == 0 and not found.timed_out then reply:add("muted", "no matches") end
    if found.skipped_ignored then reply:note("ignored paths were skipped; set ignored=true to include them") end
    if found.skipped_binary then reply:note("binary files were not searched") end
    if found.unreadable > 0 then
      local more = found.unreadable > #found.problems and "; …" or ""
      reply:note("could not read %s: %s%s", counted(found.unreadable, "path"), table.concat(found.problems, "; "), more)
    end
    if found.timed_out then
      reply:note("timed out after %d s, so this is incomplete; narrow path or glob, or simplify the pattern",
        SEARCH_SECONDS)
    end
    explain_empty(reply, found, args)
    return reply:result(found.timed_out and found.total == 0)
  end

  -- `add(reply, found, args, count)` writes the first `count` of `rows` rows. Under `compact`, those that fit.
  local function search_reply(add, rows, found, args)
    local function first(count)
      local reply = new_reply()
      add(reply, found, args, count)
      return finish_search(reply, found, args)
    end
    local result, room = first(rows), casper.output_bytes - ROOM_FOR_NOTES
    if not casper.compact or #result.said <= room or rows == 0 then return result end
    local fits, too_many = 1, math.min(rows, room // 2)
    while too_many - fits > 1 do
      local middle = (fits + too_many) // 2
      if #first(middle).said <= room then fits = middle else too_many = middle end
    end
    return first(fits)
  end

  -- Names the files with the most matches that were not shown. `shown` has how many were, by path.
  local function note_rest(reply, found, shown)
    local rest, files = {}, found.total_files
    for _, list in ipairs({ found.counts, found.beyond }) do
      for _, file in ipairs(list) do
        local left = file.matches - (shown[file.path] or 0)
        if left > 0 then rest[#rest + 1] = { path = file.path, left = left, order = #rest } else files = files - 1 end
      end
    end
    table.sort(rest, function(a, b) return a.left > b.left or a.left == b.left and a.order < b.order end)
    local named = {}
    for i = 1, math.min(#rest, REST_FILES, casper.output_bytes // 1000 + 1) do
      named[i] = one_line(rest[i].path) .. ":" .. rest[i].left
    end
    local more = files > #named and " and " .. counted(files - #named, "more file") or ""
    if #named > 0 then reply:note("matches not shown, as file:count: %s%s", table.concat(named, ", "), more) end
  end

  local function note_files(reply, count, listed, total)
    if count < listed then
      reply:note("%d of %d files, as no more fit in a reply; narrow path or glob", count, total)
    elseif count < total then
      reply:note("%d of %d files; raise limit, or narrow path or glob", count, total)
    end
  end

  local function add_paths(reply, found, _, count)
    for i = 1, count do reply:add("path", one_line(found.paths[i])) end
    note_files(reply, count, #found.paths, found.total)
  end

  local GLOB = { type = "string", description = "Such as *.py (at any depth) or src/**/*.{c,h}" }
  local IGNORED = { type = "boolean", description = "Include what .gitignore excludes" }

  casper.tool("find", {
    description = "Find files by glob. Sorted; includes hidden files; obeys .gitignore.",
    needs = "read",
    strict = true,
    parameters = {
      type = "object",
      properties = {
        glob = GLOB,
        path = { type = "string", default = "." },
        limit = { type = "integer", minimum = 0, description = "Default " .. FIND_PATHS },
        ignored = IGNORED,
      },
    },
    run = function(args)
      local found = casper.must(casper.fs.find(args.glob, {
        path = args.path,
        limit = nonzero(args.limit) or FIND_PATHS,
        ignored = args.ignored,
        explain = true,
        seconds = SEARCH_SECONDS,
      }))
      return search_reply(add_paths, #found.paths, found, args)
    end,
  })

  local function add_files(reply, found, args, count)
    local shown = {}
    for i = 1, count do
      local file = found.counts[i]
      shown[file.path] = file.matches
      if args.count then
        reply:add("path", one_line(file.path), "dim", ":" .. file.matches)
      else
        reply:add("path", one_line(file.path))
      end
    end
    if args.count and found.total_files > 1 then
      reply:note("%d matches in %d files", found.total, found.total_files)
    end
    note_files(reply, count, #found.counts, found.total_files)
    note_rest(reply, found, shown)
  end

  local function add_line(reply, line, last, args)
    local same_file, mark = last and last.path == line.path, line.match and ":" or "-"
    local role = line.match and "text" or "context"
    local text = (line.column and "…" or "") .. line.text .. (line.more and "…" or "")
    if args.group and not same_file then
      if last then reply:add("text", "") end
      reply:add("path", one_line(line.path))
    elseif last and math.max(args.before, args.after) > 0 and not (same_file and last.line + 1 == line.line) then
      reply:add("dim", "--")
    end
    if args.group then
      reply:add("dim", line.line .. mark, role, text)
    else
      reply:add("path", one_line(line.path), "dim", mark .. line.line .. mark, role, text)
    end
  end

  -- How many of the first `count` lines to show, so that they do not end with the lead-in to a match that is not shown.
  local function without_lead_in(lines, count, after)
    local match = count
    while match > 0 and not lines[match].match do match = match - 1 end
    if match == 0 then return count end
    while lines[count].path ~= lines[match].path or lines[count].line - lines[match].line > after do
      count = count - 1
    end
    return count
  end

  local function add_lines(reply, found, args, count)
    local matches, shown, encodings, clipped = 0, {}, {}, nil
    count = without_lead_in(found.lines, count, args.after)
    for i = 1, count do
      local line = found.lines[i]
      add_line(reply, line, found.lines[i - 1], args)
      if line.encoding and not encodings[line.path] then
        encodings[line.path], encodings[#encodings + 1] = true, one_line(line.path) .. " is " .. line.encoding
      end
      if line.match and not line.continues then matches, shown[line.path] = matches + 1, (shown[line.path] or 0) + 1 end
      clipped = clipped or (line.column or line.more) and line
    end
    if #encodings > 0 then reply:note("%s", table.concat(encodings, "; ")) end
    if clipped then
      reply:note("… marks a cut in a long line; read on with cat, as in path=%s offset=%d column=%d",
        one_line(clipped.path), clipped.line, clipped.column or 1)
    end
    local files = counted(found.total_files, "file")
    if found.cut and not casper.compact then
      reply:note("stopped at %d lines; narrow the search, or ask for less context", count)
    elseif found.cut or count < #found.lines then
      reply:note("stopped at %s, with %d of %d matches in %s, as no more fit in a reply; narrow the search%s",
        counted(count, "line"), matches, found.total, files,
        math.max(args.before, args.after) > 0 and ", or ask for less context" or "")
    elseif found.total > matches then
      reply:note("%d of %d matches in %s; raise limit, or narrow the search", matches, found.total, files)
    end
    note_rest(reply, found, shown)
  end

  casper.tool("grep", {
    description = "Search the same files as find for a regular expression.",
    needs = "read",
    strict = true,
    parameters = {
      type = "object",
      properties = {
        pattern = { type = "string" },
        path = { type = "string", default = ".", description = "File or directory" },
        glob = GLOB,
        ignore_case = { type = "boolean" },
        literal = { type = "boolean", description = "The pattern is exact text" },
        multiline = { type = "boolean", description = "Match across lines, with \\n or (?s)" },
        context = { type = "integer", minimum = 0, description = "Lines around each match" },
        before = { type = "integer", minimum = 0 },
        after = { type = "integer", minimum = 0 },
        files_only = { type = "boolean" },
        count = { type = "boolean", description = "Only path:count" },
        group = { type = "boolean", description = "Each path once" },
        limit = { type = "integer", minimum = 0, description = "Most matches; default " .. GREP_MATCHES },
        ignored = IGNORED,
        encoding = { type = "string" },
      },
      required = { "pattern" },
    },
    run = function(args)
      args.before = nonzero(args.before) or args.context or 0
      args.after = nonzero(args.after) or args.context or 0
      if args.group == nil then args.group = casper.compact end
      local by_file = args.files_only or args.count
      local found = casper.must(casper.fs.grep(args.pattern, {
        path = args.path,
        glob = args.glob,
        ignore_case = args.ignore_case,
        literal = args.literal,
        multiline = args.multiline,
        encoding = args.encoding,
        before = args.before,
        after = args.after,
        files_only = by_file,
        limit = nonzero(args.limit) or GREP_MATCHES,
        ignored = args.ignored,
        explain = true,
        width = GREP_WIDTH,
        seconds = SEARCH_SECONDS,
      }))
      if by_file then return search_reply(add_files, #found.counts, found, args) end
      return search_reply(add_lines, #found.lines, found, args)
    end,
  })
end

-- Changing files -----------------------------------------------------------------------------------------------------

do
  local MAX_BYTES = 64 * 1024 * 1024 -- a larger file is refused before it is read
  local LINES_NAMED = 20

  local LISTED, COMMAND_NAMED = 20, 60

  -- The options that every change takes, added to its own.
  local function options(own)
    own.diff, own.max_bytes, own.texts = casper.paint.wanted, MAX_BYTES, casper.code and casper.code.CHECKED_BYTES
    return own
  end

  -- `said`, and a warning if the change broke the syntax of `path`.
  local function checked(said, path, done)
    local warning = done.after and casper.code.warning(path, done.before, done.after)
    return warning and said .. "\n" .. warning or said
  end

  local function reply(said, diff)
    return { said = said, shown = diff and casper.paint.diff(diff) }
  end

  local function counted(number, noun)
    return ("%d %s%s"):format(number, noun, number == 1 and "" or "s")
  end

  -- " at lines 3, 9", for `total` places of which `lines` has the first.
  local function at(lines, total)
    if #lines == 0 then return "" end
    local named = math.min(#lines, LINES_NAMED)
    local more = total > named and (" and %d more"):format(total - named) or ""
    return (" at line%s %s%s"):format(total == 1 and "" or "s", table.concat(lines, ", ", 1, named), more)
  end

  casper.tool("patch", {
    description = "Show the unified diff between two files. Changes nothing; `apply` is the tool that applies a patch.",
    needs = "read",
    strict = true,
    parameters = {
      type = "object",
      properties = {
        old = { type = "string", description = "Path of the old file" },
        new = { type = "string", description = "Path of the new file" },
      },
      required = { "old", "new" },
    },
    run = function(args)
      local diff = casper.must(casper.fs.diff(args.old, args.new, { max_bytes = MAX_BYTES }))
      if diff == "" then return "no differences" end
      return reply(diff, diff)
    end,
  })

  casper.tool("write", {
    description = "Create or replace a file, and its directories. A replaced file keeps its encoding and line endings.",
    needs = "write",
    strict = true,
    parameters = {
      type = "object",
      properties = {
        path = { type = "string", description = "The file" },
        contents = { type = "string", description = "Its whole text" },
        append = { type = "boolean" },
        force = { type = "boolean", description = "Past a refusal" },
        encoding = { type = "string" },
      },
      required = { "path", "contents" },
    },
    run = function(args)
      local own = { append = args.append, force = args.force, encoding = args.encoding, guard = true }
      local done = casper.must(casper.fs.write(args.path, args.contents, options(own)))
      if done.action == "unchanged" then
        return args.path .. " is unchanged: " .. (args.append and "there is nothing to add" or "it holds that already")
      end
      local verb = done.action == "created" and "created" or args.append and "appended to" or "replaced"
      local said = ("%s %s (%s)"):format(verb, args.path, counted(done.lines, "line"))
      if verb ~= "created" then said = said .. (done.had and " (it had " .. done.had .. ")" or " (it was binary)") end
      return reply(checked(said, args.path, done), done.diff)
    end,
  })

  local old = { type = "string", description = "The text to replace, as it is in the file" }
  local new = { type = "string", description = "The text to put in its place" }
  local all = { type = "boolean", description = "Replace every match" }

  local function edit_options(args) return options({ encoding = args.encoding, force = args.force, guard = true }) end

  -- One change to every file that `glob` picks and that has the text.
  local function edit_files(args, edits)
    local paths = {}
    for _, edit in ipairs(edits) do
      casper.must(edit.all, "`glob` needs all=true; for one place, give the file as `path`")
      local line = (edit.old or ""):match("[^\r\n]+") or ""
      local found = casper.must(casper.fs.grep(casper.must(line ~= "" and line, "with `glob`, `old` must hold some text"),
        { path = args.path, glob = args.glob, literal = true, files_only = true, limit = 1e6, encoding = args.encoding }))
      casper.must(not found.timed_out, "nothing was changed: there are too many files to search; narrow `glob`")
      casper.must(found.unreadable == 0, "nothing was changed, as not all could be read: " .. (found.problems[1] or ""))
      table.move(found.paths, 1, #found.paths, #paths + 1, paths)
    end
    local done = casper.must(casper.fs.edit_all(paths, edits, edit_options(args)))
    local total, rows, warnings = 0, {}, ""
    for number, file in ipairs(done.files) do
      total, warnings = total + file.replaced, checked(warnings, file.path, file)
      if number <= LISTED then rows[number] = ("\n%s: %d"):format(file.path:gsub("%c", "?"), file.replaced) end
    end
    if total == 0 then return "nothing changed: the new text is the same as the old" end
    if #done.files > LISTED then rows[LISTED + 1] = ("\n(and %d more)"):format(#done.files - LISTED) end
    local said = ("edited %s: %s"):format(counted(#done.files, "file"), counted(total, "replacement"))
    return reply(said .. table.concat(rows) .. warnings, done.diff)
  end

  casper.tool("edit", {
    description = "Replace text in a file. `old` must match once, unless `all` is set. "
      .. "For several changes to one file, send `edits`: they are made in order, all or none.",
    needs = "write",
    strict = true,
    parameters = {
      type = "object",
      properties = {
        path = { type = "string", description = "The file" },
        old = old,
        new = new,
        all = all,
        glob = { type = "string", description = "With `all`: in these files" },
        force = { type = "boolean" },
        edits = {
          type = "array",
          description = "Instead of `old` and `new`",
          items = { type = "object", properties = { old = old, new = new, all = all }, required = { "old", "new" } },
        },
        encoding = { type = "string" },
      },
    },
    run = function(args)
      local edits = args.edits or {}
      if #edits == 0 then
        edits = { { old = args.old, new = args.new, all = args.all or false } }
      elseif (args.old or "") ~= "" or (args.new or "") ~= "" then
        return { said = "send either `old` and `new`, or `edits`: move that pair into the list", failed = true }
      end
      for _, edit in ipairs(edits) do
        if edit.all == nil then edit.all = args.all end
      end
      if (args.glob or "") ~= "" then return edit_files(args, edits) end
      casper.must(args.path, "`path` is required, unless `glob` is given")
      local done = casper.must(casper.fs.edit(args.path, edits, edit_options(args)))
      if done.action == "unchanged" then return args.path .. " is unchanged: the new text is the same as the old" end
      local what = counted(done.replaced, "replacement") .. at(done.lines, done.replaced)
      return reply(checked(("edited %s: %s"):format(args.path, what), args.path, done), done.diff)
    end,
  })

  local function summary(file)
    local said = ("%s %s%s"):format(file.action, file.from and file.from .. " to " or "", file.path)
    if file.added + file.removed > 0 then
      said = ("%s (+%d -%d%s)"):format(said, file.added, file.removed, at(file.lines, #file.lines))
    end
    if file.executable == nil then return said end
    return said .. (file.executable and ", now executable" or ", no longer executable")
  end

  casper.tool("apply", {
    description = "Apply a unified diff, a git diff or a `*** Begin Patch` envelope. "
      .. "It can add, change, delete and rename many files, and changes all of them or none.",
    needs = "write",
    strict = true,
    parameters = {
      type = "object",
      properties = {
        patch = { type = "string", description = "The patch's text" },
        path = { type = "string", description = "The directory that its names start from; default the current one" },
        force = { type = "boolean" },
      },
      required = { "patch" },
    },
    run = function(args)
      local done = casper.must(casper.fs.apply(args.patch, options({ path = args.path, guard = true, force = args.force })))
      local said = {}
      for number, file in ipairs(done.files) do
        if file.from and file.from:match("%.[^./]*$") ~= file.path:match("%.[^./]*$") then file.before = nil end
        said[number] = checked(summary(file), file.path, file)
      end
      return reply(table.concat(said, "\n"), done.diff)
    end,
  })

  local function ago(seconds)
    for _, unit in ipairs({ { 86400, "d" }, { 3600, "h" }, { 60, "min" } }) do
      if seconds >= unit[1] then return ("%d %s ago"):format(seconds // unit[1], unit[2]) end
    end
    return seconds .. " s ago"
  end

  local function made_by(change)
    if change.undoes then return "undo of " .. change.undoes end
    if not change.command then return change.tool end
    local command = change.command:gsub("%s+", " "):gsub("%c", "?")
    local beyond = utf8.len(command) and utf8.offset(command, COMMAND_NAMED + 1)
    return ("%s `%s`"):format(change.tool, beyond and beyond <= #command and command:sub(1, beyond - 1) .. "…" or command)
  end

  -- "12  3 min ago  apply  a.py, b.py and 4 more (yours, undone)"
  local function history_line(change)
    local marks = { change.own and "yours" or nil }
    if change.undone > 0 then marks[#marks + 1] = change.undone == change.count and "undone" or "partly undone" end
    if not change.kept then marks[#marks + 1] = "too large to keep" end
    local line = ("%d  %s  %s  %s"):format(change.id, ago(change.seconds), made_by(change), change.summary)
    return #marks > 0 and ("%s (%s)"):format(line, table.concat(marks, ", ")) or line
  end

  local function history(path, id, by)
    local changes, lines = casper.must(casper.fs.history({ path = path, id = id, by = by, limit = LISTED + 1 })), {}
    for number, change in ipairs(changes) do
      lines[number] = number <= LISTED and history_line(change) or ("(more with list=true id=%d)"):format(change.id)
    end
    return #lines > 0 and table.concat(lines, "\n") or "(no changes in the history)"
  end

  local function change_id(args, name)
    if (args[name] or "") == "" then return nil end
    local digits = args[name]:match("^%s*(%d+)%s*$")
    local id = digits and math.tointeger(tonumber(digits))
    return (casper.must(id, ("`%s` is a number from `list`"):format(name)))
  end

  casper.tool("undo", {
    description = "Take back your last change to files or git, a command's too; again, the one before.",
    needs = "write",
    strict = true,
    parameters = {
      type = "object",
      properties = {
        path = { type = "string", description = "Only this file" },
        list = { type = "boolean", description = "Show history" },
        id = { type = "string", description = "From `list`" },
        to = { type = "string", description = "All yours from this id on" },
        by = { type = "string", description = "All of this agent's" },
        force = { type = "boolean", description = "Over later work" },
      },
    },
    run = function(args)
      local id, to = change_id(args, "id"), change_id(args, "to")
      if args.list then return history(args.path, id, args.by) end
      local wanted = { path = args.path, id = id, to = to, by = args.by, force = args.force, diff = casper.paint.wanted }
      local done = casper.must(casper.fs.undo(wanted))
      local change = done.change
      local whose = (change.own or change.tool == "nobody") and "" or " by another caller"
      local what = ("change %d (%s%s, %s)"):format(change.id, made_by(change), whose, ago(change.seconds))
      if #done.ids > 1 and (to or (args.by or "") ~= "") then
        what = ("%d changes%s, from %d to %d"):format(#done.ids, whose, change.id, done.ids[#done.ids])
      end
      local said = { "took back " .. what, table.unpack(done.brief) }
      if done.left > 0 then
        said[#said + 1] = ("(not its %s; id=%d does that)"):format(counted(done.left, "other file"), change.id)
      end
      if done.id then said[#said + 1] = ("(id=%d takes back this undo)"):format(done.id) end
      return reply(table.concat(said, "\n"), done.diff ~= "" and done.diff or nil)
    end,
  })
end

-- Commands: shell, pwd, job -------------------------------------------------------------------------------------------

do
  local TIMEOUT, UNTIL_WAIT, AT_ONCE = 120, 30, 2
  -- What programs print when they wanted a person.
  local WANTS_A_TERMINAL = { "/dev/tty", "not a terminal", "not a tty", "not to a terminal", "terminal is required" }

  local function ending(done)
    return done.signal and "ended by " .. done.signal or done.code and "exit " .. done.code or "no single exit status"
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

  local function terminal_advice()
    local ways = { casper.serves("term") and "`term` gives you one" or nil }
    ways[#ways + 1] = casper.serves("screen") and "`screen` gives the person one" or nil
    return #ways > 0 and ": " .. table.concat(ways, ", and ") or ""
  end

  local function status(job)
    local state = job.state == "running" and "running"
      or job.state == "dead" and "dead (the process that held it was killed)"
      or job.stopped == "killed" and "killed"
      or job.stopped and "stopped (" .. job.stopped .. ")"
      or "finished (" .. ending(job) .. ")"
    return ("job %s %s after %d s"):format(job.id, state, job.seconds)
  end

  local function brief(command) return casper.text.clip((command:gsub("%s+", " ")), 60) end

  -- `esbuild --watch` stops at the end of its stdin, and says nothing of it.
  local function add_stdin_hint(remarks, job)
    if job.code ~= 0 or job.stopped or job.seconds >= AT_ONCE then return end
    table.insert(remarks, { "muted", "(if it was to keep running: a job's stdin is empty, so run it in `term`)" })
  end

  -- The cancelled commands, and the jobs that have ended, but for this call's `own` and those that it has `listed`.
  local function add_news(remarks, own, listed)
    local news = casper.must(casper.job.news(own))
    for _, job in ipairs(news.jobs) do
      if not (listed and listed[job.id]) then
        table.insert(remarks, { "warn", ("(%s: %s)"):format(status(job), brief(job.command)) })
      end
      add_stdin_hint(remarks, job)
    end
    for _, call in ipairs(news.cancelled) do
      local output = not call.printed and "had printed nothing"
        or call.path and "left its output in " .. call.path
        or "its output could not be saved"
      table.insert(remarks, { "warn", ("(`%s` was cancelled, and %s)"):format(brief(call.command), output) })
    end
  end

  -- The remarks on a job that was read, which end with its status.
  local function add_reading(remarks, job, pattern)
    local lost = job.lost + (job.unlogged or 0)
    if lost > 0 then
      table.insert(remarks, { "warn", ("(%d earlier bytes were dropped: the log is capped)"):format(lost) })
    end
    if pattern and not job.matched then
      local hint = job.read_before and " in the new output; it is in output that was already read"
        or job.out == "" and job.state == "running" and "; if it buffers its output, run it in `term`"
      table.insert(remarks, { "warn", "(`until` was not seen" .. (hint or "") .. ")" })
    end
    table.insert(remarks, { job.state == "dead" and "error" or "muted", "(" .. status(job) .. ")" })
    add_stdin_hint(remarks, job)
  end

  local function in_background(args, timeout, pattern, remarks)
    local options = { background = true, cwd = args.cwd, pattern = pattern, timeout = timeout or UNTIL_WAIT }
    options.force = args.force
    local started = casper.must(casper.shell.run(args.command, options))
    local head, job = ("job %s started"):format(started.job), started.read
    if job then
      add_reading(remarks, job, pattern)
      job.out, job.coloured = head .. "\n" .. job.out, head .. "\n" .. job.coloured
    else
      head, remarks = head .. (timeout and " (a job has no `timeout`)" or ""), {}
    end
    add_news(remarks, started.job)
    if not job and #remarks == 0 then return head end
    local failed = job and not job.matched and job.state ~= "running" and job.code ~= 0
    return transcript(job or { out = head, coloured = head }, remarks, failed)
  end

  casper.tool("shell", {
    description = function()
      return "Run a bash command. The directory, exported variables and functions carry over to the next."
        .. " There is no stdin and no terminal" .. terminal_advice() .. "."
        .. (casper.jailed and " " .. (casper.shell.allows() or "") or "")
    end,
    needs = "run",
    strict = true,
    parameters = {
      properties = {
        command = { type = "string" },
        cwd = { type = "string", description = "For this command only" },
        timeout = { type = "number", minimum = 0, description = ("Seconds (default %d)"):format(TIMEOUT) },
        background = { type = "boolean", description = "Return at once, and run it as a job" },
        ["until"] = { type = "string", description = "With `background`: a regex to wait for" },
        force = { type = "boolean" },
        outside = casper.asks and { type = "boolean", description = "Ask the person to run it with no jail" } or nil,
      },
      required = { "command" },
    },
    run = function(args)
      local timeout, how_read = casper.seconds(args, "timeout")
      timeout = timeout ~= 0 and timeout or nil
      local pattern, remarks = args["until"] ~= "" and args["until"] or nil, { how_read and { "muted", how_read } }
      casper.must(not (args.outside and args.background), "nothing was run: `outside` cannot go with `background`")
      if args.background then return in_background(args, timeout, pattern, remarks) end
      casper.must(not pattern, "nothing was run: `until` needs `background`, which leaves the command running")
      timeout = timeout or TIMEOUT
      local options = { timeout = timeout, cwd = args.cwd, outside = args.outside, force = args.force }
      if args.outside then
        local directory, stop = casper.allow(args, { command = args.command, cwd = args.cwd })
        if not directory then return stop end
        options.cwd = directory
      end
      local done = casper.must(casper.shell.run(args.command, options))

      -- The reply to a cancelled call may never be read.
      if done.stopped ~= "interrupted" then add_news(remarks, done.job) end
      local function remark(role, text, ...) table.insert(remarks, { role, text:format(...) }) end
      if done.job then remark("warn", "(still running in the background as job %s)", done.job) end
      if done.moved then remark("muted", "(the directory is now %s)", done.directory) end
      if done.moved and done.project then remark("muted", "(file tools still start in %s)", done.project) end
      if done.unknown == "directory" and not done.stopped then
        remark("muted", "(the shell's directory and variables could not be learned; it stays in %s)", done.directory)
      elseif done.unknown == "variables" and not done.stopped then
        remark("muted", "(the shell's variables could not be learned, and stay as they were)")
      end
      if wants_a_terminal(done.out) and done.code ~= 0 then
        remark("muted", "(there is no terminal here%s)", terminal_advice())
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
    read_only = true,
    strict = true,
    parameters = { properties = {} },
    run = function() return casper.shell.directory() end,
  })

  casper.tool("job", {
    description = "Read a background job's status and new output, wait for it, or kill it. No `id` lists the jobs.",
    needs = "run",
    strict = true,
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
        local lines, ended, remarks = {}, {}, {}
        for i, job in ipairs(casper.must(casper.job.list())) do
          lines[i], ended[job.id] = status(job) .. ": " .. job.command:gsub("%s+", " "), job.state ~= "running"
        end
        local list = #lines > 0 and table.concat(lines, "\n") or "no jobs"
        add_news(remarks, nil, ended)
        return #remarks == 0 and list or transcript({ out = list, coloured = list }, remarks)
      end

      local wait, how_read = casper.seconds(args, "wait")
      local options = { wait = wait or pattern and UNTIL_WAIT or 0, pattern = pattern, kill = args.kill }
      local job = casper.must(casper.job.read(args.id, options))
      local remarks = { how_read and { "muted", how_read } }
      add_reading(remarks, job, pattern)
      add_news(remarks, args.id)
      return transcript(job, remarks, job.state == "dead")
    end,
  })
end

-- Widening the jail: allow --------------------------------------------------------------------------------------------

casper.tool("allow", {
  description = "Ask the person to widen the jail, for what it has denied.",
  listed = casper.asks,
  strict = true,
  parameters = {
    properties = {
      host = { type = "string", description = "host, *.host or host:port" },
      read = { type = "string", description = "A path" },
      write = { type = "string", description = "A path" },
      env = { type = "string", description = "A variable's name" },
      reason = { type = "string" },
    },
  },
  run = function(args)
    local wanted = { host = args.host, read = args.read, write = args.write, env = args.env, reason = args.reason }
    local allowed, stop = casper.allow(args, wanted)
    if not allowed then return stop end
    local said = args.answered and "Allowed." or "That is allowed already."
    if args.env and args.env ~= "" and not os.getenv(args.env) then
      said = said .. " But casper's own environment has no " .. args.env .. "."
    end
    for _, kind in ipairs({ casper.job, casper.term }) do
      for _, work in ipairs(kind.list() or {}) do
        if work.state == "running" then return said .. " Jobs and terminals that already run keep their old jail." end
      end
    end
    return said
  end,
})

-- Terminals: screen, term ---------------------------------------------------------------------------------------------

if casper.term then
  local SCREEN_ROWS, ROWS, COLS = 16, 24, 80
  -- How long `term` waits at most when `wait` is not given.
  local FOR_PATTERN, FOR_START, FOR_INPUT = 10, 5, 2

  local function given(value) return value ~= "" and value ~= 0 and value or nil end

  local function command_or_id(args)
    local command, id = given(args.command), given(args.id)
    casper.must(not (command and id), "give `command` to start a program, or `id` for one that runs, not both")
    return command, id
  end

  casper.tool("screen", {
    description = "Run a program in a terminal that the person sees and types in, or with `id` hand them a `term` "
      .. "terminal. Says the exit status and the last screen. They leave by pressing esc twice.",
    needs = "run",
    strict = true,
    parameters = {
      properties = {
        command = { type = "string" },
        id = { type = "string" },
        rows = { type = "integer", description = ("3 to 30 (default %d)"):format(SCREEN_ROWS) },
      },
    },
    run = function(args)
      if args.answered then return { said = args.answered, failed = args.answered:find("^failed: ") ~= nil } end
      local command, id = command_or_id(args)
      casper.must(command or id, "give a `command` to run, or the `id` of a `term` terminal")
      casper.must(casper.term.list(id))
      local rows = math.max(3, math.min(given(args.rows) or SCREEN_ROWS, 30))
      return casper.surface({ rows = rows, about = command or "term " .. id })
    end,
    screen = function(args)
      local command, id = command_or_id(args)
      return { shell = command, terminal = id }
    end,
  })

  local function state(term)
    return term.state == "running" and "running"
      or term.state == "dead" and "dead (the process that held it was killed)"
      or term.stopped == "closed" and "closed"
      or term.stopped and "stopped (" .. term.stopped .. ")"
      or term.signal and "ended by " .. term.signal
      or "exited (exit " .. (term.code or "unknown") .. ")"
  end

  local function report(term, pattern, remarks)
    local head = ("term %s %s"):format(term.id, state(term))
    if term.cursor and not term.new then
      local row, column = term.cursor.row + 1, term.cursor.col + 1
      head = ("%s; %dx%d, cursor at row %d, column %d"):format(head, term.cols, term.rows, row, column)
    end
    if term.new == "" then table.insert(remarks, "(nothing new was drawn)") end
    if term.new and term.overflowed then table.insert(remarks, "(earlier lines scrolled off and were not kept)") end
    if term.attached then table.insert(remarks, "(the person is attached)") end
    if term.unsent then table.insert(remarks, "(nothing was typed: the program no longer runs)") end
    if pattern and not term.matched then
      table.insert(remarks, "(`until` was not seen in the new output)")
      if term.on_screen then table.insert(remarks, "(it is on the screen, in what was drawn before)") end
    end
    if term.scrolled then
      local where = term.scrolled.path and "; they are in " .. term.scrolled.path or ""
      table.insert(remarks, ("(at least %d lines scrolled off the top%s)"):format(term.scrolled.lines, where))
    end

    local said, lines = { head, given(term.new or term.screen) }, { { { role = "title", text = head } } }
    if casper.paint.wanted then
      for _, line in ipairs(term.lines or casper.paint.plain(term.screen or "").lines) do table.insert(lines, line) end
      while #lines[#lines] == 0 do table.remove(lines) end
    end
    for _, remark in ipairs(remarks) do
      table.insert(said, remark)
      table.insert(lines, { { role = "muted", text = remark } })
    end
    local failed = term.state == "dead" or term.unsent
    return { said = table.concat(said, "\n"), shown = { shown = "painted", lines = lines }, failed = failed }
  end

  casper.tool("term", {
    description = "Your own terminal, kept between calls, for REPLs, debuggers and full-screen programs. Starts "
      .. "`command` or finds `id`, types, pastes, presses, waits for `until` or for quiet, and says the screen.",
    needs = "run",
    strict = true,
    parameters = {
      properties = {
        command = { type = "string" },
        id = { type = "string" },
        cwd = { type = "string" },
        type = { type = "string", description = "Text to type. Enter is never implied." },
        paste = { type = "string", description = "Text to paste, for code with indents" },
        press = { type = "array", items = { type = "string" }, description = "Such as enter, up, ctrl+c, text:hi" },
        ["until"] = { type = "string", description = "Regular expression to wait for in what is drawn next" },
        wait = { type = "number", minimum = 0, description = ("Most seconds (%d for `until`)"):format(FOR_PATTERN) },
        only_new = { type = "boolean", description = "Say only the lines drawn since the last reply" },
        close = { type = "boolean" },
        force = { type = "boolean" },
        rows = { type = "integer", minimum = 0, description = ("Default %d"):format(ROWS) },
        cols = { type = "integer", minimum = 0, description = ("Default %d"):format(COLS) },
      },
    },
    run = function(args)
      local command, id = command_or_id(args)
      local pattern, cwd, rows, cols = given(args["until"]), given(args.cwd), given(args.rows), given(args.cols)
      local input = given(args.type) or given(args.paste) or given(table.concat(args.press or {}))
      if not command and not id then
        casper.must(not (input or pattern or args.close), "give a `command` to start, or the `id` of a terminal")
        local lines = {}
        for i, term in ipairs(casper.must(casper.term.list())) do
          lines[i] = ("term %s %s: %s"):format(term.id, state(term), (term.command:gsub("%s+", " ")))
        end
        return #lines > 0 and table.concat(lines, "\n") or "no terminals; give a `command` to start one"
      end

      local wait, how_read = casper.seconds(args, "wait")
      local remarks = { how_read }
      if id and cwd then table.insert(remarks, "(`cwd` is only for a new `command`)") end
      id = id or casper.must(casper.term.start(command, { rows = rows or ROWS, cols = cols or COLS, cwd = cwd }))
      wait = wait or pattern and FOR_PATTERN or command and FOR_START or (input or rows or cols) and FOR_INPUT or 0
      local term = casper.must(casper.term.use(id, {
        type = args.type, paste = args.paste, press = args.press, pattern = pattern, wait = wait, rows = rows,
        cols = cols, close = args.close, only_new = args.only_new or args.only_new == nil and casper.compact,
        force = args.force,
      }))
      if term.brackets and (args.type or ""):find("\n[ \t]+%S") then
        table.insert(remarks, "(this program may indent typed lines itself; `paste` sends them as they are)")
      end
      return report(term, pattern, remarks)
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
    local paths, entries, why = {}, casper.fs.ls(directory)
    if why then return { directory } end -- connecting tells "not running" from "not allowed to look"
    table.sort(entries, function(a, b) return a.mtime_ns > b.mtime_ns end)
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
    local value = reply.result -- a list of `n` values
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

  local function hexe_sockets()
    local instance = variable("HEXE_INSTANCE")
    return sockets(variable("HEXE_API_SOCKET"), instance and "hexe/" .. instance or "hexe", "^api@.*%.sock$")
  end

  local function oslo_sockets() return sockets(variable("OSLO_SOCK"), "onix/oslo", "%.sock$") end

  -- No jail reaches a socket. Where tokens count, a program that is not running gets no card either.
  local function listed_with(named, folder)
    return function()
      if casper.jailed or not casper.compact then return not casper.jailed end
      local runtime = variable("XDG_RUNTIME_DIR")
      if variable(named) or not runtime then return variable(named) end
      for _, entry in ipairs(casper.fs.ls(runtime) or {}) do
        if entry.name == folder then return true end
      end
    end
  end

  casper.tool("hexe", {
    description = "Ask the hexe multiplexer about its panes, tabs or session. Read-only.",
    listed = listed_with("HEXE_API_SOCKET", "hexe"),
    read_only = true,
    needs = "run",
    strict = true,
    parameters = {
      type = "object",
      properties = {
        what = { type = "string", enum = { "panes", "tabs", "session", "verbs" }, description = "Default panes" },
      },
    },
    run = function(args) return ask("hexe", hexe_sockets(), args.what or "panes") end,
  })

  casper.tool("oslo", {
    description = "Ask the user's oslo shell about its directory, session, variables or macros. Read-only.",
    listed = listed_with("OSLO_SOCK", "onix"),
    read_only = true,
    needs = "run",
    strict = true,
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
      return ask("oslo", oslo_sockets(), what, what:find("%.get$") and args.name, what == "env.all" and names_only)
    end,
  })
end

do
  -- Whatever the harness sent, as text.
  local function text_of(value)
    if type(value) == "table" then return casper.json.encode(value) end
    return value == nil and "" or tostring(value)
  end

  -- One row of at most `cols`, with nothing hidden in it, which ends in … if there was more.
  local function row_of(value, cols)
    local row = table.concat(casper.text.wrap(text_of(value), cols))
    return casper.text.width(row) <= cols and row or casper.text.clip(row, cols - 1) .. "…"
  end

  local ROWS, MEMORIES = 12, 8

  -- An answer of any other shape is given as JSON.
  local WORDING = {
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
          local worded = type(item) == "table" and WORDING[wonder](item)
          found[#found + 1] = { label = wonder, text = text_of(worded or item) }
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
    strict = true,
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
end

-- Games ---------------------------------------------------------------------------------------------------------------

if casper.games then
  local function game(name, rows, about)
    casper.tool(name, {
      description = ("Let the user play a game: %s. Says their score when they quit."):format(about),
      strict = true,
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
