"""The text of a scope's files, as UTF-8 in runs of whole lines, whatever they were saved as."""

from __future__ import annotations

import errno
import os
import re

from casper_core.errors import Failure
from casper_core.system.encodings import UTF_8, declared, is_utf_8
from casper_core.system.text import to_bytes
from casper_files.read.textfile import BLOCK, TextFile
from casper_files.search.expression.sieve import LONGEST_REQUIRED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator, Iterable, Iterator

    from casper_core.system.encodings import Encoding
    from casper_files.search.pattern import Pattern
    from casper_files.search.scope import Scope

_FLAGS = os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY
_LONGEST_PASSAGE = 256 << 20
_LARGE = 8 << 20  # a file that repays a ripgrep of its own
_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")
_PACKED = (".gz", ".tgz", ".bz2", ".xz", ".zst", ".zip")
_CONTROL = re.compile(rb"[\x01-\x06\x0e-\x19]")


class Passage:
    """Whole lines of the file at `path`. Unless they follow on from its last passage, `number` is that of the first.

    Lines that have yet to be decoded come with the `head` of their file. Others are UTF-8, and were in `encoding`.
    """

    __slots__ = ("data", "encoding", "head", "number", "path")

    def __init__(self, path: str, data: bytes, number: int = 0, encoding: str | None = None, head: bytes = b"") -> None:
        self.path = path
        self.data = data
        self.number = number
        self.encoding = encoding
        self.head = head

    def part(self, data: bytes, encoding: str | None) -> Passage:
        return Passage(self.path, data, 0, encoding)


