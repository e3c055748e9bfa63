"""Keeping out the credentials in a repository's own configuration, such as a token in a remote's URL.

The file lies in the project, so only a mount can close it. Where there is none, a reply can still leave them out.
"""

from __future__ import annotations

import os

from casper_jail.paths import read_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_jail.policy import Policy

_SIGNS = (b"header", b"cookie", b"token", b"pass", b"secret", b"auth", b"bearer")
_LOGIN = r"(?<!ssh)://[^/\s]+@"
_LONGEST_USER = 19  # some hosts put the user's name in every URL, and others take a token in its place
_SHORTEST_MASKED = 8  # a shorter text is too likely to turn up by chance


def held(policy: Policy) -> dict[str, bytes]:
    """The configurations that hold credentials, with their bytes: the repository's, and those of granted ones."""
    files = [f"{path}/.git/config" for path in (*policy.read, *policy.opened)]
    if (found := policy.repository) and found.common:
        files += f"{found.common}/config", f"{found.git_directory}/config.worktree", *_of_submodules(found.common)
    return {file: data for file in files if shown(policy, file, data := read_file(file)) != data}


def shown(policy: Policy, file: str, data: bytes) -> bytes:
    """What the jail may see of the configuration `data`. A grant of that very `file` opens all of it."""
    if file in policy.read or file in policy.opened or not _may_hold_any(data):
        return data
    from casper_jail import gitconfig

    lines, changed = [], False
    for section, opens, key, value, text in gitconfig.statements(data):
        kept, heading = _kept(key, value), _kept("", section) or ""
        if kept != value or heading != section or (not key and _kept("", text) != text):
            changed = True
            lines += [gitconfig.header(heading)] if opens else []
            lines += [gitconfig.assignment(key, kept)] if key and kept is not None else []
        else:
            lines.append(text)
    return os.fsencode("".join(f"{line}\n" for line in lines)) if changed else data


def copies(policy: Policy) -> dict[str, str]:
    """For each file that is `held`, a copy to mount on it."""
    made = {}
    for file, data in held(policy).items():
        from casper_jail.cpython import sha256
        from casper_jail.survey.store import replace_file

        kept = shown(policy, file, data)
        made[file] = copy = f"{policy.records}/settings/git-{sha256(kept)[:16]}"
        if not os.path.exists(copy):
            replace_file(copy, kept)
    return made


def masked(data: bytes, text: str) -> str:
    """`text` with stars for the credentials of the configuration `data`, where they stand as they do in that."""
    import re

    from casper_jail import gitconfig

    for key, value in gitconfig.parse(data):
        if _kept(key, value) is None and len(value) >= _SHORTEST_MASKED:
            text = text.replace(value, "***")
        for login in re.findall(_LOGIN, f"{key} {value}"):
            if _kept("", login) != login:
                text = text.replace(login, "://***@")
    return text


def _of_submodules(git: str) -> list[str]:
    files, left = [], [f"{git}/modules"]
    for directory in left:  # which grows, since a submodule's name may hold slashes, and it may have its own
        try:
            entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in os.scandir(directory)}
        except OSError:
            continue
        if entries.get("config") is False:
            files.append(f"{directory}/config")
            entries = {"modules": entries.get("modules", False)}
        left += [f"{directory}/{name}" for name in entries if entries[name]]
    return files


def _may_hold_any(data: bytes) -> bool:
    """A quick look, since every jailed call takes it."""
    lowered = data.lower()
    urls = [rest.partition(b"\n")[0] for rest in data.split(b"://")[1:]]
    return any(sign in lowered for sign in _SIGNS) or any(b"@" in url for url in urls)


def _kept(key: str, value: str) -> str | None:
    from casper_jail.credentials import is_secret, without

    name = "" if key.startswith("alias.") else key.rpartition(".")[2]
    if is_secret(name) and value not in ("true", "false"):
        return None
    kept, user = without(value), value.partition("://")[2].partition("@")[0]
    is_only_a_name = len(user) <= _LONGEST_USER and ":" not in user and kept == value.replace(f"{user}@", "", 1)
    return value if is_only_a_name else kept
