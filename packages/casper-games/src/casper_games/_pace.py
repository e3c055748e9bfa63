"""From ticks, at whatever rate they come, to the fixed steps in which the games are written."""

from collections import deque

TICK_MS = 16

_STEP = TICK_MS / 1000
_DRIVEN = 0.004  # ticks closer than this come from a program, not from a clock
_MOST_STEPS = 16


class Pace:
    def __init__(self) -> None:
        self._last: float | None = None
        self._gaps = deque([_STEP] * 5, maxlen=5)
        self._owed = 0.0

    def steps(self, now: float) -> int:
        """How many steps a tick at `now` seconds is worth."""
        if self._last is not None:
            self._gaps.append(now - self._last)
        self._last = now
        # The median follows a slow harness but not a stall, which would move the game while nobody could see it.
        gap = sorted(self._gaps)[len(self._gaps) // 2]
        # Near the rate that was asked for, an even step looks better than an exact one.
        if gap < _DRIVEN or 0.85 < gap / _STEP < 1.15:
            return 1
        steps, self._owed = divmod(self._owed + min(gap / _STEP, _MOST_STEPS), 1)
        return int(steps)
