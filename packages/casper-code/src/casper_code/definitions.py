"""The definitions in a text, from its syntax tree."""

from __future__ import annotations

import re
from bisect import bisect_left
from itertools import accumulate

from casper_code import grammars
from casper_code.isolation import isolated
from casper_code.languages import language_of, source_of
from casper_code.rules import rules_for
from casper_code.rules.common import DECLARATION, FUNCTION, TYPE, VARIABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from tree_sitter import Node

    from casper_code.rules.common import Definition, Found, Rules, Structure


FILE_SECONDS = 4
_SIGNATURE_WIDTH = 240
_FIRST_LINE_WIDTH = 80
_COMMENTS = {"comment", "line_comment", "block_comment"}
_DECORATORS = {"decorator", "attribute_item", "attribute_list", "annotation", "marker_annotation"}
_ASIDES = _COMMENTS | _DECORATORS
_OPENS_BODY = re.compile(rb"\{(?<!\$\{)|=>")  # not the `${` of a template
_MAY_HOLD_ASIDE = re.compile(rb"[#/@]|\[[^\]]|--")


def structures(texts: Mapping[str, str]) -> dict[str, Structure | None]:
    """The structure of each text by its path, which has an outline. It is None where the parser did not finish."""
    files = [(language_of(path, text) or "", text) for path, text in texts.items()]
    for language in {language for language, _ in files}:
        grammars.parser(language)  # loaded once, for all the forks
        if language != "markdown":
            rules_for(language)
    found = isolated(lambda file: structure(file[0], source_of(file[1])), files, FILE_SECONDS)
    return dict(zip(texts, found, strict=True))


def structure(language: str, source: bytes) -> Structure:
    if language == "markdown":
        from casper_code.markdown import sections

        return {"definitions": sections(source), "error": None}
    reader, rules = _Reader(source), rules_for(language)
    prepared = rules.prepare(source)
    root = grammars.parse(language, prepared)
    reader.read(root, rules)
    if root.has_error and (repaired := rules.repair(prepared)) != prepared:
        first_try, reader = reader, _Reader(source)
        root = grammars.parse(language, repaired)
        reader.read(root, rules)
        reader.recover(first_try.definitions, repaired)
    reader.fill_namespaces()
    error = reader.line_at(grammars.first_error(root).start_byte) if root.has_error else None
    return {"definitions": reader.definitions, "error": error}


