"""Whether a job has run at all between two moments. One that has not cannot have changed a file."""

from __future__ import annotations

import os

from casper_jail import leases

_MOST_THREADS = 400


def fingerprint(keeper: str) -> str:
    """Something that changes whenever a process beneath `keeper` runs. Nothing if one is running, or it is not known.

    `keeper` is as `leases.this_process` gave it.
    """
    namespace, _, pid = keeper.rpartition(" ")
    if namespace != leases.this_process().rpartition(" ")[0]:
        return ""
    seen: list[str] = []
    processes = [pid]
    try:
        for process in processes:  # which grows by their children
            for thread in os.listdir(f"/proc/{process}/task"):
                processes += _text(f"/proc/{process}/task/{thread}/children").split()
                if process == pid:
                    continue
                status = _text(f"/proc/{process}/task/{thread}/status")
                if "\nState:\tR" in status or len(seen) == _MOST_THREADS:
                    return ""
                seen.append(thread + status[status.rindex("\nvoluntary_ctxt_switches") :])
    except (OSError, ValueError):
        return ""
    return leases.key(" ".join(seen)) if seen else ""


def _text(path: str) -> str:
    with open(path, "rb") as file:
        return file.read().decode("latin-1")
