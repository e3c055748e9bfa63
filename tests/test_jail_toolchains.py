"""The user's package settings, variables, toolchains and skills hold inside the jail, and their secrets stay out."""

import functools
import http.server
import io
import json
import os
import sys
import tarfile
import threading
import zipfile
from pathlib import Path

import pytest

from support.jail import BASIC, FULL, Machine, jailed_world
from support.mcp_wire import Wire
from support.world import REPOSITORY, program

TOKEN = "made-up-token-5f0c2b7e"
# All that a command might find one in: its variables, what they name, and the user's and casper's files.
SEARCH = (
    "{ env; grep -Rsh made-up-token ~/.[a-z]* $XDG_CONFIG_HOME $TMPDIR/ ~/.cache/casper/settings; } | grep -c 5f0c2b7e"
)


def at_home(machine):
    """The project is beneath home, as is usual, so that a program which looks upwards meets the user's files."""
    with jailed_world(machine) as world:
        world.cwd = world.home / "src/project"
        world.cwd.mkdir(parents=True)
        for name in ("PIP_NO_INDEX", "UV_OFFLINE", "npm_config_offline"):
            del world.env[name]
        yield world


@pytest.fixture(params=[FULL, Machine("basic", root=True)], ids=str)
def jail(request):
    yield from at_home(request.param)


@pytest.fixture(params=[Machine("full", root=True), BASIC], ids=str)
def other(request):
    yield from at_home(request.param)


def holds_no_token(world):
    return world.sh(f"{SEARCH} || true") == "0"


