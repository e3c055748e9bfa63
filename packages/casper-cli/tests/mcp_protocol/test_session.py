import json
import time

import pytest

from casper_cli.mcp import questions, rpc
from casper_cli.mcp.lines import Oversized
from casper_cli.mcp.session import MAX_LISTENERS, Session

VERSION = "io.modelcontextprotocol/protocolVersion"
STATELESS = {VERSION: "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}}}
DONE = {"content": [], "isError": False}
ASK = {"ask": {"question": "Go?", "options": [{"id": "y", "label": "Yes"}]}}


class Client:
    def __init__(self):
        self.sent, self.started, self.stopped = [], [], []
        self.session = Session(self.hear, self.started.append, self.stopped.append, "Use them.")

    def hear(self, message):
        self.sent.append(json.loads(rpc.encode(message).decode()))

    def send(self, message):
        """What the server says at once."""
        self.sent.clear()
        self.session.receive(message if isinstance(message, (bytes, Oversized)) else json.dumps(message).encode())
        return self.sent


@pytest.fixture
def client():
    return Client()


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def cancel(id):
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}


@pytest.mark.parametrize("version", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
def test_a_known_version_is_echoed(client, version):
    assert client.send(request(1, "initialize", protocolVersion=version))[0]["result"]["protocolVersion"] == version


@pytest.mark.parametrize("version", ["2026-07-28", "1999", None, []])
def test_any_other_handshake_gets_the_last_that_has_one(client, version):
    (reply,) = client.send(request(1, "initialize", protocolVersion=version))
    assert reply["result"]["protocolVersion"] == "2025-11-25"


def test_an_unknown_version_names_the_known_ones(client):
    discovered = client.send(request(1, "server/discover", _meta=STATELESS))[0]["result"]
    error = client.send(request(2, "tools/list", _meta={VERSION: "2099-01-01"}))[0]["error"]
    assert (discovered["resultType"], discovered["ttlMs"], discovered["cacheScope"]) == ("complete", 0, "private")
    assert error["code"] == -32022
    assert error["data"] == {"supported": discovered["supportedVersions"], "requested": "2099-01-01"}


@pytest.mark.parametrize(
    ("message", "code", "id"),
    [
        (b'{"jsonrpc":"2.0","id":1,"method"', -32700, None),
        (b'{"jsonrpc":"2.0","id":NaN,"method":"ping"}', -32700, None),
        (b'{"jsonrpc":"2.0","id":' + b"9" * 5000 + b',"method":"ping"}', -32700, None),
        (b'{"jsonrpc":"2.0","id":4,"method":"ping","params":' + b"[" * 70 + b"]" * 70 + b"}", -32600, 4),
        (None, -32600, None),
        ([], -32600, None),
        ([request(1, "ping")] * 101, -32600, None),
        ({"id": 1, "method": "ping"}, -32600, 1),
        ({"jsonrpc": "2.0", "id": 1}, -32600, 1),
        (request(1, 7), -32600, 1),
        *((request(id, "ping"), -32600, None) for id in (None, True, 1.5, [1])),
        (request("\ud800", "\ud800"), -32601, "\ud800"),
        (request(0, "ping") | {"params": []}, -32602, 0),
        (request("", "ping", _meta=1), -32602, ""),
        (request(1, "ping", _meta={VERSION: {}}), -32602, 1),
        (request(1, "tools/list", cursor="next"), -32602, 1),
        (request(1, "tools/call"), -32602, 1),
        (request(1, "tools/call", name="a", arguments="{}"), -32602, 1),
        (
            request(1, "tools/call", name="a", _meta=STATELESS, requestState="{", inputResponses={"answer": 1}),
            -32602,
            1,
        ),
    ],
)
def test_a_bad_message_gets_one_error(client, message, code, id):
    assert [(reply["error"]["code"], reply["id"]) for reply in client.send(message)] == [(code, id)]
    assert not client.started


@pytest.mark.parametrize(
    ("ends", "id"),
    [
        (b'{"jsonrpc": "2.0", "id": 12, "method": "x", "params": {"id": 5, "a": "xx"}}', 12),
        (b'{"method":"x","params":{"id":5,"a":"xx"},"jsonrpc":"2.0","id":"a-1"}\r', "a-1"),
        (b'{"method":"x","params":{"a":"xx","id":5}}', None),
    ],
)
def test_an_oversized_message_is_refused_by_its_own_id(client, ends, id):
    assert client.send(Oversized(ends, 1 << 20))[0]["id"] == id


def test_notifications_and_stray_replies_get_nothing(client):
    unknown = {"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "a"}}
    for message in (unknown, cancel(1), cancel({}), cancel(1) | {"params": 1}, {"id": [], "result": {}}, [unknown]):
        assert client.send(message) == []
    assert not client.started


def test_a_batch_is_answered_when_its_last_call_ends(client):
    assert client.send([request(id, "tools/call", name="a") for id in (1, 2)] + [request(3, "ping")]) == []
    client.session.finish(client.started[0], DONE)
    assert client.sent == []
    assert [[reply["id"] for reply in batch] for batch in client.send(cancel(2))] == [[3, 1]]


def test_waiting_requests_are_bounded(client):
    big = request(1, "tools/call", name="a", arguments={"text": "x" * (50 << 20)})
    assert client.send(big) == client.send(big) == []
    assert client.send(big)[0]["error"]["code"] == -32603
    client.session.finish(client.started[0], DONE)
    assert client.send(big) == []


def test_cancelling_a_call_withdraws_its_question(client):
    client.send(request(0, "initialize", capabilities={"elicitation": {}}))
    client.send(request(1, "tools/call", name="a"))
    client.session.finish(client.started.pop(), ASK)
    asked = client.sent[0]["id"]
    assert client.send(cancel(1)) == [cancel(asked)]
    assert (
        client.send({"jsonrpc": "2.0", "id": asked, "result": {"action": "accept", "content": {"answer": "y"}}}) == []
    )
    assert not client.started


def test_a_client_that_fails_to_ask(client):
    client.send(request(0, "initialize", capabilities={"elicitation": {"form": {}}}))
    client.send(request(1, "tools/call", name="a"))
    client.session.finish(client.started.pop(), ASK)
    (reply,) = client.send({"jsonrpc": "2.0", "id": client.sent[0]["id"], "error": {"code": 1, "message": "no tty"}})
    assert reply["result"]["isError"]
    assert "no tty" in reply["result"]["content"][0]["text"]


def test_a_client_with_only_url_elicitation_is_not_asked(client):
    client.send(request(0, "initialize", capabilities={"elicitation": {"url": {}}}))
    client.send(request(1, "tools/call", name="a"))
    client.session.finish(client.started.pop(), ASK)
    assert client.sent[0]["result"]["isError"]


def test_a_question_without_options_takes_any_text(client):
    client.send(request(1, "tools/call", name="a", _meta=STATELESS))
    client.session.finish(client.started.pop(), {"ask": {"question": "Name?", "options": []}})
    state = client.sent[0]["result"]["requestState"]
    answers = {"answer": {"action": "accept", "content": {"answer": "anything"}}}
    client.send(request(2, "tools/call", name="a", _meta=STATELESS, requestState=state, inputResponses=answers))
    assert client.started[0].answered == "anything"


def test_a_request_state_works_once_for_a_while_and_only_in_its_own_call(client, monkeypatch):
    def asked():
        client.send(request(1, "tools/call", name="a", arguments={"x": 1, "y": 2.0}, _meta=STATELESS))
        client.session.finish(client.started.pop(), ASK)
        return client.sent[0]["result"]["requestState"]

    def is_taken(state, name="a", x=1):
        answer = {"requestState": state, "inputResponses": {"answer": {"action": "accept", "content": {"answer": "y"}}}}
        sent = client.send(request(2, "tools/call", name=name, arguments={"y": 2, "x": x}, _meta=STATELESS, **answer))
        assert [reply["error"]["code"] for reply in sent] == ([] if client.started or state is None else [-32602])
        return bool(client.started) and client.started.pop().answered == "y"

    state = asked()
    assert not any(map(is_taken, (None, state[:-1], '[1,["y"]]', [state])))
    assert not is_taken(state, name="b") and not is_taken(state, x=2)
    assert is_taken(state) and not is_taken(state)
    state, later = asked(), time.time() + questions.STATE_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert not is_taken(state)
    monkeypatch.setattr(questions, "MAX_OPEN", 2)
    assert [*map(is_taken, [asked() for _ in range(3)])] == [False, True, True]


def test_a_stateless_client_hears_only_what_it_subscribed_to(client):
    for id, wanted in enumerate(({"toolsListChanged": True}, {"promptsListChanged": True}, {"toolsListChanged": True})):
        client.send(request(id, "subscriptions/listen", _meta=STATELESS, notifications=wanted))
    client.send(cancel(0))
    client.session.tools_changed()
    assert [message["params"]["_meta"] for message in client.sent] == [{"io.modelcontextprotocol/subscriptionId": 2}]
    for id in range(MAX_LISTENERS - 2):
        assert "error" not in client.send(request(id, "subscriptions/listen"))[0]
    assert "error" in client.send(request("one more", "subscriptions/listen"))[0]
