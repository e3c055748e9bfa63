"""Starting and reading sub-agents in a World that has a Pi."""

import contextlib
import glob
import json
import os
import re
import subprocess
import sys
from unittest import mock

from casper_agents.catalogue import Models
from casper_core.call import Call
from support.model import Use
from support.pi import MODELS, Pi
from support.world import BIN, alive, eventually, program

WAIT = 90
STANDARD = '{"reach":"allowed"}'
READING = {"cat", "shell", "grep", "find", "ls", "outline", "references", "check", "job"}
BUILT_IN = READING | {"edit", "write", "apply", "undo", "term", "fetch", "rename"}
EVERY = BUILT_IN | {"patch", "pwd"}
MCP_SERVER = """
import json, sys
answers = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                   "serverInfo": {"name": "s", "version": "1"}},
    "tools/list": {"tools": [{"name": "probe", "inputSchema": {"type": "object"}}]},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        open("mcp-was-started", "w").close()
        result = answers.get(request["method"], {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


class Agents(Pi):
    def call(self, prompt="the task", kind="general-purpose", env=None, **args):
        return self.world.call("agent", self.arguments(prompt, kind, **args), env=env)

    def arguments(self, prompt="the task", kind="general-purpose", **args):
        return {"prompt": prompt, "description": "a test agent", "subagent_type": kind} | args

    def said(self, *given, **args):
        result = self.call(*given, **args)
        assert not result.get("failed"), result["said"]
        return result["said"]

    def failure(self, *given, **args):
        result = self.call(*given, **args)
        assert result.get("failed"), result["said"]
        return result["said"]

    def request(self, *given, **args):
        """What the model is last asked by an agent that runs to its end."""
        self.said(*given, **args)
        return self.model.requests[-1]

    def background(self, *given, **args):
        return re.match(r"agent (\w+) ", self.said(*given, run_in_background=True, **args))[1]

    def result(self, agent, **args):
        return self.world.call("agent_result", {"agent_id": agent, "wait": WAIT} | args)

    def knowing_its_models(self):
        """As after an earlier agent, which spares a test that is not about models one run of Pi."""
        self.write("auth.json", {})
        with mock.patch.dict(os.environ, self.world.env, clear=True):
            known = {"models": [f"mock/{model['id']}" for model in MODELS], "default": "mock/mock-sonnet"}
            Models(Call(str(self.world.cwd))).keep(known)
        return self

    def define(self, name, text):
        return self.world.write(f".pi/agents/{name}.md", text)

    def extension(self, name, body=""):
        """One of the user's extensions, with a tool of the same name."""
        tool = json.dumps({"name": name, "label": name, "description": name, "parameters": {"type": "object"}})
        source = (
            f"export default (pi) => {{ pi.registerTool({{...{tool}, async execute(i, a, s, u, ctx) {{ {body} }} }}) }}"
        )
        return self.world.write(self.directory / f"extensions/{name}.js", source)

    def servers(self, *names):
        """The user's MCP servers, each with the tool `probe`."""
        server = {"command": sys.executable, "args": ["-c", MCP_SERVER], "exposure": "direct"}
        self.write("mcp.json", {"mcpServers": dict.fromkeys(names, server)})

    def use_key(self, key):
        catalogue = json.loads((self.directory / "models.json").read_text())
        catalogue["providers"]["mock"]["apiKey"] = key
        self.write("models.json", catalogue)

    def linger(self, then="sleep 300"):
        """A tool call that leaves behind a daemon which ignores TERM. `processes` finds it."""
        daemon = "(trap '' TERM; setsid sleep 300 & echo $! > daemon.pid) >/dev/null 2>&1"
        above = "above() { awk '/^PPid/ {print $2}' /proc/$1/status; }"  # past the command's holder and its casper
        pids = "$$ $(above $(above $PPID)) $(cat daemon.pid)"
        return shell(f"{daemon}; {above}; echo {pids} > pids.new; mv pids.new pids; {then}")

    def processes(self):
        """The shell of `linger`, its Pi, and its daemon."""
        file = self.world.cwd / "pids"
        eventually(file.exists, WAIT)
        return [int(pid) for pid in file.read_text().split()]

    def all_ended(self):
        return not any(map(alive, self.processes()))

    def git(self, *words):
        """Run git in the project, as a person with a name."""
        argv = [program("git"), "-c", "user.name=Tester", "-c", "user.email=t@example.com", *words]
        return subprocess.check_output(argv, cwd=self.world.cwd, env=self.world.env, text=True)

    def commit(self, **files):
        """Make the project a repository if it is none, and commit these files and all that is there."""
        for name, text in files.items():
            self.world.write(name, text)
        self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-qm", "A commit")

    def command(self, *argv, env=None):
        """`casper-agent`, with pipes."""
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen([BIN / "casper-agent", *argv], env=self.world.env | (env or {}), text=True, **pipes)


def shell(command, **args):
    return Use("shell", command=command, **args)


def holder_of(casper, agent):
    control = str(casper.home / f".local/state/casper/agents/{agent}/control")
    for link in glob.glob("/proc/[0-9]*/fd/*"):
        with contextlib.suppress(OSError):
            if os.readlink(link) == control:
                return int(link.split("/")[2])
    raise AssertionError("it has no holder")


def id_in(said):
    return re.search(r"agent (a[0-9a-f]{8})", said)[1]
