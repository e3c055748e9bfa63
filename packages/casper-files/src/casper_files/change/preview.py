"""One file's change as a diff for a person to look at."""

from casper_core.errors import Failure
from casper_files.change.diff.unified import hunks, label
from casper_files.change.text import Text

_PREVIEW_CHARACTERS = 1 << 20


def preview(old_name: str | None, new_name: str | None, old: bytes, new: bytes, encoding: str = "") -> str:
    """A diff for a person to look at: decoded, and cut short if it is huge. A name is None where there is no file."""
    header = f"--- {label('a/', old_name)}\n+++ {label('b/', new_name)}\n"
    before, after = Text(old, encoding=encoding), Text(new, encoding=encoding)
    if before.binary or after.binary:
        return f"{header}Binary contents: {len(old):,} bytes, now {len(new):,}\n"
    try:
        body = hunks(before.string, after.string)
    except Failure as failure:
        return f"{header}Not shown: {failure}\n"
    if len(body) > _PREVIEW_CHARACTERS:
        cut = body.rfind("\n", 0, _PREVIEW_CHARACTERS) + 1
        left_out = body.count("\n", cut)
        body = f"{body[:cut]}… {left_out:,} more lines of this diff are not shown\n"
    return header + body
