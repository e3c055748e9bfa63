"""`casper configure`."""

from __future__ import annotations

from casper_cli.magi import Magi
from casper_cli.wiring import DISTRIBUTION
from casper_core.caller import Caller
from casper_core.system.encodings import decode
from casper_core.tools.configure import configure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_cli.door import Door


def main(door: Door) -> list[dict[str, Any]]:
    source = decode(b"".join(door.chunks()))
    return [configure(source, DISTRIBUTION.settings, Caller.current(), Magi.name)]
