"""Finding what the jail denied. A program's words only suggest a path, variable or host, and the policy decides."""

from __future__ import annotations

import os
import re
from functools import cached_property

from casper_core.errors import Failure
from casper_jail import guarded
from casper_jail.credentials import is_secret
from casper_jail.passed import PACKAGE_MANAGERS
from casper_jail.paths import beneath, read_file, resolve
from casper_jail.readable import Readable
from casper_jail.variables import jailed_environment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from casper_core.call import Call
    from casper_core.process.network_news import WorkNews
    from casper_jail.policy import Policy

_MOST_LINES, _LONGEST_LINE, _MOST_HOSTS = 100, 2000, 3
_WRITING = r"(?i)read-only|erofs|creat|writ|touch|mkdir|remov|\bmove|renam|unlink|link|lock|chmod|chang|install|save"
_FROZEN = r"(?i)read-only file|erofs|resource busy"
_FINDS_NOTHING = {
    "pip": "No matching distribution|from versions: none|User for ",
    "uv": "not found in the package registry",
    "cargo": "no token found",
}
_HIDDEN = ("/tmp", "/run")  # the full level has its own of each
_OF_THE_PERSON = (".ssh", ".gnupg", ".docker")  # beneath home: better to run one command outside than to open these


class Scene:
    """What a command printed, and where it ran. Each `_about` method gives a cause, or nothing."""

    def __init__(
        self,
        call: Call,
        policy: Policy,
        output: str,
        signs: Mapping[str, Sequence[str]],
        command: str,
        directories: Sequence[str],
        env: Mapping[str, str] | None,
    ) -> None:
        self._policy, self._output, self._signs, self._command = policy, output, signs, command
        self._directories = list(dict.fromkeys(directories))
        self._env = env
        self._lines = [line[:_LONGEST_LINE] for line in output.splitlines()]
        self._asks = getattr(policy, "asks", False) and call.serves("allow")
        self._withholds = call.settings.harness.withholds

    def cause(self, news: Sequence[WorkNews]) -> str:
        """The likeliest cause. A refused host that the output does not mention may be only a check for updates."""
        refused = self._about_refusals(news)
        if refused and any(each["host"] in self._output for item in news for each in item["refused"]):
            return refused
        try:
            found = self._about_paths() or refused or self._about_logins() or self._about_variables()
            found = found or self._about_network() or self._about_signals()
        except Failure:  # the jail cannot be built, as the result says
            return refused
        return "".join(character if character.isprintable() else "?" for character in found)

    @cached_property
    def _readable(self) -> Readable:
        return Readable(self._policy, programs=True)

    def _with_sign(self, kind: str) -> list[int]:
        """The numbers of the lines that show a sign of this `kind`, the last first."""
        pattern = re.compile("|".join(map(re.escape, self._signs[kind])), re.IGNORECASE)
        return [at for at, line in enumerate(self._lines) if pattern.search(line)][::-1][:_MOST_LINES]

    def _way_on(self, kind: str, value: str) -> str:
        if self._asks:
            return f"ask with `allow {kind}={value}`"
        if getattr(self._policy, "asks", False):  # the standard jail, with no `allow` among its tools
            from casper_core.asking import command_line

            return f"only the user can allow it, with `{command_line({kind: [value]})}`"
        if kind != "host":
            return f"only the user can allow it, with `{kind}` in the `jail` setting"
        return "only the user can allow it" + ("" if self._policy.reach else ', with "reach" in CASPER_JAIL')

    # Paths

    def _about_paths(self) -> str:
        for at in self._with_sign("denied"):
            # Some programs give the reason a line of its own, after the path.
            before = 4 if len(self._lines[at].split()) <= 7 else 0
            for line in self._lines[max(at - before, 0) : at + 1][::-1]:
                paths = self._paths_in(line)
                for path in paths:
                    if cause := self._denied(path, f"{line}\n{self._lines[at]}"):
                        return cause
                if paths:
                    break
        for at in self._with_sign("missing"):
            for path in self._paths_in(self._lines[at]):
                if cause := self._hidden(path):
                    return cause
        if lines := self._with_sign("repository"):
            if (repository := self._policy.repository) and (target := repository.doubted):
                return f".git leads to {target}, which a command may have chosen; {self._way_on('write', target)}"
            named = [path for text in (self._lines[lines[0]], self._command) for path in self._paths_in(f" {text}")]
            for path in (*named, self._directories[0]):
                if (top := _repository_of(path)) and not self._readable.allows(top):
                    return f"the repository {top} is there, but cannot be read; {self._way_on('read', top)}"
        return ""

    def _paths_in(self, line: str) -> list[str]:
        """The real paths that `line` may name: first those that exist, and then the later before the earlier."""
        quoted = re.findall(r"""(?<!\w)['"`‘“]([^'"`’”]+)['"`’”]""", line)
        pieces = [piece.strip() for piece in line.split(": ")]
        words = [word.rstrip(".") or word for word in re.split(r"""[\s'"`‘’“”()<>,;:=\[\]]+""", line)]
        spaced = [match[1] for piece in pieces if (match := re.search(r"(?:^| )([.~]{0,2}/.*?)(?: \(.*)?$", piece))]
        there: dict[str, str] = {}
        absent: dict[str, str] = {}
        for name in dict.fromkeys((*quoted[::-1], *pieces[::-1], *spaced[::-1], *words[::-1])):
            if name in ("", "/", ".", "..", "~") or "\0" in name or name.startswith("//"):
                continue
            paths = [resolve(os.path.join(start, os.path.expanduser(name))) or "/" for start in self._directories]
            if found := next(filter(os.path.lexists, paths), None):
                there[name] = found
            elif (name in quoted or re.match(r"[.~]{0,2}/", name)) and not any(
                name in whole for whole in (*there, *absent)
            ):
                absent[name] = paths[0]  # and not one word of a path with spaces
        if len(pieces) > 2 and self._readable.allows(there.get(speaker := line.partition(":")[0], "")):
            there.pop(speaker, None)  # the program that complains
        return [*there.values(), *absent.values()]

    def _denied(self, path: str, words: str) -> str:
        """Why the jail refused `path`, if it did. `words` are the program's."""
        policy = self._policy
        if policy.may_write(path):
            if not policy.may_write(_nearest(path)):
                return f"{path} is granted, and a command cannot create it; the write tool can"
            return self._frozen(path) if re.search(_FROZEN, words) else ""
        if beneath(path, ["/proc", "/dev"]) or self._in_private_tmp(path):
            return ""
        exists, is_readable = os.path.lexists(path), self._readable.allows(path)
        name = re.escape(os.path.basename(path))
        redirected = re.search(rf">\s*\S*{name}", self._command)
        writes = re.search(_WRITING, re.sub(r"\S*/\S*", "", words)) or redirected or not exists
        if not writes and not is_readable:
            return self._unreadable(path) if os.access(path, os.R_OK) else ""
        if not writes and re.match(r"\S*sh: ", words):  # it could not be run, which is for its mode to say
            return ""
        return self._unwritable(path) if os.access(_nearest(path), os.W_OK) else ""

    def _frozen(self, path: str) -> str:
        if why := guarded.refusal(self._policy, path):
            return why + ("; ask to run this one command with `shell outside=true`" if self._asks else "")
        if beneath(path, self._policy.exposed_code()):
            return f"{path} is frozen, since casper runs code from it. Started by `python -E`, it ignores PYTHONPATH"
        return ""

    def _hidden(self, path: str) -> str:
        """Why `path` seemed to be missing, if that was the jail's doing."""
        if not beneath(path, _HIDDEN) or path in _HIDDEN or self._in_private_tmp(path):
            return ""
        if not os.path.exists(path) or self._readable.allows(path):
            return ""
        return self._unreadable(path, f"{path} exists, but is hidden, as /{path.split('/')[1]} is private")

    def _in_private_tmp(self, path: str) -> bool:
        return path.startswith("/tmp/") and os.path.lexists(self._policy.tmp + path.removeprefix("/tmp"))

    def _unreadable(self, path: str, fact: str = "") -> str:
        fact = fact or f"{path} cannot be read"
        if copy := self._readable.installed.closed.get(path):
            return f"{fact}, as it may hold credentials; programs get {copy}. For those, {self._way_on('read', path)}"
        return self._never(path, fact) or f"{fact}; {self._way_on('read', path)}"

    def _unwritable(self, path: str) -> str:
        policy, fact = self._policy, f"{path} cannot be written"
        if policy.read_only:
            return f"{fact}: only $TMPDIR can, as this jail is read-only"
        if beneath(path, policy.dropped):
            return (
                f"{fact}: its grant is not given, as it is too wide or leads through a link that a command could change"
            )
        if (nearest := _nearest(path)) == "/tmp":
            return f"{fact}; use $TMPDIR"
        path = _to_ask_for(path, nearest, policy.home)
        return self._never(path, fact) or f"{fact}; {self._way_on('write', path)}"

    def _never(self, path: str, fact: str) -> str:
        """The cause, if no grant of `path` is the way on."""
        policy = self._policy
        if beneath(path, policy.closed):
            return f"{fact}: it is casper's own"
        if self._asks and (beneath(path, [f"{policy.home}/{name}" for name in _OF_THE_PERSON]) or _is_socket(path)):
            return f"{fact}; ask to run this one command with `shell outside=true`"
        return ""

    # The rest

    def _about_refusals(self, news: Sequence[WorkNews]) -> str:
        from casper_jail.network.hosts import grant_for

        refused = [(item["job"], each) for item in news for each in item["refused"]]
        if not refused:
            return ""
        job, first = min(refused, key=lambda pair: (pair[1]["host"] not in self._output, bool(pair[0])))
        host = grant_for(first["host"], first["port"])
        others = list(dict.fromkeys(grant_for(each["host"], each["port"]) for _, each in refused))
        others.remove(host)
        cause = f"{f'for {job}, ' if job else ''}{host} {first['why']}"
        if first["grant"] or not self._policy.reach:
            cause += f"; {self._way_on('host', first['grant'] or host)}"
        elif self._asks:
            cause += "; if the program cannot use one, ask with `shell outside=true`"
        more = f" and {len(others) - _MOST_HOSTS} more" if others[_MOST_HOSTS:] else ""
        return cause + (f". Also refused: {', '.join(others[:_MOST_HOSTS])}{more}" if others else "")

    def _about_logins(self) -> str:
        """A registry that is asked with no credentials often answers that the package does not exist."""
        said = "\n".join(self._lines[at] for at in self._with_sign("login"))
        # These say so without the host, or the status that it answered with.
        speaker = next((program for program, words in _FINDS_NOTHING.items() if re.search(words, said)), None)
        # Many people have a token for a public registry, where only a scoped name can be private.
        if not (speaker or re.search(r"(?i)\bE?40[13]\b|unauthorized|authentication|username|404.*[/' ]@\w", said)):
            return ""
        for kind, name, program, hosts in sorted(self._logins(), key=lambda login: login[2] != speaker):
            named = [host for host in hosts if host in self._output]
            if named or program == speaker or (not hosts and program and re.search(rf"\b{program}\b", said)):
                whose = f" for {named[0]}" if named else ""
                return (
                    f"the credentials{whose} in {name} are kept out, so what is private is refused or looks missing; "
                    + self._way_on(kind, name)
                )
        return ""

    def _logins(self) -> Iterator[tuple[str, str, str, list[str]]]:
        """Each place whose credentials are kept out: the kind of grant, its name, whose it is, and the hosts."""
        for name, value in os.environ.items():
            if name.startswith((*PACKAGE_MANAGERS, "GOPROXY")) and "PUBLISH" not in name:
                inside = self._inside.get(name)
                if (inside is None and is_secret(name)) or (inside not in (None, value) and "://" in value):
                    yield (
                        "env",
                        name,
                        name.partition("_")[0].lower(),
                        re.findall(r"://(?:\S*?@)?([\w.-]+)", inside or ""),
                    )
        for program, path, hosts in self._readable.installed.logins:
            yield "read", path, program, hosts

    @cached_property
    def _inside(self) -> Mapping[str, str]:
        return self._env or jailed_environment(self._policy, dict(os.environ))

    def _about_variables(self) -> str:
        said = "\n".join(self._lines[at] for at in self._with_sign("unset"))
        # Only the shell's own `$NAME` counts, and not where the command sets it.
        used = set(re.findall(r"\$\{?(\w+)", self._command)) - set(re.findall(r"\b(\w+)=", self._command))
        names = [*used, *re.findall(r"\b[A-Z][A-Z0-9_]+\b", said)]
        if re.search(r"(?i)cannot find module|shared object file", self._output):
            names += "NODE_PATH", "LD_LIBRARY_PATH"
        for name in names:
            if not os.environ.get(name) or name in ("_", "PWD", "OLDPWD", "SHLVL") or name.startswith("CASPER_"):
                continue
            if name not in self._inside and not self._withholds(name) and not self._is_replaced(name):
                return f"the variable {name} is set outside, but is kept out; {self._way_on('env', name)}"
        return ""

    def _is_replaced(self, name: str) -> bool:
        """Whether `name` is missing for another reason: the jail gives its own, or a command has unset it."""
        return name.lower().endswith("_proxy") or name in jailed_environment(self._policy, dict(os.environ))

    def _about_network(self) -> str:
        """For a program that does not use the proxy, and so is not heard of there."""
        if self._policy.reach is True:
            return ""
        for line in (self._lines[at] for at in self._with_sign("network")):
            if re.search(r"(?i)refused|connect", line) and (port := _served_outside(f"{line} {self._command}")):
                host = f"localhost:{port}"
                if host not in self._policy.allow:
                    return f"{host} is served outside the jail; {self._way_on('host', host)}"
            elif re.search(r"(?i)network is unreachable|resolution|could not resolve host|eai_again|unknownhost", line):
                named = re.search(r"(?i)(?:host(?:name|exception)?:?|eai_again|tcp/)\s*'?(\w[\w.-]*\w)", line)
                host = named[1] if named else "a host"
                if not self._policy.reach:
                    return f"{host} cannot be reached, as this jail has no network; {self._way_on('host', host)}"
                way = "; if the program cannot use one, ask with `shell outside=true`" if self._asks else ""
                return f"{host} was dialled directly, and not through the jail's proxy{way}"
        return ""

    def _about_signals(self) -> str:
        for pid in re.findall(r"kill\b\D*(\d+)\D*not permitted", self._output):
            if os.path.exists(f"/proc/{pid}") and os.geteuid() in (0, os.stat(f"/proc/{pid}").st_uid):
                return f"a command cannot signal process {pid}, which it did not start; end a job with `job kill=true`"
        return ""


