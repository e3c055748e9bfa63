"""hexe and oslo, against socket servers that speak their protocol, and session."""

import json
import os
import socket
import struct
import threading
import time

import pytest

from support.magi import Magi

HEXE, OSLO = "hexe/api@main.sock", "onix/oslo/1.sock"


def framed(reply):
    body = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
    return struct.pack(">I", len(body)) + body


def told(value):
    return framed({"ok": True, "n": 1, "result": [value]})


class Server:
    """Reads one request, sends `pieces` with a pause after each, and hangs up."""

    def __init__(self, path, pieces, pause):
        self.path, self.requests = path, []
        self._stop = threading.Event()
        path.parent.mkdir(parents=True, exist_ok=True)
        self._listener = socket.create_server(str(path), family=socket.AF_UNIX)
        self._thread = threading.Thread(target=self._serve, args=(pieces, pause))
        self._thread.start()

    def _serve(self, pieces, pause):
        try:
            with self._listener.accept()[0] as peer, peer.makefile("rb") as reader:
                (length,) = struct.unpack(">I", reader.read(4))
                self.requests.append(json.loads(reader.read(length)))
                for piece in pieces:
                    peer.sendall(piece)
                    self._stop.wait(pause)
        except OSError:
            pass  # nobody came, or casper stopped listening

    def stop(self):
        """Leaves the socket's file behind, as a crash does."""
        if not self._stop.is_set():
            self._stop.set()
            self._listener.shutdown(socket.SHUT_RDWR)
            self._thread.join()
            self._listener.close()


@pytest.fixture
def serve(casper):
    servers = []

    def start(name, *pieces, pause=0, age=0):
        servers.append(Server(casper.runtime / name, pieces, pause))
        os.utime(servers[-1].path, (time.time() - age,) * 2)
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.mark.parametrize(
    ("tool", "args", "sent"),
    [
        ("hexe", {}, {"call": "panes", "args": []}),
        ("hexe", {"what": "tabs"}, {"call": "tabs", "args": []}),
        ("oslo", {}, {"call": "verbs", "args": []}),
        ("oslo", {"what": "cwd", "name": "unused"}, {"call": "cwd", "args": []}),
        ("oslo", {"what": "env.get", "name": 'a"é'}, {"call": "env.get", "args": ['a"é']}),
        ("oslo", {"what": "macros.get", "name": "m"}, {"call": "macros.get", "args": ["m"]}),
    ],
)
def test_the_request(casper, serve, tool, args, sent):
    server = serve(HEXE if tool == "hexe" else OSLO, told("yes"))
    result = Magi(casper).call(tool, args)
    assert result["said"] == '"yes"' and not result.get("failed")
    assert server.requests == [sent]


@pytest.mark.parametrize("value", [[{"id": 1, "tags": [], "env": {}, "up": None}], [None, 1.5, "é"], [], None, False])
@pytest.mark.parametrize("older", [False, True])
def test_both_shapes_of_reply_come_back_as_they_were(casper, serve, value, older):
    serve(HEXE, framed({"ok": True, "result": value}) if older else told(value))
    assert json.loads(casper.said("hexe")) == value


def test_a_reply_of_no_values(casper, serve):
    serve(OSLO, framed({"ok": True, "n": 0, "result": []}))
    assert casper.said("oslo", what="env.get", name="UNSET") == "null"


def test_a_reply_in_pieces(casper, serve):
    serve(HEXE, *(bytes([byte]) for byte in told("é")), pause=0.005)
    assert json.loads(casper.said("hexe")) == "é"


def test_a_reply_of_the_largest_size(casper, serve):
    serve(HEXE, framed(b'{"ok":true,"result":7}'.ljust(4 << 20)))
    assert casper.said("hexe") == "7"


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (framed({"ok": False, "error": "not today"}), "hexe refused panes: not today"),
        (struct.pack(">I", (4 << 20) + 1), "the limit is 4 MiB"),
        (told("cut short")[:-3], "closed the connection"),
        (framed(b"<html>"), "not a JSON object"),
        (framed([1]), "not a JSON object"),
    ],
)
def test_a_bad_reply_is_a_failure(casper, serve, reply, why):
    serve(HEXE, reply)
    assert why in casper.failure("hexe")


def test_silence_times_out(casper, serve):
    serve(HEXE, b"", pause=100)
    assert "hexe did not answer: timed out after 5 s" in casper.failure("hexe")


