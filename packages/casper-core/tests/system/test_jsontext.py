import json
import random

import pytest

from casper_core.system import jsontext


def test_it_agrees_with_the_standard_module_on_mangled_text():
    rng = random.Random(2)
    sample = json.dumps({"a": [1, 2.5, None, True], 'é"\\': {"b": "\u2028\n😀"}, "c": -1e5})
    for _ in range(5000):
        at = rng.randrange(len(sample))
        text = sample[:at] + rng.choice(["", " ", ",", '"', "\\", "}", "0", "\n"]) + sample[at + rng.randrange(2) :]
        try:
            expected = json.loads(text, strict=False)
        except ValueError:
            with pytest.raises(ValueError):
                jsontext.loads(text)
        else:
            assert jsontext.loads(text.encode()) == expected
            assert jsontext.dumps(expected) == json.dumps(expected, ensure_ascii=False, separators=(",", ":"))


@pytest.mark.parametrize("text", ["[1e999]", "[-1e999]", "NaN", "-Infinity"])
def test_what_could_not_be_written_again_is_not_read(text):
    with pytest.raises(ValueError):
        jsontext.loads(text)


def test_nesting_stops_at_64():
    assert jsontext.loads("[" * 64 + "]" * 64)
    for depth in (65, 100_000):
        with pytest.raises(ValueError, match="64"):
            jsontext.loads("[" * depth + "]" * depth)


def test_broken_text_just_under_the_recursion_limit_is_an_error_like_any_other():
    for depth in range(800, 1100):
        with pytest.raises(ValueError):
            jsontext.loads("[" * depth + "\0")
