"""Keeping signals from ending the process half way through a change."""

from __future__ import annotations

import os

from casper_core.system.cpython import signal

# Those that end nothing, those that cannot be caught, and faults, after which there is no going on.
_NOT_HELD = "CHLD CONT URG WINCH TSTP TTIN TTOU KILL STOP SEGV BUS FPE ILL TRAP SYS"


def ending_signals() -> set[int]:
    """Every signal that would end the process, and that it can outlive by catching."""
    return set[int](signal.valid_signals()) - {getattr(signal, f"SIG{name}") for name in _NOT_HELD.split()}


class HeldSignals:
    """A `with` block in which signals only join `received`. They take effect when it ends.

    They are caught and not blocked, since the kernel would hand a blocked one to another thread. Each is also
    `passed_to` that process, which then finishes its change or takes it back.
    """

    def __init__(self, passed_to: int = 0) -> None:
        self._passed_to = passed_to
        self.received: list[int] = []

    def __enter__(self) -> HeldSignals:
        self._handlers = {}
        for number in ending_signals():
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                try:
                    self._handlers[number] = signal.signal(number, self.catch)
                except ValueError:  # off the main thread, as while declarations load
                    break
                except OSError:  # one that is reserved, as by a debugger
                    pass
        return self

    def catch(self, number: int, _frame: object) -> None:
        self.received.append(number)
        if self._passed_to:
            os.kill(self._passed_to, number)

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        for received in self.received:
            os.kill(os.getpid(), received)
