"""Make dino.svg and birdy.svg from real frames: `python docs/draw_games.py`."""

from pathlib import Path
from types import SimpleNamespace

from casper_games import start
from casper_screen import Terminal

COLS = 80
NO_BEST_SCORE = SimpleNamespace(settings=SimpleNamespace(jailed=True))


def draw(name, *, rows, seed, presses, ticks):
    game = start(NO_BEST_SCORE, name, seed=seed)
    game({"kind": "open", "rows": rows, "cols": COLS})
    for tick in range(ticks):
        if tick in presses:
            game({"kind": "key", "key": "space"})
        frame = game({"kind": "tick"})

    terminal = Terminal(rows=rows, cols=COLS)
    for row, line in enumerate(frame["lines"], 1):
        terminal.feed(f"\x1b[?25l\x1b[{row}H".encode())
        for span in line:
            pen = "0;38;2;{};{};{}".format(*span["rgb"]) if "rgb" in span else "0;1"
            terminal.feed(f"\x1b[{pen}m{span['text']}".encode())
    Path(__file__).with_name(f"{name}.svg").write_text(terminal.snapshot().svg())


draw("dino", rows=8, seed=7, presses={199}, ticks=213)
draw("birdy", rows=16, seed=1, presses=range(0, 200, 36), ticks=150)
