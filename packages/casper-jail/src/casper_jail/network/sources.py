"""The user's package sources, as they are cached for each project. Finding them out takes a second."""

from __future__ import annotations

import marshal
import os
import time

from casper_jail.cpython import sha256
from casper_jail.network.hosts import Entry, entry, is_loopback
from casper_jail.network.settings import settings_text
from casper_jail.paths import read_file, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from casper_jail.network.rule import Rule
    from casper_jail.policy import Policy

    Row = tuple[str, int, bool, str]  # an entry's host, port and trust, and who names it

_DAY, _MINUTE = 86_400, 60  # how long an answer is kept, and one that is not complete


def rule_for(policy: Policy | None, allow: Sequence[str] = ()) -> Rule:
    """The rule of a jail, with its grants and sources; or for None, that of no jail. `allow` are more grants."""
    from casper_jail.network.rule import Rule

    if not policy:
        return Rule("public", map(entry, allow))
    return Rule(not policy.fault and policy.reach, map(entry, (*policy.allow, *allow)), lambda: known(policy))


def known(policy: Policy) -> dict[Entry, str]:
    """Each source, and who names it. The managers are asked if their settings have changed, or after a day."""
    return {Entry(*row[:3]): row[3] for row in _rows(policy, settings_text(), at_any_age=False)}


def local(policy: Policy) -> list[Entry]:
    """The sources on this machine's loopback.

    No proxy hears of those, so they must be known before a program starts. Few users have any, and so only a
    mention of loopback in the settings leads to asking.
    """
    settings = settings_text()
    if not any(word in settings for word in (b"localhost", b"/127.", b"@127.", b"[::1]")):
        return []
    return [Entry(*row[:3]) for row in _rows(policy, settings, at_any_age=True) if is_loopback(row[0])]


def _rows(policy: Policy, settings: bytes, at_any_age: bool) -> list[Row]:
    # A manager that has just been installed changes a directory on PATH.
    path = [name for name in os.environ.get("PATH", "").split(":") if os.access(name, os.F_OK)]
    changed = [(name, os.stat(name).st_mtime) for name in path if not policy.may_write(resolve(name) or name)]
    stamp = sha256(settings + ascii(changed).encode())
    file = f"{os.path.dirname(policy.tmps)}/sources/{sha256(os.fsencode(policy.root))[:16]}"
    try:
        kept_stamp, ask_at, named, explore_at, rows = marshal.loads(read_file(file))
    except (EOFError, ValueError, TypeError):
        kept_stamp = ""
    if kept_stamp != stamp:
        ask_at, named, explore_at, rows = 0, [], 0, []
    elif at_any_age or time.time() < min(ask_at, explore_at):
        return list(rows)
    from casper_jail.network import indexes, managers

    answered = True
    if time.time() >= ask_at:  # and not merely because an index was out of reach
        sources, answered = managers.ask(policy)
        named = [(source.url, source.manager, source.protocol) for source in sources]
        ask_at = time.time() + (_DAY if answered else _MINUTE)
    found, explored = indexes.with_file_hosts([managers.Source(*source) for source in named])
    rows = list(dict.fromkeys(found if answered and explored else found + rows))
    try:
        os.makedirs(os.path.dirname(file), 0o700, exist_ok=True)
        with open(new := f"{file}.{os.urandom(4).hex()}", "xb") as stream:
            marshal.dump((stamp, ask_at, named, time.time() + (_DAY if explored else _MINUTE), rows), stream)
        os.replace(new, file)
    except OSError:  # then they are asked again
        pass
    return list(rows)
