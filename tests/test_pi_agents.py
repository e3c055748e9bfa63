"""Sub-agents under the extension: the tree above the editor, and the notices that wake the parent."""

import json
import os
import re
import signal
from pathlib import Path

import pytest

from support.agents import WAIT, Agents, id_in
from support.model import Say, Usage, Use
from support.pi import PRICED
from support.world import eventually

SETTLED = """
import { writeFileSync } from "node:fs";
export default (pi) => pi.on("agent_settled", (_, ctx) => {
  const entries = JSON.stringify(ctx.sessionManager.getEntries());
  if (ctx.mode === "tui") setTimeout(() => writeFileSync(`${process.env.HOME}/../settled`, entries));
});
"""


@pytest.fixture(autouse=True)
def tell_when_settled(casper):
    casper.write(casper.home / ".pi/agent/extensions/settled.js", SETTLED)


@pytest.fixture
def pi(casper):
    with Agents(casper) as pi:
        yield pi.install_extension().knowing_its_models()


def cast(model, **scripts):
    """Each Pi gets the script that its first prompt names, a step a turn. The last step repeats."""

    def answer(request):
        script = scripts[request.prompts[0]]
        step = script[min(request.turn, len(script) - 1)]
        return step(request) if callable(step) else step

    model.answer = answer


def requests_of(name, model):
    return [request for request in model.requests if request.prompts[0] == name]


def background(name, kind="Explore"):
    return Use("agent", prompt=name, description=f"the {name} task", subagent_type=kind, run_in_background=True)


def first_id(request):
    return re.match(r"agent (\w+)", request.results[0])[1]


def shows_row(screen, pattern):
    eventually(lambda: re.search(f"[├└]─ .*{pattern}", screen.text()), WAIT)


def settle(pi, text):
    """Wait until the parent has ended a run with `text` in its conversation.

    Its last word is drawn sooner. Until then Pi refuses /reload, and takes a prompt as a steer of that run.
    """
    file = pi.world.root / "settled"
    eventually(lambda: file.exists() and text in file.read_text(), WAIT)


def reload(screen):
    screen.prompt("/reload")
    screen.wait("Reloaded")


def watcher_of(screen):
    children = Path(f"/proc/{screen.pid}/task/{screen.pid}/children").read_text().split()
    (pid,) = [pid for pid in children if b"watch" in Path(f"/proc/{pid}/cmdline").read_bytes()]
    return int(pid)


def test_two_background_agents_are_shown_steered_and_wake_the_parent(pi, casper):
    scout, builder = pi.model.hold(Use("ls")), pi.model.hold(Say("It is built."))
    cast(
        pi.model,
        parent=[
            [background("scout"), background("builder", "general-purpose")],
            Say("Both are away."),
            lambda request: Use("agent_steer", agent_id=first_id(request), message="Look in the attic."),
            Say("Steered."),
            lambda request: Say(f"Woken by {re.search('mock-[a-z]+', request.last)[0]}."),
        ],
        scout=[scout, lambda request: Say(f"I was told: {request.last}")],
        builder=[builder],
    )
    screen = pi.interactive("parent", rows=60, cols=120)
    settle(pi, "Both are away.")
    shows_row(screen, "running +Explore +mock/mock-haiku +the scout task")
    shows_row(screen, "running +general-purpose +mock/mock-sonnet +the builder task")

    assert scout.asked.wait(WAIT)
    screen.prompt("steer the scout")
    settle(pi, "Steered.")
    scout.release()
    screen.wait("I was told: Look in the attic.", "Woken by mock-haiku.")
    settle(pi, "Woken by mock-haiku.")

    screen.resize(60, 36)
    shows_row(screen, "mock/mock-sonnet +\\d+[ms]")
    screen.resize(60, 120)
    reload(screen)
    shows_row(screen, "running +general-purpose +mock/mock-sonnet")
    builder.release()
    screen.wait("It is built.", "Woken by mock-sonnet.")
    shows_row(screen, "done +general-purpose")
    assert sum("Background agent" in text for text in requests_of("parent", pi.model)[-1].prompts) == 2

    # The extension that the user installed stands back in a child.
    tools = requests_of("builder", pi.model)[0].tools.keys()
    assert {"shell", "cat"} <= tools and not any(name.startswith("agent") for name in tools)


