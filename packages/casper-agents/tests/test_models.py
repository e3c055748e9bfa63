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


BEDROCK = [f"b/{region}anthropic.claude-opus-{version}" for region in ("", "eu.", "us.") for version in ("4-6-v1", "5")]
GOOGLE = ["g/gemini-2.5-flash", "g/gemini-3-flash-preview", "g/gemini-3.1-flash-lite", "g/gemini-flash-latest"]


@pytest.mark.parametrize(
    ("models", "parent", "wanted", "chosen"),
    [
        (MODELS, "home/big", "haiku", "home/claude-haiku-4-5"),
        (MODELS, "other/model", "Haiku", "router/claude-haiku-5"),
        (MODELS, "home/big", "haiku-4", "home/claude-haiku-4-5"),
        (BEDROCK, "b/eu.anthropic.claude-sonnet-5", "opus", "b/eu.anthropic.claude-opus-5"),
        (GOOGLE, "g/x", "flash", "g/gemini-3-flash-preview"),
        (
            ["r/a/claude-opus-4.9", "r/a/claude-opus-4.10:batch", "r/a/claude-opus-4.10"],
            "",
            "opus",
            "r/a/claude-opus-4.10",
        ),
        (["one/gpt-5", "two/gpt-5"], "two/o3", "gpt-5", "two/gpt-5"),
    ],
)
def test_a_family_takes_the_parents_provider_then_the_latest_and_says_which(models, parent, wanted, chosen):
    model, remark = choose(models, parent, wanted)
    assert model == chosen and remark.endswith(f"was taken as {chosen}")


@pytest.mark.parametrize(
    ("models", "wanted", "why"),
    [
        (MODELS + BEDROCK, "claude", "several models"),
        ([*GOOGLE[:1], "o/gpt-5-mini"], "mini", "several models; give one of: g/gemini-2.5-flash, o/gpt-5-mini$"),
        (["o/gpt-5", "o/gpt-6-luna"], "gpt", "several models"),
        (["o/llama-3-8b", "o/llama-3-70b"], "llama", "several models"),
        (MODELS, "", "cannot use the parent's model, gone/model"),
        ([], "haiku", "no model with credentials"),
        ([f"p/m{number}" for number in range(100)], "x", "p/m59 and 40 more"),
    ],
)
def test_a_failure_lists_the_choices(models, wanted, why):
    with pytest.raises(Failure, match=why):
        choose(models, "gone/model", wanted)
