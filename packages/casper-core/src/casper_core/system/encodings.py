"""Which encoding some bytes are in, if they are text at all."""

from __future__ import annotations

import codecs


class Encoding:
    """What follows `bom`, decoded and encoded again with `codec` and `surrogateescape`, is the same bytes."""

    __slots__ = ("bom", "codec", "name")

    def __init__(self, name: str, codec: str, bom: bytes = b"") -> None:
        self.name = name
        self.codec = codec
        self.bom = bom

    @property
    def wide(self) -> bool:
        return self.codec.startswith(("utf-16", "utf-32"))


UTF_8 = Encoding("UTF-8", "utf-8")
DAMAGED_UTF_8 = Encoding("UTF-8 with invalid bytes", "utf-8")
LATIN_1 = Encoding("Latin-1, guessed", "latin-1")
WINDOWS_1252 = Encoding("Windows-1252, guessed", "cp1252")

# UTF-32LE's mark starts with UTF-16LE's, so it is tried first.
_MARKED = (
    Encoding("UTF-8", "utf-8", codecs.BOM_UTF8),
    Encoding("UTF-32LE", "utf-32-le", codecs.BOM_UTF32_LE),
    Encoding("UTF-32BE", "utf-32-be", codecs.BOM_UTF32_BE),
    Encoding("UTF-16LE", "utf-16-le", codecs.BOM_UTF16_LE),
    Encoding("UTF-16BE", "utf-16-be", codecs.BOM_UTF16_BE),
)
_SAMPLE = 8192
_CONTROLS = bytes([*range(7), *range(14, 26), *range(28, 32)])  # not those of terminal logs and DOS text
_NOT_C1 = bytes([*range(0x80), *range(0xA0, 0x100)])


def detect(data: bytes, whole: bool = True) -> Encoding | None:
    """The encoding of `data`, or None if it is binary. Unless `whole`, it may stop in the middle of a character."""
    for encoding in _MARKED:
        if data.startswith(encoding.bom) and _is_text(data, encoding, whole):
            return encoding
    if b"\0" in data:
        return _unmarked_utf_16(data, whole)
    if _is_text(data, UTF_8, whole):
        return UTF_8
    sample = data[:_SAMPLE]
    if len(sample) - len(sample.translate(None, _CONTROLS)) > 1 + len(sample) // 32:
        return None
    return _guess(data)


def has_stray_zeros(data: bytes) -> bool:
    """Whether `data` would be text but for some zero bytes, as in a log after a crash."""
    sample = data[:_SAMPLE]
    rest = sample.translate(None, b"\0")
    return len(rest) * 2 > len(sample) and rest.translate(None, _CONTROLS) == rest


def redecode(text: str, encoding: Encoding) -> tuple[str, Encoding]:
    """`text`, from a file that began as `encoding`, read again if its surrogates show that it is not UTF-8."""
    if text.isascii() or encoding.wide:
        return text, encoding
    data = text.encode("utf-8", "surrogateescape")
    if data.decode("utf-8", "ignore") == text:
        return text, encoding if encoding.codec == "utf-8" else UTF_8
    encoding = _guess(data)
    return data.decode(encoding.codec, "replace"), encoding


def _guess(data: bytes) -> Encoding:
    """The likeliest encoding of 8-bit text that is not valid UTF-8."""
    valid = len(data.decode("utf-8", "ignore").encode())
    if valid - len(data.decode("ascii", "ignore")) > len(data) - valid:  # 8-bit text seldom forms UTF-8 by chance
        return DAMAGED_UTF_8
    disputed = data.translate(None, _NOT_C1)  # the two differ only where Latin-1 has control codes
    return WINDOWS_1252 if disputed and _is_text(disputed, WINDOWS_1252, True) else LATIN_1


def _is_text(data: bytes, encoding: Encoding, whole: bool) -> bool:
    try:
        return "\0" not in codecs.getincrementaldecoder(encoding.codec)().decode(data, whole)
    except UnicodeDecodeError:
        return False


def _unmarked_utf_16(data: bytes, whole: bool) -> Encoding | None:
    """Evident only when most characters are ASCII, so that every other byte is zero."""
    sample = data[:_SAMPLE]
    for high, encoding in (
        (sample[1::2], Encoding("UTF-16LE with no BOM", "utf-16-le")),
        (sample[::2], Encoding("UTF-16BE with no BOM", "utf-16-be")),
    ):
        if high.count(0) > max(2, len(high) * 0.6) and _is_text(data, encoding, whole):
            narrow = sample.decode(encoding.codec, "ignore").encode("ascii", "ignore")
            if narrow.translate(None, _CONTROLS) == narrow:
                return encoding
    return None
