"""`casper.agents.start`: from what a tool asks for to a child under its holder."""

from __future__ import annotations

import contextlib
import os
import signal
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from casper_agents import available, conversation, installed, models, readonly, records, results, rpc, setting, trust
from casper_agents.catalogue import Models
from casper_agents.child import Child, Task
from casper_agents.recipe import THINKING, Recipe, tool_names
from casper_agents.records import Record
from casper_agents.worktree import GIT_SECONDS, Worktree
from casper_core.errors import Failure
from casper_core.process import ledger
from casper_core.process.channel import is_held
from casper_core.process.holder import ENDING_SECONDS, launch
from casper_core.system import directories, storage
from casper_core.system.locking import Locked

if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_core.process.holder import ParentChannel

MOST_ACTIVE = 64
_GRACE_SECONDS = 2  # a harness that has sent TERM soon sends KILL


def start(
    call: Call,
    prompt: str,
    *,
    description: str,
    type: dict[str, Any] | None = None,
    resume: str = "",
    model: str = "",
    allowed_tools: list[str] | None = None,
    thinking: str = "",
    max_turns: int | None = None,
    isolated: bool = False,
    isolation: str = "",
    inherit_context: bool = False,
    background: bool = False,
) -> dict[str, Any]:
    """A new agent of `type`, or the one named by `resume`. Unless in the `background`, this waits for its end."""
    if not available(call):
        raise Failure("cannot start an agent: Pi is not installed, or this is itself an agent")
    if not prompt.strip():
        raise Failure("`prompt` is empty; give the agent its whole task")
    if isolation not in ("", "none", "worktree"):
        raise Failure("`isolation` takes worktree or none")
    remarks: list[str] = []
    if resume:
        earlier = _finished(call, resume)
        name, recipe, kind = earlier.id, earlier.recipe(), {"name": earlier.type, "model": earlier.model}
        remarks += _check_resumable(call, earlier, recipe, isolation)
    else:
        kind = type or {}
        name, recipe = records.new_id(), _recipe(call, kind, isolated)
        if isolation == "worktree":
            recipe.move_to(Worktree.plan(call, name))
    history = conversation.of_parent(recipe.directory) if inherit_context and not resume else None

    if allowed_tools is not None and (lacking := recipe.narrow(allowed_tools)):
        remarks.append(f"`allowed_tools` only narrows, so it does not get {', '.join(lacking)}")
    if isolated:
        recipe.isolate()
    recipe.thinking = thinking or recipe.thinking or _parent_thinking()
    recipe.max_turns = recipe.max_turns if max_turns is None else max_turns
    chosen, remark = _model(call, recipe, model.strip() or kind.get("model", ""), kind.get("preferred_model", ""))
    confining, gap = readonly.flags(recipe.cwd) if recipe.has_read_only_shell else ([], "")
    remarks += filter(None, [remark, gap])

    label = " ".join((description.strip() or prompt[:200]).split())[:80]
    record = Record(name, kind.get("name", "agent"), label, chosen, call.caller.key, background, remarks)
    command = [*setting(call, "command"), *confining]
    task = Task(record, recipe, prompt, command, setting(call, "concurrency"), setting(call, "timeout"))
    try:
        with _interruptible(), _launch(call, task, history, bool(resume)) as holder:
            if background:
                return results.view(records.read(name))
            _wait(call, holder, task)
    except _Interrupted:
        raise Failure("interrupted before the agent had started") from None
    return results.read(call, name)


class _Interrupted(Exception):
    """casper was sent TERM or INT, as when the person presses Escape."""


