"""The one glob matcher. `*`, `?` and `[a-z]` stay within a name, `**` crosses directories, `{a,b}` is either."""

from __future__ import annotations

from casper_core.errors import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_MOST_ALTERNATIVES = 1000
_MOST_CHARACTERS = 4096


class Glob:
    """A glob, for paths relative to where the search starts. With no slash it is a name at any depth; `!` negates."""

    def __init__(self, text: str) -> None:
        negated = text.startswith("!")
        if len(text) > _MOST_CHARACTERS:
            raise Failure(f"the glob is longer than {_MOST_CHARACTERS} characters; use a wildcard or several calls")
        alternatives = [_parts(each) for each in _expand(tokenize(text.removeprefix("!")))]
        self.matches: Callable[[str], object]
        self.endings: tuple[str, ...] = ()  # if they are all that it asks for: (".c", ".h") for `*.{c,h}`
        if not negated and all(map(_is_ending, alternatives)):  # most are, and `re` is slow to import
            self.endings = tuple("".join(name[1:]) for _, name in alternatives)
            self.matches = lambda path: path.endswith(self.endings)
        else:
            from casper_files.search.glob.regex import matcher

            self.matches = matcher(alternatives, negated)

        # How deep a walk need go, if there is a bound: 2 for `src/*.py`.
        bounded = not negated and not any(["**"] in parts for parts in alternatives)
        self.depth = max(map(len, alternatives)) if bounded else None


def split_fixed(text: str) -> tuple[str, str]:
    """The literal directories that a glob starts with, and the rest: `src/a/*.py` gives `src/a/` and `./*.py`."""
    wild = min((text.index(mark) for mark in "*?[{\\" if mark in text), default=len(text))
    end = 0 if text.startswith("!") else text.rfind("/", 0, wild) + 1
    return (text[:end], "./" + (text[end:] or "**")) if end else ("", text)


def tokenize(text: str) -> list[str]:
    """The tokens of a glob. Each is a run of stars, a `[set]`, an escaped character or a plain one."""
    tokens, start = [], 0
    while start < len(text):
        end = start + 1
        if text[start] == "\\":
            end += 1
        elif text[start] == "*":
            end = len(text) - len(text[start:].lstrip("*"))
        elif text[start] == "[":
            first_member = end + 1 if text.startswith(("!", "^"), end) else end
            close = text.find("]", first_member + 1)  # the first member may itself be a bracket, as in `[]a]`
            end = close + 1 if close > 0 and "/" not in text[start:close] else end
        tokens.append(text[start:end])
        start = end
    return tokens


def _expand(tokens: list[str]) -> list[list[str]]:
    """Every alternative that the braces make. Those with no comma or no end, like `{id}`, are only text."""
    done: list[list[str]] = []
    pending = [tokens]
    while pending:
        tokens = pending.pop()
        if marks := _first_choice(tokens):
            before, after = tokens[: marks[0]], tokens[marks[-1] + 1 :]
            pending += [before + tokens[marks[i] + 1 : marks[i + 1]] + after for i in range(len(marks) - 1)]
        else:
            done.append(tokens)
        if len(done) + len(pending) > _MOST_ALTERNATIVES:
            raise Failure(f"the braces in the glob make more than {_MOST_ALTERNATIVES} choices; use a wildcard")
    return done


def _first_choice(tokens: list[str]) -> list[int]:
    """The indexes of a pair of braces and of the commas between them."""
    opened: list[list[int]] = []
    for index, token in enumerate(tokens):
        if token == "{":
            opened.append([index])
        elif token == "," and opened:
            opened[-1].append(index)
        elif token == "}" and opened and len(marks := opened.pop()) > 1:
            return [*marks, index]
    return []


def split_names(tokens: list[str]) -> list[list[str]]:
    """The tokens of each name in the path."""
    parts: list[list[str]] = [[]]
    for token in tokens:
        if token == "/":
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _parts(tokens: list[str]) -> list[list[str]]:
    parts = split_names(tokens)
    if len(parts) == 1:
        parts.insert(0, ["**"])
    elif not parts[-1]:
        parts[-1] = ["**"]
    return [part for part in parts if part not in ([], ["."])] or [[]]


def _is_ending(parts: list[list[str]]) -> bool:
    """Whether it is like `*.py`."""
    name = parts[-1]
    plain = all(len(token) == 1 and token not in "*?" for token in name[1:])
    return parts[:-1] == [["**"]] and name[:1] == ["*"] and plain
