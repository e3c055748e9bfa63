"""Taking back the chosen parts of the history as one change, inside the jail that made them."""

from __future__ import annotations

import os
import stat

from casper_core.errors import Failure
from casper_files.change import timeline, unseen
from casper_files.change.commands import git
from casper_files.change.commands.jailed import inside
from casper_files.change.commit import history, store
from casper_files.change.commit.nodes import Change, Node, ancestors, is_directory, listed
from casper_files.change.commit.transaction import transact
from casper_files.change.results import diff_of
from casper_files.change.reversal import Reversal, Sum, regain_access
from casper_files.change.summary import in_git, name_of, some

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, NotRequired, TypedDict

    from casper_core.call import Call
    from casper_files.change.timeline import Entry
    from casper_jail.policy import Policy

    Part = tuple[Entry, list[str]]  # a change, and those of its files to take back

    class Wishes(TypedDict):
        force: bool
        diff: bool
        trusting: bool  # whether to restore what a jailed program may have planted
        busy: bool  # whether one is running

    class UndoneFile(TypedDict):
        path: str
        action: Literal["restored", "removed", "unchanged"]

    class Restored(TypedDict):
        files: list[UndoneFile]
        brief: list[str]  # the same in a line for each action
        id: int | None  # of the undo itself
        diff: NotRequired[str]


_NAMED = 10


def title(entry: Entry) -> str:
    return f"change {entry['id']} ({entry['header']['tool']})"


def restore(call: Call, parts: list[Part], label: history.Label, force: bool, diff: bool) -> Restored:
    """Take back `parts`, which are in the order that they were made."""
    policy, busy = _jail_for(call, parts), False
    if policy:
        from casper_files.change.frozen import is_busy

        busy = is_busy(policy)
        if not (busy or call.policy or any(entry["header"]["caller"] for entry, _ in parts)):
            policy = None  # the person's own saves may be of files that the jail cannot write
    wishes: Wishes = {"force": force, "diff": diff, "trusting": force and not call.policy, "busy": busy}
    return inside(call, _restore, parts, label, wishes, policy=policy)


def _jail_for(call: Call, parts: list[Part]) -> Policy | None:
    """A jail that is within both this call's and the change's own, since that one may have laid a trap."""
    records = [entry["header"]["policy"] for entry, _ in parts]
    if not any(records):
        return None
    from casper_core.jail import CallPolicy

    distinct = {repr(record): record for record in records if record}
    policies: list[Policy] = [CallPolicy.from_record(record) for record in distinct.values()]
    files = [file for _, files in parts for file in files]
    policy = next((each for each in policies if all(map(each.may_write, files))), None)
    if not (policy or all(records)):  # some were made in none
        return None
    policy = policy or policies[-1]
    if not call.policy or policy.within(call.policy):
        return policy
    # What a jail may read or reach changes with each grant, and is of no use to a trap.
    if _writes_within(call.policy, policy):
        return call.policy
    if _writes_within(policy, call.policy):
        return policy.changed(read=[])
    entry = parts[0][0]
    raise Failure(
        f"{title(entry)} was made in a different jail from this one. "
        f"The person can take it back with `casper run undo id={entry['id']}`"
    )


def _writes_within(policy: Policy, other: Policy) -> bool:
    return not policy.fault and all(other.may_write(path) or path == policy.tmp for path in policy.writable)


def _restore(call: Call, parts: list[Part], label: history.Label, wishes: Wishes) -> Restored:
    operation = _Undo(call, parts, label, wishes)
    result = transact(call, operation)
    git.restore_objects(call, operation.objects, operation.directories)  # now that no file is in their way
    if wishes["diff"]:
        shown = [c for c in operation.changes if c.affects_file and c.before is not c.after and not in_git(c.path)]
        start = os.path.realpath(call.cwd)
        sides = [(name_of(call, c.path, start), _file(c.before), _file(c.after)) for c in shown]
        result["diff"] = diff_of([(n if a else None, n if b else None, a, b) for n, a, b in sides])
    return result


