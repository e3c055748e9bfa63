"""Landlock: the kernel's list of the paths that a process, and all that it starts, may open."""

from __future__ import annotations

import errno
import os
import stat

from casper_jail.cpython import bound, libc
from casper_jail.paths import open_exact, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

# The ABI that brings each.
RENAMES, TRUNCATION, TCP, SCOPES, UNIX_SOCKETS, UDP = 2, 3, 4, 6, 9, 10

_EXECUTE, _WRITE_FILE, _READ_FILE, LIST, _TRUNCATE, _CONNECT = 1, 2, 4, 8, 1 << 14, 1 << 16
READ = _EXECUTE | _READ_FILE | LIST
DEVICE = _READ_FILE | _WRITE_FILE | _TRUNCATE | LIST
WRITE = (1 << 14) - 1 | _TRUNCATE | _CONNECT
WITHOUT_SOCKETS = WRITE & ~_CONNECT
_OF_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _CONNECT
_SIGNALS_AND_ABSTRACT_SOCKETS = 3
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_BIND_TCP, _CONNECT_TCP, _BIND_UDP, _SEND_UDP, _PORT = 1, 2, 4, 8, 2
_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.EACCES)


class Ports:
    """The TCP ports that may be connected to, on any host, and whether any may be bound. No UDP may be sent."""

    def __init__(self, connect: Collection[int], bind: bool) -> None:
        self.connect, self.bind = connect, bind


def abi() -> int:
    """The version that this kernel offers, or 0."""
    try:
        return libc("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0


def restrict(
    version: int,
    rules: Iterable[tuple[str, int]],
    ports: Ports | None = None,
    public: tuple[Iterable[str], Iterable[str]] = ((), ()),
) -> None:
    """Leave this process only `rules`: each a real path, and the rights beneath it. A missing path grants nothing.

    `public` are many more directories and files to read, which no command can replace.
    """
    handled = WRITE
    if version < TRUNCATION:
        handled &= ~_TRUNCATE
    if version < UNIX_SOCKETS:
        handled &= ~_CONNECT
    network = 0
    if ports and version >= TCP:
        network = _CONNECT_TCP | _SEND_UDP | (0 if ports.bind else _BIND_TCP | _BIND_UDP)
    if version < UDP:
        network &= _CONNECT_TCP | _BIND_TCP
    attributes = words(handled, network, _SIGNALS_AND_ABSTRACT_SOCKETS if version >= SCOPES else 0)
    ruleset = libc("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for port in ports.connect if ports and network else ():
        libc("syscall", _ADD_RULE, ruleset, _PORT, words(_CONNECT_TCP, port), 0)
    for path, rights in rules:
        try:
            fd = open_exact(path)
        except OSError as error:
            if error.errno in _ABSENT:
                continue
            raise
        is_directory = stat.S_ISDIR(os.fstat(fd).st_mode)
        rule = words(rights & handled & (WRITE if is_directory else _OF_FILES), fd)
        libc("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
        os.close(fd)
    for paths, rights in zip(public, (READ, READ & _OF_FILES), strict=True):
        adders = {}  # each is opened under the same number, so one call serves for all
        for path in paths:
            try:
                fd = os.open(path, os.O_PATH | os.O_NOFOLLOW)
            except OSError:
                continue
            if fd not in adders:
                adders[fd] = bound("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, words(rights, fd), 0)
            adders[fd]()
            os.close(fd)
    libc("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