class Contents:
    """The reader of one search's files.

    `encoding` is the caller's word on what they are in, and `context` the lines wanted before and after a match.
    """

    def __init__(
        self, scope: Scope, pattern: Pattern, encoding: Encoding | None, context: tuple[int, int] = (0, 0)
    ) -> None:
        self.searched = 0  # how many files
        self.met_binary = False
        self.packed: list[str] = []  # the binary files that are named as compressed files are
        self.guessed: set[str] = set()  # the files whose encoding was
        self.context = context
        self._scope = scope
        self._pattern = pattern
        self._encoding = encoding
        self._excerpts: dict[str, list[tuple[int, bytes]] | None] = {}  # of large files, kept for the second pass
        self._directory: dict[str, int] = {}  # that of the last file, open
        self._decoding: dict[str, TextFile] = {}  # the last file that was, which remembers its guess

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

    def passages(self, path: str, wanted: Callable[[bytes], bool], counting: bool = False) -> Iterator[Passage]:
        """The file's text, which is none if it is binary. The scope is told if it cannot be read.

        A file may be left out if `wanted` is false for each piece of it. Any text of up to LONGEST_REQUIRED bytes is
        whole in one of those. Lines that neither match nor are context may be left out too. When `counting` they may
        be so without a new `number`, and the file may start again at line 1.
        """
        try:
            if (descriptor := self._descriptor(path)) is None:
                return
            try:
                head = os.read(descriptor, BLOCK)
                marked = self._encoding or head.startswith(_MARKS)
                if not marked and 0 not in head and not path.endswith(_PACKED):
                    self.searched += 1
                    size = os.fstat(descriptor).st_size if len(head) == BLOCK else 0
                    if size >= _LARGE and (yield from self._narrowed(path, descriptor, head, counting)):
                        return
                    if _is_wanted(descriptor, head, wanted):
                        for index, lines in enumerate(self._lines(_blocks(descriptor, head))):
                            yield Passage(path, lines, int(not index), head=head)
                elif not marked and is_plainly_binary(head):
                    self._pass_over(path)
                else:
                    yield from self._decoded(path)
            finally:
                os.close(descriptor)
        except (Failure, OSError) as error:
            self._scope.skip(path, error)

    def decode(self, passage: Passage) -> Passage:
        """The passage in UTF-8, as nearly all are already. A guess is slow, so it is put off until a line may match."""
        path, data = passage.path, passage.data
        if not passage.head or data.isascii() or (is_utf_8(data) and not _declares_code_page(passage.head)):
            return passage
        try:
            if path not in self._decoding:
                self.close()
                self._decoding[path] = self._open(path)
            return self._redecoded(self._decoding[path], passage)
        except (Failure, OSError) as error:
            self._scope.skip(path, error)
            return Passage(path, b"")

    def close(self) -> None:
        self._leave_directory()
        while self._decoding:
            self._decoding.popitem()[1].__exit__()

    def _leave_directory(self) -> None:
        while self._directory:
            os.close(self._directory.popitem()[1])

    def _descriptor(self, path: str) -> int | None:
        """The open file, unless it is a link that is not to be followed."""
        directory, _, name = path.rpartition("/")
        if directory not in self._directory:  # files come in order, so the kernel need not walk each one's whole path
            self._leave_directory()
            self._directory[directory] = os.open(self._scope.root + directory, os.O_PATH | os.O_DIRECTORY)
        try:
            return os.open(name, _FLAGS | os.O_NOFOLLOW, dir_fd=self._directory[directory])
        except OSError as error:
            if error.errno != errno.ELOOP:
                raise
        return os.open(self._scope.root + path, _FLAGS) if self._scope.may_follow(path) else None

    def _narrowed(self, path: str, descriptor: int, head: bytes, counting: bool) -> Generator[Passage, None, bool]:
        """What ripgrep leaves of a large file, and whether that was all. The file must prove to be plain UTF-8."""
        from casper_files.search import large, ripgrep

        lines = head[: head.rfind(b"\n") + 1]
        if self._pattern.multiline or not lines or not is_utf_8(lines) or _declares_code_page(head):
            return False
        try:
            if path not in self._excerpts:
                self._excerpts[path] = large.excerpts(self._pattern, descriptor, *self.context)
            if (runs := self._excerpts[path]) is not None and all(is_utf_8(lines) for _, lines in runs):
                for number, lines in runs or [(1, b"")]:
                    yield Passage(path, self._without_returns(lines), number)
                return True
            if runs is None and counting:
                for lines in self._lines(ripgrep.narrow_file(self._pattern.call, self._pattern.tree, descriptor)):
                    if not is_utf_8(lines):
                        raise ripgrep.Refused
                    yield Passage(path, lines)
                return True
        except ripgrep.Refused:
            pass
        os.lseek(descriptor, len(head), os.SEEK_SET)
        return False

    def _decoded(self, path: str) -> Iterator[Passage]:
        with self._open(path) as file:
            if not _is_searchable(file):
                self._pass_over(path)
                return
            self.searched += 1
            all_matter = self._pattern.multiline or any(self.context)
            for lines in self._lines(map(to_bytes, file.blocks(file.start))):
                passage = Passage(path, lines)
                yield self._redecoded(file, passage) if all_matter or self._pattern.could_match(lines) else passage

    def _redecoded(self, file: TextFile, passage: Passage) -> Passage:
        text, encoding = file.redecode(passage.data.decode(errors="surrogateescape"))
        data = to_bytes(text)
        if encoding.western and not encoding.declared:  # a log may mix such lines with lines of UTF-8
            pairs = zip(passage.data.split(b"\n"), data.split(b"\n"), strict=True)
            data = b"\n".join(old if is_utf_8(old) else new for old, new in pairs)
        if encoding.guessed:
            self.guessed.add(passage.path)
        return Passage(passage.path, data, passage.number, None if encoding.name == UTF_8.name else encoding.name)

    def _lines(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Runs of whole lines, each ending in a line feed. For a multiline pattern, the last ends as the file does."""
        held: list[bytes] = []
        size, divided = 0, False
        for block in blocks:
            if end := block.rfind(b"\n") + 1:
                yield self._without_returns(b"".join([*held, memoryview(block)[:end]]) if size else block[:end])
                held, size, divided, block = [], 0, True, block[end:]
            held.append(block)
            if (size := size + len(block)) > _LONGEST_PASSAGE:
                raise Failure("it has a line of over 256 MB, which is too much to match")
        if size:
            rest = b"".join(held)
            held.clear()
            if self._pattern.crlf and not divided:  # as `cat` does, for a file with no line feed
                rest = rest.replace(b"\r", b"\n")
            yield self._without_returns(rest if self._pattern.multiline or rest.endswith(b"\n") else rest + b"\n")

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
    return head.find(b"\0\0\0", 0, 512) >= 0 and bool(_CONTROL.search(head, 0, 512))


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


def _declares_code_page(head: bytes) -> bool:
    return bool((encoding := declared(head)) and encoding.code_page)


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
