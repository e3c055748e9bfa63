"""Taking the credentials out of a file of settings, in each format that such files have."""

from __future__ import annotations

import re

from casper_jail.credentials import is_proxy, is_secret, without
from casper_jail.passed import without_login

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The key of `key = value`, `key: value` or `key value`. One of npm's may hold a colon, as `//host/:_authToken` does.
_KEY = r"""\s*(?:- +)?("[^"]*"|'[^']*'|[^\s=]*?)(?:\s*=\s*|:\s+|:$|\s+|$)"""
_TELLING_COMMENT = r"(?i)token|passw|secret|auth|bearer|://\S*@"
# The jail cannot write there, and has its own.
_STORES = ("store-dir", "storeDir", "cache-dir", "cacheDir", "cache-folder", "localRepository")


class Redaction:
    """One file's settings as they go by. Each format's method returns them without credentials or comments."""

    def __init__(self, proxies: bool) -> None:
        self._proxies = proxies
        self.changed = False  # so the file itself will not do
        self.removed: list[str] = []  # the text that held each credential
        self.kept: list[tuple[str, str]] = []  # each key and value

    def setting(self, key: str, value: str) -> str | None:
        """What to keep of one value, or None to drop the setting."""
        if is_secret(key):
            self.removed.append(key)
            kept = None
        elif is_proxy(key):
            kept = without_login(value) if self._proxies else None
        elif key.strip('"') in _STORES:
            kept = None
        elif (kept := without(value)) != value:
            self.removed.append(kept)
        self.changed |= kept != value
        if kept is not None:
            self.kept.append((key, kept))
        return kept

    def comments(self, text: str) -> None:
        """Count the file as changed if a comment may hold a credential, such as last year's."""
        lines = re.findall(r"(?:^|\s)[#;].*", text)
        self.changed |= "\0" in text or any(re.search(_TELLING_COMMENT, line) for line in lines)

    def lines(self, text: str) -> str:
        """For INI, YAML, Java's properties and their like, where a more indented line continues the one before."""
        self.comments(text)
        kept, key, dropping = [], "", None
        for line in [] if "\0" in text else re.split(r"\r?\n|\r", re.sub(r"(?<!\\)\\\r?\n[ \t]*", "", text)):
            indent = len(line) - len(line.lstrip())
            if line.lstrip()[:1] in ("", "#", ";") or (dropping is not None and indent > dropping):
                continue
            if re.search(_TELLING_COMMENT, "".join(re.findall(r"\s[#;].*", line))):
                line = re.sub(r"\s+[#;].*", "", line)
            line = re.sub(
                r"""(?<=[{,])\s*(["']?[\w.-]+["']?):\s*("[^"]*"|'[^']*'|[^,{}\[\]]*),?""", self._in_braces, line
            )
            match = re.match(_KEY, line)
            start = 0
            if match and "://" not in match[1] and (line[match.end() :] or line.rstrip().endswith((":", "="))):
                key, start = match[1], match.end()
            elif colon := re.match(r"\s*([\w.-]+):(?!//)", line):  # INI's `key:value`
                key, start = colon[1], colon.end()
            value = self.setting("" if is_secret(key) and not start else key, line[start:])
            dropping = indent if value is None else None
            if value is not None:
                kept.append(line[:start] + value + "\n")
        return "".join(kept)

    def _in_braces(self, pair: re.Match[str]) -> str:
        return "" if is_secret(pair[1]) and self.setting(pair[1], pair[2]) is None else pair[0]

    def table(self, text: str) -> dict[str, Any] | None:
        """For TOML. None if it is not that, and then only a file with no sign of a credential will do as it is."""
        import tomllib

        self.comments(text)
        try:
            table: dict[str, Any] = self._toml("", tomllib.loads(text))
        except tomllib.TOMLDecodeError:
            self.changed |= bool(re.search(_TELLING_COMMENT, text))
            return None
        return table

    def toml(self, text: str) -> str:
        return as_toml(self.table(text))

    def _toml(self, key: str, value: Any) -> Any:
        if isinstance(value, str):
            return self.setting(key, value)
        if isinstance(value, list):
            items = [self._toml(key, item) for item in value]
            return None if None in items else items
        if not isinstance(value, dict):
            return value
        if isinstance(value.get("value"), str) and self.setting(key, value["value"]) is None:  # cargo's `[env]`
            return None
        return {name: kept for name, item in value.items() if (kept := self._toml(name, item)) is not None}

    def xml(self, text: str) -> str:
        """For Maven's settings."""

        def element(match: re.Match[str]) -> str:
            value = self.setting(match[1], match[2])
            return "" if value is None else f"<{match[1]}>{value}</{match[1]}>"

        whole = "httpHeaders" if self._proxies else "httpHeaders|proxies"
        self.changed = True  # since any comment goes
        text = re.sub(rf"(?s)<!--.*?-->|<({whole})\b.*?</\1>", "", "" if "\0" in text else text)
        return re.sub(r"(?s)<([\w.-]+)\s*>((?:<!\[CDATA\[.*?\]\]>|[^<])*)</\1\s*>", element, text)


def as_toml(table: dict[str, Any] | None) -> str:
    if table is None:  # the program must stop as it would outside, and not go on without its settings
        return "The file that this stands for in the jail is not valid TOML.\n"
    return "".join(f"{_toml_value(key)} = {_toml_value(value)}\n" for key, value in table.items())


def _toml_value(value: Any) -> str:
    if isinstance(value, str):
        return '"' + re.sub(r'[\x00-\x1f\x7f"\\]', lambda match: f"\\u{ord(match[0]):04x}", value) + '"'
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml_value(key)} = {_toml_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml_value, value)) + "]"
    return str(value).lower() if isinstance(value, bool) else str(value)
