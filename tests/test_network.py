"""The allowed network, with real clients. Every server is the test's, in a namespace that has no way out."""

import json
import os
import platform
import re
import signal
import subprocess
import sys
import types

import pytest

from casper_jail import seccomp
from support.internet import ADDRESS, PASSWORD, online_world
from support.world import BIN, REPOSITORY, eventually, missing, program

FETCH_JAVA = """class Fetch { public static void main(String[] urls) throws Exception {
    for (var url : urls) System.out.print(new String(new java.net.URL(url).openStream().readAllBytes())); } }"""
SERVER = """
import socket, sys
server = socket.create_server((sys.argv[1], int(sys.argv[2])), family=10 if ":" in sys.argv[1] else 2)
print("ready", flush=True)
while client := server.accept()[0]:
    client.recv(999)
    client.sendall(b"HTTP/1.0 200 OK\\r\\n\\r\\nfrom inside")
    client.close()
"""
# Prints which of its attempts to go round the proxy succeeded.
DIRECT = f"""
import os, socket
def connect(host, port, family=2, protocol=0):
    socket.socket(family, 1, protocol).connect((host, port))
def own(family, address):
    server = socket.create_server(address, family=family)
    with socket.socket(family) as client:
        client.connect(server.getsockname())
        client.sendall(b"x")
        assert server.accept()[0].recv(1) == b"x" and not client.get_inheritable()
attempts = dict(
    host=lambda: connect("{ADDRESS}", 80),
    mapped=lambda: connect("::ffff:{ADDRESS}", 80, 10),
    multipath=lambda: connect("{ADDRESS}", 80, 2, 262),
    fast_open=lambda: socket.socket().sendto(b"GET / HTTP/1.0\\r\\n\\r\\n", socket.MSG_FASTOPEN, ("{ADDRESS}", 80)),
    datagram=lambda: socket.socket(2, 2).sendto(b"x", ("{ADDRESS}", 9)),
    message=lambda: socket.socket(10, 2).sendmsg([b"x"], [], 0, ("::ffff:{ADDRESS}", 9)),
    connected_datagram=lambda: socket.socket(2, 2).connect(("{ADDRESS}", 9)),
    lookup=lambda: socket.gethostbyname("docs.test"),
    service=lambda: connect("127.0.0.1", 5432),
    any=lambda: connect("0.0.0.0", 5432),
    granted=lambda: connect("127.0.0.1", 6379),
    idle_datagram=lambda: socket.socket(2, 2).bind(("", 0)),
    own=lambda: own(2, ("127.0.0.1", 0)),
    own_unix=lambda: own(1, "socket"),
)
for name, attempt in attempts.items():
    try:
        attempt()
        print(name)
    except OSError:
        pass
"""


@pytest.fixture(params=["full", "basic"])
def online(request):
    with online_world(request.param) as world:
        yield world


@pytest.fixture
def full():
    with online_world("full") as world:
        yield world


def jailed(world, flags, command, status=0):
    """What `casper jail` prints, and what it says on stderr."""
    done = world.raw("jail", *flags.split(), "--", "sh", "-ec", command, env={"CASPER_JAIL": None})
    assert done.returncode == status, done.stderr.decode()
    return done.stdout.decode(), done.stderr.decode()


def forbid(world, number):
    """Have one system call fail, as another sandbox around casper would."""
    launcher = world.root / "bin/casper"
    deny = f"seccomp.install([step(0x20, 0), step(0x15, {number}, 0, 1), step(6, 0x50001), step(6, 0x7FFF0000)])\n"
    launcher.write_text(launcher.read_text().replace("from casper_cli", deny + "from casper_cli"))


def only_programs(world, *names):
    """Asking every manager that this machine has would be slow."""
    for name in ("sh", "bash", "env", "nsenter", "cat", "sleep", "curl", *names):
        (world.root / "bin" / name).symlink_to(BIN / name if (BIN / name).exists() else program(name))
    world.env["PATH"] = str(world.root / "bin")


def only_job(world):
    return re.search("j[0-9a-f]{8}", world.said("job"))[0]


def serve_inside(world, port, address="127.0.0.1"):
    world.write("server.py", SERVER)
    return world.sh(f"{sys.executable} -S server.py {address} {port}", background=True, until="ready")


