"""Which server a file has, and where that is installed."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from casper_code.languages import language_of
from casper_core.process.programs import find_program
from casper_core.settings import count, table


class Server(NamedTuple):
    """How one family of languages is served."""

    name: str
    languages: Mapping[str, str]  # the protocol's name for each, by the ending of its files
    commands: Sequence[Sequence[str]] = ()  # the first that starts is used
    install: str = ""
    markers: Sequence[str] = ()  # files at the root of a project
    options: Mapping[str, Any] | None = None
    seconds: int = 60  # for all that one call asks
    embedded: tuple[str, ...] = ()  # the endings of files that hold such code, and that it cannot read


def _languages(**endings: str) -> dict[str, str]:
    return {ending: language for language, listed in endings.items() for ending in listed.split()}


_BUILT_IN = (
    Server(
        "python",
        _languages(python=".py .pyi .pyw"),
        [["ty", "server"]],
        "install ty beside casper",
        ["pyproject.toml", "ty.toml", "setup.py", "setup.cfg", "manage.py"],
        embedded=(".ipynb", ".pyx"),
    ),
    Server(
        "typescript",
        _languages(typescript=".ts .mts .cts", typescriptreact=".tsx", javascript=".js .mjs .cjs")
        | _languages(javascriptreact=".jsx"),
        [["tsc", "--lsp", "--stdio"], ["tsgo", "--lsp", "--stdio"], ["typescript-language-server", "--stdio"]],
        "install TypeScript 7 (`npm install -D typescript`), or typescript-language-server beside an older one",
        ["package.json"],
        # The second is for a process that would answer from one file while the project loads.
        {"disableAutomaticTypingAcquisition": True, "tsserver": {"useSyntaxServer": "never"}},
        embedded=(".vue", ".svelte", ".astro", ".mdx"),
    ),
    Server(
        "go",
        _languages(go=".go"),
        [["gopls"]],
        "install gopls (`go install golang.org/x/tools/gopls@latest`)",
        ["go.work", "go.mod"],
        {"pullDiagnostics": True},
    ),
    Server(
        "rust",
        _languages(rust=".rs"),
        [["rust-analyzer"]],
        "install rust-analyzer (`rustup component add rust-analyzer rust-src`)",
        ["Cargo.toml"],
        {"checkOnSave": False, "cachePriming": {"enable": False}},  # cargo would judge the disk, not what it is sent
        180,
    ),
    Server(
        "c",
        _languages(c=".c .h", cpp=".cc .cpp .cxx .hh .hpp .hxx"),
        [["clangd", "--background-index=false", "--limit-references=0", "--use-dirty-headers", "--log=error"]],
        "install clangd",
        ["compile_commands.json", "compile_flags.txt", ".clangd"],
    ),
)
UNSERVED = "install one, and name it in the setting `language_servers`"
_FORM = 'takes {command = {PROGRAM, …}, files = {".ext", …}} or false for each language, and `options` and `seconds`'


def checked(value: object) -> dict[str, Any]:
    """The check of the setting `language_servers`."""
    for name, entry in table(value).items():
        if entry is False:
            continue
        needed = set() if any(server.name == name for server in _BUILT_IN) else {"command", "files"}
        if not isinstance(entry, dict) or not needed <= entry.keys() <= {"command", "files", "options", "seconds"}:
            raise ValueError(f"{_FORM}, which `{name}` does not fit")
        for words in (entry[key] for key in ("command", "files") if key in entry):
            if not (isinstance(words, list) and words and all(isinstance(w, str) and "\0" not in w for w in words)):
                raise ValueError(f"{_FORM}; `{name}` has something else for a list of words")
        if not all(ending[:1] == "." and ending[1:].isalnum() for ending in entry.get("files", ())):
            raise ValueError(f'has `files` for `{name}` that are not endings such as ".kt"')
        try:
            count(entry.get("seconds", 1)), table(entry.get("options", {}))
        except ValueError:
            raise ValueError(
                f"takes a table for `options` and a whole number for `seconds`, as `{name}` does not"
            ) from None
    return table(value)


def servers(setting: Mapping[str, Any]) -> list[Server]:
    """The user's servers, and then the rest of ours."""
    ours, theirs = {server.name: server for server in _BUILT_IN}, []
    for name, entry in setting.items():
        server = ours.pop(name, None) or Server(name, {})
        if entry is False:
            server = server._replace(commands=(), install="the setting `language_servers` turns it off")
        elif "command" in entry:
            install = f"install {entry['command'][0]}, which the setting `language_servers` names"
            server = server._replace(commands=[entry["command"]], install=install, options=None)
        if entry and "files" in entry:
            server = server._replace(languages={end.lower(): server.languages.get(end, name) for end in entry["files"]})
        theirs.append(server._replace(**{key: entry[key] for key in ("options", "seconds") if entry and key in entry}))
    return [*theirs, *ours.values()]


def ending_of(path: str, text: str = "") -> str:
    """A file's suffix, or the one that its `#!` line stands for."""
    shebang = {"python": ".py", "javascript": ".js"}
    return os.path.splitext(path)[1].lower() or shebang.get(language_of(path, text) or "", "")


def server_of(known: Sequence[Server], path: str, text: str = "") -> Server | None:
    ending = ending_of(path, text)
    return next((server for server in known if ending in server.languages), None)


def directories(path: str, top: str) -> list[str]:
    """Those that hold the file `path`, from the nearest up to `top`."""
    found = []
    while (path := os.path.dirname(path)).startswith(top.rstrip("/") + "/") and path != top:
        found.append(path)
    return [*found, top]


def root_of(server: Server, around: list[str]) -> str:
    """The outermost of the directories `around` a file that is a project in its language, so that all users are in."""
    marked = [path for path in around if any(os.path.exists(f"{path}/{marker}") for marker in server.markers)]
    return (marked or around)[-1]


def environment_of(around: list[str]) -> str | None:
    """The nearest virtual environment."""
    candidates = (f"{path}/{name}" for path in around for name in (".venv", "venv", "env", ".env"))
    return next((path for path in candidates if os.path.isfile(f"{path}/pyvenv.cfg")), None)


def installed(server: Server, around: list[str]) -> Iterator[list[str]]:
    """The server's commands that exist, each with its program in full: the project's own, and then those on PATH."""
    own = ":".join(f"{path}/node_modules/.bin" for path in around)
    seen = set()
    for path in (own, None):
        for name, *arguments in server.commands:
            program = _our_ty() if name == "ty" else None
            if (program := program or find_program(os.path.expanduser(name), path)) and program not in seen:
                seen.add(program)
                yield [os.path.abspath(program), *arguments]


def _our_ty() -> str | None:
    """The ty that was installed with casper, whose directory need not be on PATH."""
    try:
        from ty import find_ty_bin

        return find_ty_bin()
    except (ImportError, FileNotFoundError):
        return None
