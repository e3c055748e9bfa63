"""One Lua state, bounded in time and memory, and its way to the primitives."""

from __future__ import annotations

import os

from casper_core.errors import Failure
from casper_core.lua import bytecode
from casper_core.lua.alarm import Alarm, Overdue, Timer
from casper_core.lua.binding import lua54
from casper_core.lua.primitives import invoke
from casper_core.lua.values import Values
from casper_core.manifest import resolve
from casper_core.system import storage
from casper_core.system.text import to_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, NoReturn

    from casper_core.call import Call
    from casper_core.manifest import Primitive


class Limits:
    """The time and the bytes of memory that one run of Lua may use."""

    def __init__(self, cpu_seconds: float, wall_seconds: float, memory: int) -> None:
        self.cpu_seconds = cpu_seconds  # of Lua's own, without primitives
        self.wall_seconds = wall_seconds
        self.memory = memory


LOADING = Limits(cpu_seconds=1, wall_seconds=10, memory=128 << 20)
RUNNING = Limits(cpu_seconds=5, wall_seconds=600, memory=512 << 20)

_PRELUDE = f"{os.path.dirname(__file__)}/prelude.lua"


def _as_lua(source: bytes) -> bytes:
    """A file's text in UTF-8, with any `#!` line made a comment."""
    if not source.isascii() or 0 in source:
        from casper_core.system.encodings import decode

        source = to_bytes(decode(source))
    return b"-- " + source if source[:1] == b"#" else source


def _no_attributes(target: object, name: object, writing: bool) -> NoReturn:
    raise AttributeError("Lua cannot reach into Python")


def _invoke_named(call: Call, target: str, values: list[object]) -> object:
    return invoke(resolve(target), call, values)


def _make_grant(call: Call, path: str) -> None:
    """Create the writable path that `path` needs, if it is missing. Only a jail that is entered later can hold it."""
    if call.policy and (call.policy.withheld or not all(map(os.path.lexists, call.policy.writable))):
        from casper_jail.placeholder import make_grant_for

        make_grant_for(call.policy, call.absolute(path))
        call.leave_jail()