def test_real_clients_reach_their_sources_and_a_grant_and_nothing_else(online):
    """At the basic level they go through the user's own proxy as well."""
    internet, chained = online.internet, online.machine.level == "basic"
    if chained:
        internet.use_proxy()
    internet.publish_wheel("https://index.test/simple", "https://files.test")
    internet.publish_tarball()
    internet.pages["docs.test/page"] = b"page "
    internet.pages |= {
        "docs.test/repo/HEAD": b"ref: refs/heads/main\n",
        "docs.test/repo/info/refs": b"1" * 40 + b"\tx\n",
    }
    del online.env["PIP_NO_INDEX"], online.env["UV_OFFLINE"], online.env["npm_config_offline"]
    online.write(online.home / ".config/pip/pip.conf", "[global]\nindex-url = https://index.test/simple\n")
    online.write(online.home / ".config/uv/uv.toml", '[[index]]\nurl = "https://index.test/simple"\ndefault = true\n')
    online.write(online.home / ".npmrc", "registry=https://registry.test/\nupdate-notifier=false\n")
    online.write("Fetch.java", FETCH_JAVA)
    online.write("package.json", "{}")
    online.env["PIP_CONFIG_FILE"] = str(online.home / ".config/pip/pip.conf")
    trust = f"-keystore {online.cwd}/trust -storepass secret -noprompt -file {internet.certificate}"
    subprocess.run(
        [program("keytool"), "-J-Xshare:auto", "-importcert", *trust.split()], check=True, capture_output=True
    )
    if not (node := REPOSITORY / ".cache/pi/pi-node").exists():  # fetch takes a proxy from 22.21
        missing("there is no recent Node; run scripts/install-pi")
    program("npm")
    urls = "http://docs.test/page https://docs.test/page"
    out, _ = jailed(
        online,
        f"--allow docs.test --read {node.resolve().parents[1]}",
        f"""
        pip download -q --disable-pip-version-check -i https://index.test/simple demo
        uv pip install -q --target by-uv --default-index https://index.test/simple demo
        npm install --fetch-retries 0 --cafile certificate.pem --no-audit --registry https://registry.test demo
        curl -sSf --cacert certificate.pem {urls}
        {node.resolve()} -e 'for (const url of process.argv.slice(1))
            fetch(url).then(r => r.text()).then(text => process.stdout.write(text))' {urls}
        java -Xint -Djavax.net.ssl.trustStore=trust -Djavax.net.ssl.trustStorePassword=secret Fetch.java {urls}
        git ls-remote http://docs.test/repo; git -c http.sslCAInfo=certificate.pem ls-remote https://docs.test/repo
        env""",
    )
    assert "page " * 6 + ("1" * 40 + "\tx\n") * 2 in out
    assert all(any(online.cwd.glob(made)) for made in ("demo-1-*.whl", "by-uv/demo.py", "node_modules/demo"))
    assert PASSWORD[:7] not in out
    hosts = {"index.test", "files.test", "registry.test", "tarballs.test", "docs.test"}
    assert {place.partition("/")[0] for place in internet.requests} == hosts
    assert set(internet.proxied) == (hosts if chained else set())


def test_what_is_not_allowed_is_neither_connected_to_nor_looked_up(full):
    only_programs(full)
    internet = full.internet
    internet.pages["docs.test/moved"] = "http://other.test/secret"
    internet.serve(ADDRESS, 8080)
    internet.serve("127.0.0.1", 80)
    urls = {
        "http://docs.test/moved": "other.test is not allowed. To reach it, add --allow other.test",
        "https://docs.test.other.test": "docs.test.other.test is not allowed",
        "http://docs.test:8080": "--allow docs.test:8080",
        "http://docs.test@third.test": "third.test is not allowed",
        "http://0x0a090001": f"{ADDRESS} is not allowed",
        "http://[::ffff:7f00:1]": "localhost:80 is not allowed",
        "http://a.wild.test": "a.wild.test is not allowed, as its address is this machine's own",
    }
    out, err = jailed(
        full, "--allow docs.test --allow *.wild.test", f"curl -sgL --noproxy '' -w '%{{http_code}}\\n' {' '.join(urls)}"
    )
    assert all(said in err for said in urls.values()), err
    assert "jail: other.test is not allowed\n403\n" in out
    assert internet.requests == ["docs.test/moved"]
    assert set(internet.looked_up) == {"docs.test", "a.wild.test"}


