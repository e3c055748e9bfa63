"""What programs ask for beyond cells and the cursor. ^ stands for ESC."""

import base64

import pytest

from casper_screen import Run, Style, Terminal, _terminal


def feed(terminal, text):
    return terminal.feed(text.replace("^", "\x1b").encode()).decode().replace("\x1b", "^")


def fed(text, rows=4, cols=10, **options):
    terminal = Terminal(rows, cols, **options)
    feed(terminal, text)
    return terminal


def sent(data):
    return data.decode().replace("\x1b", "^")


KEYS = {
    "^[>1u": {
        "a": "a",
        "A": "A",
        "shift+a": "A",
        "space": " ",
        "enter": "\r",
        "tab": "\t",
        "backspace": "\x7f",
        "shift+enter": "^[13;2u",
        "esc": "^[27u",
        "backtab": "^[9;2u",
        "ctrl+i": "^[105;5u",
        "ctrl+C": "^[99;5u",
        "alt+A": "^[97;4u",
        "ctrl+shift+é": "^[233;6u",
        "ctrl+space": "^[32;5u",
        "alt+backspace": "^[127;3u",
        "up": "^[A",
        "ctrl+up": "^[1;5A",
        "f1": "^[P",
        "f3": "^[13~",
        "f13": "^[57376u",
        "delete": "^[3~",
    },
    "^[>3u": {"a": "a^[97;1:3u", "enter": "\r", "up": "^[A^[1;1:3A", "ctrl+a": "^[97;5u^[97;5:3u"},
    "^[>5u": {"ctrl+shift+a": "^[97:65;6u", "ctrl+a": "^[97;5u"},
    "^[>8u": {"a": "^[97u", "A": "^[97;2u", "enter": "^[13u"},
    "^[>24u": {"a": "^[97;;97u", "A": "^[97;2;65u", "ctrl+a": "^[97;5u", "enter": "^[13u", "space": "^[32;;32u"},
    "^[>4;1m": {"shift+enter": "^[27;2;13~", "ctrl+a": "\x01", "ctrl+1": "^[27;5;49~", "alt+a": "^a", "backtab": "^[Z"},
    "^[>4;2m": {
        "shift+enter": "^[27;2;13~",
        "enter": "\r",
        "ctrl+a": "^[27;5;97~",
        "ctrl+shift+a": "^[27;6;65~",
        "alt+a": "^[27;3;97~",
        "A": "A",
        "shift+a": "^[27;2;65~",
        "backtab": "^[Z",
        "ctrl+up": "^[1;5A",
        "esc": "^",
    },
    "^[>4;2m^[>1u": {"shift+enter": "^[13;2u"},
}


@pytest.mark.parametrize(("asked", "keys"), KEYS.items(), ids=KEYS)
def test_keys_follow_the_protocol(asked, keys):
    terminal = fed(asked)
    assert {name: sent(terminal.encode_key(name)) for name in keys} == keys


@pytest.mark.parametrize(
    "asked",
    ["", "^[>1u^[<u", "^[>1u^[>1u^[<9u", "^[>1u^[?1049h", "^[?1049h^[>1u^[?1049l", "^[>1u^c", "^[=1u^[=1;3u"]
    + [f"^[>4;2m{undo}" for undo in ("^[>4m", "^[>4;m", "^[>m", "^[>4n", "^c")]
    + ["^[>1;2m", "^[>0;2m"],
)
def test_without_a_protocol_shift_enter_is_enter(asked):
    assert fed(asked).encode_key("shift+enter") == b"\r"


def test_one_event_of_a_key():
    states = ("down", "repeat", "up")
    assert [sent(fed("^[>10u").encode_key("a", state)) for state in states] == ["^[97u", "^[97;1:2u", "^[97;1:3u"]
    assert [Terminal().encode_key("a", state) for state in states] == [b"a", b"a", b""]
    with pytest.raises(ValueError, match="'held'"):
        Terminal().encode_key("a", "held")


@pytest.mark.parametrize(
    ("query", "reply"),
    [
        ("^[?u^[>1u^[>255u^[?u^[<u^[=4;2u^[?u", "^[?0u^[?31u^[?5u"),
        ("^[>1u^[?1049h^[?u^[?1049l^[?u", "^[?0u^[?1u"),
        ("^[?4m^[>4;2m^[?4m", "^[>4;0m^[>4;2m"),
        ("^[?2026$p^[?2026h^[?2026$p^[?2027$p^[?1004$p", "^[?2026;2$y^[?2026;1$y^[?2027;2$y^[?1004;2$y"),
        ("^[?69h^[2;5s^P$qs^\\", "^P1$r2;5s^\\"),
        ("^]4;1;rgb:1/22/333;2;#456\a^]4;1;?;2;?\a", "^]4;1;rgb:1111/2222/3333\a^]4;2;rgb:4040/5050/6060\a"),
        ("^]4;1;#000000;2;#000000\a^]104;1\a^]4;1;?;2;?\a", "^]4;1;rgb:cdcd/0000/0000\a^]4;2;rgb:0000/0000/0000\a"),
        ("^]4;1;#000000\a^]104\a^]4;1;nonsense;1;?\a", "^]4;1;rgb:cdcd/0000/0000\a"),
        ("^]10;#010203;#FFFFFF\a^]110\a^]10;?;?\a", "^]10;rgb:e5e5/e5e5/e5e5\a^]11;rgb:ffff/ffff/ffff\a"),
    ],
)
def test_replies(query, reply):
    assert feed(Terminal(4, 10), query) == reply


