"""CPython's private names. Only this module and `casper_jail.cpython` use one.

Each stands in for a public module that is slow to import, and gives way to the public one where it is missing or has
changed shape. Those that a plain call does not need are imported on first use.
"""

from __future__ import annotations

import os
import sys

__all__ = [
    "bytecode_format",
    "json_encoder",
    "json_scanner",
    "load_extension",
    "new_lock",
    "signal",
    "start_thread",
    "thread_id",
]

# What a private name raises once it has gone, or takes other arguments.
_CHANGED = (ImportError, AttributeError, KeyError, TypeError)

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from threading import Lock as new_lock
    from threading import get_ident as thread_id
    from typing import Any
else:
    try:
        import _signal as signal  # `signal` imports enum

        signal.getsignal(signal.SIGINT)
        _ = signal.signal, signal.setitimer, signal.pthread_sigmask, signal.set_wakeup_fd, signal.SIG_DFL
    except _CHANGED:
        import signal

    try:
        from _thread import allocate_lock as new_lock  # `threading` imports functools and collections
        from _thread import get_ident as thread_id

        _ = new_lock().acquire, thread_id()
    except _CHANGED:
        from threading import Lock as new_lock
        from threading import get_ident as thread_id


def start_thread(work: Callable[[], object]) -> None:
    """Run `work` on a new thread, which the process does not wait for."""
    try:
        __import__("_thread").start_new_thread(work, ())
    except _CHANGED:
        import threading

        threading.Thread(target=work, daemon=True).start()


class _ScannerOptions:
    def __getattr__(self, hook: str) -> None:
        """No other hooks, whichever this version of Python asks for."""


def json_scanner(**options: Any) -> Callable[[str, int], tuple[Any, int]]:
    """A function from a text and an index to the JSON value there and its end. `options` are JSONDecoder's."""
    context = _ScannerOptions()
    vars(context).update(options, parse_int=int)
    try:
        scan: Callable[[str, int], tuple[Any, int]] = __import__("_json").make_scanner(context)
        if scan(" [1]", 1) == ([1], 4):
            return scan
    except _CHANGED:
        pass
    import json

    return json.JSONDecoder(**options).raw_decode


def json_encoder(default: Callable[[object], object]) -> Callable[[object], str]:
    """A function from a value to compact JSON, without NaN. `default` is JSONEncoder's."""
    try:
        c = __import__("_json")
        pieces = c.make_encoder(None, default, c.encode_basestring, None, ":", ",", False, False, False)
        if "".join(pieces({"b": 1, "a": "é"}, 0)) == '{"b":1,"a":"é"}':
            return lambda value: "".join(pieces(value, 0))
    except _CHANGED:
        pass
    import json

    return json.JSONEncoder(
        ensure_ascii=False, check_circular=False, allow_nan=False, separators=(",", ":"), default=default
    ).encode


def bytecode_format() -> tuple[bytes, type[ModuleSpec]] | None:
    """`importlib.util.MAGIC_NUMBER` and the class ModuleSpec, without importing importlib. None if they have moved."""
    try:
        spec = sys.modules["_frozen_importlib"].ModuleSpec
        spec("trial", None, loader_state=b"")
        return b"" + sys.modules["_frozen_importlib_external"].MAGIC_NUMBER, spec
    except _CHANGED:
        return None


def load_extension(name: str, package: ModuleSpec | None) -> Any:
    """The C extension `name` of `package`, loaded without the package's `__init__`, `collections` or `functools`.

    It sees light stand-ins for those two while it initialises. If it needs more, the ordinary import takes over.
    """
    if name not in sys.modules and package and package.origin:
        try:
            return _load_alone(name, type(package), os.path.dirname(package.origin))
        except _CHANGED:
            pass
    __import__(name)
    return sys.modules[name]


def _load_alone(name: str, spec: type[ModuleSpec], directory: str) -> Any:
    imp, abc = __import__("_imp"), sys.modules["_collections_abc"]
    stand_ins = {
        "__builtin__": sys.modules["builtins"],  # tried first, for Python 2, in a search of the whole path
        "collections": _module("collections", abc=abc),
        "collections.abc": abc,
        "functools": _module("functools", wraps=lambda function: __import__("functools").wraps(function)),
    }
    stand_ins = {key: module for key, module in stand_ins.items() if key not in sys.modules}
    origin = f"{directory}/{name.rpartition('.')[2]}{imp.extension_suffixes()[0]}"
    sys.modules.update(stand_ins)
    try:
        module = imp.create_dynamic(spec(name, None, origin=origin))
        imp.exec_dynamic(module)
    finally:
        for key in (*stand_ins, name):
            sys.modules.pop(key, None)
    return module


def _module(name: str, **members: object) -> Any:
    module = type(sys)(name)
    vars(module).update(members)
    return module
