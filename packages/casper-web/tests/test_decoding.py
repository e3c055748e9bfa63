from email.message import Message

import pytest

from casper_web.decoding import is_page, text_of


def headers(kind):
    message = Message()
    if kind:
        message["Content-Type"] = kind
    return message


@pytest.mark.parametrize(
    ("kind", "text", "codec"),
    [
        ("text/html; charset=ISO-8859-1", "“café” €", "cp1252"),
        ("text/html; charset=ISO-8859-1", "“café” €", "utf-8"),
        ("text/html; charset=koi8-r", "café", "utf-8-sig"),
        ("text/html; charset=gb2312", "朱镕基", "gbk"),
        ("text/html; charset=nonsense", "café", "utf-8"),
        ("text/html", "<!-- a --><meta charset='koi8-r'>мир", "koi8-r"),
        ("text/html", "<meta charset=utf-16>café", "utf-8"),
        ("text/plain", "Это страница документации на русском языке", "cp1251"),
        ("application/json", '{"a": "é"}', "utf-16"),
        ("application/octet-stream", "MZ starts this text", "ascii"),
        ("text/html", "", "ascii"),
    ],
)
def test_text_is_read_as_it_was_written(kind, text, codec):
    assert text_of(text.encode(codec), headers(kind)) == text


def test_a_stray_byte_costs_only_itself():
    assert text_of("déjà vu".encode() + b"\xa9\0\r.\r\n", headers("text/html; charset=utf-8")) == "déjà vu\ufffd\n.\n"


@pytest.mark.parametrize("body", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"PK\3\4\0\0", b"%PDF-1.1"])
def test_a_binary_file_is_one_whatever_it_is_called(body):
    assert text_of(body, headers("text/html; charset=utf-8")) is None


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("text/html", '{"a": "<b>x</b>"}', False),
        ("text/html", "usage: run <file>", False),
        ("text/html", "Notice: x <p>a</p>", True),
        ("application/xhtml+xml", "<?xml version='1.0'?><html/>", True),
        ("", "<?xml version='1.0'?><project/>", False),
        ("", "<!DOCTYPE html><p>a", True),
        ("text/plain", "<html>", False),
    ],
)
def test_only_a_page_is_converted(kind, text, expected):
    assert is_page(text, headers(kind)) == expected
