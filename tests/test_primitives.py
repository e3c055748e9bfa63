"""Every primitive in the table is described in lua/types, and its annotations check what Lua passes it."""

import inspect
import re
import types

import pytest

from casper_cli.wiring import DISTRIBUTION
from casper_core.lua.primitives import Misuse, invoke
from casper_core.lua.values import OPAQUE
from casper_core.manifest import resolve
from support.world import REPOSITORY

TYPES = "\n".join(file.read_text() for file in sorted((REPOSITORY / "lua/types").glob("*.lua")))
# The arguments that take any value on purpose.
UNCHECKED = {
    ("json.decode", "text"),  # answers `nil, why` for anything but text
    ("json.decode", "options"),  # `decode(text:gsub(…))` passes a count here
    ("json.encode", "value"),
    ("knows", "args"),  # the harness's to judge
}
# For each type of lua/types, a value of it and one that is not.
SAMPLES = {"string": ("text", True), "integer": (2, 2.5), "number": (2.5, "text"), "boolean": (True, 1)}

each_primitive = pytest.mark.parametrize("name", sorted(DISTRIBUTION.primitives))


def parameters(name):
    """A primitive's positional parameters after `call`, and its options."""
    found = inspect.signature(resolve(DISTRIBUTION.primitives[name].target)).parameters.values()
    assert all(one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY) for one in found)
    positional = [one.name for one in found if one.kind == one.POSITIONAL_OR_KEYWORD and one.name != "call"]
    return positional, [one.name for one in found if one.kind == one.KEYWORD_ONLY]


def fields(kind):
    """The fields of `{a?: integer}` or of a class in lua/types, each with its type."""
    if kind.startswith("{"):
        return dict(re.findall(r"(\w+)\??: ([^,}\s]+)", kind))
    found = re.search(rf"^---@class {re.escape(kind.split('|')[-1])}(?:: (.*))?\n((?:---.*\n)*)", TYPES, re.M)
    assert found, f"{kind} is not a class in lua/types"
    inherited = {
        key: value for parent in re.findall(r"[\w.]+", found[1] or "") for key, value in fields(parent).items()
    }
    return inherited | dict(re.findall(r"@field (\w+)\?? (\S+)", found[2]))


def described(name):
    """The type that lua/types gives to each parameter and option of a primitive."""
    found = re.search(rf"((?:^---.*\n)+)function casper\.{re.escape(name)}\((.*)\) end", TYPES, re.M)
    assert found, f"casper.{name} is not in lua/types"
    listed = dict(re.findall(r"@param (\w+)\?? (\{.*?\}|\S+)", found[1]))
    assert list(listed) == re.findall(r"\w+", found[2])
    positional, options = parameters(name)
    kinds = list(listed.values())
    assert len(kinds) == len(positional) + bool(options)
    return dict(zip(positional, kinds, strict=False)) | (fields(kinds[-1]) if options else {})


def check(name, parameter, value):
    """Pass one value through a primitive's checks, to a function with its annotation for it and no effect."""
    function = resolve(DISTRIBUTION.primitives[name].target)
    assert isinstance(function, types.FunctionType)

    def receive(value):
        return value

    receive.__annotations__ = {"value": function.__annotations__[parameter]}
    return invoke(receive, None, [value])


@each_primitive
def test_lua_types_has_its_parameters_and_options_and_no_others(name):
    positional, options = parameters(name)
    assert sorted(described(name)) == sorted(positional + options)


@each_primitive
def test_its_annotations_refuse_a_wrong_value(name):
    for parameter, kind in described(name).items():
        if (name, parameter) in UNCHECKED:
            assert check(name, parameter, OPAQUE) is OPAQUE
            continue
        with pytest.raises(Misuse, match="not a function"):
            check(name, parameter, OPAQUE)
        if sample := SAMPLES.get(kind.removesuffix("?")):
            assert check(name, parameter, sample[0]) in (sample[0], str(sample[0]).encode())
            with pytest.raises(Misuse):
                check(name, parameter, sample[1])


def test_every_optional_package_is_walked():
    assert all(DISTRIBUTION.packages.values())


@pytest.mark.parametrize("annotation", ["Path", "Any", "Options | None", "list[Edit]", "Sequence[str]"])
def test_an_annotation_that_cannot_be_checked_is_an_error(annotation):
    def primitive(value): ...

    primitive.__annotations__ = {"value": annotation}
    with pytest.raises(TypeError, match="cannot be checked"):
        invoke(primitive, None, [["item"]])


@each_primitive
def test_the_items_of_its_lists_can_be_checked(name):
    for parameter in described(name):
        try:
            assert check(name, parameter, [OPAQUE]) == [OPAQUE]  # `object` or `list[object]`
        except Misuse as error:
            assert "takes" in str(error)


def test_a_wrong_item_is_named_in_lua(casper):
    casper.plugin('casper.tool("t", { run = function() return casper.fs.edit("a", { {}, "b" }) end })')
    assert "casper.fs.edit: `edits[2]` takes a table, not text" in casper.failure("t")
