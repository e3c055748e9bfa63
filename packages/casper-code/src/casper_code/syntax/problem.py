"""What a check finds."""

Problem = tuple[int, str]  # a line, and what is wrong there


def line_at(source: bytes, offset: int) -> int:
    return source.count(b"\n", 0, offset) + 1
