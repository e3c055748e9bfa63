"""What a jail can read, besides what it can write."""

from __future__ import annotations

import os
import sys

from casper_core.system import directories, storage
from casper_jail.paths import beneath, resolve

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
    something closed. A file tool has no need of /proc, where casper's own environment is, so only `programs` get it.
    """

    def __init__(self, policy: Policy, programs: bool) -> None:
        self.paths: dict[str, str] = {}
        self.listable: list[str] = []
        self._policy = policy
        closed = [*policy.closed, "/proc"]
        for path in policy.read:
            self._add(path, closed, listable=True)
        closed.append(policy.home)
        for path in dict.fromkeys((*policy.granted, *_SYSTEM, *installation(), *_programs(policy), *_git(policy))):
            self._add(path, closed)
        if programs:
            self.paths["/proc"] = "/proc"
        if policy.output and directories.is_private(directories.runtime()):
            self.paths[policy.output] = resolve(policy.output) or policy.output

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


def installation() -> list[str]:
    """Where the code that casper runs comes from."""
    python = os.path.dirname(resolve(sys.executable) or sys.executable)
    environment = [sys.prefix] if sys.prefix != sys.base_prefix else []
    core = os.path.dirname(os.path.dirname(__file__))
    bytecode = [directories.absolute(sys.pycache_prefix)] if sys.pycache_prefix else []
    imported = [path for path in sys.path if path.startswith("/")]
    return [*environment, python, f"{sys.base_prefix}/lib", core, *bytecode, *imported]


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
    home = directories.home()
    for variable, usual, parts in _TOOLCHAINS:
        top = os.environ.get(variable) or f"{home}/{usual}"
        yield from [f"{top}/{part}" for part in parts] or [top]
    yield from filter(None, map(os.environ.get, _NAMED_BY))


def _git(policy: Policy) -> Iterator[str]:
    """git's configuration and the files that it names, since git stops at one that it cannot read."""
    home = directories.home()
    shared = (os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config") + "/git"
    yield from (f"{shared}/ignore", f"{shared}/attributes")
    files = [os.environ.get("GIT_CONFIG_GLOBAL") or f"{home}/.gitconfig", f"{shared}/config"]
    done = set()
    for file in files:  # which grows by those that are included
        yield file
        real = os.access(file, os.F_OK) and resolve(file, policy.untrusted)
        if not real or real in done or beneath(real, policy.untrusted):
            continue
        done.add(real)
        for section, named in _named_in_git_config(real):
            path = os.path.join(os.path.dirname(file), os.path.expanduser(named))
            if section.startswith("include"):
                files.append(path)
            else:
                yield path


def _named_in_git_config(file: str) -> Iterator[tuple[str, str]]:
    """Each path with its section, from lines such as `[include]` and `path = "~/.gitconfig-work"  # the office`."""
    try:
        lines = os.fsdecode(storage.read(file)).removeprefix("\ufeff").replace("\0", "").splitlines()
    except OSError:
        return
    section = ""
    for line in map(str.strip, lines):
        if line.startswith("["):  # a key may follow on the same line
            section, _, line = line[1:].partition("]")
        key, _, value = map(str.strip, line.partition("="))
        if key.lower() in _GIT_KEYS:
            value = value.split('"')[1] if value.startswith('"') else value.partition("#")[0].partition(";")[0].strip()
            if value:
                yield section.lower(), value
