"""Where casper keeps things. An empty variable counts as unset."""

import os

from casper_core.errors import Failure


def config() -> str:
    return _under("XDG_CONFIG_HOME", ".config")


def data() -> str:
    return _under("XDG_DATA_HOME", ".local/share")


def state() -> str:
    return _under("XDG_STATE_HOME", ".local/state")


def cache() -> str:
    return _under("XDG_CACHE_HOME", ".cache")


def runtime() -> str:
    """The user's directory for what should not outlast a login. Check it with `is_private` before trusting it."""
    base = os.environ.get("XDG_RUNTIME_DIR")
    if base and os.access(base, os.W_OK):
        return f"{base}/casper"
    return f"{temporary()}/casper-{os.geteuid()}"


def temporary() -> str:
    return os.environ.get("TMPDIR") or "/tmp"


def is_private(path: str) -> bool:
    """Whether `path` is a real directory that only this user can open."""
    try:
        found = os.lstat(path)
    except OSError:
        return False
    return found.st_uid == os.geteuid() and found.st_mode & 0o170077 == 0o040000


def make_private(path: str) -> str:
    """Create `path` for this user alone, and never adopt one that someone else prepared."""
    if not is_private(path):
        try:
            os.makedirs(path, 0o700, exist_ok=True)
            if not os.path.islink(path) and os.lstat(path).st_uid == os.geteuid():
                os.chmod(path, 0o700)
        except OSError as error:
            raise Failure(f"cannot create {path}: {error.strerror}") from None
        if not is_private(path):
            raise Failure(f"{path} is a link or belongs to another user; remove it, or set XDG_RUNTIME_DIR")
    return path


def absolute(path: str) -> str:
    try:
        return os.path.abspath(os.path.expanduser(path))
    except OSError:  # this process's own directory was deleted
        return os.path.join(os.environ.get("PWD", "/nonexistent"), path)


def home() -> str:
    return os.environ.get("HOME") or os.path.expanduser("~").removeprefix("~") or "/nonexistent"


def _under(variable: str, default: str) -> str:
    return os.path.normpath(f"{os.environ.get(variable) or f'{home()}/{default}'}/casper")
