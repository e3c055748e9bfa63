import codecs
import random

import pytest

from casper_core.errors import Failure
from casper_files.change.match.replacing import replace
from casper_files.change.text import Text

SINGLE_BYTE = (
    "latin-1 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp874 cp866 cp437 koi8-r koi8-u mac-roman"
)
MULTI_BYTE = "cp932 euc-jp gb18030 gbk cp950 big5hkscs cp949"
JAPANESE = "// 設定ファイルを読み込んで、結果を画面に表示します。\n"
RUSSIAN = "Программа читает файл настроек и выводит результат на экран."


def edited(data, old, new, encoding=""):
    text = Text(data, old, encoding=encoding)
    return text.encode(replace(text.string, old, new, False, exactly=False, max_size=1 << 20)[0], "f")


def spellings(codec):
    """Byte sequences that are each one character, and among them those that the codec itself would not write."""
    found = {}
    for data in [bytes([byte]) for byte in range(33, 256)] + [n.to_bytes(2) for n in range(0x8140, 0xFF00, 3)]:
        if len(character := data.decode(codec, "replace")) == 1 and character not in "\ufffd@":
            found[data] = character
    return list(found), [data for data in found if found[data].encode(codec) != data]


@pytest.mark.parametrize("codec", f"{SINGLE_BYTE} iso8859-2 iso8859-5 iso8859-7 {MULTI_BYTE}".split())
def test_an_edit_changes_only_what_it_matched_and_reads_back(codec):
    rng = random.Random(codec)
    usual, unusual = spellings(codec)

    def some(most):
        kinds = [usual, usual, usual, unusual or usual, [b"\n", b" ", b"a", b"\\"]]
        return b"".join(rng.choice(rng.choice(kinds)) for _ in range(rng.randrange(most)))

    made = 0
    for _ in range(100):
        before, old, after = b"x" + some(30), b"@" + some(4) + b"@", some(30)
        foreign = rng.choice("¥‾〜¢é😀") if rng.random() < 0.3 else ""
        new = foreign + some(5).decode(codec)
        data, name = before + old + after, rng.choice([codec, codec, ""])
        seen = Text(data, encoding=name)
        try:
            result = edited(data, old.decode(codec), new, name)
        except Failure:
            assert foreign or not name
            continue
        made += 1
        assert result.decode(seen.encoding.codec, "surrogateescape") == seen.string.replace(old.decode(codec), new)
        if name and not set(new) & set(old.decode(codec) + before.decode(codec)[-3:] + after.decode(codec)[:3]):
            assert result == before + new.encode(codec) + after
    assert made > 30


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "utf-16-be", "iso2022-jp"])
def test_an_edit_keeps_a_named_encoding_and_its_mark(codec):
    assert edited(JAPANESE.encode(codec), "結果", "答え", codec) == JAPANESE.replace("結果", "答え").encode(codec)


def test_a_second_spelling_of_a_character_is_kept():
    line = JAPANESE.encode("cp932")
    assert b"\xfa\x5c".decode("cp932") == b"\xed\x40".decode("cp932")
    data = line + b"\xfa\x5c n=1 \xed\x40\n\xfa\x5c\n"
    assert edited(data, "n=1", "n=2") == data.replace(b"n=1", b"n=2")


def test_the_second_byte_of_a_character_is_not_matched():
    assert edited(JAPANESE.encode("cp932") + b"\\n", "\\", "/") == JAPANESE.encode("cp932") + b"/n"  # 表 is 95 5C


def test_utf_8_that_is_there_by_chance_does_not_change_the_encoding():
    text = "程序读取配置文件的路径，然后把结果显示在屏幕上·完\n"  # 路 is C2 B7, which is · in UTF-8
    assert edited(text.encode("gb18030"), "·完", "。") == text.replace("·完", "。").encode("gb18030")


