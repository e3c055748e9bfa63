"""What today's magi relies on: its permission rule, its limits, and the fields and verbs that it has added."""

import hashlib
import io
import json
import os
import random

import pytest
from PIL import Image

from support.magi import Magi, checked_image
from support.world import REPOSITORY


@pytest.fixture
def magi(casper):
    return Magi(casper)


def refused(magi, tool, **args):
    result = magi.call(tool, args)
    assert result.get("failed"), result["said"]
    return result["said"]


def test_a_path_from_home_fails_and_gives_the_real_one(casper, magi):
    said = refused(magi, "write", path="~/x", contents="a")
    assert magi.passes_unasked(magi.judged[-1]) and not (casper.home / "x").exists()
    assert f'path="{casper.home}/x"' in said
    assert not magi.call("write", {"path": f"{casper.home}/x", "contents": "a"}).get("failed")
    assert not magi.passes_unasked(magi.judged[-1])
    casper.said("write", path="~/y", contents="b")
    assert (casper.home / "y").read_text() == "b"


def test_two_dots_after_a_link_fail_and_others_work(casper, magi):
    casper.write(casper.home / "x", "outside")
    casper.write(casper.home / "d/a", "")
    casper.write("x", "inside")
    casper.write("sub/a", "")
    (casper.cwd / "link").symlink_to(casper.home / "d")
    assert f'path="{casper.home}/x"' in refused(magi, "cat", path="link/../x")
    assert magi.call("cat", {"path": "sub/../x"})["said"] == "inside"
    assert casper.said("cat", path="link/../x") == "outside"


@pytest.mark.parametrize("name", [".git/hooks/x", ".magi.lua", "link/hooks/x"])
def test_a_patch_cannot_add_what_magi_protects(casper, magi, name):
    casper.write(".git/hooks/a", "")
    (casper.cwd / "link").symlink_to(".git")
    said = refused(magi, "apply", path=".", patch=f"*** Begin Patch\n*** Add File: {name}\n+x\n*** End Patch\n")
    assert "path" in said and not (casper.cwd / name).exists()


@pytest.mark.parametrize("tool", ["grep", "find"])
@pytest.mark.parametrize("glob", ["../home/*", "{home}/*", "~/*", "link/*"])
def test_a_glob_cannot_leave_the_path(casper, magi, tool, glob):
    casper.write(casper.home / "secret.txt", "needle\n")
    (casper.cwd / "link").symlink_to(casper.home)
    args = {"glob": glob.format(home=casper.home)} | ({"pattern": "needle"} if tool == "grep" else {})
    said = refused(magi, tool, **args)
    assert "secret.txt" not in said and str(casper.home) in said


def test_other_spellings_of_what_is_judged_fail(casper, magi):
    casper.write("a", "1\n")
    assert "send only `path`" in refused(magi, "ls", directory="/etc")
    assert 'path="a"' in refused(magi, "cat", file_path="a")
    assert 'command="touch made"' in refused(magi, "term", cmd="touch made")
    assert 'command="touch made"' in refused(magi, "shell", cmd="touch made")
    assert not (casper.cwd / "made").exists()
    assert "edited" in magi.call("edit", {"path": "a", "old_string": "1", "new_string": "2"})["said"]


def test_a_path_that_the_tool_lacks_cannot_vouch_for_it(casper, magi):
    outside = casper.write(casper.home / "secret", "secret\n")
    casper.write("a", "a\n")
    assert "without `path`" in refused(magi, "patch", old=str(outside), new="a", path="a")
    assert "-secret" in magi.call("patch", {"old": str(outside), "new": "a"})["said"]
    assert magi.judged[-1] == ("run", "patch")


@pytest.mark.parametrize(("tool", "args"), [("ls", {}), ("find", {}), ("grep", {"pattern": "1"}), ("outline", {})])
def test_reading_with_no_path_is_judged_as_a_read_of_the_project(casper, magi, tool, args):
    casper.write("a.py", "def f():\n    return 1\n")
    assert "a.py" in magi.call(tool, args)["said"]
    assert magi.judged == [("read", str(casper.cwd))]


def test_literal_paths_is_a_setting(casper, magi):
    casper.configure(literal_paths=False)
    assert not magi.call("write", {"path": "~/x", "contents": "a"}).get("failed")
    casper.configure(literal_paths=True)
    assert "nothing was done" in casper.failure("cat", path="~/x")


@pytest.mark.parametrize("width", [1, 24, 200])
@pytest.mark.parametrize("numbers", [False, True])
def test_a_page_of_cat_escapes_magis_cut(casper, magi, width, numbers):
    casper.write("a", ("é" * width + "\n") * 5000)
    said = magi.call("read", {"path": "a", "numbers": numbers})["said"]
    assert "cut from the middle" not in said and "bytes dropped" not in said
    assert f"continue with offset={said.count('é' * width) + 1}" in said


