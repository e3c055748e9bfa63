import random

import pytest

from casper_agents.typefile import Broken, load, parse

EVERY_FIELD = """---
name: ignored
description: >
  Reviews
  code
tools: Read, grep
model: haiku
thinking: off
max_turns: 12
extensions: one, two
skills: false
isolated: yes
inherit_context: "true"
run_in_background: false
prompt_mode: append
enabled: true
---
Be brief, café.

---
More.
"""
FIELDS = {
    "description": "Reviews code",
    "tools": ["read", "grep"],
    "model": "haiku",
    "thinking": "off",
    "max_turns": 12,
    "extensions": ["one", "two"],
    "skills": [],
    "isolated": True,
    "inherit_context": True,
    "run_in_background": False,
    "prompt_mode": "append",
    "enabled": True,
    "prompt": "Be brief, café.\n\n---\nMore.",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_every_field_however_the_file_was_saved(tmp_path, encoding, newline):
    file = tmp_path / "my.critic.md"
    file.write_text(EVERY_FIELD, encoding=encoding, newline=newline)
    assert load(str(file), file.read_bytes()) == FIELDS | {"name": "my.critic", "path": str(file)}


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        ("tools: [read, ls]", {"tools": ["read", "ls"]}),
        ("tools:\n- read\n- ls, read", {"tools": ["read", "ls"]}),
        ("tools:", {"tools": []}),
        ("tools: none", {"tools": []}),
        ("tools: all", {}),
        ("maxTurns: 3", {"max_turns": 3}),
        ("Prompt-Mode: Append", {"prompt_mode": "append"}),
        ("thinking: false", {"thinking": "off"}),
        ("model: inherit", {}),
        ("model:", {}),
        ("color: red\nmode: subagent", {}),
        ("# nothing", {}),
    ],
)
def test_spellings(line, fields):
    assert parse(f"\n---\n{line}\n---\nBody") == fields | {"prompt": "Body"}


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("description: Use it when: asked", "3: not YAML"),
        ('description: "never closed\nenabled: true', "3: not YAML"),
        ("tools: [read\nenabled: true", "3: not YAML"),
        ("enabled: true\n\tisolated: true", "4: not YAML"),
        ("max_turns: -1", "3: `max_turns`: it takes a whole number"),
        ("thinking: hard", "3: `thinking`: it takes one of off, minimal"),
        ("isolated: maybe", "3: `isolated`: it takes true or false"),
        ("description: [a, b]", "3: `description`: it takes one value"),
        ("model: again", "3: `model`: it is given twice"),
        ("disallowedTools: bash", "3: `disallowedTools`: there is no such field; use `tools`"),
        ("isolate: true", "3: `isolate`: there is no such field; use `isolated`"),
        ("skills: ../mine", "3: `skills`: it takes the names of what is installed"),
    ],
)
def test_a_fault_is_named_with_its_line(line, why):
    with pytest.raises(Broken) as raised:
        parse(f"---\nmodel: haiku\n{line}\n---\n")
    assert str(raised.value).startswith(why)


@pytest.mark.parametrize(("text", "why"), [("---\ntools: read\nBody", "has no closing"), ("\n", "is empty")])
def test_a_file_that_was_cut_short_does_not_become_a_type_with_every_tool(text, why):
    with pytest.raises(Broken, match=why):
        parse(text)


def test_any_damage_gives_a_type_or_a_line():
    chance = random.Random(8)
    for _ in range(500):
        text = list(EVERY_FIELD)
        for _ in range(3):
            text[chance.randrange(len(text))] = chance.choice(["", *"\n\t\x07:-[]{}\"'&*!?|>#%,\\ "])
        try:
            assert parse("".join(text)).keys() <= FIELDS.keys()
        except Broken as error:
            assert 1 <= int(str(error).partition(":")[0]) <= text.count("\n") + 1
