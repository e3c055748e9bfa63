"""A record of each change that takes more than one rename, kept until the change is whole.

An entry's maker holds the locks of its paths throughout, so an entry whose locks are free was abandoned. Only `record`
and `close` may be called inside a jail. The history's pending entries are settled here too, after the journal's, since
each is all the record that a single rename or append has.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from casper_core.errors import Failure
from casper_core.system import directories, jsontext
from casper_core.system.signals import HeldSignals
from casper_files.change.commit import entries, history, kept, layout
from casper_files.change.commit.disk import flush, remove_temporaries
from casper_files.change.commit.locks import Locks, slots
from casper_files.change.commit.nodes import Change, is_directory, read_node
from casper_files.change.commit.rollback import Survey

if TYPE_CHECKING:
    from casper_core.call import Call

_FORMAT = 3  # 2 is the same, but names no contents in a store; 1 was also never made in a jail
_UNWRITTEN_SECONDS = 60
_DRAFT = ".draft"
_NAMED = 10


class _Header(TypedDict):
    """The first line of an entry."""

    format: int
    files: list[str]  # the paths that its maker locked
    history: NotRequired[int | None]  # the id of its pending entry there
    policy: NotRequired[dict[str, Any] | None]  # the jail that it was made in


def record(call: Call, changes: list[Change], locks: Locks, number: int | None) -> str:
    """Write an entry and return its path. It appears whole or not at all. `number` is its id in the history."""
    entry = f"{_directory()}/{time.time_ns()}-{os.getpid()}"
    header: _Header = {
        "format": _FORMAT,
        "files": [change.path for change in changes if change.affects_file],
        "history": number,
        "policy": call.policy.record() if call.policy else None,
    }
    locks.take([entry + _DRAFT])
    call.unconfined(_write, entry, entries.encode(header, changes))
    return entry


def close(call: Call, entry: str, changes: list[Change]) -> None:
    """Drop an entry whose change is whole, or wholly rolled back. That reaches the disk first, and then this does."""
    with suppress(OSError):
        flush(*{os.path.dirname(change.path) for change in changes})
    call.unconfined(_drop, entry)


def recover(call: Call) -> None:
    """Settle every change that was abandoned half done, and say so. A jailed call settles only its own jail's."""
    for entry in _entries():
        try:
            if entry.endswith(_DRAFT):
                with Locks() as locks:
                    if locks.take_if_free([entry]):
                        os.unlink(entry)
            else:
                recover_entry(call, entry, blocks=False)
        except FileNotFoundError:
            pass  # it was finished, or rolled back, in the meantime
        except (Failure, OSError) as error:
            call.note(str(error))


def blocking(call: Call, held: list[int]) -> str | None:
    """An entry that concerns any of the locks that the caller has `held`, so that it is an abandoned one."""
    for entry in _entries():
        with suppress(OSError):
            header = None if entry.endswith(_DRAFT) else _header(entry)
            if header and not slots(header["files"]).keys().isdisjoint(held):
                return entry
    return None


def recover_entry(call: Call, entry: str, blocks: bool = True) -> None:
    """Settle one entry. If it `blocks` the call's own change, wait for its locks; otherwise leave a locked one."""
    try:
        header = _header(entry)
    except FileNotFoundError:
        return
    if not header and _is_pending(entry):
        if os.lstat(entry).st_mtime < time.time() - _UNWRITTEN_SECONDS:  # its maker died before it changed anything
            os.unlink(entry)
    elif not header:
        _set_aside(call, entry)
    elif not (header.get("policy") or call.settings.jailed):
        _settle(call, entry, header, blocks)
    else:
        from casper_core.jail import CallPolicy
        from casper_core.process.confined import confined

        recorded = CallPolicy.from_record(fields) if (fields := header.get("policy")) else None
        if call.policy and not blocks and not (recorded and recorded.within(call.policy)):
            return
        if not recorded or os.path.isdir(recorded.root):
            confined(call, _settle, entry, header, blocks, policy=recorded or call.policy)
        elif _is_pending(entry):
            history.finish(call, _number(entry), True)
        else:
            _set_vanished_aside(call, entry, header["files"])


def _settle(call: Call, entry: str, header: _Header, waits: bool) -> None:
    """Roll back an abandoned change, unless there is nothing left of it to finish. This part runs in its jail."""
    with Locks() as locks:
        if waits:
            locks.take(header["files"])
        elif not locks.take_if_free(header["files"]):
            return
        if _is_pending(entry):
            _settle_pending(call, entry)
            return
        try:
            changes = entries.decode(call, call.unconfined(_read, entry))
        except FileNotFoundError:
            return
        except ValueError:
            call.unconfined(_set_aside, entry)
            return
        with HeldSignals():
            try:
                _roll_back(call, entry, header, changes)
            except OSError as error:
                raise Failure(
                    f"an unfinished change could not be rolled back: {error.filename}: {error.strerror}. "
                    f"Mend that and call again, or delete {entry} to keep the files as they are"
                ) from None


