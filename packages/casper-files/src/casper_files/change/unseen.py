"""The guard: a file that has changed since the caller read it is not replaced or deleted whole."""

from __future__ import annotations

import os
import stat

from casper_core.errors import Failure
from casper_files.read import seen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from casper_core.call import Call
    from casper_files.change.commit.nodes import Change, Node


def require_seen(record: seen.Seen | None, node: Node, name: str, way_out: str = "") -> list[str]:
    """Fail if `node` is not the version in the caller's `record`. Return notes on what else it has not seen of it."""
    if not record:
        return []
    if record.digest != seen.digest_of(node.data, node.stamp):
        raise Failure(
            f"{name} has changed since you last read it, and that work would be lost, so nothing was written. "
            f"Read it again with `cat`{way_out}"
        )
    if record.missed:
        raise Failure(
            f"someone else changed {name}, and you have read only part of it since, so nothing was written. "
            f"Read all of it with `cat`, from the top{way_out}"
        )
    if record.lines != seen.WHOLE:
        raise Failure(
            f"you have read only part of {name}, and the rest would be lost, so nothing was written. "
            f"Use `edit`, or read all of it with `cat`{way_out}"
        )
    if record.by_command:
        return [f"(one of your commands had changed {name} since you read it; `undo` brings that version back)"]
    return []


def follow(call: Call, changes: list[Change], known: Collection[str] = (), moves: Sequence[list[str]] = ()) -> None:
    """Bring the caller's records up to date with its own `changes`. It has given the whole of the files `known`.

    A record that was out of date stays so: an edit shows the caller nothing of what someone else has written. Nor
    does a rename, which is one of `moves`, whichever way it went.
    """
    written = [(c, c.after) for c in changes if c.after and c.after.kind == stat.S_IFREG]
    befores = {change.path: change.before for change in changes}
    sources = {new: old for move in moves for old, new in (move[::-1], move) if befores.get(old)}
    records = seen.recall(call, [sources.get(change.path, change.path) for change, _ in written])
    updated = []
    for change, after in written:
        source = sources.get(change.path, change.path)
        record, before = records.get(source), befores[source]
        if change.path in known or (record and not before):
            lines, by_command, missed = seen.WHOLE, False, False
        elif record and before and record.digest == seen.digest_of(before.data, before.stamp):
            lines, by_command, missed = record.lines, record.by_command, record.missed
        else:
            if record and source != change.path:
                record.path = change.path
                updated.append(record)
            continue
        try:
            stamp = seen.stamp_of(os.lstat(change.path))
        except OSError:
            continue
        updated.append(seen.Seen(change.path, (stamp, seen.digest_of(after.data, stamp)), lines, by_command, missed))
    if updated:
        seen.keep(call, updated[: seen.MOST_FILES])
