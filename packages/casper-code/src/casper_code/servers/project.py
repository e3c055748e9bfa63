"""The files that one call is about."""

import os
from functools import cache

from casper_code.languages import BY_ENDING, DATA
from casper_code.servers import catalogue
from casper_code.servers.catalogue import Server
from casper_code.servers.documents import Document
from casper_core.call import Call
from casper_jail.repository import work_tree


class Project:
    """`texts`, which are by the paths that Lua read them at, as `documents` by real path."""

    def __init__(self, call: Call, texts: dict[str, str]) -> None:
        self.call = call
        self.top = top_of(call)
        self._cwd = os.path.realpath(call.cwd)
        self._real_directory = cache(os.path.realpath)
        self._servers = catalogue.servers(call.settings.values.get("language_servers", {}))
        self.documents = {document.path: document for document in map(self.document, texts, texts.values())}

    def document(self, path: str, text: str) -> Document:
        real = self.real(path)
        return Document(real, self.name(real), text)

    def real(self, path: str) -> str:
        directory, name = os.path.split(self.call.absolute(path))
        path = os.path.normpath(os.path.join(self._real_directory(directory), name))
        return os.path.realpath(path) if os.path.islink(path) else path

    def name(self, path: str) -> str:
        """The real path `path`, as a reply spells it."""
        if path.startswith(self._cwd + "/"):
            return path[len(self._cwd) + 1 :]
        return os.path.relpath(path, self._cwd) if path.startswith(self.top + "/") else path

    def server_of(self, document: Document) -> Server | None:
        return catalogue.server_of(self._servers, document.path, document.text)

    def served_by(self, server: Server) -> list[Document]:
        return [document for document in self.documents.values() if self.server_of(document) is server]


def top_of(call: Call) -> str:
    """The project's directory: the whole work tree, as far as the jail and the harness let a call go."""
    cwd = os.path.realpath(call.cwd)
    if call.settings.literal_paths:
        return cwd
    return call.policy.top if call.policy and call.policy.work_tree else cwd if call.policy else work_tree(cwd)


def top(call: Call) -> str:
    """The primitive `code.project`: the project's directory, from the call's."""
    return os.path.relpath(top_of(call), os.path.realpath(call.cwd))


def endings(call: Call, paths: list[str] | None = None) -> list[str]:
    """The primitive `code.endings`: those of all source files, or of the files that share a server with `paths`."""
    servers = catalogue.servers(call.settings.values.get("language_servers", {}))
    wanted = servers if paths is None else [catalogue.server_of(servers, path) for path in paths]
    others = [ending for ending, language in BY_ENDING.items() if language not in (*DATA, "markdown", "bash")]
    served = {ending for server in wanted if server for ending in server.languages}
    return sorted(served.union(others) if paths is None else served)
