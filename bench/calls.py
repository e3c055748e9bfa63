"""What one call costs: start-up, plugins, commands and terminals."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.measure import Bench, Row, medians

PLUGIN = """
casper.tool("plugin%d", {
  description = "Count the lines of a file.",
  needs = "read",
  parameters = { type = "object", properties = { path = { type = "string" } }, required = { "path" } },
  run = function(args)
    local done = casper.exec("wc", { "-l", "--", args.path })
    if done.code ~= 0 then return { said = done.err, failed = true } end
    return { said = done.out, shown = casper.paint.plain(done.out) }
  end,
})
"""
FUNCTION = """
tool_%d() {
  local version="${1:-default}" directory
  directory="$(command dirname "$TOOL_HOME/versions/$version")"
  case "$version" in
    system | default) echo "using the $version version" >&2 ;;
    *) [ -d "$directory" ] || return 3 ;;
  esac
}
"""
DEBUGGED = """
def mean(values):
    total = 0
    for value in values:
        total += value
    return total / len(values)

print(mean([3, 5, 8, 13]))
"""
PDB_STEPS = ["n", "s", "n", "n", "n", "p value", "n", "n", "p total", "w", "n", "n", "l", "r", "n"]


def rows(bench: Bench) -> Iterator[Row]:
    yield bench.over_python("`tools`", bench.command([bench.exe, "tools"]), 2.0)
    yield bench.over_python("`shell` of `true`", bench.call("shell", {"command": "true"}), 2.5)
    yield _functions(bench)
    yield _plugins(bench)
    yield _flood(bench)
    yield _term(bench)
    yield _pdb(bench)
    yield _key_to_draw(bench)


def _functions(bench: Bench) -> Row:
    source = "TOOL_HOME=/opt" + "".join(FUNCTION % number for number in range(420))
    assert len(source) > 100_000
    bench.call("shell", {"command": source}, CASPER_SESSION="functions")()
    carrying, plain = medians(
        bench.call("shell", {"command": "declare -F tool_419"}, CASPER_SESSION="functions"),
        bench.call("shell", {"command": "declare -F"}, CASPER_SESSION="plain"),
    )
    return Row("`shell` with 100 KB of carried functions", carrying / plain, "x `shell` with none", 1.5)


def _plugins(bench: Bench) -> Row:
    directory = bench.root / "many/casper/plugin"
    directory.mkdir(parents=True)
    for number in range(50):
        (directory / f"{number}.lua").write_text(PLUGIN % number)
    many, none = medians(bench.call("ls", {}, XDG_CONFIG_HOME=str(bench.root / "many")), bench.call("ls", {}))
    return Row("`ls` with 50 plugins", many / none, "x `ls` with none", 1.25)


def _flood(bench: Bench) -> Row:
    # The command reads the peaks of casper and its holder itself, as its last act.
    peaks = "grep -h VmHWM /proc/$PPID/status /proc/$(ps -o ppid= $PPID | xargs)/status"
    reply = bench.call("shell", {"command": f"yes a line of a long build log | head -c 1G; {peaks}"}, paint=True)()
    said = json.loads(reply)["result"][0]["said"]
    Path(said.split()[-1]).unlink()
    return Row("`shell` printing 1 GB", sum(map(int, re.findall(r"VmHWM:\s+(\d+)", said))) / 1024, "MB at peak", 60)


def _term(bench: Bench) -> Row:
    started = bench.call("term", {"command": "echo ready; cat", "until": "ready"})()
    name = json.loads(started)["result"][0]["said"].split()[1]
    press = bench.call("term", {"id": name, "press": ["x"], "until": "x"})
    row = bench.over_python("`term`: press a key and wait for its echo", press, 3.0)
    bench.call("term", {"id": name, "close": True})()
    return row


def _pdb(bench: Bench) -> Row:
    (bench.cwd / "mean.py").write_text(DEBUGGED)

    def said(compact: bool, **args: object) -> str:
        request = json.dumps({"tool": "term", "args": {"until": r"\(Pdb\) $", **args}}).encode()
        reply = bench.command([bench.exe, "run"], request, CASPER_CONFIGURE=json.dumps({"compact": compact}))()
        return json.loads(reply)["result"][0]["said"]

    def cost(compact: bool) -> int:
        replies = [said(compact, command=f"{sys.executable} -m pdb mean.py")]
        name = replies[0].split()[1]
        replies += [said(compact, id=name, type=f"{step}\n") for step in PDB_STEPS]
        said(compact, id=name, until="", close=True)
        assert "7.25" in replies[-1]
        return len("".join(replies).encode())

    return Row("`term`: 15 steps in pdb, under `compact`", 100 * cost(True) / cost(False), "% of the bytes without", 40)


def _key_to_draw(bench: Bench) -> Row:
    argv = [bench.exe, "surface", "screen"]
    with subprocess.Popen(argv, env=bench.env, cwd=bench.cwd, stdin=-1, stdout=-1, bufsize=0) as surface:
        assert surface.stdin and surface.stdout
        frames, draws = surface.stdin, open(surface.stdout.fileno(), "rb", closefd=False)  # noqa: SIM115

        def send(**frame: object) -> bytes:
            frames.write(json.dumps(frame).encode() + b"\n")
            return draws.readline()

        # A full screen with eight colours a row, and then the echo of each key.
        fill = r"for i in $(seq 240); do printf '\033[3%dm%015d' $((i % 8)) $i; done; printf '\033[mready'; cat"
        send(event="open", rows=30, cols=120, args={"command": fill})
        while b"ready" not in send(event="tick"):
            pass
        typed = 0

        def key_until_drawn() -> None:
            nonlocal typed
            typed += 1
            draw = send(event="key", key="z")
            while draw.count(b"z") < typed:
                draw = send(event="tick")

        (seconds,) = medians(key_until_drawn, runs=101)
    return Row("key to draw through `casper surface`, 120x30", seconds * 1000, "ms", 5)
