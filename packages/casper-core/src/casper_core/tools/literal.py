"""The `literal_paths` setting: what the harness asked the person about is what happens.

Some harnesses judge a call by one argument, exactly as it was sent: `path`, `command` or `host`.
They join `path` to the project and remove `..` as text. A call that casper would read in any other way fails here, with
the call to send instead. Globs, patches and look-alike names are checked by the primitives that resolve them.
"""

from __future__ import annotations

import os

from casper_core.errors import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_core.call import Call

_JUDGED = {"read": "path", "write": "path", "run": "command", "reach": "host"}
_WHY = "the harness asks permission by that argument, exactly as it is written"


def check(call: Call, needs: str | None, declared: dict[str, Any], sent: object, checked: dict[str, Any]) -> None:
    """Fail unless the argument that the harness judged, in `sent`, means to casper what it meant to the harness."""
    if not (name := _JUDGED.get(needs or "")) or not (value := checked.get(name)):
        return
    if name not in declared:
        raise Failure(f"nothing was done: this tool has no `{name}`, and {_WHY}. Send the call without `{name}`")
    if not isinstance(value, str):
        return
    if not isinstance(sent, dict) or sent.get(name) != value:
        raise Failure(f"nothing was done: spell it `{name}`, since {_WHY}. Send {_argument(name, value)}")
    if name == "path" and (meant := _misread(call, value)):
        raise Failure(f"nothing was done: {value} leads to {meant}, and {_WHY}. Send {_argument(name, meant)}")


def _misread(call: Call, path: str) -> str | None:
    """Where `path` really leads, if that is not where it seems to, as with `~/x` and `link/../x`."""
    if not path.startswith("~") and ".." not in path:
        return None
    real = os.path.realpath(call.absolute(path))
    return None if real == os.path.realpath(os.path.normpath(os.path.join(call.cwd, path))) else real


def _argument(name: str, value: str) -> str:
    from casper_core.system import jsontext

    return f"the same call with {name}={jsontext.dumps(value)}" if len(value) <= 200 else f"the same text as `{name}`"
