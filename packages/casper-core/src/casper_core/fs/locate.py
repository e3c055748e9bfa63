"""Resolves a path, as a model spelled it, to an entry that exists."""

from __future__ import annotations

import os

from casper_core.errors import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call


def locate(call: Call, path: str) -> str:
    """The absolute path of the entry at `path`, or of its only look-alike. A dangling link counts as an entry."""
    absolute = call.absolute(path)
    call.require_readable(absolute)
    try:
        os.lstat(absolute)
    except (FileNotFoundError, NotADirectoryError):
        from casper_core.fs.missing import require_look_alike

        return require_look_alike(call, path)
    except OSError as error:
        raise Failure(f"cannot reach {path}: {error.strerror}") from None
    except UnicodeEncodeError:
        raise Failure(f"{path!a} cannot be a path: it holds half of a character") from None
    return absolute
