import codecs
import random

import pytest

from casper_core.system.encodings import detect


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (b"", "UTF-8"),
        ("é€😀".encode(), "UTF-8"),
        (codecs.BOM_UTF8 + b"a", "UTF-8"),
        (b"\x1b[31mred\x1b[0m\a\f", "UTF-8"),
        (b"\xff\xfeh\0i\0", "UTF-16LE"),
        (b"\xfe\xff\0h\0i", "UTF-16BE"),
        (b"\xff\xfe\0\0h\0\0\0", "UTF-32LE"),
        (b"\0\0\xfe\xff\0\0\0h", "UTF-32BE"),
        ("hi é\n".encode("utf-16-le"), "UTF-16LE with no BOM"),
        ("hi é\n".encode("utf-16-be"), "UTF-16BE with no BOM"),
        (b"# \xfcber", "Latin-1, guessed"),
        (b"\x93quoted\x94", "Windows-1252, guessed"),
        (b"# -*- coding: cp1251 -*-\n", "Windows-1251, declared"),
        (b"#!/usr/bin/python\r\n# vim: set fileencoding=koi8-r :\r\n# \xc3\xa9", "KOI8-R, declared"),
        (b"\n# -*- coding: latin-1-unix -*-", "Latin-1, declared"),
        (b"<?xml version='1.0' encoding = 'Shift_JIS'?><a/>", "Shift-JIS, declared"),
        (b'<!DOCTYPE html>\n<meta name="a"><meta content="text/html; charset=gbk">', "GBK, declared"),
        (b'@charset "iso-8859-2";', "ISO-8859-2, declared"),
        (b"# coding: utf-8\n# \xfcber", "UTF-8"),
        (codecs.BOM_UTF8 + b"# coding: cp1251", "UTF-8"),
        (b'<?xml version="1.0" encoding="utf-16"?>', "UTF-8"),
        (b'<?xml version="1.0"?><a encoding="gbk"/>', "UTF-8"),
        (b"# coding: klingon", "UTF-8"),
        (b"#\n#\n# coding: gbk", "UTF-8"),
        (b"import os\n# coding: gbk", "UTF-8"),
        (b"open(f, encoding=gbk)", "UTF-8"),
        ("déjà vu".encode() + b"\xff", "UTF-8 with invalid bytes"),
    ],
)
def test_text_is_named(data, name):
    assert detect(data).name == name


@pytest.mark.parametrize("data", [b"\0", b"a\0b", b"\1\0\2\0\3\0\4\0", bytes(100), b"\xff\1\2\3\4\5"])
def test_binary_has_no_encoding(data):
    assert detect(data) is None


@pytest.mark.parametrize("codec", ["utf-8", "utf-16", "utf-32"])
def test_a_prefix_may_end_inside_a_character(codec):
    data = "abc😀".encode(codec)
    assert detect(data[:-1], whole=False) is detect(data)


def test_whatever_is_text_turns_back_into_the_same_bytes():
    rng = random.Random(1)
    pieces = [
        b"a",
        b"\n",
        b"a\0",
        b"\0a",
        b"\xff\xfe",
        b"\xfe\xff",
        b"\xef\xbb\xbf",
        b"\xc3\xa9",
        b"\x81",
        b"\x93",
        b"\xd8",
    ]
    texts = 0
    for _ in range(5000):
        data = b"".join(rng.choices(pieces, k=rng.randrange(7)))
        if found := detect(data):
            texts += 1
            text = data[len(found.bom) :].decode(found.codec, "surrogateescape")
            assert found.bom + text.encode(found.codec, "surrogateescape") == data
    assert texts > 1000
