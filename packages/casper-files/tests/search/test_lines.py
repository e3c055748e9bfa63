import random
from types import SimpleNamespace

import pytest

from casper_core.call import Call
from casper_core.errors import Failure
from casper_files.read.textfile import TextFile
from casper_files.search import contents, counts, engine, matcher
from casper_files.search.grep import grep

ATOMS = [*"abé .", r"\w", r"\d", r"\s", r"\S", r"\W", r"\.", r"\/", "[ab]", "[^a]", "[[:upper:]]", "(a|B)", "(?:ab)"]
COUNTS = ["", "", "", "*", "+", "?", "{2}", "+?"]


def matches(found):
    return [(line["path"], line["line"], line["text"]) for line in found["lines"] if line["match"]]


def test_both_searches_agree_on_the_common_syntax(write, both, monkeypatch):
    monkeypatch.setattr(contents, "BLOCK", 32)
    rng = random.Random(5)
    for number, codec in enumerate(["utf-8", "utf-8", "utf-8", "utf-8-sig", "utf-16"]):
        lines = ["".join(rng.choices("aabBéÉ1 ./", k=rng.randrange(14))) for _ in range(12)]
        write({f"d{number % 2}/f{number}": ["\n", "\r\n"][number % 2].join(lines).encode(codec)})
    matched = 0
    for _ in range(40):
        body = "".join(rng.choice(ATOMS) + rng.choice(COUNTS) for _ in range(rng.randint(1, 3)))
        pattern = rng.choice(["", "", "^", r"\b"]) + body + rng.choice(["", "", "$", r"\b", "|11"])
        options = {"ignore_case": rng.random() < 0.3, "context": rng.randrange(3), "limit": rng.choice([3, 200])}
        matched += bool(both(grep, pattern, width=rng.choice([8, 400]), **options)["total"])
    assert matched > 20


def test_a_literal_is_only_text(write, both):
    rng = random.Random(6)
    lines = ["".join(rng.choices("\\.+*?()|[]{}^$#&-~<>/'\" nrxé", k=5)) for _ in range(40)]
    write({"f": "\n".join(lines)})
    for line in lines:
        expected = [("f", number, text) for number, text in enumerate(lines, 1) if line[1:4] in text]
        assert matches(both(grep, line[1:4], literal=True)) == expected


def test_a_cut_line_says_where_its_piece_starts(write, both, monkeypatch):
    monkeypatch.setattr(contents, "BLOCK", 16)
    rng = random.Random(7)
    for _ in range(30):
        line = "é" * rng.randrange(60) + "X" + "ü" * rng.randrange(60)
        write(
            {"f": f"# coding: {(codec := rng.choice(['utf-8', 'utf-16', 'latin-1']))}\n{line}\r\nafter".encode(codec)}
        )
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
    ("pattern", "why"),
    [
        ("a(", "literal"),
        ("a\nb", "multiline=true"),
        (r"a\nb", "multiline=true"),
        ("\\", "escape"),
        ("a{2,1}", "repeat"),
    ],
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
    write({"f": "a" * 100 + "cab"})
    assert grep(Call(str(project)), r"^(a+)+\1b", seconds=0.2)["timed_out"]


def test_context_is_right_across_passages_and_batches(write, both, monkeypatch):
    monkeypatch.setattr(contents, "BLOCK", 8)
    monkeypatch.setattr(matcher, "BATCH_BYTES", 60)
    rng = random.Random(8)
    for _ in range(40):
        lines = [*rng.choices(["", "é", "other", "é hit"], k=rng.randrange(30)), "end"]
        write({"f": rng.choice(["\n", "\r\n"]).join(lines) + rng.choice(["", "\n"])})
        before, after, limit = rng.randrange(5), rng.randrange(5), rng.choice([1, 3, 99])
        hits = [number for number, line in enumerate(lines, 1) if "hit" in line][:limit]
        expected = [
            (number, line, number in hits)
            for number, line in enumerate(lines, 1)
            if any(hit - before <= number <= hit + after for hit in hits)
        ]
        found = both(grep, "hit", before=before, after=after, limit=limit, multiline=rng.random() < 0.3)
        assert [(line["line"], line["text"], line["match"]) for line in found["lines"]] == expected


