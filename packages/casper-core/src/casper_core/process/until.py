"""An `until` pattern, which cannot take long however it is written."""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.system.deadline import Deadline

_SEARCH_SECONDS = 2
_SPECIAL = frozenset(".^$*+?{}[]\\|()")


class Pattern:
    """What a call waits to see in a program's output: plain text such as `ready`, or a regular expression."""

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
        with Deadline(_SEARCH_SECONDS):  # `(a+)+$` takes for ever on a long row of a's that ends otherwise
            return bool(self._regex.search(text))
        raise Failure(f"`until` took over {_SEARCH_SECONDS} s to match; use a pattern without nested repetition")
