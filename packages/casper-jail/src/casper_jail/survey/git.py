"""git's configuration and the files that it names, since git stops at one that it cannot read."""

from __future__ import annotations

import os

from casper_jail import gitconfig
from casper_jail.credentials import without
from casper_jail.survey.findings import Findings
from casper_jail.survey.redaction import Redaction
from casper_jail.survey.source import hosts

_PATHS = ("path", "excludesfile", "attributesfile", "hookspath", "template", "templatedir", "sslcainfo", "sslcapath")


def add(found: Findings) -> None:
    for name in ("ignore", "attributes"):
        found.open(f"{gitconfig.user_directory()}/{name}")
    _add(found, "GIT_CONFIG_SYSTEM", [found.env.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig")])
    _add(found, "GIT_CONFIG_GLOBAL", gitconfig.user_files())


def _add(found: Findings, variable: str, tops: list[str]) -> None:
    """Open `tops` and all that they include. If one holds a credential, `variable` leads to copies instead."""
    included = [
        gitconfig.named_path(file, value)
        for file, key, value in gitconfig.entries(tops, lambda file: found.read(file) or b"", conditional=True)
        if gitconfig.is_include(key)
    ]
    contents = {file: data for file in (*tops, *included) if (data := found.read(file)) is not None}
    # A relative include starts at the file that has it, and the copies lie side by side.
    names = {file: f"{variable.lower()}-{number}" for number, file in enumerate(contents)}
    texts, hidden = {}, []
    for file, data in contents.items():
        redaction = Redaction(proxies=found.policy.reach is True)
        texts[file] = _rewritten(file, data, redaction, names if not found.is_granted(file) else {})
        for key, value in redaction.kept:
            if value and key in _PATHS:
                found.open(gitconfig.named_path(file, value))
        if found.is_granted(file):
            texts[file] = _entry("include.path", file)
        elif redaction.changed:
            hidden.append(file)
            if redaction.removed:
                found.logins.append(("git", file, hosts(os.fsdecode(data))))
    if hidden:
        found.variables[variable] = found.copy(variable.lower(), "".join(texts.get(file, "") for file in tops))
    for file, text in texts.items():
        copy = found.copy(names[file], text) if hidden else ""
        if file in hidden:
            found.close(file, copy)
        else:
            found.open(file)


def _rewritten(file: str, data: bytes, redaction: Redaction, copies: dict[str, str]) -> str:
    """The text of a copy of `file`, which includes the `copies` of the files that `file` does."""
    redaction.comments(os.fsdecode(data))
    text = ""
    for key, value in gitconfig.parse(data):
        if (plain := without(key)) != key:  # as in `url.https://TOKEN@host/.insteadOf`
            redaction.changed = True
            redaction.removed.append(key := plain)
        if gitconfig.is_include(key):
            path = gitconfig.named_path(file, value)
            text += _entry(key.replace(":./", f":{os.path.dirname(file)}/", 1), copies.get(path, path))
        elif key.startswith("alias."):  # whose name says nothing of its value
            text += _entry(key, redaction.setting("", value) or "")
        elif (kept := redaction.setting(key.rpartition(".")[2], value)) is not None:
            text += _entry(key, kept)
    return text


def _entry(key: str, value: str) -> str:
    return f"{gitconfig.header(key.rpartition('.')[0] + '.')}\n{gitconfig.assignment(key, value)}\n"
