import json
import random

import pytest

from casper_core.errors import Failure
from casper_core.tools.arguments import check

TEXT, FLAG = {"type": "string"}, {"type": "boolean"}
EDIT = {"type": "object", "properties": {"old": TEXT, "new": TEXT, "all": FLAG}, "required": ["old"]}
SCHEMA = {
    "properties": {
        "path": TEXT,
        "contents": TEXT,
        "offset": {"type": "integer"},
        "limit": {"type": "integer", "minimum": 1, "maximum": 9},
        "wait": {"type": "number"},
        "ignore_case": FLAG,
        "what": {"type": "string", "enum": ["panes", "tabs"]},
        "either": {"type": ["string", "integer"]},
        "press": {"type": "array", "items": TEXT},
        "edits": {"type": "array", "items": EDIT},
    }
}
ONE_EDIT = {"edits": [{"old": "a\nb", "new": "c"}]}


@pytest.mark.parametrize(
    ("given", "taken"),
    [
        ({"offset": "12", "limit": None}, {"offset": 12}),
        ({"offset": 12.0, "wait": "0.5", "limit": ""}, {"offset": 12, "wait": 0.5}),
        ({"offset": "-3.0"}, {"offset": -3}),
        ({"offset": 0, "ignoreCase": "false"}, {"offset": 0, "ignore_case": False}),
        ({"-i": 1, "what": "Tabs"}, {"ignore_case": True, "what": "tabs"}),
        ({"file_path": "f", "filePath": "f", "content": ""}, {"path": "f", "contents": ""}),
        ({"contents": '{"a": [1]}', "path": 12}, {"contents": '{"a": [1]}', "path": "12"}),
        ({"either": 1}, {"either": 1}),
        ({"either": "1"}, {"either": "1"}),
        ({"press": "["}, {"press": ["["]}),
        ({"press": '["a", 1]'}, {"press": ["a", "1"]}),
        ({"edits": '[{"old": "a\nb", "new": "c"}]'}, ONE_EDIT),
        ({"edits": [json.dumps({"oldText": "a\nb", "newText": "c"})]}, ONE_EDIT),
        ({"edits": {"old_string": "a\nb", "new_string": "c"}}, ONE_EDIT),
        ({"edits": json.dumps(ONE_EDIT["edits"][0])}, ONE_EDIT),
        ('{"other": [1]}', {"other": [1]}),
    ],
)
def test_an_unambiguous_spelling_is_taken(given, taken):
    assert repr(check(SCHEMA, given)) == repr(taken)


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({"offset": 1.5}, "`offset` takes a whole number, not 1.5"),
        ({"offset": True}, "`offset` takes a whole number, not true"),
        ({"offset": 1 << 70}, "`offset` takes a whole number"),
        ({"wait": "nan"}, "`wait` takes a number"),
        ({"limit": -1}, "`limit` takes a whole number from 1 up to 9, not -1"),
        ({"contents": {"a": 1}}, "`contents` takes text"),
        ({"contents": 1.10}, "`contents` takes text"),
        ({"what": "windows"}, "`what` takes one of panes, tabs"),
        ({"path": "a", "file_path": "b"}, "`path` and `file_path` both mean `path`, but differ"),
        ({"edits": [{"new": "x"}]}, "`edits[0].old` is required"),
        ({"edits": "[broken"}, "`edits[0]` takes an object"),
    ],
)
def test_anything_else_is_named(given, why):
    with pytest.raises(Failure) as failure:
        check(SCHEMA, given)
    assert why in str(failure.value)


def test_checking_fails_clearly_or_gives_what_it_would_take_unchanged():
    rng = random.Random(1)
    atoms = [None, True, 0, 3, 2.5, "", "3", "true", "[1]", '{"old":"x"}', "tabs", "1e999", [], {}]

    def value(depth):
        kind = rng.random()
        if kind < 0.7 or depth > 2:
            return rng.choice(atoms)
        return [value(depth + 1)] if kind < 0.85 else {rng.choice(["old", "oldText", "all"]): value(depth + 1)}

    taken = 0
    for _ in range(3000):
        try:
            checked = check(SCHEMA, {name: value(0) for name in rng.sample([*SCHEMA["properties"], "file"], 2)})
        except Failure as failure:
            assert "`" in str(failure)
        else:
            taken += 1
            assert check(SCHEMA, checked) == checked
    assert taken > 300


def test_filler_is_absent_only_where_it_is_optional_and_can_mean_nothing_else():
    assert check(SCHEMA, {"limit": 0, "what": "", "contents": ""}) == {"contents": ""}
    with pytest.raises(Failure, match="not 0"):
        check(SCHEMA | {"required": ["limit"]}, {"limit": 0})
