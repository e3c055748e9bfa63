"""Sub-agents under the extension: the tree above the editor, and the notices that wake the parent."""

import re

import pytest

from support.model import Say, Use
from support.pi import Pi
from support.world import eventually


@pytest.fixture
def pi(casper):
    with Pi(casper) as pi:
        yield pi.install_extension()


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
    eventually(lambda: re.search(f"[├└]─ .*{pattern}", screen.text()), 40)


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
    screen.wait("Both are away.")
    shows_row(screen, "running +Explore +mock/mock-haiku +the scout task")
    shows_row(screen, "running +general-purpose +mock/mock-sonnet +the builder task")

    assert scout.asked.wait(40)
    screen.prompt("steer the scout")
    screen.wait("Steered.")
    scout.release()
    screen.wait("I was told: Look in the attic.", "Woken by mock-haiku.")

    screen.resize(60, 36)
    shows_row(screen, "● .*mock/mock-sonnet")
    screen.resize(60, 120)
    screen.prompt("/reload")
    screen.wait("Reloaded")
    shows_row(screen, "running +general-purpose +mock/mock-sonnet")
    builder.release()
    screen.wait("It is built.", "Woken by mock-sonnet.", "2 done")
    assert sum("Background agent" in text for text in requests_of("parent", pi.model)[-1].prompts) == 2

    # This child has loaded the extension too.
    tools = requests_of("builder", pi.model)[0].tools.keys()
    assert {"read", "bash", "cat"} <= tools and not any(name.startswith("agent") for name in tools)


def finished_under_a_busy_parent(pi, next_step):
    """The parent's screen, and the held answer that keeps it busy: `next_step` of its request."""

    def busy(request):
        held.answer = next_step(request)
        return held

    held = pi.model.hold(None)
    parent = [background("scout"), busy, Say("My own work is done."), Say("One more turn.")]
    cast(pi.model, parent=parent, scout=[Say("Found it.")])
    screen = pi.interactive("parent", rows=60)
    assert held.asked.wait(40)
    screen.wait("1 done")
    return screen, held


def test_a_notice_waits_for_the_parents_own_work(pi):
    screen, held = finished_under_a_busy_parent(pi, lambda request: Use("pwd"))
    held.release()
    screen.wait("My own work is done.", "One more turn.")
    assert "Found it." in requests_of("parent", pi.model)[3].last


def test_reading_the_result_drops_a_waiting_notice(pi):
    screen, held = finished_under_a_busy_parent(pi, lambda request: Use("agent_result", agent_id=first_id(request)))
    held.release()
    screen.wait("My own work is done.")
    screen.prompt("go on")
    screen.wait("One more turn.")
    assert requests_of("parent", pi.model)[3].prompts == ["parent", "go on"]


def test_a_notice_does_not_restart_a_parent_that_the_person_stopped(pi):
    screen, held = finished_under_a_busy_parent(pi, lambda request: Use("pwd"))
    screen.press("Escape")
    screen.wait("Background agent")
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
