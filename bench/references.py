"""`references` on Django, against the least that a client of ty could do."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.measure import Bench, Row, django, medians

# It opens the files that have the word, as a client must for most servers, and prints only how many references it got.
BARE_CLIENT = r"""
import json, os, re, subprocess, sys
ty, path, word = sys.argv[1:]
server = subprocess.Popen([ty, "server"], stdin=-1, stdout=-1, stderr=-3)

def send(method, params, **id):
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **id}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    server.stdin.flush()
    while id:
        length = int(server.stdout.readline().split()[1])
        if "result" in (message := json.loads(server.stdout.read(length + 2))):
            return message["result"]

def uri(name):
    return "file://" + os.path.abspath(name)

send("initialize", {"rootUri": uri("."), "capabilities": {"textDocument": {"diagnostic": {}}}}, id=1)
send("initialized", {})
for name in subprocess.check_output(["rg", "-lw", "-g", "*.py", word, "."], text=True).splitlines():
    document = {"uri": uri(name), "languageId": "python", "version": 1, "text": open(name).read()}
    send("textDocument/didOpen", {"textDocument": document})
before = re.split(rf"(?m)(?<=^class ){word}\b", open(path).read())[0]
place = {"textDocument": {"uri": uri(path)}, "position": {"line": before.count("\n"), "character": 6}}
print(len(send("textDocument/references", place | {"context": {"includeDeclaration": True}}, id=2)) - 1)
server.kill()
server.wait()
"""


def rows(bench: Bench) -> Iterator[Row]:
    shutil.copytree(django(), bench.cwd, dirs_exist_ok=True, symlinks=True)
    ty = str(Path(sys.executable).with_name("ty"))
    for name, path in (
        ("Paginator", "django/core/paginator.py"),
        ("ImproperlyConfigured", "django/core/exceptions.py"),
        ("Model", "django/db/models/base.py"),
    ):
        ours = bench.call("references", {"symbol": name, "path": path})
        bare = bench.command([sys.executable, "-c", BARE_CLIENT, ty, path, name])
        if f": {(uses := int(bare()))} uses in ".encode() not in ours():
            raise RuntimeError(f"casper does not find the {uses} uses of {name}")
        taken, least = medians(ours, bare, runs=7)
        yield Row(f"`references` on Django, {uses:,} uses", taken / least, "x a bare client of ty", 1.5)
