"""New contents for a file, in the encoding and the line endings that it has."""

from __future__ import annotations

from casper_core.system.text import ending_at, ending_of, split_lines, without_ending
from casper_files.change.text import Text


class Rewrite:
    """`contents` for the file `name`: in place of its text or, with `append`, after it.

    With `raw`, nothing of the file's form is kept. `encoding` is that of the result.
    """

    def __init__(self, contents: str, name: str, append: bool = False, raw: bool = False, encoding: str = "") -> None:
        self.contents = contents
        self.append = append
        self._name = name
        self._raw = raw
        self._encoding = encoding

    def encode(self, data: bytes) -> bytes:
        """The bytes for a file that holds `data`. It sets `old`, which is that as text, and `notes` for the reply."""
        name, contents, notes = self._name, self.contents, []
        appends = self.append and bool(data)
        self.old = Text(data, contents, encoding=self._encoding if appends else "")
        text = Text(b"", raw=True) if self._raw else self.old
        if self._raw or not appends:
            text.convert(self._encoding)
        if not text.binary and "\r\n" in text.string and "\n" in contents and "\r\n" not in contents:
            if appends:
                contents = contents.replace("\n", ending_at(text.string, len(text.string)))
            else:
                contents = _with_endings_of(text.string, contents)
            notes.append(f"kept the CRLF line endings of {name}")
        if appends and not text.binary and text.string[-1:] not in "\r\n" and contents[:1] not in "\r\n":
            notes.append(f"({name} did not end with a line break, so the new text continues its last line)")
        encoded = text.encode(text.string + contents if appends else contents, name)
        self.notes = text.remarks(name) + notes
        return data + encoded if appends and self._raw else encoded

    def check_for_omissions(self) -> None:
        """Fail if the contents seem to stand in for some of the old text."""
        from casper_files.change import omissions

        omissions.require_whole(self.old.string, self.contents, self._name)
        omissions.require_no_stand_in(self.old.string, self.contents, self._name)


def _with_endings_of(old: str, new: str) -> str:
    """`new`, whose lines end in LF, with each line ended as it was in `old`, or as the line that it replaces."""
    if old.count("\r\n") == old.count("\n"):
        return new.replace("\n", "\r\n")

    from casper_files.change.diff.alignment import differences

    a, b = split_lines(old), split_lines(new)
    sources: list[int] = []
    done = 0
    for start, end, new_start, new_end in differences([*map(without_ending, a)], [*map(without_ending, b)]):
        sources += range(done, start)
        sources += (max(min(start + n, end - 1), 0) for n in range(new_end - new_start))
        done = end
    sources += range(done, len(a))
    endings = [ending_of(line) or ending_at(old, len(old)) for line in a]
    return "".join(line.replace("\n", endings[source]) for line, source in zip(b, sources, strict=True))
