"""The manual's ssh line, against an sshd of the test's own on loopback."""

import shlex
import socket
import subprocess

import pytest

from support import clients
from support.mcp_wire import Wire, call, request
from support.world import eventually, program

# sshd sees a passwd file of its own, and runs as its one user, who needs no privileges and has the scratch home.
AS_GUEST = 'mount --bind passwd /etc/passwd && exec unshare --map-user=1000 --map-group=1000 "$@"'


@pytest.fixture
def ssh(casper):
    """The manual's command, with a configuration in which `host` is a running sshd."""
    clients.require_only_loopback()
    root = casper.root
    for key in ("host", "user"):
        subprocess.run([program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", root / key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    casper.write(root / "passwd", f"guest:x:1000:1000::{casper.home}:/bin/sh\n")
    casper.write(root / "known", "host " + (root / "host.pub").read_text())
    serving = [f"ListenAddress 127.0.0.1:{port}", f"HostKey {root}/host", f"AuthorizedKeysFile {root}/user.pub"]
    serving += ["StrictModes no", "PidFile none", "SetEnv " + " ".join(f'"{k}={v}"' for k, v in casper.env.items())]
    calling = ["HostName 127.0.0.1", f"Port {port}", "User guest", f"IdentityFile {root}/user"]
    calling += ["HostKeyAlias host", f"UserKnownHostsFile {root}/known"]
    casper.write(root / "sshd_config", "\n".join(serving))
    casper.write(root / "ssh_config", "\n".join(calling))

    sshd = [program("/usr/sbin/sshd"), "-D", "-e", "-f", root / "sshd_config"]
    with subprocess.Popen(["unshare", "--mount", "sh", "-c", AS_GUEST, "sh", *sshd], cwd=root, stderr=-1) as server:
        try:
            assert b"listening" in server.stderr.readline()
            name, *words = shlex.split(clients.manual("Another machine, or a container"))
            yield [program(name), "-F", root / "ssh_config", *words]
        finally:
            server.terminate()


def test_the_tools_run_at_the_other_end_and_stop_with_the_connection(casper, ssh):
    project = casper.home / "project"
    casper.write(project / "a.txt", "one\n")
    secret = casper.write(casper.home / "secret", "private words")
    with Wire(casper, command=ssh) as wire:
        assert str(project) in wire.ask(request(1, "initialize"))["result"]["instructions"]
        wire.said("edit", path="a.txt", old="one", new="two")
        assert (project / "a.txt").read_text() == "two\n"
        assert wire.ask(call(2, "cat", path=str(secret)))["result"]["isError"]
        wire.said("shell", command="flock lock sh -c 'echo held; sleep 300'", background=True, until="held")

        def is_free():
            return subprocess.run(["flock", "--nonblock", project / "lock", "true"]).returncode == 0

        assert not is_free()
        wire.process.kill()
        eventually(is_free)
