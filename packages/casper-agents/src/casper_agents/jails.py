"""Which jail an agent's tools run in, and which callers may reach the agent."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from casper_core.call import Call
from casper_core.errors import Failure
from casper_core.jail import CallPolicy
from casper_core.settings import Settings
from casper_core.system import directories, storage
from casper_jail.entering import probe
from casper_jail.paths import beneath

if TYPE_CHECKING:
    from casper_agents.recipe import Recipe
    from casper_agents.records import Record
    from casper_jail.policy import Policy


def assign(call: Call, recipe: Recipe) -> str:
    """Record in `recipe` the caller's jail, or a narrower one. Returns a remark if this system cannot hold it."""
    if not (call.policy or recipe.read_only or recipe.worktree):
        return ""
    policy = call.policy or _for_unjailed_parent(call, recipe)
    if recipe.read_only:
        policy = policy.changed(read_only=True, reach=False, allow=[])
    if policy.fault:
        raise Failure(policy.fault)
    try:
        probe(policy if call.policy else policy.narrowed(read_only=True))
    except Failure as error:
        if call.policy:
            raise
        why = str(error).partition(". ")[0]  # its remedy is for someone who asked for the jail
        return f"it was only told to {'be read-only' if recipe.read_only else 'keep to its worktree'}: {why}"
    recipe.parent_jail = policy.record() if call.policy else None
    recipe.jail = (policy.narrowed(recipe.worktree["path"]) if recipe.worktree else policy).record()
    return ""


def _for_unjailed_parent(call: Call, recipe: Recipe) -> Policy:
    """The project, with what the `jail` setting adds. The network is open, as its parent's is: it has nobody to ask."""
    granted: dict[str, Any] = call.settings.jail | {"read_only": recipe.read_only}
    home = os.path.realpath(directories.home())
    if beneath(home, [os.path.realpath(recipe.cwd)]):  # which the jail closes. Keys are among the hidden files.
        visible = [f"{home}/{name}" for name in storage.names(home)]
        granted["read"] = [*granted.get("read", ()), *filter(lambda path: not os.path.islink(path), visible)]
    settings = Settings(call.settings.values | {"jail": granted}, '{"reach":true}')
    return CallPolicy.asked_for(settings, recipe.cwd, call.caller)


def usual(call: Call) -> Policy | None:
    """The jail that another harness may have used in this project, if there can be one."""
    policy = CallPolicy(call.cwd)
    return None if policy.fault else policy


def restored(record: dict[str, Any] | None) -> Policy | None:
    return CallPolicy.from_record(record) if record else None


def acting_in(call: Call, policy: Policy | None) -> Call:
    """A call for the same caller, whose programs and reads are in `policy`, or in no jail."""
    other = Call(call.cwd, Settings(harness=call.settings.harness), call.caller, call.manifest)
    other.act_in(policy)
    return other


def for_git(call: Call, recipe: Recipe) -> tuple[Call, Call]:
    """The calls in which casper runs git for an agent: on the parent's files, and on those of its worktree."""
    own = restored(recipe.jail)
    # Making and removing a checkout writes its hooks, its config and whatever is tracked, even for a read-only agent.
    own = own and own.changed(read_only=False, guard=False)
    return acting_in(call, restored(recipe.parent_jail)), acting_in(call, own)


def require_network(call: Call, act: str) -> None:
    if call.policy and call.policy.fault:
        raise Failure(call.policy.fault)
    if call.policy and not call.policy.reach:
        raise Failure(
            f"cannot {act}: an agent talks to its model's provider, and this jail has no network. "
            'Only the user can give it one, by leaving out --offline or with "reach" in CASPER_JAIL'
        )


def may_reach(call: Call, record: Record) -> bool:
    """Whether the agent is no wider than the caller. Its conversation holds whatever it could read."""
    if not call.policy:
        return True
    try:
        policy = restored(record.recipe().parent_jail)
    except Failure:  # a damaged record, whose jail is not known
        return False
    return bool(call.policy.reach and policy and policy.within(call.policy))
