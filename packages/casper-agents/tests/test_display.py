import random

import pytest

from casper_agents.display import notice, painted
from casper_agents.records import Record
from casper_agents.transcript import Block
from casper_agents.tree import draw
from casper_core.system.width import width

MODEL = "anthropic/claude-haiku-4-5"


def agent(number, state, **fields):
    known = {"type": "general-purpose", "description": "Map the parser", "model": MODEL, "caller": "p1-1"}
    figures = {"turns": 3, "tool_uses": 1, "tokens": 12345, "started": 100, "ended": 165}
    return Record(f"a{number:08}", state=state, **(known | figures | fields))


def drawn(*given):
    return plain(draw(*given, spinning=False))


def plain(lines):
    return ["".join(span["text"] for span in line) for line in lines]


def test_the_tree():
    agents = [agent(1, "running", doing="bash make\ntest"), agent(2, "failed", type="Plan", why="no credit")]
    agents[0].cost = 0.25
    assert drawn(agents, 10, 130) == [
        "Agents  1 running, 1 failed  $0.250",
        f"├─ ● running  general-purpose  {MODEL}  Map the parser  3 turns · 1 tool use · 12.3k tokens  $0.250  1m05s",
        "│    bash make test",
        f"└─ ✗ failed   Plan             {MODEL}  Map the parser  3 turns · 1 tool use · 12.3k tokens          1m05s",
        "     no credit",
    ]


@pytest.mark.parametrize("model", [MODEL, "amazon-bedrock/global.anthropic.claude-haiku-4-5"])
@pytest.mark.parametrize("ids", [False, True])
def test_at_60_columns_the_clock_and_the_models_name_stay(model, ids):
    _, row, detail = drawn([agent(1, "running", model=model, cost=0.25, activity="writing")], 10, 58, ids)
    assert row.endswith("1m05s") and "claude-haiku-4-5" in row and "Map the" in row
    assert ("a00000001" in row) == ids
    assert detail.strip() == "writing…"


def test_a_message_is_whole_and_harmless_but_a_tools_result_is_cut():
    text = "\n".join(f"\x1b[2Jline {number}" for number in range(30))
    assert plain(painted(Block("assistant", text))) == ["[assistant]", *(f"line {number}" for number in range(30))]
    assert plain(painted(Block("bash result", text)))[-2:] == ["line 5", "… 24 more lines"]


def test_short_of_rows_the_active_stay_and_the_rest_are_counted():
    heading, *rows = drawn([agent(1, "done"), agent(2, "queued"), agent(3, "running", doing="ls")], 3, 120)
    assert heading.endswith("(1 not shown)")
    assert [row.split()[2] for row in rows] == ["queued", "running"]


def test_any_tree_fits_and_keeps_the_model():
    chance = random.Random(8)
    for _ in range(300):
        agents = []
        for number in range(chance.randrange(8)):
            kind, description, doing = (
                "".join(chance.choices("ab 界\x1b\n🙂é", k=chance.randrange(40))) for _ in "123"
            )
            state = chance.choice(["queued", "running", "done"])
            agents.append(agent(number, state, type=kind, description=description, doing=doing))
        rows, cols = chance.randrange(12), chance.randrange(1, 140)
        lines = drawn(agents, rows, cols, chance.random() < 0.5)
        assert len(lines) <= rows
        assert all(width(line) <= cols and line.isprintable() for line in lines)
        if cols >= len(MODEL) + 6:
            assert sum("claude-haiku-4-5" in line for line in lines) == min(len(agents), max(rows - 1, 0))


def test_a_notice_says_what_it_left_out():
    assert notice(agent(1, "done"), "x" * 4100).endswith("… 100 more characters; `agent_result` gives them all")
