"""An importer for casper's own modules, which saves an eighth of Python's start-up on every call.

A call imports some thirty small modules, and the general machinery spends longer finding each than running it. This
goes straight to the cached bytecode. Where that is missing or stale it finds nothing, and the usual import renews it.
"""

from __future__ import annotations

import marshal
import os
import sys

from casper_core.system import cpython

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

_OURS = "casper_"
_FORMAT = cpython.bytecode_format()
_HEADER_BYTES = 16


class BytecodeImporter:
    """A finder for `sys.meta_path`, and the loader of what it finds."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not _FORMAT or not name.startswith(_OURS):
            return None
        magic, new_spec = _FORMAT
        directory = path[0] if path else next((top for top in sys.path if os.access(f"{top}/{name}", os.F_OK)), "")
        stem = name.rpartition(".")[2]
        if not directory.startswith("/"):
            return None
        if not (code := path and _bytecode(directory, stem, magic)):
            directory, stem = f"{directory}/{stem}", "__init__"
            if not (code := _bytecode(directory, stem, magic)):
                return None
        spec = new_spec(name, self, loader_state=code)  # type: ignore[arg-type]  # a Loader in all but name
        spec.origin = f"{directory}/{stem}.py"
        spec.submodule_search_locations = [directory] if stem == "__init__" else None
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """None, which asks for an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        spec = module.__spec__
        assert spec
        module.__file__ = spec.origin
        exec(marshal.loads(spec.loader_state), vars(module))


def _bytecode(directory: str, stem: str, magic: bytes) -> bytes | None:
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
    stamp = ((int(source.st_mtime) & 0xFFFFFFFF) << 32 | (source.st_size & 0xFFFFFFFF) << 64).to_bytes(12, "little")
    return cached[_HEADER_BYTES:] if cached[:_HEADER_BYTES] == magic + stamp else None
