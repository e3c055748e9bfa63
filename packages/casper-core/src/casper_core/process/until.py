"""An `until` pattern, which cannot take long however it is written."""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.system.cpython import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

_SEARCH_SECONDS = 2
_SPECIAL = frozenset(".^$*+?{}[]\\|()")


class Pattern:
    def __init__(self, source: str) -> None:
        self._source = source
        self._regex = None
        if not _SPECIAL.isdisjoint(source):  # plain text is the usual case, and need not wait for `re`
            import re

            try:
                self._regex = re.compile(source, re.MULTILINE)
            except (re.error, OverflowError, RecursionError) as error:
                raise Failure(f"`until` is not a regular expression: {error}; put \\ before a literal sign") from None

    def found_in(self, text: str) -> bool:
        if not self._regex:
            return self._source in text
        before = signal.signal(signal.SIGVTALRM, _too_slow)
        signal.setitimer(signal.ITIMER_VIRTUAL, _SEARCH_SECONDS)
        try:
            return bool(self._regex.search(text))
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, before)


def _too_slow(number: int, frame: object) -> NoReturn:
    raise Failure(f"`until` took over {_SEARCH_SECONDS} s to match; use a pattern without nested repetition")
