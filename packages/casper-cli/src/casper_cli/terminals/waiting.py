"""One `term` call's wait, in the holder: for a pattern in what is drawn from now on, or for quiet."""

from __future__ import annotations

from typing import TYPE_CHECKING

from casper_core.errors import Failure
from casper_core.work.pattern import Pattern

if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_core.work.holder import Holder
    from casper_screen import Terminal

QUIET_SECONDS = 0.3


class Wait:
    """`answer` is called once, with `matched` or `error`, and the text that `scrolled` off the screen meanwhile."""

    def __init__(
        self, holder: Holder, terminal: Terminal, pattern: str | None, answer: Callable[[dict[str, object]], object]
    ) -> None:
        self._holder = holder
        self._pattern = Pattern(pattern) if pattern else None
        self._answer = answer
        # An empty twin shows only the new drawing, so that an old prompt never satisfies the pattern.
        self._twin = terminal.blank()
        self._matched = False

    def feed(self, data: bytes) -> None:
        self._twin.feed(data)
        if not self._pattern:
            self._holder.later(QUIET_SECONDS, self._quiet)
            return
        text = self._twin.text(scrollback=True, unwrap=True)
        cursor = self._twin.cursor
        # Rows are stripped, but a pattern may well end with a prompt's space.
        spaces = " " * (cursor.col - len(self._twin.lines()[cursor.row]))
        try:
            self._matched = self._pattern.found_in(text) or bool(spaces and self._pattern.found_in(text + spaces))
        except Failure as error:
            self.cancel()
            self._answer({"error": str(error)})
        if self._matched:
            self.end()

    def end(self) -> None:
        self.cancel()
        self._answer({"matched": self._matched, "scrolled": "\n".join(self._twin.scrollback()).strip("\n")})

    def cancel(self) -> None:
        self._holder.later(None, self._quiet)
        self._holder.later(None, self.end)

    def _quiet(self) -> None:
        self.end()
