"""A harness that behaves as magi does, and fails the test wherever magi would lose a reply or wait for ever."""

import base64
import json
import os
import select
import tempfile
import unicodedata
from itertools import accumulate

from wcwidth import wcswidth

ROLES = {"text", "muted", "dim", "title", "path", "ok", "warn", "error", "added", "removed", "marker", "context"}
ROLES |= {"keyword", "string", "number", "comment", "type", "func"}
MOST_RUNS = 8
MOST_LINES, MOST_BYTES = 2000, 50_000
PROTECTED = {".git", ".magi.lua", ".balthasar.lua"}
PATIENCE = 60


class Magi:
    """`wonders` holds what the harness knows, by name. It refuses the others.

    `jail` is the profile that goes with `run` and `surface`. `judged` is what it would have asked the person about.
    """

    def __init__(self, world, jail=None, **wonders):
        self.world, self.wonders, self.judged = world, wonders, []
        self.env = {"MAGI_TOOLS_CONFIGURE": world.env.get("MAGI_TOOLS_CONFIGURE", "")}
        self.jailed_env = self.env | ({"CASPER_JAIL": json.dumps(jail)} if jail else {})
        self._cards = None

    def tools(self):
        cards = self._rows("tools")
        for card in cards:
            shaped(card, {"name": str, "description": str, "parameters": dict}, {"needs": str, "deferred": bool})
            assert card.get("needs", "read") in ("read", "write", "run", "reach"), card
            assert card["parameters"]["type"] == "object", card
        self._cards = {card["name"]: card for card in cards}
        return self._cards

    def judge(self, card, args):
        """The action that permission is asked for: ("read", path), ("write", path), ("run", command) or None."""

        def text(name):
            return args[name] if isinstance(args.get(name), str) else ""

        needs = card.get("needs")
        if needs in ("read", "write"):
            joined = os.path.normpath(self.world.cwd / text("path"))
            return (needs, os.path.realpath(joined)) if text("path") else ("run", card["name"])
        return needs and ("run", text("command") or card["name"])

    def passes_unasked(self, action):
        """Whether the automatic modes allow it: a path inside the project, other than a protected one."""
        parts = os.path.relpath(action[1], os.path.realpath(self.world.cwd)).split("/")
        return action[0] != "run" and parts[0] != ".." and PROTECTED.isdisjoint(parts)

    def call(self, tool, args=None, *, choose=None, use=None, **size):
        """The last result of a call. `choose(question)` gives an option's id; `use(surface)` is the person at one."""
        if card := (self._cards or self.tools()).get(tool):
            properties = card["parameters"].get("properties", {}).items()
            args = {name: declared["default"] for name, declared in properties if "default" in declared} | (args or {})
            self.judged.append(self.judge(card, args))
        request = {"tool": tool, "args": args or {}, "cwd": str(self.world.cwd)}
        for run in range(MOST_RUNS):
            (result,) = self._rows("run", json.dumps(request).encode())
            shown = checked_result(result).get("shown", {})
            if shown.get("shown") == "ask":
                request["answered"] = choose(shown)
            elif shown.get("shown") == "surface":
                with self.open(tool, args, **({"rows": shown["rows"]} | size)) as surface:
                    use(surface)
                assert surface.answered is not None, "the surface was left open"
                request["answered"] = surface.answered
            else:
                assert result["said"] or run == 0, "a resumed call must say something"
                return result | {"said": cut(result["said"])}
        raise AssertionError(f"{tool} still had no result after {MOST_RUNS} runs")

    def open(self, tool, args=None, *, rows, cols=80, holds=False):
        return Surface(self, tool, {"rows": rows, "cols": cols, "holds": holds, "args": args or {}})

    def image(self, path):
        (row,) = self._rows("image", b"", str(path))
        assert len(checked_image(row)) <= 256 << 10
        return row

    def workflows(self, root, **operation):
        request = {"version": 1, "root": str(root), "operation": operation}
        (row,) = self._rows("workflows", json.dumps(request).encode())
        assert row == request | {"result": row["result"]}, row
        return row["result"]

    def _rows(self, verb, stdin=b"", *words):
        done = self.world.raw(verb, *words, stdin=stdin, env=self.jailed_env if verb == "run" else self.env)
        assert done.returncode == 0, done.stderr
        reply = parsed(done.stdout)
        assert done.stdout.startswith(b'{"ok":true,"family":1,"n":'), reply
        shaped(reply, {"n": int, "result": list})
        assert reply["n"] == len(reply["result"]), reply
        return reply["result"]