@contextlib.contextmanager
def _interruptible() -> Iterator[None]:
    def interrupt(*signalled: object) -> None:
        for number in before:
            signal.signal(number, lambda *again: None)
        raise _Interrupted

    before = {number: signal.signal(number, interrupt) for number in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _wait(call: Call, holder: ParentChannel, task: Task) -> None:
    """Wait for the agent's end. An interruption ends the agent and not casper, which can then say how to resume it."""
    seconds = task.timeout + 2 * ENDING_SECONDS + (GIT_SECONDS if task.recipe.worktree else 0)
    call.may_wait(seconds)
    try:
        results.wait_for_end(holder, seconds)
        holder.dismiss()
    except _Interrupted:
        holder.send_end(results.INTERRUPTED)
        results.wait_for_end(holder, _GRACE_SECONDS)


def _finished(call: Call, name: str) -> Record:
    record = records.find(name, call.caller)
    if record.active:
        raise Failure(f"agent {record.id} is still {record.state}; use `agent_steer`, or wait with `agent_result`")
    return record


def _check_resumable(call: Call, earlier: Record, recipe: Recipe, isolation: str) -> Iterator[str]:
    """What its caller might not expect. A run that could only fail is refused, as it would replace the last result."""
    if not os.path.isdir(recipe.cwd):
        raise Failure(f"agent {earlier.id} worked in {recipe.cwd}, which is gone; start a new agent")
    if isolation == "worktree" and not recipe.worktree:
        raise Failure(f"agent {earlier.id} has no worktree, and cannot move to one; start a new agent")
    if recipe.cwd != call.cwd:
        yield f"it still works in {recipe.cwd}"
    if not os.path.exists(earlier.session):
        yield "its last run ended before it had any history, so this prompt is all that it knows"


def _recipe(call: Call, kind: dict[str, Any], isolated: bool) -> Recipe:
    tools, extensions, skills = kind.get("tools"), kind.get("extensions"), kind.get("skills", True)
    return Recipe(
        cwd=call.cwd,
        prompt=kind.get("prompt", ""),
        prompt_mode=kind.get("prompt_mode", "replace"),
        tools=None if tools is None else tool_names(tools),
        # A type that lists its tools gets no others, unless it asks for extensions in so many words.
        extension_tools=tools is None if extensions is None else bool(extensions),
        extensions=None if isolated or extensions in (None, True) else installed.extensions(extensions or []),
        skills=None if skills is True else installed.skills(call, skills or [], trust.flags(call.cwd, call.cwd)),
        thinking=kind.get("thinking", ""),
        max_turns=kind.get("max_turns", 0),
        read_only=bool(kind.get("read_only")),
    )


def _parent_thinking() -> str:
    return level if (level := os.environ.get("CASPER_PARENT_THINKING", "")) in THINKING else ""


def _model(call: Call, recipe: Recipe, wanted: str, preferred: str) -> tuple[str, str]:
    def choose(known: dict[str, Any]) -> tuple[str, str]:
        if "why" in known:
            raise Failure(f"cannot learn which models there are. {known['why']}")
        parent = os.environ.get("CASPER_PARENT_MODEL") or known["default"]
        return models.choose(known["models"], parent, wanted, preferred)

    source = Models(call, recipe.extensions != [], recipe.cwd, trust.flags(recipe.cwd, call.cwd))
    if known := source.recall():
        with contextlib.suppress(Failure):  # nothing is refused on the word of a cache
            return choose(known)
    return choose(source.learn(rpc.START_SECONDS))


def _launch(call: Call, task: Task, history: bytes | None, resuming: bool) -> ParentChannel:
    """Admit the agent, in its worktree if it has one. From then on that is the holder's to close."""
    recipe = task.recipe
    if not recipe.worktree:
        return _admit(call, task, history, resuming)
    worktree = Worktree(**recipe.worktree)
    try:
        task.record.remarks += worktree.create(call)
        recipe.worktree = vars(worktree)
        os.makedirs(recipe.directory, exist_ok=True)  # the parent may be in a directory that no commit has
        return _admit(call, task, history, resuming)
    except Exception:
        if os.path.isdir(worktree.path) and not is_held(task.record.directory):
            list(worktree.close(call, task.record.description))
        raise


def _admit(call: Call, task: Task, history: bytes | None, resuming: bool) -> ParentChannel:
    """One at a time, so that the queue has one order and an agent one holder."""
    record = task.record
    with Locked(directories.make_private(records.root())):
        if resuming:
            ledger.end([_finished(call, record.id).directory], "it has finished")  # its last holder may be leaving
        if sum(other.active for other in records.of_caller(call.caller)) >= MOST_ACTIVE:
            raise Failure(f"{MOST_ACTIVE} agents are running or queued, the most for one caller; wait for one to end")
        directories.make_private(record.directory)
        if history:
            storage.replace(record.session, history)
        record.keep_recipe(task.recipe)
        record.claim_notice()
        record.created = time.time()
        records.enrol(record, call.caller)
        records.sweep()
        holder = launch(call, "start an agent", lambda holder: Child(call, holder, task))
        if ledger.stay(holder, record.directory, call.caller):
            return holder
        holder.close()
        raise Failure(holder.first_error() or "the process that was to hold the agent did not answer; try again")