class _Reader:
    """Collects the definitions of one tree. Lines come from byte offsets, which a repaired text shares."""

    def __init__(self, source: bytes) -> None:
        self.definitions: list[Definition] = []
        self._source = source
        self._line_ends = list(accumulate(len(line) + 1 for line in source.split(b"\n")))
        # The first line of each comment or decorator that starts a line, and whether it is a comment, by its last line.
        self._asides: dict[int, tuple[int, bool]] = {}

    def line_at(self, offset: int) -> int:
        return bisect_left(self._line_ends, offset + 1) + 1

    def read(self, root: Node, rules: Rules) -> None:
        # A node, the wrapper that it fills (or itself), the definition around it, and whether that is a function.
        stack: list[tuple[Node, Node, int | None, bool]] = [(root, root, None, False)]
        while stack:
            node, outer, parent, local = stack.pop()
            kind = node.type
            if kind in _ASIDES:
                self._note_aside(node)
                continue
            found = rules.by_type[kind](node) if kind in rules.by_type else None
            if found and found.names[0] and not (local and found.role == VARIABLE):
                self._add(found, outer, parent)
                parent, node = len(self.definitions) - 1, found.inside or node
                local = found.role == FUNCTION or (local and found.role != TYPE)
            elif kind in rules.closures:
                local = True
            if kind in rules.opaque and not node.has_error:
                continue
            if not node.named_child_count:
                continue
            if local and rules.braces and not _OPENS_BODY.search(self._source, node.start_byte, node.end_byte):
                continue
            children = node.named_children
            wrapped = _only_content(children) if kind in rules.wrappers and not found else None
            for child in reversed(children):
                stack.append((child, outer if child is wrapped else child, parent, local))

    def recover(self, earlier: list[Definition], repaired: bytes) -> None:
        """Add those of an `earlier` reading that lie in text which a repair left out, such as an `#else`."""
        lost = [found for found in earlier if not repaired[found["start"] : found["end"]].strip()]
        if not lost:
            return
        self.definitions = sorted(self.definitions + lost, key=lambda found: (found["start"], -found["end"]))
        around: list[int] = []
        for index, found in enumerate(self.definitions):
            while around and self.definitions[around[-1]]["end"] <= found["start"]:
                around.pop()
            found["parent"] = around[-1] if around else None
            around.append(index)

    def fill_namespaces(self) -> None:
        """Put beneath each `namespace Shop;`, of C# or PHP, all that follows it."""
        space = None
        for index, found in enumerate(self.definitions):
            if found["signature"].startswith("namespace ") and self._source.endswith(b";", 0, found["end"]):
                space = index if found["parent"] is None and found["role"] == TYPE else space
            elif space is not None and found["parent"] is None:
                found["parent"] = space
                self.definitions[space]["end"], self.definitions[space]["last"] = found["end"], found["last"]

    def _note_aside(self, node: Node) -> None:
        first = self.line_at(node.start_byte)
        line_start = self._line_ends[first - 2] if first > 1 else 0
        last = self.line_at(node.end_byte - 1)
        before = self._source[max(line_start, node.start_byte - 200) : node.start_byte]
        after = self._source[node.end_byte : min(self._line_ends[last - 1], node.end_byte + 200)].strip()
        alone = not before.strip() and (not after or after.startswith((b"//", b"#", b"@")))
        if alone and not self._source.startswith(b"#!", node.start_byte):
            self._asides[last] = first, node.type in _COMMENTS

    def _add(self, found: Found, node: Node, parent: int | None) -> None:
        top = first = self.line_at(node.start_byte)
        while above := self._asides.get(top - 1):
            top, is_comment = above
            first = first if is_comment else top
        end = _end_of_code(node)
        self.definitions.append({
            "names": found.names, "role": found.role, "signature": self._signature(found, node), "parent": parent,
            "top": top, "first": first, "last": self.line_at(end - 1), "start": node.start_byte, "end": end,
        })  # fmt: skip

    def _signature(self, found: Found, node: Node) -> str:
        """All before the body, on one line, without comments and decorators. With no body, the first line."""
        start, end = node.start_byte, found.body.start_byte if found.body else node.end_byte
        pieces = []
        if _MAY_HOLD_ASIDE.search(self._source, start, end):
            for aside in _asides_before(node, end):
                pieces.append(self._source[start : aside.start_byte])
                start = aside.end_byte
        header = b" ".join([*pieces, self._source[start : min(end, start + 4000)]]).decode(errors="replace").strip()
        width = _SIGNATURE_WIDTH
        if not found.body and found.role != DECLARATION:
            header, width = header.partition("\n")[0], _FIRST_LINE_WIDTH if found.role == VARIABLE else width
        header = " ".join(header.split()).replace("( ", "(").replace(", )", ")").replace(" )", ")")
        header = _clipped(header.removesuffix("=>").rstrip(" :;,={([\\"), width)
        name = found.names[0]
        # A `typedef struct {` has its name at the end.
        return header if found.body or name.rpartition(".")[2] in header else f"{header} … {name[:width]}"


def _only_content(children: list[Node]) -> Node | None:
    """The last of a wrapper's children, unless there are others of its kind, as in `let a = 1, b = 2`."""
    if len(children) == 1:
        return children[0]
    kinds = [child.type for child in children]
    last = next((child for child in reversed(children) if child.type not in _COMMENTS), None)
    return last if last and kinds.count(last.type) == 1 else None


def _end_of_code(node: Node) -> int:
    """Where a node's last token ends. A Python block takes in the comments that follow it."""
    while child := next((child for child in reversed(node.children) if _is_code(child)), None):
        if child.end_byte < node.end_byte and not node.children[-1].is_extra and not node.children[-1].is_missing:
            break  # the node ends in text of its own, as a string may
        node = child
    return node.end_byte


def _is_code(node: Node) -> bool:
    return node.end_byte > node.start_byte and (node.is_error or not node.is_extra)


def _asides_before(node: Node, end: int) -> Iterator[Node]:
    """The comments and decorators in `node`, up to `end` or to as much code as a signature could show."""
    stack, shown = [node], 0
    while stack and shown < _SIGNATURE_WIDTH and (node := stack.pop()).start_byte < end:
        if node.type in _ASIDES:
            yield node
        else:
            shown += 1
            stack += reversed(node.named_children)


def _clipped(line: str, width: int) -> str:
    return line if len(line) <= width else line[: width - 1] + "…"
