"""Which changes to git's configuration may last, and making only those.

What a command wrote is never taken over as it is, in case git would read more in it than `gitconfig` does. Each key
that may last is written anew, and the rest of the file keeps its comments and order.
"""

from __future__ import annotations

import os
import re

from casper_jail import gitconfig
from casper_jail.credentials import without
from casper_jail.paths import resolve
from casper_jail.repository import target_of

# None of these runs a program, names a file to obey, or turns off a check. * stands for a subsection.
_PLAIN = {
    "branch": "autosetupmerge autosetuprebase sort",
    "branch.*": "merge rebase description vscode-merge-base gh-merge-base",
    "core": "repositoryformatversion filemode bare logallrefupdates ignorecase precomposeunicode symlinks autocrlf eol "
    "safecrlf quotepath abbrev sparsecheckout sparsecheckoutcone untrackedcache",
    "extensions": "worktreeconfig objectformat refstorage relativeworktrees partialclone",
    "fetch": "prune",
    "gc": "auto",
    "index": "sparse",
    "init": "defaultbranch",
    "lfs": "repositoryformatversion",
    "merge": "ff conflictstyle",
    "pull": "rebase ff",
    "push": "default autosetupremote followtags",
    "rebase": "autosquash autostash updaterefs",
    "remote.*": "fetch push tagopt prune mirror promisor partialclonefilter gh-resolved",
    "rerere": "enabled",
    "submodule": "active",
    "submodule.*": "active branch ignore shallow",
    "user": "name email",
}
_LOCATIONS = {"branch.*": "remote pushremote", "remote": "pushdefault", "remote.*": "url pushurl", "submodule.*": "url"}
# Not an option, a helper's `name::address`, or a scheme that git would look for a helper for.
_ORDINARY = re.compile(r"(?:(?:https?|ssh|git|file)://(?!-)|(?!-|[^/]*://|[\w+.-]*::))(?![^/]*@-)[^\0-\x1f]+")
_VERSION = "core.repositoryformatversion"

Values = dict[str, list[str]]


def merge(file: str, ours: bytes, base: bytes, theirs: bytes) -> tuple[bytes, list[str]]:
    """`ours` with what may last of the change from `base` to `theirs`, and the keys that may not."""
    before, after = _values(base), _values(theirs)
    changed = {key: after.get(key, []) for key in after | before if before.get(key) != after.get(key)}
    if _VERSION in before and _VERSION not in after:  # it was overwritten, not edited
        return ours, [key for key in changed if key in after] or [_VERSION]
    refused = [key for key, values in changed.items() if not _may_last(file, key, values)]
    # The jail saw each URL without its credentials. They must not be lost with it, as when a remote is renamed.
    seen = {value for values in before.values() for value in values}
    whole = {without(value): value for _, value in gitconfig.parse(ours) if value not in seen}
    lasting = {key: [whole.get(value, value) for value in changed[key]] for key in changed if key not in refused}
    return _edit(ours, lasting), refused


def _values(data: bytes) -> Values:
    values: Values = {}
    for key, value in gitconfig.parse(data):
        values.setdefault(key, []).append(value)
    return values


def _may_last(file: str, key: str, values: list[str]) -> bool:
    section, _, name = key.rpartition(".")
    kind = section.partition(".")[0] + (".*" if "." in section else "")
    if not section.isprintable():
        return False
    if name in _LOCATIONS.get(kind, "").split():
        return all(map(_ORDINARY.fullmatch, values))
    if (kind, name) == ("submodule.*", "update"):
        return set(values) <= {"checkout", "rebase", "merge", "none"}
    if key == "core.worktree":  # a submodule's, whose `.git` leads back
        git = os.path.dirname(file)
        return all(target_of(f"{resolve(os.path.join(git, value))}/.git") == git for value in values)
    return name in _PLAIN.get(kind, "").split()


def _edit(data: bytes, changes: Values) -> bytes:
    """`data` with each key of `changes` set to its values. A section that loses its last key goes."""
    if not changes:
        return data
    sections: list[tuple[str, list[str]]] = [("", [])]
    for section, opens, key, _, text in gitconfig.statements(data):
        if opens:
            sections.append((section, []))
        if key not in changes:
            sections[-1][1].append(text)
        elif opens:
            sections[-1][1].append(gitconfig.header(section))
    for key, values in changes.items():
        section, dot, _ = key.rpartition(".")
        if values and all(each != section + dot for each, _ in sections):
            sections.append((section + dot, [gitconfig.header(section + dot)]))
        for each, lines in reversed(sections):
            if each == section + dot:
                lines += [gitconfig.assignment(key, value) for value in values]
                break
    touched = {key.rpartition(".")[0] + "." for key in changes}
    kept = [lines for each, lines in sections if each not in touched or lines != [gitconfig.header(each)]]
    return os.fsencode("".join(f"{line}\n" for lines in kept for line in lines))
