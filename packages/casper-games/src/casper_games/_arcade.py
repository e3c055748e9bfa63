"""All that the games share: controls, pace, the score row and starting again."""

import random
import time
from collections.abc import Callable
from typing import Any

from casper_games._best import Best
from casper_games._birdy import Birdy
from casper_games._canvas import Canvas, Span
from casper_games._dino import Dino
from casper_games._game import Game
from casper_games._pace import Pace

GAMES: dict[str, type[Game]] = {"dino": Dino, "birdy": Birdy}

_LEAST_WIDTH = 128  # dots of the world in view, however few the columns: enough to see what is coming
_MOST_COLS = 500
_STUNNED = 24  # steps after a crash in which a press was meant for the run that just ended
_SAVE_EVERY = 60  # steps; a harness may kill a surface without warning


class Arcade:
    def __init__(
        self, game: type[Game], best: Best, seed: int | None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._make, self._best, self._seed, self._clock = game, best, seed, clock
        self._rows = self._cols = 0
        self._holds = False
        self._pace = Pace()
        self._restart()

    def handle(self, event: dict[str, Any]) -> dict[str, object]:
        """Take one event, in the shape that a Lua surface gets, and give `{lines}` or `{answered}`."""
        match event:
            case {"kind": "key", "key": "q" | "Q" | "esc" | "ctrl+c"} if event.get("state") != "up":
                return self._leave()
            case {"kind": "close"}:
                return self._leave()
            case {"kind": "open" | "resize"}:
                self._rows, self._cols = int(event.get("rows", self._rows)), int(event.get("cols", self._cols))
                self._holds = bool(event.get("holds", self._holds))
            case {"kind": "key", "key": "space" | "up" | "enter"}:
                self._first_control(event.get("state", "down"))
            case {"kind": "mouse", "what": "press" | "release" as what}:
                self._first_control("down" if what == "press" else "up")
            case {"kind": "key", "key": "down", "state": "up"}:
                self.game.up()
            case {"kind": "key", "key": "down"} if not self.game.crashed:
                self.game.down(held=self._holds)
            case {"kind": "tick"} if self._visible:
                for _ in range(self._pace.steps(self._clock())):
                    self._step()
        return {"lines": self._lines() if self._visible else []}

    @property
    def _visible(self) -> bool:
        return self._rows > 0 and self._cols > 0

    @property
    def _over(self) -> bool:
        return self._since_crash >= _STUNNED

    def _restart(self) -> None:
        self.game = self._make(random.getrandbits(64) if self._seed is None else self._seed)
        self._to_beat = self._best.score
        self._steps = self._since_crash = 0

    def _leave(self) -> dict[str, object]:
        self._best.save()
        return {"answered": f"scored {self.game.score}"}

    def _first_control(self, state: str) -> None:
        if self.game.crashed:
            if self._over and state == "down":
                self._restart()
        elif state != "up":
            self.game.act()
        elif self._holds:
            self.game.let_go()

    def _step(self) -> None:
        self.game.step()
        self._steps += 1
        self._since_crash += self.game.crashed
        self._best.score = max(self._best.score, self.game.score)
        if self._since_crash == 1 or self._steps % _SAVE_EVERY == 0:
            self._best.save()

    def _lines(self) -> list[list[Span]]:
        game = self.game
        canvas = Canvas(self._rows, min(self._cols, _MOST_COLS), height=game.ROWS * 4, least_width=_LEAST_WIDTH)
        game.draw(canvas)
        score, record = f"score {game.score}", game.score > self._to_beat
        status = f"{score}  best {self._best.score}"
        canvas.write(0, "ok" if record and self._to_beat else "title", status, score, str(game.score), align=1)

        middle = max(canvas.rows // 2 - 2, 1)
        if self._over and canvas.rows == 1:
            canvas.write(0, "error", f"game over  {status}", score, str(game.score), align=1)
        elif self._over:
            canvas.write(middle, "error", *["game over · a new best!"] * record, "game over")
            canvas.write(middle + 1, "muted", "space plays again · q quits", "space or q")
        elif game.starting:
            canvas.write(middle, "muted", *game.HINTS)
        return canvas.lines()