@pytest.mark.parametrize(
    ("pattern", "lines", "total"),
    [
        (r"b\nc", [2, 3], 1),
        ("b\nc", [2, 3], 1),
        (r"é\n", [1], 1),
        (r"(?s)b.*d", [2, 3, 4], 1),
        (r"b.*d", [], 0),
        (r"b\nc|c\nd", [2, 3, 4], 1),
        (r"\A.|.\z", [1, 4], 2),
        (r"d\s*next", [], 0),
        ("^", [1, 2, 3, 4], 4),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_multiline_match_gives_each_of_its_lines_once(write, both, pattern, lines, total, ending):
    write({"f": ending.join(["é", "b", "c c", "d"]), "g": "next\n"})
    found = both(grep, pattern, multiline=True)
    assert [line for path, line, _ in matches(found) if path == "f"] == lines
    assert sum(file["matches"] for file in found["counts"] if file["path"] == "f") == total


def test_a_glance_never_takes_text_for_binary(project, write):
    rng = random.Random(10)
    dismissed = 0
    for _ in range(1000):
        text = "".join(rng.choices("a\n\0\1\u0100\u0401", [40, 4, rng.choice([0, 9]), 1, 2, 2], k=30))
        write({"f": (data := text.encode(rng.choice(["utf-8", "utf-16-le", "utf-16-be"])))})
        if contents.is_plainly_binary(data):
            dismissed += 1
            with TextFile(str(project / "f"), "f") as file:
                assert not file.searchable, data
    assert dismissed > 100


def test_a_file_that_changes_between_the_passes_shows_only_what_matches(project, write, monkeypatch):
    versions = ["NEEDLE\nother\n", "other\nNEEDLE\n"]
    run = counts.MatchCounts.count

    def swapping(*args):
        answer = run(*args)
        versions.reverse()
        write({"f": versions[0]})
        return answer

    write({"f": versions[0]})
    monkeypatch.setattr(counts.MatchCounts, "count", swapping)
    assert matches(grep(Call(str(project)), "NEEDLE")) == [("f", 2, "NEEDLE")]
    versions[1] = "gone\n"
    found = grep(Call(str(project)), "NEEDLE")
    assert (found["lines"], found["problems"]) == ([], ["f: it changed during the search"])


@pytest.mark.parametrize(("multiline", "why"), [(False, "it has a line of over"), (True, "a match could span")])
def test_too_much_to_match_at_once_is_reported(write, both, monkeypatch, multiline, why):
    monkeypatch.setattr(contents, "_LONGEST_PASSAGE", 100)
    monkeypatch.setattr(contents, "BLOCK", 16)
    monkeypatch.setattr(engine, "LONGEST_WINDOW", 100)
    write({"f": "x\n" * 60 if multiline else "x" * 101, "g": "x"})
    found = both(grep, "(?s)x.*", multiline=multiline)
    assert matches(found) == [("g", 1, "x")]
    assert found["problems"][0].startswith(f"f: {why}")


def test_a_batch_keeps_its_files_apart(write, both):
    write({"a": "x", "b": "", "c": "y\n\n", "d": "x\n"})
    assert both(grep, "xy")["total"] == 0
    assert matches(both(grep, "^$")) == [("c", 2, "")]
    assert matches(both(grep, "$")) == [("a", 1, "x"), ("c", 1, "y"), ("c", 2, ""), ("d", 1, "x")]


def test_a_word_is_found_wherever_the_pieces_of_a_file_meet(write, both, monkeypatch):
    monkeypatch.setattr(contents, "BLOCK", 100)
    word = "long" * 20
    write({f"f{lead}": "." * lead + word for lead in range(250)})
    assert both(grep, word, files_only=True)["total"] == 250


def test_a_deadline_keeps_the_matches_that_were_waiting_for_a_batch(project, write, monkeypatch):
    write({"a": "hit", "b": "hit"})
    clock = iter([0, 0, 99])
    monkeypatch.setattr(counts, "time", SimpleNamespace(monotonic=clock.__next__))
    found = grep(Call(str(project)), "hit")
    assert (matches(found), found["timed_out"]) == ([("a", 1, "hit")], True)


def test_it_is_said_if_near_misses_were_not_looked_for_everywhere(write, both, monkeypatch):
    monkeypatch.setattr(counts, "MOST_SUSPECTS", 1)
    write({"a": "one", "b": "two"})
    assert both(grep, "ONE", explain=True)["hints"] == ["ignore_case=true would match a:1:one"]
    assert both(grep, "TWO", explain=True)["hints"] == ["near misses were looked for only in the first 1 files"]
    assert both(grep, "two", explain=True)["total"] == 1


@pytest.mark.parametrize("pattern", ["ab+*c", "ab+??c", "ab+{0}c", "[x[y]a]c", r"\p{Ll}c"])
def test_syntax_that_only_ripgrep_has_rules_nothing_out(project, write, program, pattern):
    program("rg")
    write({"f": "ac\n"})
    assert grep(Call(str(project)), pattern)["total"] == 1


def test_a_carriage_return_ends_a_line_only_in_a_file_with_no_line_feed(write, both):
    write({"log": "start\n1%\r9%", "old": "start\r9%\r"})
    assert matches(both(grep, "9%$")) == [("log", 2, "1%\r9%"), ("old", 2, "9%")]


def test_a_log_that_mixes_utf_8_and_latin_1_is_searched_in_both(write, both):
    write({"log": "über\n".encode() + "über café\n".encode("latin-1")})
    assert matches(both(grep, "über")) == [("log", 1, "über"), ("log", 2, "über café")]