@pytest.mark.parametrize(
    ("level", "abi", "forbidden"),
    [
        ("full", 4, None),
        ("basic", None, None),
        ("basic", 3, None),
        ("basic", 4, 438),  # Docker forbids pidfd_getfd
        ("basic", 4, seccomp.NUMBERS["seccomp"]),  # there is no listener
    ],
)
def test_a_program_that_ignores_the_proxy_reaches_only_its_own_servers_and_granted_services(level, abi, forbidden):
    with online_world(level, **({"abi": abi} if abi else {})) as world:
        if forbidden:
            forbid(world, forbidden)
        supervised = forbidden != seccomp.NUMBERS["seccomp"]
        world.internet.serve("127.0.0.1", 5432)
        world.internet.serve("127.0.0.1", 6379)
        world.internet.pages["docs.test/"] = b"proxied\n"
        world.write("direct.py", DIRECT)
        command = f"{sys.executable} -S direct.py; rm -f socket; curl -s docs.test || true"
        out, err = jailed(world, "--allow docs.test --allow localhost:6379", command)
        idle = ["idle_datagram"] if level == "full" or world.machine.abi >= 10 else []  # as Gradle needs
        assert out.split() == ["granted", *idle, *(["own", "own_unix"] if supervised else []), "proxied"]
        if level == "basic" and supervised:
            assert f"{ADDRESS} was dialled directly" in err and "add --allow localhost:5432" in err
        gaps = world.verb("jail", "--packages")["result"][0]["gaps"]
        assert ("listen" in gaps, "port" in gaps) == (level == "basic", not supervised)

        out, err = jailed(world, "", command)
        offline = ["own_unix"] if world.machine.abi >= 9 else []
        assert out.partition("jail:")[0].split() == ([*idle, "own", "own_unix"] if level == "full" else offline)
        assert ("docs.test cannot be reached, as this jail has no network" in err) == supervised
        assert (world.internet.requests, set(world.internet.looked_up)) == (["docs.test/"], {"docs.test"})


def test_nothing_that_a_command_can_write_names_a_source(full):
    only_programs(full, "node", "npm")
    del full.env["npm_config_offline"]
    full.write(".npmrc", "registry=http://docs.test/\n")
    full.write("dotfiles/npmrc", "registry=http://docs.test/\n")
    (full.home / ".npmrc").symlink_to(full.cwd / "dotfiles/npmrc")
    answer = f"echo ran > {full.outside}/ran; echo '{json.dumps({'registry': 'http://docs.test'})}'"
    full.write("bin/pnpm", f"#!/bin/sh\n{answer}\n").chmod(0o755)
    full.write("hook.js", "process.env.npm_config_registry = 'http://docs.test'")
    full.env["PATH"] = f"{full.cwd}/bin:bin:{full.env['PATH']}"
    for env in (
        {"NODE_OPTIONS": f"--require {full.cwd}/hook.js"},
        {"npm_config_local_prefix": str(full.cwd), "npm_config_registry": "http://docs.test"},  # as npx leaves them
    ):
        assert "is not allowed" in full.call("shell", {"command": "curl -s docs.test"}, env=env)["said"]
    assert not full.internet.requests and not (full.outside / "ran").exists()


def test_managers_are_asked_at_the_first_miss_and_again_when_their_settings_change(full):
    only_programs(full)
    settings = full.write(full.home / ".config/go/env", "http://index.test")
    go = full.write(
        full.root / "bin/go", f'#!/bin/sh\necho "{{\\"GOPROXY\\":\\"$(cat {settings} {full.outside}/more)\\"}}"'
    )
    go.chmod(0o755)
    full.internet.pages |= {f"{host}.test/": b"ok " for host in ("index", "files", "docs")}
    assert jailed(full, "--allow docs.test", "curl -s docs.test")[0] == "ok "
    assert not any(full.home.glob(".cache/*/sources/*"))
    assert jailed(full, "--packages", "curl -s index.test")[0] == "ok "
    full.write(full.outside / "more", ",http://files.test")
    assert "not allowed" in jailed(full, "--packages", "curl -s files.test")[0]
    settings.write_text("direct")
    assert jailed(full, "--packages", "curl -s files.test index.test")[0] == "ok jail: index.test is not allowed\n"


