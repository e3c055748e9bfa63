"""New text that stands in for text which the caller did not send, or never saw."""

from __future__ import annotations

from casper_core.errors import Failure

_LONGEST_LINE = 160
_OPENERS = ("#", "//", "/*", "{/*", "<!--", "--", ";", "%", "(", "[", "<", "...", "…", "{#")
# With an ellipsis, one of these is enough: `// ... existing code ...`.
_WORDS = ("rest", "remaining", "remainder", "existing", "unchanged", "same", "previous", "other", "omitted", "original")
# These need none: `# rest of the file stays the same`.
_PHRASES = (
    *(f"rest of {article}{noun}" for article in ("", "the ") for noun in ("code", "file", "class", "function")),
    *(f"{noun} unchanged" for noun in ("code", "remains", "remain", "functions", "methods", "rest", "else")),
    "omitted for brevity",
    "existing code here",
    "keep existing code",
    "same as before",
)


def require_whole(old: str, new: str, name: str) -> None:
    """Fail if `new` is certainly a copy of what casper showed of `old` with something left out."""
    for line in new.split("\n") if "continue with offset=" in new or " bytes dropped, of " in new else ():
        if _is_own_marker(line := line.strip()) and line not in old:
            raise Failure(
                f"{name} was not changed: the line {line!r} is casper's note of text that it left out, and that text "
                "would be lost. Read the rest, or use `edit`, or `write` with `force`"
            )
    if name.endswith(".ipynb") and new.startswith("[cell ") and old.lstrip().startswith("{"):
        raise Failure(f"{name} was not changed: those are its cells as `cat` shows them, and it is JSON. Use `edit`")
    if "\ufffd" in new and "\ufffd" not in old and any("\udc80" <= character <= "\udcff" for character in set(old)):
        raise Failure(
            f"{name} was not changed: it has bytes that are not text, and the U+FFFD that `cat` shows for them would "
            "take their place. Use `edit`, or `write` with `force`"
        )


def require_no_stand_in(old: str, new: str, name: str) -> None:
    """Fail if `new`, which replaces `old`, seems to stand in for some of it."""
    if doubt := _doubt(old, new):
        raise Failure(f"{name} was not changed: {doubt}. Send the real text; or if this is meant, set `force`")


def warnings(old: str, new: str, name: str) -> list[str]:
    """The same as a note, for text that is not the model's."""
    return [f"(warning: in {name}, {doubt}. If so, call `undo`)"] if (doubt := _doubt(old, new)) else []


def _doubt(old: str, new: str) -> str:
    if new.startswith("1\t") and "\n2\t" in new and not old.startswith("1\t"):
        return "the new text seems to have the line numbers of `cat` in it"
    shrinks = len(new) < len(old)
    lines = (line.strip() for line in new.split("\n") if len(line) < _LONGEST_LINE)
    suspects = [line for line in lines if line.startswith(_OPENERS) and _stands_in(line, shrinks)]
    known = {line.strip() for line in old.split("\n")} if suspects else set()
    return next(
        (f"{line!r} seems to stand for old text, which it would replace" for line in suspects if line not in known), ""
    )


def _stands_in(line: str, shrinks: bool) -> bool:
    words = "".join(character if character.isalpha() else " " for character in line.lower()).split()
    if "..." in line or "…" in line:
        if not words:  # `# ...`, but not Python's `...`
            return shrinks and line != "..."
        is_code = line.startswith(("(", "[", "...")) and len(words) < 3 and " " not in line  # as in `...rest,`
        if not is_code and any(word in _WORDS for word in words):
            return True
    sentence = " ".join(words)
    return any(phrase in sentence for phrase in _PHRASES) and len(words) <= 9


def _is_own_marker(line: str) -> bool:
    """Such as `(lines 1 to 2000 of a file of 2500 lines; continue with offset=2001)`."""
    if line.startswith("(line") and line.endswith(")"):
        return line.partition("continue with offset=")[2][:1].isdigit()
    return line.startswith("… ") and line[2:3].isdigit() and " bytes dropped, of " in line and line.endswith(" …")
