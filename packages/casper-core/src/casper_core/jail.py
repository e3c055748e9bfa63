"""What is casper's own about the jail: how settings become a policy, and which of casper's files it keeps safe."""

from __future__ import annotations

import os
import sys

from casper_core.errors import Failure
from casper_core.system import directories, jsontext, storage
from casper_jail.paths import beneath, resolve
from casper_jail.policy import Policy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

    from casper_core.caller import Caller
    from casper_core.settings import Settings

_FORMS = 'It takes 0, 1, or {"write":[PATH],"reach":true or "allowed","tmp":PATH} with any of those keys'
_WITHOUT_STANDARD = "give `casper mcp` the flag `--no-jail`, or set CASPER_JAIL=0"
_NO_PROJECT = (
    "nothing runs, because a jail around {root} would hold all of the user's files. Start in a project's directory, "
    f"or give `casper mcp` one with `--root DIR`. To do without a jail, {_WITHOUT_STANDARD}"
)


class CallPolicy(Policy):
    """The jail of a call. `output` is the caller's saved output, and `load` the setting of that name."""

    error = Failure
    asks = False  # whether the person can be asked for more
    recorded = (*Policy.recorded, "load", "output")

    def __init__(self, cwd: str, *, load: str = "", output: str = "", unjail: str = "", **fields: Any) -> None:
        self.load, self.output, self.unjail = load, output, unjail
        super().__init__(cwd, **fields)

    @classmethod
    def asked_for(cls, settings: Settings, cwd: str, caller: Caller) -> Self:
        """The harness's profile in CASPER_JAIL, widened by the `jail` setting and, if it is standard, by grants."""
        given: dict[str, Any] = settings.jail | {"load": settings.load, "output": f"{caller.path}/output"}
        given["unjail"] = settings.harness.unjail
        try:
            profile = parse_profile(settings.profile)
        except ValueError as error:
            return cls(cwd, **given, fault=f"CASPER_JAIL {error}. {_FORMS}")
        if recorded := profile.get("policy"):  # of a parent, for its child. Pi adds its shell and its own variables.
            more = {name: [*recorded[name], *given.get(name, ())] for name in ("read", "env")}
            return cls.from_record(recorded | more | {"output": given["output"]})
        write = [os.path.normpath(os.path.join(cwd, os.path.expanduser(path))) for path in profile.get("write", ())]
        given["write"] = write + given.get("write", [])
        given["reach"] = profile.get("reach") or given.get("reach", False)
        given["tmp"] = directories.absolute(profile["tmp"]) if "tmp" in profile else ""
        return cls._standard(cwd, given, settings.reach, caller) if settings.standard else cls(cwd, **given)

    @classmethod
    def _standard(cls, cwd: str, given: dict[str, Any], reach: bool | None, caller: Caller) -> Self:
        from casper_core import grants
        from casper_jail import landlock

        for kind, entries in grants.held(cwd, caller).items():
            name = "allow" if kind == "host" else kind
            given[name] = [*given.get(name, ()), *entries]
        given.update(work_tree=True, unjail=_WITHOUT_STANDARD, reach="allowed" if reach is None else reach)
        policy = cls(cwd, **given)
        if beneath(policy.home, [policy.root]):
            policy = policy.changed(fault=_NO_PROJECT.format(root=policy.root))
        elif landlock.abi() < landlock.TRUNCATION:  # the one cheap sign that there may be no jail here
            from casper_jail.entering import probe

            try:
                probe(policy)
            except Failure as error:
                policy = policy.changed(fault=f"nothing runs, whatever the `--root`: {error}")
        policy.asks = True
        return policy

    def changed(self, **fields: Any) -> Self:
        return super().changed(unjail=self.unjail, **fields)

    def store(self) -> str:
        return directories.cache()

    def own_directories(self) -> list[str]:
        """With those that a harness with other variables would lead casper to."""
        user = os.geteuid()
        names = {directories.config(), directories.data(), directories.state(), self.store(), directories.runtime()}
        usual_state = os.path.normpath(f"{directories.home()}/.local/state/casper")  # which holds the grants
        return sorted(names | {usual_state, f"/tmp/casper-{user}", f"/run/user/{user}/casper"})

    def own_code(self) -> list[str]:
        from casper_jail.readable import interpreter  # which most reads are spared

        bytecode = [directories.absolute(sys.pycache_prefix)] if sys.pycache_prefix else []
        imported = [path for path in (*sys.path, self.load) if path.startswith("/")]
        return [*interpreter(), os.path.dirname(__file__), *bytecode, *imported, *_linked_declarations()]

    def own_obeyed(self) -> list[str]:
        """What Python would import from PYTHONPATH before casper's launcher can drop that."""
        if not (imported := os.environ.get("CASPER_IMPORTED")):
            return []
        from importlib.machinery import FrozenImporter, all_suffixes

        names = {name.partition(".")[0] for name in imported.split()} | {"sitecustomize", "usercustomize", "casper_cli"}
        files = [name + end for name in names if not FrozenImporter.find_spec(name) for end in ("", *all_suffixes())]
        tops = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(":")]
        return [f"{top}/{file}" for top in tops for file in sorted(files) if not file.startswith("__main__")]

    def own_workplaces(self) -> list[str]:
        return [f"{directories.state()}/worktrees"]

    def own_kept(self) -> str:
        return f"{directories.state()}/put-back"

    def own_readable(self) -> list[str]:
        output = [self.output] if self.output and directories.is_private(directories.runtime()) else []
        return output + [place for place in [checkouts(self.top)] if os.access(place, os.F_OK)]


def checkouts(top: str) -> str:
    """Where casper keeps its own checkouts of the work tree at `top`. The project's jail can read them."""
    return f"{resolve(directories.state())}/worktrees/{storage.sha256(os.fsencode(top))[:16]}"


def _linked_declarations() -> list[str]:
    """Where the links among the user's declarations point, as into a repository of dotfiles or of a plugin."""
    if not os.access(config := directories.config(), os.F_OK):
        return []
    paths = [f"{config}/{name}" for name in ("tools.lua", "installed.json", "after")]
    for folder in (f"{config}/plugin", f"{config}/after/plugin"):
        paths += [folder, *(f"{folder}/{name}" for name in storage.names(folder) if name.endswith(".lua"))]
    return [
        os.path.normpath(os.path.join(resolve(os.path.dirname(path)) or config, os.readlink(path)))
        for path in paths
        if os.path.islink(path)
    ]


def parse_profile(text: str) -> dict[str, Any]:
    """The keys of a profile. A ValueError completes "CASPER_JAIL …"."""
    if text in ("0", "1"):  # with 0, only `casper jail` and `casper doctor` come here
        return {}
    try:
        profile = jsontext.loads(text)
    except ValueError:
        profile = None
    if not isinstance(profile, dict):
        raise ValueError(f"is `{text[:80]}`, which is not a profile")
    for key, value in profile.items():
        if key == "write":
            sound = isinstance(value, list) and all(map(_is_path, value))
        elif key == "reach":
            sound = isinstance(value, bool) or value == "allowed"
        elif key == "policy":
            sound = isinstance(value, dict) and value.keys() == {"cwd", "write", *CallPolicy.recorded}
        elif key == "tmp":
            sound = _is_path(value)
        else:
            raise ValueError(f"has the unknown key `{key[:80]}`")
        if not sound:
            raise ValueError(f"has the wrong kind of value for `{key}`")
    return profile


def _is_path(value: object) -> bool:
    return isinstance(value, str) and value != "" and "\0" not in value
