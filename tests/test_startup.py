"""The start-up tricks: private names stay in one module, and each trick gives way to the ordinary way."""

import ast
import json
import re
import subprocess
import sys

import pytest

from support.world import REPOSITORY

PRIVATE_MODULES = {name for name in sys.stdlib_module_names if re.fullmatch(r"_[a-z]\w+", name)} | {"_sha2", "_sha256"}

# The public modules come first, because they lean on the same private ones.
PREAMBLE = """
import ctypes, hashlib, importlib.util, json, os, signal, sys, threading, types

def changed(*args, **options):
    raise TypeError("it takes other arguments")

def spoil(name, how):
    members = vars(__import__(name)) if importlib.util.find_spec(name) else {}
    module = types.ModuleType(name)
    if how == "changed":
        vars(module).update({key: changed if callable(value) else value for key, value in members.items()})
    sys.modules[name] = None if how == "missing" else module
"""
MAIN = "\nfrom casper_cli.main import main\nmain()"
PLUGIN = """
casper.tool("all", { run = function(args)
  local ran = casper.must(casper.shell.run("(sleep 0 &); echo é"))
  local _, why = casper.json.decode("[1,")
  return { said = ran.out .. why .. casper.json.encode(args), shown = casper.paint.code("def f(): return 1", "a.py") }
end })
"""


def run(casper, code, *argv, stdin=""):
    done = subprocess.run(
        [sys.executable, "-c", code, *argv],
        input=stdin.encode(),
        env=casper.env,
        cwd=casper.cwd,
        capture_output=True,
        timeout=120,
    )
    assert (done.returncode, done.stderr.decode()) == (0, "")
    return done.stdout


def assert_same_reply(casper, before, after=MAIN):
    """One call that uses every trick gives the launcher's own reply when the code `before` has run first."""
    casper.plugin(PLUGIN)
    casper.env["CASPER_SESSION"] = "hashed"
    request = json.dumps({"tool": "all", "args": {"a": [1, 2.5, "é\n"]}})
    expected = casper.raw("run", stdin=request.encode()).stdout
    assert json.loads(expected)["result"][0]["said"].startswith("é\nnot JSON")
    assert b'"keyword"' in expected
    callers = sorted(casper.runtime.glob("casper/*"))
    assert run(casper, before + after, "run", stdin=request) == expected
    assert sorted(casper.runtime.glob("casper/*")) == callers


def private_names(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in PRIVATE_MODULES)
        elif isinstance(node, ast.ImportFrom) and not node.level and node.module in PRIVATE_MODULES:
            yield node.module
        elif isinstance(node, ast.Constant) and node.value in PRIVATE_MODULES:
            yield node.value
        elif isinstance(node, ast.Attribute) and re.fullmatch(r"(sys|os)\._(?!_|exit$)\w+", ast.unparse(node)):
            yield ast.unparse(node)


def test_private_names_are_in_one_module():
    found = {
        str(file.relative_to(REPOSITORY)): names
        for package in ("core", "cli", "agents")
        for file in (REPOSITORY / f"packages/casper-{package}/src").rglob("*.py")
        if (names := set(private_names(ast.parse(file.read_text()))))
    }
    assert {"_signal", "_thread", "_json"} <= found.pop("packages/casper-core/src/casper_core/system/cpython.py")
    assert found == {}


@pytest.mark.parametrize("how", ["missing", "empty", "changed"])
@pytest.mark.parametrize(
    "names",
    ["_signal", "_thread", "_json", "_imp", "_ctypes", "_sha2 _sha256", "_frozen_importlib _frozen_importlib_external"],
)
def test_a_call_does_without_a_private_module(casper, names, how):
    assert_same_reply(casper, PREAMBLE + "".join(f"spoil({name!r}, {how!r})\n" for name in names.split()))


