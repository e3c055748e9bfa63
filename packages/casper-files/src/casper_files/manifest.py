"""What this package adds to casper."""

from __future__ import annotations

from casper_core.manifest import Manifest, Primitive
from casper_core.system import directories, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_files.read.seen import OwnCommand


def _recover(call: Call) -> None:
    if storage.names(f"{directories.state()}/journal"):
        from casper_files.change.commit.journal import recover

        recover(call)


def _guard(call: Call, text: str, kind: str, force: bool) -> OwnCommand:
    from casper_files.read.seen import OwnCommand

    return OwnCommand(call)


MANIFEST = Manifest(
    {
        "fs.apply": Primitive("casper_files.change.apply:apply"),
        "fs.diff": Primitive("casper_files.change.compare:compare"),
        "fs.edit": Primitive("casper_files.change.edit:edit"),
        "fs.find": Primitive("casper_files.search.find:find"),
        "fs.grep": Primitive("casper_files.search.grep:grep"),
        "fs.history": Primitive("casper_files.change.undo:list_changes"),
        "fs.ls": Primitive("casper_files.read.listing:ls"),
        "fs.read": Primitive("casper_files.read.window:read"),
        "fs.stat": Primitive("casper_files.read.listing:stat"),
        "fs.undo": Primitive("casper_files.change.undo:undo"),
        "fs.write": Primitive("casper_files.change.write:write", creates=True),
    },
    requests={
        "history.finish": "casper_files.change.commit.history:finish",
        "history.latest": "casper_files.change.timeline:latest",
        "history.read": "casper_files.change.timeline:read",
        "history.select": "casper_files.change.timeline:select",
        "history.undo": "casper_files.change.undo:_undo_in_jail",
        "history.write": "casper_files.change.commit.history:_write",
        "journal.any": "casper_files.change.commit.transaction:_any_journal",
        "journal.blocking": "casper_files.change.commit.journal:blocking",
        "journal.drop": "casper_files.change.commit.journal:_drop",
        "journal.read": "casper_files.change.commit.journal:_read",
        "journal.recover": "casper_files.change.commit.journal:recover_entry",
        "journal.set_aside": "casper_files.change.commit.journal:_set_aside",
        "journal.set_vanished_aside": "casper_files.change.commit.journal:_set_vanished_aside",
        "journal.write": "casper_files.change.commit.journal:_write",
        "kept.save": "casper_files.change.commit.kept:save",
        "seen.load": "casper_files.read.seen:_load",
        "seen.store": "casper_files.read.seen:_store",
        "shell.directory": "casper_files.read.locate:_recall_shell_directory",
    },
    before_call=[_recover],
    around_command=[_guard],
    programs={"rg": "speeds up `grep`; without it, a built-in search runs", "pdftotext": "lets `cat` read a PDF"},
)
