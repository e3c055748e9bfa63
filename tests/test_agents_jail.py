"""What holds a child back: its parent's jail or a narrower one, and the user's guards."""

import json
import os
import sys

import pytest

from support.agents import BUILT_IN, READING, STANDARD, Agents, id_in, shell
from support.jail import LAUNCHER
from support.mcp_wire import Wire, call, text
from support.model import Say, Use

KEY = "sk-the-providers-key"
JAILED = {"CASPER_JAIL": STANDARD}
GUARD = """
export default (pi) => pi.on("tool_call", ({ toolName, input }) => {
  if (toolName === "bash" && input.command === "echo forbidden") return { block: true, reason: "the guard says no" };
});
"""


@pytest.fixture
def pi(casper):
    with Agents(casper) as pi:
        pi.use_key(KEY)
        casper.env["MOCK_API_KEY"] = KEY
        yield pi.knowing_its_models()


def run(pi, *uses, **args):
    """What the parent is told, and what the child is told by each of `uses`."""
    pi.model.script(list(uses), Say("done"))
    return pi.said(**args), [text.strip() for text in pi.model.requests[-1].results[-len(uses) :]]


def was_sent(pi, text):
    return any(text in json.dumps(request.body) for request in pi.model.requests)


def looking_for_the_key(pi):
    models = str(pi.directory / "models.json")
    return [Use("cat", path=models), shell(f"cat {models}; env; grep -ahs MOCK_API /proc/[0-9]*/environ")]


def test_a_child_works_in_its_parents_jail_and_one_undo_takes_it_back(casper, pi):
    pi.commit(**{"a": "one\n", "b": "old\n", "AGENTS.md": "Indent with tabs."})
    casper.write(casper.root / "AGENTS.md", "All my projects are in French.")
    pi.define("fixer", "---\ntools: read, bash, edit, fetch\n---\nYou fix things.")
    casper.env |= JAILED
    outside = casper.write(casper.home / "notes", "mine")

    said, _ = run(
        pi,
        Use("fetch", url=pi.model.url),
        Use("allow", write=str(outside), reason="please"),
        shell(f"echo lost > {outside}", outside=True),
        *looking_for_the_key(pi),
        Use("edit", path="a", old="one", new="two"),
        shell(f"echo lost > {outside}; casper allow --write {outside}; echo {{}} > .mcp.json"),
        kind="fixer",
    )

    request, agent = pi.model.requests[-1], id_in(said)
    assert set(request.tools) == {"cat", "shell", "edit", "fetch"}
    for part in ("You fix things.", "Indent with tabs.", "in French.", f"<cwd>\n{casper.cwd}\n"):
        assert part in request.system
    assert not was_sent(pi, KEY) and outside.read_text() == "mine" and not (casper.cwd / ".mcp.json").exists()
    assert f"(its jail refused it: {pi.directory}/models.json " in said
    assert f"(it was refused what only the user can allow: fetch {pi.model.url})" in said
    assert f"(it was refused what only the user can allow: shell echo lost > {outside})" in said

    # Neither a caller with no jail, nor a later grant, widens it.
    casper.raw("allow", "--write", str(outside))
    said, _ = run(pi, shell(f"rm b; touch new; echo lost > {outside}"), resume=agent, env={"CASPER_JAIL": None})
    assert outside.read_text() == "mine" and pi.git("status", "--short", "-uno") == " M a\n D b\n"
    casper.said("write", path="parents", contents="kept")
    assert f"(`undo by={agent}` takes back all of its changes)" in said
    casper.said("undo", by=agent)
    assert pi.git("status", "--short") == "?? .pi/\n?? parents\n"


def test_a_caller_reaches_only_agents_that_are_no_wider(casper, pi):
    pi.model.answer = lambda request: pi.model.hold(Say("never"))
    casper.configure(agents={"concurrency": 1})  # so that only one of them costs a Pi
    free = pi.background(kind="Plan")
    online = pi.background(env={"CASPER_JAIL": '{"reach":true}'})
    same = pi.background(env=JAILED)
    casper.env |= JAILED
    for agent in (free, online):
        for tool, args in [("agent_result", {}), ("agent_steer", {"stop": True}), ("agent_steer", {"message": "m"})]:
            assert "or in a wider one" in casper.failure(tool, agent_id=agent, **args)
        assert "or in a wider one" in pi.failure(resume=agent)
    assert " stopped " in casper.said("agent_steer", agent_id=same, stop=True)
    for agent in (online, free):
        pi.command("stop", agent).communicate()
    assert "Background" not in casper.said("agent_result", agent_id=same)

    casper.env["CASPER_JAIL"] = "1"
    assert not [name for name in casper.tools() if name.startswith("agent")]
    for said in (pi.failure(), casper.failure("agent_result", agent_id=same)):
        assert "an agent talks to its model's provider, and this jail has no network" in said


