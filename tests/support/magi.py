"""A harness that behaves as magi does, and fails the test wherever magi would lose a reply or wait for ever."""

import json
import os
import select
import tempfile
import unicodedata

from wcwidth import wcswidth

ROLES = {"text", "muted", "dim", "title", "path", "ok", "warn", "error", "added", "removed", "marker", "context"}
ROLES |= {"keyword", "string", "number", "comment", "type", "func"}
MOST_RUNS = 3
PATIENCE = 60


class Magi:
    """`wonders` holds what the harness knows, by name. It refuses the others."""

    def __init__(self, world, **wonders):
        self.world, self.wonders = world, wonders

    def tools(self):
        cards = self._rows("tools")
        for card in cards:
            shaped(card, {"name": str, "description": str, "parameters": dict}, {"needs": str})
            assert card.get("needs", "read") in ("read", "write", "run", "reach"), card
            assert card["parameters"]["type"] == "object", card
        return {card["name"]: card for card in cards}

    def call(self, tool, args=None, *, choose=None, use=None, **size):
        """The last result of a call. `choose(question)` gives an option's id; `use(surface)` is the person at one."""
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
                return result
        raise AssertionError(f"{tool} still had no result after {MOST_RUNS} runs")

    def open(self, tool, args=None, *, rows, cols=80, holds=False):
        return Surface(self, tool, {"rows": rows, "cols": cols, "holds": holds, "args": args or {}})

    def _rows(self, verb, stdin=b""):
        done = self.world.raw(verb, stdin=stdin)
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
        self.process = magi.world.start("surface", tool, stderr=self._errors, bufsize=0)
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


def checked_result(result):
    shown = shaped(result, {"said": str}, {"failed": bool, "shown": dict}).get("shown")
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
