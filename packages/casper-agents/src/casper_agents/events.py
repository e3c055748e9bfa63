"""`casper-agent watch --json` and `show --json`: what a harness draws, as one JSON object a line, until stdin ends."""

from __future__ import annotations

import contextlib
import json
import os
import select
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from casper_agents import display, records, results, rpc, tree, usage
from casper_agents.transcript import Block, Transcript, in_common
from casper_core.caller import Caller

if TYPE_CHECKING:
    from casper_agents.records import Record

_LINGER_SECONDS = 30  # of a finished agent in the tree


def watch(rows: int, cols: int) -> None:
    """The caller's tree, notices and usage. A line on stdin is answered with `agents`, after all that is due."""
    caller, last = Caller.current(), None
    spent, seen = rpc.Tail(usage.log(caller)), 0
    for width, asked in _ticks(cols):
        agents = records.of_caller(caller)
        for entry in spent.read():  # after the records, so that an agent which has finished is paid for
            seen += 1
            _emit("usage", n=seen, id=entry["id"], model=entry["model"], usage=entry["usage"])
        shown = [record for record in agents if record.active or time.time() - record.ended < _LINGER_SECONDS]
        if (draw := (tree.draw(shown, rows, width), sum(record.active for record in agents))) != last:
            lines, active = last = draw
            _emit("draw", lines=lines, active=active)
        for name, text in results.claim_notices(agents).items():
            _emit("notice", id=name, text=text)
        for _ in range(asked):
            listed = zip(agents, tree.rows(agents, width), strict=True)
            _emit("agents", agents=[{"id": record.id, "line": line} for record, line in listed])


def show(record: Record, cols: int) -> None:
    """One agent's row and conversation. `messages` replaces those from the index `from` on."""
    transcript, last = Transcript(record), None
    sent: list[Block] = []
    for width, _ in _ticks(cols):
        record = records.read(record.id)
        blocks = transcript.blocks(record)
        if not record.active:
            blocks.append(Block(record.state, display.report(record)))
        if blocks != sent:
            same = in_common(sent, blocks)
            _emit("conversation", **{"from": same}, messages=[display.painted(block) for block in blocks[same:]])
            sent = blocks
        if (draw := tree.rows([record], width)) != last:
            _emit("draw", lines=(last := draw), active=int(record.active))


def _ticks(cols: int) -> Iterator[tuple[int, int]]:
    """The width, and how many lines have come on stdin: at once, then each frame or sooner, and when stdin ends."""
    partial = b""
    yield cols, 0
    while True:
        ready = select.select([0], [], [], tree.FRAME_SECONDS)[0]
        data = os.read(0, 4096) if ready else b""
        *lines, partial = (partial + data).split(b"\n")
        for line in lines:
            with contextlib.suppress(ValueError, TypeError, KeyError, OverflowError):  # any line will do for asking
                cols = max(int(json.loads(line)["cols"]), 1)
        yield cols, len(lines)
        if ready and not data:
            return


def _emit(event: str, **fields: object) -> None:
    line = json.dumps({"event": event} | fields, ensure_ascii=False, separators=(",", ":"))
    sys.stdout.buffer.write(f"{line}\n".encode(errors="replace"))
    sys.stdout.buffer.flush()
