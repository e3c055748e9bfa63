"""The text of a scope's files, as UTF-8 in runs of whole lines, whatever they were saved as."""

from __future__ import annotations

import errno
import os

from casper_core.errors import Failure
from casper_core.system.encodings import UTF_8
from casper_core.system.text import to_bytes
from casper_files.read.textfile import BLOCK, TextFile
from casper_files.search.pattern import LONGEST_REQUIRED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from casper_core.system.encodings import Encoding
    from casper_files.search.pattern import Pattern
    from casper_files.search.scope import Scope

    # A file's path, some of its lines, and the name of the encoding that they were in, unless that is UTF-8.
    Passage = tuple[str, bytes, str | None]

_FLAGS = os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY
_LONGEST_PASSAGE = 256 << 20
_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")
_PACKED = (".gz", ".tgz", ".bz2", ".xz", ".zst", ".zip")
_NOT_CONTROLS = bytes(set(range(256)) - {*range(1, 7), *range(14, 26)})


class Contents:
    """The reader of one search's files. `encoding` is the caller's word on what they are in."""

    def __init__(self, scope: Scope, pattern: Pattern, encoding: Encoding | None) -> None:
        self.searched = 0  # how many files
        self.met_binary = False
        self.packed: list[str] = []  # the binary files that are named as compressed files are
        self._scope = scope
        self._pattern = pattern
        self._encoding = encoding

    def require_text(self, path: str) -> None:
        """Fail unless the file can be searched."""
        with self._open(path) as file:
            if not _is_searchable(file):
                raise Failure(f"{file.name} is a binary file, and grep searches text; {_how_to_search(file)}")

    def how_to_search(self, path: str) -> str | None:
        """Advice on a binary file, if it can still be read."""
        try:
            with self._open(path) as file:
                return _how_to_search(file)
        except (Failure, OSError):
            return None

    def passages(self, path: str, wanted: Callable[[bytes], bool] | None = None) -> Iterator[Passage]:
        """The file's text, which is none if it is binary. The scope is told if it cannot be read.

        With `wanted`, a file may be left out if that is false for each piece of it.
        Any text of up to LONGEST_REQUIRED bytes is whole in one of those.
        """
        try:
            if (descriptor := self._descriptor(path)) is None:
                return
            try:
                head = os.read(descriptor, BLOCK)
                marked = self._encoding or head.startswith(_MARKS)
                if not marked and 0 not in head and not path.endswith(_PACKED):
                    self.searched += 1
                    if not wanted or _is_wanted(descriptor, head, wanted):
                        yield from self._plain(path, _blocks(descriptor, head))
                elif not marked and is_plainly_binary(head):
                    self._pass_over(path)
                else:
                    yield from self._decoded(path)
            finally:
                os.close(descriptor)
        except (Failure, OSError) as error:
            self._scope.skip(path, error)

    def _descriptor(self, path: str) -> int | None:
        """The open file, unless it is a link that is not to be followed."""
        try:
            return os.open(self._scope.root + path, _FLAGS | os.O_NOFOLLOW)
        except OSError as error:
            if error.errno != errno.ELOOP:
                raise
        return os.open(self._scope.root + path, _FLAGS) if self._scope.may_follow(path) else None

    def _plain(self, path: str, blocks: Iterator[bytes]) -> Iterator[Passage]:
        """The quick way, for a file that looks like UTF-8. Nearly all do, and are."""
        file = None
        try:
            for lines in self._lines(blocks):
                # Guessing a code page is slow, and needless for text that cannot match in any.
                if lines.isascii() or _is_utf_8(lines) or not self._pattern.could_match(lines):
                    yield path, lines, None
                else:
                    file = file or self._open(path)
                    yield _redecoded(path, file, lines)
        finally:
            if file:
                file.__exit__()

    def _decoded(self, path: str) -> Iterator[Passage]:
        with self._open(path) as file:
            if not _is_searchable(file):
                self._pass_over(path)
                return
            self.searched += 1
            for lines in self._lines(map(to_bytes, file.blocks(file.start))):
                yield _redecoded(path, file, lines) if self._pattern.could_match(lines) else (path, lines, None)

    def _lines(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Runs of whole lines, each ending in a line feed. For a multiline pattern, the whole text as it ends."""
        held: list[bytes] = []
        size, divided, multiline = 0, False, self._pattern.multiline
        for block in blocks:
            if not multiline and (end := block.rfind(b"\n") + 1):
                yield self._without_returns(b"".join([*held, block[:end]]))
                held, size, divided, block = [], 0, True, block[end:]
            held.append(block)
            if (size := size + len(block)) > _LONGEST_PASSAGE:
                raise Failure(f"{'it is' if multiline else 'it has a line of'} over 256 MB, which is too much to match")
        if size:
            rest = b"".join(held)
            held.clear()
            if self._pattern.crlf and not divided and 10 not in rest:  # as `cat` does, for a file with no line feed
                rest = rest.replace(b"\r", b"\n")
            yield self._without_returns(rest if multiline or rest.endswith(b"\n") else rest + b"\n")

    def _without_returns(self, text: bytes) -> bytes:
        return text.replace(b"\r\n", b"\n") if self._pattern.crlf and 13 in text else text

    def _open(self, path: str) -> TextFile:
        return TextFile(self._scope.root + path, self._scope.shown(path), self._encoding)

    def _pass_over(self, path: str) -> None:
        self.met_binary = True
        if path.endswith(_PACKED):
            self.packed.append(path)


def is_plainly_binary(head: bytes) -> bool:
    """Whether a glance shows that a file with no byte order mark is not searchable, as it does for most that are not.

    Three zeros in a row rule out UTF-16, and a control character rules out a log with stray zeros.
    """
    start = head[:512]
    return b"\0\0\0" in start and bool(start.translate(None, _NOT_CONTROLS))


def _is_wanted(descriptor: int, piece: bytes, wanted: Callable[[bytes], bool]) -> bool:
    start = 0
    while not wanted(piece):
        end = start + len(piece)
        start = max(end - LONGEST_REQUIRED, 0)
        piece = os.pread(descriptor, BLOCK + LONGEST_REQUIRED, start)
        if start + len(piece) <= end:
            return False
    return True


def _blocks(descriptor: int, block: bytes) -> Iterator[bytes]:
    while block:
        yield block
        block = os.read(descriptor, BLOCK)


def _is_utf_8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _redecoded(path: str, file: TextFile, lines: bytes) -> Passage:
    text, encoding = file.redecode(lines.decode(errors="surrogateescape"))
    data = to_bytes(text)
    if encoding.western:  # a log may mix such lines with lines of UTF-8
        data = b"\n".join(
            old if _is_utf_8(old) else new for old, new in zip(lines.split(b"\n"), data.split(b"\n"), strict=True)
        )
    return path, data, None if encoding.name == UTF_8.name else encoding.name


def _is_searchable(file: TextFile) -> bool:
    from casper_core.system.media import unpacker

    return file.searchable and not (file.binary and unpacker(file.head))  # a small archive may have no zero byte


def _how_to_search(file: TextFile) -> str:
    from shlex import quote

    from casper_core.system.media import unpacker

    name = quote("./" + file.name if file.name.startswith("-") else file.name)
    if file.head.startswith(b"%PDF-"):
        return f"use `shell` with `pdftotext {name} - | grep -n PATTERN`"
    if command := unpacker(file.head):
        return f"use `shell` with `{command} {name} | grep -an PATTERN`"
    return "use `shell` with `grep -a`"
