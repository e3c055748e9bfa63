"""Names that a harness asks the person about, though it lets every other change in the project pass."""

import os

from casper_core.errors import Failure
from casper_jail.names import PROTECTED
from casper_jail.paths import beneath


def protected_part(root: str, paths: list[str]) -> str | None:
    """The first of `paths` that lies in or at one of the names, somewhere beneath `root`. All of them are resolved."""
    # A name in `root` may itself be a link, to a place that does not look protected.
    targets = [os.path.realpath(link) for name in PROTECTED if os.path.islink(link := os.path.join(root, name))]
    for path in paths:
        if any(part.casefold() in PROTECTED for part in path.removeprefix(root).split("/")):
            return path
        if beneath(path, targets):
            return path
    return None


def refusal(path: str, instead: str) -> Failure:
    return Failure(
        f"nothing was changed: this would touch {path}, and the harness asks permission for that only if `path` "
        f"names it. {instead}"
    )
