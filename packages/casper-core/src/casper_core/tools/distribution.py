"""What a program that embeds core brings: its tools.lua, and a fixed table of optional packages."""

from __future__ import annotations

import os

from casper_core.lua.binding import find_package
from casper_core.lua.primitives import PRIMITIVES
from casper_core.settings import CORE
from casper_core.tools import layers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from casper_core.settings import Setting, Settings


class Optional:
    """A package that adds to casper when it is installed. Looking for it does not import it.

    `primitives` maps `casper.*` names to `module:function`. `declarations` names a Lua file inside the package, which
    loads just before tools.lua.
    """

    def __init__(
        self,
        package: str,
        primitives: Mapping[str, str],
        settings: Sequence[Setting] = (),
        declarations: str | None = None,
    ) -> None:
        self.package = package
        self.primitives = primitives
        self.settings = settings
        self.declarations = declarations

    def directory(self) -> str | None:
        spec = find_package(self.package)
        return os.path.dirname(spec.origin) if spec and spec.origin else None


class Distribution:
    """The path of tools.lua, and the primitives, settings and declarations of core and of the installed packages."""

    def __init__(self, tools: str, optional: Sequence[Optional] = ()) -> None:
        self.tools = tools
        self.primitives = dict(PRIMITIVES)
        self.settings = list(CORE)
        self.declarations: list[str] = []
        self.packages = {option.package: option.directory() for option in optional}
        for option in optional:
            if directory := self.packages[option.package]:
                self.primitives |= option.primitives
                self.settings += option.settings
                if option.declarations:
                    self.declarations.append(f"{directory}/{option.declarations}")

    def files(self, settings: Settings) -> list[layers.File]:
        """The declaration files as they are now, the user's included, in the order of loading."""
        return layers.read(self.tools, self.declarations, settings.load)
