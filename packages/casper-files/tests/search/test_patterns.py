"""A pattern has one meaning, whatever the options, the size of the file, and whether ripgrep is installed."""

import random
import re
import subprocess

import pytest

from casper_core.call import Call
from casper_core.errors import Failure
from casper_files.search import contents, engine, large, ripgrep
from casper_files.search.grep import grep
from casper_files.search.pattern import Pattern

ATOMS = r"""
a b B k s é 1 _ . \. \x20 \w \W \d \D \s \S [ab] [^a] [a-] []a] [\s,] [^\W\d] [é-ü] [[:upper:]] [[:^alpha:]] [[:punct:]]
[a-z&&[^ac]] [\w--b] [a-c~~b-k] [^[ab][:digit:]] (a|B) (?:ab|) (?i:b) (?-i:a) (?P<n>é|1) \x{e9}
""".split()  # noqa: SIM905
COUNTS = ["", "", "", "", "*", "+", "?", "{2}", "{0,2}", "{2,}", "+?", "+*"]
ROUNDS = 100
LETTERS = "aaabbBckKsé É1_., \u212a\u017f\u0301\u093f²\x1c"


def random_pattern(rng, atoms=ATOMS):
    body = "".join(atom + rng.choice(COUNTS) for atom in rng.sample(atoms, rng.randint(1, 3)))
    return rng.choice(["", "", "^", r"\b", "(?i)"]) + body + rng.choice(["", "", "$", r"\b", "|11", r"\B"])


def numbers(found):
    return [line["line"] for line in found["lines"] if line["match"]]


def test_a_pattern_means_what_it_does_to_ripgrep(project, write, program):
    rng = random.Random(1)
    write({"f": "".join("".join(rng.choices(LETTERS, k=rng.randrange(1, 7))) + "\n" for _ in range(80))})
    for _ in range(ROUNDS):
        pattern = random_pattern(rng)
        done = subprocess.run([program("rg"), "--no-config", "-n", "-e", pattern, "f"], cwd=project, stdout=-1)
        expected = [int(line.partition(b":")[0]) for line in done.stdout.split(b"\n") if line]
        assert numbers(grep(Call(str(project)), pattern)) == expected, pattern


@pytest.mark.parametrize("multiline", [False, True])
@pytest.mark.parametrize(
    ("pattern", "lines"),
    [
        ("^[[:^alpha:]]$", [4]),
        ("^[a-z&&[^ac]]$", [2]),
        ("^[a-c--b]$", [1, 3]),
        (r"^\w+$", [1, 2, 3, 4, 5, 7]),
        (r"\bह\b", []),
        ("(?x) ^ a # or not", [1]),
        ("^(?i)B", [2]),
        ("[[(]", [6]),
    ],
)
def test_options_do_not_change_the_meaning(write, both, pattern, lines, multiline):
    write({"f": "a\nb\nc\n1\nहिंदी\n([²\nλόγος\n"})
    assert numbers(both(grep, pattern, multiline=multiline)) == lines


@pytest.mark.parametrize("multiline", [False, True])
def test_a_unicode_property_is_looked_up_or_refused(project, write, program, monkeypatch, multiline):
    program("rg")
    write({"f": "word\nλόγος\n"})
    assert numbers(grep(Call(str(project)), r"^\p{Greek}[^\P{Greek}]+$", multiline=multiline)) == [2]
    monkeypatch.setenv("PATH", "")
    with pytest.raises(Failure, match="needs ripgrep"):
        grep(Call(str(project)), r"\p{Greek}", multiline=multiline)


