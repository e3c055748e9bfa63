"""Commands that outlive their call."""

import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.world import alive, eventually, program


@pytest.fixture
def start(casper):
    """Starts a job. The caller is a process of the test's own, whose end takes the jobs with it."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as caller:
        casper.env["CASPER_SESSION"] = f"process:{caller.pid}"
        casper.caller = caller
        yield lambda command: re.search(r"job (\w+)", casper.said("shell", command=command, background=True))[1]


def pids_of(casper, job):
    return [int(pid) for pid in casper.said("job", id=job, until=r"\d\n").splitlines()[0].split()]


def test_a_web_server_is_started_awaited_fetched_from_and_killed(casper, start):
    casper.write("hello.txt", "served")
    server = f"{sys.executable} -m http.server --bind 127.0.0.1 0"
    said = casper.said("shell", command=server, background=True, until=r"Serving HTTP.*port \d+ ")
    job, port = re.fullmatch(r"job (\w+) started\nServing .* port (\d+) .*\(job \1 running .*", said, re.S).groups()
    fetch = f"import urllib.request as r; print(r.urlopen('http://127.0.0.1:{port}/hello.txt').read())"
    assert casper.said("shell", command=f'{sys.executable} -c "{fetch}"') == "b'served'\n"
    said = casper.said("job", id=job, until="GET", kill=True)
    assert "GET /hello.txt" in said and "Serving" not in said and f"job {job} killed" in said


def test_output_is_read_once_and_waiting_ends_with_the_job(casper, start):
    os.mkfifo(casper.cwd / "go")
    os.mkfifo(casper.cwd / "end")
    job = start(r"printf 'one\n\342\202'; read <go; printf '\254 prompt> '; read <end; exit 3")
    assert casper.said("job", id=job, until="one").startswith(f"one\n(job {job} running")
    assert "in output that was already read" in casper.said("job", id=job, until="one", wait=0.1)
    assert "already read" not in casper.said("job", id=job, until="other", wait=0.1)
    (casper.cwd / "go").write_text("\n")
    assert casper.said("job", id=job, until="prompt> $").startswith("€ prompt> \n")
    (casper.cwd / "end").write_text("\n")
    assert casper.said("job", id=job, wait=600).startswith(f"(job {job} finished (exit 3)")
    assert casper.said("job").startswith(f"job {job} finished (exit 3)")


def test_what_a_command_left_running_has_its_own_status(casper, start):
    os.mkfifo(casper.cwd / "go")
    job = re.search(r"job (\w+)", casper.said("shell", command="(read <go; exit 2) &"))[1]
    (casper.cwd / "go").write_text("\n")
    assert "finished (exit 2)" in casper.said("job", id=job, wait=60)


def test_a_server_that_does_not_come_up(casper, start):
    assert "port in use" in casper.failure("shell", command="echo port in use; exit 1", background=True, until="up")
    said = casper.said("shell", command="sleep 60", background=True, until="up", timeout=0.1)
    assert "`until` was not seen" in said and " running after " in said
    assert "not a regular expression" in casper.failure("shell", command="touch ran", background=True, until="(")
    assert "needs `background`" in casper.failure("shell", command="touch ran", until="up")
    assert not (casper.cwd / "ran").exists()
    filler = casper.said("shell", command="sleep 60", background=True, until="", cwd="", timeout=0)
    assert re.fullmatch(r"job \w+ started", filler)


@pytest.mark.parametrize("tool", ["shell", "job"])
def test_a_job_that_has_ended_is_mentioned_once(casper, start, tool):
    os.mkfifo(casper.cwd / "go")
    job, other = start("read <go; exit 3"), start("sleep 60")
    args = {"command": "echo hi; false"} if tool == "shell" else {"id": other}
    assert job not in casper.call(tool, args)["said"]
    (casper.cwd / "go").write_text("\n")
    said = eventually(lambda: job in (said := casper.call(tool, args)["said"]) and said)
    assert re.search(rf"\n\(job {job} finished \(exit 3\) after \d+ s: read <go; exit 3\)", said)
    assert said.endswith("(exit 1)") or tool == "job"
    casper.said("job", id=other, kill=True)
    assert casper.said("shell", command="true") == ""


def test_a_watcher_that_stops_with_its_stdin_is_told_of_term(casper, start):
    casper.write("watch.js", 'console.log("watching"); process.stdin.on("end", () => process.exit()).resume()')
    watcher = f"{program('node')} watch.js"
    assert "watching\n" in casper.said("job", id=start(watcher), wait=60)
    assert " running; " in casper.said("term", command=watcher, until="watching", wait=60)
    job = start("echo watching; cat >/dev/null")
    assert "stdin is empty, so run it in `term`" in eventually(lambda: casper.said("shell", command="true"))
    assert "stdin is empty" in casper.said("job", id=job)
    assert "stdin" not in casper.said("job", id=start("false"), wait=60)


def test_a_job_starts_where_the_shell_is_and_does_not_move_it(casper, start):
    casper.said("shell", command="cd /usr; export X=1")
    assert casper.said("job", id=start("echo $PWD $X; cd /"), wait=60).startswith("/usr 1\n")
    assert casper.said("pwd") == "/usr"


def test_a_flood_keeps_disk_and_memory_flat(casper, start):
    job = start("yes | head -c 200M; grep VmHWM /proc/$PPID/status")
    eventually(lambda: "finished" in casper.said("job"), 120)
    assert sum(file.stat().st_size for file in casper.runtime.rglob("*")) < 5 << 20
    said = casper.said("job", id=job)
    assert int(re.search(r"VmHWM:\s+(\d+)", said)[1]) < 40_000 and "the log is capped" in said


def test_a_bad_pattern_is_named_and_a_slow_one_is_stopped(casper, start):
    job = start(f"echo {'a' * 60}; sleep 60")
    assert "not a regular expression" in casper.failure("job", id=job, until="(")
    assert "nested repetition" in casper.failure("job", id=job, until="(a+)+b")
    assert casper.said("job", id=job).startswith("aaa")


def test_a_dead_holder_is_reported_and_its_strays_are_ended(casper, start):
    job = start("setsid sleep 60 & echo $PPID $$ $!; wait")
    holder, *pids = pids_of(casper, job)
    os.kill(holder, signal.SIGKILL)
    assert f"job {job} dead" in casper.failure("job", id=job, wait=30)
    assert not any(map(alive, pids))


def test_another_callers_id_and_a_path_are_refused(casper, start):
    job = start("sleep 60")
    assert "no such job" in casper.call("job", {"id": job, "kill": True}, env={"CASPER_SESSION": "other"})["said"]
    for name in ("../x", f"../jobs/{job}", ".", "\0"):
        assert "no such job" in casper.failure("job", id=name)
    assert "running" in casper.said("job", id=job)


def test_jobs_end_with_their_caller(casper, start):
    pids = pids_of(casper, start("trap '' TERM; setsid sleep 60 & echo $PPID $$ $!; wait"))
    casper.caller.stdin.close()
    assert eventually(lambda: not any(map(alive, pids)))


def test_a_named_callers_jobs_end_when_it_is_idle(casper):
    casper.env["CASPER_SESSION"] = "named"
    job = casper.said("shell", command="echo $PPID $$; sleep 60", background=True).split()[1]
    pids = pids_of(casper, job)
    (state,) = (casper.runtime / "casper").iterdir()
    assert eventually(lambda: os.utime(state, (0, 0)) or not any(map(alive, pids)))


def test_the_cap(casper, start):
    jobs = [start("sleep 300") for _ in range(32)]
    assert "32 jobs are running" in casper.failure("shell", command="touch ran", background=True)
    said = casper.said("shell", command="sleep 300 & echo $!")
    assert "32 jobs are running" in said and not alive(int(said.split()[0])) and not (casper.cwd / "ran").exists()
    casper.said("job", id=jobs[0], kill=True)
    assert start("true")


def test_twenty_callers_do_not_see_each_other(casper):
    def act(number):
        def call(tool, **args):
            return casper.call(tool, args, env={"CASPER_SESSION": f"caller {number}"})["said"]

        call("shell", command=f"mkdir d{number}; cd d{number}; export N={number}")
        job = call("shell", command="echo $N ${PWD##*/}", background=True).split()[1]
        return call("job", id=job, wait=60).splitlines()[0], len(call("job").splitlines())

    with ThreadPoolExecutor(20) as pool:
        assert list(pool.map(act, range(20))) == [(f"{number} d{number}", 1) for number in range(20)]
