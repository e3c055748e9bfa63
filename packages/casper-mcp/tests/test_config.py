import pytest

from casper_core.errors import Failure
from casper_mcp import translate
from casper_mcp.config import Server


@pytest.mark.parametrize(
    ("alias", "given", "cause"),
    [
        ("a__b", {"command": "x"}, "single underscores"),
        ("a", {}, "either `command` or `url`"),
        ("a", {"command": "x", "arg": []}, "`arg` means nothing"),
        ("a", {"command": "x", "env": {"PORT": 1}}, "`env` takes a table of text"),
        ("a", {"command": "x", "headers": {"a": "b"}}, "`headers` with `url`"),
        ("a", {"command": "x", "timeout_secs": 301}, "1 to 300"),
        ("a", {"command": "x", "needs": "all"}, "`needs` takes"),
        ("a", {"url": "ws://docs.example.org"}, "must start with http"),
    ],
)
def test_a_bad_configuration_names_its_cause(alias, given, cause):
    with pytest.raises(Failure, match=cause):
        Server(alias, given)


def test_a_list_of_tools_leaves_out_the_rest_and_an_empty_one_all():
    tools = [{"name": name, "inputSchema": {}} for name in ("x", "y", "z" * 70)]

    def names(**more):
        return [card["name"] for card in translate.cards(Server("a", {"command": "c", **more}), tools, True, False)]

    assert [len(name) for name in names()] == [9, 9, 40, len("mcp_a_resources")]
    assert names(tools=["x", "y"], excluded_tools=["y"]) == ["mcp__a__x"]
    assert names(tools={}) == []


def test_no_block_is_left_out_silently():
    content = [{"type": "audio", "data": "AAAA", "mimeType": "audio/wav"}, {"type": "resource_link", "uri": "a:b"}]
    said = translate.result({"content": content, "structuredContent": {"n": 1}})["said"]
    assert said == '(left out: 3 bytes of audio/wav)\n{"type": "resource_link", "uri": "a:b"}\n{"n": 1}'
