"""An `until` pattern, which cannot take long however it is written."""

from __future__ import annotations

import _signal

from casper_core.errors import Failure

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
        before = _signal.signal(_signal.SIGVTALRM, _too_slow)
        _signal.setitimer(_signal.ITIMER_VIRTUAL, _SEARCH_SECONDS)
        try:
            return bool(self._regex.search(text))
        finally:
            _signal.setitimer(_signal.ITIMER_VIRTUAL, 0)
            _signal.signal(_signal.SIGVTALRM, before)


def _too_slow(number: int, frame: object) -> NoReturn:
    raise Failure(f"`until` took over {_SEARCH_SECONDS} s to match; use a pattern without nested repetition")
