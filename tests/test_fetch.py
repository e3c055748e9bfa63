"""`fetch`, against servers on 127.0.0.1 that the tests start."""

import gzip
import io
import re
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from PIL import Image

from support.magi import Magi
from support.world import missing, program

HTML = {"Content-Type": "text/html"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, dict(self.headers)))
        status, headers, body = self.server.pages[self.path]
        self.send_response(status)
        for header in (headers if callable(body) else {"Content-Length": len(body)} | headers).items():
            self.send_header(*header)
        self.end_headers()
        body(self.wfile) if callable(body) else self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(context=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.pages, server.requests = {}, []
        server.host = f"127.0.0.1:{server.server_port}"
        server.url = f"http{'s' if context else ''}://{server.host}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def site(casper):
    with serving() as server:
        casper.raw("allow", server.host)
        yield server


def test_a_real_page_comes_in_parts_from_one_download_with_its_code_whole(casper, site):
    page = Path(program("npm")).resolve().parents[1] / "docs/output/configuring-npm/package-json.html"
    if not page.exists():
        page = next(Path("/usr/share").glob("**/npm/**/package-json.html"), None) or missing("npm's manual is missing")
    site.pages["/npm/p.html"] = 200, HTML | {"Content-Encoding": "gzip"}, gzip.compress(page.read_bytes())
    casper.configure(compact=True, output_bytes=8000)
    casper.env["CASPER_JAIL"] = '{"reach":"allowed"}'
    parts, offset = [], 0
    while offset is not None:
        said = casper.said("fetch", url=f"{site.url}/npm/p.html", offset=offset)
        more = re.search(r"\(to byte \d+ of \d+; continue with offset=(\d+).*\)$", said)
        parts.append(said[: more.start()] if more else said)
        offset = more and int(more[1])
    assert len(parts) > 3 and len(site.requests) == 1
    blocks = [block.get_text().strip("\n") for block in BeautifulSoup(page.read_bytes(), "html.parser")("pre")]
    for block in blocks:
        assert any(re.sub(r"\s", "", block) in re.sub(r"\s", "", part) for part in parts), block
    assert len(blocks) > 30
    assert f"]({site.url}/" in "".join(parts) and "](../" not in "".join(parts)
    assert "past its end" in casper.failure("fetch", url=f"{site.url}/npm/p.html", offset=10**7)


def test_a_long_page_opens_at_its_fragment_and_a_block_that_fits_no_part_is_not_put_off(casper, site):
    site.pages["/"] = 200, HTML, b"<p>a</p><pre>" + b"x = 1\n" * 3000 + b"</pre><h2 id=end>End</h2>"
    casper.configure(output_bytes=8000)
    assert casper.said("fetch", url=f"{site.url}/#end").startswith("## End\n(from the URL's fragment, at byte 18012;")
    assert casper.said("fetch", url=f"{site.url}/#end", offset=0).startswith("a\n\n```\nx = 1\n")


def test_early_hints_are_not_taken_for_the_answer(casper, site):
    site.pages["/"] = 103, {}, lambda out: out.write(b"HTTP/1.0 200 OK\r\n\r\nthe answer")
    assert casper.said("fetch", url=site.url) == "the answer"


def test_magi_is_not_asked_about_one_host_while_another_is_fetched(casper, site):
    result = Magi(casper).call("fetch", {"url": site.url, "host": "docs.example.org"})
    assert "without `host`" in result["said"] and not site.requests


def test_other_kinds_come_as_they_are_or_as_cat_gives_them(casper, site):
    Image.new("RGB", (4, 4)).save(picture := io.BytesIO(), "PNG")
    program("pdftotext")
    pdf = b"%PDF-1.1\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj 2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj "
    pdf += b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R/Resources<</Font<</F<</Type/Font"
    pdf += b"/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj "
    pdf += b"4 0 obj<</Length 33>>stream\nBT /F 9 Tf 9 9 Td (in print) Tj ET\n"
    pdf += b"endstream endobj\ntrailer<</Root 1 0 R>>"
    site.pages |= {
        "/j": (200, {"Content-Type": "application/json"}, b'{"a":  "<b>\xc3\xa9"}'),
        "/t": (200, {"Content-Type": "text/plain; charset=koi8-r"}, "мир\x1b]0;x\a\x1b[2J".encode("koi8-r")),
        "/%C3%A9%20h": (200, HTML, "<meta charset=shift_jis><p>開く&#27;[2J</p>".encode("shift-jis")),
        "/p": (200, {"Content-Type": "image/png"}, picture.getvalue()),
        "/d": (200, {"Content-Type": "application/pdf"}, pdf),
        "/long": (200, {"Content-Type": "application/json"}, ("é" * 20000).encode()),
    }
    casper.configure(image_bytes=1 << 20, compact=True)
    casper.env["CASPER_JAIL"] = '{"reach":"allowed"}'
    assert casper.said("fetch", url=f"{site.url}/j") == '{"a":  "<b>é"}'
    assert casper.said("fetch", url=f"{site.url}/t") == "мир"
    assert "\x1b" not in (said := casper.said("fetch", url=f"{site.url}/é h#top")) and said.startswith("開く")
    assert casper.said("fetch", url=f"{site.url}/é h", raw=True).startswith("<meta charset=shift_jis><p>開く")
    assert casper.call("fetch", {"url": f"{site.url}/p"})["images"][0]["media_type"] == "image/png"
    assert casper.said("fetch", url=f"{site.url}/d").split() == ["[page", "1]", "in", "print"]
    first, offset = re.fullmatch(r"(é+)\n\(.*offset=(\d+).*", casper.said("fetch", url=f"{site.url}/long")).groups()
    assert first + casper.said("fetch", url=f"{site.url}/long", offset=int(offset)) == "é" * 20000


@pytest.mark.parametrize("jail", ["0", '{"reach":"allowed"}'])
def test_a_host_with_no_grant_is_never_connected_to_even_by_a_redirect(casper, site, jail):
    casper.env["CASPER_JAIL"] = jail
    with serving() as other:
        site.pages["/"] = 302, {"Location": f"{other.url}/x", "Set-Cookie": "a=b"}, b""
        other.pages["/x"] = 200, {}, b"arrived"
        casper.write(casper.home / ".netrc", "machine 127.0.0.1 login me password secret\n")
        for url in (site.url, f"{other.url}/x"):
            result = casper.call("fetch", {"url": url})
            assert f"connect to localhost:{other.server_port}" in result["shown"]["question"]
        assert not other.requests
        casper.raw("allow", other.host)
        assert casper.said("fetch", url=site.url) == f"arrived\n(redirected to {other.url}/x)"
        assert not {"Cookie", "Authorization"} & other.requests[0][1].keys()
        assert "no credentials" in casper.failure("fetch", url=f"http://me:secret@{site.host}/")
        assert casper.call("fetch", {"url": site.url}, env={"CASPER_JAIL": "1"})["failed"] and len(other.requests) == 1


def test_each_limit_and_an_error_status_is_a_failure_that_says_so(casper, site):
    released = threading.Event()
    site.pages |= {f"/{n}": (302, {"Location": str(n - 1)}, b"") for n in range(1, 7)}
    site.pages |= {
        "/0": (200, {}, b"end"),
        "/bomb": (200, {"Content-Encoding": "gzip"}, gzip.compress(b"x" * 10_000_001)),
        "/short": (200, {"Content-Length": 9}, b"half"),
        "/slow": (200, {}, lambda _: released.wait()),
        "/gone": (404, HTML, b"<p>No such page" + b" here" * 1000),
        "/file": (302, {"Location": "file:///etc/hostname"}, b""),
    }
    assert casper.said("fetch", url=f"{site.url}/5").startswith("end")
    causes = {"6": "5 redirects", "bomb": "larger than 10 MB", "short": "5 bytes still", "file": "not an http"}
    for path, cause in causes.items():
        assert cause in casper.failure("fetch", url=f"{site.url}/{path}")
    said = casper.failure("fetch", url=f"{site.url}/gone")
    assert said.startswith(f"HTTP 404 Not Found from {site.url}/gone\nNo such page") and len(said) < 1100
    casper.plugin(
        'casper.tool("hasty", { run = function(args) return casper.web.get(args.url, { seconds = 0.3 }) end })'
    )
    assert "stopped after 0.3 s" in casper.failure("hasty", url=f"{site.url}/slow")
    released.set()


def test_tls_is_verified_with_the_users_certificates(casper):
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out cert -addext"
    subprocess.run(
        [program("openssl"), *make.split(), "subjectAltName=IP:127.0.0.1"], cwd=casper.root, check=True, stderr=-1
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(casper.root / "cert", casper.root / "key")
    with serving(context) as server:
        server.pages["/"] = 200, {}, b"secure"
        casper.raw("allow", server.host)
        assert "is not trusted" in casper.failure("fetch", url=server.host)
        casper.env["SSL_CERT_FILE"] = str(casper.root / "cert")
        assert casper.said("fetch", url=server.host) == "secure"
