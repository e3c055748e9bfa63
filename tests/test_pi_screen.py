"""The extension in Pi's own screen, under tmux."""

import json
import re
import sys

import pytest

from support.model import Say, Use
from support.pi import Pi
from support.world import alive, eventually, pid_in, program

END = Say("That is all.")
DEPLOY = """
casper.tool("deploy", {
  description = "Deploy.",
  run = function(args)
    if args.answered and not args.forever then return "chose " .. args.answered end
    local options = { { id = "s", label = "Staging", about = "safe" }, { id = "p", label = "Production" } }
    local detail = casper.paint.diff("+one more replica").lines
    return casper.ask(args.question .. (args.answered or ""), not args.typed and options or {}, detail)
  end,
})
"""
# Draws its size and its last event, and on `q` answers with all of them but the ticks.
ECHO = """
casper.tool("echo", {
  description = "Echo events.",
  run = function(args) return args.answered or casper.surface({ rows = 20, about = "events", tick = 20 }) end,
  surface = function(args, size)
    local seen, ticks = {}, 0
    return function(event)
      if event.key == "q" then return { answered = casper.json.encode(seen) } end
      if event.key == "!" then error("it-broke") end
      if event.kind == "resize" then size = event end
      if event.kind == "tick" then ticks = ticks + 1 end
      if event.key then seen[#seen + 1] = event.key .. (event.state == "down" and "" or " " .. event.state) end
      if event.kind == "mouse" then seen[#seen + 1] = ("%s %d,%d"):format(event.what, event.row, event.col) end
      local status = ("%dx%d holds=%s ticking=%s"):format(size.rows, size.cols, size.holds, ticks > 3)
      local wide = { text = ("日本"):rep(100), rgb = { 255, 0, 0 }, bg = { 0, 0, 255 } }
      return { lines = { { { text = status } }, { wide } }, cursor = { row = 2, col = 7 } }
    end
  end,
})
"""


@pytest.fixture
def pi(casper):
    casper.plugin(DEPLOY + ECHO)
    with Pi(casper) as pi:
        yield pi.install_extension()


def results(pi, screen):
    screen.wait(END.text)
    return pi.model.requests[-1].results


def test_pi_reads_edits_and_tests_a_project(pi, casper):
    casper.write("calc.py", "def add(a, b):\n    return a - b\n")
    casper.write("check.py", "from calc import add\nassert add(2, 2) == 4\nprint('passed')\n")
    test = Use("shell", command=f"{sys.executable} -B check.py")
    pi.model.script(test, Use("cat", path="calc.py"), Use("edit", path="calc.py", old="a - b", new="a + b"), test, END)
    screen = pi.interactive("fix it", rows=70)
    failed, read, _, passed = results(pi, screen)
    assert "AssertionError" in failed and "a - b" in read and passed == "passed\n"
    screen.wait("(exit 1)", "cat calc.py", "-    return a - b", "+    return a + b")
    colour = r"\x1b\[38;([0-9;]+)m(?:\x1b\[[0-9;]+m)*"
    painted = screen.until(lambda text: re.search(rf"{colour}-    return.*?{colour}\+    return", text, re.S), "-e")
    assert painted[1] != painted[2]


@pytest.mark.parametrize("mode", ["fullscreen", "regular"])
def test_results_fold_expand_and_fit_any_width(pi, casper, mode):
    lines = [f"line {number}" for number in range(1, 31)]
    lines[1] = "日本語\t\x1b[2J🙂" * 20 + "far end"
    casper.write("a.txt", "\n".join(lines))
    pi.model.script(Use("cat", path="a.txt"), Use("cat", path="\x1b[2J" + "日" * 70), END)
    screen = pi.interactive("--tui-mode", mode, "go", rows=80)
    screen.wait(END.text, "line 7", "… 19 more lines", "line 30", "cat ␛[2J", gone=["line 8", "far end"])
    screen.press("C-o")
    screen.wait("line 8", "end", gone=["more lines"])
    for cols in (21, 8):
        screen.resize(80, cols)
        # tmux rewraps the old screen at once. Only Pi's own drawing has an editor of one line between two rules.
        screen.until(lambda text, rule="─" * cols: re.search(rf"(?<!─)\n{rule}\n *\n{rule}\n(?!─)", text))
        screen.press("C-o")
    screen.resize(80, 100)
    screen.wait("─" * 100, "line 30")


