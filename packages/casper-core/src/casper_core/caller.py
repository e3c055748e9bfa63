"""Who is calling."""

from __future__ import annotations


class Caller:
    @classmethod
    def current(cls) -> Caller:
        return cls()

    def shell_directory(self, project: str) -> str | None:
        return None
