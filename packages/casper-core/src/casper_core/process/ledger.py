"""The ledger: the list of a caller's work that outlives its calls.

Each entry is a directory, named by its id, in the caller's own. It holds `start.json`, the holder's FIFO, and at last
`end.json`, so that an entry can still be read after its holder has gone.
"""

from __future__ import annotations

import os
import time

from casper_core.caller import WORK
from casper_core.errors import Failure
from casper_core.process.channel import ID_FILE, connect, is_held
from casper_core.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Literal

    from casper_core.call import Call
    from casper_core.caller import Caller
    from casper_core.process.channel import Channel, Stay, Staying
    from casper_core.process.command import Ending

    class Status(Ending):
        """An entry as Lua sees it. Each kind of work adds what its holder records at the end."""

        id: str
        command: str
        state: Literal["running", "ended", "dead"]  # dead: its holder was killed
        seconds: int


_ANSWER_SECONDS = 10


class Kind:
    """A kind of entry. `most` may run at once, and as many more are remembered after they end."""

    def __init__(self, noun: str, most: int, id_bytes: int, how_to_end: str) -> None:
        self.noun = noun
        self.plural = f"{noun}s"
        self.folder = f"{WORK}/{self.plural}"
        self.most = most
        self.id_bytes = id_bytes
        self.how_to_end = how_to_end

    def entries(self, caller: Caller) -> list[Entry]:
        """Oldest first."""
        entries = [Entry(f"{caller.path}/{self.folder}/{name}") for name in caller.entries(self.folder)]
        return sorted(entries, key=lambda entry: entry.start().get("at", 0))

    def find(self, caller: Caller, name: str) -> Entry:
        # Compared with the names that exist, so an id is never taken as a path.
        names = caller.entries(self.folder)
        if name not in names:
            yours = f"yours are {', '.join(names)}" if names else "you have none"
            raise Failure(f"no such {self.noun}: {name[:80]} ({yours})")
        return Entry(f"{caller.path}/{self.folder}/{name}")

    def check_room(self, caller: Caller) -> None:
        if sum(is_held(entry.path) for entry in self.entries(caller)) >= self.most:
            raise Failure(f"{self.most} {self.plural} are running, the most for one caller; {self.how_to_end}")

    def admit(self, caller: Caller, holder: Channel, command: str) -> Entry | None:
        """Tell a new holder to stay. None if its work ended first; whatever it said of that is in its inbox."""
        from casper_core.system.locking import Locked

        caller.directory(WORK)
        directory = caller.directory(self.folder)
        with Locked(directory):
            self.check_room(caller)
            for ended in [entry for entry in self.entries(caller) if not is_held(entry.path)][: -self.most]:
                ended.forget()
            entry = Entry(f"{directory}/{self.noun[0]}{os.urandom(self.id_bytes).hex()}")
            os.mkdir(entry.path, 0o700)
            storage.write_map(f"{entry.path}/start.json", {"command": command[:1000], "at": time.time()})
            if stay(holder, entry.path, caller):
                return entry
            storage.remove(entry.path)
            return None


class Entry:
    """The directory of one piece of work."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.id = os.path.basename(path)

    def start(self) -> dict[str, Any]:
        return storage.read_map(f"{self.path}/start.json")

    def usable_by(self, call: Call) -> bool:
        """Whether `call` may see and drive this work. A jailed one may if the work's own jail is no wider."""
        if not call.policy:
            return True
        from casper_core.process.jailed import recorded_policy

        policy = recorded_policy(self.path)
        return policy is not None and policy.within(call.policy)

    def require_usable(self, call: Call) -> None:
        if not self.usable_by(call):
            raise Failure(f"{self.id} was started outside this call's jail, or in a wider one; start another")

    def record_end(self, record: Mapping[str, object]) -> None:
        """Keep the `Ending`, and whatever the kind of work adds, for `status`."""
        storage.write_map(f"{self.path}/end.json", {**record, "at": time.time()})

    def status(self) -> Status:
        """How the work stands. Finding its holder dead also ends what that left running."""
        held = is_held(self.path)  # asked first, because a holder records its end before it goes
        start, end = self.start(), storage.read_map(f"{self.path}/end.json")
        ended = bool(end)
        if not ended and not held:
            end_strays(self.path)
        seconds = end.pop("at", time.time()) - start.get("at", time.time())
        recorded: Any = end  # an Ending, as far as a file can be trusted
        status: Status = {
            "id": self.id,
            "command": start.get("command", ""),
            "state": "ended" if ended else "running" if held else "dead",
            "seconds": int(seconds),
        }
        status.update(recorded)
        return status

    def forget(self) -> None:
        end_strays(self.path)
        storage.remove(self.path)


def stay(holder: Channel, directory: str, caller: Caller) -> bool:
    """Whether a new holder agreed to outlive the call, at `directory`. Its other messages are left in the inbox."""
    caller.directory()  # a caller without one counts as gone
    sweep(caller)
    request: Stay = {"stay": directory, "caller": caller.key}
    agreed: Staying = {"staying": True}
    holder.send(request)
    deadline = time.monotonic() + _ANSWER_SECONDS
    while agreed not in holder.inbox:
        if holder.closed or time.monotonic() > deadline:
            return False
        holder.wait(deadline - time.monotonic())
    holder.inbox.remove(agreed)
    return True


def end(directories: list[str], why: str) -> None:
    """End the work of the holders at `directories`, and wait until they have gone."""
    channels = [channel for directory in directories if (channel := connect(directory))]
    for channel in channels:
        channel.send_end(why)
    for channel in channels:
        with channel:
            while channel.receive(_ANSWER_SECONDS) is not None:
                pass


def end_strays(directory: str) -> None:
    """End whatever the holder at `directory` left running when it was killed. One that exits well leaves no id."""
    if not is_held(directory) and os.path.exists(id_file := f"{directory}/{ID_FILE}"):
        from casper_core.process import tree

        try:
            tree.end_strays(storage.read(id_file).decode())
        except FileNotFoundError:  # another call has just done it
            return
        storage.remove(id_file)


def dismiss(caller: Caller) -> None:
    """End all of a caller's work, and forget its state."""
    if directories := caller.work():
        from casper_core.process.holder import CALLER_GONE

        end(directories, CALLER_GONE)
        for directory in directories:
            Entry(directory).forget()
    caller.forget()


def sweep(caller: Caller) -> None:
    """Dismiss every other caller that has gone."""
    for other in caller.sweep_others():
        dismiss(other)
