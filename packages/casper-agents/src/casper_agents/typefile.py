"""A custom type: a Markdown file whose body is the prompt, under optional YAML front matter."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from casper_agents.recipe import THINKING, split_names, tool_names
from casper_core.errors import Failure
from casper_core.system import encodings
from casper_core.system.text import clean

_FRONT_MATTER = re.compile(r"\s*---[ \t]*(?=\n|\Z)")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Broken(Exception):
    """A fault in a type's file, with its line."""

    def __init__(self, line: int, why: str) -> None:
        super().__init__(f"{line}: {why}")


def load(path: str, data: bytes | str) -> dict[str, Any]:
    """The type in a file's bytes, or, as `broken`, why there is none. `data` is text if the file could not be read."""
    found = {"name": Path(path).stem, "path": path}
    if isinstance(data, str):
        return found | {"broken": f"{path}: {data}"}
    try:
        text = clean(encodings.decode(data))
        if "\0" in text:
            raise Broken(1, "it is not text")
        return found | parse(text)
    except Broken as error:
        return found | {"broken": f"{path}:{error}"}


def parse(text: str) -> dict[str, Any]:
    text = re.sub(r"\r+\n|\r", "\n", text).lstrip("\ufeff")
    if not text.strip():
        raise Broken(1, "it is empty")
    if not (opening := _FRONT_MATTER.match(text)):
        return {"prompt": text.strip()}
    first = opening[0].count("\n") + 1
    if not (closing := _CLOSING.search(text, opening.end())):
        raise Broken(first, "the front matter has no closing `---`")
    return _fields(text[opening.end() : closing.start()], first) | {"prompt": text[closing.end() :].strip()}


def _fields(source: str, first: int) -> dict[str, Any]:
    """The front matter's fields. Nodes are read, not values: they know their lines, and `off` is still a word."""
    try:
        root = yaml.compose(source, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        # A quote or bracket that is never closed is noticed only later, so its own line is the one to name.
        opened = error.context and "block" not in error.context
        mark = (opened and error.context_mark) or error.problem_mark
        why = f"not YAML: {error.problem}; put quotes around a value that holds `: ` or starts with a symbol"
        raise Broken(first + (mark.line if mark else 0), why) from None
    except yaml.reader.ReaderError as error:
        raise Broken(first + source.count("\n", 0, error.position), "YAML takes no control characters") from None
    except RecursionError:
        raise Broken(first, "the front matter is nested too deeply") from None
    if root is None:
        return {}
    if not isinstance(root, yaml.MappingNode):
        raise Broken(first + root.start_mark.line, "the front matter must be lines of `name: value`")
    fields = {}
    for key, node in root.value:
        try:
            if not (name := _field_name(_text(key))):
                continue
            if name in fields:
                raise Failure("it is given twice")
            # `tools:` with nothing after it must not come to mean all of them.
            fields[name] = None if node.tag.endswith(":null") and name != "tools" else _READERS[name](node)
        except Failure as error:
            raise Broken(first + key.start_mark.line, f"`{key.value}`: {error}") from None
    return {name: value for name, value in fields.items() if value is not None}


def _field_name(key: str) -> str | None:
    """The field that `key` spells (`maxTurns` is `max_turns`), or None for another program's, such as `color`.

    One that may have been meant to hold an agent back, such as `disallowedTools` or `max_turn`, is refused.
    """
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|[- ]", "_", key.strip()).lower()
    if name in _READERS:
        return name
    alike = ["tools"] if "tool" in name else difflib.get_close_matches(name, _READERS, 1, 0.8)
    if alike and name != "mode":
        raise Failure(f"there is no such field; use `{alike[0]}`")
    return None


def _text(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise Failure("it takes one value, not a list or a table")
    return str(node.value).strip()


def _flag(node: yaml.Node) -> bool:
    if (flag := _FLAGS.get(_text(node).lower())) is None:
        raise Failure(f"it takes true or false, not `{node.value}`")
    return flag


def _word(node: yaml.Node, choices: tuple[str, ...]) -> str:
    if (word := _text(node).lower()) not in choices:
        raise Failure(f"it takes one of {', '.join(choices)}, not `{node.value}`")
    return word


def _turns(node: yaml.Node) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", _text(node)):
        raise Failure(f"it takes a whole number, not `{node.value}`")
    return int(node.value)


def _selection(node: yaml.Node) -> bool | list[str]:
    """A choice of names: True for `all`, none for `none`, and two for `read, grep`."""
    if isinstance(node, yaml.SequenceNode):
        return split_names([_text(item) for item in node.value])
    word = _text(node).lower()
    flag = (_FLAGS | {"all": True, "*": True, "none": False, "null": False, "~": False}).get(word)
    return split_names([_text(node)]) if flag is None else flag or []


def _tools(node: yaml.Node) -> list[str] | None:
    names = _selection(node)
    return tool_names(names) if isinstance(names, list) else None


def _resources(node: yaml.Node) -> bool | list[str]:
    names = _selection(node)
    for name in names if isinstance(names, list) else ():
        if name.startswith((".", "/", "~")):
            raise Failure(f"it takes the names of what is installed, never a path such as `{name}`")
    return names


_READERS: dict[str, Callable[[yaml.Node], object]] = {
    "description": lambda node: " ".join(_text(node).split()),
    "tools": _tools,
    "model": lambda node: None if _text(node).lower() in ("", "inherit") else _text(node),
    "thinking": lambda node: "off" if _FLAGS.get(_text(node).lower()) is False else _word(node, THINKING),
    "max_turns": _turns,
    "extensions": _resources,
    "skills": _resources,
    "isolated": _flag,
    "isolation": lambda node: _word(node, ("worktree", "none")),
    "inherit_context": _flag,
    "run_in_background": _flag,
    "prompt_mode": lambda node: _word(node, ("replace", "append")),
    "enabled": _flag,
}
