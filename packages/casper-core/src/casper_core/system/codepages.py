"""The encodings beyond Unicode's: finding one by its name, and guessing one from some bytes.

Only a file that is not UTF-8, or a call that names an encoding, loads this module.

chardet alone misreads a fifth of short Western samples, so Western text stands unless another code page leads clearly.
The margins are the smallest that keep Western text, chosen on translations from Debian's message catalogues and on
model-written Western samples. cchardet and charset-normalizer misread more, and chardetng-py lacks wheels. A file over
16 MiB is judged by its start, or by the part that is shown.
"""

from __future__ import annotations

import codecs
import io
import re

from casper_core.errors import Failure

# The code pages that a guess can give, with their names for people. Each name leads back to its codec, so `Shift-JIS`
# is Windows' superset of it, as in browsers. Rarer ones would win by chance more often than by right.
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
_LATIN = {"cp1250", "iso8859-2", "cp1254", "cp1257"}
_SUPERSETS = {"shift_jis": "cp932", "big5": "cp950", "euc_kr": "cp949"}
_CHARDET_NAMES = {"cp950": "big5hkscs", "euc_jp": "euc_jis_2004"}  # it has a model only for these relatives
_NAMES = {
    **_GUESSED,
    "latin-1": "Latin-1",
    **{f"utf-{bits}-{end}": f"UTF-{bits}{end.upper()}" for bits in (16, 32) for end in ("le", "be")},
}
_NOT_FOR_FILES = {"charmap", "idna", "punycode", "raw-unicode-escape", "undefined", "unicode-escape", "utf-7"}

_WORD = re.compile(rb"(?:[\x80-\xff][0-~]?|[A-Za-z])+")  # the second byte of a Shift-JIS character may be `\`
_IN_LATIN_WORDS = re.compile(rb"(?i)(?<=[a-z])[\x80-\xff]|[\x80-\xff](?=[a-z])")  # the `łę` of `błędy`
_IN_OTHER_WORDS = re.compile(rb"[\x80-\xff]{2,}")  # `да`, but not the `à` of `già`, which Windows-1251 reads as `а`
_MOST_WORDS = 5000
_MOST_BYTES = 1 << 16  # of one line
_LEAD = 100  # the most ASCII to keep at the start of a line, which may be minified
_ASCII = bytes(range(0x80))
_NOT_C1 = _ASCII + bytes(range(0xA0, 0x100))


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


def guess(data: bytes) -> str:
    """The codec of the likeliest code page for `data`, which is not UTF-8."""
    import chardet

    sample = _sample(data)
    candidates = {_CHARDET_NAMES.get(codec, codec): codec for codec in _GUESSED}
    ranking = chardet.detect_all(
        sample, ignore_threshold=True, compat_names=False, include_encodings=[*candidates, "utf-8"]
    )
    scores = {candidates[row["encoding"]]: row["confidence"] for row in ranking if row["encoding"] in candidates}
    # A few letters say little: alone, chardet takes `già` for Baltic and `5 µm` for Thai. So Western text gives way
    # only to a lead, and a larger one for fewer different letters. docs/reading.md says how the figures were chosen.
    for codec, score in scores.items():
        lead = score - 1.3 * scores.get("cp1252", 0)
        letters, least = (_IN_LATIN_WORDS, 0) if codec in _LATIN else (_IN_OTHER_WORDS, 0.14)
        if lead > least and lead * len(set(b"".join(letters.findall(sample)))) > 0.2:
            return codec
    disputed = data.translate(None, _NOT_C1)  # the two differ only where Latin-1 has control codes
    return "cp1252" if disputed and "\ufffd" not in disputed.decode("cp1252", "replace") else "latin-1"


def _sample(data: bytes) -> bytes:
    """The words of the first lines that are not UTF-8, each once, lest `<td class="name">` drown out the names."""
    words: list[bytes] = []
    for line in io.BytesIO(data):
        if not line.isascii() and line.decode("utf-8", "ignore").encode() != line:
            start = max(len(line) - len(line.lstrip(_ASCII)) - _LEAD, 0)
            words += _WORD.findall(line, start, start + _MOST_BYTES)
            if not line.endswith(b"\n") or len(line) > start + _MOST_BYTES:
                return b" ".join(dict.fromkeys(words))  # half of a character is forgiven only at the very end
            if len(words) > _MOST_WORDS:
                break
    return b" ".join(dict.fromkeys(words)) + b"\n"
