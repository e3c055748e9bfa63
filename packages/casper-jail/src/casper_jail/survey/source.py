"""One of the user's files of settings, and what the jail may see of it."""

from __future__ import annotations

import os
import re

from casper_jail.survey.findings import Findings
from casper_jail.survey.redaction import Redaction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

# The keys whose paths are there to be read: a folder of packages, a certificate, a list of versions, a program.
_NAMES_A_PATH = (
    r"(?i)(links|index|url|registry|directory|paths?|channels|goproxy|gomodcache|mirror|constraints?|overrides?"
    r"|requirement|(?<!client.)cert|ca_?file(path)?|cainfo|ssl_verify|wrapper|linker)\W*$"
)


class Source:
    """The file at `path`, a setting of `program`'s, in the format that `redact` reads.

    If it is not `hidden`, the jail reads the file itself. Otherwise it needs a copy of `content`.
    """

    def __init__(
        self, found: Findings, program: str, path: str, data: bytes, redact: Callable[[Redaction, str], Any]
    ) -> None:
        self.path, self._found = path, found
        redaction = Redaction(proxies=found.policy.reach is True)
        text = os.fsdecode(data.removeprefix(b"\xef\xbb\xbf"))
        self.content = redact(redaction, text)
        self.is_granted = found.is_granted(path)
        self.hidden = redaction.changed and not self.is_granted
        # What a wider project's jail may have written opens nothing more.
        place = path.rpartition("/.cargo/")[0] or os.path.dirname(path)
        self.is_users = found.is_in_home(path) or place not in found.above()
        if self.is_users:
            open_named(found, redaction.kept)
            found.wanted += [name for _, value in redaction.kept for name in re.findall(r"\$\{(\w+)", value)]
        if self.hidden and redaction.removed:
            found.logins.append((program, path, hosts("\n".join(redaction.removed)) or hosts(text)))

    def show(self, copy: str = "") -> None:
        """Open the file, or else close it in favour of `copy`."""
        if self.hidden:
            self._found.close(self.path, copy)
        else:
            self._found.open(self.path)


def sources(
    found: Findings, program: str, paths: Iterable[str], redact: Callable[[Redaction, str], Any] = Redaction.lines
) -> list[Source]:
    """Those of `paths` that exist, each once."""
    files: dict[str | None, str] = {}
    for path in filter(None, paths):
        files.setdefault(found.real(path), path)
    read = ((path, found.read(path)) for path in files.values())
    return [Source(found, program, path, data, redact) for path, data in read if data is not None]


def files_above(found: Findings, *names: str) -> list[str]:
    """The files of these names in the directories above the root, the nearest first."""
    paths = (f"{directory}/{name}" for directory in found.above() for name in names)
    return [path for path in paths if found.look(path) and not found.is_planted(path)]


def open_named(found: Findings, settings: Iterable[tuple[str, str]]) -> None:
    """Open the paths that settings name for reading."""
    for key, value in settings:
        if re.search(_NAMES_A_PATH, key) and "/" in value:
            for word in (value.strip(" \t\"'-"), *re.split(r"""[\s,|"'\[\]]+""", value)):
                if word.startswith("file:"):
                    from urllib.parse import unquote

                    word = unquote(re.sub(r"^file:(//[^/]*)?", "", word)).rstrip("/")
                    if word.endswith("/simple"):  # an index's pages often link to files beside it
                        found.open(word.removesuffix("simple") + "packages")
                found.open(found.home + word[1:] if word.startswith("~/") else word)


def hosts(text: str) -> list[str]:
    return sorted(set(re.findall(r"(?://(?:[^/\s]*@)?|\bmachine\s+)(\w[\w.-]*)", text)))
