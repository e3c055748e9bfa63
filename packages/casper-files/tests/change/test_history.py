"""What the history keeps, for how long, and what becomes of it when it is damaged or cannot be written."""

import errno
import json
import os
import random
import shutil
import stat
import time
from pathlib import Path

import pytest

from casper_core.call import Call
from casper_core.errors import Failure
from casper_files.change.commit import layout, store
from casper_files.change.commit.eviction import doctor_rows
from casper_files.change.commit.project import history_directory
from casper_files.change.undo import list_changes, undo
from casper_files.change.write import write


def entries():
    return sorted(Path(history_directory()).glob("[0-9]*"), key=lambda path: int(path.name))


def stored(pattern):
    return next(Path(history_directory()).glob(f"projects/*/{pattern}"))


def room():
    return sum(path.stat().st_size for path in Path(history_directory()).rglob("*") if path.is_file())


def noise(size, seed=0):
    return random.Random(seed).randbytes(size // 2).hex()


def test_the_history_is_private_and_names_its_format(project):
    write(project.call, "f", "a")
    assert stat.S_IMODE(os.stat(history_directory()).st_mode) == 0o700
    assert stat.S_IMODE(entries()[0].stat().st_mode) == 0o600
    assert json.loads(entries()[0].read_bytes().partition(b"\n")[0])["format"] == 3


def test_a_file_of_43_megabytes_can_be_had_back(project):
    project.fill({"f": (data := noise(1_000_000).encode() * 43)})
    write(project.call, "f", "gone")
    undo(project.call)
    assert project.read("f") == data


def test_a_line_added_to_a_large_log_costs_no_copy(project):
    project.fill({"log": (log := noise(3_000_000))})
    for _ in range(4):
        write(project.call, "log", "line\n", append=True)
        project.run("echo line >> log")
    assert room() < 4_500_000
    undo(project.call, to=1)
    assert project.read("log") == log.encode()


def test_a_project_makes_room_among_its_own_oldest_changes(project, tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "MOST_BYTES", 2_000_000)
    (tmp_path / "other").mkdir()
    write(other := Call(str(tmp_path / "other")), "f", "a")
    for number in range(24):
        project.run("cat > f", noise(300_000, number)) if number % 2 else write(
            project.call, "f", noise(300_000, number)
        )
        assert room() < 2_700_000
    assert undo(other)["change"]["id"] == 1
    for asked in ({"id": 2}, {"to": 2}):
        with pytest.raises(Failure, match="dropped to make room"):
            undo(project.call, **asked)
    for number in (22, 21, 20):
        undo(project.call)
        assert project.read("f") == noise(300_000, number).encode()
    assert "this project uses 1 of 2 MiB" in doctor_rows(project.call)[0]["why"]


def test_a_projects_own_size_does_not_count_against_it(project, monkeypatch):
    monkeypatch.setattr(layout, "MOST_BYTES", 400_000)
    project.fill({"large": noise(2_000_000)})
    first = project.state()
    for command in ("rm large", "touch a", "touch b", "touch c"):
        project.run(command)
    undo(project.call, to=1)
    assert project.state() == first


def test_an_idle_projects_history_goes_and_its_ids_are_not_used_again(project, tmp_path, monkeypatch):
    (tmp_path / "other").mkdir()
    write(other := Call(str(tmp_path / "other")), "f", "a")
    write(project.call, "f", "a")
    for path in Path(history_directory()).rglob("*"):
        os.utime(path, (0, time.time() - 31 * 86_400))
    monkeypatch.setattr(time, "time", lambda real=time.time: real() + 86_400)
    write(project.call, "f", "b")
    assert [entry.name for entry in entries()] == ["2", "3"]
    assert len(os.listdir(f"{history_directory()}/projects")) == 1
    with pytest.raises(Failure, match="idle for 30 days"):
        undo(other, id=1)


def test_a_removed_project_keeps_its_history_but_a_checkout_of_caspers_own_does_not(project, monkeypatch):
    (checkout := Path(history_directory()).with_name("checkout")).mkdir(parents=True)
    project.run(f"rmdir {checkout}", call=Call(str(checkout)))
    project.fill({"f": "a"})
    project.run(f"rm -r {project.root}")
    monkeypatch.setattr(time, "time", lambda real=time.time: real() + 86_400)
    project.root.mkdir()
    undo(project.call)
    assert project.files() == {"f": b"a"} and len(os.listdir(f"{history_directory()}/projects")) == 1


def test_a_lost_counter_overwrites_nothing(project):
    write(project.call, "f", "a")
    for text in ("nonsense", "1 0"):
        Path(history_directory(), "counter").write_text(text)
        write(project.call, "f", text)
    assert [change["id"] for change in list_changes(project.call)] == [3, 2, 1]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data[:-1],
        lambda data: data.replace(b"\nold", b"\n\0\0\0"),
        lambda data: data.replace(b"33188", b"33279"),
    ],
)
def test_a_damaged_entry_is_not_restored_and_does_not_block_the_one_before(project, spoil):
    project.fill({"f": "old"})
    (project.root / "f").chmod(0o644)
    write(project.call, "earlier", "")
    write(project.call, "f", "new")
    entries()[1].write_bytes(spoil(entries()[1].read_bytes()))
    with pytest.raises(Failure, match="damaged"):
        undo(project.call)
    undo(project.call)
    assert project.files() == {"f": b"new"}


