"""Files in the encodings that Windows, Excel and Java save."""

import json

import pytest

from dragoman import InvalidFile
from dragoman.errors import InvalidUnicode
from dragoman.glossaries.reading import read_glossary
from support.documents import through_file

TEXTS = {
    "cp1252": "¿Dónde está la estación? El niño pidió un café con azúcar.",
    "cp1250": "Příliš žluťoučký kůň běžel přes řeku a už se nevrátil.",
    "cp1251": "Сегодня утром мы поехали на вокзал и купили билеты.",
    "cp932": "今朝、私たちは駅へ行って切符を買いました。",
    "utf-16-le": "Grüße aus Köln, wo heute die Sonne scheint.",
}
FILES = {
    "a.txt": "{}\n",
    "a.md": "# {}\n",
    "a.srt": "1\n00:00:01,000 --> 00:00:09,000\n{}\n",
    "a.json": '{{"key": "{}"}}',
    "a.yaml": "key: {}\n",
    "a.po": 'msgid "{}"\nmsgstr ""\n',
    "strings.xml": '<resources><string name="key">{}</string></resources>',
}


def guesses(report):
    return [each.message for each in report.warnings if each.code == "encoding_guessed"]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", TEXTS)
def test_a_legacy_file_gives_what_utf8_gives_and_the_guess_is_named(tmp_path, name, encoding):
    text = FILES[name].format(TEXTS[encoding])
    expected, clean = through_file(tmp_path / name, text.encode())
    (tmp_path / name).with_stem("output").unlink()
    output, report = through_file(tmp_path / name, text.encode(encoding))
    assert (output, guesses(clean), len(guesses(report))) == (expected, [], 1)


def test_the_first_letter_beyond_ascii_may_come_late(tmp_path):
    text = "plain\n" * 60_000 + TEXTS["cp1251"]
    output, report = through_file(tmp_path / "a.txt", text.encode("cp1251"))
    assert (output.decode(), "cp1251" in guesses(report)[0]) == (text.upper(), True)


def test_a_stated_encoding_wins(tmp_path):
    output, report = through_file(
        tmp_path / "a.txt", "Schöne Grüße".encode("cp1252"), encoding="cp1251"
    )
    assert (output.decode(), guesses(report)) == ("SCHЦNE GRЬЯE", [])


@pytest.mark.parametrize("name", ["a.txt", "a.srt"])
def test_utf8_with_a_stray_byte_is_not_taken_for_another_encoding(tmp_path, name):
    content = FILES[name].format(TEXTS["utf-16-le"]).encode() + b"caf\xe9\n"
    with pytest.raises((InvalidFile, InvalidUnicode), match=r"line [24] "):
        through_file(tmp_path / name, content)


def test_properties_are_in_their_own_standard_and_get_escapes(tmp_path):
    output, report = through_file(
        tmp_path / "a.properties", "# für\nkey=père ÿ\n".encode("latin-1")
    )
    comment, entry = output.decode("latin-1").splitlines()
    assert (comment, entry.isascii(), json.loads(f'"{entry}"')) == ("# für", True, "key=PÈRE Ÿ")
    assert len(guesses(report)) == 1


@pytest.mark.parametrize(
    "declaration",
    [
        '<meta charset="{}">',
        '<meta http-equiv="Content-Type" content="text/html; charset={}">',
        '<?xml version="1.0" encoding="{}"?>',
    ],
)
def test_a_page_declares_the_utf8_that_it_is_written_in(tmp_path, declaration):
    page = declaration.format("iso-8859-1") + "<p>Schöne Tage</p>"
    output, _ = through_file(tmp_path / "a.html", page.encode("latin-1"))
    assert output.decode() == declaration.format("utf-8") + "<p>SCHÖNE TAGE</p>"


def test_a_glossary_that_excel_saved_as_plain_csv():
    named = []
    content = "English;German\r\nsize;Größe\r\ndoor;Tür\r\n".encode("cp1252")
    glossary = read_glossary(content, "a.csv", source="en", target="de", on_guess=named.append)
    assert (glossary, len(named)) == ({"size": "Größe", "door": "Tür"}, 1)
