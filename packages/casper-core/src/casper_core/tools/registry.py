"""The tools that a list of declaration files declares."""

from __future__ import annotations

from casper_core.errors import Failure
from casper_core.lua.alarm import Stuck
from casper_core.lua.binding import lua54
from casper_core.lua.interpreter import LOADING, Interpreter
from casper_core.settings import nearest
from casper_core.system.text import clean, to_bytes
from casper_core.tools.schema import card_schema, verbatim_schema

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from casper_core.call import Call
    from casper_core.manifest import Primitive
    from casper_core.tools.layers import File
    from casper_core.tools.wire import Card

NEEDS = ("read", "write", "run", "reach")


class Tool:
    """One declared tool. `spec` is the declaration's own entries, still as Lua values."""

    def __init__(self, name: str, file: File, spec: dict[bytes, Any], interpreter: Interpreter) -> None:
        self.name = name
        self.file = file
        self.hidden = bool(spec.get(b"hidden"))
        self.strict = bool(file.strict if spec.get(b"strict") is None else spec[b"strict"])
        self.verbatim = bool(spec.get(b"verbatim"))
        self.run, self.surface, self.screen = (spec.get(key) for key in (b"run", b"surface", b"screen"))
        self.needs_a_person = bool(self.surface or self.screen) and not spec.get(b"headless")
        needs = spec.get(b"needs") or None
        self.declared_needs = needs.decode(errors="replace") if isinstance(needs, bytes) else needs
        # A word that the harness does not know would lose the whole listing, and no word would skip its prompt.
        self.needs = self.declared_needs if self.declared_needs in (None, *NEEDS) else "run"
        self.read_only = self.needs == "read" or bool(spec.get(b"read_only"))
        self.interpreter = interpreter
        self._spec = spec

    def schema(self) -> dict[str, Any]:
        try:
            parameters = self.interpreter.values.from_lua(self._spec.get(b"parameters"))
            return verbatim_schema(parameters) if self.verbatim else card_schema(parameters)
        except ValueError as error:
            raise Failure(f"{self.file.path}: the schema of `{self.name}` is not JSON: {error}") from None

    def _for_listing(self, field: bytes) -> object:
        """A field's value, which may be given as a function."""
        interpreter, value = self.interpreter, self._spec.get(field)
        if lua54.lua_type(value) != "function":
            return value
        return interpreter.alarm.aside(lambda: interpreter.run(value, limits=LOADING)) or False

    def is_listed(self) -> bool:
        """Whether its declaration finds it of use to this caller."""
        return self._for_listing(b"listed") is not False

    def card(self) -> Card:
        description = self._for_listing(b"description")
        text = description.decode(errors="replace") if isinstance(description, bytes) else ""
        card: Card = {"name": clean(self.name), "description": text, "parameters": self.schema()}
        if self.needs:
            card["needs"] = self.needs
        if self._spec.get(b"deferred"):
            card["deferred"] = True
        return card


class Registry:
    """The declaration files, run in one interpreter, and the tools that they declare."""

    def __init__(self, files: list[File], primitives: Mapping[str, Primitive], call: Call) -> None:
        self.files = files
        self._primitives = primitives
        self._current = self._printed = 0
        self._start(call)

    def drop(self, file: File, why: str) -> None:
        """Do without a file whose Lua is stuck. Every `Tool` that was found before now is void."""
        file.exclude("broken", why)
        self._start(self.interpreter.call)

    def _start(self, call: Call) -> None:
        # A file that fails may have changed anything, so the others start again in a new interpreter without it.
        while True:
            self.interpreter = Interpreter(self._primitives, call)
            try:
                self.interpreter.alarm.aside(self._load)
                return
            except (Failure, Stuck) as error:
                self.files[self._current].exclude("broken", str(error))

    def _load(self) -> None:
        interpreter = self.interpreter
        set_loading = interpreter.prelude[b"set_loading"]
        for index, file in enumerate(self.files):
            if file.state == "fallback" and self.files[index - 1].state == "broken":
                file.load()
            if file.state != "loaded":
                continue
            try:
                chunk = interpreter.compile(file.source, file.path, cache=file.cached)
            except Failure as error:
                file.exclude("broken", str(error))
                continue
            interpreter.muted = index < self._printed
            self._current, self._printed = index, max(self._printed, index + 1)
            set_loading(index)
            interpreter.run(chunk, limits=LOADING)
        interpreter.muted = False
        set_loading(None)

    def declare_later(self, name: str | None = None) -> None:
        """Run what `casper.later` put off: all of it for a listing, or what may declare the tool `name`."""
        prelude = self.interpreter.prelude
        for each in list(prelude[b"later"].values()):
            if name is None or (to_bytes(name).startswith(each[b"prefix"]) and not self.find(name)):
                prelude[b"set_loading"](each[b"file"], True)
                try:
                    self.interpreter.run(each[b"declare"], name)
                except Failure as error:
                    self.files[each[b"file"]].why = str(error)
                finally:
                    prelude[b"set_loading"](None)

    def find(self, name: str) -> Tool | None:
        entry = self.interpreter.prelude[b"declared"][to_bytes(name)]
        return entry and self._tool(name, entry)

    def tools(self) -> list[Tool]:
        """Every tool, in the order of their last declaration."""
        entries = sorted(self.interpreter.prelude[b"declared"].items(), key=lambda item: item[1][b"order"])
        return [self._tool(name.decode(errors="surrogateescape"), entry) for name, entry in entries]

    def unknown_fields(self, name: str) -> dict[str, str | None]:
        """The fields of a declaration that mean nothing to casper, such as `descripton`, with what may be meant."""
        known = [field.decode() for field in self.interpreter.prelude[b"fields"].values()]
        fields = self.interpreter.prelude[b"declared"][to_bytes(name)][b"unknown"].values()
        return {field: nearest(field, known) for field in sorted(each.decode(errors="replace") for each in fields)}

    def rejections(self) -> list[tuple[File, str]]:
        """Declarations that were left out of files that loaded."""
        rejected = self.interpreter.prelude[b"rejected"].values()
        return [(self.files[entry[b"file"]], self.interpreter.with_full_path(entry[b"why"])) for entry in rejected]

    def warnings(self) -> list[str]:
        """Why each file or declaration was left out."""
        return [file.why for file in self.files if file.why] + [why for _, why in self.rejections()]

    def _tool(self, name: str, entry: Any) -> Tool:
        return Tool(name, self.files[entry[b"file"]], dict(entry[b"spec"].items()), self.interpreter)