@pytest.mark.parametrize(("codec", "new"), [("euc-jp", "¥"), ("cp932", "〜"), ("cp932", "é")])
def test_a_character_that_would_read_back_as_another_is_refused(codec, new):
    with pytest.raises(Failure, match=f"cannot hold '{new}'"):
        edited(JAPANESE.encode(codec), "結果", new)


def test_a_change_that_would_change_the_guess_needs_the_encoding():
    with pytest.raises(Failure, match=r"would be taken for UTF-8.*encoding=cp1251"):
        edited(RUSSIAN.encode("cp1251"), RUSSIAN, "Рё")
    text = Text(b"caf\xe9\n", encoding="latin-1")
    assert text.encode("cafÃ©\n", "f") == b"caf\xc3\xa9\n"
    assert text.remarks("f") == ["f is still Latin-1", "give `encoding` to read f, or it is taken for UTF-8"]


@pytest.mark.parametrize(("codec", "comment"), [("gbk", "打开文件"), ("cp1250", "błąd odczytu"), ("latin-1", "©")])
def test_an_unsure_guess_takes_only_ascii(codec, comment):
    data = f"// {comment}\nint n;\n".encode(codec)
    assert edited(data, f"{comment}\nint", f"{comment}\nlong") == data.replace(b"int", b"long")
    for new in ("©", comment):
        with pytest.raises(Failure, match=r"f may be \S+, but that guess is too unsure to add .*`encoding`"):
            edited(data, "n;", new)
    with pytest.raises(Failure, match="too unsure to convert it to the UTF-8"):
        edited(data, "//", "# coding: utf-8")
    assert edited(data, "n;", comment, codec) == data.replace(b"n;", comment.encode(codec))


@pytest.mark.parametrize("head", ["# -*- coding: {} -*-\n", '<?xml version="1.0" encoding="{}"?>\n'])
def test_a_file_is_written_as_it_declares(head):
    old, text = head.format("cp1251"), head.format("cp1251") + "Привет"
    assert edited(f"{old}hello".encode(), "hello", "Привет") == text.encode("cp1251") == Text(b"").encode(text, "f")
    for name in ("utf-8", "koi8-r"):
        assert edited(text.encode("cp1251"), "cp1251", name) == text.replace("cp1251", name).encode(name)
    assert edited(text.encode("cp1251"), old, "") == "Привет".encode()
    assert Text(b"", raw=True).encode(text, "f") == text.encode()
    with pytest.raises(Failure, match="is Windows-1251, declared, which cannot hold 'é'"):
        edited(text.encode("cp1251"), "Привет", "é")


def test_a_wrong_name_is_refused():
    with pytest.raises(Failure, match="not UTF-16LE, at byte 2"):
        Text(b"abc", encoding="utf-16")
    with pytest.raises(Failure, match="binary when it is read as KOI8-R"):
        Text(b"a\0b", encoding="koi8-r")


def test_a_huge_line_with_a_second_spelling_is_refused():
    text = Text(b"\xfa\x5c" + b"a" * (2 << 20), encoding="cp932")
    with pytest.raises(Failure, match="too long"):
        text.encode(text.string + "b", "f")


@pytest.mark.parametrize(
    ("old", "name", "new"),
    [
        (b"", "utf-16", codecs.BOM_UTF16_LE + b"\xe9\0"),
        (b"", "utf-16be", b"\0\xe9"),
        (b"a", "utf-8-sig", codecs.BOM_UTF8 + b"\xc3\xa9"),
        (codecs.BOM_UTF8 + b"a", "utf-8", codecs.BOM_UTF8 + b"\xc3\xa9"),
        (codecs.BOM_UTF8 + b"a", "latin1", b"\xe9"),
        ("a".encode("utf-16"), "utf-8", b"\xc3\xa9"),
        (b"\xe9t\xe9", "", b"\xe9"),
    ],
)
def test_converting(old, name, new):
    text = Text(old)
    text.convert(name)
    assert text.encode("é", "f") == new
