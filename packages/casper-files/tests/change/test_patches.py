import os
import random

import pytest

from casper_core.errors import Failure
from casper_files.change.apply import apply

HEAD = "--- a/f\n+++ b/f\n"
PLAIN = HEAD + "@@ -1,4 +1,4 @@\n a\n \n-b\n+B\n c\n"

TWINS = b"def a():\n    x = 1 \ndef b():\n    x = 1\n"


def envelope(body):
    return f"*** Begin Patch\n{body}*** End Patch\n"


def refusal(project, patch):
    before = project.state()
    with pytest.raises(Failure) as caught:
        apply(project.call, patch)
    assert project.state() == before
    return str(caught.value)


WRAPPINGS = {
    "fenced": lambda patch: f"Here:\n\n```diff\n{patch}```\n- a bullet\n+ another\n",
    "fenced with tildes": lambda patch: f"~~~\n{patch}\n~~~",
    "indented": lambda patch: "".join(f"    {line}" for line in patch.splitlines(True)) + "  ",
    "crlf": lambda patch: patch.replace("\n", "\r\n"),
    "crlf and unended": lambda patch: patch.replace("\n", "\r\n").rstrip(),
    "cr": lambda patch: patch.replace("\n", "\r"),
    "unended": lambda patch: patch.rstrip(),
    "trimmed": lambda patch: patch.replace("\n \n", "\n\n"),
    "marked": lambda patch: "\ufeff" + patch,
    "among prose": lambda patch: f"Try this.\n{patch}\nThat should do it.\n",
    "with blank lines": lambda patch: f"\n\n{patch}\n\n\n",
    "in a heredoc": lambda patch: f"apply_patch <<'EOF'\n{patch}EOF\n",
}
SPELLINGS = [
    PLAIN,
    "diff --git a/f b/f\nindex 1234567..89abcde 100644\n" + PLAIN,
    "Index: f\n====\n" + PLAIN.replace("a/f", "f\t(revision 1)").replace("b/f", "f\t(working copy)"),
    PLAIN.replace("a/f", "f.orig 2024-01-01 10:00:00.000 +0000").replace("b/f", "f 2024-01-01 10:00:01.000 +0000"),
    PLAIN.replace("a/f", "old/f").replace("b/f", "new/f"),
    PLAIN.replace("a/f", "./f").replace("b/f", "./f"),
    PLAIN.replace("-1,4 +1,4", "-90,1 +90,1"),
    PLAIN.replace("-1,4 +1,4", "-1,2 +1,2"),
    PLAIN.replace("-1,4 +1,4", "-1,9 +1,12"),
    PLAIN.replace("-1,4 +1,4", "..."),
    PLAIN.replace("@@ -1,4 +1,4 @@", "@@"),
    PLAIN.replace("@@ -1,4 +1,4 @@\n", ""),
    PLAIN.replace(" a\n", "a\n"),
    envelope("*** Update File: f\n@@\n a\n \n-b\n+B\n c\n"),
    envelope("*** Update File: f\n@@ a\n-b\n+B\n"),
    envelope("*** Update File: f\n-b\n+B\n c\n*** End of File\n"),
    envelope("*** Update File: f\n" + PLAIN),
]


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_patches_apply_as_they_are_really_sent(project, wrapping, ending):
    for patch in SPELLINGS:
        project.fill({"f": "a\n\nb\nc\n".replace("\n", ending)})
        apply(project.call, WRAPPINGS[wrapping](patch))
        assert project.files() == {"f": "a\n\nB\nc\n".replace("\n", ending).encode()}, patch


