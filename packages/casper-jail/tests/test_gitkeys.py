"""What is copied back into git's configuration is what git itself would have written, less what could run."""

import os
import random
import shutil
import subprocess

import pytest

from casper_jail.guard.gitkeys import merge

BASE = b'# mine\r\n[core]\r\n\trepositoryformatversion = 0\r\n[user] name = "a \\\n b" ; old\n[alias]\n\tst = status'
SAFE = ["user.name", "branch.a.b.merge", 'branch.q"\\].description', "remote.O.fetch", "core.sparseCheckout"]
UNSAFE = ["core.pager", "alias.st", "include.path", "remote.O.uploadpack", "user.signingkey", "user.a.name"]
PIECES = ["a", " ", '"', "\\", "\n", "\t", "#", ";", "\r", "é", "[core]", "\n[core]\npager = x"]


def listing(file):
    entries = subprocess.check_output(["git", "config", "-f", file, "-lz"]).decode().split("\0")[:-1]
    return sorted(entries, key=lambda entry: entry.partition("\n")[0])


def test_it_agrees_with_git_given_only_the_safe_changes(tmp_path):
    if not (shutil.which("git") or os.environ.get("CI")):
        pytest.skip("git is not installed")
    chance = random.Random(1)
    theirs, expected, ours = (tmp_path / name for name in "abc")
    for _ in range(25):
        theirs.write_bytes(BASE)
        expected.write_bytes(BASE)
        for key in chance.choices(SAFE + UNSAFE, k=4):
            value = "".join(chance.choices(PIECES, k=chance.randrange(4)))
            words = chance.choice([["--add", key, value], ["--replace-all", key, value], ["--unset-all", key]])
            for file in (theirs, expected) if key in SAFE else (theirs,):
                subprocess.run(["git", "config", "-f", file, *words], check=False)
        merged, refused = merge("/none/config", BASE, BASE, theirs.read_bytes())
        ours.write_bytes(merged)
        assert listing(ours) == listing(expected), theirs.read_bytes()
        assert merged.startswith(b"# mine\r\n") and set(refused) <= set(UNSAFE)


@pytest.mark.parametrize(
    ("url", "lasts"),
    [
        *((url, True) for url in ("https://example.org/a.git", "git@example.org:a/b", "ssh://[::1]/a", "../a b", "/a")),
        *(
            (url, False)
            for url in ("ext::sh -c x", "fd::3", "helper://a", "-oProxyCommand=x:a", "ssh://-oX/a", "a@-oX:b")
        ),
    ],
)
def test_only_an_ordinary_url_lasts(url, lasts):
    merged, refused = merge("/none/config", b"", b"", f'[remote "a"]\nurl = {url}\n'.encode())
    assert (url.encode() in merged, refused) == (lasts, [] if lasts else ["remote.a.url"])