def finished_under_a_busy_parent(pi, next_step):
    """The parent's screen, and the held answer that keeps it busy: `next_step` of its request."""

    def busy(request):
        held.answer = next_step(request)
        return held

    held = pi.model.hold(None)
    parent = [background("scout"), busy, Say("My own work is done."), Say("One more turn.")]
    cast(pi.model, parent=parent, scout=[Say("Found it.")])
    screen = pi.interactive("parent", rows=60)
    assert held.asked.wait(WAIT)
    screen.wait("1 done")
    return screen, held


@pytest.mark.parametrize("step", [Use("pwd"), Say("My last word.")])
def test_a_notice_arrives_at_the_end_of_the_parents_turn(pi, step):
    screen, held = finished_under_a_busy_parent(pi, lambda request: step)
    held.release()
    screen.wait("Background agent", "My own work is done.")
    assert "Found it." in requests_of("parent", pi.model)[2].last


def test_agents_that_finish_together_wake_the_parent_once(pi):
    gate = pi.model.hold(Say("Found it."))
    cast(pi.model, parent=[[background("one"), background("two")], Say("Away."), Say("Woken.")], one=[gate], two=[gate])
    screen = pi.interactive("parent", rows=60)
    settle(pi, "Away.")
    eventually(lambda: requests_of("one", pi.model) and requests_of("two", pi.model), WAIT)
    # So that it finds both ended at one look. Pi itself cannot be held: tmux continues a pane that stops.
    os.kill(watcher := watcher_of(screen), signal.SIGSTOP)
    try:
        gate.release()
        eventually(lambda: "2 done" in pi.command("list").communicate()[0], WAIT)
    finally:
        os.kill(watcher, signal.SIGCONT)
    screen.wait("Woken.")
    assert [request.last.count("Found it.") for request in requests_of("parent", pi.model)] == [0, 0, 2]


def test_reading_the_result_drops_a_waiting_notice(pi):
    screen, held = finished_under_a_busy_parent(pi, lambda request: Use("agent_result", agent_id=first_id(request)))
    held.release()
    settle(pi, "My own work is done.")
    screen.prompt("go on")
    screen.wait("One more turn.")
    assert requests_of("parent", pi.model)[3].prompts == ["parent", "go on"]


def test_a_notice_does_not_restart_a_parent_that_the_person_stopped(pi):
    screen, held = finished_under_a_busy_parent(pi, lambda request: Use("pwd"))
    screen.press("Escape")
    screen.wait("Background agent")
    settle(pi, "aborted")
    held.release()
    screen.prompt("go on")
    screen.wait("My own work is done.")
    _, notice, prompt = requests_of("parent", pi.model)[2].prompts
    assert "Found it." in notice and prompt == "go on"


def test_a_child_inherits_the_parents_model_and_conversation(pi):
    task = Use("agent", prompt="sum up", description="summing up", subagent_type="Plan", inherit_context=True)
    (said,) = pi.results(
        task,
        lambda request: Say(f"{request.model} saw {request.prompts}"),
        argv=["--model", "mock/mock-haiku"],
    )
    assert said.startswith("mock-haiku saw ['go', 'sum up']")


@pytest.mark.parametrize(("flag", "said"), [("--approve", "the guard says no"), ("--no-approve", "unguarded\n")])
def test_a_child_has_the_parents_trust_and_thinking(pi, casper, flag, said):
    guard = 'pi.on("tool_call", (call) => call.toolName === "bash" && { block: true, reason: "the guard says no" })'
    casper.env["CASPER_JAIL"] = "0"
    casper.write(".pi/extensions/guard.js", f"export default (pi) => {{ {guard} }}")
    pi.configure(defaultProjectTrust="never" if flag == "--approve" else "always")
    task = Use("agent", prompt="child", description="guarded", subagent_type="general-purpose")
    pi.results(task, Use("bash", command="echo unguarded"), argv=[flag, "--thinking", "high"])
    request = requests_of("child", pi.model)[-1]
    assert (request.results, request.body["reasoning_effort"]) == ([said], "high")


