"""Settings lose their credentials, and nothing else."""

import random
import string
import tomllib

import pytest

from casper_jail.credentials import is_secret, without
from casper_jail.survey.redaction import Redaction, as_toml


@pytest.mark.parametrize(
    "value",
    [
        "ssh://git@host.test/a.git",
        "git+ssh://git@host.test:22/a@v1",
        "https://host.test:8443/@team/a",
        "https://[::1]/@team",
        "https://host.test/t/short/a?ref=main",
        "me@host.test",
        "!f() { curl -d token=$TOKEN; }; f",
        "-Xmx1g -Dkeystore=a",
    ],
)
def test_a_value_with_no_credential_is_unchanged(value):
    assert without(value) == value


@pytest.mark.parametrize(
    "name", ["PIP_KEYRING_PROVIDER", "signingkey", "init-author-name", "GIT_AUTHOR_NAME", "bypass"]
)
def test_a_name_that_only_resembles_a_secrets(name):
    assert not is_secret(name)


# The format, a file with `@@` for its secret, and what is left of it.
FILES = [
    ("lines", "//h.test/:_authToken=@@\nfund=false", "fund=false\n"),
    ("lines", "//h.test:81/a/:_password = \"@@\"\r\n; _auth=@@\r\nfund=false # was token @@\r\n", "fund=false\n"),
    ("lines", "[global]\nindex-url:https://me:@@@h.test/s", "[global]\nindex-url:https://h.test/s\n"),
    ("lines", "links =\n  https://@@@a.test\n  https://b.test/?token=@@&a=1",
     "links =\n  https://a.test\n  https://b.test/?token=&a=1\n"),
    ("lines", "GOPROXY=https://a:@@@a.test,https://b:@@@b.test|off", "GOPROXY=https://a.test,https://b.test|off\n"),
    ("lines", "a:\n  npmAuthToken: >\n    @@\n  b: 1", "a:\n  b: 1\n"),
    ("lines", "a: {npmAuthIdent: '@@', b: 1}", "a: { b: 1}\n"),
    ("lines", '"//h.test/:_authToken" "@@"\nregistry "https://h.test"', 'registry "https://h.test"\n'),
    ("lines", "channels:\n- https://h.test/t/@@/team", "channels:\n- https://h.test/team\n"),
    ("lines", "proxy=me:@@@h.test:80\nrepoPassword=a\\\n@@\nb=1", "proxy=h.test:80\nb=1\n"),
    ("lines", "_\0a\0u\0t\0h\0=@@", ""),
    ("toml", "a = { token = '''\n@@''', b = 1 }\n[patch.c]\njsonwebtoken.path = 'd'",
     '"a" = {"b" = 1}\n"patch" = {"c" = {"jsonwebtoken" = {"path" = "d"}}}\n'),
    ("toml", "[env]\nA_SECRET = { value = '@@', force = true }", '"env" = {}\n'),
    ("xml", "<a><!-- @@ --><password><![CDATA[<@@]]></password><url>https://@@@h.test</url></a>",
     "<a><url>https://h.test</url></a>"),
    ("xml", "<httpHeaders><property><value>@@</value></property></httpHeaders>", ""),
]  # fmt: skip


@pytest.mark.parametrize(("kind", "text", "left"), FILES)
def test_whatever_the_secret_the_same_is_left(kind, text, left):
    chance = random.Random(text)
    for _ in range(30):
        secret = "".join(chance.choices(string.ascii_letters + string.digits + "-_.%=+~", k=chance.randrange(12, 40)))
        redaction = Redaction(proxies=True)
        assert getattr(redaction, kind)(text.replace("@@", secret)) == left
        assert redaction.changed


def test_a_password_that_was_not_escaped():
    assert without("https://me:1a/b@c@h.test/simple") == "https://h.test/simple"


def test_broken_toml_stays_broken_and_keeps_no_token():
    redaction = Redaction(proxies=False)
    with pytest.raises(tomllib.TOMLDecodeError):
        tomllib.loads(redaction.toml("token = made-up"))
    assert redaction.changed


def test_toml_is_written_as_it_was_read():
    chance = random.Random(1)

    def value(depth):
        text = "".join(chance.choices('a."\\\n\t\x7fé😀 #', k=chance.randrange(6)))
        nested = [[value(depth - 1), value(depth - 1)], {text: value(depth - 1)}] if depth else []
        return chance.choice([text, chance.randrange(-9, 9), 1.5, True, *nested])

    for _ in range(100):
        table = {"a": value(3)}
        assert tomllib.loads(as_toml(table)) == table
