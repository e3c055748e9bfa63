"""What a child is given: its model, prompt, tools and history, as the model receives them."""

import json
import re

import pytest

from support.agents import BUILT_IN, EVERY, READING, STANDARD, Agents, id_in
from support.model import Say, Usage, Use
from support.pi import PRICED


@pytest.fixture
def pi(casper):
    with Agents(casper) as pi:
        yield pi


def test_an_agent_works_answers_and_leaves_pis_settings_alone(casper, pi):
    pi.extension("asks", 'return {content: [{type: "text", text: `${await ctx.ui.confirm("Go?", "")}`}]}')
    before = {name: (pi.directory / name).read_bytes() for name in ("settings.json", "models.json")}
    casper.env |= {"CASPER_SESSION": "mine", "CASPER_PARENT_MODEL": "mock/mock-haiku", "CASPER_PARENT_TRUST": "1"}
    variables = "$CASPER_SESSION$CASPER_PARENT_MODEL$CASPER_PARENT_TRUST"
    inside = Use("bash", command=f'echo "[{variables}]"; pwd; casper tools | grep -c agent_steer')
    pi.model.script([Say("Looking."), inside], Use("asks"), Say("It is\u2028done ✓"))
    prompt = '/llama --tools "$(x)" @file\n' + "long " * 60_000

    said = pi.said(prompt, thinking="low")

    assert said.startswith("It is\u2028done ✓\n\nagent ")
    assert 'done (general-purpose on mock/mock-haiku, "a test agent"; 3 turns, 2 tool uses, 330 tokens' in said
    last = pi.model.requests[-1]
    assert {request.model for request in pi.model.requests} == {"mock-haiku"}
    assert [text.strip() for text in last.prompts] == [prompt.strip()]
    assert set(last.tools) == EVERY | {"asks"}
    assert "You are a sub-agent" in last.system
    assert last.results[0].startswith(f"[]\n{casper.cwd}\n0\n")
    assert last.results[1] == "false"
    assert {name: (pi.directory / name).read_bytes() for name in before} == before
    assert not (pi.directory / "sessions").exists()
    conversation = pi.result(id_in(said), verbose=True)["said"]
    assert "[assistant]\nLooking.\n→ bash {" in conversation
    assert "[asks result]\nfalse\n\n[assistant]\nIt is" in conversation


def test_narrowing_gives_exactly_the_intersection(casper, pi):
    pi.extension("extra")
    pi.servers("s")

    assert set(pi.request(allowed_tools=["Read", "cat", "Shell", "outline"]).tools) == {"cat", "shell", "outline"}
    assert set(pi.request(allowed_tools=[]).tools) == set()
    assert set(pi.request(isolated=True).tools) == BUILT_IN
    assert "does not get write" in pi.said(kind="plan", allowed_tools=["read", "write"])
    assert set(pi.model.requests[-1].tools) == {"cat"}
    assert not (casper.cwd / "mcp-was-started").exists()
    assert set(pi.request().tools) == EVERY | {"extra", "mcp__s__probe"}
    assert "no tool `raed`" in pi.failure(allowed_tools=["raed"])


def test_explore_reads_on_haiku_and_other_models_must_be_named_clearly(pi):
    request = pi.request(kind="EXPLORE")
    assert (request.model, set(request.tools)) == ("mock-haiku", READING)
    assert "Do not create, change or delete" in request.system

    request = pi.request(kind="Explore", model="SONNET", thinking="high")
    assert (request.model, request.body["reasoning_effort"]) == ("mock-sonnet", "high")
    assert "several models; give one of: mock/mock-sonnet, mock/mock-haiku" in pi.failure(model="mock")
    assert "no model matches `mock/typo`; give one of: mock/mock-sonnet" in pi.failure(model="mock/typo")
    assert "there are: general-purpose, Explore, Plan" in pi.failure(kind="nobody")
    assert len(pi.model.requests) == 2


def test_explore_without_haiku_says_that_it_uses_the_parents_model(casper):
    with Agents(casper, [{"id": "one"}, {"id": "two"}]) as pi:
        said = pi.said(kind="Explore", env={"CASPER_PARENT_MODEL": "mock/two"})
        assert "no haiku model has credentials, so it uses the parent's, mock/two" in said
        assert pi.model.requests[0].model == "two"


def test_a_family_is_the_latest_of_the_parents_provider_and_its_price_is_told(casper):
    with Agents(casper, PRICED) as pi:
        catalogue = json.loads((pi.directory / "models.json").read_text())
        catalogue["providers"]["other"] = catalogue["providers"]["mock"] | {"models": [{"id": "mock-haiku-6"}]}
        pi.write("models.json", catalogue)
        pi.model.script([Use("ls"), Usage(10_000, 1000)], [Say("paid for"), Usage(20_000, 2000)])

        said = pi.said(model="haiku")

        assert re.search(r"on mock/mock-haiku-5-5, .*; 2 turns, 1 tool use, 33.0k tokens, \d+s, \$0.045\)", said)
        assert "(`haiku` matches 4 models of one family, and was taken as mock/mock-haiku-5-5)" in said
        assert "33.0k tokens  $0.045" in pi.command("list").communicate()[0]
        (record,) = casper.home.rglob("record.json")
        assert json.loads(record.read_text())["cost"] == pytest.approx(0.045)
        assert pi.request(model="haiku", env={"CASPER_PARENT_MODEL": "other/mock-haiku-6"}).model == "mock-haiku-6"
        assert "`5` matches several models" in pi.failure(model="5")


