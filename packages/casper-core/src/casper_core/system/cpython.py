"""CPython's private names. No other module of casper uses one.

Each stands in for a public module that is slow to import, and gives way to that module where it is missing.
"""

from __future__ import annotations

__all__ = ["signal"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    try:
        import _signal as signal  # `signal` imports enum
    except ImportError:
        import signal