def _settle_pending(call: Call, entry: str) -> None:
    """Decide whether its change happened while the files can still tell, and take back half an append."""
    try:
        whole = call.unconfined(_read, entry)
        header, changes = jsontext.loads(whole.partition(b"\n")[0]), entries.decode(call, whole)
    except FileNotFoundError:
        return
    except ValueError:
        call.unconfined(history.finish, _number(entry), False)
        return
    for path in () if "command" in header else header["files"]:
        remove_temporaries(path)
    torn = header["appends"] and _cut_back(call, changes[0])
    call.unconfined(history.finish, _number(entry), not torn and history.has_happened(header))


def _cut_back(call: Call, change: Change) -> bool:
    """Remove what an append added, if the file ends with only a part of it."""
    before, after = change.before, change.after
    try:
        now = read_node(change.path, change.path, after.size if after else 0)
        if not (before and after and now and before.size < now.size < after.size and after.data.startswith(now.data)):
            return False
    except Failure:
        return False
    with open(os.open(change.path, os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "wb") as file:
        file.truncate(before.size)
    call.note(f"rolled back an unfinished change to {change.path}")
    return True


def _is_pending(entry: str) -> bool:
    return os.path.dirname(entry) == layout.pending_directory()


def _number(entry: str) -> int:
    return int(os.path.basename(entry))


def _roll_back(call: Call, entry: str, header: _Header, changes: list[Change]) -> None:
    survey = Survey(changes)
    if survey.vanished:
        call.unconfined(_set_vanished_aside, entry, header["files"])
        return
    stays = not survey.unfinished
    if stays:
        survey.finish()
    else:
        survey.roll_back()
    left = survey.changed_since
    sentences = [_keep_copy(call, change) for change in left[:_NAMED]]
    if len(left) > _NAMED:
        copy = call.unconfined(kept.save, call.unconfined(_read, entry))
        sentences.append(f"the same goes for {len(left) - _NAMED} more files; {copy}, with the whole change")
    call.unconfined(history.finish, header.get("history"), stays and len(left) < len(header["files"]))
    close(call, entry, changes)
    apart = {change.path for change in left}
    if others := [path for path in header["files"] if path not in apart]:
        call.note(
            f"an interrupted change to {_named(others)} is complete, so it stays"
            if stays
            else f"rolled back an unfinished change to {_named(others)}"
        )
    for sentence in sentences:
        call.note(sentence)


def _named(paths: list[str]) -> str:
    return ", ".join(paths[:_NAMED]) + (f" and {len(paths) - _NAMED} more" if len(paths) > _NAMED else "")


def _keep_copy(call: Call, change: Change) -> str:
    """Save what a path held before the change, since it will not be put back, and say where."""
    sentence = f"{change.path} has changed since an unfinished change to it, so it was not rolled back"
    if not change.before or is_directory(change.before):
        return sentence
    return f"{sentence}; {call.unconfined(kept.save, change.before.data)}"


def _write(call: Call, entry: str, pieces: list[bytes]) -> None:
    entries.require_own(call, pieces)
    directory, draft = _directory(), _inside(entry) + _DRAFT
    kept.remove_old()
    try:
        if not os.path.isdir(directory):
            os.makedirs(directory, 0o700, exist_ok=True)
            flush(directories.state())
        with open(draft, "xb", opener=entries.open_private) as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        os.rename(draft, entry)
        flush(directory)
    except OSError as error:
        for name in (draft, entry):
            with suppress(OSError):
                os.unlink(name)
        raise Failure(
            f"cannot write the journal that makes this change safe, in {directory}: {error.strerror}. "
            "Nothing was changed. Make room, or point XDG_STATE_HOME at a writable directory"
        ) from None


def _read(call: Call, entry: str) -> bytes:
    with open(_inside(entry), "rb") as file:
        return file.read()


def _drop(call: Call, entry: str) -> None:
    with suppress(OSError):  # the change is whole, so an entry that stays behind does no harm
        os.unlink(_inside(entry))
        flush(_directory())


def _set_aside(call: Call, entry: str) -> None:
    aside = kept.move(_inside(entry))
    call.note(f"the record of an unfinished change cannot be read, so nothing was rolled back; it is now {aside}")


def _set_vanished_aside(call: Call, entry: str, files: list[str]) -> None:
    aside = kept.move(_inside(entry))
    call.note(f"an unfinished change to {_named(files)} was dropped, since the directory is gone; it is now {aside}")


def _header(entry: str) -> _Header | None:
    """None if it cannot be understood."""
    with open(_inside(entry), "rb") as file:
        try:
            header: _Header = jsontext.loads(line := file.readline())
            known = line.endswith(b"\n") and header["format"] in (1, 2, _FORMAT)
            return header if known and all(isinstance(path, str) for path in header["files"]) else None
        except (ValueError, LookupError, TypeError):
            return None


def _directory() -> str:
    return f"{directories.state()}/journal"


def _inside(entry: str) -> str:
    """`entry`, which a jailed fork may have named."""
    folder, _, name = entry.rpartition("/")
    if folder not in (_directory(), layout.pending_directory()) or not name.strip("."):
        raise Failure(f"{entry} is not in the journal")
    return entry


def _entries() -> list[str]:
    pending = [layout.places(number)[0] for number in layout.ids(layout.pending_directory())]
    try:
        with os.scandir(_directory()) as found:
            return sorted((entry.path for entry in found if entry.is_file()), reverse=True) + pending
    except OSError:
        return pending
