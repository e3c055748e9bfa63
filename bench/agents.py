"""What the agent tools add to start-up. It needs Pi: run scripts/install-pi."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.measure import Bench, Row, medians

PI = Path(__file__).parents[1] / ".cache/pi/bin"
# Listing models makes no request, so nothing needs to listen here.
PROVIDER = {"baseUrl": "http://127.0.0.1:1/v1", "api": "openai-completions", "apiKey": "none"}


def rows(bench: Bench) -> Iterator[Row]:
    if not (PI / "pi").exists():
        print("agents: skipped, because Pi is not installed; run scripts/install-pi", file=sys.stderr)
        return
    directory = bench.root / "pi"
    (directory / "agents").mkdir(parents=True)
    models = [{"id": f"model-{number}"} for number in range(30)]
    (directory / "models.json").write_text(json.dumps({"providers": {"bench": PROVIDER | {"models": models}}}))
    for number in range(5):
        (directory / f"agents/type-{number}.md").write_text("---\ndescription: Reviews\ntools: read\n---\nReview.\n")
    env = {"PATH": f"{PI}:{os.environ['PATH']}", "PI_CODING_AGENT_DIR": str(directory), "PI_OFFLINE": "1"}

    tools = _listing(bench, b"bench/model-29", env)
    yield Row("`tools`, asking Pi for its models", _seconds(tools), "s", at_most=5.5)
    yield bench.over_python("`tools` with 5 custom types and 30 cached models", tools, at_most=2.0)

    active, inactive = medians(bench.call("pwd", {}, **env), bench.call("pwd", {}, **env, CASPER_AGENT="1"))
    yield Row("a plain call with the agent tools declared", active / inactive, "x one without them")

    hanging = json.dumps({"agents": {"command": ["sh", "-c", "trap '' TERM; sleep 60"]}})
    tools = _listing(bench, b"Models: not known", env | {"CASPER_CONFIGURE": hanging})
    yield Row("`tools` when Pi hangs", _seconds(tools), "s", at_most=5.5)
    yield bench.over_python("`tools` after Pi has hung", tools, at_most=2.0)


def _listing(bench: Bench, expected: bytes, env: dict[str, str]) -> Callable[[], None]:
    run = bench.command([bench.exe, "tools"], **env)

    def checked() -> None:
        if expected not in run():
            raise RuntimeError(f"`tools` did not say {expected!r}")

    return checked


def _seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start
