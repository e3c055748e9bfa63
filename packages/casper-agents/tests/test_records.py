import json
import os

import pytest

from casper_agents import records
from casper_core.caller import Caller
from casper_core.errors import Failure

# As the first release wrote them. Every later one must read these.
RECORD = {
    "version": 1,
    "id": "a0123abcd",
    "type": "Plan",
    "description": "Plan it",
    "model": "p/m",
    "caller": "p1-1",
    "background": True,
    "remarks": ["a remark"],
    "state": "done",
    "why": "",
    "doing": "",
    "turns": 2,
    "tool_uses": 1,
    "tokens": 220,
    "created": 10.5,
    "started": 11.5,
    "ended": 14.5,
}
RECIPE = {
    "cwd": "/project",
    "prompt": "Plan.",
    "prompt_mode": "append",
    "tools": ["read"],
    "extension_tools": False,
    "extensions": None,
    "skills": [],
    "thinking": "low",
    "max_turns": 3,
}


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))

    def store(name, record):
        directory = tmp_path / "casper/agents" / name
        directory.mkdir(parents=True)
        (directory / "record.json").write_text(json.dumps(record))
        (directory / "recipe.json").write_text(json.dumps(RECIPE))
        return directory

    return store


def test_the_first_format_opens_even_with_added_fields(store):
    store("a0123abcd", RECORD | {"added": "later"})
    record = records.find("a0123abcd", Caller("p2-2"))
    assert (vars(record) | {"version": 1}).items() >= RECORD.items()
    assert vars(record.recipe()).items() >= RECIPE.items()


@pytest.mark.parametrize(("record", "why"), [(RECORD | {"version": 2}, "a later casper"), ([], "is damaged")])
def test_a_record_that_cannot_be_read_is_named_and_costs_no_other(store, record, why):
    store("a00000000", record)
    store("a0123abcd", RECORD)
    with pytest.raises(Failure, match=why):
        records.read("a00000000")
    assert [record.id for record in records.recent(60)] == ["a0123abcd"]


def test_only_old_records_are_swept(store):
    old, new, stranger = store("a00000000", RECORD), store("a11111111", RECORD), store("notes", RECORD)
    for directory in (old, stranger):
        os.utime(directory, (0, 0))
    records.sweep()
    assert [directory.exists() for directory in (old, new, stranger)] == [False, True, True]


def test_the_first_releases_explore_is_read_only_when_it_is_resumed(store):
    directory = store("a0123abcd", RECORD)
    assert not records.read("a0123abcd").recipe().read_only
    (directory / "recipe.json").write_text(
        json.dumps(RECIPE | {"prompt": "Be brief. Your task is read-only. Explore."})
    )
    assert records.read("a0123abcd").recipe().read_only
