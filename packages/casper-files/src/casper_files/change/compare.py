"""`casper.fs.diff`: how one file differs from another."""

from __future__ import annotations

import os

from casper_files.change.commit.nodes import MAX_BYTES, read_file
from casper_files.change.diff.unified import hunks, label
from casper_files.change.text import Text
from casper_files.read.locate import locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call


def compare(call: Call, old: str, new: str, *, max_bytes: int = MAX_BYTES) -> str:
    """A unified diff that gives `old` the contents of `new`. It is empty if they are the same."""
    old_path, new_path = locate(call, old), locate(call, new)
    before, after = read_file(old_path, old, max_bytes).data, read_file(new_path, new, max_bytes).data
    if before == after:
        return ""
    texts = Text(before), Text(after)
    if any(text.binary for text in texts):
        return f"Binary files {old} and {new} differ ({len(before):,} and {len(after):,} bytes)\n"
    wide = any(text.encoding.wide for text in texts)
    body = "" if wide else hunks(before.decode("utf-8", "surrogateescape"), after.decode("utf-8", "surrogateescape"))
    if wide or not _is_unicode(body):
        encodings = f"{old} is {texts[0].encoding.name} and {new} is {texts[1].encoding.name}"
        if not (body := hunks(texts[0].string, texts[1].string)):
            return f"The text is the same, but not the bytes: {encodings}\n"
        call.note(f"{encodings}. The diff is in UTF-8, so `apply` takes it, but `git apply` needs the files converted")
    # Both sides name `old`, since `git apply` changes the second name. It ignores what follows a tab.
    name = _relative(old_path, call.cwd)
    tab = "\t" if " " in name else ""
    return f"--- {label('a/', name)}{tab}\n+++ {label('b/', name)}\t({label('', new)})\n{body}"


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _relative(path: str, directory: str) -> str:
    relative = os.path.relpath(path, directory)
    return os.path.normpath(path) if relative.startswith("../") else relative
