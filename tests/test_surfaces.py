"""`casper surface`, for surfaces that Lua draws and for programs on a pty."""

import json

import pytest

from support.magi import Magi
from support.world import alive, eventually, program

EVENTS = """
casper.tool("events", {
  parameters = { properties = { n = { type = "integer" } } },
  run = function(args) return args.answered or casper.surface({ rows = 2, about = "events" }) end,
  surface = function(args, size)
    local cursor = { row = 1.0, col = 99 }
    return function(event)
      if event.key == "q" then return { answered = casper.json.encode({ args, size, casper.cwd }) } end
      if event.key == "!" then error("boom") end
      if event.key == "?" then
        local told, why = casper.knows("memories", { limit = 1 })
        return { lines = { { { text = told and told[1] or why } } } }
      end
      if event.key == "w" then return { answered = false, lines = { "日本語日本語", "b", "c" }, cursor = cursor } end
      if event.kind ~= "tick" then return { lines = { { { text = casper.json.encode(event) } } } } end
    end
  end,
})
"""
OPEN = {"event": "open", "rows": 2, "cols": 80, "holds": False, "args": {}}


def exchange(casper, *frames, tool="events"):
    casper.plugin(EVENTS)
    lines = [frame if isinstance(frame, bytes) else json.dumps(frame).encode() for frame in frames]
    done = casper.raw("surface", tool, stdin=b"\n".join(lines))
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr.decode()


def key(name):
    return {"event": "key", "key": name}


def showing(surface, text):
    eventually(lambda: surface.tick() or text in surface.text)


def until_done(surface):
    eventually(lambda: surface.answered or surface.tick())


def test_events_reach_the_function(casper):
    mouse = {"event": "mouse", "kind": "press", "button": "left", "row": 0, "col": 4}
    replies, _ = exchange(casper, OPEN, key("a"), mouse, {"event": "resize", "rows": 1, "cols": 70, "holds": True})
    assert [json.loads(reply["lines"][0][0]["text"]) for reply in replies] == [
        {"kind": "open", "rows": 2, "cols": 80, "holds": False},
        {"kind": "key", "key": "a", "state": "down"},
        {"kind": "mouse", "what": "press", "button": "left", "row": 0, "col": 4},
        {"kind": "resize", "rows": 1, "cols": 70, "holds": True},
    ]


def test_lockstep(casper):
    stray = {"event": "answer", "wondered": 9, "answer": "told"}
    unreadable = [b"\xff", b"", b"[]", b'{"event":"key"}', b'{"event":"new"}']
    replies, _ = exchange(casper, OPEN, {"event": "tick"}, stray, *unreadable, {"event": "close"}, key("a"))
    assert replies == [replies[0]] * 7


def test_frames_are_queued_while_a_wonder_waits(casper):
    told = {"event": "answer", "wondered": 1, "answer": "told", "said": ["remembered"]}
    replies, _ = exchange(casper, OPEN, key("?"), key("q"), told)
    assert replies[1] == {"event": "ask", "wondered": 1, "wonder": "memories", "args": {"limit": 1}}
    assert replies[2]["lines"] == [[{"text": "remembered"}]] and replies[3]["event"] == "done"


def test_an_answer_may_come_before_its_question(casper):
    told = {"event": "answer", "wondered": 1, "answer": "told", "said": ["early"]}
    assert exchange(casper, OPEN, told, key("?"))[0][2]["lines"] == [[{"text": "early"}]]


def test_a_refused_wonder_gives_the_reason(casper):
    casper.plugin(EVENTS)
    with Magi(casper).open("events", rows=1) as surface:
        surface.press("?")
        assert surface.text == "no memories here"


def test_a_draw_fits_the_size(casper):
    resize = {"event": "resize", "rows": 0, "cols": 0}
    replies, _ = exchange(casper, OPEN | {"cols": 5}, key("w"), resize)
    assert replies[1] == {
        "event": "draw",
        "lines": [[{"text": "日本"}], [{"text": "b"}]],
        "cursor": {"row": 1, "col": 4},
    }
    assert replies[2] == {"event": "draw", "lines": []}


