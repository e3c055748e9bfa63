import random
import unicodedata

import pytest

from casper_core.errors import Failure
from casper_files.change.apply import apply
from casper_files.change.match.replacing import replace


def replaced(text, old, new):
    return replace(text, old, new, False, exactly=False, max_size=1 << 20)


def decomposed(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize(
    ("text", "old", "new", "expected", "mismatch"),
    [
        ("cafe\u0301 ouvert\n", "café ouvert", "café fermé", "cafe\u0301 fermé\n", "Unicode forms of the same letters"),
        ("café ouvert\n", "cafe\u0301 ouvert", "cafe\u0301 shut", "café shut\n", "Unicode forms of the same letters"),
        ("a – b\n", "a - b", "a - c", "a – c\n", "dashes"),
        ("x = −1\n", "x=-1", "x=-2", "x = −2\n", "whitespace and dashes"),
        ("a - b\n", "a — b", "a — c", "a - c\n", "dashes"),
        ('say "a – b"\n', "say 'a - b'", "say 'a - $c'", "say 'a – $c'\n", "quotes and dashes"),
        ("a =\u0338 b\n", "a ≠ b", "a ≠ c", "a =\u0338 c\n", "Unicode forms of the same letters"),
    ],
)
def test_a_loose_match_keeps_the_files_characters(text, old, new, expected, mismatch):
    result, report = replaced(text, old, new)
    assert (result, report.mismatch) == (expected, mismatch)


def test_only_the_changed_word_changes_whatever_the_forms():
    rng = random.Random(1)
    words = ["café", "Việt", "한글", "がっこう", "й", "ᾷ", "-", "x", "naïve", "≠", "ड़"]
    for _ in range(300):
        sent = [*rng.choices(words, k=3), "OLD", *rng.choices(words, k=3)]
        real = [rng.choice([word, decomposed(word)]).replace("-", rng.choice("-–—")) for word in sent]
        before, after = (" ".join(rng.choices(words, k=rng.randrange(9))) for _ in range(2))
        text, old = f"{before} {' '.join(real)} {after}\n", " ".join(sent)
        assert replaced(text, old, old.replace("OLD", "new"))[0] == text.replace("OLD", "new")


@pytest.mark.parametrize(
    ("text", "old"),
    [
        ("le  café", "le cafe"),
        ("le  cafe\u0301", "le cafe"),
        ("le  cafe", "le café"),
        ("a  한", "a 하"),
        ("a  ≠", "a ="),
    ],
)
def test_part_of_a_letter_is_no_match(text, old):
    with pytest.raises(Failure, match="is not in the file"):
        replaced(text, old, "new")


def test_a_patch_matches_in_the_same_way(project):
    project.fill({"f": "cafe\u0301\na – b\n"})
    apply(project.call, "*** Begin Patch\n*** Update File: f\n@@\n café\n-a - b\n+a - c\n*** End Patch\n")
    assert project.read("f").decode() == "cafe\u0301\na – c\n"


@pytest.mark.parametrize(
    ("line", "old", "named"),
    [
        ("user p\u0430ssword = 1", "password = 1", "U+0430 CYRILLIC SMALL LETTER A where you sent `a`"),
        ("pass\u200bword = 1", "password = 1", "U+200B ZERO WIDTH SPACE where you sent nothing"),
        ("password = 1", "pass\xadword = 1", "nothing where you sent U+00AD SOFT HYPHEN"),
        ("please wait… now", "please wait...", "U+2026 HORIZONTAL ELLIPSIS where you sent `...`"),
        ("x = total（items）", "total(items)", "U+FF08 FULLWIDTH LEFT PARENTHESIS where you sent `(`"),
        ("the \ufb01le is open", "file is open", "U+FB01 LATIN SMALL LIGATURE FI where you sent `fi`"),
        ("use \u0441ount += 1", "count += 1", "U+0441 CYRILLIC SMALL LETTER ES where you sent `c`"),
        ("size 5 \xb5m wide", "size 5 \u03bcm", "U+00B5 MICRO SIGN where you sent U+03BC GREEK SMALL LETTER MU"),
    ],
)
def test_a_miss_names_what_cannot_be_seen(line, old, named):
    with pytest.raises(Failure) as caught:
        replaced(f"first\n{line}\n", old, "new")
    assert f"\n(line 2 has {named})" in str(caught.value)


@pytest.mark.parametrize(("line", "old"), [("return total", "retrun total"), ("привет мир", "превет мир")])
def test_a_plain_slip_names_no_code_point(line, old):
    with pytest.raises(Failure) as caught:
        replaced(line, old, "new")
    assert str(caught.value).endswith(f"1: {line}")
