"""The path that the jail denied. Each function gives the cause in words, or nothing if it was not the jail."""

from __future__ import annotations

import os
import re

from casper_core.grants import key_places
from casper_core.tools.scene import Scene
from casper_core.tools.touched import touched
from casper_jail import guarded
from casper_jail.paths import beneath, resolve

_WRITING = r"(?i)read-only|erofs|creat|writ|touch|mkdir|remov|\bmove|renam|unlink|link|lock|chmod|chang|install|save"
_FROZEN = r"(?i)read-only file|erofs|resource busy"
_ONE_COMMAND = "ask to run this one command with `shell outside=true`"
_HIDDEN = ("/tmp", "/run")  # the full level has its own of each


def about_paths(scene: Scene) -> str:
    for at in scene.with_sign("denied"):
        # Some programs give the reason a line of its own, after the path.
        before = 4 if len(scene.lines[at].split()) <= 7 else 0
        for line in scene.lines[max(at - before, 0) : at + 1][::-1]:
            paths = _paths_in(scene, line)
            for path in paths:
                if cause := _denied(scene, path, f"{line}\n{scene.lines[at]}"):
                    return cause
            if paths:
                break
    for at in scene.with_sign("missing"):
        for path in _paths_in(scene, scene.lines[at]):
            if cause := _hidden(scene, path):
                return cause
            if re.search(r"ENOENT.*, mkdir '", scene.lines[at]) and (cause := _denied(scene, path, "read-only file")):
                return cause  # so Node reports that, when it makes the parents too
    if lines := scene.with_sign("repository"):
        if (repository := scene.policy.repository) and (target := repository.doubted):
            return f".git leads to {target}, which a command may have chosen; {scene.way_on('write', target)}"
        named = [path for text in (scene.lines[lines[0]], scene.command) for path in _paths_in(scene, f" {text}")]
        for path in (*named, scene.directories[0]):
            if (top := _repository_of(path)) and not scene.readable.allows(top):
                kind = "write" if re.search(r"\b(push|commit)\b", scene.command) else "read"
                return f"the repository {top} is there, but cannot be read; {scene.way_on(kind, top)}"
    return ""


def about_silenced(scene: Scene) -> str:
    """For a command that throws its errors away, so that only its own words tell what it touched."""
    for name, use in touched(scene.command):
        paths = [resolve(os.path.join(start, name)) or "/" for start in scene.directories]
        path = next(filter(os.path.lexists, paths), paths[0])
        nearest = _nearest(path)
        if beneath(path, ["/proc", "/dev"]) or scene.policy.may_write(path) or _in_private_tmp(scene, path):
            continue
        if use == "read":
            path = nearest if "*" in path else path
            if os.access(path, os.R_OK) and path not in _HIDDEN and not scene.readable.allows(path):
                return _unreadable(scene, path)
        elif use == ("make" if nearest == path else "remove") or not os.access(nearest, os.W_OK):
            continue  # there was nothing to do, or it would have failed outside too
        elif nearest != "/tmp" or not scene.is_full:
            return _unwritable(scene, path, needs_directory=use == "remove")
    return ""


def _paths_in(scene: Scene, line: str) -> list[str]:
    """The real paths that `line` may name: first those that exist, and then the later before the earlier."""
    quoted = re.findall(r"""(?<!\w)['"`‘“]([^'"`’”]+)['"`’”]""", line)
    pieces = [piece.strip() for piece in line.split(": ")]
    words = [word.rstrip(".") or word for word in re.split(r"""[\s'"`‘’“”()<>,;:=\[\]]+""", line)]
    spaced = [match[1] for piece in pieces if (match := re.search(r"(?:^| )([.~]{0,2}/.*?)(?: \(.*)?$", piece))]
    there: dict[str, str] = {}
    absent: dict[str, str] = {}
    for name in dict.fromkeys((*quoted[::-1], *pieces[::-1], *spaced[::-1], *words[::-1])):
        if (name in ("", "/", ".", "~") and name not in quoted) or "\0" in name or name.startswith("//"):
            continue
        paths = [resolve(os.path.join(start, os.path.expanduser(name))) or "/" for start in scene.directories]
        if found := next(filter(os.path.lexists, paths), None):
            there[name] = found
        elif not any(name in whole for whole in (*there, *absent)):  # as one word of a path with spaces is
            is_bare = "/" in name and name in pieces and " " not in name
            absent |= {name: paths[0]} if is_bare or name in quoted or re.match(r"[.~]{0,2}/", name) else {}
    if len(pieces) > 2 and scene.readable.allows(there.get(speaker := line.partition(":")[0], "")):
        there.pop(speaker, None)  # the program that complains
    return [*there.values(), *absent.values()]


