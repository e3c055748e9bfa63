"""Notices, and `casper-agent`."""

import json

import pytest

from support.agents import WAIT, Agents
from support.model import Error, Say, Use
from support.tmux import Screen
from support.world import BIN, eventually


@pytest.fixture
def pi(casper):
    with Agents(casper) as pi:
        yield pi


def listing(pi):
    return pi.command("list").communicate()[0]


def test_a_notice_rides_once_on_the_callers_next_result(casper, pi):
    gates = {"polled": pi.model.hold(Say("polled answer")), "read": pi.model.hold(Say("read answer"))}
    pi.model.answer = lambda request: gates[request.prompts[0]]
    polled, read = pi.background("polled", kind="Explore"), pi.background("read")
    assert "Background" not in pi.result(polled, wait=0)["said"]
    gates["polled"].release()
    eventually(lambda: "1 done" in listing(pi), WAIT)

    for env in ({"CASPER_AGENT_NOTICES": "harness"}, {"CASPER_SESSION": "another"}):
        assert "Background" not in casper.call("agent_result", {"agent_id": read}, env=env)["said"]
    said = pi.result(read, wait=0)["said"]
    assert f"Background agent {polled} done (Explore on mock/mock-haiku" in said
    assert said.endswith("polled answer")
    gates["read"].release()
    assert "Background" not in pi.result(read)["said"] + pi.result(polled)["said"]


def test_a_harness_hears_the_tree_and_each_unread_end(casper, pi):
    casper.env |= {"CASPER_SESSION": "harness", "CASPER_AGENT_NOTICES": "harness"}
    gate = pi.model.hold(Error(400, "no credit"))
    pi.model.answer = lambda request: gate if request.prompts == ["unread"] else Say("read at once")
    events = []

    def until(wanted):
        while not events or wanted not in json.dumps(events[-1]):
            events.append(json.loads(watch.stdout.readline()))
        return events[-1]

    with pi.command("watch", "--json", "--rows", "4", "--cols", "70") as watch:
        assert until("draw") == {"event": "draw", "lines": [], "active": 0}
        pi.said("another caller's", env={"CASPER_SESSION": "other"}, description="not mine")
        unread = pi.background("unread", kind="Explore")
        assert until("mock/mock-haiku")["active"] == 1
        pi.said("in the foreground")
        gate.release()
        notice = until('"notice"')
        events += map(json.loads, watch.communicate()[0].splitlines())

    assert notice["id"] == unread
    assert "failed (Explore on mock/mock-haiku" in notice["text"]
    assert [event for event in events if event["event"] == "notice"] == [notice]
    assert "not mine" not in json.dumps(events)
    assert watch.returncode == 0


def test_a_person_watches_from_another_terminal(casper, pi):
    assert listing(pi) == "No agents in the last 24 hours.\n"
    with Screen(casper, [BIN / "casper-agent", "watch"], rows=10, cols=130) as screen:
        pi.model.script(Use("bash", command="sleep 300 # \x1b[2J"))
        agent = pi.background(kind="Explore")
        shown = screen.wait("bash sleep 300 # \ufffd[2J")
        assert f"● running  {agent}  Explore  mock/mock-haiku  a test agent  1 turn · 1 tool use · 110" in shown
        casper.said("agent_steer", agent_id=agent, stop=True)
        screen.wait("■ stopped", gone=["sleep"])
