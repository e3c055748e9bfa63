import copy

import pytest

from casper_cli.mcp.portable import Mended

TEXT = {"type": "string"}


def holding(**properties):
    return {"type": "object", "properties": properties}


@pytest.mark.parametrize(
    ("declared", "listed"),
    [
        ({"type": "Int"}, {"type": "integer"}),
        ({"type": ["str", "null"]}, {"type": ["string", "null"]}),
        ({"enum": ["a", "b"]}, {"type": "string", "enum": ["a", "b"]}),
        ({"items": TEXT}, {"type": "array", "items": TEXT}),
        ({"properties": {"a": TEXT}}, holding(a=TEXT)),
        ({"anyOf": [{"type": "bool"}, TEXT]}, {"anyOf": [{"type": "boolean"}, TEXT]}),
        (
            holding(a=TEXT | {"required": True}, b=TEXT | {"required": False}),
            holding(a=TEXT, b=TEXT) | {"required": ["a"]},
        ),
    ],
)
def test_what_has_one_meaning_is_mended_at_any_depth(declared, listed):
    schema = holding(rows={"type": "array", "items": holding(cell=declared)})
    before = copy.deepcopy(schema)
    mended = Mended(schema)
    assert mended.schema == holding(rows={"type": "array", "items": holding(cell=listed)})
    assert "`rows[].cell" in mended.mends[0] and not mended.flaws
    assert schema == before


@pytest.mark.parametrize(
    "declared",
    [{}, {"enum": [1, "a"]}, {"type": "list"}, {"type": ["array", "null"]}, holding() | {"required": ["lost"]}],
)
def test_what_is_not_said_becomes_any_value_and_needs_no_more_mending(declared):
    mended = Mended(holding(x=declared))
    assert "any value" in mended.mends[-1] and not mended.flaws
    again = Mended(mended.schema)
    assert (again.schema, again.mends) == (mended.schema, [])


@pytest.mark.parametrize("declared", [{"type": "colour"}, {"type": []}, {"enum": []}, holding(**{"a b": TEXT})])
def test_what_cannot_be_mended_is_a_flaw(declared):
    assert Mended(holding(x=declared)).flaws
