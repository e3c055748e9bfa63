"""Names that a harness asks the person about, though it lets every other change in the project pass."""

import os

from casper_core.errors import Failure

_NAMES = (".git", ".magi.lua", ".balthasar.lua")


def protected_part(root: str, paths: list[str]) -> str | None:
    """The first of `paths` that lies in or at one of the names, somewhere beneath `root`. All of them are resolved."""
    # A name in `root` may itself be a link, to a place that does not look protected.
    targets = [os.path.realpath(link) for name in _NAMES if os.path.islink(link := os.path.join(root, name))]
    for path in paths:
        if any(part.casefold() in _NAMES for part in path.removeprefix(root).split("/")):
            return path
        if any(f"{path}/".startswith(f"{target}/") for target in targets):
            return path
    return None


def refusal(path: str, instead: str) -> Failure:
    return Failure(
        f"nothing was changed: this would touch {path}, and the harness asks permission for that only if `path` "
        f"names it. {instead}"
    )