def test_compact_is_on(casper, magi):
    assert magi.call("shell", {"command": "true"})["said"] == "(empty)"
    assert 29_000 < len(magi.call("shell", {"command": "seq -s, 50000"})["said"]) < 31_000
    assert casper.said("shell", command="true") == ""


def test_cat_is_also_read(casper, magi):
    cards = magi.tools()
    assert cards["read"] == cards["cat"] | {"name": "read"}
    assert "read" not in casper.tools()
    casper.plugin('casper.tool("read", { run = function() return "mine" end })')
    assert magi.call("read", {"path": "a"})["said"] == "mine"


@pytest.mark.parametrize("off", ["cat", "read"])
def test_off_on_either_name_holds_for_both(casper, magi, off):
    casper.env["MAGI_TOOLS_CONFIGURE"] = json.dumps({"tools": {off: {"off": True}}})
    assert not {"cat", "read"} & Magi(casper).tools().keys()
    for name in ("cat", "read"):
        assert casper.verb("run", name, "path=a")["error"].startswith(f"no such tool: {name}")


def test_its_variables_reach_no_command(casper, magi):
    names = ["MAGI_GRANTS", "MAGI_HOST_SOCKET", "MAGI_NO_SPAWN", "NERV_GIVEN", "MAGI_MELCHIOR_TOKEN", "X_DEBUG_LOG"]
    casper.env |= dict.fromkeys([*names, "MAGI_MELCHIOR_ID"], "power")
    casper.plugin('casper.tool("env", { run = function() return casper.exec("env").out end })')
    for tool, args in (("shell", {"command": "env"}), ("env", {}), ("term", {"command": "env | grep power"})):
        said = magi.call(tool, args)["said"]
        assert said.count("=power") == 1 and "MAGI_MELCHIOR_ID=power" in said and "MAGI_TOOLS_CONFIGURE" not in said


def test_shipped_tools_give_hints(casper, magi):
    casper.write("a", "one\ntwo\n")
    read = magi.call("cat", {"path": "a"})
    assert (read["brief"], read["back"], read["keep"]) == ('cat a: 2 lines, ending "two"', 'cat {"path":"a"}', False)
    ran = magi.call("shell", {"command": "exit 3"})
    assert (ran["brief"], ran["keep"], "back" in ran) == ("shell exit 3: (exit 3)", True, False)
    assert casper.call("cat", {"path": "a"}).keys() == {"said", "shown"}


def test_a_plugins_fields_pass_with_the_right_types(casper, magi):
    casper.plugin("""
    casper.tool("later", { deferred = true, run = function() return "x" end })
    casper.tool("menu", { run = function() return { said = "x", unlocks = "later", brief = 3, back = {1}, keep = 1 } end })
    """)  # noqa: E501
    assert magi.tools()["later"]["deferred"] is True and "deferred" not in magi.tools()["menu"]
    assert magi.call("menu") == {"said": "x", "unlocks": ["later"], "brief": "3", "back": "[1]", "keep": True}
    assert casper.call("menu")["back"] == [1]


def picture(kind, size, **options):
    encoded = io.BytesIO()
    Image.frombytes("RGB", size, random.Random(1).randbytes(size[0] * size[1] * 3)).save(encoded, kind, **options)
    return encoded.getvalue()


def test_results_carry_pictures(casper, magi):
    small = casper.write("small.png", picture("PNG", (20, 10)))
    casper.write("large.png", picture("PNG", (1200, 600)))
    assert checked_image(*magi.call("cat", {"path": "small.png"})["images"]) == small.read_bytes()
    large = magi.call("cat", {"path": "large.png"})
    data = checked_image(*large["images"])
    width, height = Image.open(io.BytesIO(data)).size
    assert 100 << 10 < len(data) <= 256 << 10 and abs(width - 2 * height) <= 1
    assert f"scaled from 1200x600 to {width}x{height}" in large["said"]
    assert "images" not in casper.call("cat", {"path": "small.png"})


def test_a_plugins_pictures(casper, magi):
    casper.plugin("""
    casper.tool("show", { run = function(args)
      return { said = "see", images = { { data = args.data, media_type = "image/gif" }, { path = "none" }, 3 } }
    end })
    """)
    data = magi.image(casper.write("a.png", picture("PNG", (4, 4))))["data"]
    result = magi.call("show", {"data": data})
    assert result["images"] == [{"data": data, "media_type": "image/png"}]
    assert result["said"].count("the image is not attached") == 2


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP", "BMP"])
def test_the_image_verb(casper, magi, kind):
    row = magi.image(casper.write("picture", picture(kind, (900, 900), quality=100)))
    opened = Image.open(io.BytesIO(checked_image(row)))
    assert opened.get_format_mimetype() == row["media_type"] and opened.width == opened.height > 300


