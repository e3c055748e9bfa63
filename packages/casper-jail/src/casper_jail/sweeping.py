"""Removing the private tmp of a project that is no longer worked on."""

import os
import time

from casper_core.system import storage
from casper_jail.paths import private_tmps

IDLE_DAYS = 30


def remove_idle_tmps() -> None:
    """Remove those that casper named itself; a harness looks after its own."""
    for name in storage.names(private_tmps()):
        path = f"{private_tmps()}/{name}"
        try:
            idle = time.time() - os.lstat(path).st_mtime
        except OSError:
            continue
        if name.startswith("project-") and idle > IDLE_DAYS * 86_400:
            import shutil

            shutil.rmtree(path, ignore_errors=True)  # which follows no link, even one that is swapped in meanwhile
