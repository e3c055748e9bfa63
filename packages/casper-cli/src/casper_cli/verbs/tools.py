"""`casper tools`."""

from __future__ import annotations

from casper_cli.wiring import open_runner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_cli.door import Door
    from casper_core.tools.wire import Card


def main(door: Door) -> list[Card]:
    return open_runner().cards()