def test_a_scaled_photograph_stands_upright_and_a_long_strip_is_shortened(casper, magi):
    turned = Image.Exif()
    turned[0x0112] = 6
    casper.write("a.jpg", picture("JPEG", (1200, 600), quality=100, exif=turned))
    casper.write("b.png", picture("PNG", (9000, 2)))
    photograph, strip = (Image.open(io.BytesIO(checked_image(magi.image(name)))) for name in ("a.jpg", "b.png"))
    assert photograph.height > photograph.width and strip.width <= 8000


def test_what_is_no_picture_is_refused(casper):
    casper.write("text.png", "words")
    casper.write("cut.png", picture("PNG", (600, 600))[:400_000])
    os.mkfifo(casper.cwd / "pipe")
    for name, why in (("text.png", "not a PNG"), ("cut.png", "truncated"), ("pipe", "pipe"), ("none", "No such")):
        assert why in casper.verb("image", name)["error"]


SKILL = "---\nname: a\n---\nBody\n"


def test_skills_are_listed_and_read(casper, magi):
    root = casper.cwd / "skills"
    assert magi.workflows(root, kind="catalog")["Ok"]["data"] == {"entries": [], "invalid_names": 0}
    for name, text in {"b": SKILL.replace("\n", "\r\n"), "a-1": SKILL, "c": "\ufeff" + SKILL, "Bad": SKILL}.items():
        casper.write(f"skills/{name}/SKILL.md", text)
    front = "---\nname: a\n---\n"
    entries = [("a-1", front), ("b", front.replace("\n", "\r\n")), ("c", front)]
    data = {"entries": [{"name": name, "metadata": {"Ok": text}} for name, text in entries], "invalid_names": 1}
    assert magi.workflows(root, kind="catalog") == {"Ok": {"kind": "catalog", "data": data}}
    source = {"text": SKILL, "sha256": hashlib.sha256(SKILL.encode()).hexdigest()}
    assert magi.workflows(root, kind="load", name="a-1") == {"Ok": {"kind": "source", "data": source}}


def test_each_unusable_skill_has_its_code(casper, magi):
    root, outside = casper.cwd / "skills", casper.write(casper.home / "real/SKILL.md", SKILL)
    texts = {
        "bare": "Body",
        "long": f"---\n{'x' * 4096}\n---\n",
        "huge": SKILL.ljust(65537),
        "latin": b"---\n\xe9\n---",
    }
    for name, text in texts.items():
        casper.write(f"skills/{name}/SKILL.md", text)
    for name in ("empty", "linked", "hard", "pipe"):
        (root / name).mkdir()
    (root / "linked/SKILL.md").symlink_to(outside)
    (root / "hard/SKILL.md").hardlink_to(casper.write("other", SKILL))
    os.mkfifo(root / "pipe/SKILL.md")
    (root / "through").symlink_to(outside.parent)
    entries = magi.workflows(root, kind="catalog")["Ok"]["data"]["entries"]
    assert {entry["name"]: entry["metadata"]["Err"] for entry in entries} == {
        "bare": "metadata", "long": "metadata", "huge": "oversized", "latin": "encoding", "empty": "not_found",
    } | dict.fromkeys(["linked", "hard", "pipe", "through"], "unsafe_path")  # fmt: skip
    (casper.cwd / "home").symlink_to(casper.home)
    assert magi.workflows(casper.cwd / "home", kind="load", name="real") == {"Err": "unsafe_path"}
    for where, name in ((root, "../x"), ("skills", "bare"), (root / "../skills", "bare")):
        assert magi.workflows(where, kind="load", name=name) == {"Err": "invalid_path"}
    for number in range(256):
        (root / f"n{number}").mkdir()
    assert magi.workflows(root, kind="catalog") == {"Err": "too_many_entries"}
    assert '"version":1' in casper.verb("workflows", stdin=b'{"version":2}')["error"]


@pytest.mark.parametrize("source", ['casper.tool("mine", {})\ncasper.file_tool("read", {})', "(", "while 1 do end"])
def test_a_tools_file_that_does_not_load_gives_way(casper, magi, source):
    casper.plugin(source, "tools.lua")
    assert "shell" in magi.tools() and "mine" not in magi.tools()
    first, second = (magi.call("shell", {"command": "echo hi"})["said"] for _ in range(2))
    assert first.startswith("hi\n(casper is using its own tools") and f"{casper.config}/tools.lua:" in first
    assert second == "hi\n"


def test_doctor_says_what_an_installed_copy_hides(casper):
    def warnings():
        return [row["why"] for row in casper.verb("doctor")["result"] if row["kind"] == "warning"]

    casper.plugin((REPOSITORY / "tools.lua").read_text() + "-- mine\n", "tools.lua")
    assert warnings() == []
    casper.plugin((REPOSITORY / "tests/release/tools.lua").read_text(), "tools.lua")
    (why,) = warnings()
    assert "`undo`" in why and "`write append`" in why and "`ls" not in why
