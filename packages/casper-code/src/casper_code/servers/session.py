"""The questions of the Language Server Protocol, about a project's documents."""

import time
from collections.abc import Iterable, Sequence
from types import TracebackType
from typing import Any, Self
from urllib.parse import quote, unquote

from casper_code.servers import catalogue
from casper_code.servers.catalogue import Server
from casper_code.servers.connection import Connection, Ended, Message, ServerFailure
from casper_code.servers.documents import Document, Place
from casper_code.servers.project import Project

_CAPABILITIES = {
    "textDocument": {
        "diagnostic": {},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "publishDiagnostics": {},
        "rename": {},
    },
    "workspace": {"workspaceEdit": {"documentChanges": True}},
    "window": {"workDoneProgress": True},
    "experimental": {"serverStatusNotification": True},
}
_QUIET_SECONDS = 0.5  # after which a server that publishes its findings in stages is taken to have finished
_MALFORMED = (KeyError, IndexError, TypeError, AttributeError)


class Session:
    """`server`, started for the project that the file `near` is in, with `documents` open. It is a `with` block.

    Opening them is what makes most servers look at a file, and lets all read one that is not UTF-8.
    """

    def __init__(self, project: Project, server: Server, near: str, documents: Iterable[Document]) -> None:
        self.server = server
        self.documents = {document.path: document for document in documents}
        self._project = project
        self._around = catalogue.directories(near, project.top)
        self._connection: Connection | None = None
        self._version = 1
        self.name = server.name

    def __enter__(self) -> Self:
        try:
            self._start()
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._stop()
        if isinstance(error, _MALFORMED):
            raise ServerFailure(
                f"{self.name} gave an answer that the protocol does not allow ({error!r:.80})"
            ) from error

    @property
    def connection(self) -> Connection:
        assert self._connection
        return self._connection

    def offers(self, feature: str) -> bool:
        return self._capabilities.get(f"{feature}Provider") not in (None, False)

    def replace(self, documents: Iterable[Document]) -> None:
        """Have the server take these texts for the files, in place of what it was given or finds on the disk."""
        known, changed = set(self.documents), {document.path: document for document in documents}
        self.documents |= changed
        if not self.offers("diagnostic"):  # only those that are asked for diagnostics must see all of a change at once
            self._stop()
            self._start()
            return
        self._version += 1
        for path, document in changed.items():
            if path not in known:
                self._open(document)
                continue
            version = {"uri": uri_of(path), "version": self._version}
            change = {"textDocument": version, "contentChanges": [{"text": document.text}]}
            self.connection.tell("textDocument/didChange", change)

    def ask(self, method: str, about: Sequence[Place | str], lenient: bool = False, **more: object) -> list[Any]:
        """The result for each of the places or paths. An error is a failure or, if `lenient`, None."""
        responses = self.connection.ask(f"textDocument/{method}", [self._params(each) | more for each in about])
        for response in responses:
            if "error" in response and not lenient:
                raise ServerFailure(f"{self.name} says: {_brief(response['error']['message'])}")
        return [response.get("result") for response in responses]

    def references(self, places: Sequence[Place]) -> list[Message]:
        """The locations of all that refers to any of the definitions at `places`, and of those."""
        results = self.ask("references", places, context={"includeDeclaration": True})
        return [location for result in results for location in result or ()]

    def with_declarations(self, places: list[Place]) -> list[Place]:
        """The definitions at `places`, and their prototypes. clangd may take one in a header for another function."""
        found = self.targets("declaration", places) if self.offers("declaration") else []
        return [*places, *sorted({place for each in found for place in each if place[0] in self.documents} - {*places})]

    def targets(self, method: str, places: Sequence[Place]) -> list[set[Place]]:
        """Where `definition`, `declaration` or `implementation` leads from each place."""
        results = self.ask(method, places, lenient=True)
        return [{*map(self.place_of, [found] if isinstance(found, dict) else found or ())} for found in results]

    def place_of(self, location: Message) -> Place:
        """Where a location starts. In a file that is not open, its line stands for the offset."""
        path = self.path_of(location.get("uri") or location["targetUri"])
        start = (location.get("range") or location["targetSelectionRange"])["start"]
        return path, self.documents[path].offset(start) if path in self.documents else int(start["line"])

    def path_of(self, uri: str) -> str:
        path = unquote(uri.removeprefix("file://"), errors="surrogateescape")
        return path if path in self.documents or not path.startswith("/") else self._project.real(path)

    def diagnostics(self, paths: Sequence[str]) -> list[list[Message]]:
        """What the server finds wrong in each of these open files."""
        reports = self.ask("diagnostic", paths, lenient=not self.offers("diagnostic"))
        if None not in reports:
            return [report["items"] for report in reports]
        while not self._published.keys() >= set(paths):
            self.connection.listen()
        while (left := self._published_at + _QUIET_SECONDS - time.monotonic()) > 0:
            self.connection.listen(left)
        return [self._published[path] for path in paths]

    def _params(self, about: Place | str) -> Message:
        if isinstance(about, str):
            return {"textDocument": {"uri": uri_of(about)}}
        return self._params(about[0]) | {"position": self.documents[about[0]].position(about[1])}

    def _start(self) -> None:
        self._busy: set[object] = set()  # the work that it has announced and not finished
        self._published: dict[str, list[Message]] = {}
        self._published_at = 0.0
        failures = []
        for argv in catalogue.installed(self.server, self._around):
            try:
                self._initialize(argv)
                break
            except Ended as ended:  # as TypeScript 6 does, and rustup's stand-in for what is not installed
                self._stop()
                failures.append(f" ({ended})")
        else:
            raise ServerFailure(f"no language server for {self.server.name}{''.join(failures)}: {self.server.install}")
        for document in self.documents.values():
            self._open(document)
        if not self.offers("diagnostic"):  # it may answer from the files that it has got to, so wait for each
            self.ask("documentSymbol", list(self.documents), lenient=True)
        while self._busy:
            self.connection.listen()

    def _initialize(self, argv: list[str]) -> None:
        project, server = self._project, self.server
        root = catalogue.root_of(server, self._around)
        environment = catalogue.environment_of(self._around)
        env = {"VIRTUAL_ENV": environment} if environment else {}
        self._connection = Connection(project.call, argv, project.top, root, env, server.seconds, self._heard)
        self.name = self._connection.name
        params = {
            "processId": None,
            "rootUri": uri_of(root),
            "workspaceFolders": [{"uri": uri_of(root), "name": root.rpartition("/")[2]}],
            "capabilities": _CAPABILITIES,
            "initializationOptions": server.options or {},
        }
        [response] = self.connection.ask("initialize", [params])
        if "error" in response:
            raise Ended(f"{self.name} says: {_brief(response['error']['message'])}")
        self._capabilities: Message = response["result"]["capabilities"]
        if self.name == "rust-analyzer":  # it answers, with nothing, before it says that it is loading
            self._busy.add("status")
        self.connection.tell("initialized", {})

    def _open(self, document: Document) -> None:
        language = self.server.languages.get(catalogue.ending_of(document.path, document.text), self.server.name)
        opened = {"uri": uri_of(document.path), "languageId": language, "version": self._version, "text": document.text}
        self.connection.tell("textDocument/didOpen", {"textDocument": opened})

    def _stop(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def _heard(self, method: str, params: Any) -> object:
        if method == "workspace/configuration":
            return [None] * len(params["items"])
        if method == "textDocument/publishDiagnostics":
            self._published[self.path_of(params["uri"])] = params["diagnostics"]
            self._published_at = time.monotonic()
        elif method == "$/progress" and params["value"].get("kind") in ("begin", "end"):
            (self._busy.add if params["value"]["kind"] == "begin" else self._busy.discard)(params["token"])
        elif method == "experimental/serverStatus":
            (self._busy.discard if params["quiescent"] else self._busy.add)("status")
            if params["quiescent"] and params["health"] != "ok":  # as when it cannot fetch a dependency
                self._project.call.note(f"({self.name} may miss things: {_brief(params.get('message'))})")
        return None


def _brief(message: object) -> str:
    return " ".join(str(message).split())[:300]


def uri_of(path: str) -> str:
    return f"file://{quote(path, errors='surrogateescape')}"
