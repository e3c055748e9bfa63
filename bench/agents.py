"""What the agent tools add to start-up, and what a child and a queue cost. It needs Pi: run scripts/install-pi."""

import contextlib
import json
import os
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.measure import Bench, Row, medians
from tests.support.model import Model, Say

PI = Path(__file__).parents[1] / ".cache/pi/bin"
# Listing models makes no request, so nothing needs to listen here.
PROVIDER = {"baseUrl": "http://127.0.0.1:1/v1", "api": "openai-completions", "apiKey": "none"}
QUEUED = 64
RELEASE = "1e0f6ad"  # the last whose children used Pi's own tools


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

    yield from _starting(bench, directory, env)
    yield from _queue(bench, directory, env)


def _starting(bench: Bench, directory: Path, env: dict[str, str]) -> Iterator[Row]:
    """The time from the call to the model's first request, beside the release's, which is taken from git."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=PI.parents[2], stdout=subprocess.PIPE)
    if archive.returncode:
        print(f"agents: starting a child is skipped, because this clone lacks {RELEASE}", file=sys.stderr)
        return
    (release := bench.root / "release").mkdir()
    subprocess.run(["tar", "-x", "-C", release], input=archive.stdout, check=True)
    sources = ":".join(map(str, release.glob("packages/*/src")))
    commit = "echo text > AGENTS.md; git init -q; git add .; git -c user.name=b -c user.email=b@b commit -qm First"
    bench.command(["sh", "-ec", commit])()

    asked: list[float] = []

    def child(jail: str = "", old: bool = False, **args: str) -> Callable[[], float]:
        task = {"prompt": "go", "description": "going", "subagent_type": "general-purpose", "model": "m"} | args
        more = {"PYTHONPATH": sources, "XDG_CACHE_HOME": f"{bench.root}/cache"} if old else {"CASPER_JAIL": jail}
        run = bench.call("agent", dict(task), **env | more)

        def seconds() -> float:
            start = time.perf_counter()
            run()
            return asked.pop() - start

        return seconds

    def answer(request: object) -> Say:
        asked.append(time.perf_counter())
        return Say("ok")

    with contextlib.closing(Model()) as model:
        model.answer = answer
        provider = PROVIDER | {"baseUrl": model.url, "models": [{"id": "m"}]}
        (directory / "models.json").write_text(json.dumps({"providers": {"bench": provider}}))
        standard = '{"reach":"allowed"}'
        for what, jail, args in [
            ("a child with no jail", "", {}),
            ("a child in the standard jail", standard, {}),
            ("an Explore child in it", standard, {"subagent_type": "Explore"}),
            ("a child in a worktree in it", standard, {"isolation": "worktree"}),
        ]:
            now, then = child(jail, **args), child(old=True, **args)
            ratios = [now() / then() for _ in range(10)][1:]
            yield Row(f"starting {what}", statistics.median(ratios), "x the release's", at_most=1.2)


def _queue(bench: Bench, directory: Path, env: dict[str, str]) -> Iterator[Row]:
    """A caller may have 64 agents, so two callers have 32 each behind one whose model never answers."""
    task = {"prompt": "wait", "description": "waiting", "subagent_type": "general-purpose", "run_in_background": True}
    with contextlib.ExitStack() as stack:
        silent = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        provider = PROVIDER | {"baseUrl": f"http://127.0.0.1:{silent.getsockname()[1]}/v1", "models": [{"id": "m"}]}
        (directory / "models.json").write_text(json.dumps({"providers": {"bench": provider}}))
        silent.settimeout(120)
        for _ in range(2):
            caller = stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
            env = env | {"CASPER_SESSION": f"process:{caller.pid}", "CASPER_CONFIGURE": '{"agents":{"concurrency":1}}'}
            start = bench.command([bench.exe, "run", "agent"], json.dumps(task).encode(), **env)
            replies = [start() for _ in range(1 + QUEUED // 2)]
            if not all(b" queued " in reply for reply in replies[1:]):
                raise RuntimeError(f"`agent` answered {replies[-1]!r}")
            stack.enter_context(silent.accept()[0])

        holders = _holders(bench)
        if len(holders) != QUEUED + 2:
            raise RuntimeError(f"found {len(holders)} holders")
        yield Row(f"{QUEUED} queued agents, and the holders of the 2 ahead", _load(holders), "% of a core", at_most=2)

        argv = [f"{bench.exe}-agent", "watch", "--json"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(argv, env=bench.env | env, **pipes) as watch:
            watch.stdout.readline()
            yield Row(f"drawing the tree of 1 running and {QUEUED // 2} queued", _load([watch.pid]), "% of a core")
            watch.communicate()


def _holders(bench: Bench) -> list[int]:
    """They are forks of this bench's calls, so they have the same command line and environment."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            ours = os.fsencode(bench.root) in (process / "environ").read_bytes()
            if ours and (process / "cmdline").read_bytes().endswith(b"\0run\0agent\0"):
                found.append(int(process.name))
    return found


def _load(pids: list[int]) -> float:
    """The share of one core that these processes take, in per cent."""

    def nanoseconds() -> int:
        return sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in pids)

    before, start = nanoseconds(), time.monotonic_ns()
    time.sleep(5)
    return 100 * (nanoseconds() - before) / (time.monotonic_ns() - start)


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
