"""One replacement in one text: byte for byte if it can be, else across line endings, else loosely."""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.system.text import ending_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    Span = tuple[int, int]

LISTED = 200
_MOST_ADAPTED = 500_000


class Replaced:
    """The report of one replacement: how many matches, the lines of the first `LISTED`, how a loose one differed."""

    def __init__(self, count: int, lines: list[int], mismatch: str = "") -> None:
        self.count = count
        self.lines = lines
        self.mismatch = mismatch
        self.remark = ""  # anything else to tell the caller


def replace(text: str, old: str, new: str, every: bool, *, exactly: bool, max_size: int) -> tuple[str, Replaced]:
    """`text` with `old` replaced. Failures speak of "the file"."""
    crlf = not exactly and "\r\n" in text
    # An LF in `old` stands for either ending, so a match that is byte for byte may not be the only one.
    across_endings = crlf and "\n" in old and "\r" not in old
    if old in text and not across_endings:
        if crlf and "\r" not in old and "\n" in new and "\r" not in new:
            return _replace_spans(text, lambda overlap: _exact(text, old, overlap), old, new, every, max_size)
        spans = _first(LISTED + 1, _exact(text, old, overlap=not every))
        if len(spans) > 1 and not every:
            raise _ambiguous(text, spans)
        count = text.count(old)
        _require_room(len(text) + count * (len(new) - len(old)), max_size)
        return text.replace(old, new), Replaced(count, lines_of(text, spans))
    if exactly:
        raise Failure("`old` is not in the file, which is binary, so only an exact match would do")

    from casper_files.change.match import loose

    if "\n" in old and next(loose.across_endings(text, old, overlap=False), None):
        return _replace_spans(text, lambda overlap: loose.across_endings(text, old, overlap), old, new, every, max_size)
    return _replace_loosely(text, old, new)


def lines_of(text: str, spans: list[Span]) -> list[int]:
    lines, line, counted = [], 1, 0
    for start, _ in spans[:LISTED]:
        line += text.count("\n", counted, start)
        counted = start
        lines.append(line)
    return lines


def _exact(text: str, old: str, overlap: bool) -> Iterator[Span]:
    start = text.find(old)
    while start >= 0:
        yield start, start + len(old)
        start = text.find(old, start + (1 if overlap else len(old)))


def _first(most: int, spans: Iterable[Span]) -> list[Span]:
    return [span for _, span in zip(range(most), spans, strict=False)]


def _replace_spans(
    text: str, find: Callable[[bool], Iterator[Span]], old: str, new: str, every: bool, max_size: int
) -> tuple[str, Replaced]:
    """Replace matches one at a time, giving each the line endings of its own place."""
    spans = _first((_MOST_ADAPTED if every else LISTED) + 1, find(not every))
    if len(spans) > 1 and not every:
        raise _ambiguous(text, spans)
    if len(spans) > _MOST_ADAPTED:
        raise Failure(f"`old` matches more than {_MOST_ADAPTED:,} times; use `sed` through `shell`")
    _require_room(len(text) + len(spans) * (len(new) - len(old)), max_size)
    parts: list[str] = []
    adapted: dict[tuple[str, str], str] = {}
    done, line_end, ending = 0, -1, "\n"
    for start, end in spans:
        if start > done and text[start - 1 : start + 1] == "\r\n":
            start -= 1  # a line's ending is one thing
        if end > line_end:
            feed = text.find("\n", end)
            line_end, ending = len(text) if feed < 0 else feed, ending_at(text, end)
        found = text[start:end]
        if (found, ending) not in adapted:
            adapted[found, ending] = _adapt_endings(found, old, new, ending)
        parts += text[done:start], adapted[found, ending]
        done = end
    return "".join([*parts, text[done:]]), Replaced(len(spans), lines_of(text, spans))


def _adapt_endings(found: str, old: str, new: str, ending: str) -> str:
    """`new` with the line endings of `found`, the text that `old` matched."""
    if "\n" not in old:
        return new.replace("\n", ending)
    if found == old:
        return new

    from casper_files.change.match.style import edit_script, merge_lines

    return "".join(merge_lines(found, edit_script(old, new), ending))


def _replace_loosely(text: str, old: str, new: str) -> tuple[str, Replaced]:
    from casper_files.change.match import loose
    from casper_files.change.match.nearest import nearest
    from casper_files.change.match.style import merge_span

    spans = _first(LISTED + 1, loose.matches(text, old))
    if not spans:
        already = " (`new` is, so this edit may have been made already)" if len(new) > 8 and new in text else ""
        raise Failure(f"`old` is not in the file{already}. {nearest(text, old)}")
    if len(spans) > 1:
        raise Failure(
            f"`old` is not in the file as written, and with other whitespace or quotes it fits at "
            f"{_listing(text, spans)}. Copy the text exactly, with the lines around it"
        )
    [(start, end)] = spans
    replaced = Replaced(1, lines_of(text, spans), loose.mismatch(text[start:end], old))
    return merge_span(text, start, end, old, new), replaced


def _ambiguous(text: str, spans: list[Span]) -> Failure:
    count = len(spans) if len(spans) <= LISTED else f"more than {LISTED}"
    return Failure(
        f"`old` matches {count} times, at {_listing(text, spans)}. "
        "Include more of the lines around the one you mean, or set `all` to replace them all"
    )


def _listing(text: str, spans: list[Span]) -> str:
    lines = list(dict.fromkeys(lines_of(text, spans)))
    more = " and beyond (`grep` lists them all)" if len(spans) > LISTED else ""
    noun = "lines" if len(lines) > 1 else "line"
    return f"{noun} {', '.join(map(str, lines))}{more}"


def _require_room(size: int, max_size: int) -> None:
    if size > max_size:
        raise Failure(f"the file would grow past the limit of {max_size / (1 << 20):g} MiB")
