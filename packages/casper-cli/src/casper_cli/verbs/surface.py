"""`casper surface <tool>`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn

from casper_cli import magi, wiring
from casper_cli.surface import frames
from casper_cli.surface.driver import Driver
from casper_cli.surface.harness import Harness
from casper_core.caller import Caller, slot
from casper_core.errors import Failure, Refusal
from casper_core.settings import Settings
from casper_core.system import stderr

if TYPE_CHECKING:
    from casper_cli.door import Door
    from casper_cli.surface.driver import Surface
    from casper_core.call import Call


def main(door: Door) -> NoReturn:
    harness = Harness(door)
    driver = None

    def fail(why: str) -> NoReturn:
        stderr.warn(why)
        if not driver or frame["event"] != "close":
            harness.send(frames.done(f"failed: {why}"))
        door.exit()

    if not door.words:
        fail("usage: casper surface <tool>")
    name, caller = door.words[0], Caller.current()
    frame = harness.next()
    try:
        asked = caller.recall(slot("surface", name))  # what the call that asked for this surface left
        spawner = wiring.harness(magi.SURFACES.get(name) or asked.get("harness", ""))
        settings = Settings(asked.get("settings"), asked.get("profile", ""), spawner)
        runner = wiring.open_runner(lambda result: fail(result["said"]), asked.get("cwd"), caller, settings)
        driver = Driver(runner, name, harness.wonder, _open_terminal)
        while frame["event"] != "close":
            harness.send(reply := driver.reply(frame))
            if reply["event"] == "done":
                door.exit()
            frame = harness.next()
        driver.reply(frame)
    except (Refusal, Failure) as error:
        fail(str(error))
    except Exception as error:
        fail(f"casper failed: {error!r}")
    door.exit()


def _open_terminal(call: Call, declared: dict[str, Any], rows: int, cols: int) -> Surface:
    from casper_shell.terminals.view import View  # a surface that Lua draws does without it

    return View(call, declared, rows, cols)
