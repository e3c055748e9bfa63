"""Writing a survey's files, in the jail's store, which no jail can write."""

from __future__ import annotations

import os

from casper_jail.cpython import sha256
from casper_jail.survey.findings import COPIES, Findings
from casper_jail.tmp import remove_idle

_CONFIG = "config"


def in_config(name: str) -> str:
    """The name of a copy that stands for the file `name` of the user's XDG_CONFIG_HOME."""
    return f"{_CONFIG}/{name}"


def save_copies(found: Findings) -> None:
    """Write the copies to a directory that is named for them, so that a running program's never change."""
    if not found.copies:
        return
    links = {}
    if any(name.startswith(in_config("")) for name in found.copies):
        links = _links_beside(found, _CONFIG, found.config)
        found.variables["XDG_CONFIG_HOME"] = f"{COPIES}/{_CONFIG}"
    every = f"{found.policy.records}/settings"
    directory = f"{every}/{sha256(ascii((found.copies, links)).encode())[:16]}"
    try:
        for name, text in found.copies.items():
            if not os.path.exists(f"{directory}/{name}"):
                replace_file(f"{directory}/{name}", os.fsencode(text), 0o700 if text.startswith("#!") else 0o600)
        for name, target in links.items():
            try:
                os.symlink(target, f"{directory}/{name}")
            except FileExistsError:
                pass
        os.utime(directory)
    except OSError as error:
        # To go on without them would look up a private package in a public registry.
        raise found.policy.error(
            f"cannot copy your package settings for the jail, to {directory}: {error.strerror}. "
            "Point XDG_CACHE_HOME at a writable directory"
        ) from None
    remove_idle(every)
    for name in found.copies:
        found.look(f"{directory}/{name}")
    found.copies_in = every  # all of them, since a link in the tmp leads a running job to the newest
    for paths in (found.variables, found.links, found.closed):
        paths.update({name: value.replace(COPIES, directory) for name, value in paths.items()})


def _links_beside(found: Findings, name: str, original: str) -> dict[str, str]:
    """Links to the other entries of the directory `original`, which are thus as open, or as closed, as they were."""
    links: dict[str, str] = {}
    for entry in found.entries(original):
        if any(copy.startswith(f"{name}/{entry}/") for copy in found.copies):
            links |= _links_beside(found, f"{name}/{entry}", f"{original}/{entry}")
        elif f"{name}/{entry}" not in found.copies:
            links[f"{name}/{entry}"] = f"{original}/{entry}"
    return links


def replace_file(path: str, data: bytes, mode: int = 0o600) -> None:
    directory = os.path.dirname(path)
    os.makedirs(directory, 0o700, exist_ok=True)
    with open(draft := f"{path}.{os.getpid()}", "wb") as file:
        os.fchmod(file.fileno(), mode)
        file.write(data)
    os.replace(draft, path)
