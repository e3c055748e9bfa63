"""HTTP for a program outside the jail that keeps to a rule."""

import ssl
from collections.abc import Mapping
from http.client import HTTPConnection, HTTPResponse
from urllib.parse import quote, urlsplit

from casper_jail.network import hosts
from casper_jail.network.rule import Rule


def request(
    rule: Rule,
    url: str,
    method: str = "GET",
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    timeout: float = 30,
    tls: ssl.SSLContext | None = None,
) -> HTTPResponse:
    """Send one request, on a connection that closes with the response. A redirect is the caller's to follow.

    It raises `Refused`, another OSError, an HTTPException, or a ValueError for a bad URL.
    """
    parts = urlsplit(url)
    if parts.scheme not in hosts.WEB_PORTS or not parts.hostname:
        raise ValueError("the URL must start with http:// or https:// and a host")
    host, port = hosts.canonical(parts.hostname), parts.port or hosts.WEB_PORTS[parts.scheme]
    authority = hosts.spelt(host, parts.port or 0)
    target = quote((parts.path or "/") + (f"?{parts.query}" if parts.query else ""), safe="%/?:@!$&'()*+,;=[]")
    sent = {"Host": authority, **(headers or {}), "Connection": "close"}
    connection = HTTPConnection(host, port)
    connection.auto_open = False  # it must never dial by itself
    if parts.scheme == "https":
        context = tls or ssl.create_default_context()
        connection.sock = context.wrap_socket(rule.dial(host, port, timeout), server_hostname=host)
    else:
        connection.sock, proxy = rule.dial_http(host, port, timeout)
        if proxy:
            target, sent = f"http://{authority}{target}", sent | proxy.headers
    with connection.sock:  # the response keeps it open
        connection.request(method, target, body, sent)
        response = HTTPResponse(connection.sock, method=method)
        response.begin()
        while response.status in (102, 103):  # the answer is still to come, and http.client skips only 100
            response.headers = None  # type: ignore[assignment]
            response.begin()
    return response
