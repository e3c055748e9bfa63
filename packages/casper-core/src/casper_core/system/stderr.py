"""Writing to a stderr that may be a pipe which nobody reads."""

import os

_PIPE_BUF = 4096
_wait_seconds = 0.5  # for a full pipe; zero once it has been waited for in vain


def warn(text: str) -> None:
    write(f"casper: {text}\n".encode(errors="replace"))


def write(data: bytes) -> None:
    """Write `data` without its escape sequences, and drop what does not fit rather than hang the call."""
    import select

    from casper_core.system.escapes import harmless

    global _wait_seconds
    data = harmless(data.decode(errors="replace")).encode()  # a project's text must not drive the person's terminal
    try:
        for start in range(0, len(data), _PIPE_BUF):
            if not select.select([], [2], [], _wait_seconds)[1]:
                _wait_seconds = 0
                return
            os.write(2, data[start : start + _PIPE_BUF])
    except OSError:
        pass
