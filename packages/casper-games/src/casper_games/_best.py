"""A game's best score, kept as `{"best": N}` in a file of its own."""

import json
import os
from contextlib import suppress
from pathlib import Path


def place(game: str) -> Path:
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return Path(state, "casper", "games", f"{game}.json")


class Best:
    """With no path, or one that cannot be written, the score lasts as long as the game does."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self.score = self._saved = _score(_read(path)) if path else 0

    def save(self) -> None:
        if not self._path or self.score <= self._saved:
            return
        # Another game may have done better meanwhile, and a later version may keep more in the file.
        record = _read(self._path)
        self.score = self._saved = max(self.score, _score(record))
        draft = self._path.with_suffix(f".{os.getpid()}")
        try:
            draft.parent.parent.mkdir(0o700, parents=True, exist_ok=True)
            draft.parent.mkdir(exist_ok=True)
            draft.write_text(json.dumps(record | {"best": self.score}) + "\n")
            draft.replace(self._path)
        except OSError:
            with suppress(OSError):
                draft.unlink()


def _read(path: Path) -> dict[str, object]:
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}


def _score(record: dict[str, object]) -> int:
    score = record.get("best")
    return max(score, 0) if type(score) is int else 0
