"""Finding what ordinary work needs from outside the project. It runs outside the jail, and only when something changed.

Each part fills in the `findings`: `toolchains` and `skills` with paths to read, and `settings`, `cargo` and `git` with
copies of the files that hold credentials, which `redaction` makes.
"""

from __future__ import annotations

import marshal
import os

from casper_jail.survey import cargo, git, settings, skills, toolchains
from casper_jail.survey.findings import Findings
from casper_jail.survey.store import replace_file, save_copies
from casper_jail.tmp import remove_idle

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from casper_jail.policy import Policy


def survey(
    policy: Policy, env: dict[str, str], code: list[str], stamp: Callable[[str, bool], object], file: str
) -> dict[str, Any]:
    """The fields of an `Installed`. They are also kept in `file`, with the `stamp` of each path that they depend on."""
    found = Findings(policy, env, stamp)
    found.look(os.path.dirname(__file__), contents=True)  # an upgrade replaces these modules
    toolchains.add(found, code)
    skills.add(found)
    if not policy.fault:
        settings.add(found)
        cargo.add(found)
        git.add(found)
        save_copies(found)
    fields = {
        name: getattr(found, name)
        for name in ("readable", "closed", "copies_in", "variables", "wanted", "links", "logins")
    }
    # The stamp of a path's contents holds that of its name.
    needed = {key: stamp for key, stamp in found.stamps.items() if key[1] or (key[0], True) not in found.stamps}
    missing = [os.fsencode(path) for (path, _), stamp in needed.items() if not stamp and "\0" not in path]
    stamps = [(os.fsencode(path), contents, stamp) for (path, contents), stamp in needed.items() if stamp]
    try:
        if not policy.fault:
            replace_file(file, marshal.dumps((missing, stamps, fields)))
            remove_idle(os.path.dirname(file))
    except OSError:  # the next call then looks again
        pass
    return fields
