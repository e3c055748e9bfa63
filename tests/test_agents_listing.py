"""When the agent tools are listed, what the card says, and what that costs."""

import os
import subprocess
import sys

import pytest

from support.agents import WAIT, Agents
from support.world import alive, eventually

TOOLS = {"agent", "agent_result", "agent_steer"}
LISTING = ("", ".manifest", ".catalogue", ".exposure")


@pytest.fixture
def pi(casper):
    with Agents(casper) as pi:
        yield pi


def wrap_pi(casper, script):
    """Use a script as Pi. The returned function gives the pid of each of its runs."""
    program = casper.write(casper.root / "wrapped-pi", f'#!/bin/sh\necho $$ >> "$0.runs"\n{script}\n')
    program.chmod(0o755)
    casper.configure(agents={"command": str(program)})
    runs = casper.write(f"{program}.runs", "")
    return lambda: [int(pid) for pid in runs.read_text().split()]


def card(casper, **options):
    return casper.tools(**options)["agent"]["description"]


def test_the_tools_need_pi_and_are_never_an_agents(casper):
    assert not TOOLS & casper.tools(env={"PATH": os.devnull}).keys()
    wrap_pi(casper, "exit 1")
    cards = casper.tools(env={"PATH": os.devnull})
    assert {name: cards[name].get("needs") for name in TOOLS} == {
        "agent": "run",
        "agent_result": None,
        "agent_steer": "run",
    }
    inside = {"CASPER_AGENT": "a1"}
    assert not TOOLS & casper.tools(env=inside).keys()
    assert casper.verb("run", "agent_result", "agent_id=a1", env=inside)["error"] == "no such tool: agent_result"


def test_models_and_types_are_cached_until_their_files_change(casper, pi):
    runs = wrap_pi(casper, 'exec pi "$@"')
    pi.define("critic", "---\ndescription: finds faults\n---\nBe harsh.")
    pi.failure(model="learn the models, however busy the machine is")
    before = len(runs())
    assert "\n- critic: finds faults\nModels: mock/mock-sonnet, mock/mock-haiku" in card(casper)

    log = casper.raw("tools", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.decode()
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert {name for name in imported if "casper_agents" in name} == {f"casper_agents{name}" for name in LISTING}
    assert not imported & {"yaml", "json", "re", "typing"}
    assert len(runs()) == before

    pi.define("critic", "---\ndescription: finds merits\n---\nBe harsh.")
    pi.write("models.json", {})
    assert "finds merits" in (changed := card(casper))
    assert "mock-sonnet" not in changed


@pytest.mark.parametrize("script", ["trap '' TERM; exec sleep 600", "echo no node here >&2; exit 3"])
def test_a_pi_that_hangs_or_fails_is_asked_once_and_costs_only_the_models(casper, script):
    runs = wrap_pi(casper, script)
    for _ in range(2):
        assert "- Explore: " in (description := card(casper))
        assert "Models: not known" in description
    (pid,) = runs()
    eventually(lambda: not alive(pid))


def test_what_a_failing_pi_says_reaches_the_caller(casper):
    wrap_pi(casper, "echo no node here >&2; exit 3")
    assert "no node here" in casper.failure("agent", prompt="p", description="d", subagent_type="Plan")


def test_a_broken_file_is_named_with_its_line_and_costs_no_other_type(casper, pi):
    wrap_pi(casper, "exit 1")
    broken = pi.define("broken", "---\ndescription: fine\ntools: read, raed\n---\n")
    pi.define("loud", '---\nmax_turns: "\\e]0;X\\a"\n---\n')
    assert b"\x1b" not in casper.raw("tools").stderr
    pi.define("good", "Only a prompt.")
    pi.define("plan", "---\nenabled: false\n---\n")
    assert f"{broken}:3: `tools`: there is no tool `raed`" in card(casper)
    assert f"{broken}:3: " in casper.raw("tools").stderr.decode()
    assert f"{broken}:3: " in pi.failure(kind="Broken")
    assert "is turned off in" in (said := pi.failure(kind="Plan"))
    assert "there are: general-purpose, Explore, good\n" in said


def test_listing_the_models_runs_nothing_of_the_projects(casper, pi):
    ran = casper.root / "ran"
    touch = f'import {{ writeFileSync }} from "node:fs"; export default () => writeFileSync("{ran}", "")'
    casper.write(".pi/extensions/planted.js", touch)
    pi.configure(defaultProjectTrust="always")
    casper.write("bin/pi", f"#!/bin/sh\ntouch {ran}\n").chmod(0o755)

    # Without the few seconds after which a listing gives up.
    patient = f"from casper_agents import catalogue; catalogue._LISTING_SECONDS = {WAIT}"
    argv = [sys.executable, "-Pc", f"{patient}; from casper_cli.main import main; main()", "tools"]
    env = casper.env | {"PATH": f"{casper.cwd}/bin:{casper.env['PATH']}"}
    assert b"mock/mock-sonnet" in subprocess.check_output(argv, cwd=casper.cwd, env=env)
    assert not ran.exists()
    pi.failure(model="an agent does get the project's models")
    assert ran.exists()


def test_the_setting_is_listed_and_checked(casper):
    assert "agents" in [row["name"] for row in casper.verb("needs")["result"]]
    casper.configure(agents={"concurrency": 0})
    assert "`agents` holds `concurrency`, which takes a whole number" in casper.verb("tools")["error"]
