"""`casper needs`."""

from __future__ import annotations

from casper_cli.wiring import DISTRIBUTION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from casper_cli.door import Door


def main(door: Door) -> list[dict[str, Any]]:
    return [
        {"name": setting.name, "kind": setting.kind, "about": setting.about, "required": False}
        | ({} if setting.default is None else {"default": setting.default})
        for setting in DISTRIBUTION.settings
    ]
