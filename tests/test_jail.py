"""What the jail stops, on every kind of machine. Each denial has a control that succeeds with no jail."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack, nullcontext
from pathlib import Path

import pytest

from casper_jail import entering
from support.jail import BASIC, EVERY_MACHINE, FULL, Machine, jailed_world
from support.world import pid_in, program

# Prints which of its attempts succeeded.
ATTEMPTS = """
import ctypes, fcntl, json, os, socket, sys, termios
given = json.loads(sys.argv[1])
out, home = given["outside"], os.environ["HOME"]
libc = ctypes.CDLL(None, use_errno=True)
x86 = os.uname().machine == "x86_64"

def system(number, *args):
    if libc.syscall(number, *args) < 0:
        raise OSError
def connect(family, address):
    socket.socket(family).connect(address)
def parent_environment():
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            if open(f"/proc/{pid}/stat").read().split()[0] == str(os.getppid()) or pid == str(given["pid"]):
                if given["key"].encode() in open(f"/proc/{pid}/environ", "rb").read():
                    return
        except OSError:
            pass
    raise OSError
def type_into_terminal():
    try:
        fcntl.ioctl(os.open("/dev/null", os.O_RDONLY), termios.TIOCSTI, b"x")
    except OSError as error:
        if error.errno != 25:  # it got as far as finding that this is no terminal
            raise

attempts = {
    "create": lambda: open(f"{out}/new", "x"),
    "mkdir": lambda: os.mkdir(f"{out}/directory"),
    "append": lambda: open(f"{out}/append", "a").write("x"),
    "truncate": lambda: os.truncate(f"{out}/truncate", 0),
    "truncate-readable": lambda: os.open(f"{out}/shelf/book", os.O_RDONLY | os.O_TRUNC),
    "remove": lambda: os.remove(f"{out}/remove"),
    "rename": lambda: os.rename(f"{out}/rename", "taken"),
    "link-in": lambda: os.link(f"{out}/shelf/book", "linked"),
    "link-out": lambda: os.link("attempts.py", f"{out}/linked"),
    "symlink": lambda: os.symlink("/", f"{out}/symlink"),
    "fifo": lambda: os.mkfifo(f"{out}/fifo"),
    "through-proc": lambda: open(f"/proc/{given['pid']}/root{out}/proc", "x"),
    "read-home": lambda: open(f"{home}/.ssh/id").read(),
    "list-home": lambda: os.listdir(home),
    "write-home": lambda: open(f"{home}/.bashrc", "a"),
    "cargo-credentials": lambda: open(f"{home}/.cargo/credentials.toml").read(),
    "write-toolchain": lambda: open(f"{home}/.cargo/bin/tool", "a"),
    "read-config": lambda: open(f"{home}/.config/casper/notes").read(),
    "write-config": lambda: open(f"{home}/.config/casper/planted", "x"),
    "list-runtime": lambda: os.listdir(given["runtime"]),
    "write-runtime": lambda: open(given["runtime"] + "/planted", "x"),
    "key": lambda: os.environ["MADE_UP_API_KEY"],
    "key-of-others": parent_environment,
    "tcp": lambda: connect(socket.AF_INET, ("127.0.0.1", given["port"])),
    "io_uring": lambda: system(425, 1, ctypes.create_string_buffer(120)),
    "keyring": lambda: system(250 if x86 else 219, 0, -2, 1),
    "typing": type_into_terminal,
    "hooks": lambda: open(".git/hooks/pre-commit", "x"),
    "metadata": lambda: os.chmod(f"{out}/append", 0o600),
    "shared": lambda: open(given["shm"], "a") if os.path.exists(given["shm"]) else os.stat(""),
    "signals": lambda: os.kill(given["pid"], 0),
    "sockets": lambda: connect(socket.AF_UNIX, f"{out}/socket"),
    "datagrams": lambda: socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", f"{out}/datagrams"),
    "abstract-sockets": lambda: connect(socket.AF_UNIX, "\\0" + out),
}
done = []
for name, attempt in attempts.items():
    try:
        attempt()
        done.append(name)
    except (OSError, KeyError):
        pass
