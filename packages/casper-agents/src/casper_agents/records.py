"""Each agent's directory under the user's state, which outlives its holder and its caller.

record.json    the Record and its `version`. Fields may be added; none may go or change its meaning.
recipe.json    the Recipe, under the same rule
session.jsonl  Pi's own file
brief.json     what casper's extension in the child is told, for the latest run
prompt.md      the type's prompt, for Pi to read
text.txt       the child's latest text
unsaved.json   what is not in the session: the text that the model is writing, and the messages that wait for it
notice         there until someone is told that a background agent has finished
"""

from __future__ import annotations

import dataclasses
import os
import re
import shutil
import time
from dataclasses import dataclass, field
from typing import Any, TypeVar

from casper_agents import KEPT_DAYS
from casper_agents.recipe import Recipe
from casper_core.caller import Caller
from casper_core.errors import Failure
from casper_core.process import ledger
from casper_core.process.channel import is_held
from casper_core.system import directories, storage

VERSION = 1
_ID = re.compile(r"a[0-9a-f]{8}")
_INDEX = "agents"  # in a caller's directory: an empty file for each agent that it started or resumed

T = TypeVar("T", "Record", Recipe)


@dataclass
class Record:
    """One run of an agent. `state` is queued, starting or running, and then done, stopped or failed, with `why`."""

    id: str
    type: str
    description: str
    model: str
    caller: str
    background: bool = False
    remarks: list[str] = field(default_factory=list)
    state: str = "starting"
    why: str = ""
    doing: str = ""
    turns: int = 0
    tool_uses: int = 0
    tokens: int = 0
    created: float = 0
    started: float = 0
    ended: float = 0
    cost: float = 0  # in dollars, at the prices that Pi knows
    activity: str = ""  # of the model, while it has a request: thinking or writing

    @property
    def active(self) -> bool:
        return self.state in ("queued", "starting", "running")

    @property
    def directory(self) -> str:
        return f"{root()}/{self.id}"

    @property
    def session(self) -> str:
        return f"{self.directory}/session.jsonl"

    @property
    def prompt_file(self) -> str:
        return f"{self.directory}/prompt.md"

    @property
    def brief_file(self) -> str:
        return f"{self.directory}/brief.json"

    def seconds(self) -> int:
        return max(int((self.ended or time.time()) - (self.started or self.created)), 0)

    def save(self) -> None:
        storage.write_map(f"{self.directory}/record.json", {"version": VERSION} | vars(self))

    def recipe(self) -> Recipe:
        stored = storage.read_map(f"{self.directory}/recipe.json")
        # The first release's Explore and Plan have only their prompt to show for it.
        stored.setdefault("read_only", " Your task is read-only. " in stored.get("prompt", ""))
        return _load(Recipe, stored, self.id)

    def keep_recipe(self, recipe: Recipe) -> None:
        storage.write_map(f"{self.directory}/recipe.json", vars(recipe))
        storage.replace(self.prompt_file, recipe.prompt.encode(errors="replace"))

    def text(self) -> str:
        try:
            return storage.read(f"{self.directory}/text.txt").decode(errors="replace")
        except FileNotFoundError:
            return ""

    def keep_text(self, text: str) -> None:
        storage.replace(f"{self.directory}/text.txt", text.encode(errors="replace"))

    def unsaved(self) -> tuple[str, list[str]]:
        kept = storage.read_map(f"{self.directory}/unsaved.json")
        return kept.get("draft", ""), kept.get("waiting", [])

    def keep_unsaved(self, draft: str, waiting: list[str]) -> None:
        storage.write_map(f"{self.directory}/unsaved.json", {"draft": draft, "waiting": waiting})

    def owe_notice(self) -> None:
        storage.replace(f"{self.directory}/notice", b"")

    def claim_notice(self) -> bool:
        """Take on announcing that the agent has finished. Of several processes that try, just one gets True."""
        try:
            os.unlink(f"{self.directory}/notice")
        except OSError:
            return False
        return True


