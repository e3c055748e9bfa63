"""A call, from the words after `run` or from the object on stdin."""

from __future__ import annotations

from casper_core.errors import Refusal
from casper_core.system import jsontext

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_EARLY_TRIES = 4


class Request:
    """A call as it was sent, with its arguments not yet checked."""

    def __init__(self, tool: str, args: object, cwd: str | None = None, answered: str | None = None) -> None:
        self.tool = tool
        self.args = args
        self.cwd = cwd
        self.answered = answered
        self.follow = False  # whether the harness wants a command's output as it comes


def from_words(tool: str, words: list[str]) -> Request:
    args: dict[str, str] = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not equals or not name:
            raise Refusal(f"that is not a call: `{word}` is not name=value")
        if args.setdefault(name, value) != value:
            raise Refusal(f"that is not a call: `{name}` is given twice; send a list as JSON text")
    return Request(tool, args)


def from_stream(tool: str | None, chunks: Iterable[bytes]) -> Request:
    data = bytearray()
    tries = 0
    for chunk in chunks:
        data += chunk
        # A whole object is enough, even from a harness that forgets to close stdin.
        if tries < _EARLY_TRIES and chunk.rstrip().endswith(b"}"):
            tries += 1
            try:
                return _from_object(tool, jsontext.loads_request(bytes(data)))
            except ValueError:
                continue
    if not data.strip():
        if tool:
            return Request(tool, {})
        raise Refusal('that is not a call: stdin is empty; send {"tool":…,"args":{…}}, or run `casper run <tool>`')
    try:
        return _from_object(tool, jsontext.loads_request(bytes(data)))
    except ValueError as error:
        raise Refusal(f"that is not a call: {error}") from None


def _from_object(named: str | None, given: object) -> Request:
    if not isinstance(given, dict):
        raise Refusal("that is not a call: it must be a JSON object")
    if named and "tool" not in given and not _is_envelope(given):
        return Request(named, given)
    for field in ("tool", "cwd", "answered"):
        if not isinstance(given.get(field), (str, type(None))):
            raise Refusal(f"that is not a call: `{field}` must be text")
    tool, cwd = given.get("tool") or named, given.get("cwd")
    if not tool:
        raise Refusal("that is not a call: it names no `tool`")
    if named and tool != named:
        raise Refusal(f"that is not a call: the command line names `{named}`, and the object names `{tool}`")
    if cwd and any(
        character == "\0" or "\ud800" <= character < "\udc80" or "\udcff" < character < "\ue000" for character in cwd
    ):
        raise Refusal("that is not a call: `cwd` is not a path")
    request = Request(tool, given.get("args"), cwd, given.get("answered"))
    request.follow = given.get("follow") is True
    return request


def _is_envelope(given: dict[str, object]) -> bool:
    """Whether `given` wraps the arguments, as `{"args": {"path": "a"}}` does. `{"args": ["-l"]}` is the arguments."""
    if isinstance(given.get("args"), dict):
        return True
    return not given.get("args") and given.keys() <= {"args", "cwd", "answered"}
