"""`casper verbs`."""

from __future__ import annotations

from casper_cli.verbs import VERBS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_cli.door import Door


def main(door: Door) -> list[dict[str, Any]]:
    return [{"verb": verb, "about": about, "door": "cli"} for verb, about in VERBS.items()]