def test_an_entry_of_a_later_format_is_passed_over_aloud(project):
    write(project.call, "f", "a")
    entries()[0].write_bytes(entries()[0].read_bytes().replace(b'"format":3', b'"format":4'))
    assert not list_changes(project.call)
    assert "a later casper" in project.call.notes[0]


def test_damaged_contents_are_not_restored_and_force_restores_the_rest(project):
    project.fill({"a": "first file", "b": "second file"})
    write(project.call, "earlier", "")
    project.run("rm a b")
    stored("contents-*").write_bytes(stored("contents-*").read_bytes().replace(b"first", b"FIRST"))
    with pytest.raises(Failure, match="copy of a is damaged"):
        undo(project.call)
    undo(project.call, force=True)
    undo(project.call)
    assert project.files() == {"b": b"second file"}


@pytest.mark.parametrize("name", ["contents-*", "index", "inventory", "room", "."])
@pytest.mark.parametrize("harm", ["remove", "halve", "scramble"])
def test_a_store_that_was_damaged_before_a_command_is_mended_first(project, name, harm):
    project.fill({"a": noise(2000), "d/b": noise(2000, 1)})
    first = project.state()
    time.sleep(0.03)  # or their stamps are too new to be trusted, and they are read again in any case
    project.run("true")
    time.sleep(0.01)
    for file in [stored(name)] if name != "." else [*stored("index").parent.glob("[ci]*")]:
        data = file.read_bytes()
        file.unlink() if harm == "remove" else file.write_bytes(
            data[: len(data) // 2] if harm == "halve" else data[::-1]
        )
    store.Store._loaded = None
    project.run("rm -r a d")
    undo(project.call)
    assert project.state() == first


def test_what_cannot_be_recorded_is_not_done_without_force(project):
    write(project.call, "f", "a")
    shutil.rmtree(folder := f"{history_directory()}/projects")
    Path(folder).touch()
    with pytest.raises(Failure, match="nothing was taken back"):
        undo(project.call, force=True)
    with pytest.raises(Failure, match=r"nothing was changed, since the history could not be written.*`force`"):
        write(project.call, "f", "b")
    with pytest.raises(Failure, match=r"it was not run, since the history could not be written.*`force`"):
        project.run("rm f")
    assert project.files() == {"f": b"a"}
    assert "cannot take back" in project.run("rm f", force=True)
    assert not project.files()


def test_force_skips_no_record_that_can_be_made(project):
    project.fill({"f": "a"})
    write(project.call, "f", "b", force=True)
    project.run("rm f", force=True)
    undo(project.call, to=1)
    assert project.files() == {"f": b"a"}


def test_a_forced_command_that_makes_room_is_recorded(project):
    project.fill({"large": "x"})
    project.run("true")
    (obstacle := stored("running")).rmdir()
    obstacle.touch()
    assert project.run(f"rm large {obstacle}", force=True) == "(change 1: deleted large)"


def test_a_command_that_fills_the_disk_is_recorded_once_there_is_room(project, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    project.fill({"a": "a", "b": "b"})
    write(project.call, "earlier", "")
    project.run("true")
    with monkeypatch.context() as patch:
        with project.command() as notes:
            project.fill({"a": "changed"})
            (project.root / "b").unlink()
            patch.setattr(store.Store, "add", full)
        assert "not in the history yet" in notes[0] and "No space left" in notes[0]
        with pytest.raises(Failure, match="the latest change is not known"):
            undo(project.call)
    undo(project.call)
    assert project.files() == {"a": b"a", "b": b"b", "earlier": b""}
