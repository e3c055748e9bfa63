"""Telling a credential from an ordinary setting. Every jailed call uses this, so it does without `re`."""

from __future__ import annotations

_SECRET_NAMES = ("key", "pass", "otp", "sig", "signature")
_SECRET_ENDINGS = (
    "token", "password", "passwd", "passphrase", "secret", "credential", "credentials", "auth", "authident", "apikey",
    "accesskey", "privatekey", "secretkey", "_key", "_pass", "_pat", "_otp", "smtppass", "header", "headers", "cookie",
)  # fmt: skip
_PROXIES = ("proxy", "httpproxy", "httpsproxy", "noproxy", "servers")
_CONDA_TOKEN = "/t/"


def is_secret(name: str) -> bool:
    """Whether a setting or variable of this name holds a credential."""
    name = _plain(name)
    return name in _SECRET_NAMES or name.endswith(_SECRET_ENDINGS)


def is_proxy(name: str) -> bool:
    """Whether it chooses a proxy. `GOPROXY` names a registry, and does not."""
    name = _plain(name)
    return name.rpartition("_")[2] in _PROXIES and "proxy" in name[-13:]


def without(value: str) -> str:
    """`value` less the credentials in its URLs, and less the value of any `password=…` or `Bearer …`."""
    if "://" in value:
        pieces = value.split("://")
        for at in range(1, len(pieces)):
            pieces[at] = _address(pieces[at], keep_user=pieces[at - 1].endswith("ssh"))
        value = "://".join(pieces)
    for mark in ("=", "Bearer ", "bearer "):
        at = 0
        while (found := value.find(mark, at)) >= 0:
            at = found + len(mark)
            if (mark != "=" or is_secret(_last_name(value[:found]))) and not value[at:].lstrip("\"'").startswith("$"):
                value = value[:at] + _after_word(value[at:])
    return value


def _plain(name: str) -> str:
    return name.strip(" \t\"'[]").lower().replace("-", "_").replace(".", "_").replace(":", "_")


def _address(text: str, keep_user: bool) -> str:
    """What follows `://`, without a user and password."""
    word = text[: _end(text, ' \t\r\n"')]
    authority = word.partition("/")[0]
    port = authority.rpartition("]")[2].partition(":")[2]
    if "@" not in authority and port and not (port[: _end(port, ",|")].isdigit() or port.startswith("$")):
        authority = word  # a password with a slash in it
    user, at, _ = authority.rpartition("@")
    if at and (":" in user or not keep_user):
        text, word = text[len(user) + 1 :], word[len(user) + 1 :]
    if _CONDA_TOKEN in word:
        before, _, after = text.partition(_CONDA_TOKEN)
        if (end := _end(after, "/ \t\r\n\"',")) >= 12:
            return before + after[end:]
    return text


def _last_name(text: str) -> str:
    start = len(text)
    while start and (text[start - 1].isalnum() or text[start - 1] in "_.-"):
        start -= 1
    return text[start:]


def _after_word(text: str) -> str:
    if text[:1] in ("'", '"') and text[0] in text[1:]:
        return text[0] + text[text.index(text[0], 1) :]
    return text[_end(text, " \t\r\n\"'&;") :]


def _end(text: str, stops: str) -> int:
    """Where the first of `stops` is in `text`, or else its length."""
    return min([at for stop in stops if (at := text.find(stop)) >= 0], default=len(text))
