import json
import random

import pytest

from casper_cli.request import from_stream, from_words
from casper_core.errors import Refusal


def test_words_are_split_at_the_first_equals_sign():
    assert from_words("t", ["a=b=c", "d="]).args == {"a": "b=c", "d": ""}
    for words in (["a"], ["=a"], ["a=1", "a=2"]):
        with pytest.raises(Refusal):
            from_words("t", words)


@pytest.mark.parametrize(
    ("given", "args", "cwd"),
    [
        ({"args": {"a": 1}, "cwd": "/x"}, {"a": 1}, "/x"),
        ({"cwd": "/x"}, None, "/x"),
        ({"args": ["-l"], "cwd": "/x"}, {"args": ["-l"], "cwd": "/x"}, None),
        ({"a": 1}, {"a": 1}, None),
    ],
)
def test_a_named_tool_takes_the_call_or_the_bare_arguments(given, args, cwd):
    request = from_stream("t", [json.dumps(given).encode()])
    assert (request.tool, request.args, request.cwd) == ("t", args, cwd)


def test_a_call_does_not_depend_on_where_reads_split():
    rng = random.Random(6)
    args = {"a": {"b": "}é}"}, "c": [{}, {}, {}, {}, {}]}
    data = json.dumps({"tool": "t", "args": args}, ensure_ascii=False).encode()
    for _ in range(300):
        cuts = [0, *sorted(rng.sample(range(1, len(data)), rng.randrange(len(data) - 1))), len(data)]
        assert from_stream(None, (data[a:b] for a, b in zip(cuts, cuts[1:], strict=False))).args == args  # noqa: RUF007
