"""Which files a change can have broken.

In Python and C only an import leads from one file to another, and its text shows where to. Elsewhere a configuration
file may lead anywhere, so every file counts. Too many files cost time; too few would hide an error.
"""

import os
import re
from collections.abc import Iterator

from casper_code.servers.documents import Document

_INCLUDE = re.compile(r'#\s*include\s*["<](?:[^">\n]*/)?([^">\n]*)')
_GAP = r"(?:[ \t]|\\\n)*+"
_IMPORT = re.compile(rf"\b(?:from{_GAP}(\.*){_GAP}([\w.]*){_GAP})?import\b{_GAP}(\((?:#.*|[^)])*|(?:\\\n|.)*)")
_MOST_NAMED = 20


def users(language: str, changed: list[str], documents: list[Document]) -> list[Document]:
    """Those of `documents` that are at the `changed` paths or may depend on one, the nearest first."""
    documents = sorted(documents, key=lambda each: (each.path not in changed, each.path))
    if language not in ("c", "python"):
        stems = {*map(module_name, changed[:_MOST_NAMED])}
        return sorted(documents, key=lambda each: each.path not in changed and not any(s in each.text for s in stems))
    importers: dict[str, list[str]] = {}
    for document in documents:
        for name in set(_INCLUDE.findall(document.text) if language == "c" else _modules(document)):
            importers.setdefault(name, []).append(document.path)
    reached, seen = list(changed), set(changed)
    for path in reached:  # which grows
        for name in _names(path, language):
            reached += (more := [user for user in importers.pop(name, ()) if user not in seen])
            seen.update(more)
    by_path = {document.path: document for document in documents}
    return [by_path[path] for path in reached if path in by_path]


def module_name(path: str) -> str:
    """The word by which other files import this one."""
    directory, name = os.path.split(path)
    stem = name.partition(".")[0]
    return os.path.basename(directory) if stem in ("__init__", "index", "mod") or name.endswith(".go") else stem


def _names(path: str, language: str) -> list[str]:
    """All that an import of `path` may spell, wherever the search path starts: `c`, `b/c`, `a/b/c` and `/a/b/c`."""
    if language == "python":
        path = os.path.splitext(path)[0].removesuffix("/__init__")
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _modules(document: Document) -> Iterator[str]:
    """The modules that a Python file may import, and the packages around them, with `/` for the dots."""
    yield from ("builtins", "__builtins__")
    for dots, module, names in _IMPORT.findall(document.text):
        start = document.path.split("/")[: -len(dots)] if dots else []
        for name in re.findall(r"[\w.]+|\*", names):
            parts = [*start, *filter(None, f"{module}.{name}".split("."))]
            yield from ("/".join(parts[:end]) for end in range(max(len(start), 1), len(parts) + 1))
