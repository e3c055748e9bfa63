import sys

import pytest

from casper_core.call import Call
from casper_core.errors import Failure
from casper_core.lua import bytecode
from casper_core.lua.interpreter import Interpreter
from casper_core.lua.primitives import PRIMITIVES


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(bytecode, "_DIRECTORY", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    (tmp_path / "cache").mkdir()
    return tmp_path / "cache"


def run(source, path="/a/b/t.lua"):
    interpreter = Interpreter(PRIMITIVES, Call("/"))
    return interpreter.run(interpreter.compile(source, path, cache=True))


def test_an_entry_serves_only_the_very_file_that_it_was_made_from(cache):
    assert run(b"return 1") == 1
    made = (cache / "b-t.luac").stat().st_ino
    assert run(b"return 1") == 1 and (cache / "b-t.luac").stat().st_ino == made
    assert (run(b"return 2"), run(b"return 22"), run(b"return 2")) == (2, 22, 2)
    for path in ("/a/b/t.lua", "/a/b/t.lua", "/c/b/t.lua"):
        with pytest.raises(Failure, match=f"^{path}:2: no"):
            run(b"\nerror('no')", path)


def test_without_a_usable_entry_the_source_is_compiled(cache):
    run(b"return 1")
    for entry in cache.iterdir():
        entry.write_bytes(entry.read_bytes()[:-20])
    assert run(b"return 1") == 1
    cache.rename(cache.with_name("gone"))
    assert run(b"return 1") == 1


def test_a_file_of_bytecode_is_never_run(cache):
    run(b"return 1")
    code = bytecode.recall("/a/b/t.lua", b"return 1")
    with pytest.raises(Failure, match="binary chunk"):
        run(code)
