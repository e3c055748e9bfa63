"""git's objects, which are never deleted and are kept by hard link; and its index, which changes without meaning to."""

from __future__ import annotations

import os
import stat

from casper_core.errors import Failure
from casper_files.change.commit.disk import write_changes
from casper_files.change.commit.nodes import Change, Node, alike, ancestors
from casper_files.change.commit.project import Project
from casper_files.change.commit.store import Damaged, Stored
from casper_jail.names import COPIES
from casper_jail.paths import beneath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from casper_core.call import Call

_PACKED = ("pack", "idx", "rev", "bitmap", "mtimes")  # each ends with its own checksum
_AT_ONCE = 4 << 20


def is_own(path: str, directories: Sequence[str] = ()) -> bool:
    """Whether `path` is in a git directory: one that is named like it, or one of `directories`."""
    return ".git/" in path or beneath(path, directories)


def is_kept_object(node: Node | None) -> bool:
    return bool(node and isinstance(node.contents, Stored) and is_object_name(node.contents.digest))


def is_object_name(digest: str) -> bool:
    return "-" in digest


def is_object(path: str, directories: Sequence[str] = ()) -> bool:
    if "/objects/" not in path or not is_own(path, directories):
        return False
    above, folder, name = path.rsplit("/", 2)
    if not above.endswith("/objects"):
        return False
    if folder == "pack":
        return name.startswith("pack-") and name.rpartition(".")[2] in _PACKED
    return len(folder) == 2 and len(name) in (38, 62) and not (folder + name).strip("0123456789abcdef")


def is_passing(path: str, directories: Sequence[str]) -> bool:
    """Whether it is a file of a git that is at work. Restored, a lock would stop every later one."""
    name = path.rpartition("/")[2]
    passing = name.endswith(".lock") or name.startswith(("tmp_obj_", "tmp_pack_", "tmp_idx_", ".tmp-", COPIES))
    return passing and is_own(path, directories)


def object_name(path: str, status: os.stat_result) -> str:
    """What the store calls an object."""
    return "-".join([*path.rsplit("/", 2)[1:], str(status.st_ino), str(status.st_size)])


def keep_object(project: Project, path: str, directory: int, name: str) -> os.stat_result | None:
    """Keep the object `path`, which is in the open `directory`, unless it is no longer what `name` was made from.

    No jail can link to the store, so this runs outside. It follows no link.
    """
    kept, own = f"{project.folder}/objects/{os.path.basename(name)}", os.path.basename(path)
    try:
        descriptor = os.open(own, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=directory)
    except OSError:
        return None
    with open(descriptor, "rb") as file:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode) or object_name(path, status) != name:
            return None
        if not os.path.lexists(kept):
            try:
                os.link(f"/proc/self/fd/{descriptor}", kept, src_dir_fd=descriptor)  # only then does it follow the link
            except OSError:  # another file system, or another user's file
                with open(f"{project.folder}/objects/.draft", "wb") as draft:
                    draft.writelines(iter(lambda: file.read(_AT_ONCE), b""))
                os.rename(draft.name, kept)
        return os.fstat(descriptor)


def restore_objects(call: Call, made: list[Change], directories: dict[str, Node]) -> list[str]:
    """Put back the objects that are missing or spoilt, with the `directories` above them. Return their paths."""
    changes, lost = {}, []
    for change in made:
        path, before = change.path, change.before
        if not before or not isinstance(before.contents, Stored) or not _has_a_place(path):
            continue
        if _is_sound(path, _read(path)):
            if os.lstat(path).st_mode != before.mode:
                os.chmod(path, stat.S_IMODE(before.mode))
            continue
        kept = _KeptObject(call, before.contents.key, before.contents.digest, before.size)
        if not _is_sound(path, kept.pieces()):
            lost.append(path)
            continue
        changes[path] = Change(path, None, before.with_data(kept))
        for up in ancestors(path):
            if up in changes or os.path.isdir(up):
                break
            changes[up] = Change(up, None, directories.get(up) or Node(stat.S_IFDIR | 0o777))
    if lost:
        call.note(
            f"(the history's copies of {len(lost):,} of git's objects are damaged; `git fsck` names what is missing)"
        )
    try:
        write_changes(list(changes.values()))
    except OSError as error:
        raise Failure(f"cannot write {error.filename}: {error.strerror}") from None
    return [path for path, change in changes.items() if change.affects_file]


