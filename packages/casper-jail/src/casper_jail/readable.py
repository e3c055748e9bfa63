"""What a jail can read, besides what it can write."""

from __future__ import annotations

import os
import sys

from casper_jail import gitconfig
from casper_jail.paths import beneath, home, read_file, resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from casper_jail.policy import Policy

# /etc/resolv.conf is often a link into /run.
_SYSTEM = (
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/etc/resolv.conf", "/opt", "/sys", "/snap", "/nix",
    "/gnu", "/home/linuxbrew", "/var/lib/dpkg", "/var/lib/rpm", "/var/cache/fontconfig",
)  # fmt: skip
# Beneath home, or where the variable says. Where a directory also holds credentials, only the named parts.
_TOOLCHAINS = (
    ("PYENV_ROOT", ".pyenv", ()),
    ("XDG_DATA_HOME", ".local/share", ("uv/python", "uv/tools", "pipx")),
    ("PYTHONUSERBASE", ".local", ("lib", "pipx")),
    ("NVM_DIR", ".nvm", ()),
    ("RUSTUP_HOME", ".rustup", ()),
    ("CARGO_HOME", ".cargo", ("bin", "registry", "git", "config", "config.toml")),
    ("GOPATH", "go", ("bin", "pkg")),
    ("GOROOT", "sdk", ()),
    ("MAMBA_ROOT_PREFIX", "micromamba", ()),
    ("CONDA_PREFIX", ".conda/envs", ()),
    ("", "miniconda3", ()),
    ("", "miniforge3", ()),
    ("", "anaconda3", ()),
)
# These variables are let in, and programs fail when what they name is closed.
_NAMED_BY = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "JAVA_HOME")
_GIT_KEYS = ("path", "excludesfile", "attributesfile", "hookspath", "template", "templatedir")


class Readable:
    """The readable paths of a policy.

    `paths` maps each name to its real path. `listable` are directories that can be listed but not read, since they hold
    something closed. A file tool has no need of /proc, where its parent's environment is, so only `programs` get it.
    """

    def __init__(self, policy: Policy, programs: bool) -> None:
        self.paths: dict[str, str] = {}
        self.listable: list[str] = []
        self._policy = policy
        closed = [*policy.closed, "/proc"]
        for path in policy.read:
            self._add(path, closed, listable=True)
        closed.append(policy.home)
        for path in dict.fromkeys(
            (
                *policy.granted,
                *policy.shown,
                *_SYSTEM,
                *interpreter(),
                *policy.own_code(),
                *_programs(policy),
                *_git(policy),
            )
        ):
            self._add(path, closed)
        if programs:
            self.paths["/proc"] = "/proc"
        self.paths |= {path: resolve(path) or path for path in policy.own_readable()}

    def _add(self, name: str, closed: list[str], listable: bool = False) -> None:
        policy = self._policy
        real = resolve(name, policy.untrusted) if name.startswith("/") and os.access(name, os.F_OK) else None
        if not real or real in closed or policy.may_write(real):
            return
        if beneath(real, policy.closed) and real not in policy.granted:
            return
        inside = real.rstrip("/") + "/"
        if not any(path.startswith(inside) for path in closed):
            self.paths[os.path.normpath(name)] = real
            return
        # Landlock can only grant, so a directory with something closed inside is granted entry by entry.
        if listable:
            self.listable.append(real)
        try:
            entries = [entry.path for entry in os.scandir(real) if not entry.is_symlink()]
        except OSError:
            return
        for entry in entries:
            self._add(entry, closed, listable)


def interpreter() -> list[str]:
    """This Python, and its virtual environment."""
    python = os.path.dirname(resolve(sys.executable) or sys.executable)
    return [*([sys.prefix] if sys.prefix != sys.base_prefix else []), python, f"{sys.base_prefix}/lib"]


def _programs(policy: Policy) -> Iterator[str]:
    """The directories on PATH, the environments that they belong to, and the toolchains."""
    for directory in os.environ.get("PATH", os.defpath).split(":"):
        yield directory
        top = os.path.dirname(directory.rstrip("/"))
        if os.access(f"{top}/pyvenv.cfg", os.F_OK) or os.access(f"{top}/conda-meta", os.F_OK):
            yield top
            if python := resolve(f"{directory}/python", policy.untrusted):
                prefix = os.path.dirname(os.path.dirname(python))
                yield from (f"{prefix}/{part}" for part in ("bin", "lib", "include"))
    for variable, usual, parts in _TOOLCHAINS:
        top = os.environ.get(variable) or f"{home()}/{usual}"
        yield from [f"{top}/{part}" for part in parts] or [top]
    yield from filter(None, map(os.environ.get, _NAMED_BY))


def _git(policy: Policy) -> Iterator[str]:
    """git's configuration and the files that it names, since git stops at one that it cannot read."""
    yield from (f"{gitconfig.user_directory()}/{name}" for name in ("ignore", "attributes"))
    yield from (files := gitconfig.user_files())

    def read(file: str) -> bytes:
        real = os.access(file, os.F_OK) and resolve(file, policy.untrusted)
        return read_file(real) if real and not beneath(real, policy.untrusted) else b""

    for file, key, value in gitconfig.entries(files, read, conditional=True):
        if value and key.rpartition(".")[2] in _GIT_KEYS:
            yield gitconfig.named_path(file, value)
