"""What a jailed command could have written. Pi runs outside the jail, so it must neither run nor send any of that."""

from __future__ import annotations

import os

from casper_core.system import storage
from casper_jail.paths import beneath, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_jail.policy import Policy


def is_exposed(path: str, *policies: Policy | None) -> bool:
    """Whether `path`, or a link on the way to it, is in a place that one of the jails can write."""
    for policy in filter(None, policies):
        real = resolve(path, policy.untrusted)
        if not real or (policy.covers(policy.untrusted, real) and not beneath(real, policy.own_code())):
            return True
    return False


def read_files(call: Call, paths: list[str]) -> dict[str, bytes | str]:
    """Each file's bytes, or as text why it cannot be read. A path that ends in `*.md` stands for those files.

    One that is exposed to the call's jail is read inside it, where a link leads to nothing that is closed.
    """
    found: dict[str, bytes | str] = {}
    for path in paths:
        directory = os.path.dirname(path)
        if not os.path.lexists(directory if path.endswith("/*.md") else path):
            continue
        if call.policy and is_exposed(path, call.policy):
            from casper_core.process.confined import confined

            found |= confined(call, _read, path)
        elif path.endswith("/*.md"):  # each may be a link of its own
            found |= read_files(call, [file for file in _expand(path) if file != path])
        else:
            found |= _read(call, path)
    return found


def _expand(path: str) -> list[str]:
    directory, name = os.path.split(path)
    if name != "*.md":
        return [path]
    return [f"{directory}/{name}" for name in storage.names(directory) if name.lower().endswith(".md")]


def _read(call: Call, path: str) -> dict[str, bytes | str]:
    found: dict[str, bytes | str] = {}
    for file in _expand(path):
        try:
            found[file] = storage.read(file)
        except OSError as error:
            found[file] = error.strerror or "it cannot be read"
    return found
