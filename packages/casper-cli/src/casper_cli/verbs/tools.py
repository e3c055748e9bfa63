"""`casper tools`."""

from __future__ import annotations

from casper_cli.wiring import open_runner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_cli.door import Door


def main(door: Door) -> list[dict[str, Any]]:
    return open_runner().cards()
