"""The encodings beyond Unicode's: finding one by its name, and guessing one from some bytes.

Only text that is not UTF-8, or a call that names an encoding, loads this module.

The guesser is Firefox's, chardetng. Unlike chardet, it is not misled by the ASCII around a comment.
"""

from __future__ import annotations

import codecs

from casper_core.errors import Failure

# The usual code pages, the commoner first, with their names for people. Each name leads back to its codec, so
# `Shift-JIS` is Windows' superset of it, as in browsers.
_GUESSED = {
    "cp1252": "Windows-1252",
    "cp1250": "Windows-1250",
    "iso8859-2": "ISO-8859-2",
    "cp1251": "Windows-1251",
    "koi8-r": "KOI8-R",
    "koi8-u": "KOI8-U",
    "cp866": "CP866",
    "iso8859-5": "ISO-8859-5",
    "cp1253": "Windows-1253",
    "iso8859-7": "ISO-8859-7",
    "cp1254": "Windows-1254",
    "cp1255": "Windows-1255",
    "cp1256": "Windows-1256",
    "cp1257": "Windows-1257",
    "cp874": "CP874",
    "cp932": "Shift-JIS",
    "euc_jp": "EUC-JP",
    "gb18030": "GB18030",
    "cp950": "Big5",
    "cp949": "EUC-KR",
}
_SUPERSETS = {"shift_jis": "cp932", "big5": "cp950", "euc_kr": "cp949"}
_GUESSER_NAMES = {"windows-874": "cp874", "GBK": "gb18030"}
_NAMES = {
    **_GUESSED,
    "latin-1": "Latin-1",
    **{f"utf-{bits}-{end}": f"UTF-{bits}{end.upper()}" for bits in (16, 32) for end in ("le", "be")},
}
_NOT_FOR_FILES = {"charmap", "idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7"}
_SURE_LETTERS = 16  # of 1,229 comments from Django's translations, none that was misread had more than 8


def name_of(codec: str) -> str:
    return _NAMES.get(codec, codec.upper())


def codec_named(name: str) -> str:
    """Python's codec for `name`, which may be copied whole from a reply, as `Shift-JIS, guessed`."""
    try:
        codec = codecs.lookup(name.partition(",")[0].partition(" with ")[0]).name
        if codec not in _NOT_FOR_FILES and "\n".encode(codec):  # base64 and its like refuse a string
            return "latin-1" if codec == "iso8859-1" else _SUPERSETS.get(codec, codec)
    except (LookupError, ValueError):
        pass
    raise Failure(
        f"{name[:60]!r} is not a text encoding that casper knows. "
        "Leave `encoding` out, or give a name such as utf-8, utf-16, windows-1252, koi8-r, shift-jis or gbk"
    )


def guess(data: bytes) -> tuple[str, bool]:
    """The codec of the likeliest code page for `data`, which is not UTF-8, and whether that is sure.

    It is unsure if there are few different letters to go by, or if several code pages read them alike, as with `café`.
    """
    from rs_chardet import detect_rs_enc_name  # type: ignore[import-untyped]

    name = detect_rs_enc_name(data)
    found = codec_named(_GUESSER_NAMES.get(name, name))
    text = data.decode(found, "replace")
    alike = [codec for codec in ("latin-1", *_GUESSED) if data.decode(codec, "replace") == text] or [found]
    rivals = set(alike[1:]) - {"koi8-u"}  # which only adds letters to KOI8-R
    return alike[0], not rivals and sum(not letter.isascii() for letter in set(text)) >= _SURE_LETTERS