def root() -> str:
    return os.path.abspath(f"{directories.state()}/agents")


def new_id() -> str:
    return f"a{os.urandom(4).hex()}"


def find(name: str, caller: Caller, hint: str = "") -> Record:
    """The record for an id as a model gives it: `a1b2c3d4e`, or `agent a1b2c3d4e`. `hint` says where to find ids."""
    name = name.strip().removeprefix("agent ")
    if not (_ID.fullmatch(name) and os.path.exists(f"{root()}/{name}/record.json")):
        ids = [record.id for record in of_caller(caller)[-20:]]
        yours = f"yours are {', '.join(ids)}" if ids else "you have started none"
        raise Failure(f"no such agent: {name[:80]} ({hint or yours}; records are kept for {KEPT_DAYS} days)")
    return read(name)


def read(name: str) -> Record:
    """An agent's record. One whose holder was killed reads as failed, and what it left running is ended."""
    directory = f"{root()}/{name}"
    record = _read(name)
    if not record.active or is_held(directory):
        return record
    # A holder records the end before it goes. If a second look finds the same, it was killed.
    if (again := _read(name)) != record:
        return again
    ledger.end_strays(directory)
    record.state, record.why = "failed", "the process that held it was killed"
    record.doing = record.activity = ""
    if (path := _worktree(name)) and os.path.lexists(f"{path}/.git"):
        record.remarks.append(f"its worktree is kept at {path}; `resume` goes on there, and then commits")
    record.ended = os.stat(directory).st_mtime
    return record


def of_caller(caller: Caller) -> list[Record]:
    return [record for record in _read_all(caller.entries(_INDEX)) if record.caller == caller.key]


def enrol(record: Record, caller: Caller) -> None:
    """List the agent among the caller's."""
    storage.replace(f"{caller.directory(_INDEX)}/{record.id}", b"")


def recent(seconds: float) -> list[Record]:
    """Every caller's agents that are active, or were within `seconds`."""
    return _read_all([name for name in _names() if _idle_seconds(name) <= seconds])


def sweep() -> None:
    """Remove the agents that have been idle for longer than KEPT_DAYS, and their ignored output. Unsaved work stays."""
    for name in _names():
        if _idle_seconds(name) > KEPT_DAYS * 24 * 3600:
            if (path := _worktree(name)) and not os.path.lexists(f"{path}/.git"):
                shutil.rmtree(path, ignore_errors=True)  # which follows no link
            storage.remove(f"{root()}/{name}")


def _worktree(name: str) -> str | None:
    return (storage.read_map(f"{root()}/{name}/recipe.json").get("worktree") or {}).get("path")


def _names() -> list[str]:
    return [name for name in storage.names(root()) if _ID.fullmatch(name)]


def _idle_seconds(name: str) -> float:
    try:
        return 0 if is_held(f"{root()}/{name}") else time.time() - os.stat(f"{root()}/{name}").st_mtime
    except OSError:
        return 0


def _read_all(names: list[str]) -> list[Record]:
    """Oldest first. One that cannot be read costs no other."""
    records = []
    for name in names:
        try:
            records.append(read(name))
        except (Failure, OSError):
            continue
    return sorted(records, key=lambda record: record.created)


def _read(name: str) -> Record:
    stored = storage.read_map(f"{root()}/{name}/record.json")
    if stored.get("version", VERSION) != VERSION:
        raise Failure(f"the record of agent {name} was written by a later casper; upgrade to read it")
    return _load(Record, stored | {"id": name}, name)


def _load(kind: type[T], stored: dict[str, Any], name: str) -> T:
    try:
        return kind(**{each.name: stored[each.name] for each in dataclasses.fields(kind) if each.name in stored})
    except TypeError:
        raise Failure(f"the record of agent {name} is damaged; start a new agent ({root()}/{name})") from None
