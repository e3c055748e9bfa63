"""The painter for source code, with roles for its syntax."""

from __future__ import annotations

from pygments.token import Comment, Generic, Keyword, Literal, Name, Number, Operator, String

from casper_core.paint.lexers import lexer_for, lexer_name
from casper_core.paint.spans import paint
from casper_core.system.deadline import Deadline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pygments.token import _TokenType

    from casper_core.paint.spans import Run
    from casper_core.paint.types import Painted

_SECONDS = 1.5
_ROLES = {
    Comment: "comment",
    Comment.Preproc: "keyword",
    Comment.PreprocFile: "string",
    Keyword: "keyword",
    Keyword.Type: "type",
    Operator.Word: "keyword",
    String: "string",
    Number: "number",
    Literal.Date: "number",
    Name.Builtin: "func",
    Name.Builtin.Pseudo: "keyword",
    Name.Class: "type",
    Name.Exception: "type",
    Name.Decorator: "func",
    Name.Function: "func",
    Name.Tag: "keyword",
    Name.Attribute: "type",
    Generic.Heading: "title",
    Generic.Subheading: "title",
    Generic.Inserted: "added",
    Generic.Deleted: "removed",
    Generic.Prompt: "marker",
    Generic.Error: "error",
}


def code(text: str, path: str = "") -> Painted:
    """`text` painted in the language that `path` suggests. Text in a language that is not known is plain."""
    return paint(text, lambda kept: _runs(kept, path))


def _runs(text: str, path: str) -> list[Run]:
    """The lexer's runs. What it does not get through, because it is slow, breaks or alters the text, is plain."""
    runs: list[Run] = []
    if name := lexer_name(path, text):
        lexed = text if text.endswith("\n") else text + "\n"  # lexers count on it
        roles = dict(_ROLES)
        position = 0
        try:
            lexer = lexer_for(name, lexed)
            with Deadline(_SECONDS):
                for _, token, piece in lexer.get_tokens_unprocessed(lexed):
                    if not lexed.startswith(piece, position):
                        break
                    runs.append((roles.get(token) or roles.setdefault(token, _role(token)), piece))
                    position += len(piece)
        except Exception:
            pass
    return [*runs, ("text", text[sum(len(piece) for _, piece in runs) :])]


def _role(token: _TokenType) -> str:
    return next((_ROLES[kind] for kind in reversed(token.split()) if kind in _ROLES), "text")
