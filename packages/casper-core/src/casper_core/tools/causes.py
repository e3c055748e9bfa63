"""Finding what the jail denied. A program's words only suggest a path, variable or host, and the policy decides."""

from __future__ import annotations

import os
import re

from casper_core.errors import Failure
from casper_core.tools.denied_paths import about_paths, about_silenced
from casper_core.tools.scene import Scene
from casper_jail import gitlogins
from casper_jail.credentials import is_secret
from casper_jail.passed import PACKAGE_MANAGERS
from casper_jail.survey.source import hosts as hosts_in
from casper_jail.variables import jailed_environment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from casper_core.process.network_news import WorkNews

_MOST_HOSTS = 3
_FINDS_NOTHING = {
    "pip": "No matching distribution|from versions: none|User for ",
    "uv": "not found in the package registry",
    "cargo": "no token found",
}


def cause(scene: Scene, news: Sequence[WorkNews], silenced: bool) -> str:
    """The likeliest cause. A refused host that the output does not mention may be only a check for updates."""
    refused = _about_refusals(scene, news)
    if refused and any(each["host"] in scene.output for item in news for each in item["refused"]):
        return refused
    try:
        found = about_paths(scene) or refused or _about_logins(scene) or (_about_silence(scene) if silenced else "")
        found = found or _about_variables(scene) or _about_network(scene) or _about_signals(scene)
    except Failure:  # the jail cannot be built, as the result says
        return refused
    return "".join(character if character.isprintable() else "?" for character in found)


def _about_refusals(scene: Scene, news: Sequence[WorkNews]) -> str:
    from casper_jail.network.hosts import grant_for

    refused = [(item["job"], each) for item in news for each in item["refused"]]
    if not refused:
        return ""
    job, first = min(refused, key=lambda pair: (pair[1]["host"] not in scene.output, bool(pair[0])))
    host = grant_for(first["host"], first["port"])
    others = list(dict.fromkeys(grant_for(each["host"], each["port"]) for _, each in refused))
    others.remove(host)
    cause = f"{f'for {job}, ' if job else ''}{host} {first['why']}"
    if first["grant"] or not scene.policy.reach:
        cause += f"; {scene.way_on('host', first['grant'] or host)}"
    elif scene.asks:
        cause += "; if the program cannot use one, ask with `shell outside=true`"
    more = f" and {len(others) - _MOST_HOSTS} more" if others[_MOST_HOSTS:] else ""
    return cause + (f". Also refused: {', '.join(others[:_MOST_HOSTS])}{more}" if others else "")


def _about_logins(scene: Scene) -> str:
    """A registry that is asked with no credentials often answers that the package does not exist."""
    said = "\n".join(scene.lines[at] for at in scene.with_sign("login"))
    # These say so without the host, or the status that it answered with.
    speaker = next((program for program, words in _FINDS_NOTHING.items() if re.search(words, said)), None)
    if "EOFError" in said and re.search(r"\bpip", scene.command):  # the end of its asking for a user's name
        speaker = "pip"
    # Many people have a token for a public registry, where only a scoped name can be private.
    if not (speaker or re.search(r"(?i)\bE?40[13]\b|unauthorized|authentication|username|404.*[/' ]@\w", said)):
        return ""
    for kind, name, program, hosts in sorted(_logins(scene), key=lambda login: login[2] != speaker):
        named = [host for host in hosts if host in scene.output]
        if named or program == speaker or (not hosts and program and re.search(rf"\b{program}\b", said)):
            whose = f" for {named[0]}" if named else ""
            return (
                f"the credentials{whose} in {name} are kept out, so what is private is refused or looks missing; "
                + scene.way_on(kind, name)
            )
    return ""


def _logins(scene: Scene) -> Iterator[tuple[str, str, str, list[str]]]:
    """Each place whose credentials are kept out: the kind of grant, its name, whose it is, and the hosts."""
    for name, value in os.environ.items():
        if name.startswith((*PACKAGE_MANAGERS, "GOPROXY")) and "PUBLISH" not in name:
            inside = scene.inside.get(name)
            if (inside is None and is_secret(name)) or (inside not in (None, value) and "://" in value):
                yield "env", name, name.partition("_")[0].lower(), hosts_in(inside or "")
    for program, path, hosts in scene.readable.installed.logins:
        yield "read", path, program, hosts
    for path, data in gitlogins.held(scene.policy).items():
        if scene.is_full:
            yield "read", path, "git", hosts_in(os.fsdecode(data))


