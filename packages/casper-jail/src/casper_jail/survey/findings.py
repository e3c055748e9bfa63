"""What a survey has found so far. It looks at files only through this, so that each is stamped."""

from __future__ import annotations

import os

from casper_jail.paths import beneath, home, read_file, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from casper_jail.policy import Policy

COPIES = "\0"  # stands for the directory of the copies, which is named for what they hold


class Findings:
    """The public attributes from `readable` to `logins` become those of an `Installed`."""

    def __init__(self, policy: Policy, env: dict[str, str], stamp: Callable[[str, bool], object]) -> None:
        self.policy, self.env, self._stamp = policy, env, stamp
        self.home = home()
        self.config = self.place("XDG_CONFIG_HOME", ".config")
        self.data = self.place("XDG_DATA_HOME", ".local/share")
        self.cache = self.place("XDG_CACHE_HOME", ".cache")
        self.path = [os.path.normpath(name) for name in env.get("PATH", os.defpath).split(":") if name.startswith("/")]
        usual = (f"{self.home}/{name}" for name in (".config", ".cache", ".local/share", ".local/state", ".ssh"))
        shared = (*usual, self.config, self.data, self.cache, "/tmp", "/var/tmp", "/run", "/proc")
        self._shared = [resolve(path) or path for path in shared]
        self.stamps: dict[tuple[str, bool], object] = {}
        self.copies: dict[str, str] = {}  # the text of each, by its name
        self.readable: dict[str, str] = {}
        self.closed: dict[str, str] = {}
        self.copies_in = ""
        self.variables: dict[str, str] = {}
        self.wanted: list[str] = []
        self.links: dict[str, str] = {}
        self.logins: list[tuple[str, str, list[str]]] = []

    def place(self, variable: str, usual: str) -> str:
        """Where `variable` says, or else the `usual` path, which may start at home."""
        return os.path.join(self.home, self.env.get(variable) or usual).rstrip("/") or "/"

    def look(self, path: str, contents: bool = False) -> bool:
        """Whether `path` exists."""
        # Each stamp costs every call, so one for a missing directory stands for all that would be in it.
        if not os.path.exists(parent := os.path.dirname(path)) and parent != path and not self.look(parent):
            return False
        if (path, contents) not in self.stamps:
            self.stamps[path, contents] = self._stamp(path, contents)
        return bool(self.stamps[path, contents])

    def real(self, name: str) -> str | None:
        """The real path of what exists at `name`, unless a jailed command could have chosen that."""
        real = resolve(name, self.policy.untrusted) if name.startswith("/") and self.look(name) else None
        return real if real and self.look(real) else None

    def trusted(self, name: str) -> str | None:
        """The same, unless a jailed command could have written it."""
        real = self.real(name)
        return real if real and not beneath(real, self.policy.untrusted) else None

    def entries(self, directory: str) -> list[str]:
        real = self.trusted(directory)
        try:
            return sorted(os.listdir(real)) if real and self.look(real, contents=True) else []
        except OSError:
            return []

    def glob(self, pattern: str) -> list[str]:
        """The paths that fit `pattern`, in which `*` stands for a whole name."""
        before, star, after = pattern.partition("/*")
        if not star:
            return [pattern] if self.look(pattern) else []
        return [path for name in self.entries(before) for path in self.glob(f"{before}/{name}{after}")]

    def read(self, name: str) -> bytes | None:
        """What a file of the user's holds. None if there is none, or a jailed command could have written it."""
        real = self.trusted(name)
        if not real or not os.path.isfile(real) or not self.look(real, contents=True) or not os.access(real, os.R_OK):
            return None
        return read_file(real, 1 << 24)

    def above(self) -> Iterator[str]:
        """The directories above the root, the nearest first."""
        path = self.policy.root
        while path != "/":
            yield (path := os.path.dirname(path)).rstrip("/")

    def is_planted(self, name: str) -> bool:
        """Whether `name` is a link in a directory above the root, which the jail of a wider project may have made."""
        return not self.is_in_home(name) and resolve(name) != name

    def is_in_home(self, name: str) -> bool:
        return name.startswith(self.policy.home + "/.")

    def is_granted(self, name: str) -> bool:
        policy, real = self.policy, resolve(name) or name
        return beneath(real, policy.read + policy.shown) or policy.covers(policy.granted, real)

    def is_shared(self, real: str) -> bool:
        """Whether the directory `real` is one where many programs keep things, credentials among them."""
        return any(beneath(path, [real]) for path in self._shared)

    def open(self, name: str, even_if_shared: bool = False) -> None:
        """Make `name` readable, if it exists."""
        if (real := self.real(name)) and (even_if_shared or not self.is_shared(real)):
            self.readable[os.path.normpath(name)] = real

    def close(self, name: str, copy: str = "") -> None:
        """Keep `name` unreadable, even inside a readable directory."""
        if real := self.trusted(name):
            self.closed[real] = copy

    def copy(self, name: str, text: str) -> str:
        """Add a read-only file for programs to read in place of the user's, and return its path."""
        self.copies[name] = text
        return f"{COPIES}/{name}"