def _nearest(path: str) -> str:
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    return path


def _to_ask_for(path: str, nearest: str, home: str) -> str:
    """What to ask for in order to write `path`: the nearest thing that exists, unless that is most of the files."""
    if nearest in ("/", home) or (os.path.dirname(nearest) == home and os.path.basename(nearest).startswith(".")):
        return path if nearest == path else os.path.join(nearest, os.path.relpath(path, nearest).partition("/")[0])
    return nearest


def _is_socket(path: str) -> bool:
    return os.path.exists(path) and os.stat(path).st_mode & 0o170000 == 0o140000


def _repository_of(path: str) -> str:
    """The top of the repository that holds `path`, if one does."""
    while path != "/" and os.path.exists(path):
        if os.path.exists(f"{path}/.git") or os.path.isfile(f"{path}/HEAD"):
            return path
        path = os.path.dirname(path)
    return ""


def _served_outside(text: str) -> int:
    """A port of loopback that `text` names, and on which something listens outside the jail."""
    named = re.findall(r"(?:localhost|127\.0\.0\.1|::1)\b\D{0,24}(\d{2,5})\b", text)
    tables = b"".join(read_file(f"/proc/{os.getpid()}/net/{name}") for name in ("tcp", "tcp6")).decode()
    listening = {int(port, 16) for port in re.findall(r":(\w{4}) \w+:0000 0A", tables)}
    return next((port for port in map(int, named) if port in listening), 0)
