import time

import pytest

from casper_core.errors import Failure
from casper_files.change import plan
from casper_files.change.apply import apply
from casper_files.change.commit.nodes import Change, new_file
from casper_files.change.commit.transaction import transact
from casper_files.change.patch.applying import Patcher

PATCH = "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n"


class Creating:
    """An operation that announces no path, and creates the next of `names` each time that it plans."""

    def __init__(self, root, names):
        self.label = {"tool": "create"}
        self.paths = [str(root / name) for name in names]

    def prepare(self):
        return set()

    def plan(self):
        return [Change(self.paths.pop(0), None, new_file(b"x"))]

    def report(self, number):
        return "done"


def test_a_plan_is_committed_only_once_its_paths_are_locked(project):
    assert transact(project.call, Creating(project.root, "abb")) == "done"
    assert project.files() == {"b": b"x"}


def test_a_plan_that_never_stays_within_its_locks_changes_nothing(project):
    with pytest.raises(Failure, match="keep changing"):
        transact(project.call, Creating(project.root, "abcdefgh"))
    assert project.files() == {}


@pytest.mark.parametrize("seconds", [0, 0.05])
def test_a_patch_that_runs_out_of_time_names_its_hunk(project, monkeypatch, seconds):
    project.fill({"f": "a\n"})
    monkeypatch.setattr(plan, "_SECONDS", seconds)
    monkeypatch.setattr(Patcher, "run", lambda _: time.sleep(30))
    with pytest.raises(Failure, match=r"f: time ran out at hunk 1 \(@@ -1 \+1 @@\); send fewer"):
        apply(project.call, PATCH)
    assert project.files() == {"f": b"a\n"}