def _has_a_place(path: str) -> bool:
    """Whether no file or link stands where one of its directories belongs."""
    nearest = next(up for up in ancestors(path) if os.path.lexists(up))
    return os.path.isdir(nearest) and os.path.realpath(nearest) == nearest and not os.path.isdir(path)


class _KeptObject(Stored):
    def pieces(self) -> Iterator[bytes]:
        for offset in range(0, self.size, _AT_ONCE):
            yield self._call.unconfined(read_object, self.key, self.digest, offset)


def read_object(call: Call, key: str, name: str, offset: int) -> bytes:
    try:
        with open(f"{Project(key).folder}/objects/{os.path.basename(name)}", "rb", 0) as file:
            return os.pread(file.fileno(), _AT_ONCE, offset)
    except OSError:
        return b""


def _read(path: str) -> Iterator[bytes]:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            yield from iter(lambda: file.read(_AT_ONCE) or b"", b"")
    except OSError:
        return


def _is_sound(path: str, pieces: Iterable[bytes]) -> bool:
    """Whether these are the bytes of the object `path`, by git's own checksums. A hard link is no proof of that."""
    import hashlib
    import zlib

    folder, name = path.rsplit("/", 2)[1:]
    expected = name.removeprefix("pack-").partition(".")[0] if folder == "pack" else folder + name
    digest = hashlib.sha256() if len(expected) == 64 else hashlib.sha1(usedforsecurity=False)
    if folder == "pack":
        tail = b""
        for piece in pieces:
            tail += piece
            digest.update(tail[: -digest.digest_size])
            tail = tail[-digest.digest_size :]
        return digest.digest() == tail
    inflater = zlib.decompressobj()
    try:
        for piece in pieces:
            while piece and not inflater.eof:
                digest.update(inflater.decompress(piece, _AT_ONCE))
                piece = inflater.unconsumed_tail
        digest.update(inflater.flush())
    except zlib.error:
        return False
    return inflater.eof and not inflater.unused_data and digest.hexdigest() == expected


def equivalent(path: str, found: Node | None, meant: Node | None) -> bool:
    """Whether they are alike, or are two indexes of which one is the other refreshed, as by `git status`."""
    if alike(found, meant):
        return True
    if not (found and meant and path.endswith("/index") and found.kind == meant.kind == stat.S_IFREG):
        return False
    try:
        return _staged(found.data) == _staged(meant.data)
    except (Damaged, ValueError, IndexError):
        return False


def _staged(index: bytes) -> list[bytes]:
    """Each entry's mode, object, flags and name, without the times and sizes that git caches."""
    import hashlib

    if index[:4] != b"DIRC":
        raise ValueError("not an index")
    size = 32 if index[-32:] in (bytes(32), hashlib.sha256(index[:-32]).digest()) else 20
    found, position, padded = [], 12, index[7] < 4
    for _ in range(int.from_bytes(index[8:12])):
        name = position + 42 + size
        name += 2 if index[name - 2] & 0x40 else 0  # it has more flags
        end = index.index(0, name + 1)
        found.append(index[position + 24 : position + 28] + index[position + 40 : end])
        position = position + (end - position + 8 & ~7) if padded else end + 1
    if index.startswith(b"link", position):  # the rest is in a shared index
        found.append(index[position : position + 8 + int.from_bytes(index[position + 4 : position + 8])])
    return found
