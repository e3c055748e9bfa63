-- magi opens this surface itself for every permission prompt, and denies on any answer but an offered id.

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

local function permission(args, size)
  local offers = args.offers or {}
  if type(offers) == "string" then offers = casper.must(casper.json.decode(offers)) end -- from `casper play`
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
    local line = { { role = picked and "ok" or "text", text = label } }
    local room = size.cols - casper.text.width(label) - 2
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
      local where = ("… more: rows %d-%d of %d · ←/→ scroll"):format(scrolled + 1, scrolled + page, #request)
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
    elseif WHEEL[event.what] then
      scrolled = scrolled + WHEEL[event.what]
    elseif event.what == "press" and (event.button or "left") == "left" and offer_at[event.row] then
      chosen = offer_at[event.row]
      return answer()
    end
    return draw()
  end
end

casper.tool("permission", { hidden = true, description = "The harness's permission prompt.", surface = permission })
