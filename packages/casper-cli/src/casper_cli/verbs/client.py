"""`casper client`."""

from __future__ import annotations

from casper_core.errors import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_cli.door import Door


def main(door: Door) -> list[dict[str, Any]]:
    raise Refusal("there is no client library: spawn `casper run` for each call")
