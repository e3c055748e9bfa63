"""A file's bytes as text that turns back into the same bytes."""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.system.encodings import UTF_8, detect

_BOM = "\ufeff"


class Text:
    """A file's contents as a string, with what is needed to encode a changed string in the same way.

    `sample` is what the caller wrote for this file. Where it spells out a byte order mark, a lone CR or UTF-8 that the
    file has too, `string` keeps them, so that the two can be compared; otherwise they are hidden and put back later.
    With `raw`, nothing is hidden and the bytes are taken for UTF-8.
    """

    def __init__(self, data: bytes, sample: str = "", *, raw: bool = False) -> None:
        found = None if raw else detect(data)
        self.binary = found is None
        if found is None or (not found.codec.startswith("utf") and _is_spelled_in_bytes(sample, data)):
            found = UTF_8
        self.encoding = found
        self._bom = b"" if sample.startswith(_BOM) else found.bom
        self.string = str(memoryview(data)[len(self._bom) :], found.codec, "surrogateescape")
        parted_by_cr = "\n" not in self.string and self.string.find("\r", 0, -1) >= 0  # a last CR alone may be a stray
        self._cr_only = parted_by_cr and not self.binary and "\r" not in sample
        if self._cr_only:
            self.string = self.string.replace("\r", "\n")

    def remarks(self, name: str) -> list[str]:
        """What to say of an unusual encoding or line ending, once the file has been changed."""
        remarks = [] if self.encoding.codec == "utf-8" else [f"{name} is still {self.encoding.name}"]
        if self._cr_only:
            remarks.append(f"kept the CR line endings of {name}")
        return remarks

    def encode(self, string: str, name: str) -> bytes:
        """The bytes of `string` in the file's encoding. A failure calls the file `name`."""
        if self._cr_only:
            string = string.replace("\r\n", "\n").replace("\n", "\r")
        try:
            return self._bom + string.encode(self.encoding.codec, "surrogateescape")
        except UnicodeEncodeError as error:
            character = string[error.start]
            raise Failure(
                f"{name} is {self.encoding.name}, which cannot hold {character!r} (U+{ord(character):04X}). "
                "Spell it another way, or convert the file first, as with `iconv`"
            ) from None


def _is_spelled_in_bytes(sample: str, data: bytes) -> bool:
    """Whether `sample` holds raw bytes, or UTF-8 from a file that only a stray byte keeps from being UTF-8."""
    if sample.isascii():
        return False
    wide = sorted(character for character in set(sample) if not character.isascii())
    return any("\ud800" <= character <= "\udfff" for character in wide) or any(c.encode() in data for c in wide[:64])
