"""Reading the release's fixtures, and comparing what it gave with what casper gives now."""

import inspect
import json
import os
import re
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


def portable(world, value):
    """`value` without what differs from run to run: the world's path, and durations."""
    text = json.dumps(value).replace(str(world.root), "@ROOT@")
    return json.loads(re.sub(r"\b(after|for|in) \d+ ?s\b", r"\1 @SECONDS@", text))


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


def play(world, steps):
    """The result of each step: a call of a tool, or some Lua. `@ID@` is the job or terminal that was last named."""
    world.plugin(_PROBE)
    world.write("a.txt", "one\ntwo\nthree\n")
    world.write("sub/b.py", "x = 1\nTwo = 2\n")
    last = "@ID@"
    for step in steps:
        if "lua" in step:
            yield portable(world, json.loads(world.said("probe", source=step["lua"])))
            continue
        result = world.call(step["tool"], json.loads(json.dumps(step["args"]).replace("@ID@", last)))
        if named := re.search(r"\b(?:job|term) ([jt][0-9a-f]{8,})\b", result["said"]):
            last = named[1]
        said = re.sub(rf"\b{last}\b", "@ID@", result["said"])
        yield portable(world, result | {"said": said, "failed": result.get("failed", False)})


def parameters(function):
    """Each parameter as `[name, kind]`, followed by its default if it has one."""
    return [
        [each.name, each.kind.name, *([] if each.default is each.empty else [repr(each.default)])]
        for each in inspect.signature(function).parameters.values()
    ]
