import subprocess
import sys

import pytest

from casper_core.errors import Failure
from casper_core.system.encodings import decode, detect, named

RUSSIAN = "Программа читает файл настроек и выводит результат на экран."
POLISH = "Program wczytuje plik ustawień i wyświetla wynik na ekranie. Błędy są zapisywane osobno."
GREEK = "Το πρόγραμμα διαβάζει το αρχείο ρυθμίσεων. Άλλα μηνύματα δεν εμφανίζονται."
JAPANESE = "設定ファイルを読み込んで、結果を画面に表示します。"
SENTENCES = {
    "Shift-JIS": JAPANESE,
    "EUC-JP": JAPANESE,
    "GB18030": "程序读取配置文件，然后把结果显示在屏幕上。",
    "Big5": "程式讀取設定檔，然後把結果顯示在螢幕上。",
    "EUC-KR": "프로그램은 설정 파일을 읽고 결과를 화면에 표시합니다.",
    "KOI8-R": RUSSIAN,
    "Windows-1251": RUSSIAN,
    "CP866": RUSSIAN,
    "ISO-8859-5": RUSSIAN,
    "KOI8-U": "Програма читає файл налаштувань і виводить її результат на екран.",
    "Windows-1250": POLISH,
    "ISO-8859-2": POLISH,
    "Windows-1253": GREEK,
    "ISO-8859-7": GREEK,
    "Windows-1254": "Program ayar dosyasını okur ve sonucu ekranda gösterir. Değişiklikler işlenmiştir.",
    "Windows-1255": "התוכנית קוראת את קובץ ההגדרות ומציגה את התוצאה על המסך.",
    "Windows-1256": "يقرأ البرنامج ملف الإعدادات ثم يعرض النتيجة على الشاشة.",
    "Windows-1257": "Programma nolasa iestatījumu datni un parāda rezultātu. Kļūdas tiek ierakstītas žurnālā.",
    "CP874": "โปรแกรมอ่านแฟ้มการตั้งค่าแล้วแสดงผลลัพธ์บนหน้าจอ",
}
COMMENTS = {"gbk": "打开文件", "cp1250": "błąd odczytu", "cp1251": "открыть файл", "cp1252": "déjà lu, © José"}


@pytest.mark.parametrize("name", SENTENCES)
def test_a_sentence_gives_its_code_page_away(name):
    text = f"// {SENTENCES[name]}\nint n;\n"
    data = text.encode(named(name).codec)
    assert (decode(data), detect(data).name) == (text, f"{name}, guessed")
    assert named(f"{name}, guessed").codec == detect(data).codec


@pytest.mark.parametrize("lines", [1, 20_000])
@pytest.mark.parametrize("codec", COMMENTS)
def test_one_comment_is_read_rightly_but_is_too_little_to_be_sure(codec, lines):
    text = "#include <stdio.h>\n" * lines + f"// {COMMENTS[codec]}\nint n;\n"
    assert decode(text.encode(codec)) == text and detect(text.encode(codec)).unsure


@pytest.mark.parametrize(("text", "unsure"), [(RUSSIAN, False), (JAPANESE, False), (GREEK.replace("Ά", "Α"), True)])
def test_a_sentence_is_sure_unless_two_code_pages_read_it_alike(text, unsure):
    codec = {RUSSIAN: "cp1251", JAPANESE: "cp932"}.get(text, "cp1253")
    assert detect(text.encode(codec)).unsure == unsure


@pytest.mark.parametrize("name", ["Windows-1251", "Windows-1253", "Windows-1255"])
def test_markup_does_not_drown_out_the_words(name):
    row = '<td class="name"><a href="/items/details.html" title="item description">{}</a></td>\n'
    text = "".join(map(row.format, SENTENCES[name].split()))
    assert decode(text.encode(name)) == text


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "utf-16-be"])
def test_decoding_drops_a_mark(codec):
    assert decode('{"a": "é"}'.encode(codec)) == '{"a": "é"}'


@pytest.mark.parametrize("data", [b"\0\xff\1", "déjà vu".encode() + b"\xff"])
def test_decoding_loses_no_byte(data):
    assert decode(data).encode(errors="surrogateescape") == data


def test_a_name_overrides_a_guess_but_not_a_mark():
    assert detect(b"\xe9", given=named("koi8-r")).name == "KOI8-R"
    assert detect("é".encode("utf-16"), given=named("koi8-r")).name == "UTF-16LE"
    assert detect(b"\x89PNG\0\0", given=named("utf-8")) is None


@pytest.mark.parametrize("name", ["klingon", "base64", "rot13", "unicode_escape", "undefined", " ", "a\0", "\udc80"])
def test_a_name_that_is_no_encoding_is_refused(name):
    with pytest.raises(Failure, match="is not a text encoding"):
        named(name)


@pytest.mark.parametrize(("data", "loaded"), [("é".encode(), False), (b"\xff\xfea\0", False), (b"\xe9", True)])
def test_the_library_is_loaded_only_to_guess(data, loaded):
    code = f"import sys, casper_core.system.encodings as e; e.decode({data!r}); print('rs_chardet' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{loaded}\n"


def test_a_cut_inside_a_character_does_not_spoil_the_guess():
    assert detect(f"{JAPANESE} {JAPANESE}".encode("cp932")[:-1], whole=False).codec == "cp932"
