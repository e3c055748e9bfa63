import os

import pytest

from casper_core.call import Call
from casper_core.errors import Failure
from casper_core.process.spawning import spawn
from casper_core.settings import Settings


@pytest.fixture(params=["posix_spawn", "fork"], autouse=True)
def _either_way(request, monkeypatch, tmp_path):
    def unavailable(*args, **options):
        raise NotImplementedError

    monkeypatch.chdir(tmp_path)
    if request.param == "fork":
        monkeypatch.setattr(os, "posix_spawn", unavailable)


def test_a_program_has_its_own_session_files_and_default_signals(tmp_path):
    files = [(os.POSIX_SPAWN_OPEN, 1, "out", os.O_WRONLY | os.O_CREAT, 0o600), (os.POSIX_SPAWN_DUP2, 1, 2)]
    script = "cut -d' ' -f6 /proc/$$/stat; echo $X >&2; kill -PIPE $$"
    pid = spawn(Call("/"), ["sh", "-c", script], {"X": "x", "PATH": os.environ["PATH"]}, str(tmp_path), files)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -13
    assert (tmp_path / "out").read_text() == f"{pid}\nx\n"


def test_what_cannot_start_is_named(tmp_path):
    (tmp_path / "junk").write_bytes(b"\0\0")
    (tmp_path / "junk").chmod(0o755)
    with pytest.raises(Failure, match=r"junk.*Exec format error"):
        spawn(Call("/"), ["./junk"], {}, str(tmp_path), [])


def test_nothing_starts_in_a_jail_that_cannot_be_had(tmp_path):
    with pytest.raises(Failure, match="CASPER_JAIL is `yes`"):
        spawn(Call(str(tmp_path), Settings(profile="yes")), ["true"], os.environ, str(tmp_path), [])
