"""One look at a project that seems to have changed: scan it, add the difference to the history, save the inventory."""

from __future__ import annotations

import os
import stat
import time

from casper_files.change.commands import coverage, git, intake
from casper_files.change.commands.attribution import News
from casper_files.change.commands.jailed import inside, is_exposed
from casper_files.change.commands.scan import Directories, scan
from casper_files.change.commit import history, layout
from casper_files.change.commit.inventory import UNSURE, stamp
from casper_files.change.commit.nodes import Change, Node, alike, ancestors, is_directory
from casper_files.change.commit.store import Store, Stored, cut
from casper_jail.paths import beneath

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casper_core.call import Call
    from casper_files.change.commands.scan import Scanned
    from casper_files.change.commit.history import Command
    from casper_files.change.commit.inventory import Inventory, Record
    from casper_files.change.commit.project import Project


class Found:
    """What one look found: `changes`, which have the `ids` in the history, and what is `lost` as it was not covered."""

    def __init__(self) -> None:
        self.ids: list[int] = []
        self.changes: list[Change] = []
        self.lost: dict[str, str] = {}  # with why


def compare(
    call: Call, project: Project, inventory: Inventory, tops: list[str], suspects: list[str], command: Command | None
) -> Found:
    """The difference is the work of `command`, or else nobody's."""
    return _Comparison(call, project, inventory, tops).run(suspects, command)


