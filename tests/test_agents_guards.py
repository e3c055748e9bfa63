"""What holds a child back: the jail around a read-only shell, and the guards of a trusted project."""

import sys

import pytest

from support.agents import Agents
from support.jail import LAUNCHER
from support.model import Say, Use

GUARD = """
export default (pi) => pi.on("tool_call", ({ input }) => {
  if (input.command === "echo forbidden") return { block: true, reason: "the guard says no" };
});
"""


@pytest.fixture
def pi(casper):
    with Agents(casper) as pi:
        yield pi


def results(pi, *commands, **args):
    pi.model.script([Use("bash", command=command) for command in commands], Say("done"))
    return [text.strip() for text in pi.request(**args).results]


@pytest.mark.parametrize(("kind", "isolation"), [("Explore", "none"), ("Plan", "worktree")])
def test_a_read_only_shell_has_lost_only_writing(casper, pi, kind, isolation):
    pi.commit(a="one")
    casper.write(casper.home / "notes", "at home")
    casper.env["MY_TOKEN"] = "it's mine"
    pi.configure(shellCommandPrefix="prefixed=yes")
    casper.write(pi.directory / "extensions/guard.js", GUARD)
    port = pi.model.url.split(":")[2].removesuffix("/v1")
    works = {
        "cat a ~/notes": "oneat home",
        "echo \"$MY_TOKEN\" $prefixed $PI_PROVIDER '$HOME'": "it's mine yes mock $HOME",
        "git status --short; git log --format=%s": "A commit",
        "f=$(mktemp); echo scratch > $f; cat $f": "scratch",
        f"exec 3<>/dev/tcp/127.0.0.1/{port} && echo connected": "connected",
        "echo forbidden": "the guard says no",
    }
    writes = ["echo two > a", "rm a", "touch new", "echo more >> ~/notes", "git branch other"]

    said = results(pi, *works, *writes, kind=kind, isolation=isolation)

    assert said[: len(works)] == list(works.values())
    assert all("exited with code" in text for text in said[len(works) :])
    assert (pi.git("status", "--short"), pi.git("branch")) == ("", "* main\n")
    assert (casper.home / "notes").read_text() == "at home"


def test_another_extensions_bash_is_confined_too_and_other_types_can_write(casper, pi):
    own = """
    import { createBashToolDefinition } from "@earendil-works/pi-coding-agent";
    export default (pi) => pi.registerTool(createBashToolDefinition(process.cwd(), { commandPrefix: "echo theirs" }));
    """
    casper.write(pi.directory / "extensions/own.js", own)
    assert results(pi, "touch new", kind="Plan")[0].startswith("theirs\n")
    assert not (casper.cwd / "new").exists()
    results(pi, "touch new")
    assert (casper.cwd / "new").exists()


def test_where_the_kernel_has_no_jail_the_result_says_so(casper, pi):
    assert "only told" not in pi.said(kind="Plan")
    casper.exe = casper.write(casper.root / "casper", LAUNCHER.format(python=sys.executable, users="", errno=0, abi=0))
    casper.exe.chmod(0o755)
    pi.model.script(Use("bash", command="echo it runs"))
    said = pi.said(kind="Plan")
    assert "(it was only told to be read-only, and its shell could write: " in said and "no Landlock" in said
    assert pi.model.requests[-1].results == ["it runs\n"]


def test_trust_passes_from_the_harness_or_from_what_pi_has_saved(casper, pi):
    def is_guarded(trust=None, **args):
        return results(pi, "echo forbidden", env={"CASPER_PARENT_TRUST": trust}, **args) == ["the guard says no"]

    pi.commit(**{".gitignore": ".pi\n"})
    casper.write(".pi/extensions/guard.js", GUARD)
    assert not is_guarded()
    assert is_guarded("1")
    assert not is_guarded(isolation="worktree")
    pi.write("trust.json", {str(casper.root): True})
    assert not is_guarded("0")
    assert is_guarded(isolation="worktree")
