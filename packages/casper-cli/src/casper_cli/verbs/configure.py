"""`casper configure`."""

from __future__ import annotations

from casper_cli.wiring import DISTRIBUTION
from casper_core.caller import Caller
from casper_core.errors import Refusal
from casper_core.system import jsontext
from casper_core.tools.configure import configure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_cli.door import Door


def main(door: Door) -> list[dict[str, Any]]:
    try:
        source = jsontext.decode(b"".join(door.chunks()))
    except UnicodeError as error:
        raise Refusal(f"the settings are not UTF-8: {error}") from None
    return [configure(source, DISTRIBUTION.settings, Caller.current())]