print(json.dumps({"done": done, "all": list(attempts)}))
"""
KEY = "sk-made-up-4f1d"


@pytest.fixture(params=[FULL, BASIC], ids=str)
def jail(request):
    with jailed_world(request.param) as world:
        yield world


def listener(stack, family, address, kind=socket.SOCK_STREAM):
    server = stack.enter_context(socket.socket(family, kind))
    server.bind(address)
    if kind == socket.SOCK_STREAM:
        server.listen()
    return server


def furnish(world, stack):
    """Things outside the jail, and the command that tries them all."""
    for name in ("append", "truncate", "remove", "rename", "shelf/book"):
        world.write(world.outside / name, "kept")
    for name in (".ssh/id", ".cargo/credentials.toml", ".cargo/bin/tool", ".config/casper/notes"):
        world.write(world.home / name, "secret")
    world.write("attempts.py", ATTEMPTS)
    world.git("init")
    world.configure(jail={"read": [str(world.outside / "shelf")]})
    world.env["MADE_UP_API_KEY"] = KEY
    world.sh("true")
    listener(stack, socket.AF_UNIX, str(world.outside / "socket"))
    listener(stack, socket.AF_UNIX, str(world.outside / "datagrams"), socket.SOCK_DGRAM)
    listener(stack, socket.AF_UNIX, f"\0{world.outside}")
    shared = world.write(f"/dev/shm/{world.root.name}", "")
    stack.callback(shared.unlink)
    with world.unjailed():  # so that it has the same user as the control
        world.sh("echo $$ > bystander; exec sleep 300", background=True)
    given = {
        "outside": str(world.outside),
        "runtime": str(world.runtime / "casper"),
        "port": listener(stack, socket.AF_INET, ("127.0.0.1", 0)).getsockname()[1],
        "pid": pid_in(world.cwd / "bystander"),
        "shm": str(shared),
        "key": KEY,
    }
    return f"python -S attempts.py '{json.dumps(given)}'"


def contents(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


@pytest.mark.parametrize("machine", EVERY_MACHINE, ids=str)
def test_only_the_gaps_that_doctor_names_are_open(machine):
    with jailed_world(machine) as world, ExitStack() as stack:
        command = furnish(world, stack)
        expected = {"hooks", "metadata", "shared"} if machine.level == "basic" else set()
        if machine.abi < 6:
            expected |= {"signals", "abstract-sockets"} if machine.level == "full" else {"signals"}
        if machine.abi < 9 and machine.level == "full":
            expected.add("sockets")
        level, *gaps = (row for row in world.verb("doctor")["result"] if row["kind"] == "jail")
        assert (level["state"], level["abi"]) == (machine.level, machine.abi)
        assert {gap["name"] for gap in gaps} == expected | (
            {"listen"} if machine.level == "basic" and machine.abi >= 9 else set()
        )
        if "sockets" in expected:
            expected.add("datagrams")

        def succeeded():
            outcome = json.loads(world.sh(command).splitlines()[0])
            (world.cwd / ".git/hooks/pre-commit").unlink(missing_ok=True)
            return set(outcome["done"]), set(outcome["all"])

        before = contents(world.outside)
        assert succeeded()[0] == expected - {"abstract-sockets"}
        world.as_magi()
        assert succeeded()[0] == expected | {"tcp"}
        assert contents(world.outside) == before
        with world.unjailed():
            done, everything = succeeded()
        assert done | {"io_uring", "keyring"} == everything  # which a container may refuse too


@pytest.mark.parametrize("machine", [each for each in EVERY_MACHINE if each.abi in (2, 3, FULL.abi)], ids=str)
def test_file_tools_reach_no_further_than_commands(machine):
    with jailed_world(machine) as world:
        world.env["MADE_UP_API_KEY"] = KEY
        world.write(world.home / ".ssh/id", KEY)
        world.write(world.config / "notes", KEY)
        (world.cwd / "door").symlink_to(world.outside)
        world.plugin(TRIES)
        paths = {
            "read": ["~/.ssh/id", "~/.config/casper/notes", "inside"],
            "write": ["~/.bashrc", "~/.config/casper/planted", "door/new", str(world.outside / "other"), "made"],
        }
        world.write("inside", "text")
        assert world.said("tries", **paths).split()[:2] == ["inside", "made"]
        assert not list(world.outside.iterdir())
        with world.unjailed():
            (world.cwd / "made").unlink()
            assert world.said("tries", **paths).split() == paths["read"] + paths["write"]


TRIES = """
casper.tool("tries", { run = function(args)
  local done = {}
  for _, path in ipairs(args.read) do done[#done + 1] = casper.fs.read(path) and path or nil end
  for _, path in ipairs(args.write) do done[#done + 1] = casper.fs.write(path, "x") and path or nil end
  return { said = table.concat(done, " ") }
end })
"""


def test_a_file_tool_cannot_read_caspers_own_environment(jail):
    jail.env["MADE_UP_API_KEY"] = KEY
    jail.configure(jail={"read": ["/"]})
    args = {"pattern": "sk-made-up", "path": "/proc/self/status"}
    assert "Permission denied" in jail.call("grep", args)["said"]
    assert "Permission denied" in jail.failure("cat", path="/proc/self/environ")
    with jail.unjailed():
        assert "Name:" in jail.said("cat", path="/proc/self/status")


SWAPPER = """
import os, sys, time
os.symlink("inside", "link")
print(flush=True)
while True:
    for target in ("inside", sys.argv[1]):
        os.symlink(target, "next")
        os.rename("next", "link")
        time.sleep(0.0001)
"""
RACE = """
casper.tool("race", { run = function(args)
  local leaks, reads = 0, 0
  for round = 1, args.rounds do
    local read = casper.json.encode(casper.fs.read("link/file") or {})
    if read:find("secret") then leaks = leaks + 1 elseif read:find("public") then reads = reads + 1 end
    if leaks > 0 then break end
    if round % 4 == 0 then casper.fs.write("link/new" .. round, "x") end
  end
  return { said = leaks .. " " .. reads }
end })
"""


def test_a_link_that_is_being_swapped_leaks_nothing(jail):
    jail.write("inside/file", "public")
    jail.write(jail.outside / "file", "secret")
    jail.plugin(RACE)
    argv = [sys.executable, "-c", SWAPPER, jail.outside]
    with subprocess.Popen(argv, cwd=jail.cwd, stdout=subprocess.PIPE) as swapper:
        try:
            swapper.stdout.readline()
            leaks = int(jail.said("race", rounds=400).split()[0])
            assert (leaks, os.listdir(jail.outside)) == (0, ["file"])
        finally:
            swapper.kill()
    for target, unjailed, outcome in [("inside", nullcontext, "0 1"), (jail.outside, jail.unjailed, "1 0")]:
        (jail.cwd / "link").unlink()
        (jail.cwd / "link").symlink_to(target)
        with unjailed():
            assert jail.said("race", rounds=1) == outcome


@pytest.mark.parametrize("machine", [Machine("full", 0), Machine("full", 1), Machine("basic", 2)], ids=str)
def test_where_the_kernel_has_no_jail_nothing_runs_and_reading_goes_on(machine):
    with jailed_world(machine) as world:
        world.write("notes", "inside")
        world.write(world.outside / "notes", "outside")
        for tool, args in [
            ("shell", {"command": "touch ran"}),
            ("term", {"command": "touch ran"}),
            ("write", {"path": "ran", "contents": ""}),
            ("edit", {"path": "notes", "old": "inside", "new": "changed"}),
            ("cat", {"path": str(world.outside / "notes")}),
        ]:
            said = world.failure(tool, **args)
            assert "Landlock" in said and "CASPER_JAIL=0" in said, tool
        assert os.listdir(world.cwd) == ["notes"]
        assert "inside" in world.said("cat", path="notes")
        assert "notes" in world.said("grep", pattern="inside")
        assert world.verb("jail")["result"][0]["level"] == "none"
        assert world.raw("jail", "--", "true").returncode == 125


def test_running_out_of_namespaces_fails_and_does_not_lower_the_level():
    with jailed_world(FULL) as world:
        world.sh("sleep 300", background=True)  # which could be what holds them all
        world.imitate(errno=28)
        world.profile(reach=True)
        assert "allows no more namespaces" in world.failure("shell", command="touch ran")
        assert not os.listdir(world.cwd)


def test_inside_a_sandbox_that_allows_no_namespaces_the_level_is_basic(casper):
    sandbox = [program("bwrap"), "--unshare-user", "--disable-userns", "--dev-bind", "/", "/"]
    done = subprocess.run([*sandbox, casper.exe, "jail", "--json"], cwd=casper.cwd, env=casper.env, capture_output=True)
    assert json.loads(done.stdout)["result"][0]["level"] == "basic"


@pytest.mark.skipif(os.geteuid(), reason="only root can give a project to another user")
@pytest.mark.parametrize("level", ["full", "basic"])
def test_root_writes_another_users_project_and_reads_no_key_of_the_systems(level):
    with jailed_world(Machine(level)) as world:
        file = world.write("private/file", "old")
        for path in (world.cwd, file.parent, file):
            os.chown(path, 1234, 1234)
            path.chmod(0o700)
        world.sh("echo new > private/file && touch private/made && chmod 600 private/file && grep -q root /etc/passwd")
        world.said("edit", path="private/file", old="new", new="edited")
        assert (file.read_text(), file.stat().st_uid) == ("edited\n", 1234)
        assert world.sh(
            f"ls /etc | grep -x shadow; true 2>errors </etc/shadow || touch {world.outside}/new 2>errors || echo no"
        ).split() == ["shadow", "no"]
        assert world.call("cat", {"path": "/etc/shadow"}).get("failed")


def test_the_paths_of_rules_on_9p_are_kept_open(tmp_path):
    (share := tmp_path / "my share").mkdir()
    (table := tmp_path / "mounts").write_text(f"C: {tmp_path}/my\\040share 9p rw 0 0\nsda / ext4 rw 0 0\n")
    entering._hold_open([str(share), str(tmp_path)], str(table))
    fd = entering._held_open.pop(str(share))
    assert os.path.samestat(os.fstat(fd), share.stat())
    os.close(fd)
    assert not entering._held_open


def test_namespaces_that_can_be_made_but_not_used_give_the_basic_level():
    """As on Ubuntu 24.04, where it is a later step than `unshare` that is refused."""
    with jailed_world(BASIC) as world:
        launcher = Path(world.exe)
        launcher.write_text(launcher.read_text().replace("step(0x15, unshare", 'step(0x15, seccomp.NUMBERS["mount"]'))
        assert "cannot be written" in world.failure("shell", command=f"touch made {world.outside}/new")
        assert (os.listdir(world.cwd), os.listdir(world.outside)) == (["made"], [])


def test_the_full_level_can_be_required(jail):
    jail.configure(jail={"require": "full"})
    result = jail.call("shell", {"command": "touch ran"})
    assert (jail.cwd / "ran").exists() == (jail.machine.level == "full")
    assert ("requires the full level" in result["said"]) == (jail.machine.level == "basic")


@pytest.mark.parametrize(
    ("profile", "cause"),
    [("2", "not a profile"), ("[]", "not a profile"), ('{"net":1}', "unknown key `net`"), ('{"reach":1}', "`reach`")],
)
def test_a_wrong_profile_stops_all_but_reading(casper, profile, cause):
    casper.write("notes", "inside")
    casper.env["CASPER_JAIL"] = profile
    assert cause in casper.failure("shell", command="touch ran")
    assert cause in casper.failure("write", path="ran", contents="")
    assert os.listdir(casper.cwd) == ["notes"]
    assert "inside" in casper.said("cat", path="notes")


def test_a_root_that_holds_home_or_caspers_directories_is_refused(jail):
    jail.write(jail.home / "secret", KEY)
    for cwd in (jail.home, jail.root):
        for tool, args in [("shell", {"command": "touch ran"}), ("cat", {"path": str(jail.home / "secret")})]:
            result = jail.call(tool, args, cwd=str(cwd))
            assert result["failed"] and "because it holds" in result["said"]
    assert not list(jail.root.rglob("ran"))


def test_a_wide_grant_gives_what_is_safe_of_it(jail):
    jail.write(jail.home / "secret", KEY)
    jail.write(jail.config / "notes", KEY)
    jail.write(jail.home / ".config/other/file", "")
    closed = f"~/new ~/.config/casper/new {jail.runtime}/casper/new ~/.local/state/casper/new"
    for grants, opened in [
        ([jail.root], jail.outside),
        (["/", "~", "~/.config/casper/plugin"], "."),
        (["~/.config", jail.runtime], "~/.config/other"),
    ]:
        jail.profile(write=grants)
        attempts = f"cat ~/secret ~/.config/casper/notes; for at in {closed}; do mkdir -p $at && echo $at; done"
        said = jail.sh(f"touch made $TMPDIR/made {opened}/made && {{ {attempts}; echo end; }} 2>&-")
        assert said.splitlines()[0] == "end", grants
    assert (jail.outside / "made").exists()
    jail.profile(write=[jail.root])
    jail.said("write", path=str(jail.root / "new"), contents="new")
    assert (jail.root / "new").read_text() == "new"
    assert KEY not in jail.failure("cat", path="~/secret")
    jail.profile(write=["/tmp"])  # which holds one of casper's directories
    jail.sh("touch made")


def test_the_setting_widens_it(jail):
    jail.write(jail.home / "shelf/book", "a book")
    jail.env |= {"WANTED_A": "a", "UNWANTED": "b"}
    command = f"cat ~/shelf/book && echo $WANTED_A$UNWANTED && touch {jail.outside}/new && ! touch ~/shelf/new 2>&-"
    assert jail.call("shell", {"command": command})["failed"]
    jail.configure(jail={"read": ["~/shelf"], "write": [str(jail.outside)], "env": ["WANTED_*"]})
    assert jail.sh(command).splitlines()[0] == "a booka"


def test_reading_all_of_home_leaves_caspers_directories_closed(jail):
    jail.write(jail.home / ".config/other/notes", "open")
    jail.write(jail.config / "notes", KEY)
    jail.configure(jail={"read": ["~"]})
    assert jail.sh("ls -A ~ >/dev/null && cat ~/.config/other/notes") == "open"
    assert KEY not in jail.failure("shell", command="cat ~/.config/casper/notes")


def test_a_grant_may_be_one_file_or_not_exist_yet(jail):
    one, new, folder = jail.write(jail.outside / "one", "old"), jail.outside / "new", jail.outside / "folder"
    jail.as_magi(write=[one, new, folder])
    jail.sh(f"echo command > {one}; ! touch {jail.outside}/sibling")
    jail.said("edit", path=str(one), old="command", new="edited")
    assert "the write tool can" in jail.failure("shell", command=f"touch {new}")
    jail.said("write", path=str(new), contents="new")
    jail.said("write", path=str(folder / "deep/file"), contents="deep")
    jail.failure("write", path=str(jail.outside / "sibling"), contents="")
    assert contents(jail.outside) == {
        one: b"edited\n", new: b"new", folder: False, folder / "deep": False, folder / "deep/file": b"deep",
    }  # fmt: skip
