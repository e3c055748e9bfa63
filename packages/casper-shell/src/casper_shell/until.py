"""An `until` pattern, which cannot take long however it is written."""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.system.deadline import Deadline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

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

    def found_in(self, text: str, ignored: Sequence[tuple[int, int]] = ()) -> bool:
        """Whether there is a match in `text` that does not lie wholly within one of the `ignored` spans."""
        if not self._regex and not ignored:
            return self._source in text
        import re

        with Deadline(_SEARCH_SECONDS):  # `(a+)+$` takes for ever on a long row of a's that ends otherwise
            matches = re.finditer(self._regex or re.escape(self._source), text)
            return any(not any(start <= m.start() and m.end() <= end for start, end in ignored) for m in matches)
        raise Failure(f"`until` took over {_SEARCH_SECONDS} s to match; use a pattern without nested repetition")
