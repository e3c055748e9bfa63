"""Bots with a person's limits play every course: they see one screen ahead, and their timing is off."""

import random

import pytest

from casper_games import _birdy, _dino

SEEDS = range(20)
IN_VIEW = 105  # dots ahead of the player on the narrowest screen


def play_dino(seed, holds, until):
    game, hand = _dino.Dino(seed), random.Random(seed)
    answered, let_go_in = None, 0
    error = 0
    while not game.crashed and game.score < until:
        box = next((box for _, box in game.obstacles(IN_VIEW) if box.right - _dino.STANDING.left > game.distance), None)
        if box and box != answered and box.left - game.distance < IN_VIEW and box.bottom < _dino.STANDING.top:
            steps_away = ((box.left + box.right) / 2 - game.distance - 7.5) / _dino.speed(game.distance)
            if steps_away < 20 + error:
                if box.bottom > _dino.DUCKING.top:
                    game.down(held=holds)
                else:
                    game.act()
                answered, let_go_in, error = box, 32, hand.uniform(-5, 5)  # 80 ms early or late
        let_go_in -= 1
        if holds and let_go_in == 0:
            game.let_go()
            game.up()
        game.step()
    return game


def play_birdy(seed, until):
    game, hand = _birdy.Birdy(seed), random.Random(seed)
    game.act()
    error = rest = 0
    while not game.crashed and game.score < until:
        pipe = next(pipe for pipe in game.pipes(200) if pipe.x + _birdy.PIPE_WIDTH - _birdy.LEFT > game.distance)
        rest -= 1
        if rest <= 0 and game.y + _birdy.BOTTOM + game.falling * (3 + error) > pipe.bottom - 1:
            game.act()
            error, rest = hand.uniform(-2, 2), 10  # six flaps a second at most
        game.step()
    return game


@pytest.mark.parametrize("holds", [False, True])
def test_every_dino_course_can_be_run_past_top_speed(holds):
    assert _dino.speed(17_000) == _dino.speed(1e9) > 2 * _dino.speed(0)
    assert {seed: play_dino(seed, holds, 2500).score for seed in SEEDS} == dict.fromkeys(SEEDS, 2500)


def test_every_birdy_course_can_be_flown_past_the_narrowest_gap():
    games = [play_birdy(seed, 100) for seed in SEEDS]
    assert [game.score for game in games] == [100] * len(SEEDS)
    assert {pipe.bottom - pipe.top for game in games for pipe in game.pipes(200)} == {_birdy.NARROWEST_GAP}


@pytest.mark.parametrize("control", [lambda game: None, _dino.Dino.act, lambda game: game.down(held=True)])
def test_no_one_key_wins_dino(control):
    for seed in SEEDS:
        game = _dino.Dino(seed)
        while not game.crashed:
            control(game)
            game.step()
            assert game.score < 1000


def test_birdy_cannot_fly_over_the_pipes():
    game = _birdy.Birdy(1)
    for _ in range(300):
        game.act()
        game.step()
    assert game.crashed
    assert game.score == 0
