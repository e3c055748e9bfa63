"""A caller's lasting work. Each job or terminal is a directory, named by its id, in the caller's own."""

from __future__ import annotations

import os
import time

from casper_core.errors import Failure
from casper_core.process.channel import connect, is_held
from casper_core.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_core.caller import Caller
    from casper_core.process.channel import Channel

_ANSWER_SECONDS = 10


class Kind:
    """`most` may run at once, and as many more are remembered after they end."""

    def __init__(self, noun: str, most: int, id_bytes: int, how_to_end: str) -> None:
        self.noun = noun
        self.plural = f"{noun}s"
        self.most = most
        self.id_bytes = id_bytes
        self.how_to_end = how_to_end

    def entries(self, caller: Caller) -> list[Entry]:
        """Oldest first."""
        entries = [Entry(f"{caller.path}/{self.plural}/{name}") for name in caller.entries(self.plural)]
        return sorted(entries, key=lambda entry: entry.start().get("at", 0))

    def find(self, caller: Caller, name: str) -> Entry:
        # Compared with the names that exist, so an id is never taken as a path.
        names = caller.entries(self.plural)
        if name not in names:
            yours = f"yours are {', '.join(names)}" if names else "you have none"
            raise Failure(f"no such {self.noun}: {name[:80]} ({yours})")
        return Entry(f"{caller.path}/{self.plural}/{name}")

    def check_room(self, caller: Caller) -> None:
        if sum(is_held(entry.path) for entry in self.entries(caller)) >= self.most:
            raise Failure(f"{self.most} {self.plural} are running, the most for one caller; {self.how_to_end}")

    def admit(self, caller: Caller, holder: Channel, command: str) -> Entry | None:
        """Tell a new holder to stay. None if its work ended first; whatever it said of that is in its inbox."""
        from casper_core.system.locking import Locked

        directory = caller.directory(self.plural)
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


JOBS = Kind("job", most=32, id_bytes=4, how_to_end="end one with `job` and `kill`")
# A person may attach from another caller, so a terminal's id cannot be guessed.
TERMINALS = Kind("terminal", most=16, id_bytes=10, how_to_end="end one with `term` and `close`")


class Entry:
    def __init__(self, path: str) -> None:
        self.path = path
        self.id = os.path.basename(path)

    def start(self) -> dict[str, Any]:
        return storage.read_map(f"{self.path}/start.json")

    def record_end(self, facts: dict[str, Any]) -> None:
        storage.write_map(f"{self.path}/end.json", facts | {"at": time.time()})

    def status(self) -> dict[str, Any]:
        """`state` is `running`, `ended`, with the facts that the holder recorded, or `dead` if it was killed."""
        held = is_held(self.path)  # asked first, because a holder records its end before it goes
        start, end = self.start(), storage.read_map(f"{self.path}/end.json")
        state = "ended" if end else "running" if held else "dead"
        if state == "dead":
            end_strays(self.path)
        seconds = end.pop("at", time.time()) - start.get("at", time.time())
        return {"id": self.id, "command": start.get("command", ""), "state": state, "seconds": int(seconds)} | end

    def forget(self) -> None:
        end_strays(self.path)
        storage.remove(self.path)


def stay(holder: Channel, directory: str, caller: Caller) -> bool:
    """Whether a new holder agreed to outlive the call, at `directory`. Its other messages are left in the inbox."""
    caller.directory()  # a caller without one counts as gone
    holder.send({"stay": directory, "caller": caller.key})
    deadline = time.monotonic() + _ANSWER_SECONDS
    while {"staying": True} not in holder.inbox:
        if holder.closed or time.monotonic() > deadline:
            return False
        holder.wait(deadline - time.monotonic())
    holder.inbox.remove({"staying": True})
    return True


def end(directories: list[str], why: str) -> None:
    """End the work of the holders at `directories`, and wait until they have gone."""
    channels = [channel for directory in directories if (channel := connect(directory))]
    for channel in channels:
        channel.send({"end": why})
    for channel in channels:
        with channel:
            while channel.receive(_ANSWER_SECONDS) is not None:
                pass


def end_strays(directory: str) -> None:
    """End whatever the holder at `directory` left running when it was killed. One that exits well removes its mark."""
    if not is_held(directory) and os.path.exists(mark := f"{directory}/mark"):
        from casper_core.process import tree

        try:
            tree.end_strays(storage.read(mark).decode())
        except FileNotFoundError:  # another call has just done it
            return
        storage.remove(mark)


def end_all(caller: Caller) -> None:
    from casper_core.process.holder import CALLER_GONE

    entries = JOBS.entries(caller) + TERMINALS.entries(caller)
    end([entry.path for entry in entries], CALLER_GONE)
    for entry in entries:
        entry.forget()
