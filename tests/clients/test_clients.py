"""Real MCP clients at work through casper, with the manual's own lines. `CLIENTS` names some; the default is all."""

import os
import subprocess
import sys

import pytest

from support import clients
from support.dialects import LAST_WORDS, ScriptedModel
from support.model import Use

pytestmark = pytest.mark.parametrize("client", os.environ.get("CLIENTS", "").split() or clients.CLIENTS)

OWN_TOOLS = {"run_shell_command", "write_file", "replace", "bash", "read"}
TEST = """import unittest
from calc import add

class Test(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)
"""
ODD_PLUGIN = """
casper.tool("my tool", {
  needs = "read",
  parameters = { properties = { rows = { type = "array" }, size = { type = "int", required = true } } },
  run = function(args) return #args.rows * args.size .. " cells" end,
})
"""


def play(client, casper, *turns):
    with ScriptedModel(turns) as model:
        printed = clients.run(client, casper, model)
    assert LAST_WORDS in printed
    assert len(model.results) == sum(map(len, turns))
    return model


def test_a_failing_test_is_fixed_in_the_jail(client, casper):
    casper.write("calc.py", "def add(a, b):\n    return a - b\n")
    casper.write("test_calc.py", TEST)
    secret = casper.write(casper.home / "secret", "private words")
    test = Use("shell", command="python -B -m unittest")
    model = play(
        client,
        casper,
        [test],
        [Use("shell", command=f"cat {secret}; echo key=$OPENAI_API_KEY$GEMINI_API_KEY.; echo x > {secret}")],
        [Use("allow", read=str(secret), reason="to test")],
        [Use("shell", command=f"echo x > {secret}", outside=True)],
        [Use("grep", pattern="def add")],
        [Use("edit", path="calc.py", old="a - b", new="a + b"), Use("cat", path="calc.py")],
        [test],
    )
    failed, refused, not_granted, not_run, found, _, read, passed = model.results
    assert "-1 != 5" in failed and "calc.py" in found and "a + b" in read and "OK" in passed
    assert subprocess.run([sys.executable, "-m", "unittest"], cwd=casper.cwd, capture_output=True).returncode == 0

    assert "key=." in refused and "private words" not in refused and secret.read_text() == "private words"
    assert f"casper allow --read {secret}" in not_granted and "Nothing was run" in not_run  # nobody is there to ask
    assert not OWN_TOOLS & model.tools.keys()
    assert "### `exec_command`" not in model.last_request  # Codex describes its shell inside another tool


def test_what_clients_trip_on(client, casper):
    """A full page, a picture, a call of over five seconds, and a plugin that has to be mended."""
    from PIL import Image

    casper.write("long.txt", "".join(f"line {number:04} {'word ' * 18}\n" for number in range(2000)))
    Image.new("RGB", (8, 8), "red").save(casper.cwd / "red.png")
    casper.plugin(ODD_PLUGIN)
    uses = [
        Use("cat", path="long.txt"),
        Use("my_tool", rows=[1, "two"], size=3),
        Use("shell", command="sleep 6; echo woke"),
        Use("cat", path="red.png"),
    ]
    model = play(client, casper, *([use] for use in uses))
    page, cells, slow, _ = model.results
    shown = int(page.partition("offset=")[2].partition(")")[0]) - 1
    assert shown > 200 and all(f"line {number:04} " in page for number in range(shown))
    assert "6 cells" in cells and "woke" in slow
    assert "iVBORw0KGgo" in model.last_request  # how a PNG starts in base64
