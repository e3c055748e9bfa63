"""A small internet for a jailed World: a network namespace with no way out, its own names, and the test's servers."""

import base64
import contextlib
import http.server
import io
import json
import os
import shlex
import socket
import ssl
import subprocess
import sys
import tarfile
import threading
import zipfile
from urllib.parse import urlsplit

from casper_jail.network.relay import relay
from support.jail import Machine, jailed_world
from support.world import program

ADDRESS = "10.9.0.1"  # of every name that ends in .test
PASSWORD = "made-up/pass"
NAMES = ("index.test", "files.test", "registry.test", "tarballs.test", "docs.test")
_KEEPER = f"""
import socket, subprocess, sys
subprocess.run(f"ip link set lo up && ip addr add {ADDRESS}/32 dev lo && mount --bind {{sys.argv[1]}} /etc/resolv.conf",
               shell=True, check=True)
line = socket.socket(fileno=0)
while kind := line.recv(1):
    socket.send_fds(line, [b"."], [socket.socket(type=kind[0]).detach()])
"""


class Site(http.server.BaseHTTPRequestHandler):
    """Serves the `pages` of its server by host and path. A page that is text is a redirect."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.requests.append(place := self.headers["Host"] + self.path.partition("?")[0])
        page = self.server.pages.get(place)
        body = page if isinstance(page, bytes) else b""
        self.send_response(404 if page is None else 302 if isinstance(page, str) else 200)
        if isinstance(page, str):
            self.send_header("Location", page)
        self.send_header("Content-Type", "text/html" if body.startswith(b"<") else "application/octet-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *args):
        pass


class UsersProxy(Site):
    """It wants a password, and reaches every host at `ADDRESS`."""

    def do_CONNECT(self):
        if self.headers["Proxy-Authorization"] != "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode():
            return self.send_error(407)
        url = urlsplit(self.path if "://" in self.path else f"https://{self.path}")
        self.server.internet.proxied.append(url.hostname)
        if self.command != "CONNECT":
            self.path = url.path
            return super().do_GET()
        with self.server.internet.socket() as server:
            server.connect((ADDRESS, url.port))
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            relay(self.connection, server)
        self.close_connection = True
        return None

    do_GET = do_HEAD = do_CONNECT


class Server(http.server.ThreadingHTTPServer):
    def __init__(self, listener, handler, pages, requests):
        super().__init__(None, handler, bind_and_activate=False)
        self.socket.close()
        self.socket, self.pages, self.requests = listener, pages, requests
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def handle_error(self, *args):
        pass

    def __exit__(self, *raised):
        self.shutdown()
        self.server_close()


class Internet:
    """`pages` are served on ports 80 and 443. `requests`, `looked_up` and `proxied` say who was asked what."""

    def __init__(self, world, stack):
        self.pages, self.requests, self.looked_up, self.proxied = {}, [], [], []
        self._world, self._stack, self._lock = world, stack, threading.Lock()
        self._line, theirs = socket.socketpair()
        resolver = world.write(world.outside / "resolv.conf", "nameserver 127.0.0.1\n")
        program("ip")
        with theirs:
            keeper = subprocess.Popen(
                [program("unshare"), "-Urnm", sys.executable, "-c", _KEEPER, resolver], stdin=theirs
            )
        stack.enter_context(keeper)
        stack.enter_context(self._line)
        names = stack.enter_context(self.socket(socket.SOCK_DGRAM))
        names.bind(("127.0.0.1", 53))
        threading.Thread(target=self._answer_names, args=(names,), daemon=True).start()
        enter = f'nsenter -t {keeper.pid} -U -n -m --preserve-credentials env -C "$PWD" {shlex.quote(world.exe)}'
        world.exe = str(world.write(world.root / "bin/entering", f'#!/bin/sh\nexec {enter} "$@"\n'))
        (world.root / "bin/entering").chmod(0o755)
        self.certificate = self._certify()
        self.serve(ADDRESS, 80)
        self.serve(ADDRESS, 443, tls=True)

    def socket(self, kind=socket.SOCK_STREAM):
        with self._lock:
            self._line.send(bytes([kind]))
            return socket.socket(fileno=socket.recv_fds(self._line, 1, 1)[1][0])

    def serve(self, address, port, handler=Site, tls=False):
        listener = self.socket()
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((address, port))
        listener.listen(128)
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.certificate, self._world.outside / "key.pem")
            listener = context.wrap_socket(listener, server_side=True, do_handshake_on_connect=False)
        server = self._stack.enter_context(Server(listener, handler, self.pages, self.requests))
        server.internet = self
        return server

    def get(self, port):
        """What the person's browser would be given at a port of this machine's loopback."""
        with self.socket() as browser:
            browser.connect(("127.0.0.1", port))
            browser.sendall(b"GET / HTTP/1.0\r\n\r\n")
            return browser.makefile("rb").read().partition(b"\r\n\r\n")[2]

    def is_listening(self, port, address="127.0.0.1"):
        with self.socket() as browser:
            return not browser.connect_ex((address, port))

    def use_proxy(self):
        self.serve("127.0.0.1", 3128, UsersProxy)
        url = f"http://me:{PASSWORD.replace('/', '%2F')}@127.0.0.1:3128"
        self._world.env |= {"http_proxy": url, "HTTPS_PROXY": url}

    def publish_wheel(self, index, files):
        """The project `demo`, listed at one URL and kept at another."""
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as wheel:
            wheel.writestr("demo.py", "")
            wheel.writestr("demo-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: demo\nVersion: 1\n")
            wheel.writestr("demo-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr("demo-1.dist-info/RECORD", "")
        name, listed = "demo-1-py3-none-any.whl", index.partition("://")[2]
        self.pages[f"{listed}/"] = b'<a href="demo/">demo</a>'
        self.pages[f"{listed}/demo/"] = f'<a href="{files}/{name}">{name}</a>'.encode()
        self.pages[f"{files.partition('://')[2]}/{name}"] = archive.getvalue()

    def publish_tarball(self):
        """The package `demo` at registry.test, whose downloads are redirected to tarballs.test."""
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w:gz") as tar:
            entry = tarfile.TarInfo("package/package.json")
            entry.size = len(manifest := b'{"name":"demo","version":"1.0.0"}')
            tar.addfile(entry, io.BytesIO(manifest))
        version = json.loads(manifest) | {"dist": {"tarball": "https://registry.test/demo.tgz"}}
        listing = {"name": "demo", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
        self.pages["registry.test/demo"] = json.dumps(listing).encode()
        self.pages["registry.test/npm/latest"] = json.dumps(version).encode()
        self.pages["registry.test/demo.tgz"] = "https://tarballs.test/demo.tgz"
        self.pages["tarballs.test/demo.tgz"] = archive.getvalue()

    def _certify(self):
        certificate = self._world.cwd / "certificate.pem"
        make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -days 2 -config /dev/null"
        names = "subjectAltName=" + ",".join(f"DNS:{name}" for name in NAMES)
        files = ["-keyout", self._world.outside / "key.pem", "-out", certificate]
        subprocess.run([program("openssl"), *make.split(), "-addext", names, *files], check=True, capture_output=True)
        for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"):
            self._world.env[name] = str(certificate)
        return certificate

    def _answer_names(self, server):
        with contextlib.suppress(OSError):
            while True:
                query, client = server.recvfrom(512)
                labels, at = [], 12
                while query[at]:
                    labels.append(query[at + 1 : (at := at + 1 + query[at])].decode())
                self.looked_up.append(".".join(labels))
                found = labels[-1] == "test" and query[at + 2] == 1
                head = query[:2] + bytes([0x81, 0x80, 0, 1, 0, found, 0, 0, 0, 0]) + query[12 : at + 5]
                server.sendto(head + found * (b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + socket.inet_aton(ADDRESS)), client)


@contextlib.contextmanager
def online_world(level, **machine):
    """A World in the standard jail, and its `internet`."""
    with jailed_world(Machine(level, root=not os.geteuid(), **machine)) as world, contextlib.ExitStack() as stack:
        world.internet = Internet(world, stack)
        world.profile(reach="allowed")
        yield world
