"""Asking an index where it keeps its files, which is often on another host."""

import html
import json
import os
import re
import ssl
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from http.client import HTTPException
from urllib.parse import urljoin

from casper_jail.network import addresses, client, hosts
from casper_jail.network.hosts import Entry
from casper_jail.network.managers import Source
from casper_jail.network.rule import Refused, Rule, resolve

_SECONDS = 5
_MOST_BYTES = 1 << 18
_MOST_REDIRECTS = 4
_CERTIFICATES = ("PIP_CERT", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO")


def with_file_hosts(sources: list[Source]) -> tuple[list[tuple[str, int, bool, str]], bool]:
    """The rows of `sources` and of their file hosts, and whether every index answered."""
    tls = cache(_tls)
    indexes = []
    for source in {(source.url.rstrip("/"), source.protocol): source for source in reversed(sources)}.values():
        with suppress(ValueError):  # it is no URL, as its manager will say
            indexes.append(_Index(source, tls))
    with ThreadPoolExecutor(8) as pool:
        answered = list(pool.map(_Index.explore, indexes))
    rows = {
        (entry.host, entry.port, entry.trusted): who
        for index in indexes
        for entry, who in reversed(index.found.items())
    }
    return [(*entry, who) for entry, who in rows.items()], all(answered)


class _Index:
    def __init__(self, source: Source, tls: Callable[[], ssl.SSLContext]) -> None:
        self._source, self._tls = source, tls
        self._url = source.url.rstrip("/") + "/"
        self._entry = hosts.entry(source.url)
        self.found = {self._entry: source.manager}

    def explore(self) -> bool:
        """Follow the way to one file, and note each host on it. Return False if it is worth trying again."""
        try:
            match self._source.protocol:
                case "python":
                    file = self._first_link(self._url + "pip/")
                    if not file and (project := self._first_link(self._url)):
                        file = self._first_link(project)
                case "npm":
                    file = json.loads(self._get(self._url + "npm/latest")[1])["dist"]["tarball"]
                case "cargo":
                    file = json.loads(self._get(self._url + "config.json")[1])["dl"]
                case _:
                    file = ""
            if file:
                self._get(file, "HEAD")
        except (Refused, ValueError, LookupError, TypeError, AttributeError):  # it has said all that it will
            pass
        except (OSError, HTTPException):
            return False
        return True

    def _first_link(self, url: str) -> str:
        url, page = self._get(url)
        link = re.search(r"""<a\s[^>]*?href=["']?([^"'\s>]+)""", page, re.IGNORECASE)
        return urljoin(url, html.unescape(link[1])) if link else ""

    def _get(self, url: str, method: str = "GET") -> tuple[str, str]:
        """Where `url` leads, and the start of what is there."""
        for _ in range(_MOST_REDIRECTS):
            self._note(hosts.entry(url))
            rule, tls = Rule("allowed", self.found), self._tls() if url.startswith("https") else None
            headers = {"Accept": "text/html, application/json;q=0.9", "User-Agent": "casper-jail"}
            with client.request(rule, url, method, headers, timeout=_SECONDS, tls=tls) as response:
                if response.status >= 500:
                    raise HTTPException
                if not (300 <= response.status < 400 and (location := response.getheader("Location"))):
                    return url, response.read(_MOST_BYTES).decode(errors="replace") if response.status == 200 else ""
            url = urljoin(url, location)
        return url, ""

    def _note(self, entry: Entry) -> None:
        """The user did not name this host. So it may be as near as the index is, and no nearer."""
        if str(entry) in map(str, self.found):
            return
        kinds = _kinds(entry.host) - {addresses.PUBLIC}
        index = _kinds(self._entry.host) if kinds else set()
        if kinds <= (index | {addresses.PRIVATE} if index - {addresses.PUBLIC} else set()):
            self.found[Entry(entry.host, entry.port, trusted=bool(kinds))] = f"the files of {self._entry}"


def _kinds(host: str) -> set[str]:
    with suppress(OSError):  # only the user's proxy may know the name
        return {addresses.kind(address, addresses.own()) for address in resolve(host)}
    return set()


def _tls() -> ssl.SSLContext:
    """The system's authorities, and those that the managers are told to trust."""
    context = ssl.create_default_context()
    for file in set(filter(None, map(os.environ.get, _CERTIFICATES))):
        with suppress(OSError):
            context.load_verify_locations(file)
    return context