def _denied(scene: Scene, path: str, words: str) -> str:
    """Why the jail refused `path`, if it did. `words` are the program's."""
    policy = scene.policy
    # That stands in for the user's, and has a link for whatever is made there.
    if (copy := scene.readable.installed.variables.get("XDG_CONFIG_HOME")) and beneath(path, [copy]):
        path = (os.environ.get("XDG_CONFIG_HOME") or f"{policy.home}/.config") + path.removeprefix(copy)
    if policy.may_write(path):
        if not policy.may_write(_nearest(path)):
            return f"{path} is granted, and a command cannot create it; the write tool can"
        return _frozen(scene, path) if re.search(_FROZEN, words) else ""
    if beneath(path, ["/proc", "/dev"]) or _in_private_tmp(scene, path):
        return ""
    exists, is_readable = os.path.lexists(path), scene.readable.allows(path)
    name = re.escape(os.path.basename(path))
    redirected = re.search(rf""">\s*\S*{name}|write\w*\(\S*{name}|{name}\W+[wa]b?["']""", scene.command)
    writes = re.search(_WRITING, re.sub(r"\S*/\S*", "", words)) or redirected or not exists
    if not writes and not is_readable:
        return _unreadable(scene, path) if os.access(path, os.R_OK) else ""
    if not writes and re.match(r"\S*sh: ", words):  # it could not be run, which is for its mode to say
        return ""
    return (
        _unwritable(scene, path, bool(re.search(r"(?i)remov|unlink|renam", words)))
        if os.access(_nearest(path), os.W_OK)
        else ""
    )


def _frozen(scene: Scene, path: str) -> str:
    if why := guarded.refusal(scene.policy, path):
        return why + (f"; {_ONE_COMMAND}" if scene.asks else "")
    if beneath(path, scene.policy.exposed_code()):
        return f"{path} is frozen, since casper runs code from it. Started by `python -E`, it ignores PYTHONPATH"
    return ""


def _hidden(scene: Scene, path: str) -> str:
    """Why `path` seemed to be missing, if that was the jail's doing."""
    is_pattern, path = "*" in path, _nearest(path)
    if scene.readable.allows(path) or path in _HIDDEN or _in_private_tmp(scene, path):
        return ""
    if not beneath(path, _HIDDEN):  # the shell leaves a pattern as it is where it cannot list
        return _unreadable(scene, path) if is_pattern else ""
    return _unreadable(scene, path, f"{path} exists, but is hidden, as /{path.split('/')[1]} is private")


def _in_private_tmp(scene: Scene, path: str) -> bool:
    return path.startswith("/tmp/") and os.path.lexists(scene.policy.tmp + path.removeprefix("/tmp"))


def _unreadable(scene: Scene, path: str, fact: str = "") -> str:
    fact = fact or f"{path} cannot be read"
    if copy := scene.readable.installed.closed.get(path):
        return f"{fact}, as it may hold credentials; programs get {copy}. For those, {scene.way_on('read', path)}"
    return _never(scene, path, fact) or f"{fact}; {scene.way_on('read', path)}"


def _unwritable(scene: Scene, path: str, needs_directory: bool) -> str:
    policy, fact = scene.policy, f"{path} cannot be written"
    if policy.read_only:
        return f"{fact}: only $TMPDIR can, as this jail is read-only"
    if beneath(path, policy.dropped):
        return f"{fact}: its grant is not given, as it is too wide or leads through a link that a command could change"
    if (nearest := _nearest(path)) == "/tmp":
        return f"{fact}; use $TMPDIR"
    path = os.path.dirname(path) if needs_directory and nearest == path else _to_ask_for(path, nearest, policy.home)
    if scene.asks and re.fullmatch(rf"{re.escape(policy.home)}/\.[^/]+", path) and os.path.isfile(path):
        return f"{fact}; {_ONE_COMMAND}"  # settings, which programs outside obey and replace as a whole
    return _never(scene, path, fact) or f"{fact}; {scene.way_on('write', path)}"


def _never(scene: Scene, path: str, fact: str) -> str:
    """The cause, if no grant of `path` is the way on."""
    policy = scene.policy
    if beneath(path, policy.closed):
        return f"{fact}: it is casper's own"
    if beneath(policy.home, [path]):
        return f"{fact}; name a narrower path"
    if scene.asks and (beneath(path, key_places(policy.home)) or _is_socket(path)):
        return f"{fact}; {_ONE_COMMAND}"
    return ""


def _nearest(path: str) -> str:
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    return path


def _to_ask_for(path: str, nearest: str, home: str) -> str:
    """What to ask for in order to write `path`: the nearest thing that exists, unless that is most of the files."""
    if beneath(home, [nearest]) or re.fullmatch(rf"{re.escape(home)}/(\.[^/]+|\.local/\w+)", nearest):
        return path if nearest == path else os.path.join(nearest, os.path.relpath(path, nearest).partition("/")[0])
    return nearest


def _is_socket(path: str) -> bool:
    return os.path.exists(path) and os.stat(path).st_mode & 0o170000 == 0o140000


def _repository_of(path: str) -> str:
    """The top of the repository that holds `path`, if one does."""
    while path != "/" and os.path.exists(path):
        if os.path.exists(f"{path}/.git") or os.path.isfile(f"{path}/HEAD"):
            return path.removesuffix("/.git")
        path = os.path.dirname(path)
    return ""
