"""The environment inside a jail: what ordinary work needs, and no key or token."""

from __future__ import annotations

import os

from casper_jail.credentials import is_secret, without
from casper_jail.installed import Installed
from casper_jail.passed import passed
from casper_jail.paths import resolve
from casper_jail.readable import Readable
from casper_jail.tmp import make_links, make_tmp, short_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from casper_jail.policy import Policy

# The real caches and homes stay read-only, because programs outside the jail run what they hold.
_CACHES = {
    "XDG_CACHE_HOME": "",
    "PIP_CACHE_DIR": "/pip",
    "UV_CACHE_DIR": "/uv",
    "npm_config_cache": "/npm",
    "PNPM_HOME": "/pnpm",
    "YARN_GLOBAL_FOLDER": "/yarn-global",
    "BUN_INSTALL_CACHE_DIR": "/bun",
    "GOCACHE": "/go-build",
    "CONDA_PKGS_DIRS": "/conda",
    "GRADLE_USER_HOME": "/gradle",
    "MAVEN_USER_HOME": "/maven/.m2",
    "CHROME_CONFIG_HOME": "/chrome",  # Chromium stops if it has nowhere to keep crash reports
}
_TEMPORARY = ("TMPDIR", "TMP", "TEMP", "TMUX_TMPDIR")
_OF_THE_SHELL = ("_", "PWD", "OLDPWD")


def jailed_environment(policy: Policy, env: dict[str, str]) -> dict[str, str]:
    """Those of `env` that `policy` lets in, with settings led to their copies, and caches into the private tmp."""
    is_outside = not Installed.pinned and not policy.fault
    if is_outside:
        make_tmp(policy)
    readable = Readable(policy, programs=False)
    readable.hand_on()
    found = readable.installed
    kept = passed(env, proxies=policy.reach is True)
    starts = tuple(name[:-1] for name in policy.env if name.endswith("*"))
    for name, value in env.items():
        if name in policy.env or name.startswith(starts):
            kept[name] = value
        elif name in found.wanted and not is_secret(name):
            kept[name] = without(value)
        elif name not in kept and _names_readable_paths(name, value, policy.cwd, readable):
            kept[name] = value
        elif name in kept and name.endswith(("_OPTIONS", "_OPTS")) and _loads_what_is_closed(value, readable):
            del kept[name]  # as an editor's debugger does, and then no program of that runtime would start

    tmp = policy.tmp
    if is_outside:
        make_links(policy, found.links)
        tmp = short_name(policy)
    ours = {name: f"{policy.tmp}/.cache{place}" for name, place in _CACHES.items()} | dict.fromkeys(_TEMPORARY, tmp)
    ours |= found.variables | _for_runtimes(kept, tmp, found.variables)
    if policy.reach:  # without the network nothing can be added to these, so the real ones are of more use
        ours["GOMODCACHE"] = f"{policy.tmp}/.cache/go-mod"
        ours["UV_TOOL_DIR"] = f"{policy.tmp}/.cache/uv-tools"  # which `uvx` must lock
        ours["GOPATH"] = f"{policy.tmp}/.cache/go:{kept.get('GOPATH') or policy.home + '/go'}"
    if "NPM_CONFIG_UPDATE_NOTIFIER" not in map(str.upper, kept):  # each project's own cache would bring it anew
        ours["npm_config_update_notifier"] = "false"
    replaced = {name.upper() for name in ours}  # npm takes its variables in either case
    return {name: value for name, value in kept.items() if name.upper() not in replaced} | ours


def _for_runtimes(kept: Mapping[str, str], tmp: str, found: Mapping[str, str]) -> dict[str, str]:
    """For the programs that ignore TMPDIR or HOME."""
    options = {
        "JAVA_TOOL_OPTIONS": f"-Djava.io.tmpdir={tmp}",
        "MAVEN_OPTS": f"-Duser.home={tmp}/.cache/maven",
        "NODE_OPTIONS": found.get("NODE_OPTIONS"),
    }
    joined = {name: f"{kept.get(name, '')} {ours}".lstrip() for name, ours in options.items() if ours}
    return joined | {"TMPPREFIX": f"{tmp}/zsh"}


def _names_readable_paths(name: str, value: str, cwd: str, readable: Readable) -> bool:
    """Whether `value` is a path, or a list of them, that tells the jail nothing it could not read."""
    is_list = name.endswith(("PATH", "_DIRS"))  # in which a relative path is no mere word
    if (
        name in _OF_THE_SHELL
        or not (is_list or value.startswith("/"))
        or (is_secret(name) and not os.path.isfile(value))
    ):
        return False
    for part in value.split(":"):
        path = os.path.join(cwd, part)
        if not (part.startswith("/") or (is_list and os.path.exists(path))) or not readable.allows(resolve(path) or ""):
            return False
    return True


def _loads_what_is_closed(options: str, readable: Readable) -> bool:
    words = options.replace('"', " ").replace("=", " ").replace(":", " ").split()
    paths = [word for word in words if word.startswith("/") and not word.startswith("//")]
    return not all(readable.allows(resolve(path) or "") for path in paths)
