"""Writing to a stderr that may be a pipe which nobody reads."""

import os

_PIPE_BUF = 4096
_patience = 0.5


def warn(text: str) -> None:
    write(f"casper: {text}\n".encode(errors="replace"))


def write(data: bytes) -> None:
    """Drop what does not fit, rather than hang the call."""
    import select

    global _patience
    try:
        for start in range(0, len(data), _PIPE_BUF):
            if not select.select([], [2], [], _patience)[1]:
                _patience = 0
                return
            os.write(2, data[start : start + _PIPE_BUF])
    except OSError:
        pass
