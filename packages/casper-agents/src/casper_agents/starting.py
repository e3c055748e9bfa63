"""`casper.agents.start`: from what a tool asks for to a child under its holder."""

from __future__ import annotations

import contextlib
import os
import signal
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from casper_agents import (
    BRIEF,
    CHILD,
    available,
    brief,
    conversation,
    installed,
    jails,
    models,
    records,
    results,
    rpc,
    setting,
    trust,
)
from casper_agents.catalogue import Models
from casper_agents.child import Child, Task
from casper_agents.program import Pi
from casper_agents.recipe import THINKING, Recipe, tool_names
from casper_agents.records import Record
from casper_agents.worktree import GIT_SECONDS, Worktree
from casper_core.errors import Failure
from casper_core.manifest import resolve
from casper_core.process import ledger
from casper_core.process.channel import is_held
from casper_core.process.holder import ENDING_SECONDS, launch
from casper_core.settings import VARIABLE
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
    jails.require_network(call, "start an agent")
    if not prompt.strip():
        raise Failure("`prompt` is empty; give the agent its whole task")
    if isolation not in ("", "none", "worktree"):
        raise Failure("`isolation` takes worktree or none")
    remarks: list[str] = []
    if resume:
        earlier = _finished(call, resume)
        name, recipe, kind = earlier.id, earlier.recipe(), {"name": earlier.type, "model": earlier.model}
        remarks += _check_resumable(call, earlier, recipe, isolation)
        pi = Pi(call, call.policy, jails.restored(recipe.parent_jail))
    else:
        kind, pi = type or {}, Pi(call, call.policy)
        name, recipe = records.new_id(), _recipe(pi, kind, isolated)
        if isolation == "worktree":
            recipe.move_to(Worktree.plan(call, name))
    gap = "" if recipe.jail else jails.assign(call, recipe)

    if allowed_tools is not None and (lacking := recipe.narrow(allowed_tools)):
        remarks.append(f"`allowed_tools` only narrows, so it does not get {', '.join(lacking)}")
    if isolated:
        recipe.isolate()
    recipe.thinking = thinking or recipe.thinking or _parent_thinking()
    recipe.max_turns = recipe.max_turns if max_turns is None else max_turns
    chosen, remark = _model(call, pi, recipe, model.strip() or kind.get("model", ""), kind.get("preferred_model", ""))
    remarks += filter(None, [remark, gap])

    label = " ".join((description.strip() or prompt[:200]).split())[:80]
    record = Record(name, kind.get("name", "agent"), label, chosen, call.caller.key, background, remarks)
    task = _task(call, pi, record, recipe, prompt)
    history = None
    if inherit_context and not resume:
        history = conversation.of_parent(call, task.cwd if pi.guarded else recipe.directory)
    elif recipe.worktree and not pi.guarded and not os.path.exists(record.session):
        history = conversation.empty(recipe.directory)  # where the user's extensions and MCP servers then work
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
    record = results.find(call, name, "resume an agent")
    if record.active:
        raise Failure(f"agent {record.id} is still {record.state}; use `agent_steer`, or wait with `agent_result`")
    return record


def _check_resumable(call: Call, earlier: Record, recipe: Recipe, isolation: str) -> Iterator[str]:
    """What its caller might not expect. A run that could only fail is refused, as it would replace the last result."""
    if not os.path.isdir(recipe.cwd):
        raise Failure(f"agent {earlier.id} worked in {recipe.cwd}, which is gone; start a new agent")
    if isolation == "worktree" and not recipe.worktree:
        raise Failure(f"agent {earlier.id} has no worktree, and cannot move to one; start a new agent")
    if (policy := jails.restored(recipe.jail)) and policy.fault:
        raise Failure(f"agent {earlier.id} cannot have its jail again: {policy.fault}")
    if recipe.cwd != call.cwd:
        yield f"it still works in {recipe.cwd}"
    if not conversation.has_begun(earlier.session):
        yield "its last run ended before it had any history, so this prompt is all that it knows"


