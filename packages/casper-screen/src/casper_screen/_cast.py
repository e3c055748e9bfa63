"""Recordings in asciicast v2, which asciinema plays."""

import codecs
import json
import os
import time


class Recording:
    """Output and resizes. Input is left out: what was not echoed may be a password."""

    def __init__(self, path: str | os.PathLike[str], rows: int, cols: int, term: str) -> None:
        self._file = open(path, "w", encoding="utf-8", buffering=1)  # noqa: SIM115
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._start = time.monotonic()
        self._write({"version": 2, "width": cols, "height": rows, "timestamp": int(time.time()), "env": {"TERM": term}})

    def output(self, data: bytes) -> None:
        if text := self._decoder.decode(data):
            self._event("o", text)

    def resize(self, rows: int, cols: int) -> None:
        self._event("r", f"{cols}x{rows}")

    def close(self) -> None:
        self._file.close()

    def _event(self, kind: str, text: str) -> None:
        self._write([round(time.monotonic() - self._start, 6), kind, text])

    def _write(self, value: object) -> None:
        self._file.write(json.dumps(value) + "\n")
