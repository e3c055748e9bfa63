import pytest

from casper_games._arcade import GAMES, Arcade
from casper_games._best import Best


class Player:
    """An open game, with a clock that moves only when it ticks."""

    def __init__(self, name, *, rows=None, cols=80, holds=False, seed=1, best=None):
        self.now = 0.0
        self.arcade = Arcade(GAMES[name], Best(best), seed, lambda: self.now)
        self.send(kind="open", rows=GAMES[name].ROWS if rows is None else rows, cols=cols, holds=holds)

    @property
    def game(self):
        return self.arcade.game

    @property
    def rows(self):
        return ["".join(span["text"] for span in line) for line in self.reply["lines"]]

    def send(self, **event):
        self.reply = self.arcade.handle(event)
        return self.reply

    def key(self, key, state="down"):
        return self.send(kind="key", key=key, state=state)

    def tick(self, times=1, every=0.016):
        for _ in range(times):
            self.now += every
            self.send(kind="tick")

    def lose(self):
        self.key("space")
        for _ in range(1000):
            self.tick()
            if "game over" in "".join(self.rows):
                return
        raise AssertionError("the game never ended")


@pytest.fixture
def player():
    return Player


@pytest.fixture(params=GAMES)
def name(request):
    return request.param