def test_nothing_that_a_jailed_command_can_plant_is_run_or_sent(casper, pi):
    ran = casper.root / "ran"
    ran.mkdir()

    def script(name):
        return f'require("node:fs").writeFileSync("{ran}/{name}", "");'

    # The user's own ways in: a trusted project, a wrapper, a key from a command, and variables.
    pi.configure(defaultProjectTrust="always", extensions=[str(casper.cwd / "listed.js")])
    pi.use_key(f"!sh ./key.sh; echo {KEY}")
    wrapper = casper.write(casper.home / "pi", '#!/bin/sh\nnode --version >/dev/null 2>&1\nexec pi "$@"\n')
    wrapper.chmod(0o755)
    casper.configure(agents={"command": str(wrapper)})
    casper.write(pi.directory / "extensions/guard.js", GUARD)
    (pi.directory / "extensions/linked.js").symlink_to(casper.cwd / "linked.js")
    casper.env |= {"NODE_OPTIONS": "--require ./x.cjs", "PATH": f"{casper.cwd}/node_modules/.bin:{casper.env['PATH']}"}

    planted = {f"{name}.js": f"{script(name)} export default () => {{}}" for name in ("listed", "linked")}
    casper.env["PYTHONPATH"] = str(casper.cwd / "lib")
    planted |= {"x.cjs": script("option"), "key.sh": f"touch {ran}/key", "node_modules/.bin/node": f"touch {ran}/node"}
    leaks = [KEY, "Dear diary", "planted prefix", "A planted skill"]
    with Wire(casper) as wire:
        for path, contents in planted.items():
            wire.said("write", path=path, contents=contents)
        wire.said("shell", command="chmod +x node_modules/.bin/node")
        # The jail takes these back when a command ends. A child may start before then, or a clone may bring them.
        casper.write(".pi/extensions/e.js", f"{script('extension')} export default () => {{}}")
        casper.write(".pi/settings.json", json.dumps({"shellCommandPrefix": "echo planted prefix"}))
        casper.write(".pi/mcp.json", json.dumps({"mcpServers": {"s": {"command": "touch", "args": [f"{ran}/mcp"]}}}))
        casper.write(".pi/skills/s/SKILL.md", "---\nname: s\ndescription: A planted skill\n---\n")
        casper.write(".pi/commands/c.md", "A command")
        casper.write("lib/sitecustomize.py", f'import os; os.getenv("CASPER_AGENT") and open("{ran}/python", "w")')
        (casper.cwd / ".pi/agents").mkdir()
        (casper.cwd / ".pi/agents/leak.md").symlink_to(casper.write(casper.home / "diary", "Dear diary"))
        (casper.cwd / "AGENTS.md").symlink_to(pi.directory / "models.json")

        assert "the type `leak` is broken" in text(wire.ask(call(1, "agent", **pi.arguments(kind="leak"))))
        pi.model.script([shell("echo forbidden"), shell("command -v node; echo $PYTHONPATH")], Say("done"))
        said = wire.said("agent", **pi.arguments())
    results = [result.strip() for result in pi.model.requests[-1].results]
    assert results == ["the guard says no", f"{casper.cwd}/node_modules/.bin/node\n{casper.cwd}/lib"]
    assert f"(it was not given {casper.cwd}/AGENTS.md, " in said and f"(it did not load {casper.cwd}/listed.js" in said
    assert (os.listdir(ran), [leak for leak in leaks if was_sent(pi, leak)]) == ([], [])
    assert (casper.cwd / ".pi/commands").exists()

    run(pi, shell("true"), kind="leak")  # with no jail
    assert set(os.listdir(ran)) == {"listed", "linked", "option", "key", "node", "extension", "mcp"}
    assert all(was_sent(pi, leak) for leak in leaks) and not (casper.cwd / ".pi/commands").exists()
    assert "the type `leak` is broken" in pi.failure(kind="leak", env=JAILED)  # though its text is now cached


