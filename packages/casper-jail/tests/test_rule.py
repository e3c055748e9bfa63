"""The rule as a function. Nothing here connects to an address or looks up a name."""

import random
import socket
import time

import pytest

from casper_jail import Policy
from casper_jail.network import addresses, hosts, indexes, managers, sources, upstream
from casper_jail.network.hosts import Entry, canonical, entry
from casper_jail.network.managers import Source
from casper_jail.network.rule import Refused, Rule

PUBLIC, OWN = "93.184.216.34", "93.184.216.99"
NOT_PUBLIC = [
    "127.0.0.1", "127.9.9.9", "0.0.0.0", "0.1.2.3", "::1", "::", "169.254.169.254", "fe80::1", "10.1.2.3", "172.16.0.1",
    "192.168.1.1", "100.100.100.200", "192.0.0.192", "fd00:ec2::254", "fec0::1", "224.0.0.1", "ff02::1", "ff0e::1",
    "255.255.255.255", "::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:7f00:1::", OWN,
]  # fmt: skip


@pytest.fixture(autouse=True)
def network(monkeypatch):
    """`answers` are given to look-ups, one each; `dialled` is what would have been connected to."""

    class Network:
        def __init__(self):
            self.answers, self.dialled = [], []

    def connect(place, timeout):
        made.dialled.append(place)
        raise ConnectionRefusedError

    made = Network()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(0, (each, 0)) for each in made.answers.pop(0)])
    monkeypatch.setattr(socket, "create_connection", connect)
    monkeypatch.setattr(addresses, "own", lambda: {OWN})
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    return made


def allowing(*entries):
    return Rule("allowed", map(entry, entries))


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        (" Docs.Example.ORG. ", "docs.example.org"),
        ("*.example.org:8443", "*.example.org:8443"),
        ("https://me:secret@example.org:8443/a@b?c", "example.org:8443"),
        ("postgres://localhost:5432/db", "localhost:5432"),
        ("bücher.example", "xn--bcher-kva.example"),
        ("::1", "[::1]"),
        ("[0:0::1]:80", "[::1]:80"),
    ],
)
def test_an_entry_has_one_spelling(written, kept):
    assert str(entry(written)) == kept == str(entry(kept))


@pytest.mark.parametrize(
    "written", ["", "*", "*.", "a.*.org", "*.1.2.3.4", "a:0", "a:65536", "a:", "a b", "a\0b", "a..b", "10.0.0.0/8",
                "1.2.3.4.5", "fe80::1%lo", "ssh://host", "a\nb"],
)  # fmt: skip
def test_a_bad_entry_is_refused_with_an_example(written):
    with pytest.raises(ValueError, match="localhost:5432"):
        entry(written)


def test_any_text_is_refused_or_is_canonical_for_good():
    chance = random.Random(1)
    pieces = [
        "0",
        "1",
        "0x",
        "7f",
        "127",
        ".",
        ".",
        ":",
        "::",
        "[",
        "]",
        "ffff",
        "a",
        "É",
        "。",
        "１",
        "%",
        " ",
        "-",
        "*",
    ]
    for _ in range(5000):
        try:
            host = canonical("".join(chance.choices(pieces, k=chance.randint(1, 7))))
        except ValueError:
            continue
        assert host.isascii() and canonical(host) == host
        if hosts.is_address(host):
            addresses.kind(host, ())


@pytest.mark.parametrize(
    "spelling", ["2130706433", "0x7f000001", "0177.0.0.1", "127.1", "127.0.0.1.", "[::ffff:7f00:1]", "１２７。0。0。1"]
)
def test_another_spelling_of_an_address_is_that_address(spelling, network):
    with pytest.raises(Refused) as refusal:
        Rule("public").dial(spelling, 5432)
    assert (refusal.value.grant, network.dialled) == ("localhost:5432", [])


def test_hosts_wildcards_and_ports():
    rule = allowing("a.org", "*.b.org", "c.org:22", "localhost:5432", "127.0.0.1:6379")
    for place in ["a.org:80", "a.org:443", "x.b.org:443", "y.x.b.org:80", "c.org:22", "[::1]:5432", "localhost:6379"]:
        rule.admit(*hosts.split(place))
    for place in [
        "a.org:22",
        "x.a.org:80",
        "b.org:80",
        "xb.org:80",
        "x.b.org:22",
        "c.org:443",
        "localhost:80",
        "127.0.0.2:5432",
    ]:
        with pytest.raises(Refused, match="is not allowed"):
            rule.dial(*hosts.split(place))
    assert rule.usable("localhost", 6379, hosts.LOOPBACKS) == ["127.0.0.1"]


