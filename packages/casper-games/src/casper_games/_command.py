"""`casper-dino` and `casper-birdy`: a game in this terminal, with no casper and no harness."""

import argparse
import os
import sys
from typing import Any

from casper_games._arcade import GAMES, Arcade
from casper_games._best import Best, place
from casper_games._pace import TICK_MS
from casper_screen import host


def dino() -> None:
    _play("dino")


def birdy() -> None:
    _play("birdy")


def _play(name: str) -> None:
    game = GAMES[name]
    parser = argparse.ArgumentParser(prog=f"casper-{name}", description=f"Play {name}: {game.HINTS[0]}.")
    parser.add_argument("--seed", type=int, help="play the same course every time")
    seed = parser.parse_args().seed
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        parser.error("this needs a terminal; run it without a pipe or a redirection")

    best = Best(None if os.environ.get("CASPER_JAIL", "") not in ("", "0") else place(name))
    arcade = Arcade(game, best, seed)

    def surface(frame: dict[str, Any]) -> dict[str, object]:
        reply = arcade.handle(frame | {"kind": frame["event"], "what": frame.get("kind")})
        return {"event": "done" if "answered" in reply else "draw"} | reply

    try:
        print(host(surface, rows=game.ROWS, tick=TICK_MS) or f"scored {arcade.game.score}")
    finally:
        best.save()
