"""What a game has to be, for an Arcade to run it."""

from typing import ClassVar, Protocol

from casper_games._canvas import Canvas


class Game(Protocol):
    """One run, from the start to the crash. It knows no clock and no terminal, and its seed decides its course."""

    ROWS: ClassVar[int]
    HINTS: ClassVar[tuple[str, ...]]  # the controls, in ever fewer words

    crashed: bool

    def __init__(self, seed: int) -> None: ...

    @property
    def score(self) -> int: ...

    @property
    def starting(self) -> bool:
        """Whether nothing is at stake yet, so that the hint is in nobody's way."""

    def act(self) -> None:
        """The first control was pressed."""

    def let_go(self) -> None:
        """The first control was released. Many terminals never say so."""

    def down(self, *, held: bool) -> None:
        """The second control was pressed. With `held`, `up` will follow."""

    def up(self) -> None:
        """The second control was released."""

    def step(self) -> None:
        """Move on by 16 ms."""

    def draw(self, canvas: Canvas) -> None: ...