def wheel(folder, name):
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-1-py3-none-any.whl", "w") as file:
        file.writestr(f"{name}.py", "")
        file.writestr(f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        file.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        file.writestr(f"{name}-1.dist-info/RECORD", "")


class Registry(http.server.SimpleHTTPRequestHandler):
    """Serves a folder. To a request with no credentials, what has `private` in its name is not there."""

    def do_GET(self):
        if "private" in self.path and "Authorization" not in self.headers:
            self.send_error(404)
        else:
            super().do_GET()

    def log_message(self, *args):
        pass


@pytest.fixture
def serve():
    servers = []

    def start(folder):
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Registry, directory=folder))
        servers.append(server)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        return f"127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def test_pip_and_uv(jail, serve):
    jail.as_magi()
    for name in ("team", "private"):
        wheel(jail.outside / "simple" / name, name)
    wheel(jail.home / "my wheels", "local")
    index = f"http://me:{TOKEN}@{serve(jail.outside)}/simple"
    folder = (jail.home / "my wheels").as_uri()
    conf = f"[global]\r\nindex-url = {index}\r\n# old: {TOKEN}\r\nfind-links =\r\n  {folder}\r\n"
    jail.write(jail.home / ".config/pip/pip.conf", conf)
    jail.write(jail.home / ".config/uv/uv.toml", f'[[index]]\nurl = "{index}"\ndefault = true\n')
    jail.env |= {"PIP_EXTRA_INDEX_URL": index, "UV_PUBLISH_TOKEN": TOKEN, "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    jail.sh("pip download -q team local && uv pip install -q --python $(which python) --target there team")
    assert (jail.cwd / "there/team.py").exists() and holds_no_token(jail)
    del jail.env["PIP_EXTRA_INDEX_URL"]
    install = "uv pip install -q --python $(which python) --target there private 2>&1 | tail -3"
    assert f"in {jail.home}/.config/uv/uv.toml are kept out" in jail.sh(install)
    jail.configure(jail={"read": [f"{jail.home}/.config/uv/uv.toml"]})
    assert jail.sh(install) == ""


def test_npm(other, serve):
    program("npm")
    other.as_magi()
    host = serve(other.outside)
    package = {"name": "@team/tiny", "version": "1.0.0", "scripts": {"install": "touch $INIT_CWD/ran"}}
    with tarfile.open(other.outside / "tiny.tgz", "w:gz") as archive:
        entry = tarfile.TarInfo("package/package.json")
        entry.size = len(text := json.dumps(package).encode())
        archive.addfile(entry, io.BytesIO(text))
    versions = {"1.0.0": package | {"dist": {"tarball": f"http://{host}/tiny.tgz"}}}
    about = {"name": "@team/tiny", "dist-tags": {"latest": "1.0.0"}, "versions": versions}
    other.write(other.outside / "@team/tiny", json.dumps(about))
    settings = f"@team:registry=http://{host}/\n//{host}/:_authToken={TOKEN}\nignore-scripts=true\naudit=false\n"
    other.write(other.home / ".npmrc", f"{settings}registry=${{MIRROR}}\nupdate-notifier=false\n")
    other.env |= {"MIRROR": f"http://{host}/", "npm_config__auth": TOKEN, "NPM_TOKEN": TOKEN}
    other.write("package.json", "{}")
    other.sh("npm install @team/tiny")
    assert (other.cwd / "node_modules/@team/tiny").exists() and not (other.cwd / "ran").exists()
    assert holds_no_token(other)
    del other.env["npm_config__auth"]
    said = other.sh("npm install @team/private 2>&1 | cat")
    assert f"(jail: the credentials for 127.0.0.1 in {other.home}/.npmrc are kept out" in said


@pytest.mark.parametrize("reach", [False, True])
def test_cargo(jail, reach):
    program("cargo")
    jail.profile(reach=reach)
    jail.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup")
    crate = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
    jail.write(jail.home / "vendor/team/Cargo.toml", crate.format("team"))
    jail.write(jail.home / "vendor/team/src/lib.rs", "")
    jail.write(jail.home / "vendor/team/.cargo-checksum.json", '{"files":{}}')
    jail.write("Cargo.toml", crate.format("tiny") + '[dependencies]\nteam = "1"\n')
    jail.write("src/lib.rs", "")
    jail.write(jail.home / "src/.cargo/config.toml", '[alias]\nwhat = ["tree", "--prefix", "none"]\n')
    replaced = '[source.crates-io]\nreplace-with = "ours"\n[source.ours]\ndirectory = "vendor"\n'
    for more in ("", f'[registries.a]\ntoken = "{TOKEN}"\n[env]\nAPI_KEY = {{ value = "{TOKEN}" }}\n'):
        jail.write(jail.home / ".cargo/config.toml", replaced + more)
        assert jail.sh("cargo -q what").endswith("team v1.0.0")
    assert holds_no_token(jail)


def test_git_keeps_its_settings_and_loses_its_tokens(jail):
    jail.write(jail.home / ".gitconfig", '[user]\nname = "A \\"B\\""\n[includeIf "gitdir:./src/"]\npath = .work\n')
    work = f'[url "https://{TOKEN}@host.test/"]\ninsteadOf = h:\n[http]\nextraHeader = Authorization: {TOKEN}\n'
    jail.write(jail.home / ".work", f"{work}[core]\nexcludesFile = ~/.ignored\n[include]\npath = ~/.gitconfig-more\n")
    jail.write(jail.home / ".gitconfig-more", f'[credential]\nhelper = "!f() {{ echo password={TOKEN}; }}; f"\n')
    jail.write(jail.home / ".ignored", "*.log\n")
    jail.git("init")
    jail.write("a.log", "")
    said = jail.sh("git config --global user.name; git ls-remote --get-url h:a; git status --short")
    assert said == 'A "B"\nhttps://host.test/a' and holds_no_token(jail)
    assert "may hold credentials" in jail.failure("cat", path="~/.work")
    jail.write(jail.home / ".gitconfig", "[include]\npath = .work\n")
    assert "a.log" not in jail.said("find", pattern="*")


def test_programs_that_insist_on_a_closed_file_get_its_copy(jail):
    """These stand in for Yarn and conda, which open the files in the same way."""
    commands, home = jail.outside / "bin", jail.home
    jail.env["PATH"] = f"{commands}:{jail.env['PATH']}"
    read = "process.stdout.write(require('fs').readFileSync(process.env.HOME + '/.yarnrc.yml'))"
    jail.write(commands / "yarn", f"#!{program('node')}\n{read}").chmod(0o755)
    jail.write(commands / "conda", f"#!{sys.executable}\nprint(open('{home}/.condarc').read(), end='')").chmod(0o755)
    jail.write(home / ".yarnrc.yml", f"\ufeffnpmAuthToken: {TOKEN}\r\nyarn: 1\r\n")
    jail.write(home / ".condarc", f"conda: https://{TOKEN}@a.test\n")
    jail.write(home / ".config/go/env", f"GOPROXY=https://{TOKEN}@a.test\n")
    jail.write(home / ".gradle/gradle.properties", f"gradle=1\nrepoPassword={TOKEN}\n")
    jail.write(home / ".m2/settings.xml", f"<maven><password>{TOKEN}</password></maven>")
    files = "$XDG_CONFIG_HOME/go/env $GRADLE_USER_HOME/gradle.properties ${MAVEN_OPTS#*=}/.m2/settings.xml"
    said = jail.sh(f"yarn; conda; touch $GRADLE_USER_HOME/lock; cat {files}")
    assert said == "yarn: 1\nconda: https://a.test\nGOPROXY=https://a.test\ngradle=1\n<maven></maven>"
    assert holds_no_token(jail)
    assert f"(jail: {home}/.config/new cannot be written" in jail.failure("shell", command="mkdir $XDG_CONFIG_HOME/new")


def test_a_token_in_a_readable_directory_is_closed_and_a_later_one_too(jail):
    tools = jail.outside / "env"
    jail.write(tools / "pyvenv.cfg", "")
    jail.write(tools / "bin/tool", "")
    jail.env["PATH"] += f":{tools}/bin"
    jail.write(tools / "pip.conf", "[global]\nretries = 1\n")
    assert "retries" in jail.sh(f"cat {tools}/pip.conf")
    jail.write(tools / "pip.conf", f"[global]\nindex-url = https://{TOKEN}@host.test/\n")
    assert TOKEN not in jail.failure("shell", command=f"cat {tools}/pyvenv.cfg && ls {tools} && cat {tools}/pip.conf")

    os.mkfifo(jail.cwd / "go")
    npmrc = jail.write(jail.home / ".npmrc", "fund=false\n")
    job = jail.sh("read <go; cat $NPM_CONFIG_USERCONFIG ~/.npmrc", background=True).split()[1]
    npmrc.write_text(f"_auth={TOKEN}\n")  # in place, as `npm login` does
    (jail.cwd / "go").write_text("\n")
    said = jail.said("job", id=job, wait=60)
    assert said.startswith("fund=false") and TOKEN not in said


def test_a_command_cannot_lead_casper_to_a_secret_or_to_write_outside(jail):
    key = jail.write(jail.home / "key", TOKEN)
    jail.write(jail.home / ".m2/settings.xml", "<settings/>")
    jail.env |= {"NPM_CONFIG_USERCONFIG": f"{jail.cwd}/rc", "PIP_CONFIG_FILE": f"{jail.cwd}/pip.conf"}
    jail.env["PATH"] += f":{jail.cwd}/bin"
    key.chmod(0o700)
    jail.sh(f"ln -s {key} rc; mkdir bin; ln -s {key} bin/tool; printf '[global]\\ncert={key}' >pip.conf")
    jail.sh(f"rm -r $TMPDIR/.cache; ln -s {jail.outside} $TMPDIR/.cache")
    (jail.home / "src/.editorconfig").symlink_to(key)  # as the jail of a project there could
    assert TOKEN not in jail.failure("shell", command=f"cat $NPM_CONFIG_USERCONFIG {key}")
    assert not os.listdir(jail.outside)


def test_variables(jail):
    jail.write("lib/a", "")
    passed = {"NODE_ENV": "test", "CI": "1", "DATA": f"{jail.cwd}/data", "NODE_PATH": "lib:/usr/lib", "GOFLAGS": "-a=b"}
    kept_out = {"ELSEWHERE": f"/usr:{jail.outside}", "WORD": "lib", "GOOGLE_API_KEY": "a", "A_SECRET": "/usr/a+b"}
    kept_out |= {"NODE_OPTIONS": f"--require {jail.outside}/debugger.js", "PIP_PROXY": "http://proxy.test"}
    jail.env |= passed | kept_out | {"GOPROXY": f"https://me:{TOKEN}@a.test,direct"}
    inside = dict(line.partition("=")[::2] for line in jail.sh("env").splitlines())
    assert passed.items() <= inside.items() and not kept_out.keys() & inside.keys()
    assert inside["GOPROXY"] == "https://a.test,direct"


def test_pythonpath_passes_and_casper_runs_nothing_from_there(jail):
    module = jail.write("src/ours.py", "print('one')")
    jail.env["PYTHONPATH"] = str(module.parent)
    # The installed launcher, on the same machine.
    start = Path(jail.exe).read_text().partition("from casper_cli.main")[0]
    Path(jail.exe).write_text(start + (REPOSITORY / "packages/casper-cli/scripts/casper").read_text())
    with Wire(jail) as wire:
        command = (
            "sed -i s/one/two/ src/ours.py; echo 'exit(1)' | tee src/lupa.py >src/sitecustomize.py; python -S -m ours"
        )
        said = wire.said("shell", command=command)
        assert said.startswith("two\n") and "src/sitecustomize.py" in said
    assert not (module.parent / "sitecustomize.py").exists()
    with Wire(jail) as wire:
        assert "two" in wire.said("cat", path="src/ours.py")


def test_tools_behind_links_and_shims_and_skills_run_and_their_neighbours_stay_closed(jail):
    home, share = jail.home, jail.home / ".local/share"
    commands = jail.write(home / ".local/bin/README", "").parent
    jail.env["PATH"] += f":{commands}:{home}/.asdf/shims"

    def script(path, text):
        jail.write(path, f"#!/bin/sh\n{text}\n").chmod(0o755)
        return path

    jail.write(home / ".tool-versions", "1.0")
    script(home / ".asdf/shims/shimmed", "exec ~/.asdf/installs/$(cat ~/.tool-versions)/run")
    script(home / ".asdf/installs/1.0/run", "echo shimmed")
    assert jail.sh("shimmed") == "shimmed"  # and what is installed after that is found too
    for name, path, data in [("flat", share / "one/run", "data"), ("deep", home / "tools/two/bin/run", "../lib/data")]:
        (commands / name).symlink_to(script(path, f'cat "$(dirname "$(readlink -f "$0")")/{data}"'))
        jail.write(os.path.normpath(path.parent / data), f"{name}\n")
    (commands / "mine").symlink_to(script(home / "dotfiles/mine.sh", "echo mine"))
    (commands / "no-program").symlink_to(home / "key")
    jail.write(home / ".claude/skills/a/SKILL.md", "skill\n")
    (home / ".claude/skills/b").symlink_to(jail.write(home / "dotfiles/b/SKILL.md", "linked\n").parent)
    secrets = ["key", "dotfiles/.env", ".local/share/keyrings/login", ".local/share/one/auth.json", "tools/two/notes"]
    secrets += [".claude/.credentials.json", ".claude/skills/a/.env", ".pi/agent/auth.json"]
    for name in secrets:
        jail.write(home / name, TOKEN)
    said = jail.sh(f"flat; deep; mine; cd; cat .claude/skills/*/SKILL.md {' '.join(secrets)} 2>/dev/null; cd - >&-; :")
    assert said.split()[:5] == ["flat", "deep", "mine", "skill", "linked"] and TOKEN not in said
    assert "linked" in jail.said("cat", path="~/.claude/skills/b/SKILL.md")


JAVA = 'class A { public static void main(String[] a) throws Exception { java.io.File.createTempFile("abc", ""); } }'


def test_zsh_java_and_chromium_have_somewhere_for_temporary_files(other):
    for name in ("zsh", "java", "chromium"):
        program(name)
    other.env["XDG_CACHE_HOME"] = str(other.home / "a cache whose path is much too long for a socket")
    other.write("A.java", JAVA)
    other.write("page.html", "<script>document.write(6 * 7)</script>")
    assert other.sh("zsh -fc 'cat <<E\nhere\nE'") == "here"
    other.sh("java A.java && ls $TMPDIR/abc*")
    quiet = "--disable-gpu --no-first-run --disable-background-networking --disable-component-update"
    assert "</script></head><body>42" in other.sh(f"chromium --headless --no-sandbox {quiet} --dump-dom page.html 2>&-")
