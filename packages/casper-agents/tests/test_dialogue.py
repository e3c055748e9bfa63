"""Orders of events that a real Pi gives too rarely to test against."""

import random

import pytest

from casper_agents import rpc
from casper_agents.dialogue import Dialogue
from casper_agents.records import Record


def response(command, **data):
    return {"type": "response", "command": command, "success": True, "data": data}


def said(text, reason="stop"):
    message = {"role": "assistant", "content": [{"type": "text", "text": text}], "stopReason": reason}
    return {"type": "message_end", "message": message}


@pytest.fixture
def dialogue():
    dialogue = Dialogue(Record("a1", "Plan", "d", "p/m", "p1-1"), "task", 0, lambda command: None)
    dialogue.feed(response("get_available_models", models=[{"provider": "p", "id": "m"}]))
    return dialogue


def test_a_steer_that_just_misses_the_run_is_waited_for(dialogue):
    dialogue.feed(response("prompt", disposition="started"))
    dialogue.feed(said("first"))
    dialogue.steer("more")
    dialogue.feed({"type": "agent_settled"})
    assert (dialogue.outcome, dialogue.delivering) == (None, True)
    for event in (response("prompt", disposition="started"), said("second", "length"), {"type": "agent_settled"}):
        dialogue.feed(event)
    assert (dialogue.outcome, dialogue.text) == (("done", ""), "second")
    assert "cut off" in dialogue.record.remarks[0]


def test_a_prompt_that_starts_no_run_is_a_failure_and_not_a_wait(dialogue):
    dialogue.feed(response("prompt", disposition="handled"))
    assert dialogue.outcome[0] == "failed"


def test_a_model_that_the_child_lacks_gets_no_prompt():
    sent = []
    dialogue = Dialogue(Record("a1", "Plan", "d", "p/m", "p1-1"), "task", 0, sent.append)
    dialogue.feed(response("get_available_models", models=[]))
    assert (dialogue.outcome[0], sent) == ("failed", [])


def test_events_survive_any_chunking_and_stray_lines():
    events = [said("a\u2028b\r界"), {"type": "agent_settled"}]
    stream = b"greeting\n[1]\n" + b"".join(rpc.encode(event).replace(b"\\u2028", "\u2028".encode()) for event in events)
    chance = random.Random(8)
    for _ in range(50):
        cuts, decoder = sorted(chance.sample(range(len(stream)), 9)), rpc.Decoder()
        chunks = [stream[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        assert [event for chunk in chunks for event in decoder.feed(chunk)] == events
