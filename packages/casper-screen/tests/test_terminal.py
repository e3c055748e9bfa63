"""xterm's behaviour beyond sequences.jsonl, on a screen of 4 by 10. In the tables, ^ stands for ESC."""

import subprocess
import sys

import pytest

import casper_screen
from casper_screen import Cursor, Run, Style, Terminal

FULL = "1\r\n2\r\n3\r\n4"


def fed(text, rows=4, cols=10, **options):
    terminal = Terminal(rows, cols, **options)
    terminal.feed(text.replace("^", "\x1b").encode())
    return terminal


SCREENS = {
    "alignment test": ("^[2;3r^#8", "|".join(["E" * 10] * 4), (0, 0)),
    "hard reset": ("a^[?1049hb^[2;3r^[?6h^(0^cq", "q", (0, 1)),
    "soft reset keeps text and position": ("ab^[4h^(0^[!p\bq", "aq", (0, 2)),
    "soft reset ends the region": (FULL + "^[1;2r^[!p^[4H\n", "2|3|4", (3, 0)),
    "tab stops set and cleared": ("^[3g^[3G^H^[6G^H^[g\r\ta\tb", "  a      b", (0, 9)),
    "tabs forward": ("^[3g^[3G^H^[6G^H\r^[2Ia", "     a", (0, 6)),
    "tabs back past the first": ("abc^[9Zx", "xbc", (0, 1)),
    "tab keeps a pending wrap": ("0123456789\tx", "0123456789|x", (1, 1)),
    "backspace from a pending wrap": ("0123456789\bx", "01234567x9", (0, 9)),
    "erase during a pending wrap": ("0123456789^[Kx", "012345678x", (0, 9)),
    "line feed ends a pending wrap": ("0123456789\nx", "0123456789|         x", (1, 9)),
    "a pending wrap is saved": ("0123456789^7^[H^8x", "0123456789|x", (1, 1)),
    "reverse wrap": ("^[?45h\n\bx", "         x", (0, 9)),
    "no reverse wrap by default": ("\n\bx", "|x", (1, 1)),
    "newline mode": ("^[20ha\nb", "a|b", (1, 1)),
    "next and previous line": ("ab^[2Ec^[Fd", "ab|d|c", (1, 1)),
    "relative moves": ("^[2a^[2ex", "||  x", (2, 3)),
    "cursor stops at a margin from inside": ("^[2;3r^[2H^[9Ba^[9Ab", "| b|a", (1, 2)),
    "cursor moves freely below the region": ("^[1;2r^[3H^[9Ba", "|||a", (3, 1)),
    "no scrolling below the region": (FULL + "^[1;2r^[4H\n\n", "1|2|3|4", (3, 0)),
    "insert outside the region": (FULL + "^[1;2r^[4H^[L^[M", "1|2|3|4", (3, 0)),
    "insert within the region": (FULL + "^[1;3r^[2;2H^[L", "1||2|4", (1, 0)),
    "a backward region is ignored": ("ab^[3;2rc", "abc", (0, 3)),
    "origin mode is saved": ("^[2;3r^[?6h^7^[?6l^8^[Hx", "|x", (1, 1)),
    "restore with nothing saved": ("^[3;3H^8x", "x", (0, 1)),
    "each screen saves its own cursor": ("^[2;2H^7^[?47h^[3;3H^7^[?47l^8x", "| x", (1, 2)),
    "mode 1048": ("^[2;2H^[?1048h^[H^[?1048lx", "| x", (1, 2)),
    "mode 47 keeps its text": ("^[?47ha^[?47l^[?47h", "a", (0, 1)),
    "mode 1047 clears on leaving": ("^[?1047ha^[?1047l^[?47h", "", (0, 1)),
    "modes saved and restored": ("^[?7s^[?7l^[?7r0123456789x", "0123456789|x", (1, 1)),
    "132 columns clears": ("abc^[?3hx", "x", (0, 1)),
    "UK character set": ("^(A#^(B#", "£#", (0, 2)),
    "G2 and G3": ("^*0^+A^nq^o#\x0fq", "─£q", (0, 3)),
    "single shift": ("^*0^Nqq", "─q", (0, 2)),
    "character sets are saved": ("^(0^7^(B^8q", "─", (0, 1)),
    "selective erase in line": ('a^[1"qb^[mc^[0"qd^[?2K', " bc", (0, 4)),
    "selective erase in display": ('^[1"qa^[2"qb\r\nc^[?2J', "a", (1, 1)),
    "plain erase ignores protection": ('^[1"qab^[2K', "", (0, 2)),
    "erase above": ("ab\r\ncde\r\nf^[2;2H^[1J", "|  e|f", (1, 1)),
    "erase below": ("ab\r\ncde\r\nf^[2;2H^[J", "ab|c", (1, 1)),
    "repeat wraps": ("a^[11b", "aaaaaaaaaa|aa", (1, 2)),
    "repeat wide": ("日^[2b", "日日日", (0, 6)),
    "repeat line drawing": ("^(0q^[2b", "───", (0, 3)),
    "line drawing has a blank and a newline sign": ("^(0_h", " ␤", (0, 2)),
    "repeat after a control": ("a\r\n^[3bX", "a|X", (1, 1)),
    "scroll left": ("abc^[1 @", "bc", (0, 3)),
    "side margins cut wide characters": ("日本語\r\nabcdef^[?69h^[2;5s^[S", " bcde|a    f", (0, 0)),
    "repeat nothing": ("^[5b", "", (0, 0)),
    "insert mode pushes text off": ("0123456789\r^[4hab", "ab01234567", (0, 2)),
    "insert splits a wide character": ("日本^[2G^[@", "   本", (0, 1)),
    "insert pushes half off": ("01234567日\r^[@", " 01234567", (0, 0)),
    "delete half of a wide character": ("日本\r^[P", " 本", (0, 0)),
    "erase half of a wide character": ("日本^[2G^[X", "  本", (0, 1)),
    "wide at the edge without wrap": ("^[?7l012345678日", "01234567日", (0, 9)),
    "joined emoji": ("👩\u200d💻x", "👩\u200d💻x", (0, 5)),
    "flag": ("🇳🇴x", "🇳🇴x", (0, 3)),
    "spacing mark": ("काx", "काx", (0, 3)),
    "controls inside a sequence": ("abc^[\r2\nCx", "abc|  x", (1, 3)),
    "cancelled sequence": ("^[3\x18Cx", "Cx", (0, 2)),
    "cancelled string": ("^]2;a\x1ax", "x", (0, 1)),
    "bell does not end a DCS": ("^Pa\ab^\\x", "x", (0, 1)),
    "leading zeros": (f"^[{'0' * 100}2;0003Hx", "|  x", (1, 3)),
    "C1 controls are dropped": ("a\x9b\x85b", "ab", (0, 2)),
}


