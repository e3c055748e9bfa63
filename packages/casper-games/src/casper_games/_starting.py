"""A game as a casper surface."""

from collections.abc import Callable
from typing import Any, Protocol

from casper_games._arcade import GAMES, Arcade
from casper_games._best import Best, place


class _Settings(Protocol):
    jailed: bool


class _Call(Protocol):
    @property
    def settings(self) -> _Settings: ...


def start(call: _Call, name: str, *, seed: int | None = None) -> Callable[[dict[str, Any]], dict[str, object]]:
    """`casper.games.start`: a new game, as the function of one event that a Lua surface returns."""
    if name not in GAMES:
        raise ValueError(f"there is no game called {name}; there are {' and '.join(GAMES)}")
    return Arcade(GAMES[name], Best(None if call.settings.jailed else place(name)), seed).handle
