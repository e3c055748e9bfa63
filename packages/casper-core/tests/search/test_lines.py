import random

import pytest

from casper_core.call import Call
from casper_core.errors import Failure
from casper_core.fs import textfile
from casper_core.search.grep import grep

ATOMS = [*"abé .", r"\w", r"\d", r"\s", r"\S", r"\W", r"\.", r"\/", "[ab]", "[^a]", "[[:upper:]]", "(a|B)", "(?:ab)"]
COUNTS = ["", "", "", "*", "+", "?", "{2}", "+?"]


def matches(found):
    return [(line["path"], line["line"], line["text"]) for line in found["lines"] if line["match"]]


def test_both_searches_agree_on_the_common_syntax(write, both, monkeypatch):
    monkeypatch.setattr(textfile, "BLOCK", 32)
    rng = random.Random(5)
    for number, codec in enumerate(["utf-8", "utf-8", "utf-8", "utf-8-sig", "utf-16"]):
        lines = ["".join(rng.choices("aabBéÉ1 ./", k=rng.randrange(14))) for _ in range(12)]
        write({f"d{number % 2}/f{number}": ["\n", "\r\n"][number % 2].join(lines).encode(codec)})
    matched = 0
    for _ in range(150):
        body = "".join(rng.choice(ATOMS) + rng.choice(COUNTS) for _ in range(rng.randint(1, 3)))
        pattern = rng.choice(["", "", "^", r"\b"]) + body + rng.choice(["", "", "$", r"\b", "|11"])
        options = {"ignore_case": rng.random() < 0.3, "context": rng.randrange(3), "limit": rng.choice([3, 200])}
        matched += bool(both(grep, pattern, width=rng.choice([8, 400]), **options)["total"])
    assert matched > 75


def test_a_literal_is_only_text(write, both):
    rng = random.Random(6)
    lines = ["".join(rng.choices("\\.+*?()|[]{}^$#&-~<>/'\" nrxé", k=5)) for _ in range(40)]
    write({"f": "\n".join(lines)})
    for line in lines:
        expected = [("f", number, text) for number, text in enumerate(lines, 1) if line[1:4] in text]
        assert matches(both(grep, line[1:4], literal=True)) == expected


def test_a_cut_line_says_where_its_piece_starts(write, both, monkeypatch):
    monkeypatch.setattr(textfile, "BLOCK", 16)
    rng = random.Random(7)
    for _ in range(30):
        line = "é" * rng.randrange(60) + "X" + "ü" * rng.randrange(60)
        write({"f": f"before\n{line}\r\nafter".encode(rng.choice(["utf-8", "utf-16", "latin-1"]))})
        [found] = both(grep, "X", width=20)["lines"]
        start = (found["column"] or 1) - 1
        assert "X" in found["text"]
        assert found["text"] == line[start : start + 20]
        assert bool(found["more"]) == (start + 20 < len(line))


@pytest.mark.parametrize(
    ("pattern", "lines"),
    [
        (r"(?<=a)b", [1]),
        (r"(c)\1", [2]),
        (r"b(?!\s)", [1]),
        ("d{", [3]),
        (r"\r", [4]),
        (r"\x{65}\z", [4]),
        ("", [1, 2, 3, 4]),
    ],
)
def test_patterns_at_the_edge_of_either_syntax(write, both, pattern, lines):
    write({"f": "ab\ncc\nd{\ne\r\n"})
    assert [line for _, line, _ in matches(both(grep, pattern))] == lines


@pytest.mark.parametrize(
    ("pattern", "why"), [("a(", "literal"), ("a\nb", "one line"), (r"a\nb", "one line"), ("\\", "escape")]
)
def test_a_bad_pattern_says_what_to_do(project, pattern, why):
    with pytest.raises(Failure, match=why):
        grep(Call(str(project)), pattern)


def test_binary_files_are_passed_over_and_that_is_said(write, both):
    write({"program": b"\x7fELF\2\1\0word\n", "picture.png": b"\x89PNG\r\n\x1a\n\0\0\0\1word"})
    found = both(grep, "word")
    assert (found["total"], found["skipped_binary"]) == (0, True)


def test_text_is_searched_in_every_encoding_and_despite_a_zero_byte(write, both):
    files = {codec: "one\nüber\n".encode(codec) for codec in ("utf-8", "latin-1", "utf-16", "utf-16-be", "utf-32")}
    files |= {"early": "a\0b\nüber\n", "late": "one\nüber\n" + "filler\n" * 30_000 + "\0"}
    write(files | {"other": b"\xfc and \xdc\n"})
    for pattern in ("über", "ber$", "[ö-ü]b", r"\xFCb", "(?i)ÜB.R"):
        assert matches(both(grep, pattern)) == [(name, 2, "über") for name in sorted(files)], pattern
    assert matches(both(grep, "a.b", path="early")) == [("early", 1, "a␀b")]


@pytest.mark.parametrize("codec", ["latin-1", "utf-16-be", "utf-32"])
def test_a_named_file_is_searched_in_its_own_encoding(write, both, codec):
    write({"f": "one\nüber\n".encode(codec)})
    assert matches(both(grep, "üb", path="f")) == [("f", 2, "über")]


def test_the_deadline_stops_a_catastrophic_pattern(project, write):
    write({"f": "a" * 100})
    assert grep(Call(str(project)), r"(a+)+\1b", seconds=0.2)["timed_out"]
