"""Strings that may hold bytes which are not UTF-8, as surrogates, and their lines."""


def to_bytes(text: str) -> bytes:
    """`text` as UTF-8, with its surrogates turned back into the bytes that they stand for."""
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


def ending_of(line: str) -> str:
    """The CRLF or LF that ends `line`, or nothing."""
    if line.endswith("\r\n"):
        return "\r\n"
    return "\n" if line.endswith("\n") else ""


def without_ending(line: str) -> str:
    return line.removesuffix(ending_of(line))


def indent_of(line: str) -> str:
    """The spaces and tabs that `line` starts with."""
    return line[: len(line) - len(line.lstrip(" \t"))]


def ending_at(string: str, position: int) -> str:
    """The ending of the line at `position`, or of the one before it if it has none. LF if no line has one."""
    feed = string.find("\n", position)
    if feed < 0:
        feed = string.rfind("\n")
    return "\r\n" if feed > 0 and string[feed - 1] == "\r" else "\n"


def count_lines(string: str) -> int:
    """How many lines `split_lines` would give."""
    return string.count("\n") + (bool(string) and not string.endswith("\n"))