@pytest.mark.parametrize("address", [canonical(address) for address in NOT_PUBLIC])
def test_an_address_that_is_not_public_must_be_named_or_belong_to_a_host_that_is(address):
    for rule in (allowing("*.a.org"), Rule("public"), Rule("allowed", (), lambda: [Entry("x.a.org", trusted=False)])):
        with pytest.raises(Refused) as refusal:
            rule.usable("x.a.org", 443, [address])
        assert refusal.value.grant == "x.a.org"
        assert rule.usable("x.a.org", 443, [address, PUBLIC, "2606:2800::1"]) == [PUBLIC, "2606:2800::1"]
    for rule in (allowing("*.a.org", "x.a.org"), allowing("*.a.org", address), Rule(True)):
        assert rule.usable("x.a.org", 443, [address]) == [address]


def test_a_source_beneath_a_wildcard_is_still_the_users_own():
    assert Rule("allowed", [entry("*.a.org")], lambda: [entry("x.a.org")]).usable("x.a.org", 443, ["10.0.0.1"])


def test_a_name_is_looked_up_once_and_the_address_that_was_checked_is_dialled(network):
    network.answers = [["10.0.0.1", PUBLIC], ["127.0.0.1"]]
    with pytest.raises(ConnectionRefusedError):
        allowing("*.a.org").dial("x.a.org", 443)
    assert (network.dialled, network.answers) == ([(PUBLIC, 443)], [["127.0.0.1"]])


def test_offline_nothing_is_allowed_and_no_manager_is_asked():
    with pytest.raises(Refused, match=r"a\.org cannot be reached") as refusal:
        Rule(False, [entry("a.org")], pytest.fail).dial("a.org", 443)
    assert not refusal.value.grant


def test_the_users_proxy_its_exceptions_and_a_private_name_behind_it(monkeypatch, network):
    monkeypatch.setenv("HTTPS_PROXY", "me:secret@proxy.test:3128")
    monkeypatch.setenv("no_proxy", ".a.org, b.org:8443,10.0.0.0/8")
    direct = [("a.org", 443), ("x.a.org", 443), ("b.org", 8443), ("10.1.1.1", 443), ("localhost", 443)]
    assert not any(upstream.proxy_for("https", *place) for place in direct)
    assert all(upstream.proxy_for("https", host, 443) for host in ("xa.org", "b.org", "11.1.1.1"))
    network.answers = [["10.0.0.1"]]
    with pytest.raises(Refused):
        allowing("*.c.org").dial("x.c.org", 443)
    for url in ("socks5://me:secret@proxy.test", "http://me:secret/@proxy.test"):
        monkeypatch.setenv("HTTPS_PROXY", url)
        with pytest.raises(OSError, match="http://") as error:
            allowing("c.org").dial("c.org", 443)
        assert "secret" not in str(error.value)
    assert not network.dialled


@pytest.mark.parametrize(
    ("index", "files", "allowed"),
    [
        (PUBLIC, "93.184.216.35", True),
        (PUBLIC, "10.0.0.1", False),
        ("10.0.0.2", "10.0.0.1", True),
        ("10.0.0.2", "127.0.0.1", False),
        ("127.0.0.1", "169.254.169.254", False),
    ],
)
def test_an_index_cannot_keep_its_files_nearer_than_it_is(index, files, allowed):
    found = indexes._Index(Source(f"http://{index}/simple", "pip"), None)
    found._note(entry(files))
    assert (files in map(str, found.found)) == allowed


@pytest.mark.parametrize("answered", [True, False])
def test_an_answer_that_is_not_complete_is_soon_asked_for_again(answered, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    answers = [[Source("https://b.org", "go")], [Source("https://a.org", "go")]]
    monkeypatch.setattr(managers, "ask", lambda policy: (answers.pop(), answered))
    policy, later = Policy(tmp_path / "project"), time.time() + 120
    assert list(map(str, sources.known(policy))) == ["a.org"]
    monkeypatch.setattr(time, "time", lambda: later)
    assert list(map(str, sources.known(policy))) == (["a.org"] if answered else ["b.org", "a.org"])