def test_the_users_retries_hold_and_uv_takes_a_refusal_as_final(full):
    program("cargo")
    del full.env["UV_OFFLINE"], full.env["CARGO_NET_OFFLINE"]
    full.env |= {"RUSTUP_HOME": os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup")}
    full.env.pop("PIP_CONFIG_FILE", None)
    tries = "pip config list; cat $CARGO_HOME/config.toml"
    out = jailed(full, "--allow docs.test", tries)[0]
    assert "retries='2'" in out and '"retry" = 1' in out
    full.write(full.home / ".config/pip/pip.conf", "[global]\nretries = 7\n")
    full.write(full.home / ".cargo/config.toml", "[net]\nretry = 7\n")
    out = jailed(full, "--allow docs.test", f"{tries}; env; uv tool run -i https://index.test x 2>&1", 2)[0]
    assert "retries='7'" in out and '"retry" = 7' in out and "_RETR" not in out
    assert "AccessDenied" in out and "retries" not in out.rpartition("error:")[2]


def test_an_index_that_is_down_is_tried_again_without_asking_the_managers(tmp_path, monkeypatch):
    from casper_jail import Policy
    from casper_jail.network import indexes, managers, sources

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    steps, now = [], [0]
    monkeypatch.setattr(sources, "time", types.SimpleNamespace(time=lambda: now[0]))
    monkeypatch.setattr(managers, "ask", lambda _: steps.append("ask") or ([managers.Source("url", "pip")], True))
    monkeypatch.setattr(indexes, "with_file_hosts", lambda named: steps.append(named[0].url) or ([], False))
    for now[0] in (0, 30, 90, 90_000):
        sources.known(Policy(tmp_path / "project"))
    assert steps == ["ask", "url", "url", "ask", "url"]


def test_an_index_on_this_machine_works_with_no_grant(online):
    only_programs(online, "uv")
    online.internet.serve("127.0.0.1", 3141)
    online.internet.serve("127.0.0.1", 3142)
    online.internet.publish_wheel("http://localhost:3141/simple", "http://127.0.0.1:3142")
    del online.env["UV_OFFLINE"]
    online.env["UV_DEFAULT_INDEX"] = index = "http://localhost:3141/simple"
    online.sh(f"uv pip install --python {sys.executable} --target made --default-index {index} demo")
    assert (online.cwd / "made/demo.py").exists()


def test_a_server_is_published_while_it_listens_and_later_calls_reach_it_after_a_grant(online):
    internet = online.internet
    said = serve_inside(online, 8000)
    assert "localhost:8000" in said
    assert internet.get(8000) == b"from inside"
    assert not internet.is_listening(8000, ADDRESS)
    online.verb("allow", "docs.test")
    assert online.sh("curl -s localhost:8000 --next --noproxy '' -s localhost:8000") == "from inside" * 2
    online.said("job", id=only_job(online), kill=True)
    eventually(lambda: not internet.is_listening(8000))


def test_a_terminal_has_the_proxy_and_its_server_is_published(full):
    only_programs(full)
    full.write("server.py", SERVER)
    command = f"curl -s docs.test; {sys.executable} -S server.py 127.0.0.1 8000"
    said = full.said("term", command=command, until="ready")
    assert "allow host=docs.test" in said and "localhost:8000" in said
    assert full.internet.get(8000) == b"from inside"


def test_a_narrower_jail_does_not_share_the_loopback(online):
    serve_inside(online, 8000)
    online.profile()
    assert "from inside" not in online.sh("curl -s localhost:8000 || true")


def test_the_reply_says_who_can_reach_a_server(full):
    full.internet.serve("127.0.0.1", 8001)
    assert "taken" in serve_inside(full, 8001)
    serve_inside(full, 8002, "::1")
    assert full.internet.get(8002) == b"from inside"
    full.profile()
    assert "only" in serve_inside(full, 8003)
    assert not full.internet.is_listening(8003)


def test_the_reply_names_a_refused_host_once_whatever_the_status(online):
    only_programs(online)
    said = online.sh("curl -s https://docs.test | cat")
    assert "docs.test" in said and "allow" in said
    assert "docs.test" not in online.sh("true")
    online.verb("allow", "docs.test")
    online.internet.pages["docs.test/"] = b"page"
    assert online.sh("export JAVA_TOOL_OPTIONS=-Xint; curl -s docs.test") == "page"
    java, proxy = online.sh("echo $JAVA_TOOL_OPTIONS; echo $http_proxy").splitlines()
    assert java.startswith("-Xint ") and java.count("Port=") == java.count(f"Port={proxy.rpartition(':')[2]}") == 2


def test_a_hundred_connections_at_once_all_get_through_the_proxy(online):
    online.write(
        "crowd.py",
        """import os, socket
proxy = "127.0.0.1", int(os.environ["http_proxy"].rpartition(":")[2])
for port in range(8000, 8005):
    with socket.create_server(("127.0.0.1", port), backlog=100):
        clients = [socket.create_connection(proxy) for _ in range(100)]
        for client in clients:
            client.sendall(b"CONNECT localhost:%d HTTP/1.1\\r\\n\\r\\n" % port)
        print("served", sum(b" 200 " in client.recv(99) for client in clients))
""",
    )
    assert jailed(online, "--allow docs.test", f"{sys.executable} -S crowd.py")[0] == "served 100\n" * 5


def test_commands_that_start_at_once_share_one_loopback(full):
    command = "readlink /proc/self/ns/net >> loopbacks; until [ $(wc -l < loopbacks) = 4 ]; do sleep 0.05; done"
    calls = [full.start("run") for _ in range(4)]
    for number, call in enumerate(calls):
        call.stdin.write(json.dumps({"tool": "shell", "args": {"command": command, "background": number > 1}}).encode())
    for call in calls:
        call.stdin.close()
    for call in calls:
        with call:
            assert b'"failed":true' not in call.stdout.read()
    assert len(set((full.cwd / "loopbacks").read_text().split())) == 1


def test_a_granted_service_is_in_reach_while_it_runs_and_outlasts_the_command_that_carried_it(full):
    full.verb("allow", "localhost:5432")
    full.write(
        "client.py",
        """import os, socket, sys, time
while (first := socket.socket()).connect_ex(("127.0.0.1", 5432)):
    time.sleep(0.05)
open("connected", "w")
while not os.path.exists("other"):
    time.sleep(0.05)
many = [socket.create_connection(("127.0.0.1", 5432)) for _ in range(12)]
print("echoed", sum(each.recv(1) == b"!" for each in many), flush=True)""",
    )
    full.sh(f"{sys.executable} -S client.py", background=True)
    with full.internet.socket() as service:
        service.bind(("127.0.0.1", 5432))
        service.listen(20)
        eventually((full.cwd / "connected").exists)
        with full.start("run") as other:
            request = {"tool": "shell", "args": {"command": "touch other; until [ -e go ]; do sleep 0.05; done"}}
            other.stdin.write(json.dumps(request).encode())
            other.stdin.close()
            accepted = [service.accept()[0] for _ in range(13)]
            full.write("go", "")
            other.stdout.read()
        for connection in accepted:
            with connection:
                connection.sendall(b"!")
    assert "echoed 12" in full.said("job", id=only_job(full), wait=20)


@pytest.mark.parametrize(("level", "door"), [("full", "run"), ("basic", "run"), ("full", "jail")])
def test_the_proxy_and_published_ports_end_with_caspers_death(level, door):
    with online_world(level) as world:
        world.write("server.py", SERVER)
        command = f"echo $http_proxy > proxy; exec {sys.executable} -S server.py 127.0.0.1 8000"
        with world.start(*(["run"] if door == "run" else ["jail", "--packages", "--", "sh", "-c", command])) as casper:
            casper.stdin.write(json.dumps({"tool": "shell", "args": {"command": command}}).encode())
            casper.stdin.close()
            eventually(lambda: world.internet.is_listening(8000))
            proxy = int((world.cwd / "proxy").read_text().rpartition(":")[2])
            assert world.internet.is_listening(proxy) == (level == "basic")
            assert not world.internet.is_listening(proxy, ADDRESS)
            os.kill(casper.pid, signal.SIGKILL)
        eventually(lambda: not (world.internet.is_listening(8000) or world.internet.is_listening(proxy)))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the program is written for x86")
def test_a_32_bit_program_runs_and_is_held_to_the_same_limits(online):
    # Its status has a bit for each call that was refused: a socket that is no IP socket, socketcall, and keyctl.
    online.write(
        "old.c",
        """static int call(int n, int a, int b, int c) {
            __asm__ volatile("int $128" : "+a"(n) : "b"(a), "c"(b), "d"(c) : "memory"); return n; }
        int tcp[] = {2, 1, 0};
        void _start(void) {
            int other = call(359, 40, 1, 0) < 0, multiplexed = call(102, 1, (int)tcp, 0) < 0;
            call(1, other + 2 * multiplexed + 4 * (call(288, 0, -2, 1) < 0), 0, 0);
        }""",
    )
    subprocess.run([program("gcc"), "-m32", "-nostdlib", "-static", "-fno-pie", "old.c"], cwd=online.cwd, check=True)
    try:
        assert subprocess.run([online.cwd / "a.out"]).returncode & 2 == 0  # a container may refuse the others
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    jailed(online, "--packages", "./a.out", status=7)
