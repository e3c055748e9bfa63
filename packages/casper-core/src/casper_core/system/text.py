"""Strings that may hold bytes which are not UTF-8, as surrogates, and their lines."""


def to_bytes(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return clean(text).encode()


def clean(text: str) -> str:
    """`text` with U+FFFD for whatever is not a character."""
    if text.isascii():
        return text
    try:
        return text.encode(errors="surrogateescape").decode(errors="replace")
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def split_lines(string: str) -> list[str]:
    """Lines with their endings. Unlike `str.splitlines`, only a line feed ends one."""
    if not any(other in string for other in "\v\f\x1c\x1d\x1e\x85\u2028\u2029") and (
        "\r" not in string or string.count("\r") == string.count("\r\n")
    ):
        return string.splitlines(keepends=True)
    *ended, last = string.split("\n")
    return [line + "\n" for line in ended] + ([last] if last else [])
