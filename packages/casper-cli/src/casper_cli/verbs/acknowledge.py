"""`casper acknowledge`."""

from __future__ import annotations

from casper_core.tools.layers import acknowledge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_cli.door import Door


def main(door: Door) -> list[dict[str, Any]]:
    return [{"acknowledged": path} for path in acknowledge()]