@pytest.mark.parametrize(("output", "text", "cursor"), SCREENS.values(), ids=SCREENS)
def test_screen(output, text, cursor):
    terminal = fed(output)
    assert (terminal.text().replace("\n", "|"), terminal.cursor[:2]) == (text, cursor)


@pytest.mark.parametrize(
    ("parameters", "style"),
    [
        ("1;2;3;4;5;7;8;9", Style(None, None, *[True] * 8)),
        ("1;2;3;4;5;7;8;9;22;23;24;25;27;28;29", Style()),
        ("1;31;;4", Style(underline=True)),
        ("01;034", Style(fg=4, bold=True)),
        ("91;102", Style(fg=9, bg=10)),
        ("31;42;39", Style(bg=2)),
        ("30;40", Style(fg=0, bg=0)),
        ("38;5;200;48;5;0;1", Style(fg=200, bg=0, bold=True)),
        ("48;2;1;2;3", Style(bg=(1, 2, 3))),
        ("38;2;255;0;128", Style(fg=(255, 0, 128))),
        ("38;2;01;;3", Style(fg=(1, 0, 3))),
        ("38;2;0;0;0;3", Style(fg=(0, 0, 0), italic=True)),
        ("1;2;3;4;9", Style(bold=True, dim=True, italic=True, underline=True, strike=True)),
        ("38:2::1:2:3;48:2:4:5:6", Style(fg=(1, 2, 3), bg=(4, 5, 6))),
        ("38:5:9;1", Style(fg=9, bold=True)),
        ("4:3", Style(underline=True)),
        ("4;4:0", Style()),
        ("58;5;1", Style()),
        ("58;2;1;2;3", Style()),
        ("31;38;5;256", Style(fg=1)),
        ("38;2;1;2;300", Style()),
        ("31;38", Style(fg=1)),
        (">4;2", Style()),
        ("?4", Style()),
    ],
)
def test_attributes(parameters, style):
    assert fed(f"^[{parameters}mx").snapshot().rows[0] == (Run("x", style),)