def test_the_palette_reaches_snapshots_and_pictures():
    snapshot = fed("^[31ma^]4;1;rgb:12/34/56^\\^]11;#abcdef\a").snapshot()
    assert (snapshot.palette[1], snapshot.style_at(0, 0).fg) == ((0x12, 0x34, 0x56), 1)
    assert '"#123456"' in snapshot.svg() and '"#abcdef"' in snapshot.svg()


def test_focus_is_told_only_when_asked():
    assert [fed(asked).encode_focus(on) for asked in ("", "^[?1004h") for on in (True, False)] == [
        *(b"", b"", b"\x1b[I", b"\x1b[O")
    ]


def test_a_link_outlasts_sgr_and_scrolling_and_does_not_split_runs():
    terminal = fed("a^]8;id=1;http://é/?a;b^\\b^[0mc^]8;;^\\d" + "\n" * 4)
    snapshot = terminal.snapshot(scrollback=True)
    assert [snapshot.link_at(0, col) for col in range(5)] == [None, "http://é/?a;b", "http://é/?a;b", None, None]
    assert snapshot.rows[0] == (Run("abcd", Style()),)
    assert fed("^]8;;x\aab\r^[K").snapshot().link_at(0, 0) is None


@pytest.mark.parametrize("text", ["héllo\n", "long " * 50_000], ids=["short", "long"])
def test_the_clipboard(text):
    terminal = fed(f"^]52;c;{base64.b64encode(text.encode()).decode()}\a")
    assert (feed(terminal, "^]52;c;?\a"), terminal.clipboard) == ("", text)
    feed(terminal, "^]52;;!^\\")
    assert terminal.clipboard == ""


def test_a_frame_is_shown_whole_or_not_at_all(monkeypatch):
    monkeypatch.setattr(_terminal, "_FRAME_PATIENCE", 300)
    terminal = fed("old^[?2026h\rnew\n\n\n\n^[?2026h")
    assert (terminal.shown().text(scrollback=True), terminal.shown().cursor[:2]) == ("old", (0, 3))
    twin = terminal.blank()
    for each in (terminal, twin):
        feed(each, "more")
    assert (twin.shown().text(), terminal.text(scrollback=True).split()) == ("", ["new", "more"])
    feed(twin, "^[?2026l")
    assert twin.shown() is twin and twin.frame_deadline is None
    monkeypatch.setattr(_terminal, "_FRAME_PATIENCE", 0)
    assert terminal.shown() is terminal and terminal.frame_deadline is None


@pytest.mark.parametrize(
    ("text", "apart", "joined"),
    [
        ("👩\u200d💻", 4, 2),
        ("❤\ufe0f", 1, 2),
        ("👍🏽", 4, 2),
        ("🇳🇴🇸🇪", 4, 4),
        ("1\ufe0f\u20e3", 1, 2),
        ("e\u0301日", 3, 3),
    ],
)
def test_grapheme_widths(text, apart, joined):
    for start, width in (("", apart), ("^[?2027h", joined)):
        snapshot = fed(f"{start}{text}^[?2027l^[1mx").snapshot()
        assert (snapshot.text(), snapshot.cursor.col) == (text + "x", width + 1)
        assert [snapshot.style_at(0, col).bold for col in (width - 1, width)] == [False, True]
        assert f'<text x="{12 + 9 * width}"' in snapshot.svg()


def test_a_grapheme_that_grows_at_the_edge_wraps():
    assert fed("^[?2027h012345678❤\ufe0fx").lines()[:2] == ["012345678", "❤\ufe0fx"]


@pytest.mark.parametrize("count", [6, 600], ids=["drawn", "skipped"])
def test_the_scrollback_keeps_styles(count):
    snapshot = fed("".join(f"^[3{n % 8}m{n}^[m.\r\n" for n in range(count))).snapshot(scrollback=True)
    assert snapshot.rows[:-1] == tuple((Run(str(n), Style(fg=n % 8)), Run(".", Style())) for n in range(count))
    assert snapshot.cursor[:2] == (count, 0)


def test_reflow_keeps_text_styles_and_the_cursors_character():
    terminal = fed("one ^[1mlong^[m line 日本\r\nshort\r\n$ ", reflow=True)
    before = terminal.snapshot()
    terminal.resize(4, 3)
    assert terminal.lines(scrollback=True) == ["one", " lo", "ng", "lin", "e", "日", "本", "sho", "rt", "$"]
    assert terminal.wraps(scrollback=True) == [True] * 6 + [False, True, False, False]
    assert terminal.snapshot(scrollback=True).find("long")[:4] == (1, 1, "long", Style(bold=True))
    assert terminal.cursor[:2] == (3, 2)
    terminal.resize(4, 10)
    assert terminal.snapshot() == before


def test_reflow_leaves_a_full_screen_program_and_a_cleared_screen_alone():
    terminal = fed("1\r\n2\r\n3\r\n4\r\n5^[2J^[H0123456789ab^[?1049h^[H0123456789ab", reflow=True)
    terminal.resize(4, 20)
    assert terminal.text() == "0123456789\nab"
    feed(terminal, "^[?1049lc")
    assert (terminal.text(), terminal.scrollback()) == ("0123456789abc", ["1"])
