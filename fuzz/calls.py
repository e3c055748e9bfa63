"""Fuzz the reading of a call, the checking of its arguments, and the cleaning of a command's output. No tool runs.

    pip install atheris ./packages/casper-core ./packages/casper-cli
    python fuzz/calls.py -max_total_time=120 -max_len=128

Nothing may raise but a Refusal or a Failure, checked arguments must pass again unchanged, and output must be clean.
"""

import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["casper_core", "casper_cli"]):
    from casper_cli.request import from_stream
    from casper_core.errors import Failure, Refusal
    from casper_core.system import escapes
    from casper_core.tools import arguments

_TEXT = {"type": "string"}
_SCHEMA = {
    "properties": {
        "path": _TEXT,
        "limit": {"type": "integer", "minimum": 1},
        "wait": {"type": "number"},
        "all": {"type": "boolean"},
        "what": {"type": "string", "enum": ["a", "b"]},
        "edits": {"type": "array", "items": {"type": "object", "properties": {"old": _TEXT}, "required": ["old"]}},
    }
}
# JSON is scanned in C, where coverage cannot lead the fuzzer, so spare bytes stand for its pieces.
_PIECES = [f'"{name}":' for name in (*_SCHEMA["properties"], "tool", "args", "cwd", "answered", "oldText", "file_path")]
_PIECES += [
    '{"args":{',
    "}}",
    "null",
    "true",
    "1e999",
    "9" * 400,
    '"\\ud800"',
    '"\\u0000"',
    '"[{\\"old\\":1}]"',
    '"1.0"',
]
_PIECES += ['"٣"', '" 1 "', '"inf"', "[" * 33, "]" * 33, "\ufeff"]


def check(data: bytes) -> None:
    text = b"".join(_PIECES[byte % len(_PIECES)].encode() if 0x80 <= byte < 0xF0 else bytes([byte]) for byte in data)
    for tool in (None, "t"):
        with suppress(Refusal, Failure):
            request = from_stream(tool, [text[:7], text[7:]])
            checked = arguments.check(_SCHEMA, request.args)
            assert arguments.check(_SCHEMA, checked) == checked
    assert not set(escapes.clean(data)[1]) & set(b"\x1b\r\b\a")


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
