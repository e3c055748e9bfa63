"""Reading the release's fixtures, and comparing what it gave with what casper gives now."""

import inspect
import json
import os
import re
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
_PRIME = 2_147_483_629  # the release named a staged file after its target's path, modulo this
_NOTES = r"(?:\n*\(.*\)\n?)*"
_PROBE = """casper.tool("probe", {
  parameters = { properties = { source = { type = "string" } } },
  run = function(args) return casper.must(casper.json.encode({ value = assert(load(args.source))() })) end,
})"""


def fixture(name):
    return json.loads((HERE / name).read_text())


def restore(world, name):
    """Put a stored tree in the world, with its placeholders filled in. A leading `dot-` in a name stands for `.`."""
    values = {"@ROOT@": world.root, "@UID@": os.geteuid(), "@GID@": os.getegid()}
    files = [file for file in (HERE / name).rglob("*") if file.is_file()]
    assert files, f"there is no fixture {name}"
    for file in files:
        content = file.read_bytes()
        for placeholder, value in values.items():
            content = content.replace(placeholder.encode(), str(value).encode())
        path = "/".join(re.sub("^dot-", ".", part) for part in file.relative_to(HERE / name).parts)
        path = path.replace("@HASH_OF_Z@", f"{int.from_bytes(bytes(world.cwd / 'z')) % _PRIME:08x}")
        world.write(world.root / path, content).chmod(0o644)


def differences(released, now, where="reply"):
    """What `now` lost or changed. It may have more fields, and `said` may have more notes in parentheses."""
    if isinstance(released, dict) and isinstance(now, dict):
        found = [f"{where}.{name} is gone" for name in released if name not in now]
        for name in (name for name in released if name in now):
            found += differences(released[name], now[name], f"{where}.{name}")
        return found
    if isinstance(released, list) and isinstance(now, list) and len(released) == len(now):
        pairs = enumerate(zip(released, now, strict=True))
        return [each for number, pair in pairs for each in differences(*pair, f"{where}[{number}]")]
    if where.endswith(".said") and isinstance(now, str):
        lines = (re.escape(line) + r"(?: \(.*\))?" for line in released.split("\n"))
        same = re.fullmatch(_NOTES + r"(?:\n\(.*\))*\n".join(lines) + _NOTES, now)
    else:
        same = released == now and isinstance(released, bool) == isinstance(now, bool)
    return [] if same else [f"{where} was {released!r}, and is {now!r}"]


def lua(world, source):
    """What a chunk of Lua returns."""
    world.plugin(_PROBE)
    return json.loads(world.said("probe", source=source)).get("value")


def run_examples(world):
    """Run examples.sh. Each `#>` line is a pattern for what the commands before it must have printed."""
    for name in ("README.md", "LICENSE", "docs/page.md", "tool.py"):
        world.write(name, "def main():\n    return 42\n")
    world.write("old.c", "// 開く\n".encode("shift-jis"))
    script = (HERE / "examples.sh").read_text()
    marked = re.sub(r"^#>.*", "echo @NEXT@", script, flags=re.MULTILINE)
    done = subprocess.run(["bash", "-ec", marked], env=world.env, cwd=world.cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    patterns = re.findall(r"^#> (.*)", script, flags=re.MULTILINE)
    for pattern, printed in zip(patterns, done.stdout.split("@NEXT@")[:-1], strict=True):
        assert re.search(pattern, printed) and not re.search(r'"ok":false|"failed":true', printed), printed


def parameters(function):
    """Each parameter as `[name, kind]`, followed by its default if it has one."""
    return [
        [each.name, each.kind.name, *([] if each.default is each.empty else [repr(each.default)])]
        for each in inspect.signature(function).parameters.values()
    ]