def test_colours_as_rgb():
    assert [Style(fg=n).fg_rgb for n in (None, 1, 12, 110, 255, (1, 2, 3))] == [
        *(None, (205, 0, 0), (92, 92, 255), (135, 175, 215), (238, 238, 238), (1, 2, 3))
    ]
    assert Style(bg=0).bg_rgb == (0, 0, 0)


@pytest.mark.parametrize(
    ("edit", "row", "col"),
    [
        *[(edit, 0, 0) for edit in ("^[X", "^[@", "^[K", "^[2J", "^[L", "^[T", "^M", "^[?1049h")],
        *[(edit, 3, 9) for edit in ("^[M", "^[S", "\n\n\n\n", "^[J")],
        ("^[P", 0, 9),
    ],
)
def test_blanks_take_the_background_alone(edit, row, col):
    assert fed("abc\r^[1;4;7;31;44m" + edit).snapshot().style_at(row, col) == Style(bg=4)


def test_the_pen_is_saved_with_the_cursor():
    assert fed("^[1;31m^7^[m^8x").snapshot().style_at(0, 0) == Style(fg=1, bold=True)


@pytest.mark.parametrize(
    ("query", "reply"),
    [
        ("^[c^[0c^[1c", "^[?62;6;22c" * 2),
        ("^[>c", "^[>1;277;0c"),
        ("^[5n", "^[0n"),
        ("^[2;3H^[6n^[H^[6n", "^[2;3R^[1;1R"),
        ("0123456789^[6n", "^[1;10R"),
        ("^[2;4r^[?6h^[2;2H^[6n", "^[2;2R"),
        ("^[?6n", "^[?1;1;1R"),
        ("^[?7$p^[?2004$p^[?2004h^[?2004$p^[?9999$p", "^[?7;1$y^[?2004;2$y^[?2004;1$y^[?9999;0$y"),
        ("^[4$p^[4h^[4$p^[7$p", "^[4;2$y^[4;1$y^[7;0$y"),
        ("^[?1049h^[?1049$p", "^[?1049;1$y"),
        ("^]10;?\a", "^]10;rgb:e5e5/e5e5/e5e5\a"),
        ("^]11;?^\\", "^]11;rgb:0000/0000/0000^\\"),
        ("^]10;red;?\a", "^]11;rgb:0000/0000/0000\a"),
        ("^]4;1;?;999;?\a", "^]4;1;rgb:cdcd/0000/0000\a"),
        ("^[18t", "^[8;4;10t"),
        ("^[>q", "^P>|casper-screen^\\"),
        ("^[1;91;48;2;1;2;3m^P$qm^\\", "^P1$r0;1;91;48;2;1;2;3m^\\"),
        ("^[2;3r^P$qr^\\^[4 q^P$q q^\\^P$qz^\\", "^P1$r2;3r^\\^P1$r4 q^\\^P0$r^\\"),
        ("^]2;secret\a^[21t^]52;c;aGk=\a^]52;c;?\a", ""),
    ],
)
def test_replies(query, reply):
    assert Terminal(4, 10).feed(query.replace("^", "\x1b").encode()).decode() == reply.replace("^", "\x1b")


def test_title_and_its_stack():
    assert fed("^]0;é;b^\\").title == "é;b"
    assert fed("^]2;a\a^[22;0t^]2;b\a^[23;0t").title == "a"


def test_cursor_visibility_and_the_alternate_screen():
    terminal = fed("^[?25;1049l^[?1049h")
    assert (terminal.cursor, terminal.alternate) == (Cursor(0, 0, visible=False), True)


def test_bad_utf8_is_replaced():
    terminal = Terminal()
    terminal.feed(bytearray(b"a\xff\xe6\x97b"))
    assert terminal.text() == "a\ufffd\ufffdb"


def test_scrollback_is_bounded_and_can_be_cleared():
    terminal = fed("".join(f"{n}\r\n" for n in range(1000)), scrollback=3)
    assert terminal.scrollback() == ["994", "995", "996"]
    assert terminal.text(scrollback=True).split() == [str(n) for n in range(994, 1000)]
    terminal.feed(b"\x1b[3J")
    assert terminal.scrollback() == []


