import os
import shutil

import pytest

from casper_core.call import Call
from casper_files.search import matcher


@pytest.fixture
def project(tmp_path, monkeypatch):
    for variable in ("HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def write(project):
    def write(files):
        for path, content in files.items():
            (project / path).parent.mkdir(parents=True, exist_ok=True)
            (project / path).write_bytes(content if isinstance(content, bytes) else content.encode())

    return write


@pytest.fixture
def program():
    def program(name):
        if not (found := shutil.which(name)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return found

    return program


@pytest.fixture
def both(project, program, monkeypatch):
    """Runs a search with ripgrep and without, and gives the answer on which they must agree."""
    program("rg")

    def both(search, *args, cwd=project, **options):
        with monkeypatch.context() as patch:
            patch.setattr(matcher, "START_SECONDS", 0)  # or it would be started only for a slow search
            answer = search(Call(str(cwd)), *args, **options)
        with monkeypatch.context() as patch:
            patch.setenv("PATH", "")
            built_in = search(Call(str(cwd)), *args, **options)
        assert built_in == answer, (args, options)
        return answer

    return both