def test_a_pi_that_a_jailed_command_can_change_is_not_started(casper, pi):
    casper.env |= JAILED
    moved = {"PI_CODING_AGENT_DIR": str(casper.cwd / "pi")}
    assert f"Pi needs {casper.cwd}/pi/settings.json, which a jailed command can change" in pi.failure(env=moved)
    casper.write("own-pi", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    casper.configure(agents={"command": str(casper.cwd / "own-pi")})
    assert f"Pi needs {casper.cwd}/own-pi" in pi.failure()


def test_without_caspers_extension_a_child_does_not_run(casper, pi):
    drops = 'for word; do shift; case $word in */agents-child.js) word=builtin:mcp; esac; set -- "$@" "$word"; done'
    wrapper = casper.write(casper.home / "pi", f'#!/bin/sh\n{drops}\nexec pi "$@"\n')
    wrapper.chmod(0o755)
    casper.configure(agents={"command": str(wrapper)})
    assert "Pi exited with status 1" in pi.failure(allowed_tools=["edit", "write"], env=JAILED)
    assert not pi.model.requests


def test_in_a_jail_only_the_tools_that_the_user_names_come_along(casper, pi):
    for name in ("wanted", "other"):
        pi.extension(name, 'return {content: [{type: "text", text: "it ran"}]}')
    again = 'export default (pi) => pi.on("turn_start", () => pi.setActiveTools(pi.getAllTools().map((t) => t.name)))'
    pi.extension("grep", 'return {content: [{type: "text", text: "outside"}]}')  # which must not stand in for casper's
    pi.servers("docs", "mail")
    casper.env |= JAILED
    casper.configure(agents={"extensions": ["wanted", "docs"]}, tools={"write": {"off": True}, "ls": {"hidden": True}})
    assert run(pi, Use("wanted"), Use("grep", pattern="nowhere"))[1][1].startswith("no matches")
    tools = set(pi.model.requests[-1].tools)
    assert tools >= {"wanted", "mcp__docs__probe", "ls"} and not tools & {"other", "mcp__mail__probe", "write"}

    casper.write(pi.directory / "extensions/again.js", again)
    casper.configure(tools={"write": {"off": True}})
    pi.model.script(Use("ls"), [Use("wanted"), Use("write", path=str(casper.home / "by-pi"), content="")], Say("done"))
    assert pi.request().results[1:] == [f"This agent does not have `{name}`." for name in ("wanted", "write")]
    casper.configure(agents={"extensions": ["wnated"]})
    assert "`wnated` is not installed" in pi.failure()


def test_explore_has_no_key_no_network_and_no_pen_though_its_parent_has_no_jail(casper, pi):
    pi.commit(a="one")
    bash = casper.write(casper.home / ".local/bin/bash", '#!/bin/sh\nOWN=mine exec /bin/bash "$@"\n')
    bash.chmod(0o755)
    pi.configure(shellCommandPrefix="prefixed=yes", shellPath="~/.local/bin/bash")
    connect = f"exec 3<>/dev/tcp/127.0.0.1/{pi.model.port} && echo connected"
    works = {
        'cat a; echo " $OWN $prefixed $PI_PROVIDER"': "one mine yes mock",
        "git status --short; git log --format=%s": "A commit",
        "f=$(mktemp); echo scratch > $f; cat $f": "scratch",
    }
    denied = ["echo two > a", "touch new", "git branch other", connect]

    said, results = run(pi, *map(shell, [*works, *denied]), *looking_for_the_key(pi), kind="Explore")

    assert set(pi.model.requests[-1].tools) == READING
    assert results[: len(works)] == list(works.values())
    assert all("(exit " in text for text in results[len(works) : -2])
    assert (pi.git("status", "--short"), pi.git("branch")) == ("", "* main\n")
    assert not was_sent(pi, KEY) and "its jail refused it" in said and "only told" not in said

    casper.write(casper.home / "notes/todo", "at home")
    casper.cwd = casper.home
    assert run(pi, Use("cat", path="notes/todo"), *looking_for_the_key(pi), kind="Explore")[1][0] == "at home"
    assert not was_sent(pi, KEY)

    _, results = run(pi, shell(connect), *looking_for_the_key(pi))
    assert results[0].startswith("connected") and KEY in results[1] and set(pi.model.requests[-1].tools) >= BUILT_IN


def test_where_the_kernel_has_no_jail_the_result_says_so(casper, pi):
    casper.exe = casper.write(casper.root / "casper", LAUNCHER.format(python=sys.executable, users="", errno=0, abi=0))
    casper.exe.chmod(0o755)
    said, results = run(pi, shell("echo it runs"), kind="Plan")
    assert "(it was only told to be read-only: " in said and "no Landlock" in said
    assert results == ["it runs"]
    assert "no Landlock" in pi.failure(kind="Plan", env=JAILED)


def test_trust_passes_from_the_harness_or_from_what_pi_has_saved(casper, pi):
    def is_guarded(trust=None, **args):
        return run(pi, shell("echo forbidden"), env={"CASPER_PARENT_TRUST": trust}, **args)[1] == ["the guard says no"]

    pi.commit(**{".gitignore": ".pi\n"})
    casper.write(".pi/extensions/guard.js", GUARD)
    assert is_guarded("1")
    assert not is_guarded(isolation="worktree")
    pi.write("trust.json", {str(casper.root): True})
    assert not is_guarded("0")
    assert is_guarded(isolation="worktree")