def test_escape_on_a_foreground_agent_leaves_its_id_to_resume(pi, casper):
    def resume(request):
        return Use("agent", prompt="go on", description="d", subagent_type="Plan", resume=id_in(request.results[0]))

    task = Use("agent", prompt="child", description="slow", subagent_type="general-purpose")
    casper.env["CASPER_JAIL"] = "0"
    pi.model.script(task, pi.linger(), resume, Say("Resumed."), Say("That is all."))
    screen = pi.interactive("parent")
    pi.processes()
    screen.press("Escape")
    screen.wait("`resume`", "1 stopped")
    settle(pi, "`resume`")
    assert pi.all_ended()
    screen.prompt("carry on")
    screen.wait("Resumed.", "That is all.")
    assert requests_of("child", pi.model)[-1].prompts == ["child", "go on"]


def test_each_run_is_in_the_totals_of_a_pi_that_exits_at_once(casper):
    def again(request):
        return Use("agent", prompt="more", description="d", subagent_type="Plan", resume=id_in(request.results[0]))

    with Agents(casper, PRICED) as pi:
        task = Use("agent", prompt="child", description="d", subagent_type="Plan", model="haiku")
        answers = [task, [Say("first"), Usage(1000, 1)], again, [Say("second"), Usage(2000, 1)]]
        pi.install_extension().results(*answers, argv=["--session", casper.root / "session"])
    entries = map(json.loads, (casper.root / "session").read_text().splitlines())
    spent = [(entry["model"], entry["usage"]["input"]) for entry in entries if entry["type"] == "usage"]
    assert spent == [("mock-haiku-5-5", 1000), ("mock-haiku-5-5", 2000)]


def test_three_agents_in_three_worktrees_are_read_steered_stopped_and_paid_for(casper):
    def start(name):
        return Use("agent", **background(name, "general-purpose").args, model="haiku", isolation="worktree")

    def change(name):
        return [Use("bash", command=f"echo {name} >> colours"), Usage(10_000, 2000)]  # $0.02

    with Agents(casper, PRICED) as pi:
        pi.install_extension().commit(colours="white\n")
        writing, never = pi.model.hold(Say(" red is in.")), pi.model.hold(Say("never"))
        blue = pi.model.hold([Say("Blue is in."), Usage(20_000, 2000)])
        free, last = Usage(0, 0), Usage(20_000, 2000)  # $0.03
        cast(
            pi.model,
            parent=[[start("red"), start("green"), start("blue"), Usage(1000, 0)], [Say("Noted."), free]],  # $0.003
            red=[change("red"), [Say("I can report that"), writing, last], [Say("Crimson, then."), last]],
            green=[change("green"), never],
            blue=[change("blue"), blue],
        )
        screen = pi.interactive("parent", rows=50, cols=120)
        assert all(gate.asked.wait(WAIT) for gate in (writing, never, blue))
        blue.release()
        screen.wait("2 running, 1 done  $0.090", "writing…", "thinking…", "Blue is in.", "$0.093")
        settle(pi, "Blue is in.")
        reload(screen)

        def open_agent(name):
            def listed():  # the heading is drawn before the rows arrive
                rows = [row for row in screen.text().partition("Agents, ")[2].splitlines() if "task" in row]
                return len(rows) >= 3 and rows

            rows = eventually(listed, WAIT)
            screen.press("Home", *["Down"] * [f"the {name} task" in row for row in rows].index(True), "Enter")

        screen.prompt("/agents")
        open_agent("red")
        screen.wait("[user]\nred", "echo red >> colours", "[assistant]\nI can report that\n")
        screen.type("s")
        screen.prompt("make it crimson")
        screen.wait("[user, not read yet]\nmake it crimson")
        writing.release()
        screen.wait("I can report that red is in.", "[assistant]\nCrimson, then.", "[done]", gone=["s steer"])
        screen.press("Escape")
        open_agent("green")
        screen.wait("echo green >> colours", "x stop")
        screen.type("xy")
        screen.wait("[stopped]")
        screen.press("Escape")
        screen.wait("Agents, ")
        screen.press("Escape")
        screen.wait("1 stopped", "↑91k ↓12k $0.153")

        branches = pi.git("branch", "--list", "agent-*").split()
        colours = {pi.git("show", f"{branch}:colours") for branch in branches}
        assert colours == {"white\nred\n", "white\ngreen\n", "white\nblue\n"}
        assert pi.git("status", "--short") == ""
        eventually(lambda: "the user stopped it" in "".join(requests_of("parent", pi.model)[-1].prompts), WAIT)
