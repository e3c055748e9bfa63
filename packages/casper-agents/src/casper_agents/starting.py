"""`casper.agents.start`: from what a tool asks for to a child under its holder."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from casper_agents import available, conversation, installed, models, records, results, rpc, setting
from casper_agents.catalogue import Models
from casper_agents.child import Child, Task
from casper_agents.recipe import Recipe, tool_names
from casper_agents.records import Record
from casper_core.errors import Failure
from casper_core.process import ledger
from casper_core.process.holder import ENDING_SECONDS, launch
from casper_core.system import directories, storage
from casper_core.system.locking import Locked

if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_core.process.holder import ParentChannel

MOST_ACTIVE = 64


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
    inherit_context: bool = False,
    background: bool = False,
) -> dict[str, Any]:
    """A new agent of `type`, or the one named by `resume`. Unless in the `background`, this waits for its end."""
    call.outside_jail("start an agent")  # ahead of `launch`, since records are written first
    if not available(call):
        raise Failure("cannot start an agent: Pi is not installed, or this is itself an agent")
    if not prompt.strip():
        raise Failure("`prompt` is empty; give the agent its whole task")
    remarks: list[str] = []
    if resume:
        earlier = _finished(call, resume)
        name, recipe, kind = earlier.id, earlier.recipe(), {"name": earlier.type, "model": earlier.model}
        remarks += _check_resumable(call, earlier, recipe)
    else:
        kind = type or {}
        name, recipe = records.new_id(), _recipe(call, kind, isolated)
    history = conversation.of_parent(recipe.cwd) if inherit_context and not resume else None

    if allowed_tools is not None and (lacking := recipe.narrow(allowed_tools)):
        remarks.append(f"`allowed_tools` only narrows, so it does not get {', '.join(lacking)}")
    if isolated:
        recipe.isolate()
    recipe.thinking = thinking or recipe.thinking
    recipe.max_turns = recipe.max_turns if max_turns is None else max_turns
    chosen, remark = _model(call, recipe, model.strip() or kind.get("model", ""), kind.get("preferred_model", ""))
    remarks += [remark] if remark else []

    label = " ".join((description.strip() or prompt[:200]).split())[:80]
    record = Record(name, kind.get("name", "agent"), label, chosen, call.caller.key, background, remarks)
    task = Task(record, recipe, prompt, *(setting(call, key) for key in ("command", "concurrency", "timeout")))
    with _admit(call, task, history, bool(resume)) as holder:
        if background:
            return results.view(records.read(name))
        results.wait_for_end(call, holder, task.timeout + 2 * ENDING_SECONDS)
        holder.dismiss()
    return results.read(call, name)


def _finished(call: Call, name: str) -> Record:
    record = records.find(name, call.caller)
    if record.active:
        raise Failure(f"agent {record.id} is still {record.state}; use `agent_steer`, or wait with `agent_result`")
    return record


def _check_resumable(call: Call, earlier: Record, recipe: Recipe) -> Iterator[str]:
    """What its caller might not expect. A run that could only fail is refused, as it would replace the last result."""
    if not os.path.isdir(recipe.cwd):
        raise Failure(f"agent {earlier.id} worked in {recipe.cwd}, which is gone; start a new agent")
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
        skills=None if skills is True else installed.skills(call, skills or []),
        thinking=kind.get("thinking", ""),
        max_turns=kind.get("max_turns", 0),
    )


def _model(call: Call, recipe: Recipe, wanted: str, preferred: str) -> tuple[str, str]:
    def choose(known: dict[str, Any]) -> tuple[str, str]:
        if "why" in known:
            raise Failure(f"cannot learn which models there are. {known['why']}")
        parent = os.environ.get("CASPER_PARENT_MODEL") or known["default"]
        return models.choose(known["models"], parent, wanted, preferred)

    source = Models(call, extensions=recipe.extensions != [])
    if known := source.recall():
        with contextlib.suppress(Failure):  # nothing is refused on the word of a cache
            return choose(known)
    return choose(source.learn(rpc.START_SECONDS))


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
        holder = launch(call, "start an agent", lambda holder: Child(holder, task))
        if ledger.stay(holder, record.directory, call.caller):
            return holder
        holder.close()
        raise Failure(holder.first_error() or "the process that was to hold the agent did not answer; try again")
