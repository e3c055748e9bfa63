"""Each way to install gives a working casper outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from support.world import BIN, REPOSITORY, program


def run(*argv, **options):
    done = subprocess.run(list(map(str, argv)), capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def clone(casper):
    """The working tree as a repository of its own."""
    clone = casper.root / "clone"
    for name in run(program("git"), "ls-files", "-zco", "--exclude-standard", cwd=REPOSITORY).split("\0"):
        if name and os.path.lexists(REPOSITORY / name):
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, clone / name, follow_symlinks=False)
    run(
        "sh",
        "-c",
        "git init -q && git add . && git -c user.name=n -c user.email=e commit -qm all",
        cwd=clone,
        env=casper.env,
    )
    return clone


def scratch(casper):
    """A scratch home, with the machine's own way to reach a package index."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "CASPER_", "MAKE"))}
    return kept | {name: value for name, value in casper.env.items() if name != "PIP_NO_INDEX"}


def install(casper, *requirements):
    environment = casper.root / "venv"
    venv.create(environment, symlinks=True)
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        environment / "bin/python",
        "install",
        *requirements,
        env=scratch(casper),
    )
    casper.exe = str(environment / "bin/casper")


def assert_tour(printed):
    assert '{"ok"' not in printed and "wrong total" in printed and printed.count("\npassed\n") == 2
    assert "renamed total (price.py:1) to amount_due" in printed and "restored check.py, price.py" in printed
    assert "Next: `make install`" in printed.splitlines()[-1]


def test_from_a_git_url(casper, clone):
    install(casper, f"git+file://{clone}")
    shutil.rmtree(clone)
    assert_tour(run(sys.executable, REPOSITORY / "scripts/tour.py", os.path.dirname(casper.exe), env=casper.env))
    stdlib = sysconfig.get_path("stdlib")
    assert "os.py:" in casper.call("grep", {"pattern": "^def makedirs", "glob": "./*.py"}, cwd=stdlib)["said"]
    assert "def makedirs" in casper.call("cat", {"path": "os.py"}, cwd=stdlib)["said"]
    casper.said("shell", command="cd /usr")
    assert casper.said("shell", command="pwd") == "/usr\n"
    assert {"dino", "term"} <= casper.tools().keys()
    assert os.path.isfile(casper.raw("pi-extension").stdout.strip())
    casper.plugin('casper.tool("cat", { run = function() return "mine" end })', "after/plugin/cat.lua")
    assert casper.said("cat") == "mine"
    casper.configure(mcp_servers={"notes": {"command": "server"}})
    assert "the MCP servers notes need casper's extra `mcp`" in casper.tools()["mcp_unavailable"]["description"]
    assert "extra `mcp`" in str(casper.verb("doctor")) and "extra `mcp`" in casper.failure("mcp__notes__add")


def test_from_wheels_built_from_sdists(casper, clone):
    dist = casper.root / "dist"
    for project in (clone, *(clone / "packages").iterdir()):
        run(BIN / "hatchling", "build", "-t", "sdist", "-d", dist, cwd=project)
    shutil.rmtree(clone)
    for sdist in list(dist.iterdir()):
        run("tar", "-xzf", sdist, cwd=dist)
        run(BIN / "hatchling", "build", "-t", "wheel", "-d", dist, cwd=dist / sdist.name.removesuffix(".tar.gz"))

    def wheels(*names):
        return [next(dist.glob(f"casper_{name}-*.whl")) for name in names]

    install(casper, *wheels("jail", "core", "files", "shell", "cli"))
    assert casper.said("shell", command="echo hi") == "hi\n"
    assert "cat" in casper.tools() and not {"dino", "birdy", "term", "screen", "agent"} & casper.tools().keys()
    assert "casper-screen" in casper.verb("play", "session")["error"]
    install(casper, *wheels("screen", "games", "agents", "web"))
    assert {"fetch", "dino", "birdy", "term", "screen"} <= casper.tools().keys()
    shutil.rmtree(casper.root / "venv")
    install(casper, *wheels("tools"))
    assert {"cat", "dino", "term"} <= casper.tools().keys()


def test_make_install_keeps_an_edited_tools_file_and_every_plugin(casper, clone):
    prefix = casper.home / "with spacé"
    make = (program("make"), "install", f"PREFIX={prefix}", f"PYTHON={sys.executable}")
    plugin, tools = casper.plugin("-- mine"), casper.plugin("-- edited", "tools.lua")
    assert "add it to your PATH" in run(*make, cwd=clone, env=scratch(casper))
    casper.exe = str(prefix / "bin/casper")
    casper.said("shell", command="cd /usr")
    assert casper.said("pwd") == "/usr"

    with open(clone / "tools.lua", "a") as shipped:
        shipped.write("-- a later release\n")
    run(*make, cwd=clone, env=scratch(casper))
    assert tools.read_text().endswith("-- a later release\n") and plugin.read_text() == "-- mine"
    assert [backup.read_text() for backup in casper.config.glob("tools.lua.*")] == ["-- edited"]


def test_make_run_needs_nothing_configured(casper, clone):
    printed = run(program("make"), "run", f"PYTHON={sys.executable}", cwd=clone, env=scratch(casper))
    assert printed.startswith("installing casper")
    assert_tour(printed)