@pytest.mark.parametrize(
    ("data", "body", "expected"),
    [
        (b"x\ny\nx\ny\nx\n", "@@ -3 +3 @@\n-x\n+X\n", b"x\ny\nX\ny\nx\n"),
        (b"n\nn\nn\na\nx\ny\nx\n", "@@ -1 +1 @@\n-a\n+A\n@@ -4 +4 @@\n-x\n+X\n", b"n\nn\nn\nA\nx\ny\nX\n"),
        (b"a\nb\nc\n", "@@\n-c\n+C\n@@\n-a\n+A\n", b"A\nb\nC\n"),
        (b"a\nb\nc\n", "@@\n-a\n+A\n b\n@@\n b\n-c\n+C\n", b"A\nb\nC\n"),
        (b"x\na\nx\n", "@@\n-a\n+A\n@@\n-x\n+X\n", b"x\nA\nX\n"),
        (b"class A:\n def f():\n  x\nclass B:\n def f():\n  x\n", "@@ class B\n@@ def f():\n-  x\n+  y\n",
         b"class A:\n def f():\n  x\nclass B:\n def f():\n  y\n"),
        (b"a\nb\n", "@@ -1,0 +2 @@\n+x\n", b"a\nx\nb\n"),
        (b"a\r\nb", "@@\n+x\n", b"a\r\nb\r\nx"),
        (b"x\ny\nx", "@@ -3 +3 @@\n-x\n+X\n", b"x\ny\nX"),
        (b"a", "@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n", b"a\n"),
        (b"a\n", "@@ -1 +1 @@\n-a\n+a\n\\ No newline at end of file\n", b"a"),
        (b"a\r\nb\n", "@@ -1,2 +1,2 @@\n-a\r\n+a\n b\n", b"a\nb\n"),
        (b"p\r\nq\nr\r\n", "@@ -1,3 +1,3 @@\n p\n-q\n+Q\n r\n", b"p\r\nQ\nr\r\n"),
        (b"a\rb\r", "@@ -1,2 +1,2 @@\n a\n-b\n+B\n", b"a\rB\r"),
        (b"\xef\xbb\xbfa\n", "@@ -1 +1 @@\n-a\n+b\n", b"\xef\xbb\xbfb\n"),
        (b"\xff\xfea\0\n\0", "@@ -1 +1 @@\n-a\n+é\n", b"\xff\xfe\xe9\0\n\0"),
        (b"\xfc\na\n", "@@ -1,2 +1,2 @@\n ü\n-a\n+b\n", b"\xfc\nb\n"),
        (b"all: \n\tcc a\n", "@@\n all:\n-    cc a\n+    cc b\n", b"all: \n\tcc b\n"),
        (b"-- x\nz\n", "@@ -1 +1 @@\n--- x\n+++ y\n@@ -2 +2 @@\n-z\n+Z\n", b"++ y\nZ\n"),
        (b"```\na\n```\n", "@@ -1,3 +1,3 @@\n```\n-a\n+b\n ```\n", b"```\nb\n```\n"),
        (b"a\n", "@@ -1 +1 @@\n-a\n+b\n-- \n2.39.5\n\n", b"b\n"),
        (b"a\n", "@@ -1 +1 @@\n-a\n+b\n   \n", b"b\n"),
        (b"f\nx\nx\n", "@@ f\n-x\n+1\n@@ f\n-x\n+2\n", b"f\n1\n2\n"),
        (b"a\n- \n", "@@ -1 +1 @@\n-a\n+b\n-- \n", b"b\n"),
        (b"a\n", "@@ -1 +1 @@\n-a\n+b\n\nWhat changed:\n- a is b\n", b"b\n"),
        (b"a\n", "@@ -1 +1 @@\n-a\n+b\n" + HEAD + "@@ -1 +1 @@\n-b\n+c\n", b"c\n"),
        (b"a\n", "@@ -1,2 +1,2 @@\n-a\n+b\n" + HEAD + "@@ -1 +1 @@\n-b\n+c\n", b"c\n"),
        (b"f:\n    a\n    b\n", "@@\n    a\n+    c\n    b\n", b"f:\n    a\n    c\n    b\n"),
        (b"f:\n\ta\n\tb\n", "@@\n    a\n+    c\n    b\n", b"f:\n\ta\n\tc\n\tb\n"),
        (b"    a\n    b\n", "@@\n    a\n-   b\n+   c\n", b"    a\n    c\n"),
        (TWINS, "@@ -2 +2 @@\n-    x = 1\n+    x = 2\n", b"def a():\n    x = 2\ndef b():\n    x = 1\n"),
        (TWINS, "@@ def a():\n-    x = 1\n+    x = 2\n", b"def a():\n    x = 2\ndef b():\n    x = 1\n"),
        (b"f:\n if:\n  x\n x\n", "@@ f:\n- x\n+ y\n", b"f:\n if:\n  x\n y\n"),
        (b"\ta\n\tb\nc\n\ta\n\tb\n", "@@ -4,2 +4,2 @@\n     a\n-    b\n+    B\n", b"\ta\n\tb\nc\n\ta\n\tB\n"),
        (b"a\n", "@@ -1 +1,3 @@\n-a\n+b\n+c\n\nThat is all.\n", b"b\nc\n"),
    ],
)  # fmt: skip
def test_hunks_land_where_their_bodies_say(project, data, body, expected):
    project.fill({"f": data})
    apply(project.call, HEAD + body)
    assert project.read("f") == expected


