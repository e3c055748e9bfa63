"""As rows: the grants, for `casper allow`, and all that this project's jail allows and why, for `casper doctor`."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from casper_core import grants
from casper_core.caller import Caller
from casper_core.errors import Failure
from casper_core.jail import CallPolicy
from casper_core.settings import STANDARD, Settings
from casper_jail.paths import resolve

if TYPE_CHECKING:
    from collections.abc import Iterator

    Row = dict[str, Any]

_SETTING = "the `jail` setting"


def listing(cwd: str | None) -> Iterator[Row]:
    """The grants that hold in `cwd`, or with None those of every project."""
    for store, until in stores():
        if cwd:
            found = list(grants.entries_in(store, cwd))
        else:
            projects = store.read().items()
            found = [(project, kind, entry) for project, own in projects for kind in own for entry in own[kind]]
        for project, kind, entry in found:
            state = "allowed" if grants.is_as_granted(kind, entry) else "lapsed"
            yield grant_row(state, kind, entry, project, until)


def stores() -> list[tuple[grants.Store, str]]:
    running = [caller for caller in Caller.everyone() if not caller.has_exited()]
    return [(grants.Store(), "always"), *((grants.Store(caller), "session") for caller in running)]


def grant_row(state: str, kind: str, entry: str, project: str, until: str) -> Row:
    return {"state": state, "kind": kind, "name": entry, "until": until, "project": project}


def allowances(settings: Settings, cwd: str, caller: Caller) -> Iterator[Row]:
    """Where nothing decides, they are for the standard jail, which `casper mcp` and Pi would use here."""
    if not settings.profile:
        settings = Settings(settings.values, STANDARD, settings.harness)
        yield _row("jail", "standard", "what `casper mcp` and Pi use; `casper run` has none without CASPER_JAIL")
    if not settings.jailed:
        yield _row("all", "everything", "CASPER_JAIL is 0")
        return
    policy = CallPolicy.asked_for(settings, cwd, caller)
    if policy.fault:
        yield _row("nothing", policy.root, policy.fault)
        return
    granted = []
    try:
        granted = list(listing(cwd)) if settings.standard else []
    except Failure as error:
        yield {"kind": "warning", "why": f"no grant holds: {error}"}
    by_grant = {(row["kind"], row["name"]) for row in granted}
    yield from (row for row in _own(policy, settings) if (row["state"], row["name"]) not in by_grant)
    for row in granted:
        yield _row(row["kind"] if row["state"] == "allowed" else row["state"], row["name"], _why_granted(row, policy))
    if not settings.standard:
        yield _row("no more", "", "only the standard jail asks, and takes grants")


def _own(policy: CallPolicy, settings: Settings) -> Iterator[Row]:
    places = dict.fromkeys(map(resolve, settings.jail.get("write", ())), _SETTING)
    if policy.repository:
        places[policy.repository.common] = "the project's repository"
    places |= {policy.top: "the project's work tree", policy.root: "the project", policy.tmp: "the private tmp"}
    for path in policy.writable:
        yield _row("write", path, places.get(path, "CASPER_JAIL"))
    for path in policy.shown:
        if not policy.may_write(path):
            yield _row("read", path, places.get(path, "objects that the repository borrows"))
    yield _row("read", "the system", "with toolchains, skills, and the settings of git and package managers")
    yield from (_row("read", path, _SETTING) for path in settings.jail.get("read", ()))
    yield from (_row("env", name, _SETTING) for name in settings.jail.get("env", ()))
    if policy.reach == "allowed":
        yield from _sources(policy)
    else:
        yield _row("host", "any" if policy.reach else "none", "`reach` in CASPER_JAIL")


def _sources(policy: CallPolicy) -> Iterator[Row]:
    """As the managers tell them. The indexes are not asked, so that `casper doctor` uses no network."""
    from casper_jail.network import hosts, managers

    named: dict[str, dict[str, None]] = {}
    sources, complete = managers.ask(policy)
    if not complete:
        yield _row("host", "perhaps more", "a package manager did not answer in time")
    for source in sources:
        with suppress(ValueError):
            named.setdefault(str(hosts.entry(source.url.removeprefix("sparse+"))), {})[source.manager] = None
    yield from (_row("host", host, f"a package source of {', '.join(users)}") for host, users in named.items())
    if named:
        yield _row("host", "file hosts", "where those sources say that they keep their files")


def _why_granted(row: Row, policy: CallPolicy) -> str:
    if row["state"] == "lapsed":
        return "it was granted, but now leads through a link"
    where = "every project" if row["project"] == "*" else "this project"
    unused = ", but this jail is read-only" if row["kind"] == "write" and policy.read_only else ""
    return f"granted for {where}" + (", until a running harness ends" if row["until"] == "session" else "") + unused


def _row(state: str, name: str, why: str) -> Row:
    return {"kind": "allows", "state": state, "name": name, "why": why}