class _Undo:
    """The `Operation` that takes back some files of some changes."""

    def __init__(self, call: Call, parts: list[Part], label: history.Label, wishes: Wishes) -> None:
        self.label = label
        self._call = call
        self._parts = parts
        self._wishes = wishes
        self._force = wishes["force"]
        self._configs: list[Change] = []
        self._frozen: list[str] = []
        first, last = parts[0][0], parts[-1][0]
        self._refused = (
            f"{title(first)} was" if first is last else f"changes {first['id']} to {last['id']} were"
        ) + " not taken back"

    def prepare(self) -> set[str]:
        self._sum, self._links = Sum(), dict[str, str]()
        for entry, files in self._parts:
            self._sum.add(self._part(entry, set(files)))
            self._links |= entry["header"]["links"]
        made = self._without_damaged(self._sum.changes())
        self.objects = [change for change in made if git.is_kept_object(change.before)]
        self._made = [change for change in made if not git.is_kept_object(change.before)]
        self.directories = {c.path: c.before for c in made if c.before and is_directory(c.before)}
        regain_access(self._made)
        return {change.path for change in self._made}

    def _part(self, entry: Entry, files: set[str]) -> list[Change]:
        try:
            made = timeline.load(self._call, entry["id"])
        except store.Damaged:
            self._call.unconfined(history.discard, entry["id"])
            raise Failure(
                f"the record of {title(entry)} is damaged, so it cannot be taken back. "
                "It has left the history, and the next `undo` passes over it"
            ) from None
        # A file that replaced a directory, or the reverse, goes together with what is in that directory.
        retyped = {c.path for c in made if c.affects_file and (is_directory(c.before) or is_directory(c.after))}
        above = {up for folder in {file.rpartition("/")[0] for file in files} for up in ancestors(f"{folder}/")}
        if apart := sorted((retyped & above) - files):
            raise Failure(
                f"that change also replaced {name_of(self._call, apart[0])}; give that as `path`, or only `id`"
            )
        retyped &= files
        above = above.difference(entry["header"]["files"])
        beneath = {c.path for c in made if retyped and not retyped.isdisjoint(ancestors(c.path))}
        return [c for c in made if c.path in files or (not c.affects_file and (c.path in above or c.path in beneath))]

    def _without_damaged(self, made: list[Change]) -> list[Change]:
        """Those whose earlier contents can be had. Leaving any out takes `force`."""
        wanted: dict[str, list[str]] = {}
        for change in made:
            for node in () if git.is_kept_object(change.before) else (change.before, change.after):
                if node and isinstance(node.contents, store.Stored) and node.contents.digest:
                    wanted.setdefault(node.contents.key, []).append(node.contents.digest)
        self._lacking = {*wanted.pop("", ()), ""}
        for key, digests in wanted.items():
            self._lacking.update(self._call.unconfined(store.lacking, key, digests))
        if lost := {change.path for change in made if self._lacks(change.before)}:
            what = f"the history's copy of {some(self._call, sorted(lost), _NAMED)} is damaged"
            if not self._force:
                raise Failure(f"{self._refused}, since {what}. `force` takes back the rest, and lets `undo` go further")
            self._call.note(f"({what}, so that was not restored)")
        return [change for change in made if change.path not in lost]

    def _lacks(self, node: Node | None) -> bool:
        return bool(node and isinstance(node.contents, store.Stored) and node.contents.digest in self._lacking)

    def plan(self) -> list[Change]:
        call, reversal = self._call, Reversal(self._made, self._links, self._lacks)
        if reversal.obstacles:
            reasons = [f"{name_of(call, path)}: {why}" for path, why in reversal.obstacles.items()]
            more = [f"and {len(reasons) - _NAMED:,} more"] if len(reasons) > _NAMED else []
            raise Failure(f"{self._refused}:\n" + "\n".join(reasons[:_NAMED] + more))
        touched = {change.path for change in reversal.changes if change.before is not change.after}
        later = sorted(touched.intersection([*reversal.later, *self._sum.interleaved]))
        if later and not self._force:
            raise Failure(
                f"{self._refused}, since that would destroy later work on {some(call, later, _NAMED)}. Undo any later "
                "change that `list` shows first; or set `force`, and the later work goes into the history"
            )
        self._left = reversal.left
        self.changes = self._unfrozen(call.policy, reversal.changes) if call.policy else reversal.changes
        # First, so that no ref comes back before what it names.
        self._objects_back = git.restore_objects(call, self.objects, self.directories)
        return self.changes

    def _unfrozen(self, policy: Policy, changes: list[Change]) -> list[Change]:
        from casper_files.change.frozen import Frozen

        headers = [entry["header"] for entry, _ in self._parts]
        since = headers[0].get("began", 0) / 1e9 or headers[0]["time"]
        frozen = Frozen(policy, changes, since, self._wishes["trusting"])
        if frozen.comes_back and not (self._wishes["trusting"] or all(header["caller"] for header in headers)):
            raise Failure(f"{self._refused}: only the user can bring back {name_of(self._call, frozen.comes_back)}")
        if frozen.comes_back and self._wishes["busy"]:
            raise Failure(
                f"{self._refused}: {name_of(self._call, frozen.comes_back)} is obeyed outside the jail, and cannot "
                "come back while a jailed program could change it. End the jobs and terminals, and try again"
            )
        self._configs, self._frozen = frozen.configs, frozen.left
        return frozen.allowed

    def _offer_configs(self) -> list[str]:
        """Return those that the jail took."""
        taken: list[str] = []
        for change in self._configs:
            from casper_files.change.frozen import offer_config

            took = change.after and self._call.unconfined(offer_config, change.path, change.after.data)
            (taken if took else self._frozen).append(change.path)
        return taken

    def report(self, number: int | None) -> Restored:
        call, start = self._call, os.path.realpath(self._call.cwd)
        unseen.follow(
            call, [c for c in self.changes if c.affects_file and c.before is not c.after], (), self.label["moves"]
        )
        if self._left:
            call.note(f"({some(call, self._left, 3)} is now too large for the history, or unreadable, so it stays)")
        changes = [change for change in listed(self.changes) if not _has_stayed(change)]
        actions = {change.path: _action(change) for change in changes}
        actions |= dict.fromkeys([*self._objects_back, *self._offer_configs()], "restored")
        if self._frozen:
            names = ", ".join(name_of(call, path, start) for path in self._frozen[:_NAMED])
            more = f" and {len(self._frozen) - _NAMED:,} more" if len(self._frozen) > _NAMED else ""
            call.note(f"(left as it is, since programs outside the jail obey it: {names}{more}. Tell the user)")
        brief = []
        for action in ("restored", "removed", "unchanged"):
            paths = [path for path in actions if actions[path] == action]
            if paths := [path for path in paths if action == "restored" or not in_git(path)] if paths else []:
                brief.append(f"{'already as before:' if action == 'unchanged' else action} {some(call, paths, _NAMED)}")
        if not brief and any(action == "removed" for action in actions.values()):
            brief.append(f"restored {some(call, actions, _NAMED)}")
        files: list[UndoneFile] = [{"path": name_of(call, p, start), "action": a} for p, a in actions.items()]
        return {"files": files, "brief": brief, "id": number}


def _has_stayed(change: Change) -> bool:
    """A directory goes only if it is empty."""
    return is_directory(change.before) and not change.after and os.path.lexists(change.path)


def _action(change: Change) -> Literal["restored", "removed", "unchanged"]:
    if change.before is change.after:
        return "unchanged"
    return "restored" if _file(change.after) or (change.after and not change.affects_file) else "removed"


def _file(node: Node | None) -> Node | None:
    return node if node and node.kind != stat.S_IFDIR else None
