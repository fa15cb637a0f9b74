"""What forcing a term must not do to the rest. The expected German is model-labelled."""

import unicodedata

import pytest

from dragoman.text.terms.forms import forms_of
from dragoman.translators.neural.terms.wanted import _singular

TERMS = {"ticket": "Anfrage", "folder": "Mappe", "save": "sichern", "open": "aufmachen"}


def translate(translator, text, glossary=TERMS, **options):
    [result] = translator.translate(
        text, target="de", glossary=glossary, glossary_mode="inflected", **options
    )
    return result.text, [each.message for each in result.warnings if each.code == "term_missing"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tickets", "Anfragen"),
        ("Folders...", "Mappen..."),
        ("Save", "Sichern"),
        ("_Folder", "_Mappe"),
        ("Fol&der", "&Mappe"),
        ("ticket/folder", "Anfrage/Mappe"),
        ('The "folder" is empty.', 'Die "Mappe" ist leer.'),
    ],
)
def test_no_word_or_sign_is_added_or_lost(translator, text, expected):
    assert translate(translator, text) == (expected, [])


@pytest.mark.parametrize(
    ("entry", "prefix"),
    [("Anfrage", "Bitte senden Sie das Ticket"), ("Ei", "Bitte senden Sie die Ei")],
)
def test_a_prefix_that_leads_to_another_word_wins(translator, entry, prefix):
    source = "Please send the ticket."
    text, missing = translate(translator, source, {"ticket": entry}, target_prefix=prefix)
    assert text == translator.translate(source, target="de", target_prefix=prefix)[0].text
    assert entry in missing[0]


@pytest.mark.parametrize("entry", ["İstanbul", "工单"])
def test_a_term_gets_no_sentence_of_its_own(translator, entry):
    text, missing = translate(translator, "Please send the ticket today.", {"ticket": entry})
    assert (text, len(missing)) == (f"Bitte senden Sie das {entry} heute.", 0)


def test_an_own_word_with_restored_letters_does_not_stay_beside_the_term(translator):
    text, missing = translate(translator, "Open folder")
    assert ("Öffnen" in text) != ("machen" in text), text
    assert bool(missing) == ("Öffnen" in text)


def test_a_sure_term_does_not_cover_a_doubtful_one(translator):
    text, missing = translate(translator, 'Click "Save" to keep the "ticket".')
    assert text == 'Klicken Sie auf "Speichern" um die "Anfrage" zu behalten.'
    assert "sichern" in missing[0]


def test_the_warning_names_every_missing_entry(translator):
    _, [message] = translate(translator, "Please put the ticket in the folder.", max_tokens=2)
    assert "'Anfrage', 'Mappe' are not" in message


def test_an_entry_may_be_decomposed(translator):
    entry = unicodedata.normalize("NFD", "Würdigung")
    text, missing = translate(translator, "I read the review.", {"review": entry})
    assert ("die Würdigung" in text, missing) == (True, [])


def test_a_long_entry_has_few_forms():
    entry = " ".join(["schön", "klein", "gehen"] * 11)
    forms = forms_of(entry, "de").all
    assert (forms[0], 1 < len(forms) <= 20) == (entry, True)


def test_a_second_leg_gets_its_terms_in_the_singular():
    assert list(map(_singular, ["small dogs", "children", "dog"])) == ["small dog", "child", "dog"]
