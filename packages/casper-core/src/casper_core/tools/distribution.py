"""What a program that embeds core brings: its tools.lua, and a fixed list of packages."""

from __future__ import annotations

import os
import sys

from casper_core.lua.binding import find_package
from casper_core.lua.primitives import PRIMITIVES
from casper_core.manifest import Manifest, resolve
from casper_core.settings import CORE
from casper_core.tools import layers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from casper_core.settings import Settings


class Distribution(Manifest):
    """The path of tools.lua, and all that core and those of `packages` that are installed declare."""

    def __init__(self, tools: str, packages: Sequence[str] = ()) -> None:
        super().__init__(PRIMITIVES, settings=CORE)
        self.tools = tools
        self.packages: dict[str, str | None] = {}  # the directory of each that was looked for
        for package in packages:
            try:
                self.add(resolve(f"{package}.manifest:MANIFEST"))
                self.packages[package] = sys.modules[package].__path__[0]
            except ModuleNotFoundError as error:
                if error.name != package:
                    raise
                self.packages[package] = None
        self.primitives = {
            name: one for name, one in self.primitives.items() if not one.needs or self._is_installed(one.needs)
        }

    def files(self, settings: Settings) -> list[layers.File]:
        """The declaration files as they are now, the user's included, in the order of loading."""
        return layers.read(self.tools, self.declarations, settings.load)

    def _is_installed(self, package: str) -> bool:
        if package not in self.packages:
            spec = find_package(package)
            self.packages[package] = os.path.dirname(spec.origin) if spec and spec.origin else None
        return bool(self.packages[package])
