"""Asking the user's package managers where they point. No registry is named here: even a default is their answer.

They run outside the jail, so nothing that a jailed command wrote may steer them, be it a program on PATH, a module
that Python imports, or a file of settings that is a link into the project. So each is confined too, the other way
round: it can read everything except what the jail can write, and has no network.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from glob import glob
from typing import Any, Literal

from casper_jail import landlock, seccomp
from casper_jail.cpython import libc
from casper_jail.network.settings import cargo_files, config_home
from casper_jail.paths import beneath, resolve
from casper_jail.policy import Policy

_ANSWER_SECONDS = 10
_PR_SET_NO_NEW_PRIVS = 38
_URL = r"""https?://[^\s'"`<>,|\\)]+"""
_YES = ("1", "true", "yes", "on")

Protocol = Literal["python", "npm", "cargo", ""]  # how to ask an index where it keeps its files


@dataclass(frozen=True)
class Source:
    url: str
    manager: str
    protocol: Protocol = ""


class _Asker:
    def __init__(self, policy: Policy, scratch: str) -> None:
        self.scratch = scratch
        self.all_answered = True
        self._untrusted = [*policy.untrusted, policy.tmps]
        self.env = dict(os.environ)
        if "npm_config_local_prefix" in self.env:  # npm started the harness, and exported a project's .npmrc
            self.env = {name: value for name, value in self.env.items() if not name.startswith("npm_config_")}
        self.env["PATH"] = ":".join(filter(self.trusts, self.env.get("PATH", os.defpath).split(":")))
        self.env |= dict.fromkeys(("TMPDIR", "XDG_CACHE_HOME", "npm_config_cache"), scratch)
        self.env |= {"COLUMNS": "1000", "NO_COLOR": "1", "COREPACK_ENABLE_NETWORK": "0"}

    def trusts(self, path: str) -> bool:
        real = resolve(path, self._untrusted) if path.startswith("/") else None
        return real is not None and not beneath(real, self._untrusted)

    def confine(self) -> None:
        """Confine this thread, and so all that it starts."""
        libc("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        rules = [(os.path.realpath(self.scratch), landlock.WRITE), (os.devnull, landlock.DEVICE)]
        landlock.restrict(landlock.abi(), [*rules, *((path, landlock.READ) for path in self._trusted_in("/"))])
        seccomp.install(seccomp.program(ip=False, unix=False))

    def _trusted_in(self, directory: str) -> Iterator[str]:
        with suppress(OSError):
            for path in (entry.path for entry in os.scandir(directory)):
                if not any(beneath(closed, [path]) for closed in self._untrusted):
                    yield path
                elif path not in self._untrusted:
                    yield from self._trusted_in(path)

    def run(self, *argv: str, errors: bool = False, **env: str) -> str:
        """What a program prints, or with `errors` what it complains of. Nothing if it is missing or hangs."""
        if not (program := shutil.which(argv[0], path=self.env["PATH"])) or not self.trusts(program):
            return ""
        with tempfile.TemporaryFile(dir=self.scratch) as said:
            out, err = (subprocess.DEVNULL, said) if errors else (said, subprocess.DEVNULL)
            with subprocess.Popen(
                [program, *argv[1:]],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                cwd="/",
                env=self.env | env,
                start_new_session=True,
            ) as process:
                try:
                    process.wait(_ANSWER_SECONDS)
                except subprocess.TimeoutExpired:
                    self.all_answered = False
                    os.killpg(process.pid, signal.SIGKILL)
            said.seek(0)
            return said.read().decode(errors="replace")

    def json(self, *argv: str) -> dict[str, Any]:
        with suppress(ValueError):
            return dict(json.loads(self.run(*argv)))
        return {}

    def toml(self, *paths: str) -> dict[str, Any]:
        """The first of these files that can be read."""
        for path in filter(self.trusts, paths):
            with suppress(OSError, ValueError), open(path, encoding="utf-8-sig") as file:
                return tomllib.loads(file.read())
        return {}

    def pip(self, *words: str) -> str:
        """Some systems have no pip but the one that each new virtual environment is given."""
        bundled = sysconfig.get_config_var("WHEEL_PKG_DIR") or f"{sysconfig.get_path('stdlib')}/ensurepip/_bundled"
        wheels = [(os.path.realpath(sys.executable), f"{wheel}/pip") for wheel in glob(f"{bundled}/pip-*.whl")]
        for argv in (("pip",), ("pip3",), *(wheels if shutil.which("python3", path=self.env["PATH"]) else ())):
            if said := self.run(*argv, *words, PIP_NO_INPUT="1"):  # so that there is a setting to list
                return said
        return ""


def ask(policy: Policy) -> tuple[list[Source], bool]:
    """Where every installed manager points, and whether all answered in time. Offline, one points nowhere."""
    with tempfile.TemporaryDirectory(prefix="casper-jail-", ignore_cleanup_errors=True) as scratch:
        asker = _Asker(policy, scratch)

        def answer(manager: Callable[[_Asker], Iterator[Source]]) -> list[Source]:
            found: list[Source] = []
            with suppress(OSError, TypeError, AttributeError):  # its settings are broken, as it will say itself
                asker.confine()
                found.extend(manager(asker))
            return found

        # Each has a pool of its own, since a thread that is confined stays so.
        pools = {manager: ThreadPoolExecutor(1) for manager in (_pip, _uv, _npm, _pnpm, _yarn, _cargo, _go, _conda)}
        answers = [pool.submit(answer, manager) for manager, pool in pools.items()]
        for pool in pools.values():
            pool.shutdown()
        return [source for answered in answers for source in answered.result()], asker.all_answered


def _found(text: object, manager: str, protocol: Protocol = "") -> Iterator[Source]:
    return (Source(url, manager, protocol) for url in re.findall(_URL, str(text)))


def _pip(asker: _Asker) -> Iterator[Source]:
    with ThreadPoolExecutor(1) as pool:  # pip is slow to start
        usage = pool.submit(asker.pip, "install", "--help")
        listed = asker.pip("config", "list")
    settings = re.findall(r"^(?:global|install|:env:)\.([\w-]+)='(.*)'$", listed, re.MULTILINE)
    yield from _found([value for key, value in settings if key == "find-links"], "pip")
    if not any(key == "no-index" and value.lower() in _YES for key, value in settings):
        yield from _found(re.findall(r"--index-url <url>[^(]*\(default:?\s+(\S+)\)", usage.result()), "pip", "python")
        yield from _found([value for key, value in settings if key == "extra-index-url"], "pip", "python")


def _uv(asker: _Asker) -> Iterator[Source]:
    """uv has no command that prints its settings."""
    env = asker.env
    if not (usage := asker.run("uv", "pip", "install", "--help")) or env.get("UV_OFFLINE", "").lower() in _YES:
        return
    files = [env["UV_CONFIG_FILE"]] if "UV_CONFIG_FILE" in env else [f"{config_home()}/uv/uv.toml", "/etc/uv/uv.toml"]
    tables = [table for file in map(asker.toml, files) for table in (file, file.get("pip", {}))]
    indexes = [index for table in tables for index in table.get("index", ())]
    defaults = [env.get("UV_DEFAULT_INDEX"), env.get("UV_INDEX_URL"), *(table.get("index-url") for table in tables)]
    defaults += [index.get("url") for index in indexes if index.get("default")]
    defaults += re.findall(rf"default:\s+<({_URL})>", usage)
    more = [env.get("UV_INDEX"), env.get("UV_EXTRA_INDEX_URL"), *(table.get("extra-index-url") for table in tables)]
    more += [index.get("url") for index in indexes]
    yield from _found([next(filter(None, defaults), ""), more], "uv", "python")
    yield from _found([env.get("UV_FIND_LINKS"), *(table.get("find-links") for table in tables)], "uv")


def _npm(asker: _Asker, program: str = "npm") -> Iterator[Source]:
    settings = asker.json(program, "config", "list", "--json")
    if settings.get("offline") not in (True, "true"):
        yield from _found([settings[key] for key in settings if re.fullmatch("(@.*:)?registry", key)], program, "npm")


def _pnpm(asker: _Asker) -> Iterator[Source]:
    return _npm(asker, "pnpm")


def _yarn(asker: _Asker) -> Iterator[Source]:
    for key in ("registry", "npmRegistryServer"):  # before version 2, and since
        if found := list(_found(asker.run("yarn", "config", "get", key), "yarn", "npm")):
            yield from found
            return


def _cargo(asker: _Asker) -> Iterator[Source]:
    """cargo cannot print its settings either. It names its default index when it fails to reach that."""
    settings = asker.toml(*reversed(cargo_files()))
    offline = asker.env.get("CARGO_NET_OFFLINE", settings.get("net", {}).get("offline")) in (True, "true")
    if offline or not shutil.which("cargo", path=asker.env["PATH"]):
        return
    replaced = settings.get("source", {})
    urls = [source.get("registry") for source in replaced.values()]
    urls += [registry.get("index") for registry in settings.get("registries", {}).values()]
    urls += [url for name, url in asker.env.items() if re.fullmatch("CARGO_REGISTRIES_.*_INDEX", name)]
    if "replace-with" not in replaced.get("crates-io", {}):
        said = asker.run("cargo", "install", "x", errors=True, CARGO_HOME=asker.scratch, CARGO_NET_RETRY="0")
        urls += [f"sparse+{url}" for url in re.findall(rf"({_URL}/)config\.json", said)]
    for url in filter(None, urls):
        yield from _found(url, "cargo", "cargo" if url.startswith("sparse+") else "")


def _go(asker: _Asker) -> Iterator[Source]:
    settings = asker.json("go", "env", "-json", "GOPROXY", "GOSUMDB")
    proxies = list(_found(settings.get("GOPROXY"), "go"))
    yield from proxies
    if proxies and (checksums := settings.get("GOSUMDB", "off")) != "off":  # a name, then perhaps its key and URL
        yield from _found(checksums if "://" in checksums else f"https://{checksums.partition('+')[0]}", "go")


def _conda(asker: _Asker) -> Iterator[Source]:
    for program in ("micromamba", "conda"):
        yield from _found(asker.json(program, "info", "--json").get("channels"), program)