def test_a_line_that_matches_is_never_ruled_out(project, program):
    program("rg")
    rng, atoms = (
        random.Random(2),
        [*ATOMS, "。", "表", "(?!a)", "(?<=a)", r"(a|.)(?i:\1)", "(?:^|b)", "(?:a$)", "(?:\\bb)"],
    )
    lines = ["".join(rng.choices("aaabbBkKs1_., 。表é\u212a\x1c", k=rng.randrange(6))) for _ in range(150)]
    saved = [
        (data.decode(codec, "replace"), data + rng.choice([b"\n", b"\r\n"]))
        for codec in ("utf-8", "cp932", "gb18030", "latin-1")
        for data in (line.encode(codec, "ignore") for line in lines)
    ]
    ruled_out = 0
    for _ in range(ROUNDS):
        text = random_pattern(rng, atoms)
        pattern = Pattern(Call(str(project)), text, ignore_case=rng.random() < 0.2)
        left = ripgrep.narrow(pattern.call, pattern.tree, [data for _, data in saved])
        for (line, data), candidate in zip(saved, left, strict=True):
            if not (candidate and pattern.could_match(data)):
                ruled_out += 1
                assert not engine.count_lines(pattern, f"{line}\n".encode()), (text, data)
    assert ruled_out > 100 * ROUNDS


def test_a_multiline_match_does_not_depend_on_where_the_file_is_divided(project, write, monkeypatch):
    rng = random.Random(3)
    atoms = [
        *"abé.",
        r"\n",
        r"\s",
        "[^a]",
        "(?s:.)",
        r"(?:a\n)",
        r"(?:\s|b\n?a)",
        r"(?!\n\n)",
        r"(?<=\n)",
        r"(?:\z)",
        r"(?:\A)",
    ]
    for _ in range(3 * ROUNDS):
        write({"f": "".join(rng.choices("aabé \n\n", k=rng.randrange(60)))})
        pattern, answers = random_pattern(rng, atoms).replace("+*", "*?"), []
        for block in (1000, 4):
            monkeypatch.setattr(contents, "BLOCK", block)
            answers.append(grep(Call(str(project)), pattern, multiline=True, context=1))
        text = (project / "f").read_text()
        at_once = Pattern(Call(str(project)), pattern, multiline=True)
        spans = engine._settled(at_once, text.encode(), 0, engine.python.whole)[0] if text else []
        assert answers[0] == answers[1] and answers[0]["total"] == len(spans), (pattern, text)


def test_a_multiline_search_holds_only_the_lines_that_are_undecided(project, write, monkeypatch):
    monkeypatch.setattr(engine, "LONGEST_WINDOW", 4 * contents.BLOCK)
    write({"f": "begin\nsome text é\nend\n" * 50_000})
    found = grep(Call(str(project)), "(?s)begin.*?end", multiline=True, files_only=True)
    assert (found["total"], found["problems"]) == (50_000, [])


@pytest.mark.parametrize("stray", [b"", b"\n\xe9 hit\n"])
def test_a_large_file_is_searched_as_a_small_one_is(project, write, both, monkeypatch, stray):
    monkeypatch.setattr(contents, "BLOCK", 32)
    monkeypatch.setattr(contents, "_LARGE", 32)
    monkeypatch.setattr(large, "FEW", 4)
    rng = random.Random(4)
    for _ in range(15):
        lines = rng.choices(["", "--", "12-é", "hit not", "3:hit"], [9, 3, 9, 1, rng.choice([1, 4])], k=40)
        write({"f": rng.choice(["\n", "\r\n"]).join(lines).encode() + stray})
        options = {"before": rng.randrange(3), "after": rng.randrange(3), "limit": rng.choice([1, 99])}
        found = both(grep, "hit(?! not)", **options)
        assert found["total"] == len(re.findall(rb"hit(?! not)", (project / "f").read_bytes()))


def test_ripgrep_spares_the_engine_a_line_that_would_take_it_for_ever(project, write, program):
    program("rg")
    write({"f": "a" * 100 + "cb\naab\n"})
    assert numbers(grep(Call(str(project)), "^(a+)+b")) == [2]


def test_a_search_for_what_a_wrong_guess_would_hide_counts_the_guesses(write, both):
    write({"old": "Grüße\n".encode("latin-1"), "new": "Grüße\n"})
    assert both(grep, "Grѓ", explain=True)["hints"] == [
        "the encoding of 1 file had to be guessed; give `encoding` if you know it"
    ]
    assert both(grep, "Grx", explain=True)["hints"] == []


def test_a_declared_code_page_counts_though_the_lines_pass_for_utf_8(write, both):
    write({"f.py": b"# coding: latin-1\nname = '\xc3\xa9'\n"})
    assert (both(grep, "Ã©")["total"], both(grep, "é")["total"]) == (1, 0)
