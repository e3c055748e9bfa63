import json
import random
from types import SimpleNamespace

import pytest

from casper_games._best import Best
from casper_games._starting import start


def peak(dino):
    heights = []
    for _ in range(45):
        dino.tick()
        heights.append(dino.game.height)
    assert heights[-1] == 0
    return max(heights)


def test_every_size_fits_whatever_is_pressed(player, name):
    chance, game = random.Random(1), player(name)
    for rows in (0, 1, 2, 3, 5, 7, 8, 15, 16, 60):
        for cols in (0, 1, 2, 9, 31, 80, 5000):
            game.send(kind="resize", rows=rows, cols=cols, holds=chance.random() < 0.5)
            for _ in range(6):
                game.key(chance.choice(["space", "down", "x"]), chance.choice(["down", "repeat", "up"]))
                game.tick(every=0.2)
                assert len(game.rows) == (min(rows, game.game.ROWS) if cols else 0)
                assert all(len(row) <= cols for row in game.rows)


@pytest.mark.parametrize("rows", [1, 2, 4, None])
def test_the_score_is_on_the_first_row_and_the_game_is_in_colour(player, name, rows):
    game = player(name, rows=rows)
    game.key("space")
    game.tick(20)
    assert f"score {game.game.score} " in game.rows[0]
    drawn = [span for line in game.reply["lines"] for span in line if "rgb" in span]
    assert len({tuple(span["rgb"]) for span in drawn}) > 1
    assert all(cell == " " or "⠁" <= cell <= "⣿" for span in drawn for cell in span["text"])
    game.lose()


def test_a_game_that_cannot_be_seen_waits(player):
    dino = player("dino", rows=0)
    dino.tick(500)
    assert dino.key("q") == {"answered": "scored 0"}


def test_size_does_not_change_the_game(player):
    small, large = player("dino", rows=2, cols=20), player("dino", cols=300)
    small.lose()
    large.lose()
    assert small.game.distance == large.game.distance


@pytest.mark.parametrize("every", [0.005, 0.008, 0.033, 0.1, 0.2])
def test_the_speed_is_the_same_at_any_tick_rate(player, every):
    usual, other = player("dino"), player("dino")
    usual.tick(round(3 / 0.016))
    other.tick(round(3 / every), every)
    # It takes three ticks to learn the rate.
    assert other.game.distance == pytest.approx(usual.game.distance, rel=0.03 + every)


def test_a_stall_does_not_move_the_game_and_a_program_gets_a_step_a_tick(player):
    steady, driven = player("dino"), player("dino")
    steady.tick(41)
    driven.tick(20, 0.0001)
    driven.tick(1, 30)
    driven.tick(20, 0.0001)
    assert driven.rows == steady.rows


def test_a_seed_fixes_the_course(player, name):
    def course(seed):
        game = player(name, seed=seed, cols=500)
        game.key("space")
        return tuple(game.rows)

    assert course(7) == course(7) != course(8)
    assert len({course(None) for _ in range(3)}) > 1


@pytest.mark.parametrize(
    "event", [{"kind": "key", "key": key} for key in ("space", "up", "enter")] + [{"kind": "mouse", "what": "press"}]
)
def test_what_acts(player, event):
    dino = player("dino")
    dino.send(**event)
    assert peak(dino) > 13


def test_a_jump_is_higher_while_held(player):
    tapped, held = player("dino", holds=True), player("dino", holds=True)
    tapped.key("space")
    tapped.key("space", "up")
    held.key("space")
    assert 7 < peak(tapped) < peak(held) - 2


def test_a_duck_lasts_until_the_release_or_else_a_moment(player):
    with_releases, without = player("dino", holds=True), player("dino")
    for dino in (with_releases, without):
        dino.key("down")
        dino.tick(40)
        assert dino.game.ducking
        dino.tick(10)
    assert (with_releases.game.ducking, without.game.ducking) == (True, False)
    with_releases.key("down", "up")
    assert not with_releases.game.ducking


def test_down_falls_faster(player, name):
    falling, diving = player(name), player(name)
    for game in (falling, diving):
        game.key("space")
        game.tick(12)
    diving.key("down")
    for game in (falling, diving):
        game.tick(5)
    if name == "dino":
        assert diving.game.height < falling.game.height - 5
    else:
        assert diving.game.y > falling.game.y + 5


def test_birdy_waits_for_the_first_flap(player):
    birdy = player("birdy")
    birdy.tick(400)
    assert "space flaps" in "".join(birdy.rows)


def test_a_late_press_does_not_restart_but_a_later_one_does(player, name):
    game = player(name)
    game.key("space")
    while not game.game.crashed:
        game.tick()
    game.key("space")
    assert game.game.crashed
    game.lose()
    game.key("space", "repeat")
    assert game.game.crashed
    game.key("space")
    assert not game.game.crashed
    assert "score 0 " in game.rows[0]


@pytest.mark.parametrize("key", ["q", "esc"])
def test_leaving_answers_the_score_and_keeps_the_best(player, tmp_path, key):
    dino = player("dino", best=tmp_path / "dino.json")
    dino.tick(50)
    assert "lines" in dino.key(key, "up")
    assert dino.key(key) == {"answered": "scored 7"}
    assert "score 0  best 7" in player("dino", best=tmp_path / "dino.json").rows[0]


def test_the_best_is_saved_without_leaving(player, tmp_path):
    dino = player("dino", best=tmp_path / "dino.json")
    dino.tick(130)
    assert Best(tmp_path / "dino.json").score > 15
    dino.lose()
    assert Best(tmp_path / "dino.json").score == dino.game.score


def test_saving_keeps_a_better_score_and_unknown_fields(tmp_path):
    path = tmp_path / "dino.json"
    best = Best(path)
    path.write_text('{"best": 90, "when": "today"}')
    best.score = 5
    best.save()
    assert json.loads(path.read_text()) == {"best": 90, "when": "today"}
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("content", [b"", b"\xff", b"[1]", b'{"best": "9"}', b'{"best": -4}'])
def test_a_damaged_file_counts_as_no_score(tmp_path, content):
    (tmp_path / "dino.json").write_bytes(content)
    assert Best(tmp_path / "dino.json").score == 0


def test_a_place_that_cannot_be_written_does_not_stop_the_game(player, tmp_path):
    (tmp_path / "file").touch()
    dino = player("dino", best=tmp_path / "file/games/dino.json")
    dino.lose()
    assert f"best {dino.game.score}" in dino.rows[0]


@pytest.mark.parametrize(("jailed", "written"), [(False, ["casper/games/dino.json"]), (True, [])])
def test_nothing_is_written_under_a_jail(tmp_path, monkeypatch, jailed, written):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    handle = start(SimpleNamespace(settings=SimpleNamespace(jailed=jailed)), "dino")
    for event in [{"kind": "open", "rows": 8, "cols": 80}, *[{"kind": "tick"}] * 60, {"kind": "close"}]:
        handle(event)
    assert [str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.*")] == written