class Interpreter:
    """A Lua state with the `casper.*` API."""

    def __init__(self, primitives: Mapping[str, Primitive], call: Call) -> None:
        self.alarm = Alarm()
        self.muted = False
        self._primitives = primitives
        self._paths: list[str] = []
        self._loaded_bytes = 0
        self._runtime = lua54.LuaRuntime(
            encoding=None,
            register_eval=False,
            register_builtins=False,
            attribute_filter=_no_attributes,
            unpack_returned_tuples=True,
            max_memory=0,
        )
        # Lua's own seed is the time and an address, which two forks of one process share.
        self._runtime.globals()[b"math"][b"randomseed"](int.from_bytes(os.urandom(7)))
        names = self._runtime.table_from([name.encode() for name in primitives])
        # Taken before the prelude hides them from declarations.
        self._load, self._dump = self._runtime.globals()[b"load"], self._runtime.globals()[b"string"][b"dump"]
        source = storage.read(_PRELUDE)
        code = self._bytecode(source, _PRELUDE, b"=casper") or source
        self.prelude = self._load(code, b"=casper")(self._primitive, names, self._print)
        self.values = Values(self._runtime, self.prelude, self._expose)
        self.serve(call)

    def serve(self, call: Call) -> None:
        """Make `call` the one that primitives act for."""
        self.call = call
        settings = call.settings
        output_bytes = min(settings.output_bytes, 1 << 53)
        flags = settings.paint, settings.compact, settings.jailed, settings.standard
        self.prelude[b"set_call"](to_bytes(call.cwd), output_bytes, *flags)

    def compile(self, source: bytes, path: str, cache: bool = False) -> Any:
        """A Lua function from text as editors save it. `cache` is for the large files that load on every call."""
        self._paths.append(path)
        code = self._bytecode(source, path, to_bytes(f"@{path}")) if cache else None
        chunk, why = self.prelude[b"compile"](code or _as_lua(source), to_bytes(path), b"b" if code else b"t")
        if not chunk:
            raise Failure(self.with_full_path(why))
        return chunk

    def run(self, function: object, *args: object, limits: Limits = RUNNING) -> Any:
        """What a Lua function returns for Python's `args`, still as a Lua value. A raise is a Failure."""
        arguments = [self.values.to_lua(argument) for argument in args]
        self.alarm.timer = Timer(limits.cpu_seconds, lambda: self._wall_seconds(limits))
        if limits is LOADING:  # what one file keeps is not charged to the next, or to a call
            self._loaded_bytes = self._runtime.get_memory_used()
        self._runtime.set_max_memory(self._loaded_bytes + limits.memory)
        try:
            ok, value = self.prelude[b"run"](limits.cpu_seconds, function, *arguments)
        except lua54.LuaError as error:
            ok, value = False, to_bytes(str(error) or "not enough memory")
        finally:
            self._runtime.set_max_memory(0)
            self.alarm.timer = None
        if ok:
            return value
        why = self.with_full_path(value)
        if ok is None:
            raise Overdue(why)
        raise Failure(f"{why} (Lua may use {limits.memory >> 20} MiB)" if why == "not enough memory" else why)

    def with_full_path(self, message: object) -> str:
        """An error message of Lua's with its file name in full. Lua shortens a long one to `...tail`."""
        text = str(self.values.from_lua(message))
        if text.startswith("..."):
            tail, colon, rest = text[3:].partition(":")
            return next((path + colon + rest for path in self._paths if path.endswith(tail)), text)
        return text

    def _wall_seconds(self, limits: Limits) -> float:
        if self.call.changing:  # giving up now would leave half a change
            return float("inf")
        # Only a tool may extend its time by waiting: a file that waits while it loads would hold up every call.
        return limits.wall_seconds + (self.call.longest_wait if limits is RUNNING else 0)

    def _bytecode(self, source: bytes, path: str, name: bytes) -> bytes | None:
        """`source` compiled, by way of the cache. None if it does not compile, or there is no cache."""
        code = bytecode.recall(path, source)
        if code and lua54.lua_type(self._load(code, name, b"b")):  # another build of Lua may have made it
            return code
        if not bytecode.can_keep() or not lua54.lua_type(chunk := self._load(_as_lua(source), name, b"t")):
            return None
        bytecode.keep(path, source, code := bytes(self._dump(chunk)))
        return code

    def _print(self, data: bytes) -> None:
        if not self.muted:
            from casper_core.system import stderr

            stderr.write(data)

    def _expose(self, function: Callable[..., object]) -> object:
        def run(values: list[object]) -> object:
            return invoke(function, self.call, values)

        return self.prelude[b"expose"](lambda _, *args: self._call_python(function.__name__, run, args))

    def _primitive(self, name: bytes, *args: object) -> tuple[object, ...]:
        return self._call_python(f"casper.{name.decode()}", lambda values: self._invoke(name.decode(), values), args)

    def _invoke(self, name: str, values: list[object]) -> object:
        primitive, call = self._primitives[name], self.call
        if primitive.refused:
            call.require_unjailed(primitive.refused)
        function = resolve(primitive.target)
        try:
            if call.settings.jailed and primitive.glances:
                from casper_core.process.glance import glance

                result = glance(call, _invoke_named, primitive.target, values)
            elif call.settings.jailed and not primitive.outside:
                from casper_core.process.confined import confined

                if primitive.creates and values and isinstance(values[0], str):
                    _make_grant(call, values[0])
                result = confined(call, _invoke_named, primitive.target, values)
            else:
                result = invoke(function, call, values)
            call.changed |= call.changing
            return result
        finally:
            call.changing = False

    def _call_python(
        self, name: str, run: Callable[[list[object]], object], args: tuple[object, ...]
    ) -> tuple[object, ...]:
        """Call a Python function for Lua: `true, results…`, or `false, why` for the prelude to raise.

        An exception must not travel through Lua.
        """
        if timer := self.alarm.timer:
            timer.pause()
        limit = self._runtime.get_max_memory()
        self._runtime.set_max_memory(0)  # Lua cannot unwind through Python's frames
        try:
            try:
                result = run([self.values.from_lua(argument) for argument in args])
            except Failure as error:
                result = None, str(error)
            except OSError as error:
                result = None, f"{error.filename}: {error.strerror}" if error.filename else str(error)
            return True, *map(self.values.to_lua, result if isinstance(result, tuple) else (result,))
        except ValueError as error:
            if name == "casper.json.encode":  # its contract is nil for any value, even one that cannot cross
                return True, None, to_bytes(str(error))
            return False, to_bytes(f"{name}: {error}")
        except BaseException as error:
            return False, to_bytes(f"{name}: {type(error).__name__}: {error}")
        finally:
            self._runtime.set_max_memory(limit)
            if timer:
                timer.resume()
