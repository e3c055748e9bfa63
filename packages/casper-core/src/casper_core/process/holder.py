"""The process under which every command, terminal and sub-agent runs.

A holder is a fork of casper in a process session of its own, with none of casper's stdio. It is a subreaper, so all
that its work starts stays beneath it, daemons included. Until it is told to stay, casper's death ends the whole tree.
Once it stays, it is reached through a FIFO in a private directory, and it is the caller's going that ends the tree.
"""

from __future__ import annotations

import os
import select
import time

from casper_core.caller import Caller
from casper_core.errors import Failure
from casper_core.process import tree
from casper_core.process.channel import CONTROL, ID_FILE, Channel, accept
from casper_core.process.fork import Fork
from casper_core.process.spawning import spawn
from casper_core.system import storage
from casper_core.system.cpython import signal
from casper_jail.cpython import libc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, NoReturn

    from casper_core.call import Call
    from casper_core.process.channel import End, Stay, Staying
    from casper_core.process.fork import Parent
    from casper_core.process.network import AskNews, HeldNetwork
    from casper_core.process.spawning import FileActions

CALLER_GONE, SIGNALLED = "its caller has gone", "signalled"  # a holder's own reasons to end its work
ENDING_SECONDS = 5.0  # after this a holder leaves what even KILL does not end
_CALLER_CHECK_SECONDS = 0.5
_PR_SET_CHILD_SUBREAPER = 36
_OF_THIS_THREAD = 0x20000000  # __WNOTHREAD: what the network's threads start is no part of the work
_TOLD_TO_END = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_unreaped: list[int] = []


class Work:
    """What a holder runs. Each method is an event, and none may block."""

    def heard(self, peer: Channel, message: Any) -> None:
        """A message other than the holder's own, which are `End`, `Stay` and `AskNews`."""

    def staying(self, directory: str) -> None:
        """The holder now outlives the call."""

    def exited(self, pid: int, status: int) -> None:
        """A process beneath the holder has ended. `status` is its exit code, or minus its signal."""

    def left(self, peer: Channel) -> None:
        """A peer has gone."""

    def finished(self) -> None:
        """No process is left, and the holder is about to exit."""


class ParentChannel(Fork):
    """casper's end of a new holder. Closing it before the holder stays ends the work."""

    outlives = True
    holder_id: str

    def dismiss(self) -> None:
        """End the work, if any is left, and wait until it and the holder are gone."""
        self.send_end("closed")
        while self.receive(ENDING_SECONDS + 1) is not None:
            pass
        if self.closed and self.pid in _unreaped:
            _unreaped.remove(self.pid)
            if not _exited_well(self.pid):
                tree.end_strays(self.holder_id)


