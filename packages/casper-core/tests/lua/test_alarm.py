import time

import pytest

from casper_core.call import Call
from casper_core.lua import alarm
from casper_core.lua.interpreter import Interpreter, Limits
from casper_core.lua.primitives import PRIMITIVES
from casper_core.manifest import Primitive


def burn(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        pass


def test_a_primitives_time_is_not_charged_to_lua_even_if_no_sample_fell_in_it(monkeypatch):
    monkeypatch.setattr(alarm, "_GRACE_SECONDS", 0)
    timer = alarm.Timer(0.05, lambda: 600)
    assert not timer.overdue()
    timer.pause()
    burn(0.1)
    timer.resume()
    assert not timer.overdue()
    burn(0.1)
    assert "processor time" in timer.overdue()


@pytest.fixture
def interpreter(tmp_path):
    return Interpreter(PRIMITIVES, Call(str(tmp_path)))


def test_nor_is_it_charged_when_copying_its_result_runs_the_hook(interpreter):
    def slow():
        burn(0.3)
        return [[]] * 20_000

    chunk = interpreter.compile(b"return #(...)()", "test.lua")
    assert interpreter.run(chunk, slow, limits=Limits(0.2, 600, 1 << 30)) == 20_000


def test_the_watchdog_is_quiet_while_files_change(interpreter):
    seen = []

    def change(call):
        seen.append(interpreter.alarm.timer.overdue())
        call.will_change()
        seen.append(interpreter.alarm.timer.overdue())

    interpreter.run(interpreter.compile(b"(...)()", "test.lua"), change, limits=Limits(5, 0, 1 << 30))
    assert seen == ["did not end within 0 s", ""]


def test_a_limit_that_passes_after_a_change_is_told_apart_from_a_failure(tmp_path, monkeypatch):
    monkeypatch.setattr(alarm, "change", lambda call: call.will_change(), raising=False)
    interpreter = Interpreter(PRIMITIVES | {"change": Primitive(f"{alarm.__name__}:change")}, Call(str(tmp_path)))
    source = b"casper.change() while true do end"
    with pytest.raises(alarm.Overdue):
        interpreter.run(interpreter.compile(source, "test.lua"), limits=Limits(0.05, 600, 1 << 30))
    assert interpreter.call.changed and not interpreter.call.changing
