"""ripgrep, as a quick way to rule lines out. It is given text on its standard input, and never a path."""

from __future__ import annotations

import os
import re

from casper_core.errors import Failure
from casper_core.process.programs import find_program
from casper_files.search.child import Child
from casper_files.search.expression import sieve
from casper_files.search.expression.tree import Invalid
from casper_jail.paths import beneath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_core.call import Call
    from casper_files.search.expression.tree import Group

_OPTIONS = ["--no-config", "--color=never", "--text", "--encoding=none"]
_PIECE = 1 << 20


class Refused(Exception):
    """ripgrep is missing, did not take the pattern, or did not run to the end."""


def narrow(call: Call, tree: Group, texts: list[bytes]) -> list[bytes]:
    """The lines of each text that may match. All end in a line feed."""
    mark = os.urandom(12).hex()
    line = f"{mark}\n".encode()
    given = [part for text in texts for part in (text, line)]
    found = _filter(call, given, "-e", sieve.for_ripgrep(tree), "-e", mark).split(line)
    if len(found) != len(texts) + 1:
        raise Refused
    return found[:-1]


def narrow_file(call: Call, tree: Group, descriptor: int, *options: str) -> Iterator[bytes]:
    """What ripgrep prints of the lines of a file that may match, in pieces. It moves the descriptor."""
    try:
        os.lseek(descriptor, 0, os.SEEK_SET)
        child = Child(call, _argv(call, *options, "-e", sieve.for_ripgrep(tree)), descriptor)
    except (OSError, ValueError, Failure):
        raise Refused from None
    with child:
        yield from iter(lambda: child.pipe.read(_PIECE), b"")
        if child.wait() not in (0, 1):
            raise Refused


def members(call: Call, name: str) -> str:
    """The characters of a Unicode property such as `{Greek}`, as a set lists them. Python has no such tables."""
    from array import array

    codes = array("I", range(1, 0xD800)) + array("I", range(0xE000, 0x110000))
    everything = codes.tobytes().decode("utf-32").encode()
    try:
        runs = _filter(call, [everything], "--null-data", "--only-matching", "-e", rf"\p{name}+").decode().split("\0")
    except Refused:
        raise Invalid(r"\p{…} needs ripgrep, and a class that it knows") from None
    # NUL ends each run, so it goes with the control character after it.
    return "".join(f"{re.escape(run[0].replace(chr(1), chr(0)))}-{re.escape(run[-1])}" for run in runs if run)


def _filter(call: Call, given: list[bytes], *options: str) -> bytes:
    try:
        with Child(call, _argv(call, *options)) as child:
            child.feed(given)
            if child.wait() in (0, 1):
                return child.output()
    except (OSError, ValueError, Failure):
        pass
    raise Refused


def _argv(call: Call, *options: str) -> list[str]:
    """A relative directory on PATH, or one that a jailed command can write, would run whatever is called `rg` there."""
    program = find_program("rg", ":".join(filter(os.path.isabs, os.environ.get("PATH", "").split(":"))) or "/dev/null")
    if not program or (call.policy and beneath(os.path.realpath(program), call.policy.untrusted)):
        raise Refused
    return [program, *_OPTIONS, *options, "-"]
