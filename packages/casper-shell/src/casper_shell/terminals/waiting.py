"""One `term` call's wait, in the holder: for a pattern in what is newly drawn, or for quiet."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from casper_core.errors import Failure
from casper_shell.terminals.echo import Echo

if TYPE_CHECKING:
    from collections.abc import Callable

    from casper_core.process.holder import Holder
    from casper_screen import Terminal
    from casper_shell.until import Pattern

QUIET_SECONDS = 0.3
_TYPING_SECONDS = 2  # how long past its time a wait lasts while the call's input is still being sent


class Wait:
    """A call that is waiting. `new` is an emulator that began blank, so an old prompt never satisfies the pattern.

    It starts to look at `begin`, once the call's input has been sent. `answer` is called once, with whether the pattern
    matched and with any error.
    """

    def __init__(
        self,
        holder: Holder,
        new: Terminal,
        pattern: Pattern | None,
        seconds: float,
        answer: Callable[[bool, str | None], object],
    ) -> None:
        self.new = new
        self.echo = Echo()
        self._holder = holder
        self._pattern = pattern
        self._answer = answer
        self._deadline = time.monotonic() + seconds
        self._begun = self._over = False
        holder.later(seconds + _TYPING_SECONDS, self.end)

    def begin(self) -> None:
        if not self._over:
            self._begun = True
            self._holder.later(self._deadline - time.monotonic(), self.end)
            if self.new.text(scrollback=True):
                self.look()

    def note_recalled_line(self) -> None:
        """Enter is about to end a line that the program wrote out itself, so the last line drawn is its echo."""
        if not self.new.alternate:
            self.echo.recalled += self.new.text(unwrap=True).rpartition("\n")[2] + "\n"

    def look(self) -> None:
        """Something has been drawn."""
        if not self._begun:
            return
        if self._pattern:
            self._match(self.echo, last=False)
        else:
            self._holder.later(QUIET_SECONDS, self._quiet)

    def end(self) -> None:
        """The time is up, or the program has ended. Now even an echo counts as seen."""
        self._match(Echo(), last=True)

    def cancel(self) -> None:
        self._over = True
        self._holder.later(None, self._quiet)
        self._holder.later(None, self.end)

    def _quiet(self) -> None:
        self.end()  # under another name, because the holder knows a timer by its action

    def _match(self, echo: Echo, last: bool) -> None:
        matched, error = False, None
        try:
            matched = self._pattern is not None and _is_shown(self._pattern, self.new.shown(), echo)
        except Failure as failure:
            error = str(failure)
        if matched or error or last:
            self.cancel()
            self._answer(matched, error)


def _is_shown(pattern: Pattern, terminal: Terminal, echo: Echo) -> bool:
    text = terminal.text(scrollback=True, unwrap=True)
    # Rows are stripped, but a pattern may well end with a prompt's space, as `>>> ` does.
    spaces = " " * (terminal.cursor.col - len(terminal.lines()[terminal.cursor.row]))
    candidates = [text, text + spaces] if spaces else [text]
    return any(pattern.found_in(each) and pattern.found_in(each, echo.spans(each)) for each in candidates)
