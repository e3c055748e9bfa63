"""A repository's history, replayed through `apply`, gives each commit's tree, and `undo` goes back through them."""

import random
import subprocess

import pytest

from support.world import program

TEXT = "".join(f"line {n}\n" for n in range(40))
NOISE = random.Random(1).randbytes(5000)
# Each commit's script is run in the repository, with $TEXT and $NOISE naming files that hold those.
COMMITS = [
    "cp $TEXT a; mkdir -p d/e; cp $NOISE d/e/blob; touch empty 'sp ace'; ln -s a link; echo x >run; chmod +x run",
    "sed -i 's/line 2$/two/; s/line 30/thirty/' a; printf 'no end' >'sp ace'; chmod -x run; printf 'p\\r\\nq\\n' >é",
    "mv a d/b; echo more >>d/b; ln -sf d/b link; echo tail >>d/e/blob; rm empty",
    "cp d/b copy; echo own >>copy; sed -i 1d d/b; printf 'P\\r\\nq\\r\\n' >é; mv link moved",
    "rm moved run; echo file >moved; ln -s nowhere run; mv d/e/blob blob; rmdir d/e; echo e >d/e",
    "rm -r d; ln -s . d; rm copy; mkdir copy; echo in >copy/copy",
    "rm d; mkdir d; echo real >d/moved; rm blob",
    "git rm -qr .",
]


@pytest.mark.parametrize("command", ["show --binary -C", "format-patch -1 --stdout --binary --no-renames"])
def test_replay(casper, command):
    source = casper.root / "source"
    source.mkdir()
    env = casper.env | {"GIT_DIR": str(casper.root / "git"), "EMAIL": "test@example.invalid"}
    env |= dict.fromkeys(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"], "test")
    env |= {name: str(casper.write(casper.root / name, data)) for name, data in [("TEXT", TEXT), ("NOISE", NOISE)]}

    def shell(script, where, **more):
        variables = env | {"GIT_WORK_TREE": str(where)} | more
        return subprocess.check_output(["sh", "-ec", script], cwd=where, env=variables).decode()

    program("git")
    shell("git init -q", source)

    def tree():
        return shell("git add -A; git write-tree", casper.cwd, GIT_INDEX_FILE=str(casper.root / "index"))

    for script in COMMITS:
        shell(f"{script}; git add -A; git commit -qm 'A step' -m '- with a bullet'", source)
        casper.said("apply", patch=shell(f"git {command}", source))
        assert tree() == shell("git rev-parse HEAD^{tree}", source), script
    assert not list(casper.cwd.iterdir())
    for back in range(1, len(COMMITS)):
        casper.said("undo")
        assert tree() == shell(f"git rev-parse HEAD~{back}^{{tree}}", source)
    casper.said("undo")
    assert not list(casper.cwd.iterdir())