class Surface:
    """An open surface. `lines` is its last draw, `asked` its wonders so far, and `answered` is set once it is done."""

    def __init__(self, magi, tool, opening):
        self.lines, self.cursor, self.asked, self.answered, self.stderr = [], None, [], None, ""
        self._wonders, self._size, self._unread = magi.wonders, opening, b""
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = magi.world.start("surface", tool, env=magi.jailed_env, stderr=self._errors, bufsize=0)
        try:
            self.send("open", **opening)
        except BaseException:
            self.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        self.close()
        assert kind or not self._unread, f"frames that nothing asked for: {self._unread[:200]}"
        assert "Traceback" not in self.stderr, self.stderr

    @property
    def rows(self):
        return [text_of(line) for line in self.lines]

    @property
    def text(self):
        return "\n".join(self.rows)

    def press(self, *keys, state="down"):
        for key in keys:
            self.send("key", key=key, state=state)

    def mouse(self, kind, row, col=0, button="left"):
        self.send("mouse", kind=kind, button=button, row=row, col=col)

    def resize(self, rows, cols, holds=False):
        self._size = {"rows": rows, "cols": cols, "holds": holds}
        self.send("resize", **self._size)

    def tick(self, times=1):
        for _ in range(times):
            self.send("tick")

    def send(self, event, **fields):
        """One frame in, and exactly one `draw` or `done` out."""
        assert self.answered is None, f"the surface already answered {self.answered!r}"
        self._write(event, **fields)
        while (frame := self._read())["event"] == "ask":
            self._answer(frame)
        if frame["event"] == "done":
            self.answered = shaped(frame, {"answered": str})["answered"]
            return
        assert frame["event"] == "draw", frame
        shaped(frame, {"lines": list}, {"cursor": dict})
        self.lines, self.cursor = checked_lines(frame["lines"]), frame.get("cursor")
        if self.cursor is not None:
            shaped(self.cursor, {"row": int, "col": int})
        assert len(self.lines) <= self._size["rows"], self.text
        assert all(wcswidth(row) <= self._size["cols"] for row in self.rows), self.text

    def close(self):
        """`close`, and SIGKILL at once."""
        if self.process.returncode is not None:
            return
        with self.process, self._errors:
            try:
                self._write("close")
            except BrokenPipeError:
                pass
            self.process.kill()
            self.process.wait()
            if select.select([self.process.stdout], [], [], 0)[0]:
                self._unread += os.read(self.process.stdout.fileno(), 1 << 16)
            self._errors.seek(0)
            self.stderr = self._errors.read().decode(errors="replace")

    def _answer(self, ask):
        shaped(ask, {"wondered": int, "wonder": str})
        self.asked.append((ask["wonder"], ask.get("args")))
        if ask["wonder"] in self._wonders:
            self._write("answer", wondered=ask["wondered"], answer="told", said=self._wonders[ask["wonder"]])
        else:
            self._write("answer", wondered=ask["wondered"], answer="refused", because=f"no {ask['wonder']} here")

    def _write(self, event, **fields):
        self.process.stdin.write(json.dumps({"event": event} | fields).encode() + b"\n")

    def _read(self):
        while b"\n" not in self._unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "a frame got no reply"
            piece = os.read(self.process.stdout.fileno(), 1 << 16)
            assert piece, "the surface ended without `done`"
            self._unread += piece
        line, _, self._unread = self._unread.partition(b"\n")
        return parsed(line + b"\n")


def parsed(line):
    """One line of JSON, without what Python forgives: NaN, and lone surrogates."""
    assert line.endswith(b"\n") and line.count(b"\n") == 1, line[:200]
    value = json.loads(line.decode())
    json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    return value


def shaped(value, required, optional=None):
    """Types are exact: 1.0 and true are not integers, and {} is not a list."""
    assert type(value) is dict and required.keys() <= value.keys(), value
    for name, kind in (required | (optional or {})).items():
        assert name not in value or type(value[name]) is kind, f"`{name}` is not {kind.__name__} in {value}"
    return value


def cut(said):
    """What the model gets: of a long result, only the whole lines at each end that fit in half of the limits."""
    lines = said.removesuffix("\n").split("\n")
    if len(lines) <= MOST_LINES and len(said.encode()) <= MOST_BYTES:
        return said

    def fitting(end):
        sizes = accumulate(len(line.encode()) + 1 for line in end[: MOST_LINES // 2])
        return end[: sum(size <= MOST_BYTES // 2 for size in sizes)]

    return "\n".join([*fitting(lines), "… lines cut from the middle", *fitting(lines[::-1])[::-1]])


def checked_image(image):
    assert shaped(image, {"data": str, "media_type": str}).keys() == {"data", "media_type"}
    assert image["media_type"] in ("image/png", "image/jpeg", "image/gif", "image/webp")
    return base64.b64decode(image["data"], validate=True)


def checked_result(result):
    hints = {"brief": str, "back": str, "keep": bool, "images": list, "unlocks": list}
    shown = shaped(result, {"said": str}, {"failed": bool, "shown": dict} | hints).get("shown")
    assert all(type(name) is str for name in result.get("unlocks", ())), result
    for image in result.get("images", ()):
        checked_image(image)
    match shown:
        case None:
            pass
        case {"shown": "painted"}:
            checked_lines(shown["lines"])
        case {"shown": "ask"}:
            for option in shaped(shown, {"question": str, "options": list})["options"]:
                shaped(option, {"id": str, "label": str}, {"about": str})
            checked_lines(shown.get("detail", []))
        case {"shown": "surface"}:
            shaped(shown, {"rows": int, "about": str}, {"tick": int})
        case _:
            raise AssertionError(f"magi cannot show {shown}")
    return result


def checked_lines(lines):
    assert type(lines) is list and all(type(line) is list for line in lines), lines
    for span in (span for line in lines for span in line):
        shaped(span, {"text": str}, {"role": str, "rgb": list, "bg": list})
        assert span.get("role", "text") in ROLES, span
        assert all(unicodedata.category(character) != "Cc" for character in set(span["text"])), span
        for colour in (span[name] for name in ("rgb", "bg") if name in span):
            assert len(colour) == 3 and all(type(part) is int and 0 <= part <= 255 for part in colour), span
    return lines


def text_of(line):
    return "".join(span["text"] for span in line)
