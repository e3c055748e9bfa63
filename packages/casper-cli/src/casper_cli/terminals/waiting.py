"""One `term` call's wait, in the holder: for a pattern in what is newly drawn, or for quiet."""

from __future__ import annotations

from typing import TYPE_CHECKING

from casper_core.errors import Failure

if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_core.process.holder import Holder
    from casper_core.process.until import Pattern
    from casper_screen import Terminal

QUIET_SECONDS = 0.3


class Wait:
    """A call that is waiting. `new` is an emulator that began blank, so an old prompt never satisfies the pattern.

    `answer` is called once, with whether the pattern matched and with any error.
    """

    def __init__(
        self, holder: Holder, new: Terminal, pattern: Pattern | None, answer: Callable[[bool, str | None], object]
    ) -> None:
        self.new = new
        self._holder = holder
        self._pattern = pattern
        self._answer = answer

    def look(self) -> None:
        """Something has been drawn."""
        if not self._pattern:
            self._holder.later(QUIET_SECONDS, self._quiet)
            return
        text, cursor = self.new.text(scrollback=True, unwrap=True), self.new.cursor
        # Rows are stripped, but a pattern may well end with a prompt's space, as `>>> ` does.
        spaces = " " * (cursor.col - len(self.new.lines()[cursor.row]))
        try:
            if self._pattern.found_in(text) or (spaces and self._pattern.found_in(text + spaces)):
                self._conclude(matched=True)
        except Failure as error:
            self._conclude(matched=False, error=str(error))

    def end(self) -> None:
        self._conclude(matched=False)

    def cancel(self) -> None:
        self._holder.later(None, self._quiet)
        self._holder.later(None, self.end)

    def _quiet(self) -> None:
        self.end()  # under another name, because the holder knows a timer by its action

    def _conclude(self, matched: bool, error: str | None = None) -> None:
        self.cancel()
        self._answer(matched, error)
