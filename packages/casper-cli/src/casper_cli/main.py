"""The entry point of `casper`: it runs one verb, and turns every outcome into a reply."""

from __future__ import annotations

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


def main() -> NoReturn:
    if sys.getfilesystemencoding() != "utf-8":  # the wire is UTF-8 whatever the locale, so paths must be too
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Start-up makes many objects and no garbage, so the first collection can wait.
    gc.set_threshold(50_000)

    from casper_cli.importer import BytecodeImporter
    from casper_core.system.cpython import signal

    sys.meta_path.insert(0, BytecodeImporter())
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # a parent that ignores it would lose us every exit status

    from casper_cli.door import Door
    from casper_cli.verbs import MODULES, UNLISTED, VERBS
    from casper_core.errors import Failure, Refusal

    name, *words = sys.argv[1:] or ["help"]
    door = Door(name, words)
    try:
        if name in ("help", "-h", "--help", "--version") or words in (["-h"], ["--help"]):
            from casper_cli.usage import usage

            door.print(usage(name))
            door.exit()
        verb = UNLISTED.get(name, name)
        if verb not in VERBS:
            raise Refusal(f"no such call: {name}")
        door.answer(__import__("casper_cli." + MODULES.get(verb, f"verbs.{verb}"), fromlist=["main"]).main(door))
    except (Refusal, Failure) as error:
        door.refuse(str(error))
    except Exception as error:
        if sys.flags.dev_mode:
            sys.excepthook(type(error), error, error.__traceback__)
            os._exit(1)
        door.refuse(f"casper failed: {type(error).__name__}: {error}")
