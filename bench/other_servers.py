"""The cost of other MCP servers, once their cards are cached and one is kept."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.measure import Bench, Row

PROGRAMS = Path(__file__).parents[1] / ".cache/mcp-servers/node_modules/.bin"


def rows(bench: Bench) -> Iterator[Row]:
    folder = bench.root / "home/.local/share/casper/mcp"
    folder.mkdir(parents=True)
    for alias, name in (("one", "everything"), ("two", "memory"), ("three", "everything")):
        (folder / f"{alias}.json").write_text(json.dumps({"command": str(PROGRAMS / f"mcp-server-{name}")}))
    with subprocess.Popen(
        [sys.executable, "-c", "input()"], stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as caller:
        bench.env["CASPER_SESSION"] = f"process:{caller.pid}"
        listing = bench.command([bench.exe, "tools"])
        if b"mcp__three__echo" not in listing():
            raise RuntimeError("the servers were not listed; `make bench` installs them")
        yield bench.over_python("`tools` with three MCP servers", listing, 2.5)
        yield bench.over_python("a call of a kept MCP server", bench.call("mcp__one__echo", {"message": "hi"}), 3)