def test_the_newest_live_socket_answers(casper, serve):
    serve("hexe/api@a.sock", told("older"), age=30)
    serve("hexe/api@b.sock", told("newer"), age=20)
    serve("hexe/api@stale.sock", age=10).stop()
    serve("hexe/other.sock", told("not the API"))
    assert casper.said("hexe") == '"newer"'


@pytest.mark.parametrize(("tool", "name"), [("hexe", HEXE), ("oslo", OSLO)])
def test_not_running_is_no_failure(casper, serve, tool, name):
    assert casper.said(tool) == f"{tool} is not running."
    serve(name).stop()
    assert casper.said(tool) == f"{tool} is not running."


@pytest.mark.parametrize(("tool", "name", "variable"), [("hexe", HEXE, "HEXE_API_SOCKET"), ("oslo", OSLO, "OSLO_SOCK")])
def test_a_socket_named_in_the_environment_is_the_only_one_asked(casper, serve, tool, name, variable):
    serve(name, told("found"))
    named = serve("named", told("named"))
    casper.env[variable] = str(named.path)
    assert casper.said(tool) == '"named"'
    named.stop()
    assert "not running" in casper.said(tool)
    casper.env[variable] = ""
    assert casper.said(tool) == '"found"'


def test_an_instance_has_its_own_directory(casper, serve):
    serve("hexe/work/api@1.sock", told("work"), age=10)
    serve(HEXE, told("default"))
    casper.env["HEXE_INSTANCE"] = "work"
    assert casper.said("hexe") == '"work"'


@pytest.mark.parametrize(
    "environment",
    [
        {"TOKEN": "secret", "A": "secret"},
        ["TOKEN=secret=1", "A=secret"],
        [{"name": "TOKEN", "value": "secret"}, ["A", "secret"]],
    ],
)
def test_env_all_says_names_only(casper, serve, environment):
    serve(OSLO, told(environment))
    assert json.loads(casper.said("oslo", what="env.all")) == ["A", "TOKEN"]


def test_only_reading_is_allowed(casper, serve):
    servers = serve(HEXE, told(1)), serve(OSLO, told(1))
    assert "panes" in casper.failure("hexe", what="kill")
    assert "env.get" in casper.failure("oslo", what="env.set", name="A")
    assert "`name`" in casper.failure("oslo", what="env.get")
    assert [server.requests for server in servers] == [[], []]
    assert [casper.tools()[tool]["needs"] for tool in ("hexe", "oslo")] == ["run", "run"]


def test_a_jail_is_not_mistaken_for_not_running(casper, serve):
    server = serve(HEXE, told(1))
    casper.env["CASPER_JAIL"] = "1"
    assert "CASPER_JAIL=0" in casper.failure("hexe")
    casper.env |= {"HEXE_API_SOCKET": str(server.path), "MAGI_TOOLS_CONFIGURE": ""}
    assert "magi.isolation = false" in casper.failure("hexe")
    assert not server.requests


SESSION, MODEL = {"id": "s1", "cwd": "/proj"}, {"name": "big", "context_window": 200000}


def test_session_draws_what_it_is_told_and_tells_the_model(casper):
    def look(surface):
        assert surface.rows[:4] == [
            "session   s1 in /proj",
            "model     big, context window 200000",
            "memories  tabs␊not spaces",
            '          {"score":1}',
        ]
        surface.tick()
        surface.press("enter", state="up")
        assert surface.asked == [("session", None), ("model", None), ("memories", {"query": "style", "limit": 8})]
        surface.press("x")

    magi = Magi(casper, session=SESSION, model=MODEL, memories=[{"text": "tabs\nnot spaces"}, {"score": 1}])
    assert casper.call("session")["shown"]["rows"] == 12
    assert magi.call("session", {"query": "style"}, use=look)["said"] == (
        'session: s1 in /proj\nmodel: big, context window 200000\nmemories: tabs\nnot spaces\nmemories: {"score":1}'
    )


def test_session_dims_refusals(casper):
    with Magi(casper, session=SESSION, memories=[]).open("session", rows=12) as surface:
        assert [{span["role"] for span in line} == {"dim"} for line in surface.lines[:3]] == [False, True, False]
        surface.press("esc")
    assert surface.answered == "session: s1 in /proj\nmodel: refused: no model here\nmemories: none"


def test_session_says_what_does_not_fit(casper):
    with Magi(casper, session=SESSION, model=MODEL, memories=["m" * 99] * 8).open("session", rows=0) as surface:
        surface.resize(1, 1)
        surface.resize(4, 30)
        assert surface.rows[2:] == ["memories  " + "m" * 19 + "…", "7 more · any key closes"]
        surface.press("q")
    assert surface.answered.count("m" * 99) == 8
