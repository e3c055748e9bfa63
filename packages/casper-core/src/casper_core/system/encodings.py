"""Turning bytes into text: by a byte order mark, else as they declare, else as UTF-8, else by a guess."""

from __future__ import annotations

import codecs

from casper_core.errors import Failure


class Encoding:
    """Python's `codec`, the mark `bom` that comes before the text, and a `name` for people.

    It is `declared` if the text itself names it, and `unsure` if it is a guess on too little evidence to write by.
    """

    __slots__ = ("bom", "codec", "declared", "name", "unsure")

    def __init__(self, name: str, codec: str, bom: bytes = b"", declared: bool = False, unsure: bool = False) -> None:
        self.name = name
        self.codec = codec
        self.bom = bom
        self.declared = declared
        self.unsure = unsure

    @property
    def guessed(self) -> bool:
        return self.name.endswith(", guessed")

    @property
    def wide(self) -> bool:
        return self.codec.startswith(("utf-16", "utf-32"))

    @property
    def code_page(self) -> bool:
        return not self.codec.startswith("utf")

    @property
    def western(self) -> bool:
        """Whether it is a code page that often shares a file with UTF-8, and whose text hardly ever passes for that."""
        return self.codec in ("latin-1", "cp1252")


UTF_8 = Encoding("UTF-8", "utf-8")
DAMAGED_UTF_8 = Encoding("UTF-8 with invalid bytes", "utf-8")
UNDECIDED = Encoding("8-bit text", "utf-8")  # what `guess` is for

# UTF-32LE's mark starts with UTF-16LE's, so it is tried first.
_MARKED = (
    Encoding("UTF-8", "utf-8", codecs.BOM_UTF8),
    Encoding("UTF-32LE", "utf-32-le", codecs.BOM_UTF32_LE),
    Encoding("UTF-32BE", "utf-32-be", codecs.BOM_UTF32_BE),
    Encoding("UTF-16LE", "utf-16-le", codecs.BOM_UTF16_LE),
    Encoding("UTF-16BE", "utf-16-be", codecs.BOM_UTF16_BE),
)
_SAMPLE = 8192
_DECLARING = 1024  # how far into a file its declaration may end, as in HTML
_IN_NAMES = b"-_.0123456789abcdefghijklmnopqrstuvwxyz"
_CONTROLS = bytes([*range(7), *range(14, 26), *range(28, 32)])  # not those of terminal logs and DOS text


def decode(data: bytes) -> str:
    """The text of `data`, without its mark. Bytes that are no character become surrogates."""
    encoding = detect(data) or UTF_8
    return data.removeprefix(encoding.bom).decode(encoding.codec, "surrogateescape")


def detect(data: bytes, whole: bool = True, given: Encoding | None = None) -> Encoding | None:
    """The encoding of `data`, or None if it is binary. Unless `whole`, it may stop in the middle of a character.

    `given` takes the place of a declaration or a guess, but not of a mark.
    """
    encoding = evident(data, whole, given)
    return guess(data, whole) if encoding is UNDECIDED else encoding


def evident(data: bytes, whole: bool = True, given: Encoding | None = None) -> Encoding | None:
    """As `detect`, but UNDECIDED where that would guess, which is slow."""
    for encoding in _MARKED:
        if data.startswith(encoding.bom) and _is_text(data, encoding, whole):
            return encoding
    if given:
        return None if "\0" in data.decode(given.codec, "replace") else Encoding(given.name, given.codec)
    if b"\0" in data:
        return _unmarked_utf_16(data, whole)
    if own := declared(data):
        return own
    if _is_text(data, UTF_8, whole):
        return UTF_8
    sample = data[:_SAMPLE]
    if len(sample) - len(sample.translate(None, _CONTROLS)) > 1 + len(sample) // 32:
        return None
    return UNDECIDED


def guess(data: bytes, whole: bool = True) -> Encoding:
    """The likeliest encoding of 8-bit text that is not valid UTF-8."""
    if is_mostly_utf_8(data):
        return DAMAGED_UTF_8

    from casper_core.system import codepages

    data = b"".join(line for line in data.splitlines(True) if not is_utf_8(line))  # a log may mix the two
    if not whole:  # half of a character would rule its code page out, and no character holds a byte below `0`
        data = data.rstrip(bytes(range(ord("0"), 256))) or data
    codec, sure = codepages.guess(data)
    return Encoding(f"{codepages.name_of(codec)}, guessed", codec, unsure=not sure)


def declared(data: bytes) -> Encoding | None:
    """The encoding that 8-bit text names at its start, unless that is unknown or the very name is not written in it."""
    name = _declared_name(data[:_DECLARING].lower())
    if not name or name in ("utf-8", "utf8"):
        return Encoding("UTF-8", "utf-8", declared=True) if name else None

    from casper_core.system import codepages

    try:
        codec = codepages.codec_named(name)
    except Failure:
        return None
    if name.encode(codec) != name.encode():  # .NET writes `utf-16` at the top of XML in UTF-8
        return None
    return Encoding("UTF-8" if codec == "utf-8" else f"{codepages.name_of(codec)}, declared", codec, declared=True)


def _declared_name(start: bytes) -> str:
    """The name in XML's declaration, HTML's `meta`, CSS's `@charset`, or the comment of Python and Ruby."""
    if start.startswith(b"<?xml"):
        places, key = [start.partition(b"?>")[0]], b"encoding"
    elif start.lstrip().startswith((b"<!doctype html", b"<html")):
        places, key = [tag.partition(b">")[0] for tag in start.split(b"<meta")[1:]], b"charset"
    elif start.startswith(b'@charset "'):
        places, key = [start.replace(b" ", b"=", 1)], b"@charset"
    else:
        lines = [line.strip() for line in start.splitlines()[:2]]
        places, key = [line for line in lines if line[:1] == b"#" and lines[0][:1] in b"#"], b"coding"
    for place in places:
        for rest in map(bytes.lstrip, place.split(key)[1:]):
            if rest.startswith((b":", b"=")):
                value = rest[1:].lstrip(b" \t\"'")
                name = value.removesuffix(value.lstrip(_IN_NAMES)).decode()
                return name.removesuffix("-unix").removesuffix("-dos")  # Emacs adds the line ending
    return ""


def named(name: str) -> Encoding | None:
    """The encoding that a call's `encoding` argument names, or None if that is empty."""
    if not name:
        return None

    from casper_core.system import codepages

    codec = codepages.codec_named(name)
    known = {"utf-8": UTF_8, "utf-8-sig": _MARKED[0], "utf-32": _MARKED[1], "utf-16": _MARKED[3]}
    return known.get(codec) or Encoding(codepages.name_of(codec), codec)


def is_utf_8(data: bytes) -> bool:
    return data.isascii() or len(data.decode("utf-8", "ignore").encode()) == len(data)


def is_mostly_utf_8(data: bytes) -> bool:
    """Whether more of the bytes beyond ASCII form UTF-8 than do not, as in `déjà` and one stray byte."""
    valid = len(data.decode("utf-8", "ignore").encode())
    return valid - len(data.decode("ascii", "ignore")) > len(data) - valid


def has_stray_zeros(data: bytes) -> bool:
    """Whether `data` would be text but for some zero bytes, as in a log after a crash."""
    sample = data[:_SAMPLE]
    rest = sample.translate(None, b"\0")
    return len(rest) * 2 > len(sample) and rest.translate(None, _CONTROLS) == rest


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
