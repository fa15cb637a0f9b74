import pytest

from dragoman.documents.locales.plurals import PluralForm, plural_plan
from dragoman.documents.unit import FileRequest, Unit


def translated(one, other, target, translate):
    sources = {"one": one, "other": other}
    forms = {
        name: PluralForm(Unit(name, sources[category]), numbers, target)
        for name, (category, numbers) in plural_plan(sources, FileRequest(target=target)).items()
    }
    for form in forms.values():
        for unit in form.units:
            unit.translation = translate(unit.text)
        form.settle()
    return {name: form.unit.translation for name, form in forms.items()}


@pytest.mark.parametrize("count", ["%d", "%1$lu", "%(count)s", "{{count}}", "%{count}", "{0}"])
def test_each_form_is_translated_with_a_number_of_its_own(count):
    polish = {"1 file": "1 plik", "32 files": "32 pliki", "25 files": "25 plików"}
    polish["1.5 files"] = "1,5 pliku"
    assert translated(f"{count} file", f"{count} files", "pl", polish.get) == {
        "one": f"{count} plik",
        "few": f"{count} pliki",
        "many": f"{count} plików",
        "other": f"{count} pliku",
    }


@pytest.mark.parametrize(
    ("target", "expected"), [("de", "One file"), ("ru", "%d files"), ("fr", "%d files")]
)
def test_a_singular_without_its_number_serves_one_alone(target, expected):
    assert translated("One file", "%d files", target, str)["one"] == expected


def test_a_language_with_one_form_takes_the_plural():
    assert translated("%d file", "%d files", "ja", str) == {"other": "%d files"}


def test_a_number_that_was_written_out_or_lost_gets_its_placeholder_back():
    german = {"1 day ago": "Vor einem Tag", "%d day ago": "Vor %d Tagen"}
    german |= {"25 days ago": "Es ist lange her", "%d days ago": "Vor %d Tagen"}
    assert translated("%d day ago", "%d days ago", "de", german.get) == {
        "one": "Vor %d Tag",
        "other": "Vor %d Tagen",
    }


def test_other_placeholders_and_numbers_stay():
    other = "{3} has {count} of 25 files in {0}"
    assert translated("x", other, "de", str)["other"] == other


@pytest.mark.parametrize(
    ("numbered", "expected"),
    [("Are un mesaj nou", "Are %d mesaj nou"), ("Ora mesajului nou", "Are un nou mesaj %d")],
)
def test_the_word_for_one_gives_way_to_the_placeholder(numbered, expected):
    romanian = {"Has 1 message": numbered, "Has %d message": "Are un nou mesaj %d"}
    assert translated("Has %d message", "Has %d messages", "ro", romanian.get)["one"] == expected
