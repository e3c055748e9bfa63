"""What a body is, whatever its server claims: a page, other text, or neither."""

import re
from email.message import Message

from casper_core.errors import Failure
from casper_core.system import encodings, media

# Servers name the first, and send the second.
_AS_BROWSERS_READ = {"latin-1": "cp1252", "ascii": "cp1252", "gb2312": "gb18030", "gbk": "gb18030"}
_META = re.compile(rb"""<meta\s[^<>]*?charset\s*=\s*["']?(?!utf-16)([\w-]+)""", re.IGNORECASE)
_STARTS_A_PAGE = re.compile(r"\s*<(!doctype html|html|head|body)\b", re.IGNORECASE)
_HAS_MARKUP = re.compile(r"\A\s*<|\A[^{\[]*?</\w+>")


def text_of(body: bytes, headers: Message) -> str | None:
    """None if it is binary."""
    if body.startswith(b"%PDF-"):
        return None
    charset = headers.get_content_charset("")
    if not charset and "html" in headers.get_content_type() and (meta := _META.search(body, 0, 8192)):
        charset = meta[1].decode()
    try:
        given = encodings.named(charset)
    except Failure:
        given = None
    if not (encoding := encodings.detect(body, given=given)):
        return text_of(body.replace(b"\0", b""), headers) if _has_a_few_zeros(body) else None
    codec = _AS_BROWSERS_READ.get(encoding.codec, encoding.codec)
    if codec == "cp1252" and encodings.is_utf_8(body):  # many servers say Latin-1 of everything
        codec = "utf-8"
    return re.sub(r"\r\n?", "\n", body.removeprefix(encoding.bom).decode(codec, "replace"))


def is_page(text: str, headers: Message) -> bool:
    """Servers call JSON and plain text HTML by default, and converting those would change them."""
    if "Content-Type" not in headers:
        return bool(_STARTS_A_PAGE.match(text))
    return "html" in headers.get_content_type() and bool(_HAS_MARKUP.match(text))


def _has_a_few_zeros(body: bytes) -> bool:
    return b"\0" in body and encodings.has_stray_zeros(body) and media.identify(body) == media.UNKNOWN
