"""Steering, limits, the queue, and every way in which a child ends."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from casper_core.caller import process_status
from support.agents import WAIT, Agents, holder_of, id_in
from support.model import Error, Say, Use
from support.world import eventually


@pytest.fixture
def pi(casper):
    with Agents(casper) as pi:
        yield pi.knowing_its_models()


def test_steers_arrive_before_the_next_request_even_while_it_is_starting(casper, pi):
    gated = casper.write("gated", '#!/bin/sh\nwhile [ -e closed ]; do sleep 0.02; done\nexec pi "$@"\n')
    gated.chmod(0o755)
    casper.configure(agents={"command": str(gated)})
    pi.failure(model="learn the models first")
    gate = casper.write("closed", "")
    pi.model.script(Use("bash", command="touch busy; while [ -e busy ]; do sleep 0.02; done"), Say("steered"))

    agent = pi.background()
    assert " starting " in casper.said("agent_steer", agent_id=agent, message="early")
    gate.unlink()
    eventually((casper.cwd / "busy").exists, WAIT)
    for message in ("one", "two", "three"):
        casper.said("agent_steer", agent_id=agent, message=message)
    assert "now: bash touch busy" in pi.result(agent, wait=0)["said"]
    assert "still running" in pi.failure(resume=agent)
    (casper.cwd / "busy").unlink()

    assert pi.result(agent)["said"].startswith("steered")
    first, second = pi.model.requests
    assert first.prompts == ["the task\n\nearly"]
    assert second.last == "one\n\ntwo\n\nthree"
    assert "has already finished" in casper.failure("agent_steer", agent_id=agent, message="late")
    assert "give a `message`, or `stop`" in casper.failure("agent_steer", agent_id=agent)


def test_a_steer_during_the_last_request_gets_a_turn_of_its_own(casper, pi):
    pi.model.script(gate := pi.model.hold(Say("nearly")), Say("changed"))
    agent = pi.background()
    assert gate.asked.wait(WAIT)
    casper.said("agent_steer", agent_id=agent, message="also this")
    gate.release()
    assert pi.result(agent)["said"].startswith("changed")
    assert pi.model.requests[-1].last == "also this"


def test_max_turns_asks_for_the_answer_and_stops_five_turns_later(pi):
    pi.model.answer = lambda request: Use("ls") if request.turn else pi.linger(then="true")
    said = pi.failure(max_turns=2, isolated=True)
    assert "stopped" in said
    assert "5 turns past its turn limit of 2" in said
    assert ["Wrap up" in request.last for request in pi.model.requests] == [False, False, True] + [False] * 4
    assert pi.all_ended()


def test_an_answer_at_the_turn_limit_is_left_alone(pi):
    pi.model.script(Use("ls"), Say("just in time"))
    assert pi.said(max_turns=2).startswith("just in time")
    assert len(pi.model.requests) == 2


def test_stop_ends_the_child_and_all_that_it_started(casper, pi):
    pi.model.script([Say("half way"), pi.linger()])
    agent = pi.background()
    pi.processes()
    said = casper.said("agent_steer", agent_id=agent, stop=True)
    assert pi.all_ended()
    assert f"agent {agent} stopped (general-purpose on mock/mock-sonnet" in said
    assert "Its latest text:\nhalf way" in said
    assert "Background" not in said
    assert pi.said("go on", resume=agent).startswith("done")


def test_the_time_limit_ends_the_child_however_far_it_has_got(casper, pi):
    pi.model.answer = lambda request: pi.linger()
    casper.configure(agents={"timeout": 2})
    said = pi.failure()
    assert "timed out after 2 s" in said
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            assert f"CASPER_AGENT={id_in(said)}".encode() not in environment.read_bytes()


def test_six_agents_share_four_places_in_order(casper, pi):
    gates = {str(number): pi.model.hold(Say(f"answer {number}")) for number in range(6)}
    pi.model.answer = lambda request: gates[request.prompts[0][0]]
    agents = [pi.background(number) for number in gates]
    assert all(gates[number].asked.wait(WAIT) for number in "0123")
    assert [pi.result(agent, wait=0)["said"].split()[2] for agent in agents] == ["running"] * 4 + ["queued"] * 2
    casper.said("agent_steer", agent_id=agents[4], message="while queued")

    gates["2"].release()
    assert gates["4"].asked.wait(WAIT)
    assert pi.model.requests[-1].prompts == ["4\n\nwhile queued"]
    assert " queued " in pi.result(agents[5], wait=0)["said"]
    for gate in gates.values():
        gate.release()
    assert [pi.result(agent)["said"][:8] for agent in agents] == [f"answer {number}" for number in gates]


def test_a_queued_agent_sleeps_until_one_ahead_has_gone_however_it_went(casper, pi):
    casper.configure(agents={"concurrency": 1})
    pi.model.script(pi.linger(), Say("my turn"))
    pi.background()
    ahead = process_status(pi.processes()[1])[0]
    queued = pi.background()
    status = Path(f"/proc/{holder_of(casper, queued)}/status")

    def sleeps():
        before = status.read_text()  # which counts each time that it has been woken
        time.sleep(1.2)
        return status.read_text() == before

    eventually(sleeps)
    os.kill(ahead, signal.SIGKILL)
    assert pi.result(queued)["said"].startswith("my turn")
    eventually(lambda: "1 failed" in pi.command("list").communicate()[0] and pi.all_ended())


def test_results_outlive_their_caller_and_running_children_do_not(casper, pi):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as harness:
        env = {"CASPER_SESSION": f"process:{harness.pid}"}
        pi.model.script(Say("kept"), pi.linger())
        finished = id_in(pi.said(env=env))
        casper.configure(agents={"concurrency": 1})
        running, queued = pi.background(env=env), pi.background(env=env)
        pi.processes()
    eventually(lambda: "2 stopped" in pi.command("list").communicate()[0])
    assert "its caller has gone" in pi.result(queued)["said"]
    assert len(pi.model.requests) == 2
    said = pi.result(running)["said"]
    assert f"agent {running} stopped" in said
    assert "its caller has gone" in said
    assert pi.all_ended()
    assert pi.result(finished)["said"].startswith("kept")


def test_a_foreground_agent_ends_with_its_call(casper, pi):
    pi.model.script(pi.linger())
    with casper.start("run", "agent") as call:
        call.stdin.write(json.dumps(pi.arguments()).encode())
        call.stdin.close()
        pi.processes()
        call.kill()
    eventually(pi.all_ended)
    eventually(lambda: "stopped" in pi.command("list").communicate()[0])


def test_a_provider_error_is_a_failure_and_not_an_earlier_answer(pi):
    pi.model.script([Say("an earlier answer"), Use("ls")], Error(400, "no credit"))
    said = pi.failure()
    assert "failed (general-purpose on mock/mock-sonnet" in said
    assert "no credit" in said
    assert "an earlier answer" not in said
    assert pi.result(id_in(said))["failed"]


def test_an_error_that_pi_retries_is_no_failure(pi):
    pi.configure(retry={"enabled": True, "baseDelayMs": 1})
    pi.model.script(Error(503, "overloaded"), Say("recovered"))
    assert pi.said().startswith("recovered")


@pytest.mark.parametrize(("victim", "why"), [("child", "Pi was killed by SIGKILL"), ("holder", "held it was killed")])
def test_a_killed_process_is_a_failure_and_leaves_nothing(pi, victim, why):
    pi.model.script(pi.linger())
    agent = pi.background()
    child = pi.processes()[1]
    os.kill(child if victim == "child" else process_status(child)[0], signal.SIGKILL)
    result = pi.result(agent)
    assert result["failed"]
    assert why in result["said"]
    assert "mock/mock-sonnet" in result["said"]
    assert pi.all_ended()
