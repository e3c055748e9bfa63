"""The pytest plugin. Every run of pytest imports it, so the rest of the package waits until a fixture is used."""

from __future__ import annotations

import os
import shutil
from contextlib import ExitStack, asynccontextmanager
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Callable, Generator, Iterator
    from contextlib import AbstractAsyncContextManager

    from ._async import AsyncProgram
    from ._connection import Argv
    from ._program import Program
    from ._session import Session

# What tells a program about the terminal that the tests were started from, or about its user's taste in colour.
_OF_THE_TERMINAL = (
    "TERM", "TERM_*", "TERMCAP", "TERMINAL_EMULATOR", "LC_TERMINAL*", "LINES", "COLUMNS", "WINDOWID", "SSH_TTY",
    "COLORTERM", "COLORFGBG", "NO_COLOR", "FORCE_COLOR", "CLICOLOR*", "PY_COLORS", "PYTHON_COLORS", "TTY_COMPATIBLE",
    "TMUX", "TMUX_PANE", "STY", "ZELLIJ*", "NVIM", "VIM_TERMINAL", "INSIDE_EMACS", "XTERM_*", "VTE_VERSION", "WT_*",
    "ALACRITTY_*", "GHOSTTY_*", "GNOME_TERMINAL_*", "ITERM_*", "KITTY_*", "KONSOLE_*", "TILIX_ID", "WEZTERM_*",
)  # fmt: skip


class _Programs:
    """Those that one test has started, each with its recording."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.recordings: dict[Session, Path] = {}
        self.closing = ExitStack()
        self._numbers = count(1)
        self.failed = False

    def spawn(self, argv: Argv, **options: Any) -> Program:
        from ._program import spawn

        options = self._completed(options)
        program = self.closing.enter_context(spawn(argv, **{"background": True, **options}))
        self.recordings[program] = Path(options["record"]).absolute()
        return program

    @asynccontextmanager
    async def aspawn(self, argv: Argv, **options: Any) -> AsyncIterator[AsyncProgram]:
        from ._async import aspawn

        options = self._completed(options)
        async with aspawn(argv, **options) as program:
            self.recordings[program] = Path(options["record"]).absolute()
            yield program

    def _completed(self, options: dict[str, Any]) -> dict[str, Any]:
        env = os.environ if options.get("env") is None else options["env"]
        record = options.get("record") or self.directory / f"{next(self._numbers)}.cast"
        return {name.lower(): env[name] for name in ("TERM", "COLORTERM") if name in env} | options | {"record": record}

    def keep(self) -> Iterator[tuple[str, str]]:
        """Write a picture of each screen. Gives a section of the report for each."""
        self.failed = True
        for number, (program, recording) in enumerate(self.recordings.items(), 1):
            snapshot, picture = program.snapshot(), self.directory / f"{number}.svg"
            try:
                picture.write_text(snapshot.svg(), encoding="utf-8")
                where = str(picture)
            except OSError as error:  # raised from a hook, it would end the whole run
                where = f"not written: {error}"
            yield f"Screen {number}", f"{snapshot.text()}\n\npicture:   {where}\nrecording: {recording}"


_PROGRAMS = pytest.StashKey[_Programs]()


@pytest.fixture
def _screen_variables() -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):  # so that `env=os.environ | …` is free of them too
            if any(fnmatchcase(name, pattern) for pattern in _OF_THE_TERMINAL):
                patch.delenv(name)
        yield


@pytest.fixture(autouse=True)
def _screen_variables_first(request: pytest.FixtureRequest) -> None:
    """Or a variable that one of the test's own fixtures has set would go too."""
    if "_screen_variables" in request.fixturenames:
        request.getfixturevalue("_screen_variables")


@pytest.fixture
def _screen_programs(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory, _screen_variables: None
) -> Iterator[_Programs]:
    programs = request.node.stash[_PROGRAMS] = _Programs(tmp_path_factory.mktemp("screens"))
    with programs.closing:
        yield programs


@pytest.fixture
def spawn(_screen_programs: _Programs) -> Callable[..., Program]:
    """casper_screen.spawn, reading in the background. Its programs end with the test.

    If the test fails, an SVG of each screen and an asciicast are kept, and the report says where.
    """
    return _screen_programs.spawn


@pytest.fixture
def aspawn(_screen_programs: _Programs) -> Callable[..., AbstractAsyncContextManager[AsyncProgram]]:
    """casper_screen.aspawn, for `async with`. A failure keeps what it does under `spawn`."""
    return _screen_programs.aspawn


@pytest.fixture
def screen_snapshot(request: pytest.FixtureRequest) -> object:
    """syrupy's `snapshot`, for comparing a screen with its styles: `program.match_snapshot(screen_snapshot)`."""
    try:
        from .syrupy import ScreenExtension
    except ModuleNotFoundError:
        pytest.fail("screen_snapshot needs syrupy: install it with `pip install syrupy`", pytrace=False)
    return request.getfixturevalue("snapshot").use_extension(ScreenExtension)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if programs := item.stash.get(_PROGRAMS, None):
        if report.failed and not programs.failed:
            report.sections += programs.keep()
        if report.when == "teardown":
            del item.stash[_PROGRAMS]
            if not programs.failed:
                shutil.rmtree(programs.directory, ignore_errors=True)
