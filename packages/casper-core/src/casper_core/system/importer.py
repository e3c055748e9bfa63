"""A shorter way to import casper's own modules, which saves an eighth of Python's start-up on every call.

A call imports some thirty small modules, and the general machinery spends longer finding each than running it. This
goes straight to the cached bytecode. Where that is missing or stale it steps aside, and the usual import renews it.
"""

from __future__ import annotations

import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

_OURS = ("casper_cli.", "casper_core.")
_MAGIC = sys.modules["_frozen_importlib_external"].MAGIC_NUMBER
_HEADER_BYTES = 16


class BytecodeImporter:
    """Both the finder and the loader."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not path or not name.startswith(_OURS):
            return None
        directory, stem = path[0], name.rpartition(".")[2]
        if not (code := _bytecode(directory, stem)):
            directory, stem = f"{directory}/{stem}", "__init__"
            if not (code := _bytecode(directory, stem)):
                return None
        spec: ModuleSpec = sys.modules["_frozen_importlib"].ModuleSpec(name, self, loader_state=code)
        spec.origin = f"{directory}/{stem}.py"
        spec.submodule_search_locations = [directory] if stem == "__init__" else None
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """The usual kind."""

    def exec_module(self, module: ModuleType) -> None:
        spec = module.__spec__
        assert spec
        module.__file__ = spec.origin
        exec(marshal.loads(spec.loader_state), vars(module))


def _bytecode(directory: str, stem: str) -> bytes | None:
    try:
        source = os.stat(f"{directory}/{stem}.py")
        fd = os.open(f"{directory}/__pycache__/{stem}.{sys.implementation.cache_tag}.pyc", os.O_RDONLY)
    except OSError:
        return None
    try:
        cached = os.read(fd, os.fstat(fd).st_size)
    finally:
        os.close(fd)
    # As PEP 552 has it: no flags, then the time and size of the source that it was made from.
    stamp = b"".join(
        (number & 0xFFFFFFFF).to_bytes(4, "little") for number in (0, int(source.st_mtime), source.st_size)
    )
    return cached[_HEADER_BYTES:] if cached[:_HEADER_BYTES] == _MAGIC + stamp else None
