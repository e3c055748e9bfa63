"""A project's store, which holds each piece of contents once, under its digest.

Contents are cut into pieces of a fixed size, so a line added to a large log costs one piece. The pieces lie end to end
in one file, and `index` has a record for each. Both only grow, the pieces first, so a kill leaves at most some that
nothing names. The index's first record names that file, which lets `keep_only` replace both with one rename. No piece
is trusted: each is checked against its digest when it is read.
"""

from __future__ import annotations

import os
import sys

from casper_core.errors import Failure
from casper_core.system import storage
from casper_files.change.commit.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator

    from casper_core.call import Call

PIECE = 128 << 10
_DIGITS = 64
_RECORD = 44  # a digest, an offset of 8 bytes and a size of 4
_PIECES_ASKED = 32


class Damaged(Failure):
    """The history lacks contents, or has other bytes in their place."""


class Stored:
    """Contents that are known by their `digest`. They are in the store `key`, if there is one."""

    __slots__ = ("_call", "digest", "key", "size")

    def __init__(self, call: Call, key: str, digest: str, size: int) -> None:
        self._call = call
        self.key = key
        self.digest = digest
        self.size = size

    def pieces(self) -> Iterator[bytes]:
        if not (self.key and self.digest):
            raise Damaged("the history never had these contents")
        names = names_in(self.digest)
        for start in range(0, len(names), _PIECES_ASKED):
            yield from self._call.unconfined(fetch, self.key, names[start : start + _PIECES_ASKED])

    def holds(self, data: bytes) -> bool:
        # The first format of the history has the digest of a whole file, however large.
        return self.digest == (_sha256(data) if len(self.digest) == _DIGITS else cut(data, {}))


def cut(data: bytes, pieces: dict[str, bytes]) -> str:
    """Add the pieces of `data` to `pieces`, and return its digest, which is theirs in a row."""
    if len(data) <= PIECE:
        pieces[name := _sha256(data)] = data
        return name
    expect(len(data))
    return "".join([cut(data[start : start + PIECE], pieces) for start in range(0, len(data), PIECE)])


def names_in(digest: str) -> list[str]:
    return [digest[start : start + _DIGITS] for start in range(0, len(digest), _DIGITS)]


def expect(size: int) -> None:
    """Load OpenSSL if there is enough to hash to pay for that."""
    if size > 512 << 10:
        import hashlib  # noqa: F401


def _sha256(data: bytes) -> str:
    hashlib = sys.modules.get("hashlib")
    return str(hashlib.sha256(data).hexdigest()) if hashlib else storage.sha256(data)


def fetch(call: Call, key: str, names: list[str]) -> list[bytes]:
    for fresh in (False, True):  # another process may have added to the store, or rewritten it
        pieces = list(Store.of(key, fresh).read(names))
        expect(sum(map(len, pieces)))
        if list(map(_sha256, pieces)) == names:
            return pieces
    raise Damaged("the history's copy of a file is damaged")


def lacking(call: Call, key: str, digests: list[str]) -> list[str]:
    """Those of `digests` whose contents could not be read back."""
    expect(len(digests) << 12)
    store = Store.of(key, fresh=True)
    names = list({name: None for digest in digests for name in names_in(digest)})
    bad = {name for name, piece in zip(names, store.read(names), strict=True) if _sha256(piece) != name}
    return [digest for digest in digests if not bad.isdisjoint(names_in(digest))] if bad else []


