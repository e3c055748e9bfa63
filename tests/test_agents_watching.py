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
        yield pi.knowing_its_models()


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
        assert f" running  {agent}  Explore  mock/mock-haiku  a test agent  1 turn · 1 tool use · 110" in shown
        eventually(lambda: screen.text().partition("└─ ")[2][:1] != shown.partition("└─ ")[2][:1])  # the spinner
        casper.said("agent_steer", agent_id=agent, stop=True)
        screen.wait("■ stopped", gone=["sleep"])


def test_a_person_reads_steers_and_stops_from_any_terminal(casper, pi):
    def run(*words):
        out, err = (process := pi.command(*words)).communicate()
        return out if process.returncode == 0 else f"failed: {err}"

    writing = pi.model.hold(Say(" so good"))
    pi.model.script([Say("So far\x1b]0;title\a"), writing, Use("ls")], [Say("Steered."), pi.linger()])
    agent = pi.background("Read the \x1b[2Jmap")
    with Screen(casper, ["sh", "-c", '"$0" show "$1"; sleep 60', BIN / "casper-agent", agent]) as screen:
        screen.wait("[user]\nRead the map\n\n[assistant]\nSo far")
        assert "writing…" in listing(pi)
        assert "queued" in run("steer", agent, "--", "-look", "north")
        assert "So far\n\n[user, not read yet]\n-look north\n\nagent " in run("show", agent)
        writing.release()
        pi.processes()
        assert pi.model.requests[-1].last == "-look north"
        assert f"agent {agent} stopped" in run("stop", agent)
        assert pi.all_ended()
        shown = screen.wait("So far so good\n→ ls", "[user]\n-look north\n\n[assistant]\nSteered.", "user stopped it")
        assert shown.count("So far") == 1

    (notice,) = [line for line in pi.command("watch", "--json").communicate()[0].splitlines() if '"notice"' in line]
    assert "the user stopped it\\n(the user told it: -look north)" in notice
    assert run("stop", agent).startswith(f"failed: casper-agent: agent {agent} has already finished (stopped")
    assert "no such agent: a1 (`casper-agent list` shows them" in run("show", "a1\x1b[2J")
