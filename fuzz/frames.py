"""Fuzz the frames that a harness sends, and the lines that a surface draws.

    pip install atheris ./packages/casper-core ./packages/casper-cli
    python fuzz/frames.py -max_total_time=120 -max_len=128

Nothing may raise, and every draw must be valid JSON that fits its size and holds no control character.
"""

import sys
import unicodedata
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["casper_core", "casper_cli"]):
    from casper_cli.surface import frames
    from casper_core.system import jsontext
    from casper_core.system.width import width
    from casper_core.tools import shown

# JSON is scanned in C, where coverage cannot lead the fuzzer, so spare bytes stand for its pieces.
_PIECES = [f'{{"event":"{event}",' for event in ("open", "resize", "key", "mouse", "answer")]
_PIECES += [f'"{name}":' for name in ("rows", "cols", "key", "state", "kind", "row", "button", "text", "role", "rgb")]
_PIECES += ["null", "true", "1e999", "9" * 400, "[[{", "}]]", "\\ud800", "\\udc80", "\\t", "\\u009b", "日", "\u0301"]
_PIECES += ["\ufe0f", "\u200d", "❤", "[1,2.5,999]"]


def check(data: bytes) -> None:
    line = b"".join(_PIECES[byte % len(_PIECES)].encode() if 0x80 <= byte < 0xF0 else bytes([byte]) for byte in data)
    frame = frames.parse(line)
    assert type(frame.get("rows", 0)) is int or frame["event"] == "answer"
    picture: object = line.decode(errors="surrogateescape")
    with suppress(ValueError):
        picture = jsontext.loads(line)
    rows, cols = len(data) % 4, sum(data) % 9
    draw = frames.draw(shown.lines(picture), picture, rows, cols)
    assert jsontext.loads(jsontext.dumps(draw).encode()) == draw and len(draw["lines"]) <= rows
    for spans in draw["lines"]:
        text = "".join(span["text"] for span in spans)
        assert width(text) <= cols and "Cc" not in map(unicodedata.category, text)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