class Store:
    """The store as its index last stood. Whoever changes it holds the project's lock."""

    _loaded: Store | None = None

    def __init__(self, folder: str) -> None:
        self.index = f"{folder}/index"
        try:
            with open(self.index, "rb") as file:
                records = file.read()
        except FileNotFoundError:
            records = b""
        self._size = len(records) - len(records) % _RECORD
        self._head = records[:_RECORD] if self._size else os.urandom(_RECORD)
        self.contents = _contents_path(folder, self._head)
        self._places = {
            records[at : at + 32].hex(): records[at + 32 : at + _RECORD] for at in range(_RECORD, self._size, _RECORD)
        }

    @classmethod
    def of(cls, key: str, fresh: bool = False) -> Store:
        folder = Project(key).folder
        if not cls._loaded or cls._loaded.index != f"{folder}/index" or (fresh and not cls._loaded._is_current()):
            cls._loaded = cls(folder)
        return cls._loaded

    def _is_current(self) -> bool:
        try:
            with open(self.index, "rb", 0) as file:
                size = os.fstat(file.fileno()).st_size
                return size - size % _RECORD == self._size and (not self._size or file.read(_RECORD) == self._head)
        except FileNotFoundError:
            return not self._size

    def size_of(self, name: str) -> int:
        return int.from_bytes(self._places.get(name, b"")[8:])

    def read(self, names: Iterable[str]) -> Iterator[bytes]:
        """What stands in the place of each piece, unchecked."""
        try:
            with open(self.contents, "rb", 0) as file:
                for name in names:
                    yield self._piece(file.fileno(), name)
        except FileNotFoundError:
            yield from (b"" for _ in names)

    def _piece(self, descriptor: int, name: str) -> bytes:
        try:
            offset = int.from_bytes(self._places[name][:8])
            return os.pread(descriptor, min(self.size_of(name), PIECE), offset)
        except (KeyError, OSError, OverflowError):
            return b""

    def add(self, pieces: Iterable[tuple[str, bytes]]) -> int:
        """Keep those of `pieces` that are not here, and sound. Return by how many bytes the store grew."""
        places = {}
        with open(os.open(self.contents, os.O_RDWR | os.O_CREAT, 0o600), "r+b", 1 << 20) as file:
            start = offset = file.seek(0, os.SEEK_END)
            for name, data in pieces:
                if name not in self._places or self._piece(file.fileno(), name) != data:
                    places[name] = offset.to_bytes(8) + len(data).to_bytes(4)
                    offset += file.write(data)
        records = b"".join([bytes.fromhex(name) + place for name, place in places.items()])
        records = records if self._size else self._head + records
        with open(os.open(self.index, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.seek(self._size)
            file.write(records)
        self._size += len(records)
        self._places |= places
        return offset - start + len(records)

    def tentatively(self) -> _Tentative:
        """A `with` block, after an error in which the store is as large as it was before."""
        return _Tentative([self.index, self.contents])

    def keep_only(self, names: Collection[str]) -> None:
        """Drop every other piece."""
        folder = os.path.dirname(self.index)
        storage.remove(f"{folder}/draft")
        os.mkdir(f"{folder}/draft", 0o700)
        draft, kept = Store(f"{folder}/draft"), [name for name in self._places if name in names]
        try:
            draft.add(zip(kept, self.read(kept), strict=True))
            with open(draft.contents, "rb") as file:
                os.fsync(file.fileno())
            os.rename(draft.contents, contents := _contents_path(folder, draft._head))
            os.rename(draft.index, self.index)
        finally:
            storage.remove(f"{folder}/draft")
            Store._loaded = None
        for name in storage.names(folder):
            if name.startswith("contents-") and f"{folder}/{name}" != contents:
                storage.remove(f"{folder}/{name}")


class _Tentative:
    def __init__(self, paths: list[str]) -> None:
        self._paths = paths

    def __enter__(self) -> None:
        self._sizes = {path: os.path.getsize(path) if os.path.exists(path) else 0 for path in self._paths}

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind and issubclass(kind, OSError):
            Store._loaded = None
            for path, size in self._sizes.items():
                if not size:
                    storage.remove(path)
                elif os.path.getsize(path) > size:
                    os.truncate(path, size)


def _contents_path(folder: str, head: bytes) -> str:
    return f"{folder}/contents-{head[:8].hex()}"