class _Comparison:
    def __init__(self, call: Call, project: Project, inventory: Inventory, tops: list[str]) -> None:
        self._call, self._project, self._inventory, self._tops = call, project, inventory, tops
        self._found = Found()

    def run(self, suspects: list[str], command: Command | None) -> Found:
        inventory, project, began = self._inventory, self._project, time.time_ns()
        news, new_tops = News(self._call, inventory), self._adopt_tops()
        told = (next((up for up in ancestors(f"{path}/") if up in inventory.stamps), "") for path in news.changes)
        suspects = [path for path in {*suspects, *told} if path in inventory.stamps] + new_tops
        since = command["began"] if command else inventory.time
        intake.begin()
        arguments = project.key, self._tops, suspects, inventory.records, inventory.uncovered, since
        with Store.of(project.key, fresh=True).tentatively():  # half a copy must not keep the disk full
            scanned = inside(self._call, scan, *arguments)
        news.close()
        inventory.time, inventory.too_large = began, coverage.LARGE_PROJECT if scanned["too_large"] else ""
        if inventory.too_large:
            inventory.tops = []
            inventory.save()
            return self._found
        kept = self._keep_objects(scanned)
        doubted = bool(command and command["policy"]) or inventory.exposed or is_exposed(self._tops[0])
        layers = self._differences(scanned, news, new_tops, doubted)
        nobody: Command = {
            "tool": "nobody",
            "command": "",
            "caller": "",
            "root": self._tops[0],
            "policy": inventory.policy,
        }
        for changes in layers:
            self._record(changes, command or nobody)
        inventory.next_id, inventory.awaited, inventory.own = news.next_id, news.awaited, self._found.ids
        store = Store.of(project.key)
        inventory.seal([store.index, store.contents, f"{project.folder}/objects"])
        inventory.save()
        with layout.Room(project) as room:
            room.used += kept
            room.largest = max(room.largest, sum([record[2] for record in inventory.records.values() if record[1]]))
        history.make_room(project)
        return self._found

    def _adopt_tops(self) -> list[str]:
        """Forget what lies beneath no top any longer, and return the tops that are new."""
        inventory = self._inventory
        if set(inventory.tops) - set(self._tops):
            for path in [path for path in inventory.stamps if not beneath(path, self._tops)]:
                self._forget(path)
        inventory.tops = self._tops
        return [top for top in self._tops if top not in inventory.stamps]

    def _forget(self, path: str) -> None:
        for table in (self._inventory.stamps, self._inventory.records, self._inventory.uncovered):
            table.pop(path, None)

    def _keep_objects(self, scanned: Scanned) -> int:
        """Return how many bytes the new ones have."""
        objects = [path for path, record in scanned["records"].items() if git.is_object_name(record[1])]
        size = 0
        with Directories() as directories:
            for number, path in enumerate(objects):
                if not number:
                    os.makedirs(f"{self._project.folder}/objects", 0o700, exist_ok=True)
                intake.receive(self._call, self._project.key, {}, number, len(objects))
                record, known = scanned["records"][path], self._inventory.records.get(path)
                try:
                    directory = directories.get(os.path.dirname(path)) if beneath(path, self._tops) else None
                except OSError:
                    directory = None
                if directory is not None and (status := git.keep_object(self._project, path, directory, record[1])):
                    scanned["stamps"][path] = stamp(status)  # which linking it has changed
                    size += 0 if known and known[1] == record[1] else record[2]
                else:
                    scanned["stamps"][path] = UNSURE
        return size

    def _differences(self, scanned: Scanned, news: News, new_tops: list[str], doubted: bool) -> list[list[Change]]:
        """Update the inventory, and return the changes. A path that took several steps has one in each list."""
        inventory, gone = self._inventory, set(scanned["gone"]) - scanned["stamps"].keys()
        self._note_losses(scanned, gone)
        earlier = {path: inventory.records.get(path) for path in (*scanned["stamps"], *gone, *news.changes)}
        self._earlier = {path: record for path, record in earlier.items() if record}
        unseen = {*scanned["unseen"], *inventory.uncovered.keys() - inventory.records.keys()}
        for path in (*gone, *scanned["stamps"]):
            self._forget(path)
        inventory.stamps |= scanned["stamps"]
        inventory.records.update(scanned["records"])
        inventory.uncovered |= scanned["uncovered"]

        layers: list[list[Change]] = []
        for path, before in earlier.items():
            now = inventory.records.get(path)
            if new_tops and not before and beneath(path, new_tops):
                continue
            same = (before and before[:2]) == (now and now[:2])
            if now:
                told = news.changes[path][-1].after if path in news.changes else None
                inherited = told.doubted if told and alike(self._node(now), told) else doubted
                inventory.records[path] = now = (*now[:7], before[7] if before and same else inherited)
            if path in unseen or (same and path not in news.changes):
                continue
            if not (before or now) and not inventory.uncovered.keys().isdisjoint(ancestors(f"{path}/")):
                continue
            if now and git.is_object_name(now[1]) and not before:
                continue
            if before and not before[1] and not stat.S_ISDIR(before[0]):  # it had outgrown the history
                continue
            steps, last = news.gaps(path, self._node(before), self._node(now))
            if path in news.unsettled:
                self._hold(path, last)
            for depth, step in enumerate(reversed(steps)):
                layers += [[]] if depth == len(layers) else []
                layers[depth].append(step)
        return layers[::-1]

    def _note_losses(self, scanned: Scanned, gone: set[str]) -> None:
        for path, (why, size) in self._inventory.uncovered.items():
            shrank = path in scanned["stamps"] and scanned["uncovered"].get(path, (why, 0))[1] < size
            if path in gone or (shrank and why in (coverage.LARGE_FILE, coverage.LARGE_IGNORED)):
                self._found.lost[path] = why

    def _hold(self, path: str, node: Node | None) -> None:
        """Leave `path` as `node` in the inventory, to be looked at again."""
        inventory = self._inventory
        inventory.stamps[path] = UNSURE
        if not node:
            inventory.records.pop(path, None)
            return
        digest = "" if is_directory(node) else self._stored(node, copies=True).digest
        mode = node.mode if node.owner or path not in inventory.records else inventory.records[path][0]
        user, group = node.owner or (os.geteuid(), os.getegid())
        inventory.records[path] = mode, digest, node.size, user, group, node.xattrs, node.inode, node.doubted

    def _node(self, record: Record | None) -> Node | None:
        if not record:
            return None
        mode, digest, size, user, group, xattrs, inode, doubted = record
        contents = b"" if stat.S_ISDIR(mode) else Stored(self._call, self._project.key, digest, size)
        node = Node(mode, contents, (user, group), xattrs, inode)
        node.doubted = doubted
        return node

    def _stored(self, node: Node, copies: bool = False) -> Stored:
        """The contents of `node` in the store. If they are in another project's, they stay there unless it `copies`."""
        key, held = self._project.key, node.contents
        if isinstance(held, Stored) and (not copies or held.key in (key, "")):
            return held
        pieces: dict[str, bytes] = {}
        digest = cut(node.data, pieces)
        intake.receive(self._call, key, pieces, 0, 0)
        return Stored(self._call, key, digest, node.size)

    def _record(self, changes: list[Change], command: Command) -> None:
        for change in changes:
            for node in (change.before, change.after):
                if node and not is_directory(node):
                    node.contents = self._stored(node)
        changes = sorted(map(_apart, changes), key=lambda change: change.path)
        # A deleted name of a hard-linked file is joined again to one that stays.
        leaving = {change.before.inode for change in changes if change.before} - {""}
        changed = {change.path for change in changes}
        records = (self._inventory.records | self._earlier).items() if leaving else ()
        links = {record[6]: path for path, record in records if record[6] in leaving and path not in changed}
        entry = history.compose({"tool": command["tool"]}, command, self._project.key, changes, links)
        number = history.add(self._project, entry)
        history.finish(self._call, number, True)
        self._found.ids.append(number)
        self._found.changes += changes


def _apart(change: Change) -> Change:
    """An inode's number is soon given out again, so `after` keeps it only where it is the very file as before."""
    before, after = change.before, change.after
    if after and isinstance(after.contents, Stored) and after.inode and not change.in_place:
        after = after.kept_as(after.contents)
        after.inode = ""
    return Change(change.path, before, after)
