"""`shell` and `pwd`, against the faults that users report in other agents' shells."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.world import alive, eventually, program


def job_in(said):
    return re.search(r"job (\w+)", said)[1]


def started(casper, command):
    """casper in the middle of a command, which has written the pids to watch."""
    process = casper.start("run", "shell", f"command={command}")
    pids = casper.cwd / "pids"
    return process, eventually(lambda: pids.exists() and list(map(int, pids.read_text().split())))


@pytest.mark.parametrize("child", ["sleep 30", "setsid sleep 30", "(for i in $(seq 300); do echo t; sleep .1; done)"])
def test_a_background_child_becomes_a_job(casper, child):
    said = casper.said("shell", command=f"{child} & echo $! >pid; echo up")
    pid = int((casper.cwd / "pid").read_text())
    assert "up\n" in said and alive(pid)
    if "echo t" in child:
        assert "t\nt\n" in casper.said("job", id=job_in(said), until="t\nt\n")
    assert "killed" in casper.said("job", id=job_in(said), kill=True) and not alive(pid)


def test_nothing_waits_for_a_person(casper):
    assert casper.said("shell", command="read -r x; echo $?") == "1\n"
    assert casper.said("shell", command="cat /dev/stdin") == ""
    assert "`term`" in casper.failure("shell", command="read x </dev/tty")


def test_git_gets_no_editor_unless_the_command_names_one(casper):
    program("git")
    casper.env |= {"EDITOR": "vi", "VISUAL": "vi", "GIT_SEQUENCE_EDITOR": "true"}
    setup = "git init -q; git config user.name n; git config user.email e; git config core.editor vi"
    casper.said("shell", command=f"{setup}; git commit --allow-empty -qm 1; git commit --allow-empty -qm 2")
    assert "run it in a terminal" in casper.failure("shell", command="git commit --allow-empty")
    assert "GIT_EDITOR=true" in casper.failure("shell", command="git rebase -i HEAD~1")
    for named in ("GIT_EDITOR='sed -i 1s/2/3/' git", "EDITOR='sed -i 1s/3/4/' git", "git -c core.editor=true"):
        casper.said("shell", command=f"{named} commit -q --amend --allow-empty")
    assert casper.said("shell", command="git log -1 --format=%s") == "4\n"


def test_the_advice_for_continuing_a_rebase_works(casper):
    program("git")
    casper.said("shell", command="git init -qb a; git config user.name n; git config user.email e")
    commits = "c() { echo $1 >f; git add f; git commit -qm $1; }; c 0; git branch b; c 1; git switch -q b; c 2"
    casper.said("shell", command=f"{commits}; git rebase a; echo 3 >f; git add f")
    assert "GIT_EDITOR=true" in casper.failure("shell", command="git rebase --continue")
    assert "Successfully rebased" in casper.said("shell", command="GIT_EDITOR=true git rebase --continue")


@pytest.mark.parametrize("ending", ["false", "exit 1", "trap 'echo bye' EXIT; false", "set -e; false; cd /"])
def test_the_directory_and_variables_outlast_a_failure(casper, ending):
    said = casper.failure("shell", command=f"mkdir 'a b'; cd 'a b'; export X=$'1\\n\\377'; unset LANG; {ending}")
    assert said.endswith(f"(the directory is now {casper.cwd}/a b)\n(file tools still start in {casper.cwd})\n(exit 1)")
    assert casper.said("pwd") == f"{casper.cwd}/a b"
    assert (
        casper.said("shell", command="[ \"$X\" = $'1\\n\\377' ] && echo ${LANG-none}; pwd")
        == f"none\n{casper.cwd}/a b\n"
    )


def test_only_changes_to_the_environment_are_stored(casper):
    casper.env["TOKEN"] = "hunter2"
    casper.said("shell", command="export MINE=kept; f() { echo function; }; export -f f")
    stored = b"".join(file.read_bytes() for file in casper.runtime.rglob("*") if file.is_file())
    assert b"kept" in stored and b"hunter2" not in stored
    assert casper.call("shell", {"command": "f; echo $TOKEN"}, env={"TOKEN": "new"})["said"] == "function\nnew\n"


def test_commands_side_by_side_all_keep_their_variables(casper):
    waiting = "touch in$N; until [ -e go ]; do sleep .01; done"
    calls = [casper.start("run", "shell", f"command=N={n}; export V{n}={n}; {waiting}") for n in range(6)]
    eventually(lambda: len(list(casper.cwd.iterdir())) == 6)
    casper.write("go", "")
    for call in calls:
        call.communicate(timeout=60)
    assert casper.said("shell", command="echo $V0$V1$V2$V3$V4$V5") == "012345\n"


def test_callers_and_projects_do_not_share_a_directory(casper):
    casper.call("shell", {"command": "cd /usr"}, env={"CASPER_SESSION": "../a"})
    assert casper.call("pwd", env={"CASPER_SESSION": "../a"})["said"] == "/usr"
    assert casper.call("pwd", env={"CASPER_SESSION": "b"})["said"] == str(casper.cwd)
    assert casper.call("pwd", env={"CASPER_SESSION": "../a"}, cwd=str(casper.home))["said"] == str(casper.home)


def test_commands_inherit_neither_the_session_nor_the_settings(casper):
    casper.env |= {"CASPER_SESSION": "s", "CASPER_CONFIGURE": "{}", "MAGI_TOOLS_CONFIGURE": "{}"}
    assert casper.said("shell", command="echo $CASPER_SESSION$CASPER_CONFIGURE$MAGI_TOOLS_CONFIGURE") == "\n"


def test_a_deleted_directory_costs_one_command(casper):
    casper.said("shell", command="mkdir -p x/y; cd x/y")
    shutil.rmtree(casper.cwd / "x")
    assert f"now in {casper.cwd};" in casper.failure("shell", command="touch here")
    assert not (casper.cwd / "here").exists()
    casper.said("shell", command="touch here")
    assert (casper.cwd / "here").exists()


@pytest.mark.parametrize(
    "command",
    [
        "cat <<'E'\n$x !y\nE", "echo a # note", "# note", "true &", "", "echo a\\", "  echo '\n\n'\n\n", "-x",
        "echo $0 $# $LINENO\necho $LINENO $?", "echo 1; echo 2 >&2; echo 3", "nosuch", "set -euo pipefail; false",
        "trap 'echo err' ERR; false", "ls /proc/self/fd", "exec 3>&1 4>&1; echo x >&3", "yes | head -1",
        "exec 1>&-; sleep .2", "set -C; IFS=:; pwd() { :; }; printf() { :; }; PATH=; ulimit -f 0", "echo $SHLVL",
        "exec 7>&1 8>&1 9>&1 10>&1; echo x >&10; exit 3", "declare -F; ulimit -n 64", "umask 777; set -f; false",
        "trap 'echo bye $? >&2' EXIT; false",
    ],
)  # fmt: skip
def test_it_means_what_bash_means(casper, command):
    bash = subprocess.run(["bash", "-c", "--", command], env=casper.env, stdin=-3, stdout=-1, stderr=-2, text=True)
    assert casper.call("shell", {"command": command})["said"] == bash.stdout + (
        f"(exit {bash.returncode})" if bash.returncode else ""
    )


def test_a_command_of_any_length(casper):
    assert casper.said("shell", command=f"wc -c <<'E'\n{'x' * 3_000_000}\nE") == "3000001\n"
    assert "NUL" in casper.failure("shell", command="echo a\0; touch b")


def test_sh_stands_in_for_bash(casper):
    casper.env["PATH"] = str(casper.home)
    assert casper.failure("shell", command="echo $0; cd /usr; export X=1; exit 2").startswith("sh\n")
    assert casper.said("shell", command="echo $X; pwd") == "1\n/usr\n"


def test_a_shell_that_dies_leaves_a_healthy_next_call(casper):
    assert casper.failure("shell", command="cd /usr; exit 7").endswith("(exit 7)")
    assert "could not be learned" in casper.said("shell", command="cd /; exec true")
    assert casper.failure("shell", command="cd /; kill -9 $$").endswith("(ended by SIGKILL)")
    assert casper.said("shell", command="pwd") == "/usr\n"


STUBBORN = (
    "(trap '' TERM; exec sleep 60) & a=$!; setsid sleep 60 & echo before; echo $a $! $$ $PPID >p; mv p pids; wait"
)


def test_a_timeout_ends_the_whole_tree(casper):
    said = casper.failure("shell", command=STUBBORN, timeout=2)
    assert said.startswith("before\n") and "timed out after 2 s" in said
    assert not any(map(alive, (casper.cwd / "pids").read_text().split()))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_caspers_own_death_ends_the_whole_tree(casper, number):
    process, pids = started(casper, STUBBORN)
    process.send_signal(number)
    out, _ = process.communicate(timeout=30)
    if number in (signal.SIGTERM, signal.SIGINT):
        assert json.loads(out)["result"][0]["said"].startswith("before\n")
    assert eventually(lambda: not any(map(alive, pids)))
    told = eventually(lambda: casper.said("shell", command="true"))
    path = re.fullmatch(r"\(`\(trap .*` was cancelled, and left its output in (.*)\)", told)[1]
    assert Path(path).read_text().startswith("before\n") and casper.said("job") == "no jobs"


def test_what_a_killed_calls_command_prints_as_it_ends_is_kept_too(casper):
    process, _ = started(casper, "trap 'sleep .2; echo last' TERM; echo first; echo $$ >pids; sleep 60 & wait")
    process.kill()
    process.communicate()
    path = eventually(lambda: re.search(r"output in (.*)\)", casper.said("job")))[1]
    assert eventually(lambda: Path(path).read_text() == "first\nlast\n")


@pytest.mark.parametrize(
    ("timeout", "read"),
    [
        (120000, "as milliseconds: 120 s"),
        (60000, "as milliseconds: 60 s"),
        (5000, "as milliseconds: 5 s"),
        (4000, "not milliseconds: 4000 s"),
        (999999, ": 86400 s"),
        (3600, ""),
        (0, ""),
    ],
)
def test_a_timeout_that_looks_like_milliseconds_says_how_it_was_read(casper, timeout, read):
    said = casper.said("shell", command="true", timeout=timeout)
    assert said.endswith(f"{read})") if read else not said


def test_compact_folds_identical_lines(casper):
    command = "yes retrying | head -100000; printf '}\\n}\\n}\\nend'"
    assert "repeated" not in casper.said("shell", command=command)
    casper.configure(compact=True)
    assert casper.said("shell", command=command) == "retrying (repeated 100000 times)\n}\n}\n}\nend"


@pytest.mark.parametrize("args", [{}, {"background": True, "until": "end"}])
def test_a_harness_that_follows_gets_the_output_while_the_command_runs(casper, args):
    os.mkfifo(casper.cwd / "go")
    command = r"echo one; sleep .02; printf '\033[1mtwo...'; read <go; echo end"
    with casper.start("run") as process:
        request = {"tool": "shell", "args": {"command": command, **args}, "follow": True}
        process.stdin.write(json.dumps(request).encode())
        process.stdin.close()
        text = ""
        while text != "one\ntwo...":
            text += json.loads(process.stdout.readline())["text"]
        (casper.cwd / "go").write_text("\n")
        assert "one\ntwo...end\n" in json.loads(process.stdout.readlines()[-1])["result"][0]["said"]


def test_a_command_ends_with_the_process_that_was_named_as_its_caller(casper):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as caller:
        casper.env["CASPER_SESSION"] = f"process:{caller.pid}"
        process, pids = started(casper, STUBBORN)
    assert b"interrupted" in process.communicate(timeout=30)[0] and not any(map(alive, pids))


def test_a_killed_holder_leaves_nothing_either(casper):
    process, pids = started(casper, STUBBORN)
    os.kill(pids[-1], signal.SIGKILL)
    assert b"was killed" in process.communicate(timeout=30)[0]
    assert not any(map(alive, pids))


def test_endless_output_keeps_its_ends_in_flat_memory(casper):
    casper.configure(output_bytes=1000)
    command = (
        "echo first; head -c 300M /dev/zero | tr '\\0' x; echo; grep VmHWM /proc/$(ps -o ppid= $PPID | xargs)/status"
    )
    said = casper.said("shell", command=command)
    dropped, total = map(int, re.search(r"\n… (\d+) bytes dropped, of (\d+) …\n", said).groups())
    assert said.startswith("first\nxxx") and total - dropped == 1000 and 0 < total - (300 << 20) < 100
    assert int(re.search(r"VmHWM:\s+(\d+)", said)[1]) < 60_000
    assert os.path.getsize(said.split()[-1]) == 64 << 20
    os.unlink(said.split()[-1])
    flood = casper.failure("shell", command="yes", timeout=1)
    assert "bytes dropped" in flood and "timed out" in flood
    os.unlink(flood.split()[-1])


def test_bytes_that_are_not_text(casper):
    said = casper.said("shell", command=r"printf 'a\377\000b'")
    assert said.startswith("a\ufffd\ufffdb\n(") and "not UTF-8" in said
    assert casper.said("shell", command=r"printf '\342\202'; sleep .2; printf '\254'") == "€"


def test_progress_bars_collapse_before_the_cut(casper):
    casper.configure(output_bytes=100)
    bar = r"for i in $(seq 50000); do printf '\r\033[K\033[32m%d\033[0m' $i; done; printf '\nok\r\n'"
    result = casper.call("shell", {"command": bar})
    assert result["said"] == "50000\nok\n"
    assert result["shown"]["lines"][0] == [{"role": "ok", "text": "50000"}]


def test_shell_path_chooses_the_shell(casper):
    casper.configure(shell_path=program("zsh"))
    casper.said("shell", command="cd /usr; export KEPT=$ZSH_NAME")
    assert casper.said("shell", command="echo $PWD $KEPT ${(U)KEPT}") == "/usr zsh ZSH\n"
    casper.configure(shell_path="~/none")
    assert f"names {casper.home}/none, which is no program" in casper.failure("shell", command="true")
