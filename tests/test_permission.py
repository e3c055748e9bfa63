"""The prompt that magi opens before a tool may act."""

import json

import pytest

from support.magi import Magi

OFFERS = [
    {"id": "once", "label": "Allow once"},
    {"id": "always", "label": "Always allow", "about": "for this session"},
    {"id": "deny", "label": "Deny"},
]


@pytest.fixture
def prompt(casper):
    def open_prompt(subject="make test", offers=OFFERS, **size):
        args = {"tool": "shell", "verb": "run", "subject": subject, "offers": offers}
        return Magi(casper).open("permission", args, **({"rows": len(offers) + 5} | size))

    return open_prompt


def row_of(surface, text):
    return next(index for index, row in enumerate(surface.rows) if text in row)


def test_a_model_can_neither_see_nor_call_it(casper):
    assert "permission" not in casper.tools()
    assert casper.verb("run", stdin=b'{"tool":"permission"}')["error"] == "no such tool: permission"


def test_it_shows_the_request_and_the_offers(prompt):
    with prompt() as surface:
        assert surface.rows == [
            "shell wants to run",
            "  make test",
            "",
            "> Allow once",
            "  Always allow  for this session",
            "  Deny",
            "↑/↓ move · enter chooses · esc denies",
        ]


@pytest.mark.parametrize(
    ("keys", "answered"),
    [
        ("enter", "once"),
        ("down space", "always"),
        ("j j k enter", "always"),
        ("down down down down enter", "deny"),
        ("up x y enter", "once"),
        ("down esc", "no"),
        ("q", "no"),
    ],
)
def test_keys(prompt, keys, answered):
    with prompt() as surface:
        surface.press(*keys.split())
    assert surface.answered == answered


def test_a_key_still_held_from_before_answers_nothing(prompt):
    with prompt(holds=True) as surface:
        surface.press("enter", state="repeat")
        surface.press("enter", "down", "esc", state="up")
        assert "> Allow once" in surface.rows


def test_only_a_left_click_on_an_offer_answers(prompt):
    with prompt() as surface:
        row = row_of(surface, "Always")
        surface.mouse("press", 0)
        surface.mouse("press", row, button="right")
        for kind in ("moved", "release", "drag", "scroll_down"):
            surface.mouse(kind, row)
        surface.mouse("press", row)
    assert surface.answered == "always"


def test_nothing_in_the_subject_is_hidden(prompt):
    with prompt("ls\r\x1b[2K\u202e\nrm x") as surface:
        assert surface.rows[1:3] == ["  ls␍␛[2K<U+202E>␊", "  rm x"]


@pytest.mark.parametrize("key", ["pagedown", "right"])
def test_a_long_subject_says_so_and_can_be_read_to_its_end(prompt, key):
    words = [f"字{number}" for number in range(100)]
    with prompt(" ".join(words), cols=40) as surface:
        assert "more" in surface.text
        assert "Deny" in surface.text
        seen = set()
        for _ in range(10):
            seen.update(surface.text.split())
            surface.press(key)
        assert seen >= set(words)
        surface.press("home")
        surface.mouse("scroll_down", 0)
        assert surface.rows[0].split()[0] == words[0]
        surface.resize(20, 100)
        assert set(surface.text.split()) >= set(words)
        assert "more" not in surface.text


def test_at_any_size_the_choice_is_in_view_and_a_cut_is_stated(prompt):
    with prompt(rows=0) as surface:
        surface.press("down", "down")
        for rows in range(1, 9):
            for cols in (0, 1, 3, 80):
                surface.resize(rows, cols)
            assert "> Deny" in surface.text
            assert "make test" in surface.text or "does not fit" in surface.text
        surface.resize(3, 80)
        surface.mouse("press", 2)
    assert surface.answered == "deny"


def test_without_offers_it_denies(prompt):
    with prompt(subject=None, offers=[]) as surface:
        surface.press("down", "enter")
    assert (surface.answered, surface.stderr) == ("no", "")


def test_offers_may_be_json_text(prompt):
    with prompt(offers=json.dumps(OFFERS), rows=8) as surface:
        surface.press("down", "enter")
    assert surface.answered == "always"
