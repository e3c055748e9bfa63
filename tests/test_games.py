"""The games through `casper surface`, and alone on a terminal. Their rules are tested in casper-games."""

import json
import re
import subprocess
import sys

import pytest

from casper_screen import spawn
from support.magi import Magi
from support.world import BIN

GAMES = ["dino", "birdy"]


def lose(game):
    game.press("space")
    for _ in range(1000):
        game.tick()
        if "game over" in game.text:
            return
    raise AssertionError(game.text)


def score(game):
    return int(re.search(r"score (\d+)", game.rows[0])[1])


@pytest.mark.parametrize(("name", "rows"), [("dino", 8), ("birdy", 16)])
def test_a_game_asks_for_its_rows_and_needs_no_permission(casper, name, rows):
    shown = casper.call(name)["shown"]
    assert (shown["shown"], shown["rows"], shown["tick"]) == ("surface", rows, 16)
    assert "needs" not in Magi(casper).tools()[name]


@pytest.mark.parametrize("name", GAMES)
def test_the_model_is_told_the_score_on_the_screen(casper, name):
    scores = []

    def play(game):
        lose(game)
        game.mouse("press", 2)
        assert "game over" not in game.text
        lose(game)
        scores.append(score(game))
        game.press("q")

    assert Magi(casper).call(name, {"seed": 3}, use=play)["said"] == f"scored {scores[0]}"


@pytest.mark.parametrize("name", GAMES)
def test_any_size_works(casper, name):
    with Magi(casper).open(name, rows=0, cols=0) as game:
        for rows, cols in [(0, 80), (1, 1), (1, 80), (2, 7), (5, 0), (7, 33), (50, 300)]:
            game.resize(rows, cols, holds=True)
            game.press("up", "down")
            game.tick(3)
        assert "score" in game.rows[0]
        game.press("esc")
    assert re.fullmatch(r"scored \d+", game.answered)


@pytest.mark.parametrize("name", GAMES)
def test_a_seed_fixes_the_course_however_it_is_spelled(casper, name):
    def course(seed):
        with Magi(casper).open(name, {"seed": seed}, rows=16, cols=500) as game:
            return game.text

    assert course(7) == course("7") == course(7.0) != course(8)


def test_the_best_score_outlives_a_kill(casper):
    with Magi(casper).open("dino", rows=8) as game:
        lose(game)
    assert json.loads((casper.home / ".local/state/casper/games/dino.json").read_text()) == {"best": score(game)}
    with Magi(casper).open("dino", rows=8) as again:
        assert f"best {score(game)}" in again.rows[0]


def test_under_a_jail_it_plays_and_writes_nothing(casper):
    casper.env["CASPER_JAIL"] = "1"
    with Magi(casper).open("dino", rows=8) as game:
        lose(game)
    assert not list(casper.home.rglob("dino*"))


def test_without_the_package_the_games_are_not_listed(casper):
    hide = """
import runpy, sys
sys.path[:] = [path for path in sys.path if "casper-games" not in path]
runpy.run_module("casper_cli", run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", hide, "tools"], env=casper.env, capture_output=True, check=True)
    assert {card["name"] for card in json.loads(done.stdout)["result"]} == casper.tools().keys() - set(GAMES)
    assert not done.stderr


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.parametrize("command", ["casper-{} --seed 1", "casper play {} seed=1"])
def test_on_a_terminal(casper, name, command):
    with spawn(command.format(name).split(), rows=24, cols=80, cwd=casper.cwd, env=casper.env) as game:
        game.wait_for("q quits", timeout=30)
        game.press("space")
        game.wait_for("game over", timeout=60)
        game.press("q")
        assert game.wait(timeout=30) == 0
        assert re.search(r"scored \d+", game.text())


def test_alone_without_a_terminal_it_says_so(casper):
    done = subprocess.run([BIN / "casper-dino"], env=casper.env, stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode != 0
    assert b"terminal" in done.stderr
    assert b"Traceback" not in done.stderr
