"""What a caller has yet to be told: the jobs that have ended, and the commands that were cancelled.

Each is a file in the caller's `untold` directory, named by the job's id or the time of the cancel. Whichever call
removes the file does the telling, so it happens once.
"""

from __future__ import annotations

import os

from casper_core.caller import WORK
from casper_core.errors import Failure
from casper_core.system import storage
from casper_shell import kinds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    from casper_core.call import Call
    from casper_shell.kinds import Status

    class Cancelled(TypedDict):
        """A command that ended with its call."""

        command: str
        path: str | None  # of its output, unless that could not be saved
        printed: bool

    class News(TypedDict):
        jobs: list[Status]
        cancelled: list[Cancelled]


CANCELLED = "cancelled-"
_FOLDER = "untold"


def news(call: Call, but: str | None = None) -> News:
    """`casper.job.news`. The job `but` is left for a later call. A jailed one hears only of work that it may use."""
    told: News = {"jobs": [], "cancelled": []}
    for name in call.caller.entries(_FOLDER):
        if not name.startswith(CANCELLED):
            if name != but and (status := _ended(call, name)) and withdraw(call, name):
                told["jobs"].append(status)
        elif name.endswith(".json"):  # and not a draft of one
            record: Any = storage.read_map(f"{call.caller.path}/{_FOLDER}/{name}")
            if record and _may_hear(call, record.pop("policy")) and withdraw(call, name):
                told["cancelled"].append(record)
    return told


def announce(call: Call, name: str, record: dict[str, Any] | None = None) -> None:
    """Have the caller told of the job called `name` once it ends, or at once of a cancelled command's `record`."""
    try:
        storage.write_map(f"{call.caller.directory(_FOLDER)}/{name}", record or {})
    except (Failure, OSError):  # a full disk costs the news, not the job
        pass


def withdraw(call: Call, name: str) -> bool:
    """Count `name` as told, and say whether it was still untold."""
    try:
        os.unlink(f"{call.caller.path}/{_FOLDER}/{name}")
    except OSError:
        return False
    return True


def _ended(call: Call, job: str) -> Status | None:
    from casper_core.process.channel import is_held

    directory = f"{call.caller.path}/{WORK}/jobs/{job}"
    if is_held(directory):
        return None
    if not os.path.isdir(directory):  # forgotten, to make room for later ones
        withdraw(call, job)
        return None
    from casper_core.process.ledger import Entry

    entry = Entry(directory)
    return kinds.status(entry) if entry.usable_by(call) else None


def _may_hear(call: Call, policy: dict[str, Any] | None) -> bool:
    if not call.policy:
        return True
    return policy is not None and call.policy.from_record(policy).within(call.policy)
