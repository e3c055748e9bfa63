"""The writable paths that programs outside the jail run or obey. `guard` keeps them as they were.

Each is given with its kind and its *place*: the directory that it belongs to, without which nothing obeys it.
"""

from __future__ import annotations

import os
import stat

from casper_jail.names import HARNESS_FILES, HOOKS, INSTRUCTIONS
from casper_jail.paths import beneath, read_file, resolve
from casper_jail.repository import target_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Mapping

    from casper_jail.policy import Policy

    Guarded = dict[str, tuple[str, str]]  # each path's kind and place
    Stamp = tuple[int, int, int, int]  # mode, inode, change time and size

FIXED = "fixed"  # it may not change
CONFIG = "config"  # git's configuration, which may change in keys that run nothing
COMMON = "common"  # `commondir`, which gives git another directory's hooks and configuration
POINTER = "pointer"  # a nested `.git` file or link, which may lead to any repository that is guarded too
INSTRUCTION = "instruction"  # it may change, but not into a link to what the jail cannot read
_IN_GIT_DIRECTORY = {"hooks": FIXED, "config": CONFIG, "config.worktree": CONFIG, "commondir": COMMON}
OF_A_GIT_DIRECTORY = frozenset(("HEAD", "objects", "refs", "commondir"))
_NAMES = HARNESS_FILES | INSTRUCTIONS | OF_A_GIT_DIRECTORY | {".git"}
_DEEPEST_MODULE = 16


def of_note(names: Iterable[str]) -> list[str]:
    """Those of a directory's `names` that `in_places` has a use for. Some file systems ignore case."""
    return [name for name in names if name == "HEAD" or name.lower() in _NAMES]


def is_git_directory(names: Collection[str]) -> bool:
    return "HEAD" in names and ("commondir" in names or ("objects" in names and "refs" in names))


def own_places(policy: Policy) -> dict[str, list[str]]:
    """Where a harness or git is most likely to start, each with its names of note."""
    places = {policy.root, policy.top, *policy.above_root(), *policy.granted, *policy.opened}
    return {place: of_note(names_in(place)) for place in places}


def in_places(policy: Policy, places: Mapping[str, Collection[str]]) -> Guarded:
    """What is guarded for its name. Within a git directory, that includes what does not exist yet."""
    found: Guarded = {}
    gits = [policy.repository.common] if policy.repository and policy.repository.common else []
    for place, names in places.items():
        if is_git_directory(names):
            gits.append(place)
        for spelling in names:
            path, name = f"{place}/{spelling}", spelling.lower()
            if name == ".git" and is_directory(path):
                gits.append(path)
            elif name == ".git":
                found[path] = FIXED if policy.repository and place == policy.top else POINTER, place
                if (target := target_of(path)) and policy.covers(policy.granted, target):
                    gits.append(target)
            elif name in HARNESS_FILES or name in INSTRUCTIONS:
                found[path] = FIXED if name in HARNESS_FILES else INSTRUCTION, place
    for git in gits:
        _add_git_directory(found, git)
    return found


def _add_git_directory(found: Guarded, git: str, depth: int = 0) -> None:
    if f"{git}/config" in found:
        return
    found |= {f"{git}/{name}": (kind, git) for name, kind in _IN_GIT_DIRECTORY.items()}
    inner = [(f"{git}/{part}", depth) for part in ("worktrees", "modules")]
    for path, depth in inner:  # which grows, since a submodule's name may have slashes
        if "HEAD" in (names := names_in(path)) and os.path.dirname(path) != git and depth < _DEEPEST_MODULE:
            _add_git_directory(found, path, depth)
        elif depth < _DEEPEST_MODULE:
            inner += [(f"{path}/{name}", depth + 1) for name in names]
    if git.rpartition("/")[0].endswith("/worktrees"):  # whose `commondir` may name the directory above
        _add_git_directory(found, git.rsplit("/", 2)[0], depth)


