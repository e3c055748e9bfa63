import random

import pytest

from casper_core.errors import Failure
from casper_files.change.edit import edit
from casper_files.change.text import Text
from casper_files.change.write import write


def edited(project, data, old, new, **more):
    project.fill({"f": data})
    edit(project.call, "f", [{"old": old, "new": new, **more}])
    return project.read("f")


def refusal(project, data, old, new="new", **more):
    with pytest.raises(Failure) as caught:
        edited(project, data, old, new, **more)
    assert project.read("f") == (data if isinstance(data, bytes) else data.encode())
    return str(caught.value)


@pytest.mark.parametrize(
    ("data", "old", "new", "expected"),
    [
        (b"a\r\nb\r\nc\r\n", "a\nb", "a\nx\nb", b"a\r\nx\r\nb\r\nc\r\n"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\r\nb\r\nc\r\n", "\nb", "", b"a\r\nc\r\n"),
        (b"a\r\nb\r\nc\r\n", "b\n", "", b"a\r\nc\r\n"),
        (b"a\r\nb\r\n", "a\r\n", "a\n", b"a\nb\r\n"),
        (b"a\nb\n", "a\r\nb", "a\r\nc", b"a\nc\n"),
        (b"p\r\nq\nr\r\n", "p\nq\nr", "P\nQ\nR", b"P\r\nQ\nR\r\n"),
        (b"p\r\nq\nr\r\n", "p\nq\nr\n", "q\nr\n", b"q\nr\r\n"),
        (b"a\rb\r", "a\nb", "a\nx\nb", b"a\rx\rb\r"),
        (b"a\rb\r", "a\rb", "b\ra", b"b\ra\r"),
        (b"\xef\xbb\xbfa\n", "a", "b", b"\xef\xbb\xbfb\n"),
        (b"\xef\xbb\xbfa\n", "\ufeffa", "\ufeffb", b"\xef\xbb\xbfb\n"),
        (b"\xfe\xff\x00a\x00\r\x00\n", "a", "é\nb", "\ufeffé\r\nb\r\n".encode("utf-16-be")),
        (b"\x93x\x94 \xfc\n", "ü", "u", b"\x93x\x94 u\n"),
        (b"caf\xc3\xa9 \xff\n", "café", "thé", b"th\xc3\xa9 \xff\n"),
        (b"\x00\x01a\r\n\xff", "a", "b\n", b"\x00\x01b\n\r\n\xff"),
        (b"a.*$1\n", ".*$1", "\\1&$0", b"a\\1&$0\n"),
    ],
)
def test_endings_and_encodings_are_kept(project, data, old, new, expected):
    assert edited(project, data, old, new) == expected
    assert project.remarks() == []


@pytest.mark.parametrize(
    ("data", "old", "new", "expected"),
    [
        ("\tif a:\n\t\tb\n", "    if a:\n        b", "    if a:\n        if c:\n            b",
         "\tif a:\n\t\tif c:\n\t\t\tb\n"),
        ("\tb\n", "    b", "    if a:\n        b\nc", "\tif a:\n\t\tb\nc\n"),
        ("    b\n", "\tb", "\tif a:\n\t\tb", "    if a:\n        b\n"),
        ("    if a:\n        b\n", "if a:\n    b", "if a:\n    c\nd", "    if a:\n        c\n    d\n"),
        ("x\n    if a:\n        b\n", "if a:\n    b", "if a:\n    c\nd", "x\n    if a:\n        c\n    d\n"),
        ("if a:\n    b\n", "if a:\n  b", "if a:\n  if c:\n    b", "if a:\n    if c:\n        b\n"),
        ("if a:\n  b\n", "    if a:\n      b", "    if a:\n      c", "if a:\n  c\n"),
        ("    f( a )\n", "f(a)", "f(b)\n    g()", "    f( b )\n    g()\n"),
        ("a  \n \nb\nc\n", "a\n\nb", "a\n\nB", "a  \n \nB\nc\n"),
        ("a \r\nb \r\n", "a\nb\n", "a\nx\ny\n", "a \r\nx\r\ny\r\n"),
        ("a\nb", "b\n", "c\n", "a\nc"),
        ("say(“hi”)\n", 'say("hi")', 'say("ho")', "say(“ho”)\n"),
        ("f('a')\n", 'f("a")', 'f("it\'s")', 'f("it\'s")\n'),
        ("a\xa0b\n", "a b", "c d", "c d\n"),
        ("max  = 1\nx  = 1\n", "x = 1", "x = 2", "max  = 1\nx  = 2\n"),
        ("def f():\n    a()\n    b()\n", "a()\nb()", "x()\na()\nb()", "def f():\n    x()\n    a()\n    b()\n"),
        ("def f():\n    a()\n    b()\n", "a()\nb()", "b()", "def f():\n    b()\n"),
        ("    a()\n    b()\n    c()\n", "a()\nb()\n", "", "    c()\n"),
        ("    a()\n    b(); c()\n", "a()\nb(); ", "", "    c()\n"),
        ("    a() \n    c()\n", "a()\n", "", "    c()\n"),
        ("    a() \n    b()\n", "a()\n    b()", "x()\n    a()\n    b()", "    x()\n    a() \n    b()\n"),
        ("\ta()\n\tb()\n", "a()\n    b()", "x()\n    a()\n    b()", "\tx()\n\ta()\n\tb()\n"),
        ("  y = a()\n  b()\n", "a()\nb()", "x()\na()\nb()", "  y = x()\n  a()\n  b()\n"),
        ("s = 'a  b'; t=1\n", "s = 'a b'; t=1", "s = 'a b'; t=2", "s = 'a  b'; t=2\n"),
        ("s = 'a  b'; t=1\n", "s = 'a b'; t=1", "u = 0\ns = 'a b'\nt=2", "u = 0\ns = 'a  b'\nt=2\n"),
        ("x  = 1\n", "x = 1", "f('x = 1')", "f('x = 1')\n"),
        ("s('a  b')\nt('c  d')\n", "s('a b')\nt('c d')", "u('c d')\nv('a b')", "u('c  d')\nv('a  b')\n"),
        ("    if a:\n        b\n    c\n", "b\nc", "c", "    if a:\n    c\n"),
        ("x=1\n", "x = 1", "x = 2", "x=2\n"),
        ("a=b\n", "a = b", "a in b", "a in b\n"),
        ("echo 'a'\n", 'echo "a"', 'echo "$HOME"', 'echo "$HOME"\n'),
        ('echo "a"\n', "echo 'a'", "echo '$5'", "echo '$5'\n"),
        ("echo '$A' 'b'\n", 'echo "$A" "b"', 'echo "$A" "$B" "c"', "echo '$A' \"$B\" \"c\"\n"),
        ("f('a' + \"b\")\n", 'f("a" + "b")', 'f("a b")', 'f("a b")\n'),
        ("f('a')\n", 'f("a")', 'f("ab")', 'f("ab")\n'),
        ("f('hi')\n", 'f("hi")', 'f("ho", "x")', "f('ho', \"x\")\n"),
    ],
)  # fmt: skip
def test_a_loose_match_takes_the_style_of_the_file_and_says_so(project, data, old, new, expected):
    assert edited(project, data, old, new) == expected.encode()
    assert "loose" in project.call.notes[0]


@pytest.mark.parametrize(
    ("data", "old"),
    [("notable\n", "not able"), ("a b\n", "ab"), ("x  = 10\n", "x = 1"), ("Word\n", "word"), ("y = f()\n", "    f()")],
)
def test_words_are_never_forgiven(project, data, old):
    assert "`old` is not in the file" in refusal(project, data, old)


def test_a_string_of_several_lines_is_not_given_text_that_depends_on_its_quotes(project):
    assert "other quotes" in refusal(project, "echo 'a\nb'\n", 'echo "a\nb"', 'echo "a\n$HOME"')


def test_a_block_sent_without_its_indentation_gets_it_back(project):
    chance = random.Random(3)

    def spelled(lines, unit, base):
        return "\n".join(unit * (base + depth) + text if text else "" for depth, text in lines)

    for _ in range(400):
        unit, base, end = chance.choice(["\t", "  ", "    "]), chance.randint(1, 3), chance.choice(["", "\n"])
        ours = chance.choice([unit, "    "]) if unit == "\t" else unit
        old = [(0, "a()"), *((chance.randrange(3), f"old{n}()") for n in range(chance.randint(1, 4)))]
        new = [(chance.choice([depth] * 4 + [0, 1]), text) for depth, text in old if chance.random() < 0.7]
        for n in range(chance.randint(not new, 3)):
            new.insert(chance.randint(0, len(new)), (chance.randrange(3), f"new{n}()"))
        around = f"top\n{{}}\n{unit * base}next\n".format
        result = edited(project, around(spelled(old, unit, base)), *(spelled(x, ours, 0) + end for x in (old, new)))
        assert result.decode() == around(spelled(new, unit, base)), (old, new)


def test_matches_that_differ_only_in_their_endings_are_ambiguous(project):
    assert "2 times, at lines 1, 4" in refusal(project, b"a\r\nb\r\nz\na\nb\n", "a\nb")


def test_a_loose_match_must_be_unique_even_with_all(project):
    assert "lines 1, 2" in refusal(project, "a  b\na\tb\n", "a b", all=True)


def test_an_exact_match_wins_over_loose_ones(project):
    assert edited(project, "a  b\na b\n", "a b", "c") == b"a  b\nc\n"


def test_overlapping_matches_are_ambiguous(project):
    assert "matches 2 times" in refusal(project, "a\na\na\n", "a\na")


def test_all_replaces_matches_of_either_ending(project):
    assert edited(project, b"a\nb\r\na\r\nb\n", "a\nb", "c\nd", all=True) == b"c\nd\r\nc\r\nd\n"


def test_a_miss_in_a_long_line_shows_the_part_that_is_near(project):
    said = refusal(project, "x;" * 100_000 + "return total_price;" + "y;" * 100_000, "return total_prize;")
    assert "total_price" in said
    assert len(said) < 500


def test_a_misspelt_word_finds_its_line(project):
    assert "2: receive" in refusal(project, "send\nreceive\nclose\n", "recieve")


def test_growth_past_the_limit_is_refused_before_it_is_built(project):
    assert "would grow past" in refusal(project, "a" * 100_000, "a", "b" * 100_000, all=True)


def test_any_bytes_turn_back_into_themselves():
    chance = random.Random(1)
    pieces = [
        b"\xff\xfe",
        b"\xfe\xff",
        b"\xef\xbb\xbf",
        b"a",
        b"a\0",
        b"\0",
        b"\r",
        b"\n",
        b"\xc3\xa9",
        b"\x81",
        b"\xd8",
    ]
    for _ in range(5000):
        data = b"".join(chance.choices(pieces, k=chance.randrange(8)))
        text = Text(data, chance.choice(["", "\r", "\ufeff", "é", "\udc81"]))
        assert text.encode(text.string, "f") == data


def test_bytes_outside_the_match_never_change(project):
    chance = random.Random(2)
    pieces = [b"\r\n", b"\n", b"\r", b" ", b"\t", b"'", b"\xe2\x80\x94", b"x", b"\xfc", b"\0", b"\xef\xbb\xbf", b"\x85"]
    for _ in range(400):
        some = chance.sample(pieces, 5)
        head, tail = (b"".join(chance.choices(some, k=chance.randrange(12))) for _ in "ht")
        gap = chance.choice([b" ", b"\n", b"\r\n", b" \n", b"\t"])
        old = "<one" + ("\n" if b"\n" in gap else " ") + "two>"
        new = "".join(chance.choices(["a", " ", "\n", '"', "two>"], k=chance.randrange(6)))
        data = head + b"<one" + gap + b"two>" + tail
        if b"\0" in data:
            old = "<one" + gap.decode() + "two>"
        result = edited(project, data, old, new)
        assert result.startswith(head) and result.endswith(tail)
        assert result[len(head) : len(result) - len(tail)].split() == new.encode().split()


@pytest.mark.parametrize(
    ("data", "contents", "expected"),
    [
        (b"a\r\n", "b\nc\n", b"b\r\nc\r\n"),
        (b"p\r\nq\nr\r\ns", "o\np\nQ\nr\nx\ns\n", b"o\r\np\r\nQ\nr\r\nx\r\ns\r\n"),
        (b"a\n", "b\r\n", b"b\r\n"),
        (b"a\rb\r", "b\nc\n", b"b\rc\r"),
        (b"abc\r", "#!/bin/sh\necho\n", b"#!/bin/sh\necho\n"),
        (b"\xef\xbb\xbfa", "b", b"\xef\xbb\xbfb"),
        (b"\xef\xbb\xbfa", "\ufeffb", b"\xef\xbb\xbfb"),
        (b"\xef\xbb\xbfa", "b\ufeff", b"\xef\xbb\xbfb\xef\xbb\xbf"),
        (b"\xff\xfea\0", "é", b"\xff\xfe\xe9\0"),
        (b"caf\xe9", "é", b"\xe9"),
        (b"\0\1\r\n", "é\n", b"\xc3\xa9\n"),
    ],
)
def test_write_keeps_the_manner_of_the_file(project, data, contents, expected):
    project.fill({"f": data})
    write(project.call, "f", contents)
    assert project.read("f") == expected


def test_cr_endings_are_not_kept_silently(project):
    project.fill({"f": b"a\rb"})
    write(project.call, "f", "c\n")
    assert project.call.notes == ["kept the CR line endings of f"]


def test_a_raw_write_keeps_nothing(project):
    project.fill({"f": b"\xff\xfea\0\r\0\n\0"})
    write(project.call, "f", "\udc80\n", raw=True)
    assert project.read("f") == b"\x80\n"