def _recipe(pi: Pi, kind: dict[str, Any], isolated: bool) -> Recipe:
    cwd = pi.call.cwd
    tools, extensions, skills = kind.get("tools"), kind.get("extensions"), kind.get("skills", True)
    commands = []
    if skills and skills is not True:
        flags = [*trust.flags(cwd, cwd), *pi.extension_flags(None)]
        commands = pi.ask(cwd, flags, ["get_commands"], rpc.START_SECONDS)[0]["commands"]
    return Recipe(
        cwd=cwd,
        prompt=kind.get("prompt", ""),
        prompt_mode=kind.get("prompt_mode", "replace"),
        tools=None if tools is None else tool_names(tools),
        # A type that lists its tools gets no others, unless it asks for extensions in so many words.
        extension_tools=tools is None if extensions is None else bool(extensions),
        extensions=None if isolated or extensions in (None, True) else installed.extensions(extensions or []),
        skills=None if skills is True else installed.skills(skills or [], commands),
        thinking=kind.get("thinking", ""),
        max_turns=kind.get("max_turns", 0),
        read_only=bool(kind.get("read_only")),
    )


def _task(call: Call, pi: Pi, record: Record, recipe: Recipe, prompt: str) -> Task:
    if "pi" not in call.manifest.doors:
        raise Failure("cannot start an agent: this program has no Pi extension to give it tools")
    door = resolve(call.manifest.doors["pi"])()
    told = brief.compose(call, pi, record.id, recipe, record.remarks) | {"installation": door["installation"]}
    argv = [*pi.command, "--mode", "rpc", "--session", record.session, "--model", record.model]
    # Pi refuses a flag that no extension has declared, so it does not run unless casper's has loaded.
    argv += ["--extension", door["extension"], "--casper-agent", *recipe.flags(record.prompt_file)]
    argv += [*pi.extension_flags(recipe.extensions), *trust.of_recipe(recipe, call.cwd), *brief.mcp_flags(told)]
    record.remarks += [f"it did not load {path}, which a jailed command can change" for path in pi.left_out]
    env = pi.env | {CHILD: record.id, BRIEF: record.brief_file, VARIABLE: brief.inherited_settings(call, recipe)}
    # Pi runs and renames things in the directory that it starts in, whatever its flags.
    cwd = record.directory if pi.guarded else recipe.cwd
    return Task(record, recipe, prompt, told, argv, env, cwd, setting(call, "concurrency"), setting(call, "timeout"))


def _parent_thinking() -> str:
    return level if (level := os.environ.get("CASPER_PARENT_THINKING", "")) in THINKING else ""


def _model(call: Call, pi: Pi, recipe: Recipe, wanted: str, preferred: str) -> tuple[str, str]:
    def choose(known: dict[str, Any]) -> tuple[str, str]:
        if "why" in known:
            raise Failure(f"cannot learn which models there are. {known['why']}")
        parent = os.environ.get("CASPER_PARENT_MODEL") or known["default"]
        return models.choose(known["models"], parent, wanted, preferred)

    source = Models(call, recipe.extensions != [], "" if pi.guarded else recipe.cwd, trust.flags(recipe.cwd, call.cwd))
    if known := source.recall():
        with contextlib.suppress(Failure):  # nothing is refused on the word of a cache
            return choose(known)
    return choose(source.learn(pi, rpc.START_SECONDS))


def _launch(call: Call, task: Task, history: bytes | None, resuming: bool) -> ParentChannel:
    """Admit the agent, in its worktree if it has one. From then on that is the holder's to close."""
    recipe = task.recipe
    if not recipe.worktree:
        return _admit(call, task, history, resuming)
    worktree = Worktree(**recipe.worktree)
    try:
        task.record.remarks += worktree.create(*jails.for_git(call, recipe), recipe.directory)
        recipe.worktree = vars(worktree)
        return _admit(call, task, history, resuming)
    except Exception:
        if os.path.isdir(f"{worktree.path}/.git") and not is_held(task.record.directory):
            list(worktree.close(*jails.for_git(call, recipe), task.record.description))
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
        storage.write_map(record.brief_file, task.brief)
        record.claim_notice()
        record.created = time.time()
        records.enrol(record, call.caller)
        records.sweep()
        holder = launch(jails.acting_in(call, None), "start an agent", lambda holder: Child(call, holder, task))
        if ledger.stay(holder, record.directory, call.caller):
            return holder
        holder.close()
        raise Failure(holder.first_error() or "the process that was to hold the agent did not answer; try again")