def named_by(policy: Policy, guarded: Guarded, links: Mapping[str, str], read: Callable[[str], bytes]) -> Guarded:
    """What else is obeyed, because a configuration or one of the `links` among the `guarded` names it.

    `read` gives the bytes of a real path. A link on the way is guarded as well as what it leads to.
    """
    from casper_jail import gitconfig

    found: Guarded = {}

    def add(name: str, kind: str, place: str) -> None:
        way: list[str] = []
        real = resolve(name, links=way)
        found.update(dict.fromkeys(way, (FIXED, place)))
        if real and not beneath(policy.root, [real]):
            found[real] = kind, place

    def naming_keys(files: list[str]) -> list[tuple[str, str, str]]:
        def telling(file: str) -> bytes:  # most have nothing to tell, and parsing takes longer than looking
            data = read(resolve(file) or file) if os.access(file, os.F_OK) else b""
            return data if b"path" in data.lower() else b""

        return list(gitconfig.entries(files, telling, conditional=True))

    for path in policy.own_obeyed():
        add(path, FIXED, "/")
    tops = {target_of(path) or path: place for path, (_, place) in guarded.items() if path.endswith("/.git")}
    users = naming_keys(["/etc/gitconfig", *gitconfig.user_files()])
    for git in [place for path, (kind, place) in guarded.items() if kind == COMMON]:
        if not (top := tops.get(git) or (git.endswith("/.git") and git[:-5])):
            continue
        common = git.rsplit("/", 2)[0] if git.rpartition("/")[0].endswith("/worktrees") else git
        for file, key, value in users + naming_keys([f"{common}/config", f"{git}/config.worktree"]):
            if gitconfig.is_include(key):
                add(gitconfig.named_path(file, value), FIXED, git)
            elif key == "core.hookspath" and value:
                hooks = os.path.normpath(os.path.join(top, os.path.expanduser(value)))
                hooks = hooks.removesuffix("/_")  # where husky keeps the stubs that run the scripts above them
                for name in [f"{hooks}/{hook}" for hook in HOOKS] if beneath(policy.root, [hooks]) else [hooks]:
                    add(name, FIXED, git)
    for link, target in links.items():
        kind, place = guarded[holder_of(link, guarded)]
        if kind in (FIXED, CONFIG) and not link.endswith("/.git"):
            add(os.path.join(os.path.dirname(link), target), kind, place)
    found = {path: how for path, how in found.items() if policy.covers(policy.granted, path)}
    held = {path for path, (kind, _) in guarded.items() if kind != INSTRUCTION} if found else ()
    return {path: how for path, how in found.items() if not holder_of(path, held)}


def local_remotes(git: str, config: bytes) -> set[str]:
    """The paths that a push from the git directory `git` may go to. A push runs the hooks that it finds there."""
    from casper_jail import gitconfig

    top = git.removesuffix("/.git")
    values = [
        value.removeprefix("file://")
        for key, value in gitconfig.parse(config)
        if key.startswith(("remote.", "branch.")) and key.endswith(("url", "remote", ".pushdefault"))
    ]
    paths = {os.path.join(top, os.path.expanduser(value)) for value in values if ":" not in value.partition("/")[0]}
    return {path.rstrip("/") + ending for path in paths for ending in ("", ".git")}


def holder_of(path: str, guarded: Collection[str]) -> str:
    """The one of `guarded` that is or holds `path`, or nothing."""
    while path and path not in guarded:
        path = path.rpartition("/")[0]
    return path


def stamps(guarded: Guarded) -> dict[str, Stamp]:
    """Something that changes when the file does, for all that is at or in the `guarded` paths."""
    found: dict[str, Stamp] = {}
    paths = list(guarded)
    for path in paths:  # which grows by what each holds
        try:
            status = os.lstat(path)
        except OSError:
            continue
        if not stat.S_ISDIR(status.st_mode):
            found[path] = status.st_mode, status.st_ino, status.st_ctime_ns, status.st_size
        elif path not in guarded or guarded[path][0] not in (INSTRUCTION, POINTER):
            found[path] = status.st_mode, 0, 0, 0
            paths += [inner for name in names_in(path) if not is_inert(inner := f"{path}/{name}")]
    return found


