"""Core by itself, as a program that embeds it would use it."""

import pytest

from casper_core.caller import Caller
from casper_core.errors import Refusal
from casper_core.runner import Runner
from casper_core.settings import Settings
from casper_core.tools.distribution import Distribution


@pytest.fixture
def runner(tmp_path, monkeypatch):
    (tmp_path / "extra").mkdir()
    (tmp_path / "extra/__init__.py").write_text(
        "def scale(call, value: int, *, by: list[int] | None = None):\n"
        "    return [value * factor * call.settings.values['gain'] for factor in by or [1]], 'second'\n"
    )
    (tmp_path / "extra/extra.lua").write_text('casper.tool("t", {}) casper.tool("own", {})')
    (tmp_path / "tools.lua").write_text(
        'casper.tool("t", { parameters = { properties = { lua = {} } }, run = function(a) return load(a.lua)() end })'
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("CASPER_CONFIGURE", '{"gain": 10}')
    (tmp_path / "extra/manifest.py").write_text(
        "from casper_core.manifest import Manifest, Primitive\n"
        "from casper_core.settings import Setting, count\n"
        "primitives = {'extra.scale': Primitive('extra:scale'), 'absent.thing': Primitive('a:b', needs='absent')}\n"
        "lua = __file__.replace('manifest.py', 'extra.lua')\n"
        "MANIFEST = Manifest(primitives, settings=[Setting('gain', 'number', '', count)], declarations=[lua])\n"
    )
    distribution, caller = Distribution(str(tmp_path / "tools.lua"), ["extra", "not_installed"]), Caller.current()
    return Runner(distribution, Settings.read(caller, distribution.settings), caller, str(tmp_path))


def test_an_optional_package_brings_primitives_settings_and_declarations(runner):
    assert [card["name"] for card in runner.cards()] == ["own", "t"]
    lua = "return casper.json.encode({ casper.absent == nil, casper.extra.scale(2.0, { by = { 1, 2 } }) })"
    assert runner.run("t", {"lua": lua}) == {"said": '[true,[20,40],"second"]'}
    with pytest.raises(Refusal, match="no such tool: u"):
        runner.run("u", {})


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ("", "`value` takes a whole number, not nil"),
        ("print", "`value` takes a whole number, not a function"),
        ("1, { bye = 1 }", "there is no option `bye`; there are by"),
        ("1, { by = 'x' }", "`by` takes a list, not text"),
    ],
)
def test_a_primitives_signature_is_checked(runner, arguments, why):
    result = runner.run("t", {"lua": f"casper.extra.scale({arguments})"})
    assert result["failed"] and result["said"].endswith(f"casper.extra.scale: {why}")


def test_a_table_that_repeats_itself_cannot_take_for_ever_to_copy(runner):
    lua = "local t = { ('x'):rep(1e6) } for i = 1, 50 do t = { t, t } end return { said = 'ok', shown = { lines = t } }"
    assert runner.run("t", {"lua": lua})["shown"]["lines"] == [
        [{"role": "muted", "text": "not shown: a table is too large"}]
    ]
