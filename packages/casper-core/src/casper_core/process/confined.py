"""Running Python inside the jail: in a fork that has entered it, while this process stays outside and serves it.

A check of a path followed by an open is not enough, since a command can swap a link between the two.

The parent does not trust the fork. It serves only the requests in a fixed table, as a call in the fork's own jail, and
raises only the errors in another.
"""

from __future__ import annotations

import os

from casper_core.call import Call
from casper_core.errors import Failure
from casper_core.manifest import resolve
from casper_core.process.fork import Fork
from casper_core.system import lockfile
from casper_core.system.cpython import signal
from casper_core.system.signals import HeldSignals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from casper_core.process.channel import Channel
    from casper_jail.policy import Policy

    T = TypeVar("T")
    # ("ask", request, args), ("value", value) or ("error", kind, args)
    Message = tuple[Any, ...]

_ERRORS = {"failure": Failure, "system": OSError, "value": ValueError, "other": RuntimeError}


def confined(call: Call, function: Callable[..., T], *args: object, policy: Policy | None = None) -> T:
    """`function(call, *args)`, run inside `policy` or else the call's own jail. Its result is plain data.

    The fork dies with casper. But once it has begun to change files, a signal goes to it first, and takes effect here
    when it has ended.
    """
    if Call.ask_parent and policy:
        raise RuntimeError("one jail cannot be entered from another")
    if Call.ask_parent or not (policy := policy or call.policy):
        return function(call, *args)
    from casper_jail import entering

    def start(prepare: Callable[[], object]) -> int:
        def before_entering() -> None:
            prepare()
            lockfile.keep_open()

        return entering.Fork(policy, programs=False).start(before_entering)

    outcome = _serve(call, policy, Fork(lambda parent: _work(call, policy, parent, function, args), start))
    if not outcome and call.changing:
        raise Failure(
            "the process that was changing the files was killed. The next call finishes the change or rolls it back, "
            "so look at them again"
        )
    result: T = _unpack(outcome)
    return result


def _work(call: Call, policy: Policy, parent: Channel, function: Callable[..., object], args: Message) -> None:
    """The fork's side."""

    def ask_parent(function: Callable[..., object], args: tuple[object, ...]) -> object:
        parent.send(("ask", _request_for(call, function), args))
        return _unpack(parent.take())

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if callable(signal.getsignal(number)):  # a door's handler is for its own process
            signal.signal(number, signal.SIG_DFL)
    Call.ask_parent = ask_parent
    call.enter_fork(policy)
    outcome = _attempt(lambda: function(call, *args))
    if call.notes:
        call.unconfined(_add_notes, call.notes)
    _reply(parent, outcome)


def _serve(call: Call, policy: Policy, fork: Fork) -> Any:
    """Do what the fork asks until it gives its outcome, or dies. Then collect it."""
    signals, own = None, call.act_in(policy)
    try:
        while (message := fork.take()) and message[0] == "ask":
            answer = _attempt(lambda: _grant(call, *message[1:]))
            if call.changing and not signals:
                signals = _PassedSignals(fork.pid).__enter__()
            _reply(fork, answer)
        return message
    finally:
        call.act_in(own)
        os.kill(fork.pid, signal.SIGKILL)  # before a held signal takes effect, and while the id is still its own
        if signals:
            signals.__exit__()
        fork.reap()


class _PassedSignals(HeldSignals):
    """Held signals that also go to the fork `pid`, which then finishes its change or takes it back."""

    def __init__(self, pid: int) -> None:
        super().__init__()
        self._pid = pid

    def catch(self, number: int, _frame: object) -> None:
        self.received.append(number)
        os.kill(self._pid, number)


def _add_notes(call: Call, notes: list[str]) -> None:
    for note in notes:
        call.note(str(note))


_OWN_REQUESTS: dict[str, Callable[..., object]] = {
    "call.may_wait": Call.may_wait,
    "call.notes": _add_notes,
    "call.will_change": Call.will_change,
}


def _request_for(call: Call, function: Callable[..., object]) -> str:
    wanted = (function, f"{function.__module__}:{function.__name__}")
    for name, target in (*_OWN_REQUESTS.items(), *call.manifest.requests.items()):
        if target in wanted:
            return name
    raise RuntimeError(f"no manifest lists {wanted[1]} among its requests")


def _grant(call: Call, request: str, args: tuple[object, ...]) -> object:
    if request in _OWN_REQUESTS:
        return _OWN_REQUESTS[request](call, *args)
    if request not in call.manifest.requests:
        raise Failure(f"a jailed process may not ask for {request!r}")
    return resolve(call.manifest.requests[request])(call, *args)


def _attempt(action: Callable[[], object]) -> Message:
    """The message for what `action` returns or raises."""
    try:
        return "value", action()
    except BaseException as error:
        kind = next((name for name, known in _ERRORS.items() if isinstance(error, known)), "other")
        args: tuple[object, ...] = (f"{type(error).__name__}: {error}" if kind == "other" else str(error),)
        if kind == "system" and isinstance(error, OSError) and error.errno is not None:
            args = error.errno, error.strerror, error.filename and str(error.filename)
        return "error", kind, args


def _unpack(message: Message | None) -> Any:
    if not message:
        raise Failure("the process that was doing this inside the jail was killed; try again")
    if message[0] == "error":
        raise _ERRORS.get(message[1], RuntimeError)(*message[2])
    return message[1]


def _reply(channel: Channel, message: Message) -> None:
    try:
        channel.send(message)
    except ValueError as error:  # the value is not plain data
        channel.send(("error", "value", (str(error),)))
