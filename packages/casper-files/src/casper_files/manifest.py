"""What this package adds to casper."""

from __future__ import annotations

from casper_core.manifest import Manifest, Primitive, resolve
from casper_core.settings import Setting
from casper_core.system import directories, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_files.change.commands.recording import Recording
    from casper_files.read.seen import OwnCommand


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("takes true or false")
    return value


def _recover(call: Call) -> None:
    if any(storage.names(f"{directories.state()}/{folder}") for folder in ("journal", "history/pending")):
        from casper_files.change.commit.journal import recover

        recover(call)


def _record(call: Call, text: str, kind: str, force: bool) -> Recording:
    from casper_files.change.commands.recording import Recording

    return Recording(call, text, kind, force)


def _guard(call: Call, text: str, kind: str, force: bool) -> OwnCommand:
    from casper_files.read.seen import OwnCommand

    return OwnCommand(call, lambda *args: resolve("casper_files.change.timeline:changed_by_others")(*args))


MANIFEST = Manifest(
    {
        "fs.apply": Primitive("casper_files.change.apply:apply"),
        "fs.changed": Primitive("casper_files.change.changed:changed", outside=True),
        "fs.diff": Primitive("casper_files.change.compare:compare"),
        "fs.edit": Primitive("casper_files.change.edit:edit"),
        "fs.edit_all": Primitive("casper_files.change.many_files:edit_all"),
        "fs.find": Primitive("casper_files.search.find:find"),
        "fs.grep": Primitive("casper_files.search.grep:grep"),
        "fs.history": Primitive("casper_files.change.undo:list_changes", outside=True),
        "fs.ls": Primitive("casper_files.read.listing:ls", glances=True),
        "fs.read": Primitive("casper_files.read.window:read", glances=True),
        "fs.splice": Primitive("casper_files.change.many_files:splice"),
        "fs.stat": Primitive("casper_files.read.listing:stat", glances=True),
        "fs.undo": Primitive("casper_files.change.undo:undo", outside=True),
        "fs.write": Primitive("casper_files.change.write:write", creates=True),
    },
    settings=[Setting("undo_commands", "flag", "false: what commands change is not recorded for `undo`", _flag, True)],
    requests={
        "frozen.offer_config": "casper_files.change.frozen:offer_config",
        "history.discard": "casper_files.change.commit.history:discard",
        "history.finish": "casper_files.change.commit.history:finish",
        "history.read": "casper_files.change.timeline:read",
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
        "store.fetch": "casper_files.change.commit.store:fetch",
        "store.lacking": "casper_files.change.commit.store:lacking",
        "store.object": "casper_files.change.commands.git:read_object",
        "store.receive": "casper_files.change.commands.intake:receive",
    },
    before_call=[_recover],
    around_command=[_record, _guard],
    doctor=[lambda call: resolve("casper_files.change.commit.eviction:doctor_rows")(call)],
    programs={"rg": "speeds up `grep`; without it, a built-in search runs", "pdftotext": "lets `cat` read a PDF"},
)
