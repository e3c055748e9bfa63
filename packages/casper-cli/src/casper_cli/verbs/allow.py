"""`casper allow`: the person's grants, and what this project's jail allows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from casper_cli.allowances import grant_row, listing, stores
from casper_core import asking, grants
from casper_core.caller import Caller
from casper_core.errors import Failure, Refusal
from casper_core.jail import CallPolicy
from casper_core.settings import STANDARD, Settings
from casper_core.system import directories
from casper_jail.paths import beneath, resolve

if TYPE_CHECKING:
    from casper_cli.door import Door
    from casper_core.grants import Grants

    Row = dict[str, Any]

USAGE = "casper allow [HOST[:PORT]…] [--read PATH] [--write PATH] [--env NAME] [--everywhere] [--remove | --list]"


def main(door: Door) -> list[Row]:
    wanted, flags = _parse(door.words)
    cwd = directories.absolute(".")
    if not wanted:
        return list(listing(None if "--everywhere" in flags else cwd))
    project = grants.EVERYWHERE if "--everywhere" in flags else grants.project_of(cwd)
    return _remove(wanted, project, cwd) if "--remove" in flags else _add(wanted, project, cwd)


def _parse(words: list[str]) -> tuple[Grants, set[str]]:
    wanted: Grants = {}
    flags = set()
    left = iter(words)
    for word in left:
        flag, equals, value = word.partition("=")
        if flag in ("--read", "--write", "--env"):
            if not (value := value if equals else next(left, "")) or value.startswith("--"):
                raise Refusal(f"`{flag}` takes {'a name' if flag == '--env' else 'a path'}")
            wanted.setdefault(flag[2:], []).append(value)
        elif word in ("--list", "--remove", "--everywhere"):
            flags.add(word)
        elif word.startswith("-"):
            raise Refusal(f"`allow` does not take `{word}`. Usage: {USAGE}")
        else:
            wanted.setdefault("host", []).append(word)
    if "--list" in flags if wanted else "--remove" in flags:
        raise Refusal(f"`--remove` takes the grants to remove, and `--list` takes none. Usage: {USAGE}")
    return wanted, flags


def _add(wanted: Grants, project: str, cwd: str) -> list[Row]:
    policy = CallPolicy.asked_for(Settings(profile=STANDARD), cwd, Caller.current())
    if beneath(policy.home, [policy.root]):
        if project != grants.EVERYWHERE:
            raise Refusal(f"{cwd} is not a project. Run this in one, or add `--everywhere`")
        policy.untrusted = []  # no jail starts here
    wanted = asking.checked(wanted, policy)
    try:
        grants.Store().change(project, wanted)
    except (Failure, OSError) as error:
        raise Refusal(f"{error}. Nothing was allowed. Only the person can grant, from outside the jail") from None
    return [
        grant_row("allowed", kind, entry, project, "always") for kind, entries in wanted.items() for entry in entries
    ]


def _remove(wanted: Grants, project: str, cwd: str) -> list[Row]:
    """All of `wanted` or none, whether they were for good or for a harness that still runs."""
    rows = [row for row in listing(None) if row["project"] == project]
    kept: Grants = {}
    for kind, words in wanted.items():
        for word in words:
            entry = asking.spelt(kind, word, cwd)
            spellings = [directories.absolute(entry), resolve(entry)] if kind in ("read", "write") else [entry]
            if not (found := [row["name"] for row in rows if row["kind"] == kind and row["name"] in spellings]):
                where = "with `--everywhere`" if project == grants.EVERYWHERE else f"for {project}"
                raise Failure(f"nothing was removed: {word} was not granted {where}. See `casper allow --list`")
            kept.setdefault(kind, []).append(found[0])
    return [
        grant_row("removed", kind, entry, project, until)
        for store, until in stores()
        if project in store.read()
        for kind, entries in store.change(project, kept, keep=False).items()
        for entry in entries
    ]
