"""A command's bytes as the text that a terminal would be left showing, in flat memory."""

from __future__ import annotations

from casper_core.cut import Ends

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from casper_core.call import Call
    from casper_core.system.decoding import OutputDecoder

    class Output(TypedDict):
        out: bytes
        coloured: bytes  # the same, with its colour sequences
        not_text: bool  # some bytes were replaced


_LINE_BYTES = 1 << 17  # a longer line is passed on in pieces
_ESCAPE_BYTES = 4096
_PAINTED_BYTES = 32 << 10  # of each end


class Transcript:
    """Output as it arrives, cleaned a line at a time: `1%\\r99%\\n` is kept as `99%\\n`."""

    def __init__(self, call: Call) -> None:
        self._plain = Ends(call.settings.output_bytes, call)
        self._coloured = Ends(_PAINTED_BYTES) if call.settings.paint else None
        self._line = b""
        self._note = call.note
        self._decoder: OutputDecoder | None = None
        self._repeats = self.progress = None
        if call.settings.compact:
            from casper_shell.repeats import Repeats

            self._repeats = Repeats()
        if call.progress:
            from casper_shell.progress import Progress

            self.progress = Progress(call.progress)

    def feed(self, data: bytes) -> bytes:
        """Take more bytes, and return the plain text of the lines that they complete."""
        data = self._line + data
        end = data.rfind(b"\n") + 1
        self._line = data[end:]
        plain = self._keep(data[:end])
        if len(self._line) > _LINE_BYTES:
            whole = len(self._line) - unfinished(self._line)
            line, rest = self._line[:whole], self._line[whole:]
            # A progress bar never ends its line, so the line is collapsed as it grows.
            kept = _clean(line)[0] if b"\r" in line or b"\x1b" in line else line
            if line.endswith(b"\r"):
                kept += b"\r"
            if len(kept) > _LINE_BYTES // 2:
                plain += self._keep(line)
                kept = b""
            self._line = kept + rest
        return plain

    def open_line(self) -> bytes:
        """The plain text of the line that has not ended, such as a prompt."""
        return _clean(self._line)[1]

    def show_progress(self) -> None:
        """Pass on what is new to a harness that follows the command, unless it has just been told."""
        if self.progress and self.progress.is_due():
            self.progress.send(plain_text(self._line[: len(self._line) - unfinished(self._line)]))

    def finish(self) -> Output:
        self._keep(self._line)
        if self._repeats:
            self._plain.add(self._repeats.finish())
        out = self._plain.finish()
        if self._decoder and self._decoder.code_pages:
            self._note(f"(output that was not UTF-8 was read as {' and as '.join(self._decoder.code_pages)})")
        not_text = bool(self._decoder and self._decoder.replaced)
        return {"out": out, "coloured": self._coloured.finish() if self._coloured else out, "not_text": not_text}

    def _keep(self, block: bytes) -> bytes:
        coloured, plain = _clean(block)
        if not _is_utf8(plain):
            self._decoder = self._decoder or _decoder()
            plain, coloured = self._decoder.feed(plain), self._decoder.decode(coloured)
        self._plain.add(self._repeats.feed(plain) if self._repeats else plain)
        if self.progress:
            self.progress.add(plain)
        if self._coloured:
            self._coloured.add(coloured)
        return plain


def plain_text(data: bytes) -> bytes:
    """Output that is all at hand, as a `Transcript` would keep it."""
    plain = _clean(data)[1]
    return plain if _is_utf8(plain) else _decoder().feed(plain)


def unfinished(data: bytes) -> int:
    """How many of the last bytes are the start of a character or an escape sequence."""
    tail = data[-_ESCAPE_BYTES:]
    if b"\x1b" in tail:
        from casper_core.system.escapes import UNFINISHED

        if found := UNFINISHED.search(tail):
            return len(found[0])
    for back, byte in enumerate(reversed(tail[-3:]), 1):
        if byte & 0xC0 != 0x80:
            return back if byte >= (0xC2, 0xE0, 0xF0)[back - 1] else 0
    return 0


def _clean(block: bytes) -> tuple[bytes, bytes]:
    """The block with its colours, and without."""
    if b"\x1b" in block or b"\r" in block or b"\b" in block or b"\a" in block:
        from casper_core.system.escapes import clean

        return clean(block)
    return block, block


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return b"\0" not in data


def _decoder() -> OutputDecoder:
    from casper_core.system.decoding import OutputDecoder

    return OutputDecoder()