def test_escape_ends_the_command_and_keeps_its_output(pi, casper):
    pi.model.script(Use("shell", command="echo so $((6 * 7)) far; echo $$ > pid; exec sleep 600"))
    screen = pi.interactive("go")
    pid = pid_in(casper.cwd / "pid")
    screen.press("Escape")
    screen.wait("so 42 far", "interrupted")
    eventually(lambda: not alive(pid))


def test_a_running_commands_output_is_shown_as_it_comes(pi, casper):
    command = "seq -f 'step %g.' 40; while [ ! -e go ]; do sleep 0.05; done; echo $((6 * 7)) at last"
    pi.model.script(Use("shell", command=command), END)
    screen = pi.interactive("go")
    screen.wait("step 29.", "step 40.", gone=["step 28."])
    casper.write("go", "")
    screen.wait(END.text, "step 1.", "42 at last")


def test_questions(pi):
    pi.model.script(
        [Use("deploy", question="First?"), Use("deploy", question="First?")],
        Use("deploy", question="Dismissed?"),
        Use("deploy", question="Typed?", typed=True),
        Use("deploy", question="Again?", forever=True),
        END,
    )
    screen = pi.interactive("go", rows=70)

    def answer(question, *keys):
        screen.wait(f"\n {question}\n")
        screen.press(*keys)

    screen.wait("+one more replica", "1. Staging · safe", "2. Production")
    answer("First?", "Down", "Enter")
    screen.wait("chose p")
    answer("First?", "Enter")
    answer("Dismissed?", "Escape")
    answer("Typed?", "moon", "Enter")
    answer("Again?", "Enter")
    answer("Again?s", "Enter")
    *both, dismissed, typed, endless = results(pi, screen)
    assert sorted(both) == ["chose p", "chose s"] and typed == "chose moon"
    assert "dismissed the question" in dismissed and "still had no result" in endless


def test_the_person_widens_the_jail(pi, casper):
    casper.write(casper.home / "data/secret", "private words")
    read, ask = Use("shell", command="cat ~/data/secret"), Use("allow", read="~/data", reason="\x1b[2JTo see the data")
    pi.model.script(ask, read, Use("shell", command="cat ~/data/secret", outside=True), ask, read, END)
    screen = pi.interactive("go", rows=70, cols=160)
    screen.wait(f"read {casper.home}/data", r"\x1b[2JTo see the data", "1. No", "3. Always")
    screen.press("Enter")
    screen.wait("Run this outside the jail", "    cat ~/data/secret", "2. Run it", "(jail: ")
    screen.press("Down", "Enter")
    screen.wait("2. Until this harness ends", "private words")
    screen.press("Down", "Enter")
    no, denied, outside, yes, allowed = results(pi, screen)
    assert "said no" in no and "private words" not in denied
    assert (outside, yes, allowed) == ("private words", "Allowed.", "private words")


