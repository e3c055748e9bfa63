"""Reading while the caller does something else: in a thread, and in an event loop."""

import asyncio
import gc
import os
import re
import threading
from pathlib import Path

import pytest

from casper_screen import WaitError, aspawn, spawn

# More than a pty holds, and then a query that must be answered.
NEEDS_A_READER = ["bash", "-c", r"seq 50000; printf '\033[6n'; read -rsd R; touch done; echo end; read; exit 3"]
STUBBORN = ["sh", "-c", "trap '' HUP; echo ready; exec sleep 300"]


def running(pid):
    return Path(f"/proc/{pid}").exists()


def test_a_thread_keeps_reading_and_leaves_nothing_behind(eventually):
    before = os.listdir("/proc/self/fd"), threading.enumerate()
    with spawn(NEEDS_A_READER, background=True) as program:
        eventually(Path("done").exists, 60)
        assert program.expect("50000").before.split() == [str(n) for n in range(1, 50000)]
        program.press("enter")
        assert eventually(lambda: program.status) == 3
    with spawn(["cat"], background=True):
        pass
    assert (os.listdir("/proc/self/fd"), threading.enumerate()) == before


def test_the_screen_can_be_used_while_the_thread_draws_a_flood():
    with spawn(["yes", "\x1b[31mab\x1b[m"], background=True, scrollback=50) as program:
        program.wait_for("ab")
        for size in range(20, 50):
            program.resize(size, size)
            assert set(program.snapshot(scrollback=True).lines()) <= {"ab", "a", ""}
        program.press("ctrl+c")
        assert program.wait(60) < 0


def test_a_program_can_be_closed_in_the_middle_of_a_wait():
    with spawn(["yes"], background=True) as program, pytest.raises(WaitError, match="exited"):
        program.wait_until(lambda screen: screen.find("y") and program.close())


def test_the_thread_does_not_keep_a_dropped_program_alive():
    pid = spawn(["cat"], background=True).pid
    assert not running(pid)


def test_a_program_can_be_collected_on_its_own_thread(eventually):
    gc.disable()
    try:
        program = spawn(["sh", "-c", "while :; do echo; sleep 0.01; done"], background=True)
        pid, program.cycle = program.pid, program
        program.terminal.feed = lambda _: bytes(gc.collect() * 0)
        del program
        eventually(lambda: not running(pid))
    finally:
        gc.enable()


def test_the_loop_keeps_reading_and_every_wait_can_be_awaited():
    async def main():
        async with aspawn(NEEDS_A_READER) as program, asyncio.timeout(60):
            while not Path("done").exists():
                await asyncio.sleep(0.01)
            assert (await program.expect(["nothing", "end"])).index == 1
            assert (await program.wait_for(re.compile("e.d")))[0] == "end"
            await program.wait_gone("nothing")
            await program.wait_quiet(0.01)
            assert await program.wait_until(lambda screen: screen.find("end")) == program.find("end")
            with pytest.raises(WaitError, match="did not ask for the mouse"):
                await program.click_on("end", timeout=0.01)
            program.press("enter")
            assert await asyncio.gather(program.wait(None), program.wait(None)) == [3, 3]

    asyncio.run(main())


def test_a_cancelled_program_leaves_nothing_to_hang_the_next():
    pids = []

    async def run(argv):
        async with aspawn(argv) as program:
            pids.append(program.pid)
            await program.wait(None)
            return program.text()

    async def main():
        before = os.listdir("/proc/self/fd")
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(run(["sleep", "300"]), 0.1)
        assert not running(pids[0]) and os.listdir("/proc/self/fd") == before
        assert await asyncio.wait_for(run(["echo", "hi"]), 30) == "hi"

    asyncio.run(main())


def test_being_cancelled_while_closing_still_ends_the_program():
    async def run(started):
        async with aspawn(STUBBORN) as program:
            await program.expect("ready")
            started.set_result(program.pid)

    async def main():
        started = asyncio.get_running_loop().create_future()
        task = asyncio.create_task(run(started))
        pid = await started
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        return pid

    assert not running(asyncio.run(main()))


def test_a_cancelled_wait_loses_no_output():
    async def main():
        async with aspawn(["sh", "-c", "stty -echo; echo one; read x; echo two"]) as program:
            await program.wait_for("one")
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(program.expect("two"), 0.05)
            program.press("enter")
            assert (await program.expect("two")).before == "one\n"

    asyncio.run(main())


def test_closing_ends_the_waits_of_other_tasks():
    async def main():
        async with aspawn(STUBBORN) as program:
            await program.expect("ready")
            waiting = asyncio.create_task(program.expect("never", timeout=None))
        with pytest.raises(WaitError, match="without 'never'"):
            await waiting

    asyncio.run(main())


def test_input_after_esc_is_held_back_in_order_without_blocking_the_loop():
    async def main():
        async with aspawn(["sh", "-c", r"stty raw -echo; printf '\033[?1000hgo'; head -c 17 > got"]) as program:
            await program.click_on("go")
            program.press("esc", "a", "esc")
            program.send(b"b")
            program.type("c")
            assert program.status is None
            await program.wait()

    asyncio.run(main())
    assert Path("got").read_bytes() == b"\x1b[M !!\x1b[M#!!\x1ba\x1bbc"
