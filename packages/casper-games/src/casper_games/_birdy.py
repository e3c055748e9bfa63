"""birdy: the rules. Lengths are in dots, y counts down from the top, and times are in steps."""

import random
from collections import deque
from math import sin
from typing import ClassVar, NamedTuple

from casper_games import _birdy_art as art
from casper_games._canvas import Canvas

_X = 20  # where the bird flies on the screen
_GROUND = 60
_SPEED = 0.75
_RUN_UP = 130
_SPACING = 76

# A flap lifts the bird 9 dots in 18 steps.
_GRAVITY = 0.055
_FLAP = -0.97
_FASTEST_FALL = 1.3
_DIVE = 1.3

_WIDEST_GAP, NARROWEST_GAP = 32, 21
_MOST_SHIFT = 16  # from one gap to the next: well within what the bird can climb or fall between them
_LEAST_PIPE = 8

# The part of the picture that can hit anything. The beak, the tail and the crest may brush a pipe.
LEFT, RIGHT, TOP, BOTTOM = 3, 12, 2, 8
PIPE_WIDTH = art.UPPER_PIPE.width


class Pipe(NamedTuple):
    x: int
    top: int  # of the gap
    bottom: int


class Birdy:
    ROWS: ClassVar[int] = 16
    HINTS: ClassVar[tuple[str, ...]] = ("space flaps · down dives · q quits", "space · down · q")

    def __init__(self, seed: int) -> None:
        self.crashed = False
        self.starting = True
        self.distance = 0.0
        self.y = 32.0
        self.falling = 0.0
        self._chance = random.Random(seed)
        self._pipes: deque[Pipe] = deque()
        self._laid = 0
        self._middle = _GROUND // 2
        self._steps = 0

    @property
    def score(self) -> int:
        return max(int((self.distance + LEFT - _RUN_UP - PIPE_WIDTH) // _SPACING) + 1, 0)

    def pipes(self, within: float) -> deque[Pipe]:
        """What lies ahead, laid out at least this far. How far anyone looks does not change the course."""
        while (x := _RUN_UP + self._laid * _SPACING) < self.distance + within:
            gap = max(_WIDEST_GAP - self._laid // 2, NARROWEST_GAP)
            level = self._middle - gap // 2
            top = self._chance.randint(
                max(level - _MOST_SHIFT, _LEAST_PIPE), min(level + _MOST_SHIFT, _GROUND - _LEAST_PIPE - gap)
            )
            self._pipes.append(Pipe(x, top, top + gap))
            self._middle = top + gap // 2
            self._laid += 1
        return self._pipes

    def act(self) -> None:
        self.starting = False
        self.falling = _FLAP

    def let_go(self) -> None:
        """A flap is the same however long it is held."""

    def down(self, *, held: bool) -> None:
        if not self.starting:
            self.falling = _DIVE

    def up(self) -> None:
        """A dive lasts until the next flap."""

    def step(self) -> None:
        if not self.crashed:
            self._steps += 1
        if self.starting:
            self.y = 32 + 2 * sin(self._steps / 12)
            return
        self.y = min(max(self.y + self.falling, 0), _GROUND - BOTTOM)
        self.falling = min(self.falling + _GRAVITY, _FASTEST_FALL)
        if self.crashed:
            return
        self.distance += _SPEED
        while self._pipes and self._pipes[0].x + PIPE_WIDTH < self.distance - _X:
            self._pipes.popleft()
        self.crashed = self.y + BOTTOM >= _GROUND or any(
            pipe.x - RIGHT < self.distance < pipe.x + PIPE_WIDTH - LEFT
            and not pipe.top - TOP <= self.y <= pipe.bottom - BOTTOM
            for pipe in self.pipes(RIGHT)
        )

    def draw(self, canvas: Canvas) -> None:
        canvas.repeat(art.CLOUD, 60 - self._steps / 8, 9, every=170)
        canvas.repeat(art.CITY, -self.distance / 4, _GROUND - art.CITY.height)
        for pipe in self.pipes(canvas.width):
            x = pipe.x - self.distance + _X
            canvas.draw(art.UPPER_PIPE, x, pipe.top - art.UPPER_PIPE.height)
            canvas.draw(art.LOWER_PIPE, x, pipe.bottom)
        canvas.repeat(art.GROUND, -self.distance, _GROUND)
        beating = self.falling < 0.3 and not self.crashed
        body = art.BIRD[self._steps // 5 % len(art.BIRD) if beating else 0]
        canvas.draw(body, _X, self.y, art.HURT if self.crashed else None)
        canvas.draw(art.BEAK, _X + body.width, self.y)
