"""`Translator.translate_file`, with t5-small."""

import json
import tracemalloc
from dataclasses import replace
from pathlib import Path

import docx
import pytest

from dragoman import InvalidField, InvalidFile, Translator, WarningCode
from dragoman.results import TranslationWarning
from dragoman.sync.file_pair import translate_file
from support.documents import shouting, through_file
from support.running import CAPTIONS
from support.sentences import GERMAN, NEWS


def test_bold_lands_on_the_words_that_translate_its_own(translator, tmp_path):
    paragraph = (document := docx.Document()).add_paragraph("Yesterday she bought a ne")
    paragraph.add_run("w ")
    paragraph.add_run("house").bold = True
    paragraph.add_run(" in the city.")
    document.save(tmp_path / "in.docx")
    shares = []
    report = translator.translate_file(
        tmp_path / "in.docx", tmp_path / "out.docx", target="German", progress=shares.append
    )
    [found] = docx.Document(tmp_path / "out.docx").paragraphs
    assert found.text == translator.translate(paragraph.text, target="de")[0].text
    assert [run.text for run in found.runs if run.bold] == ["Haus"]
    assert (report.source, report.target, report.warnings) == ("en", "de", [])
    assert (shares == sorted(shares), shares[-1]) == (True, 1)


@pytest.mark.parametrize(
    ("name", "text_format"), [("a.md", "markdown"), ("a.html", "html"), ("a.txt", "text")]
)
def test_a_plain_file_is_translated_as_its_text_is(translator, tmp_path, name, text_format):
    text = f"# {NEWS[0]}\n\n<p>She said 你好 to me.</p>\n"
    (tmp_path / name).write_text(text)
    report = translator.translate_file(tmp_path / name, tmp_path / "out", target="de")
    [expected] = translator.translate(text, target="de", format=text_format)
    assert (tmp_path / "out").read_text() == expected.text
    assert [(each.code, each.place) for each in report.warnings] == [
        ("unknown_source_characters", "line 3")
    ]


def test_options_apply_and_a_second_run_keeps_what_a_person_wrote(translator, tmp_path):
    source, output = tmp_path / "en.json", tmp_path / "de.json"
    source.write_text(json.dumps({"a": "Open the cart.", "b": "Good morning."}))
    translator.translate_file(
        source, output, target="de", glossary={"cart": "Korb"}, glossary_mode="exact"
    )
    first = json.loads(output.read_text())
    assert "Korb" in first["a"]
    output.write_text(json.dumps(first | {"b": "Moin."}))
    source.write_text(json.dumps({"a": "Open the cart.", "c": "Thank you.", "b": "Good morning."}))
    report = translator.translate_file(source, output, target="de")
    assert json.loads(output.read_text()) == first | {"b": "Moin.", "c": "Vielen Dank."}
    assert (report.units, report.kept) == (1, 2)
    with pytest.raises(InvalidFile, match="would replace it"):
        translator.translate_file(source, source, target="de")
    with pytest.raises(InvalidField, match="one sentence"):
        translator.translate_file(source, output, target="de", target_prefix="Der")


def test_a_file_in_which_nothing_was_translated_gets_a_warning(translator, tmp_path):
    (tmp_path / "a.json").write_text('{"a": "12", "b": 3}')
    report = translator.translate_file(tmp_path / "a.json", tmp_path / "b.json", target="de")
    assert [each.code for each in report.warnings] == [WarningCode.TEXT_NOT_TRANSLATED]


def test_the_whole_file_tells_the_language_of_its_short_labels(translator, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(["Hut", "Boot", *GERMAN]))
    with Translator.from_catalog("none", models=[CAPTIONS, translator.info.name]) as both:
        report = both.translate_file(tmp_path / "a.json", tmp_path / "b.json", target="fr")
        expected = both.translate(["Hut", "Boot"], source="de", target="fr")
    assert report.source == "de"
    assert json.loads((tmp_path / "b.json").read_text())[:2] == [each.text for each in expected]


def test_a_translation_that_is_saved_during_the_run_is_not_overwritten(translator, tmp_path):
    source, output = tmp_path / "en.json", tmp_path / "de.json"
    source.write_text('{"a": "Good morning."}')
    with pytest.raises(InvalidFile, match="edited meanwhile"):
        translator.translate_file(
            source, output, target="de", progress=lambda _: output.write_text('{"a": "Moin."}')
        )
    assert output.read_text() == '{"a": "Moin."}'


@pytest.mark.parametrize(
    "names", ["a.docx b.pdf", "a.docx b.txt", "a.docm b.docx", "a.srt b.vtt", "a.yaml b.json"]
)
def test_an_output_is_not_given_the_name_of_another_format(translator, tmp_path, names):
    source, output = (tmp_path / name for name in names.split())
    source.write_text("a: b")
    with pytest.raises(InvalidFile, match=f"cannot be converted to {output.suffix}"):
        translator.translate_file(source, output, target="de")
    assert not output.exists()


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html", "a.srt", "a.json", "a.docx"])
@pytest.mark.parametrize("link", [None, Path.symlink_to, Path.hardlink_to])
def test_the_output_is_never_the_source(tmp_path, name, link):
    (source := tmp_path / name).write_text("Hello")
    if link:
        link(source.with_stem("b"), source)
    with pytest.raises(InvalidFile, match="would replace it"):
        translate_file(shouting, source, source.with_stem("b") if link else source, {})
    assert source.read_text() == "Hello"


def test_a_catalogue_is_its_own_output_only_if_it_is_read_as_one(tmp_path):
    (source := tmp_path / "de.po").write_text('msgid "Hello"\nmsgstr ""\n')
    with pytest.raises(InvalidFile, match="would replace it"):
        translate_file(shouting, source, source, {"target": "de", "format": "text"})
    translate_file(shouting, source, source, {"target": "de"})
    assert 'msgid "Hello"\nmsgstr "HELLO"' in source.read_text()


def warning_each(code):
    def translate(*arguments):
        warnings = [TranslationWarning(code, "beware")]
        return [replace(each, warnings=warnings) for each in shouting(*arguments)]

    return translate


def test_an_ignored_variant_is_said_once_and_marks_nothing_for_review(tmp_path):
    translate = warning_each(WarningCode.VARIANT_IGNORED)
    output, report = through_file(tmp_path / "a.yaml", b"a: One\nb: Two\n", translate)
    assert output == b"a: ONE\nb: TWO\n"
    assert [(each.code, each.place) for each in report.warnings] == [
        ("variant_ignored", "the file")
    ]


def test_a_text_of_many_short_lines_takes_little_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("dragoman.documents.plain._TEXTS_A_PART", 500)
    monkeypatch.setattr("dragoman.documents.warnings.MAX_WARNINGS", 100)
    content = "".join(f"line {number}\n" for number in range(20_000)).encode()
    tracemalloc.start()
    output, report = through_file(
        tmp_path / "a.txt", content, warning_each(WarningCode.OUTPUT_IS_COPY)
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (output, report.units, len(report.warnings)) == (content.upper(), 20_000, 101)
    assert report.warnings[-1].message == "19,900 more places have this warning"
    assert peak < 4 * 2**20
