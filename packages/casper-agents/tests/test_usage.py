import pytest

from casper_agents import rpc, usage
from casper_agents.records import Record
from casper_core.caller import Caller


def spent(tokens):
    return {"usage": {"input": tokens, "cacheRead": 7, "cost": {"total": tokens / 100}}}


def test_all_that_pi_would_count_is_counted_once(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    caller = Caller("p1-1")
    caller.directory()
    record = Record("a1", "Plan", "d", "p/m", caller.key)
    meter = usage.Meter(record)
    for event in [
        {"type": "message_update", **spent(1)},
        {"type": "message_end", "message": {"role": "assistant", **spent(1)}},
        {"type": "turn_end", "message": {"role": "assistant", **spent(1)}},
        {"type": "message_end", "message": {"role": "toolResult", **spent(2)}},
        {"type": "compaction_end", "result": spent(4)},
        {"type": "entry_appended", "entry": {"type": "compaction", **spent(4)}},
        {"type": "entry_appended", "entry": {"type": "usage", **spent(8)}},
        {"type": "message_update", **spent(16)},  # and then it is stopped
    ]:
        meter.feed(event)
    meter.close()
    assert (record.tokens, record.cost) == (31, pytest.approx(0.31))
    assert [line["usage"]["input"] for line in rpc.Tail(usage.log(caller)).read()] == [1, 2, 4, 8, 16]
