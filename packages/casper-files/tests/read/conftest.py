import pytest

from casper_core.call import Call


@pytest.fixture
def call(tmp_path, monkeypatch):
    """A call whose directory is `tmp_path`."""
    for variable in ("HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path))
    return Call(str(tmp_path))
