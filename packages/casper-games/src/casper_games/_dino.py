"""dino: the rules. Lengths are in dots, heights count up from the ground, and times are in steps."""

import random
from collections import deque
from math import inf
from typing import ClassVar, NamedTuple

from casper_games import _dino_art as art
from casper_games._canvas import Canvas, Sprite

_X = 10  # where the dino stands on the screen
_GROUND = 28
_RUN_UP = 330
_DOTS_A_POINT = 10

# A full jump peaks at 14 dots, the top of the screen, and takes 40 steps.
_GRAVITY = 0.07
_LEAP = 1.365
_HOP_FROM, _HOP_SPEED = 6, 0.75  # a jump that was let go slows to this speed once it is this high
_DROP_SPEED = 1.6
_EARLY = 8  # a jump pressed this long before landing still happens
_DUCK = 45  # without releases: longer than a keyboard waits before it repeats


class Box(NamedTuple):
    left: float
    right: float
    bottom: float
    top: float


# Boxes are smaller than the pictures, so that a near miss is a miss.
STANDING = Box(4, 11, 0, 13)
DUCKING = Box(4, 15, 0, 7)


class Kind(NamedTuple):
    poses: tuple[Sprite, ...]
    height: int  # of its lowest dot
    from_score: int


_KINDS = (
    Kind((art.SMALL_CACTUS,), 0, 0),
    Kind((art.TALL_CACTUS,), 0, 0),
    Kind((art.TWO_CACTI,), 0, 80),
    Kind((art.THREE_CACTI,), 0, 300),
    Kind(art.BIRD, 8, 150),  # duck
    Kind(art.BIRD, 1, 250),  # jump
    Kind(art.BIRD, 16, 400),  # do nothing
)


class Obstacle(NamedTuple):
    kind: Kind
    box: Box


def speed(distance: float) -> float:
    return min(1.5 + distance / 10_000, 3.2)


class Dino:
    ROWS: ClassVar[int] = 8
    HINTS: ClassVar[tuple[str, ...]] = ("space jumps · down ducks · q quits", "space · down · q")

    def __init__(self, seed: int) -> None:
        self.crashed = False
        self.distance = self.height = 0.0
        self._chance = random.Random(seed)
        self._obstacles: deque[Obstacle] = deque()
        self._next = float(_RUN_UP)
        self._rising = 0.0
        self._held = False
        self._steps = 0
        self._jump_until = 0
        self._duck_until = 0.0

    @property
    def score(self) -> int:
        return int(self.distance / _DOTS_A_POINT)

    @property
    def starting(self) -> bool:
        return self.distance < _RUN_UP - 120

    @property
    def ducking(self) -> bool:
        return self._steps < self._duck_until and not self.height

    def obstacles(self, within: float) -> deque[Obstacle]:
        """What lies ahead, laid out at least this far. How far anyone looks does not change the course."""
        while self._next < self.distance + within:
            kind = self._chance.choice([kind for kind in _KINDS if kind.from_score * _DOTS_A_POINT <= self._next])
            left, pose = self._next, kind.poses[0]
            box = Box(left + 1, left + pose.width - 1, kind.height + 1, kind.height + pose.height - 2)
            self._obstacles.append(Obstacle(kind, box))
            # Time to land from the latest jump that clears this one, and to react to the next.
            self._next += pose.width + speed(left) * self._chance.uniform(52, 95)
        return self._obstacles

    def act(self) -> None:
        self._jump_until = self._steps + _EARLY
        self._duck_until = 0
        self._held = True

    def let_go(self) -> None:
        self._held = False

    def down(self, *, held: bool) -> None:
        self._duck_until = inf if held else self._steps + _DUCK
        self._jump_until = 0

    def up(self) -> None:
        self._duck_until = 0

    def step(self) -> None:
        if self.crashed:
            return
        self._move()
        self._steps += 1
        self.distance += speed(self.distance)
        while self._obstacles and self._obstacles[0].box.right < self.distance - 2 * _X:
            self._obstacles.popleft()
        me = DUCKING if self.ducking else STANDING
        self.crashed = any(
            box.left - me.right < self.distance < box.right - me.left
            and box.bottom - me.top < self.height < box.top - me.bottom
            for _, box in self.obstacles(me.right)
        )

    def _move(self) -> None:
        if not self.height:
            if self._steps >= self._jump_until:
                return
            self._rising, self._jump_until = _LEAP, 0
        if self._steps < self._duck_until:
            self._rising = min(self._rising, -_DROP_SPEED)
        elif not self._held and self.height >= _HOP_FROM:
            self._rising = min(self._rising, _HOP_SPEED)
        self.height = max(self.height + self._rising, 0)
        self._rising -= _GRAVITY

    def draw(self, canvas: Canvas) -> None:
        canvas.draw(art.MOON if self.score // 500 % 2 else art.SUN, canvas.width * 0.85, 4)
        canvas.repeat(art.CLOUD, 70 - self.distance / 8, 5, every=190)
        canvas.repeat(art.SMALL_CLOUD, 140 - self.distance / 12, 9, every=150)
        canvas.repeat(art.GROUND, -self.distance, _GROUND)
        for kind, box in self.obstacles(canvas.width):
            pose = kind.poses[self._steps // 12 % len(kind.poses)]
            canvas.draw(pose, box.left - 1 - self.distance + _X, _GROUND - kind.height - pose.height)
        stride = 0 if self.height else 1 + self._steps // 6 % 2
        pose = art.DUCK[stride - 1] if self.ducking else art.DINO[stride]
        canvas.draw(pose, _X, _GROUND - round(self.height) - pose.height, art.HURT if self.crashed else None)