def launch(call: Call, act: str, begin: Callable[[Holder], Work], keep: Sequence[int] = ()) -> ParentChannel:
    """Fork a holder for `call`, in which `begin` starts the work. Only the descriptors in `keep` go with it.

    `act` completes "cannot …" if there is no process to be had.
    If `begin` or an event raises, the holder sends `Error` and ends the tree.
    """
    if call.policy and call.policy.fault:  # `spawn` says so too, but a terminal's program starts only later
        raise Failure(call.policy.fault)
    _unreaped[:] = [pid for pid in _unreaped if _is_running(pid)]
    holder_id = os.urandom(8).hex()

    def hold(parent: Parent) -> None:
        parent.detach(keep)
        libc("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # adopt every orphan beneath this process
        Holder(call, parent.unblock(), holder_id).run(begin)

    try:
        channel = ParentChannel(hold).unblock()
    except OSError as error:
        raise Failure(f"cannot {act}: {error.strerror}") from None
    channel.holder_id = holder_id
    _unreaped.append(channel.pid)
    return channel


class Holder:
    """The event loop of a holder process. Its `peers` are the caspers connected to it, at first only its `parent`."""

    def __init__(self, call: Call, parent: Channel, holder_id: str) -> None:
        self._call = call
        self.parent = parent
        self.peers = [parent]
        self.work = Work()
        self.directory = ""  # where it is reached, once it stays
        self.caller = Caller.named_process()
        self.ending = ""  # why the tree is being ended
        self.waits_without_children = False
        self.ending_signals: tuple[int, ...] = (signal.SIGTERM, signal.SIGCONT)
        self._id = holder_id
        self._network: HeldNetwork | None = None
        self._watched: dict[tuple[int, int], Callable[[], object]] = {}
        self._timers: dict[Callable[[], object], float] = {}

    def spawn(self, argv: Sequence[str], env: Mapping[str, str], cwd: str, files: FileActions) -> int:
        """Start a program beneath this holder, with its id, so that it can be found if the holder is killed."""
        call = self._call
        env = {**env, tree.HOLDER_VARIABLE: self._id}
        if call.policy and call.policy.reach is not True and not self._network:
            from casper_core.process.network import HeldNetwork

            self._network = HeldNetwork(call.policy, call.caller)
        if self._network:
            pid = self._network.start(lambda gateway: spawn(call, argv, env, cwd, files, gateway))
        else:
            pid = spawn(call, argv, env, cwd, files)
        self._record_jail()
        return pid

    def watch(self, fd: int, ready: Callable[[], object] | None, writing: bool = False) -> None:
        """Call `ready` whenever `fd` can be read, or written. None stops that."""
        key = fd, select.POLLOUT if writing else select.POLLIN
        if ready:
            self._watched[key] = ready
        else:
            self._watched.pop(key, None)

    def later(self, seconds: float | None, action: Callable[[], object]) -> None:
        """Call `action` once. Asking again moves it, and None cancels it."""
        if seconds is None:
            self._timers.pop(action, None)
        else:
            self._timers[action] = time.monotonic() + seconds

    def end(self, why: str) -> None:
        """End the whole tree: TERM, and KILL a second later."""
        if not self.ending:
            self.ending = why
            self._tend()  # while a job that has slept can still be told from the user
            tree.signal_descendants(os.getpid(), *self.ending_signals)
            self.later(tree.GRACE_SECONDS, self._kill)
            self.later(ENDING_SECONDS, self._finish)

    def run(self, begin: Callable[[Holder], Work]) -> NoReturn:
        wakeup, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        for number in (signal.SIGCHLD, *_TOLD_TO_END):
            signal.signal(number, lambda number, frame: None)
        signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
        self.watch(wakeup, lambda: self._signalled(os.read(wakeup, 4096)))
        self.later(_CALLER_CHECK_SECONDS, self.check_caller)
        self._attempt(lambda: setattr(self, "work", begin(self)))
        self._tend()
        while self._reap() or (self.waits_without_children and not self.ending):
            self._attempt(self._turn)
        self._finish()

    def _signalled(self, numbers: bytes) -> None:
        if any(number in _TOLD_TO_END for number in numbers):  # a child's exit and a deadline's alarm come here too
            self.end(SIGNALLED)

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except Exception as error:
            why = str(error) if isinstance(error, (Failure, OSError)) else f"the holder failed: {error!r}"
            for peer in self.peers:
                peer.send_error(why)
            self.end(why)

    def _turn(self) -> None:
        wanted: dict[int, int] = {}
        peers = [(peer.incoming, select.POLLIN) for peer in self.peers]
        for fd, event in (*self._watched, *peers, *((p.outgoing, select.POLLOUT) for p in self.peers if p.unsent)):
            wanted[fd] = wanted.get(fd, 0) | event
        poll = select.poll()
        for fd, event in wanted.items():
            poll.register(fd, event)
        soonest = min(self._timers.values(), default=time.monotonic() + 3600)
        ready = dict(poll.poll(min(max(soonest - time.monotonic(), 0), 3600) * 1000))

        for action in list(self._timers):
            if self._timers.get(action, float("inf")) <= time.monotonic():
                del self._timers[action]
                action()
        for fd, event in list(self._watched):
            if ready.get(fd, 0) & (event | select.POLLHUP | select.POLLERR) and (fd, event) in self._watched:
                self._watched[fd, event]()
        for peer in list(self.peers):
            peer.flush()
            if peer.incoming in ready:
                self._listen_to(peer)

    def _listen_to(self, peer: Channel) -> None:
        peer.pump()
        while peer.inbox:
            message: End | Stay | AskNews = peer.inbox.pop(0)  # or one of the work's own
            if "end" in message:
                self.end(message["end"])
            elif "stay" in message:
                self._stay(message["stay"], Caller(message["caller"]))
                answer: Staying = {"staying": True}
                peer.send(answer)
            elif "network_news" in message:
                peer.send({"network_news": self._network and self._network.gateway.news()})
            else:
                self.work.heard(peer, message)
        if peer.closed:
            self.peers.remove(peer)
            peer.close()
            if not self.directory:
                self.end("abandoned")
            self.work.left(peer)

    def _stay(self, directory: str, caller: Caller) -> None:
        storage.replace(f"{directory}/{ID_FILE}", self._id.encode())
        storage.remove(f"{directory}/{CONTROL}")
        os.mkfifo(f"{directory}/{CONTROL}", 0o600)
        control = os.open(f"{directory}/{CONTROL}", os.O_RDWR)
        self.directory, self.caller = directory, caller
        self._record_jail()
        self.watch(control, lambda: self._accept(control))
        self.later(_CALLER_CHECK_SECONDS, self.check_caller)
        self.work.staying(directory)

    def _record_jail(self) -> None:
        if self.directory and self._call.policy:
            from casper_core.process.jailed import record_jail

            record_jail(self.directory, self._call.policy, bool(self._network))

    def _accept(self, control: int) -> None:
        for token in os.read(control, 17 * 256).decode(errors="replace").split():
            if peer := accept(self.directory, token):
                self.peers.append(peer)

    def check_caller(self) -> None:
        """End the work if the caller has gone, and look again in a moment."""
        if not self.caller:
            return
        if self.peers:
            self.caller.touch()  # a caller is not idle while someone waits or watches here
        if self.caller.is_gone() if self.directory else self.caller.has_exited():
            self.end(CALLER_GONE)
        self.later(_CALLER_CHECK_SECONDS, self.check_caller)

    def _tend(self) -> None:
        """Look after the files that the jail guards, and again in a moment."""
        if self._call.policy:
            from casper_jail import guard

            guard.tend(unattended=bool(self.directory))
            self.later(guard.TEND_SECONDS, self._tend)

    def _kill(self) -> None:
        tree.signal_descendants(os.getpid(), signal.SIGKILL)
        self.later(0.05, self._kill)  # one that forks as it dies may slip through a round

    def _reap(self) -> bool:
        """Collect the dead, and say whether anything still lives."""
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG | _OF_THIS_THREAD)
            except ChildProcessError:
                return False
            if not pid:
                return True
            self._attempt(lambda: self.work.exited(pid, os.waitstatus_to_exitcode(status)))  # noqa: B023

    def _finish(self) -> NoReturn:
        if network := self._network:
            self._attempt(lambda: network.finish(self.directory))
        if self._call.policy:
            from casper_jail import guard

            self._attempt(lambda: guard.release(unattended=bool(self.directory)))
        self._attempt(self.work.finished)
        if self.directory:
            storage.remove(f"{self.directory}/{ID_FILE}")
        deadline = time.monotonic() + 1
        for peer in self.peers:
            while peer.unsent and not peer.closed and time.monotonic() < deadline:
                peer.wait(deadline - time.monotonic())
        os._exit(0)


def _is_running(pid: int) -> bool:
    try:
        return not os.waitpid(pid, os.WNOHANG)[0]
    except ChildProcessError:
        return False


def _exited_well(pid: int) -> bool:
    try:
        return not os.waitpid(pid, 0)[1]
    except ChildProcessError:
        return True