def test_an_error_or_an_unknown_surface_ends_with_done(casper):
    replies, errors = exchange(casper, OPEN, key("!"), key("a"))
    assert [reply["event"] for reply in replies] == ["draw", "done"] and "test.lua:9: boom" in errors
    for tool in ("zzz", "cat"):
        replies, errors = exchange(casper, OPEN, tool=tool)
        assert [reply["event"] for reply in replies] == ["done"] and tool in errors


def test_the_run_leaves_its_settings_and_directory_for_the_surface(casper):
    settings = {"CASPER_CONFIGURE": json.dumps({"load": str(casper.write("events.lua", EVENTS))})}
    assert casper.call("events", env=settings, cwd="/usr")["shown"] == {
        "shown": "surface",
        "rows": 2,
        "about": "events",
    }
    with Magi(casper).open("events", {"n": "3", "answered": "x"}, rows=2) as surface:
        surface.press("q")
        assert json.loads(surface.answered) == [{"n": 3}, {"rows": 2, "cols": 80, "holds": False}, "/usr"]


def test_a_screen_declaration_is_tried_first(casper):
    casper.plugin("""casper.tool("t", {
      run = function(args) return args.answered or casper.surface({ rows = 3, about = "t" }) end,
      screen = function(args, size)
        if args.plain then return nil end
        local words = { "-c", "echo $X $PWD $1; exit 4", "sh", size.rows }
        return { command = "sh", args = words, cwd = "/", env = { X = "x" } }
      end,
      surface = function() return function() return { answered = "drawn" } end end,
    })""")
    assert casper.call("t")["shown"]["tick"] == 33
    assert Magi(casper).call("t", use=until_done)["said"] == "exit 4\nx / 3"
    assert Magi(casper).call("t", {"plain": True}, use=until_done)["said"] == "drawn"


def test_screen_runs_in_the_shells_directory_with_keys_colours_and_resize(casper):
    casper.said("shell", command="cd /usr")

    def use(surface):
        showing(surface, "/usr")
        assert surface.lines[0] == [{"text": "/usr", "rgb": [205, 0, 0]}] and surface.cursor == {"row": 1, "col": 0}
        surface.resize(5, 33)
        surface.press("h", "i")
        surface.press("i", state="up")
        surface.press("enter")
        until_done(surface)

    command = r"printf '\033[31m%s\033[m\n' $PWD; read word; echo $word $(stty size); exit 2"
    assert Magi(casper).call("screen", {"command": command}, use=use)["said"] == "exit 2\n/usr\nhi\nhi 5 33"


def test_the_terminal_answers_queries_and_encodes_keys_by_mode(casper):
    program("less")
    with Magi(casper).open("screen", {"command": r"printf '\033[6n'; read -rsd R p; echo ok"}, rows=5) as surface:
        until_done(surface)
        assert surface.answered.endswith("ok")
    with Magi(casper).open("screen", {"command": "seq 500 | less"}, rows=5) as surface:
        showing(surface, "4\n:")
        surface.press("down")
        showing(surface, "5\n:")
        surface.press("j")
        showing(surface, "6\n:")
        assert surface.rows[0] == "3"


def test_the_mouse_reaches_a_program_that_asks_for_it(casper):
    command = r"stty -echo -icanon; printf '\033[?1000;1006hready'; read -rd M at; echo ${at#*<}"
    with Magi(casper).open("screen", {"command": command}, rows=3) as surface:
        showing(surface, "ready")
        surface.mouse("press", 1, 4)
        until_done(surface)
        assert surface.answered.endswith("ready0;5;2")


@pytest.mark.parametrize("leaving", ["two escapes", "close"])
def test_leaving_ends_the_program_even_in_a_flood(casper, leaving):
    command = "trap '' HUP TERM; setsid sleep 60 & echo $$ $! >p; mv p pids; yes"
    with Magi(casper).open("screen", {"command": command}, rows=4) as surface:
        showing(surface, "y\ny")
        if leaving == "two escapes":
            surface.press("esc", "x", "esc")
            assert surface.answered is None
            surface.press("esc")
            assert surface.answered.startswith("closed by the person\n")
    assert eventually(lambda: not any(map(alive, (casper.cwd / "pids").read_text().split())))


def test_a_screen_with_no_rows_still_runs(casper):
    with Magi(casper).open("screen", {"command": "echo hi"}, rows=0, cols=0) as surface:
        until_done(surface)
        assert surface.answered == "exit 0\nhi"