@pytest.mark.parametrize("start", ["^[?1049h", "^[2;4r"])
def test_only_the_top_of_the_main_screen_feeds_the_scrollback(start):
    assert fed(start + "a\r\n" * 100).scrollback() == []


@pytest.mark.parametrize("count", [1, 50])
def test_unwrapping_gives_back_the_lines(count):
    lines = ["a long    line that ends here", "0123456789", "012345678日本", ""] + ["one  two  three"] * count
    assert fed("\r\n".join(lines)).lines(scrollback=True, unwrap=True) == lines


def test_an_erased_row_no_longer_wraps():
    assert fed("0123456789x^[1;3H^[K").text(unwrap=True) == "01\nx"


def test_shrinking_keeps_the_cursor_on_its_line():
    terminal = fed("1\r\n2\r\nabc日\r\n4^[3;9H")
    terminal.resize(2, 4)
    assert (terminal.lines(), terminal.scrollback(), terminal.cursor[:2]) == (["2", "abc"], ["1"], (1, 3))


def test_growing_adds_room_and_tab_stops_and_ends_the_region():
    terminal = fed("a^[1;2r")
    terminal.resize(5, 20)
    terminal.feed(b"\n\n\n\n\t\tb")
    assert terminal.lines() == ["a", "", "", "", " " * 16 + "b"]


def test_resizing_reaches_the_screen_that_is_not_showing():
    terminal = fed(FULL + "^[?1049h^[H")
    terminal.resize(2, 5)
    terminal.feed(b"\x1b[?1049lx")
    assert terminal.lines(scrollback=True) == ["1", "2", "3", "4x"]


def test_snapshots_stay_as_they_were_and_share_unchanged_rows():
    terminal = fed("a^[31mb^[m\r\nc")
    before = terminal.snapshot()
    terminal.feed(b"d")
    after = terminal.snapshot()
    assert before.rows == ((Run("a", Style()), Run("b", Style(fg=1))), (Run("c", Style()),), (), ())
    assert after.rows[0] is before.rows[0]
    assert (after.changed_since(before), after.changed_since(None)) == ([1], [0, 1, 2, 3])
    assert (after.lines(), after.text()) == (terminal.lines(), "ab\ncd")
    assert len({before, after, terminal.snapshot()}) == 2
    with pytest.raises(AttributeError):
        after.cols = 1


def test_style_at_counts_cells():
    snapshot = fed("日e\u0301^[1mx").snapshot()
    assert [snapshot.style_at(0, col).bold for col in range(5)] == [False, False, False, True, False]
    with pytest.raises(IndexError, match="outside"):
        snapshot.style_at(0, 10)


def test_a_blank_twin_shows_only_what_came_since():
    terminal = fed("0\r\n" + FULL + "^[?1h^[2;3r^[3;2H^[3")
    twin = terminal.blank()
    for each in (terminal, twin):
        each.feed(b"1mx\ny")
    assert terminal.lines(scrollback=True) == ["0", "1", "3x", "  y", "4"]
    assert twin.lines(scrollback=True) == ["", " x", "  y", ""]
    assert (twin.snapshot().style_at(1, 1).fg, twin.encode_key("up")) == (1, b"\x1bOA")


@pytest.mark.parametrize(
    "options", [{"rows": 0}, {"cols": -1}, {"cols": 2.5}, {"rows": 9999, "cols": 9999}, {"scrollback": -1}]
)
def test_a_bad_size_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Terminal(**options)


def test_text_is_not_bytes():
    with pytest.raises(TypeError, match="encode"):
        Terminal().feed("a")


def test_every_public_name_is_there():
    values = [getattr(casper_screen, name) for name in casper_screen.__all__]
    assert [getattr(value, "__name__", None) or value.name for value in values] == casper_screen.__all__
    assert not hasattr(casper_screen, "Screen")


@pytest.mark.parametrize(
    ("name", "unwanted"), [("Terminal", {"subprocess", "asyncio", "casper_screen._svg"}), ("host", {"pyte"})]
)
def test_imports_are_lazy(name, unwanted):
    code = f"import sys; from casper_screen import {name}; print(*sys.modules)"
    assert not unwanted & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
