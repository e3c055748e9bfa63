"""`casper doctor`."""

from __future__ import annotations

from casper_cli.wiring import DISTRIBUTION, open_runner
from casper_core.doctor import examine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_cli.door import Door


def main(door: Door) -> list[dict[str, Any]]:
    return list(examine(open_runner(), DISTRIBUTION))