@pytest.mark.parametrize(
    ("patch", "said"),
    [
        ("", "no patch was found"),
        ("@@ -1 +1 @@\n-a\n+b\n", "no patch was found"),
        (HEAD, "no hunks for f"),
        (HEAD + "@@ -1 +1 @@\n", "cut short"),
        (HEAD + "@@\n-x\n+y\n", "fits at lines 1, 3"),
        (HEAD + "@@ -2 +2 @@\n-x\n+y\n", "fits at lines 1, 3"),
        (HEAD + "@@ -2 +2 @@\n-  x\n+y\n", "only loosely"),
        (HEAD + "@@ x\n+y\n", "any of lines 1, 3"),
        (HEAD + "@@ absent\n-a\n+y\n", "`absent`, which is not in the file"),
        (HEAD + "@@ -9,0 +10 @@\n+y\n", "the last is 3"),
        (HEAD + "@@ -2 +2 @@\n-a\n+b\n@@ -2 +2 @@\n-a\n+c\n", "an earlier hunk changes"),
        (HEAD + "@@ -1,2 +1,2 @@\n x\n-b\n+a\n", "applied already"),
        (HEAD + "@@ -2 +2,2 @@\n-a\n+b\nforgot its plus\n", "does not match"),
        ("--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+y\n", "exists already"),
        ("--- /dev/null\n+++ b/g\n@@ -0,0 +1,2 @@\n+y\nz\n", "must start with `+`"),
        ("--- /dev/null\n+++ b/g\n@@ -0,0 +1,4 @@\n+import os\n\ndef f():\n    pass\n", "must start with `+`"),
        ("--- /dev/null\n+++ b/g\n@@ -0,0 +1,3 @@\n+# Title\n\nSome words.\n", "must start with `+`"),
        ("--- /dev/null\n+++ b/g\n@@\n+cat <<EOF\nEOF\n", "must start with `+`"),
        ("```\n--- /dev/null\n+++ b/g\n@@ -0,0 +1,4 @@\n+Run:\n```\nls\n```\n```\n", "must start with `+`"),
        (HEAD + "@@ -2 +2,4 @@\n a\n+b\n\ndef f():\n    pass\n", "start it with `+`"),
        (HEAD + "@@ -2 +2,2 @@\n a\n+b\n\ndef f():\n    pass\n", "start it with `+`"),
        (HEAD + "@@\n a\n+b\n\n# A comment\ndef f():\n    pass\n", "start it with `+`"),
        (HEAD + "@@\n a\n+b\n\ndef f():\n    pass\n", "start it with `+`"),
        (f"```\n{HEAD}@@ -2 +2 @@\n-a\n+b\n```\n*** Delete File: g\n", "one format"),
        (f"```\n{HEAD}@@ -2 +2 @@\n-a\n+b\n```\nAnd:\n```\n-x\n+y\n```\n", "does not match"),
        (f"{HEAD}@@ -2 +2 @@\n-a\n+b\nAnd:\n\n  --- a/g\n  +++ b/g\n  @@ -1 +1 @@\n  -a\n", "one indentation"),
        (f"@@\n-x\n+y\n{HEAD}@@ -2 +2 @@\n-a\n+b\n", "line 1 of the patch"),
        (envelope("*** Add File: g\n+a\n") + "+b\n", "line 5 of the patch"),
        ("--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n", "lines that the patch does not list"),
        ("--- a/ff\n+++ b/ff\n@@ -1 +1 @@\n-a\n+b\n", "Did you mean f?"),
        ("diff --git a/f b/f\ndeleted file mode 100644\nindex e69de29..0000000\n", "not empty"),
        ("diff --git a/g b/g\nnew file mode 100644\nBinary files /dev/null and b/g differ\n", "--binary"),
        ("diff --git a/g b/g\nnew file mode 100644\nGIT binary patch\nliteral 3\nAaaaaa\n", "damaged"),
        ("diff --git a/g b/g\nnew file mode 160000\n", "submodule"),
        ("diff --git a/f b/f\nold mode 100644\nnew mode 104755\n", "not a mode"),
        ("diff --cc f\n", "combined diff"),
        ("*** Begin Patch\n*** Add File: g\n+y\n", "cut short"),
        (envelope("*** Add File: g\n") + PLAIN, "one format"),
        (envelope("*** Add File: ~/g\n"), "outside"),
        (envelope(""), "names no file"),
        (envelope("*** Change File: f\n"), "belongs to no file"),
        (envelope("*** Update File: f\n"), "no hunks"),
        (envelope("*** Add File: g\n*** Update File: f\n*** Move to: g\n"), "exists already"),
        (envelope("*** Add File: g\n*** Add File: g/h\n"), "g is a file"),
        (envelope("*** Add File: g\0\n"), "NUL"),
        (envelope("*** Add File: " + "g" * 300 + "\n"), "too long"),
    ],
)
def test_what_is_unclear_or_stale_is_refused(project, patch, said):
    project.fill({"f": "x\na\nx\n"})
    assert said in refusal(project, patch)


