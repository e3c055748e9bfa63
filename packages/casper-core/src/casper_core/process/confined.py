"""Running Python inside the jail: in a fork that has entered it, while this process stays outside and serves it.

A check of a path followed by an open is not enough, since a command can swap a link between the two.

The parent does not trust the fork. It serves only the requests in a fixed table, as a call in the fork's own jail, and
raises only the errors in another.
"""

from __future__ import annotations

import gc
import os

from casper_core.call import Call
from casper_core.errors import Failure
from casper_core.manifest import resolve
from casper_core.process.fork import Fork
from casper_core.system.cpython import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from casper_core.process.channel import Channel
    from casper_core.process.fork import Start
    from casper_jail.policy import Policy

    T = TypeVar("T")
    # ("ask", request, args), ("value", value) or ("error", kind, args)
    Message = tuple[Any, ...]
    Job = tuple[Callable[..., object], tuple[object, ...]]

_ERRORS = {"failure": Failure, "system": OSError, "value": ValueError, "other": RuntimeError}


def confined(call: Call, function: Callable[..., T], *args: object, policy: Policy | None = None) -> T:
    """`function(call, *args)`, run inside `policy` or else the call's own jail. Its result is plain data.

    Entering costs a third of Python's start-up, so a call keeps its fork. That serves a function at the top of a
    module, with plain data as arguments. Anything else can only be inherited, and takes a new fork.
    """
    if Call.ask_parent and policy:
        raise RuntimeError("one jail cannot be entered from another")
    if Call.ask_parent or not (policy := policy or call.policy):
        return function(call, *args)
    if (fork := call.fork) and fork.policy is policy and fork.offer(call, function, args):
        call.fork = None  # it is busy, and one of its requests may come here again
    else:
        fork = JailedFork(call, policy, (function, args))
    outcome = None
    try:
        outcome = fork.serve(call)
    finally:
        # A change may have made a file that a new jail would freeze.
        if outcome and call.keeps_fork and policy is call.policy and not call.changing:
            if call.fork:
                call.fork.end()
            call.fork = fork
        else:
            fork.reap()
            if call.changing:
                call.leave_jail()
    if not outcome and call.changing:
        raise Failure(
            "the process that was changing the files was killed. The next call finishes the change or rolls it back, "
            "so look at them again"
        )
    result: T = unpack(outcome)
    return result


class JailedFork(Fork):
    """A fork inside `policy` that runs `first`, if there is one, and then each function that it is offered.

    It dies with casper. But once it has begun to change files, a signal goes to it first, and takes effect here when
    it has finished.
    """

    def __init__(self, call: Call, policy: Policy, first: Job | None = None, start: Start | None = None) -> None:
        self.policy = policy
        self.is_current: Callable[[], bool] | None = None  # asked once, of a fork that was made ahead of its call
        self.outlives = bool(start)  # which then sees to its end, without loading what a lifeline needs
        self._owner = os.getpid()
        # A file that was collected on either side would free a number that the fork is to close, for another's use.
        collecting = gc.isenabled()
        gc.disable()
        try:
            inherited = _descriptors()
            super().__init__(lambda parent: _work(call, policy, parent, first, inherited), start or self._enter)
        finally:
            if collecting:
                gc.enable()

    def _enter(self, prepare: Callable[[], object]) -> int:
        from casper_core.system import lockfile
        from casper_jail import entering

        def before_entering() -> None:
            prepare()
            lockfile.keep_open()

        return entering.Fork(self.policy, programs=False).start(before_entering)

    def end(self) -> None:
        """Reap it, unless this process is itself a fork of its parent."""
        if self._owner == os.getpid():
            self.reap()

    def offer(self, call: Call, function: Callable[..., object], args: Message) -> bool:
        """Have it begin `function`, if it can."""
        name = getattr(function, "__qualname__", "")
        if self._owner != os.getpid() or not name.isidentifier() or self.has_ended():
            return False
        if self.is_current and not self.is_current():
            return False
        self.is_current = None
        state = {key: value for key, value in vars(call).items() if isinstance(value, (str, int, float))}
        try:
            self.send((f"{function.__module__}:{name}", args, state))
        except ValueError:
            return False
        return True

    def serve(self, call: Call) -> Message | None:
        """Do what it asks until it gives its outcome, or dies."""
        signals, own = None, call.act_in(self.policy)
        try:
            while (message := self.take()) and message[0] == "ask":
                answer = _attempt(lambda: _grant(call, *message[1:]))
                if call.changing and not signals:
                    from casper_core.system.signals import HeldSignals

                    signals = HeldSignals(self.pid).__enter__()
                _reply(self, answer)
            return message or None
        finally:
            call.act_in(own)
            if signals:
                os.kill(self.pid, signal.SIGKILL)  # before a held signal takes effect
                signals.__exit__()


def _descriptors() -> list[int]:
    """Those that this process has open, but for the standard three."""
    # The listing's own descriptor is in the listing, and has gone again.
    return [int(fd) for fd in os.listdir("/proc/self/fd") if int(fd) > 2 and os.access(f"/proc/self/fd/{fd}", os.F_OK)]


def _work(call: Call, policy: Policy, parent: Channel, first: Job | None, inherited: list[int]) -> None:
    """The fork's side."""

    def ask_parent(function: Callable[..., object], args: tuple[object, ...]) -> object:
        parent.send(("ask", _request_for(call, function), args))
        return unpack(parent.take())

    def run(action: Callable[[], object]) -> Message:
        call.notes = []
        outcome = _attempt(action)
        if call.notes:
            call.unconfined(_add_notes, call.notes)
        return outcome

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if callable(signal.getsignal(number)):  # a door's handler is for its own process
            signal.signal(number, signal.SIG_DFL)
    gc.freeze()
    gc.enable()
    Call.ask_parent = ask_parent
    call.enter_fork(policy)
    outcome = first and run(lambda: first[0](call, *first[1]))
    for fd in inherited:  # or it would go on holding the parent's locks and pipes
        os.close(fd)
    if outcome:
        _reply(parent, outcome)
    for target, args, state in iter(parent.take, None):
        vars(call).update(state)
        _reply(parent, run(lambda: resolve(target)(call, *args)))  # noqa: B023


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


def unpack(message: Message | None) -> Any:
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
