"""`casper doctor`."""

from __future__ import annotations

from casper_cli.diagnosis import examine
from casper_cli.wiring import DISTRIBUTION, open_runner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_cli.door import Door


def main(door: Door) -> list[dict[str, Any]]:
    return list(examine(open_runner(), DISTRIBUTION))
