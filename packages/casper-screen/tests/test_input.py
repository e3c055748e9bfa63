import pytest

from casper_screen import Terminal


def in_modes(*modes):
    terminal = Terminal(24, 300)
    terminal.feed("".join(f"\x1b[{mode}" for mode in modes).encode())
    return terminal


KEYS = {
    "j": "j",
    "J": "J",
    "é": "é",
    "+": "+",
    "space": " ",
    "enter": "\r",
    "Enter": "\r",
    "esc": "\x1b",
    "tab": "\t",
    "backtab": "\x1b[Z",
    "shift+tab": "\x1b[Z",
    "backspace": "\x7f",
    "delete": "\x1b[3~",
    "pageup": "\x1b[5~",
    "up": "\x1b[A",
    "home": "\x1b[H",
    "f1": "\x1bOP",
    "f5": "\x1b[15~",
    "f12": "\x1b[24~",
    "f": "f",
    "ctrl+c": "\x03",
    "ctrl+C": "\x03",
    "ctrl+space": "\0",
    "ctrl+]": "\x1d",
    "ctrl+/": "\x1f",
    "ctrl+1": "1",
    "alt+x": "\x1bx",
    "alt++": "\x1b+",
    "alt+enter": "\x1b\r",
    "ctrl+alt+a": "\x1b\x01",
    "ctrl+backspace": "\b",
    "ctrl+left": "\x1b[1;5D",
    "ctrl+alt+delete": "\x1b[3;7~",
    "shift+f1": "\x1b[1;2P",
    "shift+a": "A",
}


@pytest.mark.parametrize(("name", "sent"), KEYS.items(), ids=KEYS)
def test_keys(name, sent):
    assert Terminal().encode_key(name) == sent.encode()


def test_keys_follow_the_modes():
    terminal = in_modes("?1h", "20h", "?67h")
    sent = [terminal.encode_key(name) for name in ("down", "end", "alt+down", "enter", "backspace")]
    assert sent == [b"\x1bOB", b"\x1bOF", b"\x1b[1;3B", b"\r\n", b"\b"]


@pytest.mark.parametrize("name", ["", "hello", "ctrl+", "meta+x", "f21", "ctrl+nope"])
def test_an_unknown_key_is_named(name):
    with pytest.raises(ValueError, match="unknown key") as raised:
        Terminal().encode_key(name)
    assert repr(name) in str(raised.value)


@pytest.mark.parametrize(
    ("modes", "event", "sent"),
    [
        ("", ("press", 1, 2), b""),
        ("?9h", ("release", 1, 2), b""),
        ("?1000h", ("press", 1, 2), b'\x1b[M #"'),
        ("?1000h", ("release", 1, 2), b'\x1b[M##"'),
        ("?1000h", ("press", 0, 299), b"\x1b[M \xff!"),
        ("?1000h", ("drag", 1, 2), b""),
        ("?1000;1005h", ("press", 0, 299), "\x1b[M \u014c!".encode()),
        ("?1000;1015h", ("press", 1, 2), b"\x1b[32;3;2M"),
        ("?1000;1006h", ("release", 1, 2, "right"), b"\x1b[<2;3;2m"),
        ("?1000;1006h", ("scroll_down", 99, -1), b"\x1b[<65;1;24M"),
        ("?1002;1006h", ("drag", 1, 2, "middle"), b"\x1b[<33;3;2M"),
        ("?1002;1006h", ("moved", 1, 2), b""),
        ("?1003;1006h", ("moved", 1, 2), b"\x1b[<35;3;2M"),
        ("?1003h ?1000l", ("press", 1, 2), b""),
        ("?1000;1006h", ("press", 1, 2, "shift+alt+middle"), b"\x1b[<13;3;2M"),
        ("?1000;1006h", ("ctrl+scroll_up", 1, 2), b"\x1b[<80;3;2M"),
        ("?1000h", ("release", 1, 2, "ctrl+left"), b'\x1b[M3#"'),
        ("?9h", ("press", 1, 2, "ctrl+left"), b'\x1b[M #"'),
        ("?1049;1007h", ("scroll_up", 1, 2), b"\x1b[A"),
    ],
)
def test_mouse(modes, event, sent):
    assert in_modes(*modes.split()).encode_mouse(*event) == sent


@pytest.mark.parametrize("event", [("tap", 0, 0), ("press", 0, 0, "tap")])
def test_an_unknown_mouse_event_is_named(event):
    with pytest.raises(ValueError, match="'tap'"):
        Terminal().encode_mouse(*event)


def test_paste():
    assert Terminal().encode_paste("a\nb\r\n") == b"a\rb\r"
    assert in_modes("?2004h").encode_paste("a\x1b[201~\n") == b"\x1b[200~a[201~\r\x1b[201~"
