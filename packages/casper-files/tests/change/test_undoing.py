import os
import random
import stat

import pytest

from casper_core.errors import Failure
from casper_files.change.apply import apply
from casper_files.change.edit import edit
from casper_files.change.undo import list_changes, undo
from casper_files.change.write import write

NAMES = ["a", "b", "d", "d/a", "d/e", "d/e/f", "empty/x", "link", "twin", "caf\udce9 \n"]
TEXTS = ["", "x\n", "x\r\ny\r\n", "x y", "\0x\udcff", "\ufeffx é\n"]


def envelope(*parts):
    return "*** Begin Patch\n" + "".join(f"*** {part}\n" for part in parts) + "*** End Patch\n"


def first_tree(project, rng):
    project.fill({name: rng.choice(TEXTS).encode(errors="surrogateescape") for name in ("a", "b", "d/e/f")})
    (project.root / "empty").mkdir(0o710)
    (project.root / "link").symlink_to("a")
    os.link(project.root / "b", project.root / "twin")
    for name in ("a", "b", "d/e/f", "d", "d/e"):
        (project.root / name).chmod(rng.choice([0o700, 0o755, 0o2750] if name in "d/e" else [0o600, 0o664, 0o4755]))


def random_change(call, rng):
    def part():
        one, other = rng.sample(NAMES[:-1], 2)
        git = f"diff --git a/{one} b/{one}\n"
        return rng.choice(
            [
                f"diff --git a/{one} b/{other}\nrename from {one}\nrename to {other}\n",
                f"diff --git a/{one} b/{other}\ncopy from {one}\ncopy to {other}\n",
                f"{git}old mode 100644\nnew mode {rng.choice(['100755', '100644'])}\n",
                f"{git}new file mode 120000\n--- /dev/null\n+++ b/{one}\n@@ -0,0 +1 @@\n+{other}\n",
            ]
        )

    def marker():
        return rng.choice(["Delete File: {}", "Delete File: {}", "Add File: {}\n+x"]).format(rng.choice(NAMES[:-1]))

    rng.choice(
        [
            lambda: write(call, rng.choice(NAMES), rng.choice(TEXTS), append=rng.random() < 0.3),
            lambda: edit(call, rng.choice(NAMES), [{"old": "x", "new": rng.choice(TEXTS), "all": True}]),
            lambda: apply(call, "".join(part() for _ in range(rng.randint(1, 2)))),
            lambda: apply(call, envelope(*(marker() for _ in range(rng.randint(1, 3))))),
        ]
    )()


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 25))))
def test_any_changes_can_be_undone_and_redone_step_by_step(project, monkeypatch, seed):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    rng = random.Random(seed)
    first_tree(project, rng)
    states = [project.state()]
    while len(states) < 16:
        try:
            random_change(project.call, rng)
        except Failure:
            pass
        if len(list_changes(project.call)) == len(states):
            states.append(project.state())
        assert project.state() == states[-1]
    undos = []
    for state in states[-2::-1]:
        undos.append(undo(project.call)["id"])
        assert project.state() == state
    with pytest.raises(Failure, match="no change of yours left"):
        undo(project.call)
    for state in states[1:]:
        undo(project.call, id=undos.pop())
        assert project.state() == state
    for _ in states[1:]:
        undo(project.call)
    assert project.state() == states[0]


def test_a_later_mode_stays_unless_the_change_set_one(project):
    project.fill({"f": "a", "g": "a"})
    write(project.call, "f", "b")
    (project.root / "f").chmod(0o711)
    undo(project.call)
    assert project.state()["f"] == (stat.S_IFREG | 0o711, 1, b"a")
    apply(project.call, "diff --git a/g b/g\nold mode 100644\nnew mode 100755\n")
    (project.root / "g").chmod(0o700)
    with pytest.raises(Failure, match="later work on g"):
        undo(project.call)


def test_a_directory_that_has_gained_a_file_stays(project):
    write(project.call, "d/e/f", "a")
    project.fill({"d/mine": "b"})
    undo(project.call)
    assert project.state().keys() == {"d", "d/mine"}


@pytest.mark.parametrize(
    ("patch", "later", "said"),
    [
        (["Delete File: d/f", "Add File: g\n+x"], "ln -s ../elsewhere d", "a file has taken its place"),
        (["Update File: d/f\n-x\n+y"], "mv d real; ln -s real d", "a link has taken the place"),
        (["Update File: d/f\n-x\n+y"], "chmod 444 d/f", "read-only"),
        (["Update File: d/f\n-x\n+y"], "rm d/f; mkdir d/f", "a directory has taken its place"),
        (["Delete File: d/f", "Add File: d/f/g\n+x"], "touch d/f/mine", "holds .*mine"),
    ],
)
def test_even_force_does_not_write_through_what_stands_in_the_way(project, patch, later, said):
    project.fill({"d/f": "x\n"})
    apply(project.call, envelope(*patch))
    assert os.system(f"cd '{project.root}' && {later}") == 0
    state = project.state()
    with pytest.raises(Failure, match=said):
        undo(project.call, force=True)
    assert project.state() == state


def test_a_change_that_is_gone_already_takes_one_undo_and_no_more(project):
    write(project.call, "earlier", "a")
    write(project.call, "f", "a")
    (project.root / "f").unlink()
    done = undo(project.call)
    assert done["files"] == [{"path": "f", "action": "unchanged"}]
    assert undo(project.call)["files"] == [{"path": "earlier", "action": "removed"}]
    undo(project.call, id=done["id"])
    assert project.files() == {}


def test_one_file_does_not_come_back_beneath_the_file_that_replaced_its_directory(project):
    project.fill({"d/e/f": "x\n"})
    apply(project.call, envelope("Delete File: d/e/f", "Add File: d\n+y"))
    with pytest.raises(Failure, match="also replaced d;"):
        undo(project.call, path="d/e/f")
    undo(project.call, path="d")
    assert project.files() == {"d/e/f": b"x\n"}
