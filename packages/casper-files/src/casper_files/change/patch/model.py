"""What a patch asks for, whichever way it was written."""

from __future__ import annotations


class Hunk:
    """One run of changed lines with its context, and what its header says about where it goes."""

    def __init__(self, header: str = "") -> None:
        self.header = header
        # Lines with their endings, each marked " ", "-" or "+". Only a file's last line can lack an ending.
        self.steps: list[tuple[str, str]] = []
        # Where it claims to be: how many lines come before it, or the lines that lead to it, or the end of the file.
        self.offset: int | None = None
        self.anchors: list[str] = []
        self.at_end = False
        # The first line that had no mark, and was taken for context.
        self.unmarked = ""

    @property
    def old(self) -> list[str]:
        return [line for mark, line in self.steps if mark != "+"]

    @property
    def new(self) -> list[str]:
        return [line for mark, line in self.steps if mark != "-"]


class FilePatch:
    """The part of a patch that concerns one file.

    `old` is None for a file to add, and `new` for one to delete. Where they differ it is moved, or copied.
    """

    def __init__(self, old: str | None, new: str | None) -> None:
        self.old = old
        self.new = new
        self.copy = False
        # Whether its one hunk is the whole new text of a file that exists.
        self.rewrite = False
        self.hunks: list[Hunk] = []
        # A plain diff does not say which of its names it means; these are the readings, likeliest first.
        self.guesses: list[str] = []
        self.old_mode: int | None = None
        self.new_mode: int | None = None
        # Git's names for the contents, perhaps abbreviated.
        self.old_id = self.new_id = ""
        # The lines of a `GIT binary patch`; empty if the diff only said that the files differ.
        self.binary: list[str] | None = None
        # What had to be guessed in reading it.
        self.notes: list[str] = []

    @property
    def name(self) -> str:
        return self.old or self.new or ""
