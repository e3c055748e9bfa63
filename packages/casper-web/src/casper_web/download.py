"""One GET, by the network rule at every redirect, and with nothing that tells who is asking."""

import gzip
import ssl
import zlib
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPException, HTTPResponse, IncompleteRead
from urllib.parse import SplitResult, urljoin, urlsplit

from casper_core.errors import Failure
from casper_jail.network.client import request
from casper_jail.network.rule import Refused, Rule

_REDIRECTS = (301, 302, 303, 307, 308)
_HEADERS = {
    "Accept": "text/markdown, text/html;q=0.9, */*;q=0.8",
    "Accept-Encoding": "gzip",
    "User-Agent": "casper-fetch",
}
_ERROR_BYTES = 256 << 10  # of an error's body, whose start alone is shown


@dataclass
class Download:
    url: str  # after the redirects
    status: int
    reason: str
    headers: Message
    body: bytes


def download(url: str, rule: Rule, most_bytes: int, most_redirects: int, seconds: float) -> Download:
    """A host that the rule does not allow raises Refused, before any connection to it."""
    for _ in range(most_redirects + 1):
        parts = _checked(url)
        try:
            with request(rule, url, headers=_HEADERS, timeout=seconds) as response:
                if response.status not in _REDIRECTS or "Location" not in response.headers:
                    return Download(
                        url, response.status, response.reason, response.headers, _body(response, most_bytes)
                    )
                url = urljoin(url, response.headers["Location"].encode("latin-1").decode(errors="replace"))
        except (Refused, Failure):
            raise
        except ssl.SSLCertVerificationError as error:
            advice = "SSL_CERT_FILE can name the authority to trust"
            raise Failure(
                f"the certificate of {parts.hostname} is not trusted: {error.verify_message}; {advice}"
            ) from None
        except (IncompleteRead, EOFError):
            raise Failure(f"the connection closed before the end of {url}") from None
        except (OSError, HTTPException, ValueError, zlib.error) as error:
            raise Failure(f"cannot fetch {url}: {error or type(error).__name__}") from None
    raise Failure(f"stopped after {most_redirects} redirects; the next was to {url}")


def _checked(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError as error:
        raise Failure(f"{url[:200]} is not a URL: {error}") from None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise Failure(f"{url[:200]} is not an http or https URL; `cat` reads files")
    if "@" in parts.netloc:
        raise Failure(f"the URL for {parts.hostname} holds a user name or password, and no credentials are sent")
    return parts


def _body(response: HTTPResponse, most: int) -> bytes:
    packing = response.headers.get("Content-Encoding", "identity").lower()
    if packing not in ("identity", "gzip", "x-gzip"):
        raise Failure(f"the server packed its answer as `{packing}`, which was not asked for")
    source = response if packing == "identity" else gzip.GzipFile(fileobj=response)
    if response.status >= 300:
        return source.read(_ERROR_BYTES)
    if (response.length or 0) > most or len(body := source.read(most + 1)) > most:
        raise Failure(f"stopped, as it is larger than {most / 1e6:g} MB; download it with a command instead")
    if response.length:
        raise Failure(f"the connection closed with {response.length} bytes still to come")
    return body
