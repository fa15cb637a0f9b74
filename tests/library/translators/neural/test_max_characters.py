"""A translation over `max_characters` is tried again, then gets a warning, and is never cut."""

import pytest

from dragoman.errors import InvalidField
from dragoman.options import Options
from dragoman.text.formats.shown_length import shown_length
from support.scripted import Scripted, codes, letter_profile, says

SOURCE, LONG, BRIEF = "Save the file.", "Speichern Sie die Datei.", "Datei speichern."
TABLE = {SOURCE: [(LONG, 0.1), ("Die Datei speichern.", 0.2, 4, 8), (BRIEF, 0.3, 4, 8)]}


@pytest.mark.parametrize("format", ["text", "raw"])
@pytest.mark.parametrize(
    ("limit", "expected", "searches"),
    [(24, LONG, 1), (23, "Die Datei speichern.", None), (16, BRIEF, None), (15, LONG, None)],
)
def test_the_best_wording_that_fits_is_taken(table_model, format, limit, expected, searches):
    model = table_model(TABLE)
    result = model(SOURCE, max_characters=limit, format=format)
    assert result.text == expected
    assert codes(result) == ({"too_long"} if limit == 15 else set())
    assert searches in (None, len(model.tasks))


def test_markup_does_not_count(table_model):
    result = table_model(TABLE)(f'<p class="x">{SOURCE}</p>', format="html", max_characters=16)
    assert (result.text, result.warnings) == (f'<p class="x">{BRIEF}</p>', [])


@pytest.mark.parametrize(
    "brief", [("Warten Sie 4 Tage.", 0.1), ("Wait for 14 days.", 0.1), ("14 Tage warten.", 3.0)]
)
def test_a_wrong_copied_or_unlikely_wording_is_not_taken_for_being_short(table_model, brief):
    long = "Bitte warten Sie 14 Tage lang."
    model = table_model({"Wait for 14 days.": [(long, 0.1), (*brief, 40, 8)]})
    result = model("Wait for 14 days.", max_characters=20)
    assert "14 Tage" in result.text and result.text != "14 Tage warten."
    assert ("too_long" in codes(result)) == (result.text == long)


def test_the_limit_is_for_the_whole_text_and_its_stream_agrees():
    def translate(limit):
        model = Scripted(letter_profile(), says("eins zwei.", "drei vier.", "kurz so."))
        return model("One two. Six ten.", max_characters=limit)

    assert (len(translate(21).text), translate(21).warnings) == (21, [])
    assert (len(translate(19).text), translate(19).warnings) == (19, [])
    assert (len(translate(16).text), codes(translate(16))) == (21, {"too_long"})


def test_the_last_of_two_legs_is_shortened():
    model = Scripted(letter_profile(), says("one two."), then=says("eins zwei.", "kurz so."))
    result = model("un deux.", source="fr", max_characters=8)
    assert (result.text, result.warnings) == ("kurz so.", [])


def test_a_text_that_no_model_sees_is_measured_too():
    result = Scripted(letter_profile())("12345", max_characters=4)
    assert (result.text, codes(result)) == ("12345", {"too_long"})


@pytest.mark.parametrize(
    ("format", "text", "length"),
    [
        ("text", "<b>é😀</b>", 9),
        ("html", '<b class="x">a &amp; b</b><br>', 5),
        ("markdown", "**a** [b](https://example.com) `cd`", 6),
        ("text", "A {n, plural, one {# file} other {# files}}.", 10),
    ],
)
def test_length_is_what_a_reader_sees(format, text, length):
    assert shown_length(text, Options(format=format)) == length


@pytest.mark.parametrize("limit", [0, -1, 1.5, "9", True])
def test_a_limit_must_be_a_positive_whole_number(limit):
    with pytest.raises(InvalidField, match="max_characters"):
        Options(max_characters=limit)


def test_the_real_model_finds_a_briefer_wording(translator):
    pair = {"source": "en", "target": "de"}
    text = "Please save your changes before you close the window."
    [free] = translator.translate(text, **pair)
    [held] = translator.translate(text, max_characters=len(free.text) - 1, n_best=2, **pair)
    assert len(held.text) < len(free.text) and not held.warnings and "Fenster" in held.text
    [other] = translator.translate(text, max_characters=5, **pair)
    assert (other.text, codes(other)) == (free.text, {"too_long"})
