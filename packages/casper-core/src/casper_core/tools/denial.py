"""Telling a model about the jail: what it allows, and in one line, what it has denied."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from casper_core.call import Call
    from casper_core.process.network_news import WorkNews
    from casper_jail.policy import Policy

# What programs print when they may have met the jail, in lower case. `causes` finds out whether they did.
SIGNS = {
    "denied": (
        "permission denied", "read-only file system", "not permitted", "resource busy", "eacces", "erofs", "eperm",
        "accessdenied", "cross-device link", "not writable", "can be entered",
    ),
    "missing": (
        "no such file", "not exist", "enoent", "not found", "cannot find", "can't open", "can't cd", "no matches found",
    ),
    "repository": ("not a git repository", "not appear to be a git repository"),
    "login": (
        "401", "403", "404", "unauthorized", "authentication", "no matching distribution", "from versions: none",
        "user for ", "could not read username", "no token found", "package registry", "eoferror",
    ),
    "unset": ("not set", "unset", "unbound", "keyerror", "undefined", "not defined", "missing", "required", "must be"),
    "network": (
        "unreachable", "name resolution", "could not resolve", "couldn't connect", "failed to connect", "refused",
        "eai_again", "enotfound", "unknownhost", "service not known", "no such host", "usable wildcard ip",
    ),
}  # fmt: skip
_MOST_NAMED = 3
_FEW_CHARACTERS = 8  # as a status takes


def sentence(policy: Policy) -> str:
    """What the jail allows. A grant does not change it, so a provider's cache of the prompt holds."""
    if policy.fault:
        return f"The jail cannot be built: {policy.fault}."
    asks = getattr(policy, "asks", False)
    places = [] if policy.read_only else ["the project"]
    more = [path for path in policy.writable if path in policy.write and not asks]
    places += more if len(more) <= _MOST_NAMED else [f"{len(more)} other paths"]
    places += ["allowed paths"] if asks and not policy.read_only else []
    network = {
        False: "no network",
        "allowed": "a network of only the user's package sources and allowed hosts",
        True: "an open network",
    }[policy.reach]
    writable = " and ".join(filter(None, [", ".join(places), "$TMPDIR"]))
    ending = "; `allow` asks for more" if asks else ""
    return f"Tools run in a jail that writes only in {writable}, with home and secrets closed and {network}{ending}."


def explain(
    call: Call,
    output: str,
    command: str = "",
    directories: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    news: Sequence[WorkNews] = (),
) -> None:
    """Note what the jail denied, if `output` or the network's `news` shows that it did.

    `output` is what a `command` printed, which ran in one of `directories` with `env`; or else a tool's failure.
    """
    if call.explained or not (policy := call.policy):
        return
    if why := policy.fault or (policy.unmet if "Permission denied" in output else ""):
        if output and why not in output:
            call.note(f"(jail: {why})")
        return
    call.explained = bool(output)
    lowered = output.lower()
    signs = [kind for kind, texts in SIGNS.items() if any(text in lowered for text in texts)]
    used = [name for name in os.environ if name[1:] and name in command and name not in env] if env else []
    silenced = _is_silenced(command, output)
    if signs or used or silenced or any(each["refused"] for each in news):
        from casper_core.tools.causes import cause
        from casper_core.tools.scene import Scene

        scene = Scene(call, policy, output, SIGNS, command, [*directories, call.cwd], env)
        if found := cause(scene, news, silenced):
            call.explained = True
            call.note(f"(jail: {found})")


def _is_silenced(command: str, output: str) -> bool:
    """Whether `command` may have met the jail without a word. It is a quick look, which spares most the search."""
    if len(output) < _FEW_CHARACTERS and any(f"{host}:" in command for host in ("localhost", "127.0.0.1")):
        return True
    packed = command.replace(" ", "")
    if not any(form in packed for form in ("2>/dev/null", "&>/dev/null", "/dev/null2>&1", "2>&-")):
        return False
    rest = command.replace("/dev/null", "")
    return any(start in rest for start in ("~", "HOME", "..", " /", ">/", '"/', "'/"))