def is_inert(path: str) -> bool:
    """Whether nothing obeys `path`, though it is in a guarded directory: git's samples, and others' checkouts."""
    return path.endswith("/.claude/worktrees") or (path.endswith(".sample") and "/hooks/" in path)


def as_on_disk(policy: Policy, places: Mapping[str, Collection[str]]) -> Guarded:
    """All that `places` make guarded, going by the files as they are."""
    guarded = in_places(policy, places)
    while True:
        links = {path: os.readlink(path) for path, stamp in stamps(guarded).items() if stat.S_ISLNK(stamp[0])}
        if not (more := named_by(policy, guarded, links, read_file)):
            return guarded
        guarded |= more


def refusals(policy: Policy, paths: Iterable[str]) -> dict[str, str]:
    """Those of the real `paths` that a file tool may not change, each with the reason."""
    paths = [path for path in paths if policy.guard and policy.may_write(path) and not beneath(path, [policy.tmp])]
    if not paths:
        return {}
    # Each directory on the way counts as if it already had the next name.
    coming: dict[str, set[str]] = {}
    for inner in paths:
        while inner != "/" and policy.may_write(place := os.path.dirname(inner)):
            coming.setdefault(place, set()).add(os.path.basename(inner))
            inner = place
    places = own_places(policy) | {place: of_note({*names_in(place), *names}) for place, names in coming.items()}
    guarded = {name.lower() for name, (kind, _) in as_on_disk(policy, places).items() if kind != INSTRUCTION}
    # A new HEAD could make a repository of any directory.
    guarded |= {path.lower() for path in paths if path.endswith("/HEAD") and not os.path.lexists(path)}
    return {
        path: f"{policy.short(path)} is frozen, because git or a harness would obey it outside the jail"
        for path in paths
        if (held := holder_of(path.lower(), guarded)) and not is_opened(path, path[: len(held)], policy.opened)
    }


def refusal(policy: Policy, path: str) -> str:
    return refusals(policy, [path]).get(path, "")


def link_refusal(policy: Policy, path: str, target: str) -> str:
    """Why a file tool may not make the real path `path` a link to `target`. Nothing if it may."""
    if beneath(policy.root, [path]):
        return f"{path} cannot become a link, because the jail starts there"
    if may_lead_to(policy, os.path.join(os.path.dirname(path), target)):
        return ""
    return f"{policy.short(path)} would be a link to where the jail cannot read, and programs outside could follow it"


def is_opened(path: str, guarded: str, grants: Iterable[str]) -> bool:
    """Whether a grant names `path` itself, and not just a directory that holds the `guarded` one."""
    return any(beneath(grant, [guarded]) and (beneath(path, [grant]) or beneath(grant, [path])) for grant in grants)


def may_lead_to(policy: Policy, path: str) -> bool:
    """Whether whoever opens `path` outside the jail gets nothing that cannot be read inside."""
    way: list[str] = []
    real = resolve(path, links=way)
    if not real or any(beneath(link, ["/proc", "/dev"]) for link in way):  # which differ for each process
        return False
    if beneath(real, policy.closed) and not policy.may_write(real):
        return False
    return policy.may_read(real) or beneath(real, [policy.tmp, "/usr", "/dev/null"])


def is_directory(path: str) -> bool:
    """Whether it is one itself, and no link to one."""
    try:
        return stat.S_ISDIR(os.lstat(path).st_mode)
    except OSError:
        return False


def names_in(directory: str) -> list[str]:
    try:
        return os.listdir(directory) if is_directory(directory) else []
    except PermissionError:  # git and the harnesses need only search it
        return [name for name in (*_NAMES, "AGENTS.md", "CLAUDE.md") if os.path.lexists(f"{directory}/{name}")]
    except OSError:
        return []
