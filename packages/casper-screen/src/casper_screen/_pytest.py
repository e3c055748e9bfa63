"""The pytest plugin. Every run of pytest imports it, so the rest of the package waits until a fixture is used."""

from __future__ import annotations

import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from collections.abc import Callable, Generator, Iterator

    from ._connection import Argv
    from ._program import Program


class _Programs:
    """Those that one test has started, each with its recording."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.recordings: dict[Program, Path] = {}
        self.failed = False

    def spawn(self, argv: Argv, **options: Any) -> Program:
        from ._program import spawn

        if options.get("record") is None:
            options["record"] = self.directory / f"{len(self.recordings) + 1}.cast"
        program = spawn(argv, **{"background": True, **options})
        self.recordings[program] = Path(options["record"]).absolute()
        return program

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
def spawn(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., Program]]:
    """casper_screen.spawn, reading in the background. Its programs end with the test.

    If the test fails, an SVG of each screen and an asciicast are kept, and the report says where.
    """
    programs = request.node.stash[_PROGRAMS] = _Programs(tmp_path_factory.mktemp("screens"))
    yield programs.spawn
    with ExitStack() as closing:
        for program in programs.recordings:
            closing.callback(program.close)


@pytest.fixture
def screen_snapshot(request: pytest.FixtureRequest) -> object:
    """syrupy's `snapshot`, for comparing a screen with its styles: `assert program == screen_snapshot`."""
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
