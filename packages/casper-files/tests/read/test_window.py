import itertools
import random
import re

import pytest

from casper_core.errors import Failure
from casper_files.read import textfile
from casper_files.read.window import read

# U+0A00 and U+0100 side by side hold a UTF-16 newline that is not one.
ALPHABETS = dict.fromkeys(["utf-8", "utf-8-sig", "utf-16", "utf-32"], "ab é€😀\u0a00\u0100\r\n\n") | {
    "latin-1": "ab ü\n"
}


def lines_of(text, whole=None):
    end = "\n" if "\n" in (whole or text) else "\r"
    return re.findall(f"[^{end}]*{end}|[^{end}]+", text)


@pytest.fixture(params=ALPHABETS)
def samples(request, tmp_path, monkeypatch):
    """Random texts, each in turn saved as `f`. Small blocks put every kind of character across a boundary."""
    monkeypatch.setattr(textfile, "BLOCK", 16)

    def generate():
        rng = random.Random(request.param)
        for _ in range(120):
            text = "".join(rng.choices(ALPHABETS[request.param], k=rng.randrange(1, 90)))
            (tmp_path / "f").write_bytes(text.encode(request.param))
            yield rng, text

    return generate()


def test_following_next_reads_everything_once(call, samples):
    for rng, text in samples:
        limit, most = rng.randint(1, 5), rng.randint(4, 30)
        start = rng.choice([1, -rng.randint(1, 12)])
        place, seen = {"offset": start}, ""
        while place:
            window = read(
                call, "f", offset=place["offset"], column=place.get("column") or 1, limit=limit, max_bytes=most
            )
            assert 0 < len(window["text"].encode()) <= most
            assert len(lines_of(window["text"], text)) <= limit
            seen += window["text"]
            place = window.get("next")
        assert seen == "".join(lines_of(text)[min(start, 0) :])


def test_a_window_is_a_slice_of_the_lines(call, samples):
    for rng, text in samples:
        lines = lines_of(text)
        offset, limit = rng.randint(1, len(lines)), rng.randint(1, 4)
        assert read(call, "f", offset=offset, limit=limit)["text"] == "".join(lines[offset - 1 :][:limit])
        with pytest.raises(Failure, match=f"has {len(lines)} line"):
            read(call, "f", offset=len(lines) + rng.randint(1, 3))


def test_an_encoding_that_shows_only_late_is_still_named(call, tmp_path):
    (tmp_path / "f").write_bytes(b"plain\n" * 50_000 + b"\xfcber\n")
    window = read(call, "f", offset=-1)
    assert (window["text"], window["encoding"]) == ("über\n", "Latin-1, guessed")


def test_stray_bytes_do_not_garble_utf_8(call, tmp_path):
    (tmp_path / "f").write_bytes("déjà ".encode() + b"\xff")
    window = read(call, "f")
    assert (window["text"], window["encoding"]) == ("déjà \ufffd", "UTF-8 with invalid bytes")


def test_a_column_past_the_line_says_its_length(call, tmp_path):
    (tmp_path / "f").write_text("abc\ndef")
    for offset in (1, 2):
        with pytest.raises(Failure, match=f"line {offset}, which has 3 characters"):
            read(call, "f", offset=offset, column=9)


def test_the_ends_of_a_huge_file_are_read_without_its_middle(call, tmp_path):
    with (tmp_path / "f").open("wb") as file:
        file.write(b"first\n" * 20_000)
        file.seek(1 << 40)
        file.write(b"last\n" * 20_000)
    assert read(call, "f", limit=2)["text"] == "first\n" * 2
    tail = read(call, "f", offset=-3, limit=2)
    assert (tail["text"], tail["next"]["offset"]) == ("last\n" * 2, -1)


def test_a_line_that_takes_too_long_to_reach_is_refused(call, tmp_path, monkeypatch):
    (tmp_path / "endless").write_text("line\n")
    monkeypatch.setattr(textfile.TextFile, "blocks", lambda *_: itertools.repeat("line\n"))
    monkeypatch.setattr("casper_files.read.window._SECONDS_TO_SEEK", 0.01)
    with pytest.raises(Failure, match=r"was not reached .* try a negative offset"):
        read(call, str(tmp_path / "endless"), offset=10**12)


@pytest.mark.parametrize("ascii_lines", [0, 20_000])
def test_a_long_line_in_a_code_page_is_cut_between_characters(call, tmp_path, ascii_lines):
    line = "設定ファイルを読み込んで、結果を画面に表示します。x" * 5
    (tmp_path / "f").write_bytes(b"plain\n" * ascii_lines + line.encode("cp932"))
    place, seen = {"offset": ascii_lines + 1}, ""
    while place:
        window = read(call, "f", max_bytes=20, **place)
        seen, place = seen + window["text"], window.get("next")
    assert seen == line


def test_every_window_has_the_guess_of_the_whole_file(call, tmp_path):
    lines = ["Программа читает файл настроек и выводит результат на экран.\n", "да\n", "Рё\n"]  # the last is UTF-8 too
    (tmp_path / "f").write_bytes("".join(lines).encode("cp1251"))
    assert [read(call, "f", offset=n, limit=1)["text"] for n in (1, 2, 3)] == lines


def test_a_log_may_mix_utf_8_and_latin_1(call, tmp_path):
    (tmp_path / "f").write_bytes(b"\xfcber \xe4\xf6\xfc\n" + "café\n".encode())
    assert [read(call, "f", offset=n, limit=1)["text"] for n in (1, 2)] == ["über äöü\n", "café\n"]
