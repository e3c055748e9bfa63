"""What one command leaves to the next: functions and their variables, the directory, and the user's own set-up."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from support.world import eventually, missing, program


def sh(casper, command, **args):
    return casper.said("shell", command=command, **args)


def test_a_real_venv_is_activated_and_deactivated(casper):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", casper.cwd / "v"], check=True)
    sh(casper, "source v/bin/activate")
    assert sh(casper, "command -v python") == f"{casper.cwd}/v/bin/python\n"
    sh(casper, "source v/bin/activate")
    assert sh(casper, "deactivate") == ""
    assert sh(casper, "echo $PATH ${VIRTUAL_ENV-} ${_OLD_VIRTUAL_PATH-}; declare -F") == f"{casper.env['PATH']}\n"


MANAGER = r"""
shopt -s extglob
declare -A VM_HOMES=([20]='/opt/node 20' [22]=$'/opt/it\'s\n22')
declare -i VM_USES=0
readonly VM_NAME=vm
vm_default_tool=node
vm::home() { printf '%s\n' "${VM_HOMES[$1]}"; }
vm() {
  local key=vm_default_${2:-tool}
  case $1 in
    @(20|22)) VM_USES+=1; VM_LAST=$1; export VM_HOME=$(vm::home "$1"); echo "$VM_NAME ${!key} $VM_USES" ;;
    *) cat <<END
}
usage: last was ${VM_LAST-none}
END
  esac
}
"""


def test_a_sourced_version_manager_has_all_that_it_needs(casper):
    casper.write("vm.sh", MANAGER)
    sh(casper, ". vm.sh")
    assert sh(casper, "vm 20") == "vm node 1\n"
    sh(casper, "scratch=1")
    assert sh(casper, 'echo "$VM_HOME"; vm 22') == "/opt/node 20\nvm node 2\n"
    assert sh(casper, 'echo "$VM_HOME" ${scratch-}; vm x') == "/opt/it's\n22\n}\nusage: last was 22\n"
    assert sh(casper, ". vm.sh; vm 20") == "vm node 1\n"
    sh(casper, "unset VM_LAST; unset -f vm::home")
    assert sh(casper, "ls /proc/self/fd") == "0\n1\n2\n3\n"
    assert sh(casper, "declare -F; vm x") == "declare -f vm\n}\nusage: last was none\n"


def test_what_a_function_sets_through_eval_is_kept(casper):
    sh(casper, 'tool::do() { eval "$1"; }')
    sh(casper, "tool::do OLD=3.12")
    assert sh(casper, "tool::do 'echo $OLD'") == "3.12\n"


def test_the_prefix_runs_first_and_its_aliases_are_expanded_once(casper):
    casper.configure(shell_prefix="export PATH=/mine:$PATH; shopt -s expand_aliases; alias echo='echo said'; false")
    sh(casper, "f() { echo f; }")
    for _ in range(2):
        assert sh(casper, "f; echo $PATH") == f"said f\nsaid /mine:{casper.env['PATH']}\n"


def test_a_jail_has_a_state_of_its_own_and_hears_of_no_other_work(casper):
    def jailed(command):
        return casper.call("shell", {"command": command}, env={"CASPER_JAIL": "1"})["said"]

    if casper.verb("jail")["result"][0]["level"] == "none":
        missing("this kernel has no Landlock")
    job = sh(casper, "exit 3", background=True).split()[1]
    eventually(lambda: list(casper.runtime.rglob("end.json")))
    assert job not in jailed("mkdir sub; cd sub; export X=1; y=2; f() { echo $X $y ${PWD##*/}; }")
    assert jailed("f") == "1 2 sub\n"
    assert eventually(lambda: job in sh(casper, "true"))
    assert sh(casper, "declare -F; echo $X; pwd") == f"\n{casper.cwd}\n"
    shutil.rmtree(casper.cwd / "sub")
    assert "no longer exists" in jailed("true")


def test_jobs_and_terminals_have_the_functions(casper):
    sh(casper, "who=you; greet() { echo hello $who $TERM; }; export TERM=dumb")
    assert "\nhello you dumb\n" in sh(casper, "greet", background=True, until="dumb\n")
    assert "\nhello you xterm-256color" in casper.said("term", command="greet", until="never", wait=60)


def test_variables_that_no_function_needs_are_not_stored(casper):
    sh(casper, "secret=hunter2")
    sh(casper, "f() { :; }")
    assert sh(casper, "echo ${secret-none}; secret=hunter2") == "none\n"
    assert not any(b"hunter2" in file.read_bytes() for file in casper.runtime.rglob("*") if file.is_file())


def test_a_function_of_the_harnesss_environment_is_not_stored(casper):
    casper.env["BASH_FUNC_module%%"] = "() {  echo old\n}"
    sh(casper, "true")
    casper.env["BASH_FUNC_module%%"] = "() {  echo new\n}"
    assert sh(casper, "module; module() { echo mine; }; own() { echo own; }; export -f own") == "new\n"
    assert sh(casper, "bash -c 'module; own'; unset -f module own") == "mine\nown\n"
    assert sh(casper, "declare -F") == ""


def test_commands_side_by_side_all_keep_their_functions(casper):
    waiting = "touch in$N; until [ -e in0 -a -e in1 -a -e in2 ]; do sleep .01; done"
    calls = [casper.start("run", "shell", f"command=N={n}; f{n}() {{ echo {n}; }}; {waiting}") for n in range(3)]
    for call in calls:
        call.communicate(timeout=60)
    assert sh(casper, "f0; f1; f2") == "0\n1\n2\n"


@pytest.mark.parametrize(
    "definition",
    [
        "for name in read eval exec declare printf pwd trap exit set shopt export unset command env cd : [; do "
        "builtin eval \"function $name { builtin return 9; }\"; done",
        "builtin() { return 9; }",
        "f() { :; }; readonly -f f; readonly X=1; IFS=o; GLOBIGNORE='*'; FUNCNEST=1; PATH=/none; export -n PATH",
        "f() { echo $'\\377\\n}\\n'; }; v=$'\\377\\ndeclare -- w=1; exit'; declare -n loop=v",
        "f() { if cat <<A; then cat <<B | cat; fi\n)\nA\n(\nB\n}",
        "set -aeu -o posix; f() { :; }",
        "f() { local x=1; exit 0; }; f",
    ],
)  # fmt: skip
def test_no_definition_breaks_the_next_command(casper, definition):
    casper.call("shell", {"command": f"cd /usr; {definition}"})
    for _ in range(2):
        said = casper.failure("shell", command="X=2; f() { echo foo$X; }; v=$(f); echo $v; /bin/false")
        assert "foo2\n" in said and said.endswith("\n(exit 1)") and "learned" not in said


def test_a_definition_that_cannot_be_restored_is_named_once(casper):
    sh(casper, "bad() { echo BAD; }; good() { echo good; }")
    (stored,) = casper.runtime.rglob("shell-*.json")
    stored.write_text(stored.read_text().replace("BAD", "$( '"))
    assert sh(casper, "good") == "casper: this cannot be restored, and is dropped: bad () \ngood\n"
    assert sh(casper, "good") == "good\n"


@pytest.mark.parametrize("function", ["", "f() { :; };"])
def test_a_variable_that_no_program_could_start_with_is_not_carried(casper, function):
    assert "could not be learned" in sh(casper, f"{function} printf -v BIG %0140000d 0; export BIG")
    assert sh(casper, "/bin/echo ${#BIG}") == "0\n"


def test_what_is_too_large_is_left_behind_and_named(casper):
    huge = "$(head -c 1100000 /dev/zero | tr '\\0' x)"
    said = sh(casper, f'eval "huge() {{ : {huge}; }}"; data={huge}; small() {{ echo small; }}')
    assert "not carried over" in said and "huge" in said and "data" in said
    assert sh(casper, "small; declare -F") == "small\ndeclare -f small\n"


@pytest.mark.parametrize(
    "setup", ["exec 3>&1", "exec 3</dev/null 4>&1 9>&1 10>&1", "set -aeu", "cd() { :; }; read() { :; }", "read x; true"]
)
def test_the_users_start_up_file_neither_breaks_a_command_nor_undoes_one(casper, setup):
    rc = casper.write(casper.home / "rc", f"export PATH=/mine:$PATH MODE=rc; mine() {{ echo mine; }}; {setup}")
    casper.env["BASH_ENV"] = str(rc)
    assert sh(casper, "mine; export MODE=set; builtin cd /usr").startswith("mine\n(the directory is now /usr)")
    for _ in range(2):
        assert sh(casper, "echo $MODE $PWD $PATH") == f"set /usr /mine:{casper.env['PATH']}\n"
    assert "\nmine\n" in sh(casper, "mine", background=True, until="mine")


def test_a_start_up_file_that_swallows_the_command_is_no_success(casper):
    casper.env["BASH_ENV"] = str(casper.write("rc", "exec 52</dev/null"))
    assert "was not run" in casper.failure("shell", command="true")
    casper.write("rc", "exit 0")
    assert "could not be learned" in sh(casper, "true")


def test_a_killed_child_does_not_report_for_the_shell(casper):
    pinned = f"{program('taskset')} -pc {min(os.sched_getaffinity(0))} $$ >/dev/null"
    for directory in ("/usr", "/etc") * 5:
        sh(casper, f"{pinned}; for i in 1 2 3 4 5; do sleep 1 & kill $!; done; wait; cd {directory}")
        assert casper.said("pwd") == directory


@pytest.mark.parametrize("how", ["shell", "job", "term"])
def test_a_change_by_the_callers_own_command_does_not_block_a_write(casper, how):
    casper.write("a", "one\n")
    casper.said("cat", path="a")
    if how == "job":
        job = sh(casper, "until [ -e go ]; do echo .; sleep .1; done; echo two >>a", background=True).split()[1]
        with casper.start("run") as waiting:
            waiting.stdin.write(json.dumps({"tool": "job", "args": {"id": job, "wait": 60}, "follow": True}).encode())
            waiting.stdin.close()
            waiting.stdout.readline()
            casper.write("go", "")
            waiting.stdout.read()
    else:
        casper.said(how, command="echo two >>a", **({"until": "never", "wait": 60} if how == "term" else {}))
    casper.said("write", path="a", contents="three\n")


def test_cwd_is_for_one_command(casper):
    here, there = casper.write("x.o", ""), casper.write("sub/x.o", "")
    assert sh(casper, "rm x.o; export KEPT=1; cd /usr", cwd="sub").startswith("(change 1: deleted sub/x.o")
    assert here.exists() and not there.exists()
    assert sh(casper, "echo $PWD $KEPT ${OLDPWD-}", cwd="") == f"{casper.cwd} 1\n"
    assert f"\n{casper.cwd}/sub\n" in sh(casper, "pwd", cwd="sub", background=True, until="sub\n")
    assert f"\n{casper.home}\n" in casper.said("term", command="pwd", cwd="~", cols=300, until="never", wait=60)
    for tool in ("shell", "term"):
        assert "nothing was run" in casper.failure(tool, command="rm x.o", cwd="x.o") and here.exists()


def test_cwd_starts_where_file_paths_do_and_says_so_when_it_matters(casper):
    casper.write("sub/sub/inner/a", "")
    said = sh(casper, "cd sub")
    assert said == f"(the directory is now {casper.cwd}/sub)\n(file tools still start in {casper.cwd})"
    assert sh(casper, "pwd", cwd="sub").startswith(f"{casper.cwd}/sub\n(`cwd` was taken as {casper.cwd}/sub,")
    assert f"did you mean {casper.cwd}/sub/sub/inner?" in casper.failure("shell", command="pwd", cwd="sub/inner")
    assert sh(casper, "cd -") == f"{casper.cwd}\n(the directory is now {casper.cwd})"
    sh(casper, "cd sub")
    shutil.rmtree(casper.cwd / "sub")
    assert sh(casper, "pwd", cwd="/usr") == "/usr\n"
