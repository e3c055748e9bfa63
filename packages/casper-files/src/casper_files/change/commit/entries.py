"""Changes as the journal and the history store them: one line of JSON, then each path's contents before and after."""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_core.system import jsontext
from casper_files.change.commit.nodes import Change, Node

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import NotRequired, TypedDict

    from casper_core.call import Call

    class StoredNode(TypedDict):
        """A `Node` without its data, of which `size` bytes follow the header."""

        mode: int
        size: int
        owner: list[int] | None  # user and group
        xattrs: dict[str, str]  # values in hexadecimal
        inode: str
        stored: NotRequired[tuple[str, str, int]]  # in their place: the key of a store, a digest and a size
        doubted: NotRequired[bool]


MOST_INLINE = 128 << 10  # of one file's contents, in the history


def contents(changes: list[Change]) -> list[bytes]:
    nodes = (node for change in changes for node in (change.before, change.after) if node)
    return [node.contents for node in nodes if isinstance(node.contents, bytes)]


def encode(header: Mapping[str, object], changes: list[Change]) -> list[bytes]:
    """The pieces of an entry, whose header gains the field `changes`."""
    stored = [{"path": c.path, "before": _store(c.before), "after": _store(c.after)} for c in changes]
    # backslashreplace spells a byte that is not UTF-8 as the JSON escape that reads back as that byte.
    line = jsontext.dumps({**header, "changes": stored}).encode(errors="backslashreplace")
    return [line + b"\n", *contents(changes)]


def require_own(call: Call, pieces: list[bytes]) -> None:
    """Fail unless an entry names the jail that wrote it. It is replayed there, so a fork must not choose another."""
    if call.policy:
        line, end, _ = pieces[0].partition(b"\n")
        if not end or jsontext.dumps(jsontext.loads(line)["policy"]) != jsontext.dumps(call.policy.record()):
            raise Failure("an entry must name the jail that it was made in")


def decode(call: Call, entry: bytes) -> list[Change]:
    """The changes in a whole entry. One that is damaged raises ValueError."""
    position = entry.index(b"\n") + 1

    def load(fields: StoredNode | None) -> Node | None:
        nonlocal position
        if fields is None:
            return None
        start, position = position, position + fields["size"]
        if position > len(entry):
            raise ValueError("cut short")
        xattrs = {name: bytes.fromhex(value) for name, value in fields["xattrs"].items()}
        owner = (fields["owner"][0], fields["owner"][1]) if fields["owner"] else None
        node = Node(fields["mode"], entry[start:position], owner, xattrs, fields["inode"])
        if "stored" in fields:
            from casper_files.change.commit.store import Stored

            node.contents = Stored(call, *fields["stored"])
        node.doubted = fields.get("doubted", False)
        return node

    try:
        stored = jsontext.loads(entry[:position])["changes"]
        return [Change(change["path"], load(change["before"]), load(change["after"])) for change in stored]
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError("damaged") from error


def open_private(path: str, flags: int) -> int:
    """An `opener` for a file that only its owner may read."""
    return os.open(path, flags, 0o600)


def _store(node: Node | None) -> StoredNode | None:
    if node is None:
        return None
    xattrs = {name: value.hex() for name, value in node.xattrs.items()}
    owner = list(node.owner) if node.owner else None
    fields: StoredNode = {"mode": node.mode, "size": node.size, "owner": owner, "xattrs": xattrs, "inode": node.inode}
    if not isinstance(held := node.contents, bytes):
        fields["size"], fields["stored"] = 0, (held.key, held.digest, held.size)
    if node.doubted:
        fields["doubted"] = True
    return fields