def test_lupa_is_imported_as_usual_when_it_needs_more_than_the_stand_ins(casper):
    before = """
import sys
real = sys.modules["_collections_abc"]

class Lacking:
    def __getattr__(self, name):
        if name == "Mapping":
            sys.modules["_collections_abc"] = real
            sys.lacked = True
            raise AttributeError(name)
        return getattr(real, name)

sys.modules["_collections_abc"] = Lacking()
import casper_core.lua.binding
assert sys.lacked and "lupa" in sys.modules
"""
    assert_same_reply(casper, before)


@pytest.mark.parametrize(
    "change",
    [
        "del pygments.unistring.xid_start, pygments.unistring.xid_continue",
        # The hook is given one more argument.
        "meta._process_regex = lambda cls, rule, flags, state, more: hook(cls, rule, flags, state)\n"
        "recompile('rflags, state)', 'rflags, state, None)')",
        # The hook has another name.
        "del meta._process_regex\nmeta._compile = hook\nrecompile('_process_regex', '_compile')",
    ],
    ids=["letters", "arguments", "name"],
)
def test_code_is_painted_when_pygments_has_changed(casper, change):
    before = """
import inspect, textwrap, pygments.lexer, pygments.lexers.python, pygments.unistring
meta = pygments.lexer.RegexLexerMeta
hook = meta._process_regex

def recompile(old, new):
    source, scope = textwrap.dedent(inspect.getsource(meta._process_state)), dict(vars(pygments.lexer))
    assert old in source
    exec(source.replace(old, new), scope)
    meta._process_state = scope["_process_state"]
"""
    assert_same_reply(casper, before + change)


def test_an_ordinary_console_script_does_as_the_launcher_does(casper):
    assert_same_reply(casper, "import re, sys\nfrom casper_cli.main import main\n", "sys.exit(main())")


def test_an_orderly_shutdown_gives_the_same_reply(casper):
    casper.write("a", "text\n")
    before = "import atexit, os\ndel os._exit\natexit.register(os.mkdir, 'shut-down')"
    assert run(casper, before + MAIN, "run", "cat", "path=a") == casper.raw("run", "cat", "path=a").stdout
    assert (casper.cwd / "shut-down").exists()


@pytest.mark.parametrize("before", ["", "spoil('_ctypes', 'missing')", "spoil('_ctypes', 'changed')"])
def test_libc_passes_longs_and_pointers_and_raises_errno(casper, before):
    code = """
import errno, platform
from casper_jail.cpython import libc
fd = os.open("file", os.O_CREAT | os.O_RDWR)
lseek = {"x86_64": 8, "aarch64": 62, "riscv64": 62}[platform.machine()]
assert libc("syscall", lseek, fd, 1 << 33, 0) == 1 << 33
assert libc("strlen", b"four") == 4
assert libc("utimes", b"file", None) == 0
for args, expected in [(("chdir", b"missing"), errno.ENOENT), (("syscall", lseek, -1, 0, 0), errno.EBADF)]:
    try:
        libc(*args)
    except OSError as error:
        print(error.errno == expected)
"""
    assert run(casper, PREAMBLE + before + code) == b"True\nTrue\n"


def test_stuck_lua_is_given_up_on_with_ordinary_threads(casper):
    casper.plugin('string.find(("a"):rep(40), ("a*"):rep(40) .. "b")')
    code = PREAMBLE + "spoil('_thread', 'missing')" + MAIN
    done = subprocess.run([sys.executable, "-c", code, "tools"], env=casper.env, capture_output=True, timeout=120)
    assert json.loads(done.stdout)["ok"]
    assert b"did not end within" in done.stderr


def test_a_silent_stdin_is_refused(casper):
    code = "import casper_cli.door\ncasper_cli.door.SILENCE_SECONDS = 0.1" + MAIN
    with subprocess.Popen([sys.executable, "-c", code, "run"], env=casper.env, stdin=-1, stdout=-1) as process:
        process.wait(60)
        assert "stdin stayed open and silent for 0.1 s" in json.loads(process.stdout.read())["error"]
