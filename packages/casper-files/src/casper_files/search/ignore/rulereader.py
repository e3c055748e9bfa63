"""Reads the files that ignore rules come from."""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_core.system.opening import open_regular

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_files.search.ignore.ignorefile import IgnoreFile

_MOST_BYTES = 256 << 20


class RuleReader:
    """The reader of one search's ignore files. `skip` is told of each that cannot be read."""

    def __init__(self, skip: Callable[[str, object], None]) -> None:
        self._skip = skip

    def parse(self, directory: str, paths: list[str]) -> list[IgnoreFile]:
        """Those of the ignore files that have any rule."""
        if not (texts := [os.fsdecode(data) for path in paths if (data := self.read(path))]):
            return []
        from casper_files.search.ignore.ignorefile import IgnoreFile

        return [file for text in texts if (file := IgnoreFile(text, directory))]

    def read(self, path: str) -> bytes:
        """The bytes of a file, or none if it is missing or cannot be read."""
        if not os.path.exists(path) or os.path.isdir(path):
            return b""
        try:
            descriptor, status = open_regular(path, path)
            with open(descriptor, "rb") as file:
                return file.read(min(status.st_size, _MOST_BYTES))
        except (Failure, OSError) as error:
            if os.path.isfile(path):
                self._skip(path, error)
            elif os.path.realpath(path) != os.devnull:
                self._skip(path, "it is a pipe or a device, so it gives no rules")
            return b""
