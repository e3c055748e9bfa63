"""What the person has allowed beyond the standard jail, kept where no jail can write.

`grants.json` is `{"version": 1, "projects": {DIRECTORY: {KIND: [ENTRY]}}}`, with `*` for every project. Those for good
are in casper's state directory, and those that end with a harness are in its caller's.
"""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.system import directories, jsontext, storage
from casper_jail import repository
from casper_jail.paths import resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_core.caller import Caller

    Grants = dict[str, list[str]]  # by kind

KINDS = ("host", "read", "write", "env")
EVERYWHERE = "*"
VERSION = 1


class Store:
    """The grants that last as long as `caller`, or with None for good."""

    def __init__(self, caller: Caller | None = None) -> None:
        self._caller = caller
        self.path = f"{caller.path if caller else directories.state()}/grants.json"

    def read(self) -> dict[str, Grants]:
        """By project. A file that cannot be understood is a Failure, so that it is never written over."""
        try:
            kept = jsontext.loads(storage.read(self.path))
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, ValueError) as error:
            why = error.strerror if isinstance(error, OSError) else f"it is not JSON: {error}"
            raise Failure(f"cannot read {self.path}: {why}") from None
        if self._caller and not directories.is_private(directories.runtime()):
            return {}
        if isinstance(kept, dict) and kept.get("version", VERSION) != VERSION:
            raise Failure(f"{self.path} is of version {kept['version']}, which takes a later casper")
        projects = kept.get("projects") if isinstance(kept, dict) else None
        if not isinstance(projects, dict) or not all(map(_is_sound, projects.values())):
            raise Failure(f"{self.path} does not hold grants; mend or delete it")
        return projects

    def change(self, project: str, grants: Grants, keep: bool = True) -> Grants:
        """Add `grants`, or without `keep` take them away. Return those for which that made a difference."""
        from casper_core.system.locking import Locked

        with Locked(self._caller.directory() if self._caller else directories.make_private(directories.state())):
            projects = self.read()
            own, changed = projects.setdefault(project, {}), {}
            for kind, entries in grants.items():
                before = own.get(kind, [])
                if differing := [entry for entry in entries if (entry in before) != keep]:
                    changed[kind] = differing
                    own[kind] = before + differing if keep else [entry for entry in before if entry not in differing]
            if changed:
                projects = {name: each for name, each in projects.items() if any(each.values())}
                storage.write_map(self.path, {"version": VERSION, "projects": projects})
        return changed


def project_of(cwd: str) -> str:
    """The directory that grants made in `cwd` are for: the top of its work tree, or else itself."""
    root, records = resolve(cwd) or cwd, directories.cache()
    found = repository.find(root, (), resolve(records) or records)
    return found.top if found else root


def held(cwd: str, caller: Caller) -> Grants:
    """Every grant that holds for `caller` in `cwd`. A store that cannot be read grants nothing."""
    found: Grants = {kind: [] for kind in KINDS}
    for store in (Store(), Store(caller)):
        try:
            for _, kind, entry in entries_in(store, cwd):
                if entry not in found[kind] and is_as_granted(kind, entry):
                    found[kind].append(entry)
        except Failure:  # `casper doctor` says why, and so does the next grant
            pass
    return found


def entries_in(store: Store, cwd: str) -> Iterator[tuple[str, str, str]]:
    """The project, kind and entry of each grant in `store` that is for `cwd`."""
    projects = store.read()
    for project in (EVERYWHERE, project_of(cwd)) if projects else ():
        for kind in KINDS:
            for entry in projects.get(project, {}).get(kind, ()):
                yield project, kind, entry


def is_as_granted(kind: str, entry: str) -> bool:
    """A path is kept as its real one. If it now leads elsewhere, some jail may have put a link in its way."""
    return kind not in ("read", "write") or resolve(entry) == entry


def _is_sound(grants: object) -> bool:
    return isinstance(grants, dict) and all(
        isinstance(entries, list) and all(isinstance(entry, str) and "\0" not in entry for entry in entries)
        for entries in grants.values()
    )


def key_places(home: str) -> list[str]:
    """Where people keep keys. It is better to run one command outside the jail than to grant one of these."""
    names = (".ssh", ".gnupg", ".docker", ".aws", ".azure", ".kube", ".config/gh", ".config/gcloud", ".git-credentials")
    return [f"{home}/{name}" for name in names]
