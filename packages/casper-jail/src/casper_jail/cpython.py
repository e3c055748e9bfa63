"""The C library and SHA-256, through CPython's private modules: `ctypes` and `hashlib` are slow to import.

Each gives way to the public module where the private one is missing or has changed shape.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_CLOSE_RANGE = 436
# What a private name raises once it has gone, or takes other arguments.
_CHANGED = (ImportError, AttributeError, KeyError, TypeError)
_functions: dict[str, tuple[Any, Any, Callable[[], int]]] = {}


def libc(name: str, *args: int | bytes | None) -> int:
    """Call a function of the C library, as in `libc("prctl", 36, 1, 0, 0, 0)`. A result of -1 raises OSError.

    An int is passed as a long, bytes as a pointer to them (NUL-terminated, for reading only), and None as NULL.
    """
    return bound(name, *args)()


def close_other_files() -> None:
    """Close all but stdio. `os.closerange` tries each number in a Python built for an old C library, as conda's is."""
    libc("syscall", _CLOSE_RANGE, 3, 2**31 - 1, 0)


def bound(name: str, *args: int | bytes | None) -> Callable[[], int]:
    """That call of `libc`, ready to be made many times."""
    if name not in _functions:
        returns = "l" if name in ("syscall", "strstr") else "i"  # an int's -1, read as a long, may be 4294967295
        try:
            _functions[name] = _private_function(name, returns)
        except _CHANGED:
            _functions[name] = _public_function(name, returns)
    function, long, errno = _functions[name]
    converted = [long(arg) if isinstance(arg, int) else arg for arg in args]

    def call() -> int:
        result: int = function(*converted)
        if result == -1:
            code = errno()
            raise OSError(code, os.strerror(code))
        return result

    return call


def _private_function(name: str, returns: str) -> tuple[Any, Any, Callable[[], int]]:
    """A C function, the type `long` and errno's reader, from the C half of `ctypes`: the rest takes milliseconds."""
    c: Any = __import__("_ctypes")
    long, result = (type("Number", (c._SimpleCData,), {"_type_": code}) for code in ("l", returns))
    kind = type("Function", (c.CFuncPtr,), {"_flags_": c.FUNCFLAG_CDECL | c.FUNCFLAG_USE_ERRNO, "_restype_": result})
    return kind(c.dlsym(c.dlopen(None), name)), long, c.get_errno


def _public_function(name: str, returns: str) -> tuple[Any, Any, Callable[[], int]]:
    import ctypes

    function = ctypes.CDLL(None, use_errno=True)[name]
    function.restype = ctypes.c_long if returns == "l" else ctypes.c_int
    return function, ctypes.c_long, ctypes.get_errno


def sha256(data: bytes) -> str:
    """The digest in hex. `hashlib` loads OpenSSL, a quarter of Python's start-up, which pays off only for much data."""
    if len(data) <= 512 << 10:
        try:
            return str(__import__("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256(data).hexdigest())
        except _CHANGED:
            pass
    import hashlib

    return hashlib.sha256(data).hexdigest()