@pytest.mark.parametrize("wrapping", ["fenced", "in a heredoc", "among prose", "unended"])
@pytest.mark.parametrize("header", ["@@ -1,4 +1,4 @@", "@@ -1,2 +1,2 @@", "@@ -1,9 +1,9 @@", "@@"])
def test_context_that_looks_like_the_end_of_a_patch_is_not(project, wrapping, header):
    for line in ["EOF", "diff -u x y", "```", "Index: x", "*** End Patch", "commit " + "a" * 40, "\nSome words."]:
        project.fill({"f": f"top\na\n{line}\nb\n"})
        apply(project.call, WRAPPINGS[wrapping](f"{HEAD}{header}\n top\n-a\n+A\n{line}\n-b\n+B\n"))
        assert project.read("f").decode() == f"top\nA\n{line}\nB\n"


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("@@ -1 +1 @@\n-    x = 1\n+    x = 2\n", "went to line 4; line 2 is nearer"),
        ("@@\n-def b():\n+def c():\n\nThat is all.\n", "'That is all.' on was taken for a remark"),
    ],
)
def test_a_guess_is_stated(project, body, said):
    project.fill({"f": TWINS})
    apply(project.call, HEAD + body)
    assert said in project.call.notes[0]


def test_a_commit_message_may_say_anything(project):
    project.fill({"f": "a\n\nb\nc\n"})
    apply(project.call, f"From {'a' * 40} Mon\nFrom: x\n\n-Wall is on\n+1 from me\n---\n{PLAIN}")
    assert project.read("f") == b"a\n\nB\nc\n"


def test_an_envelope_adds_moves_and_deletes(project):
    project.fill({"a": "1\n", "d/b": "2\n"})
    body = "*** Add File: n/e w\n+x\n\n+y\n*** Update File: a\n*** Move to: m/a\n@@\n-1\n+one\n*** Delete File: d/b\n"
    apply(project.call, envelope(body))
    assert project.files() == {"n/e w": b"x\n\ny\n", "m/a": b"one\n"}
    assert not (project.root / "d").exists()


def test_diff_n_marks_absent_files_with_the_epoch(project):
    project.fill({"gone": "x\n"})
    now, epoch = "\t2024-01-01 10:00:00.000000000 +0000\n", "\t1970-01-01 00:00:00.000000000 +0000\n"
    gone = f"diff -ruN old/gone new/gone\n--- old/gone{now}+++ new/gone{epoch}@@ -1 +0,0 @@\n-x\n"
    apply(project.call, f"{gone}diff -ruN old/n new/n\n--- old/n{epoch}+++ new/n{now}@@ -0,0 +1 @@\n+y\n")
    assert project.files() == {"n": b"y\n"}


def test_a_git_diff_of_latin_1_applies_once_it_has_been_decoded(project, git):
    old = b"# coding: latin-1\n\xfc\n"
    project.fill({"f": old})
    git("add", "f")
    project.fill({"f": old + b"\xe9\n"})
    patch = git("diff").encode("utf-8", "surrogateescape").decode("latin-1")
    project.fill({"f": old})
    apply(project.call, patch)
    assert project.read("f") == old + b"\xe9\n"


