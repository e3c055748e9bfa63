"""cargo's settings, which it gathers from its home and from every directory above its own."""

from __future__ import annotations

import os

from casper_jail.survey.findings import Findings
from casper_jail.survey.redaction import Redaction, as_toml
from casper_jail.survey.source import Source, files_above, hosts, sources

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WEAKEST = {"net": {"retry": 1}}  # cargo takes a refusal for a passing fault, and three retries take eleven seconds
_NAMES = ("config.toml", "config")
# These start at the directory that holds the `.cargo`, and the programs only if they have a slash.
_PATHS = ("directory", "local-registry", "path", "paths", "cainfo")
_PROGRAMS = ("linker", "rustc", "rustc-wrapper", "rustdoc", "runner")


def add(found: Findings) -> None:
    home = found.place("CARGO_HOME", ".cargo")
    own = [f"{home}/{name}" for name in _NAMES]
    above = files_above(found, *(f".cargo/{name}" for name in _NAMES))
    files = sources(found, "cargo", [*above, *own], Redaction.table)
    met = [source for source in files if source.path in above]
    copied = [source for source in files if source not in met]
    if hidden := next((source for source in met if source.hidden), None):
        # cargo fails at a file that it cannot read. This variable alone ends its search, at the directory named.
        top = hidden.path.rpartition("/.cargo/")[0] + "/"
        found.variables["__CARGO_TEST_ROOT"] = top + found.policy.root.removeprefix(top).partition("/")[0]
        copied = met[met.index(hidden) :] + copied

    # With the network its home must be writable. Without, the real one will do unless that holds a credential.
    private = "cargo" if found.policy.reach else "cargo-offline" if any(source.hidden for source in files) else ""
    copy = ""
    if not found.policy.reach and "CARGO_NET_RETRY" not in found.env:  # no retry could succeed
        found.variables["CARGO_NET_RETRY"] = "0"
    if private:
        found.variables["CARGO_HOME"] = f"{found.policy.tmp}/.cache/{private}"
        if len(copied) == 1 and copied[0].is_granted:
            copy = copied[0].path
        elif copied or found.policy.reach == "allowed":
            copy = found.copy("cargo.toml", as_toml(_merged(copied, {} if found.policy.reach is True else _WEAKEST)))
        found.links[f"{private}/config.toml"] = copy
        for name in () if found.policy.reach else ("registry", "git"):
            found.links[f"{private}/{name}"] = f"{home}/{name}" if found.look(f"{home}/{name}") else ""
    for source in files:
        source.show(copy)
        named: list[str] = []
        _absolute("", source.content, source, named)
        for path in named if source.is_users else ():
            found.open(path)

    tokens = f"{home}/credentials.toml"
    is_granted = found.look(tokens) and found.is_granted(tokens)
    if private:
        found.links[f"{private}/credentials.toml"] = tokens if is_granted else ""
    for path in (tokens, tokens.removesuffix(".toml")):  # in a container, its home is often beneath /usr
        if not found.is_granted(path):
            found.close(path)
    if found.look(tokens) and not is_granted:
        found.logins.append(("cargo", tokens, hosts(str([source.content for source in files]))))


def _merged(files: list[Source], weakest: dict[str, Any]) -> dict[str, Any] | None:
    """As cargo merges them: the first prevails, and lists are joined with its items last."""

    def merge(weaker: Any, stronger: Any) -> Any:
        if isinstance(weaker, dict) and isinstance(stronger, dict):
            return weaker | {key: merge(weaker.get(key), value) for key, value in stronger.items()}
        return weaker + stronger if isinstance(weaker, list) and isinstance(stronger, list) else stronger

    table: dict[str, Any] = {}
    for source in files:
        if source.content is None:
            return None
        table = merge(_absolute("", source.content, source, []), table)
    return dict(merge(weakest, table))


def _absolute(key: str, value: Any, source: Source, named: list[str]) -> Any:
    """`value` with its paths made absolute, since the copy is elsewhere. They are added to `named`."""
    if isinstance(value, dict):
        return {name: _absolute(name, item, source, named) for name, item in value.items()}
    if isinstance(value, list) and key in _PATHS:
        return [_absolute(key, item, source, named) for item in value]
    if isinstance(value, str) and (key in _PATHS or (key in _PROGRAMS and "/" in value.partition(" ")[0])):
        named.append(value := os.path.join(os.path.dirname(os.path.dirname(source.path)), value))
    return value
