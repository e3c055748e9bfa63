"""CPython's private names. No other module of casper uses one.

Each stands in for a public module that is slow to import, and gives way to that module where it is missing.
"""

from __future__ import annotations

import os

__all__ = ["libc", "signal"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from collections.abc import Callable
    from typing import Any
else:
    try:
        import _signal as signal  # `signal` imports enum
    except ImportError:
        import signal


def libc(name: str, *args: int | bytes | None) -> int:
    """Call a function of the C library, as in `libc("prctl", 36, 1, 0, 0, 0)`. A result of -1 raises OSError.

    An int is passed as a long, bytes as a pointer to them (NUL-terminated, for reading only), and None as NULL.
    """
    returns = "l" if name == "syscall" else "i"  # an int's -1, read as a long, may be 4294967295
    try:
        function, long, errno = _private_function(name, returns)
    except (ImportError, AttributeError, TypeError):
        function, long, errno = _public_function(name, returns)
    result: int = function(*[long(arg) if isinstance(arg, int) else arg for arg in args])
    if result == -1:
        code = errno()
        raise OSError(code, os.strerror(code))
    return result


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