def _about_variables(scene: Scene) -> str:
    said = "\n".join(scene.lines[at] for at in scene.with_sign("unset"))
    reading = r"""(?:\$\{?|printenv |env\.|(?:environ|environ\.get|getenv)[\[(]\\?["'])(\w+)"""
    used = sorted(set(re.findall(reading, scene.command)) - set(re.findall(r"\b(\w+)=", scene.command)))
    names = [*used, *re.findall(r"\b[A-Z][A-Z0-9_]+\b", said)]
    if re.search(r"(?i)cannot find module|shared object file", scene.output):
        names += "NODE_PATH", "LD_LIBRARY_PATH"
    for name in names:
        if not os.environ.get(name) or name in ("_", "PWD", "OLDPWD", "SHLVL") or name.startswith("CASPER_"):
            continue
        if name not in scene.inside and not scene.withholds(name) and not _is_replaced(scene, name):
            return f"the variable {name} is set outside, but is kept out; {scene.way_on('env', name)}"
    return ""


def _is_replaced(scene: Scene, name: str) -> bool:
    """Whether `name` is missing for another reason: the jail gives its own, or a command has unset it."""
    return (name.lower().endswith("_proxy") and scene.policy.reach is not True) or name in jailed_environment(
        scene.policy, dict(os.environ)
    )


def _about_network(scene: Scene) -> str:
    """For a program that does not use the proxy, and so is not heard of there."""
    if scene.policy.reach is True:
        return ""
    for line in (scene.lines[at] for at in scene.with_sign("network")):
        if re.search(r"(?i)refused|connect", line) and (found := _about_service(scene, f"{line} {scene.command}")):
            return found
        if "wildcard IP" in line and not scene.is_full:  # Gradle's words for it
            way = "ask with `shell outside=true`" if scene.asks else "only the user can open the network"
            return f"Gradle needs a UDP socket, which this jail cannot give on this machine; {way}"
        if re.search(r"(?i)network is unreachable|resolution|could not resolve host|eai_again|unknownhost", line):
            named = re.search(r"(?i)(?:host(?:name|exception)?:?|eai_again|tcp/)\s*'?(\w[\w.-]*\w)", line)
            host = named[1] if named else "a host"
            if not scene.policy.reach:
                return f"{host} cannot be reached, as this jail has no network; {scene.way_on('host', host)}"
            way = "; if the program cannot use one, ask with `shell outside=true`" if scene.asks else ""
            return f"{host} was dialled directly, and not through the jail's proxy{way}"
    return ""


def _about_silence(scene: Scene) -> str:
    return about_silenced(scene) or ("" if scene.lines[1:] else _about_service(scene, scene.command))


def _about_signals(scene: Scene) -> str:
    for pid in re.findall(r"kill\b\D*(\d+)\D*not permitted", scene.output):
        if os.path.exists(f"/proc/{pid}") and os.geteuid() in (0, os.stat(f"/proc/{pid}").st_uid):
            return f"a command cannot signal process {pid}, which it did not start; end a job with `job kill=true`"
    return ""


def _about_service(scene: Scene, text: str) -> str:
    """For a port of loopback that `text` names, on which something listens that the jail cannot reach."""
    named = re.findall(r"(?:localhost|127\.0\.0\.1|::1)\b\D{0,24}(\d{2,5})\b", text)
    if not named or scene.policy.reach is True:
        return ""
    from casper_core.process.network import own_sockets
    from casper_jail.network.gateway import services
    from casper_jail.network.listeners import listeners

    granted, own = {port for _, port in services(scene.policy)}, own_sockets(scene.caller)
    for _, port, inode in listeners():
        if str(port) in named and port not in granted and inode not in own:
            return f"localhost:{port} is served outside the jail; {scene.way_on('host', f'localhost:{port}')}"
    return ""