def test_files_can_trade_names(project):
    project.fill({"a": "1", "b": "2"})
    rename = "diff --git a/{0} b/{1}\nsimilarity index 100%\nrename from {0}\nrename to {1}\n".format
    apply(project.call, rename("b", "a") + rename("a", "b"))
    assert project.files() == {"a": b"2", "b": b"1"}


def test_a_moved_file_keeps_its_hard_links(project):
    project.fill({"a": "1\n"})
    os.link(project.root / "a", project.root / "h")
    apply(project.call, envelope("*** Update File: a\n*** Move to: b\n-1\n+2\n"))
    assert project.files() == {"b": b"2\n", "h": b"2\n"}
    assert (project.root / "b").samefile(project.root / "h")


def test_two_links_to_one_file_cannot_be_changed_differently(project):
    project.fill({"a": "1\n"})
    os.link(project.root / "a", project.root / "h")
    assert "hard link" in refusal(project, envelope("*** Update File: a\n-1\n+2\n*** Update File: h\n-1\n+3\n"))


def test_deleting_a_link_spares_its_target(project):
    project.fill({"a": "1\n"})
    (project.root / "s").symlink_to("a")
    apply(project.call, envelope("*** Delete File: s\n"))
    assert list(project.state()) == ["a"]


def test_a_mode_change_touches_only_the_executable_bits(project):
    project.fill({"f": ""})
    (project.root / "f").chmod(0o640)
    apply(project.call, "diff --git a/f b/f\nold mode 100644\nnew mode 100755\n")
    assert project.state()["f"][0] == 0o100750


def test_a_plain_diff_after_a_mode_change_is_of_another_file(project):
    project.fill({"f": "a\n\nb\nc\n", "g": ""})
    apply(project.call, "diff --git a/g b/g\nold mode 100644\nnew mode 100755\n" + PLAIN)
    assert [name for name, (mode, _, _) in project.state().items() if mode & 0o100] == ["g"]
    assert project.read("f") == b"a\n\nB\nc\n"


def test_a_link_made_by_the_patch_does_not_lead_out(project):
    link = "diff --git a/s b/s\nnew file mode 120000\n--- /dev/null\n+++ b/s\n@@ -0,0 +1 @@\n+..\n"
    assert "outside" in refusal(project, link + "--- /dev/null\n+++ b/s/x\n@@ -0,0 +1 @@\n+y\n")


NAMES = ["a", "b", "a/b", "b/a", "a/b/c", "d/e f", "d", "x b/y", 'q"\\\t', "é", "end ", "-- x"]
LINES = [
    b"a\n", b"a\n", b"b\n", b"\n", b" \n", b"c\r\n", b"\r\n", b"-- a/a\n", b"++ b/a\n", b"- \n", b"```\n", b"\tx\n",
    b"@@ -1 +1 @@\n", b"*** End Patch\n", b"\\ x\n", b"\xc3\xa9\f\n", b"\xfc\n", b"\xef\xbb\xbf", b"z", b"\r",
]  # fmt: skip


def grown(chance, earlier):
    """A tree that is partly made of the files of an `earlier` one, under any names."""
    tree = {}
    for name in chance.sample(NAMES, chance.randrange(1, 8)):
        if not any(f"{other}/".startswith(f"{name}/") or name.startswith(f"{other}/") for other in tree):
            fresh = chance.choices(LINES, k=chance.choice([0, 1, 3, 40]))
            lines = chance.choice([earlier.get(name, fresh)] * 6 + [fresh, *earlier.values()])
            tree[name] = [chance.choice([*LINES, b""]) if chance.random() < 0.1 else line for line in lines]
    return tree


@pytest.mark.parametrize("options", ["--no-renames", "-M", "-C --find-copies-harder", "-U1 --no-prefix"])
def test_the_git_diff_of_any_two_trees_leads_from_one_to_the_other(project, git, options):
    chance = random.Random(options)
    tree, last = {}, git("write-tree").strip()
    for _ in range(60):
        before = project.files()
        tree = grown(chance, tree)
        project.clear()
        project.fill({name: b"".join(lines) for name, lines in tree.items()})
        expected = project.state()
        git("add", "-A")
        first, last = last, git("write-tree").strip()
        project.clear()
        project.fill(before)
        if patch := git("diff", *options.split(), first, last):
            apply(project.call, patch)
        assert project.state() == expected, patch
        assert project.remarks() == []
