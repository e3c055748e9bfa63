"""`casper surface <tool>`."""

from __future__ import annotations

from typing import TYPE_CHECKING, NoReturn

from casper_cli.surface import frames
from casper_cli.surface.driver import Driver
from casper_cli.surface.harness import Harness
from casper_cli.wiring import open_runner
from casper_core.caller import Caller, slot
from casper_core.errors import Failure, Refusal
from casper_core.settings import Settings
from casper_core.system import stderr

if TYPE_CHECKING:
    from casper_cli.door import Door


def main(door: Door) -> NoReturn:
    harness = Harness(door)
    stage = None

    def fail(why: str) -> NoReturn:
        stderr.warn(why)
        if not stage or frame["event"] != "close":
            harness.send(frames.done(f"failed: {why}"))
        door.exit()

    if not door.words:
        fail("usage: casper surface <tool>")
    name, caller = door.words[0], Caller.current()
    frame = harness.next()
    try:
        left = caller.recall(slot("surface", name))
        settings = Settings(left.get("settings"), left.get("jailed", False))
        runner = open_runner(lambda why: fail(f"`{name}` {why}"), left.get("cwd"), caller, settings)
        stage = Driver(runner, name, harness.wonder)
        while frame["event"] != "close":
            harness.send(reply := stage.reply(frame))
            if reply["event"] == "done":
                door.exit()
            frame = harness.next()
        stage.reply(frame)
    except (Refusal, Failure) as error:
        fail(str(error))
    except Exception as error:
        fail(f"casper failed: {error!r}")
    door.exit()
