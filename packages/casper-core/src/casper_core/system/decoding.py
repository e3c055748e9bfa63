"""Decoding a program's output, which comes in pieces and may mix UTF-8 with a code page."""

from __future__ import annotations

import io

from casper_core.system.encodings import UTF_8, detect, is_utf_8

_ENOUGH = 1 << 16


class OutputDecoder:
    """Turns runs of lines into UTF-8. Those that are not that already are read as a file of them would be.

    `code_pages` names the encodings that were used, and `replaced` says whether any bytes were no text.
    """

    def __init__(self) -> None:
        self.code_pages: list[str] = []
        self.replaced = False
        self._encoding = UTF_8
        self._evidence = b""
        self._judged = 0  # how much of it

    def feed(self, block: bytes) -> bytes:
        """Let `block` improve the guess, and decode it."""
        if self._judged < _ENOUGH:
            self._evidence += b"".join(line for line in io.BytesIO(block) if line.isascii() or not is_utf_8(line))
            if len(self._evidence) > min(self._judged * 1.2, _ENOUGH):  # not for every line of a long run
                found = detect(self._evidence, whole=len(block) < _ENOUGH or block.endswith(b"\n"))
                self._encoding, self._judged = found if found and found.code_page else UTF_8, len(self._evidence)
        return self.decode(block)

    def decode(self, block: bytes) -> bytes:
        if self._encoding.code_page:
            if self._encoding.name not in self.code_pages:
                self.code_pages.append(self._encoding.name)
            codec = self._encoding.codec
            text = "".join(line.decode("utf-8" if is_utf_8(line) else codec, "replace") for line in io.BytesIO(block))
        else:
            text = block.decode(errors="replace")
        text = text.replace("\0", "\ufffd")
        self.replaced |= "\ufffd" in text
        return text.encode()