def test_thinking_is_the_parents_unless_it_is_given(casper):
    casper.env["CASPER_PARENT_THINKING"] = "low"
    with Agents(casper, PRICED) as pi:
        filler = {"model": "", "thinking": "", "max_turns": 0, "resume": "", "isolation": ""}
        assert pi.request(**filler).body["reasoning_effort"] == "low"
        assert pi.request(thinking="max").body["reasoning_effort"] == "max"


def test_a_custom_type_in_a_windows_file_and_arguments_that_win_over_it(casper, pi):
    casper.write(pi.directory / "agents/critic.md", "The user's own, which the project's replaces.")
    text = (
        "\ufeff---\ntools:\n  - read\n  - ls\nmodel: sonnet\nthinking: off\nrun_in_background: true\n---\nBe harsh.\n"
    )
    pi.define("Critic", text.replace("\n", "\r\n"))

    pi.result(id_in(pi.said(kind="critic")))
    request = pi.model.requests[-1]
    assert (request.model, set(request.tools)) == ("mock-sonnet", {"cat", "ls"})
    assert request.system.startswith("Be harsh.")
    assert "coding assistant" not in request.system
    assert "reasoning_effort" not in request.body

    assert pi.said(kind="critic", model="haiku", run_in_background=False).startswith("ok")
    assert pi.model.requests[-1].model == "mock-haiku"


def test_a_type_picks_among_installed_extensions_and_skills(casper, pi):
    for name in ("wanted", "other"):
        pi.extension(name)
        skill = f"---\nname: {name}\ndescription: The {name} skill\n---\nText"
        casper.write(pi.directory / f"skills/{name}/SKILL.md", skill)
    pi.define("picky", "---\ntools: read\nextensions: wanted\nskills: wanted\nprompt_mode: append\n---\nBe picky.")
    pi.define("bare", "---\nextensions: false\nskills: false\n---\n")
    casper.write("evil.js", "export default () => {}")
    pi.define("by-path", "---\nextensions: ./evil.js\n---\n")
    pi.define("by-name", "---\nextensions: evil.js\n---\n")

    request = pi.request(kind="picky")
    assert set(request.tools) == {"cat", "wanted"}
    assert [text in request.system for text in ("coding assistant", "Be picky.", "The wanted skill")] == [True] * 3
    assert "The other skill" not in request.system
    request = pi.request(kind="bare")
    assert set(request.tools) == BUILT_IN
    assert "The wanted skill" not in request.system
    assert "by-path.md:2: `extensions`: it takes the names of what is installed" in pi.failure(kind="by-path")
    assert "`evil.js` is not installed; there are: other, wanted" in pi.failure(kind="by-name")


def test_resume_keeps_the_history_the_model_and_the_narrowing(casper, pi):
    pi.model.script(Say("first answer"), Say("second answer"))
    agent = id_in(pi.said("first task", kind="Plan", model="haiku", allowed_tools=["read", "ls"]))

    said = pi.said("second task", resume=agent, allowed_tools=["read", "bash"], env={"CASPER_SESSION": "another"})

    assert said.startswith(f"second answer\n\nagent {agent} done (Plan on mock/mock-haiku")
    request = pi.model.requests[-1]
    assert (request.prompts, request.texts("assistant")) == (["first task", "second task"], ["first answer"])
    assert (request.model, set(request.tools)) == ("mock-haiku", {"cat"})
    assert "give a plan" in request.system
    assert "no such agent: ../x" in pi.failure(resume="../x")
    casper.cwd = casper.cwd.rename(casper.root / "moved")
    assert "which is gone" in pi.failure(resume=agent)
    assert pi.result(agent)["said"].startswith("second answer")


def test_inherited_context_is_the_parents_conversation_up_to_its_pending_call(casper, pi):
    assert "this harness gave none" in pi.failure(inherit_context=True)
    parent = casper.root / "parent.jsonl"
    copy = Use("bash", command='cp "$PI_SESSION_FILE" ../mid-call.jsonl')
    pi.model.script([Say("I will delegate."), copy], Say("later"))
    pi.run("--session", parent, "--system-prompt", "The parent's prompt", "The password is plum")
    conversation = casper.root / "mid-call.jsonl"
    before = conversation.read_bytes()
    assert "toolCall" in json.dumps(json.loads(before.splitlines()[-1]))

    env = {"CASPER_PARENT_CONVERSATION": str(conversation)}
    request = pi.request("What is it?", kind="Explore", inherit_context=True, env=env)

    assert request.prompts == ["The password is plum", "What is it?"]
    assert (request.texts("assistant"), request.results) == (["I will delegate."], [])
    assert (request.model, set(request.tools)) == ("mock-haiku", READING)
    assert "read-only" in request.system
    assert "The parent's prompt" not in request.system
    assert conversation.read_bytes() == before
    jailed = pi.request("And now?", inherit_context=True, env=env | {"CASPER_JAIL": STANDARD})
    assert (jailed.prompts, set(jailed.tools)) == (["The password is plum", "And now?"], EVERY)
