import pytest

from casper_agents.models import choose
from casper_core.errors import Failure

MODELS = [
    "home/claude-3-5-haiku-latest",
    "home/claude-haiku-4-5-20251001",
    "home/claude-haiku-4-5",
    "home/big",
    "home/bigger",
    "router/home/big",
    "router/claude-haiku-5",
]


@pytest.mark.parametrize(
    ("wanted", "chosen"),
    [("home/big", "home/big"), (" BIG ", "home/big"), ("gger", "home/bigger"), ("router/home", "router/home/big")],
)
def test_the_most_exact_name_wins(wanted, chosen):
    assert choose(MODELS, "home/big", wanted) == (chosen, "")


def test_a_preference_takes_the_latest_from_the_parents_provider():
    assert choose(MODELS, "home/big", preferred="haiku") == ("home/claude-haiku-4-5", "")
    assert choose(MODELS, "other/model", preferred="haiku") == ("router/claude-haiku-5", "")


@pytest.mark.parametrize(
    ("models", "wanted", "why"),
    [
        (MODELS, "haiku-4", "several models; give one of: home/claude-haiku-4-5-20251001, home/claude-haiku-4-5$"),
        (MODELS, "", "cannot use the parent's model, gone/model"),
        ([], "haiku", "no model with credentials"),
        ([f"p/m{number}" for number in range(100)], "x", "p/m59 and 40 more"),
    ],
)
def test_a_failure_lists_the_choices(models, wanted, why):
    with pytest.raises(Failure, match=why):
        choose(models, "gone/model", wanted)