def test_a_surface_gets_keys_mouse_ticks_and_its_size(pi):
    pi.configure(showHardwareCursor=True)
    pi.model.script(Use("echo"), END)
    screen = pi.interactive("go")
    screen.wait("20x100 holds=false ticking=true", "日本" * 25)
    screen.resize(20, 51)

    def top_of_a_whole_frame(text):  # the cursor is placed last
        *lines, cursor = text.splitlines()
        row, col = map(int, cursor.split(","))
        return col == 7 and lines[row - 2] == "12x51 holds=false ticking=true" and row - 2

    top = screen.until(top_of_a_whole_frame, ";", "display", "-p", "#{cursor_y},#{cursor_x}")

    keys = {
        "aZé🙂 \r\t\x7f": ["a", "Z", "é", "🙂", "space", "enter", "tab", "backspace"],
        "\x01\n\x03\x1bb\x1bB\x1b\x01": ["ctrl+a", "ctrl+j", "ctrl+c", "alt+b", "alt+B", "ctrl+alt+a"],
        "\x1b[A\x1b[1;5C\x1b[Z\x1b[1~\x1b[F": ["up", "ctrl+right", "backtab", "home", "end"],
        "\x1b[5~\x1b[6~\x1b[3~\x1bOP\x1b[24~": ["pageup", "pagedown", "delete", "f1", "f12"],
        "\x1b[27u\x1b[97:65;2u\x1b[32;1:2u\x1b[1;1:3B": ["esc", "A", "space repeat", "down up"],
        "\x1b[200~x y\r\nz\x1b[201~": ["x", "space", "y", "enter", "z"],
        f"\x1b[<0;5;{top + 2}M\x1b[<32;6;1M\x1b[<0;6;1m": ["press 1,4", "drag 0,5", "release 0,5"],
        f"\x1b[<64;1;{top + 1}M\x1b[<65;1;{top + 1}M": ["scroll_up 0,0", "scroll_down 0,0"],
    }
    screen.type("".join(keys) + "q")
    (said,) = results(pi, screen)
    assert json.loads(said) == [name for names in keys.values() for name in names]


def test_a_surface_is_promised_releases_where_the_terminal_has_them(pi):
    pi.model.script(Use("echo"), END)
    screen = pi.interactive("go")
    screen.wait("holds=false")
    screen.type("\x1b[?7u")  # how such a terminal answers Pi
    screen.wait("holds=true")
    screen.type(" \x1b[32;1:3u\rq")
    (said,) = results(pi, screen)
    assert json.loads(said) == ["space", "space up", "enter", "enter up"]


def test_a_surface_that_breaks_or_never_ends_gives_the_editor_back(pi):
    pi.model.script(Use("echo"), Use("echo"), END)
    screen = pi.interactive("go")
    screen.wait("ticking=true")
    screen.type("!")
    screen.wait("it-broke", "ticking=true")
    screen.type("\x03" * 3)
    broken, abandoned = results(pi, screen)
    assert "it-broke" in broken and abandoned == "The user abandoned `echo`."


def test_wonders_are_answered(pi, casper):
    pi.model.script(Use("session"), END)
    screen = pi.interactive("--session-id", "abc123", "go", cols=160)
    screen.wait(f"abc123 in {casper.cwd}", "mock/mock-sonnet, context window 128000", "Pi has no memories")
    screen.press("x")
    assert "abc123" in results(pi, screen)[0]


def test_dino_is_played(pi):
    pi.model.script(Use("dino", seed=1), END)
    screen = pi.interactive("go")
    screen.until(re.compile("[\u2801-\u28ff]{20}").search)
    screen.press("Space")
    screen.until(re.compile(r"── dino.*\n.*\b0*[1-9]\d+ *\n").search)
    screen.press("q")
    assert int(re.match(r"scored (\d+)", results(pi, screen)[0])[1]) >= 10


def test_a_file_is_edited_in_vim(pi, casper):
    program("vim")
    file = casper.write("a.txt", "hello\n")
    pi.model.script(Use("screen", command="vim -u NONE -N a.txt"), END)
    screen = pi.interactive("go")
    screen.wait("hello\n~\n")
    screen.type("A, 世界")
    screen.wait("hello, 世界", "INSERT")
    screen.press("Escape")
    screen.wait(gone=["INSERT"])
    screen.prompt(":wq")
    results(pi, screen)
    assert file.read_text() == "hello, 世界\n"
