"""Regional spellings. The sentences are model-written."""

import random

import pytest

from dragoman import Translator
from dragoman.catalog.catalog_file import build_catalog
from dragoman.catalog.router import Router
from dragoman.options import Options
from dragoman.runtime.routing import route_texts
from dragoman.text.variants import ENGLISH_SPELLINGS, WORD_LIST, respell, variant_of
from support.running import CAPTIONS


@pytest.mark.parametrize(
    ("asked", "served", "spelling", "name"),
    [
        ("de-CH", "de", "swiss", "de-CH"),
        ("de_li", "de", "swiss", "de-LI"),
        ("EN-GB", "en", "british", "en-GB"),
        ("British English", "en", "british", "en-GB"),
        ("en-GB-oxendict", "en", "british_z", "en-GB-oxendict"),
        ("en-US", "en", "american", "en-US"),
        ("en-CA", "en", "canadian", "en-CA"),
        *((tag, tag[:2], None, tag) for tag in ("fr-CA", "de-AT", "es-419", "pt-PT", "de-1901")),
        ("pt-PT", "pt-BR", None, "pt-PT"),
        ("zh-HK", "zh-Hant", None, "zh-HK"),
        *((tag, "de", None, None) for tag in ("de", "DE", "de-DE", "German", "deu_Latn")),
        ("zh-CN", "zh-Hans", None, None),
        ("zh-TW", "zh-Hant", None, None),
        ("pt-br", "pt-BR", None, None),
        ("pt", "pt-BR", None, None),
        ("no-NO", "nb", None, None),
    ],
)
def test_what_a_target_asks_for(asked, served, spelling, name):
    assert variant_of(asked, served) == (spelling, name)


@pytest.mark.parametrize(
    ("spelling", "source", "written", "right"),
    [
        ("swiss", "The street is big.", "Die Straße ist groß.", "Die Strasse ist gross."),
        ("swiss", "", "GROßE STRAẞE", "GROSSE STRASSE"),
        ("swiss", "Mr Strauß, Gießen", "Strauß grüßt Gießens Rat.", "Strauß grüsst Gießens Rat."),
        ("swiss", "The letter sharp s", "Der Buchstabe ß", "Der Buchstabe ß"),
        ("british", "", "My neighbor's gray center.", "My neighbour's grey centre."),
        ("british", "", "Colors fade. Favorite ones too.", "Colours fade. Favourite ones too."),
        ("british", "Nimm background-color.", "Use background-color.", "Use background-color."),
        ("british", "text-align: center", "Use text-align: center.", "Use text-align: center."),
        ("british", 'Das Wort "color"', 'The word "color" is gray.', 'The word "color" is grey.'),
        ("british", "Honor sagte nein.", "Honor said no.", "Honor said no."),
        ("british", "", "Dr. Gray arrived.", "Dr. Gray arrived."),
        ("american", "", "The Labour Party won.", "The Labour Party won."),
        ("british", "", "Choose a Background Color", "Choose a Background Colour"),
        ("british", "", "Click the COLOR button now.", "Click the COLOUR button now."),
        ("british", "Color", "Color", "Colour"),
        ("british", "El color es rojo.", "The color is red.", "The colour is red."),
        ("british", "", "We organize a color-coded tour.", "We organise a colour-coded tour."),
        ("british_z", "", "We organise the color.", "We organize the colour."),
        ("canadian", "", "We organise the color.", "We organize the colour."),
        ("australian", "", "We organize the color.", "We organise the colour."),
        ("american", "", "The programme was cancelled.", "The program was canceled."),
    ],
)
def test_spelling(spelling, source, written, right):
    assert respell(written, spelling, source=source) == right


@pytest.mark.parametrize(
    ("spelling", "source", "written"),
    [
        ("british", "Pearl Harbor", "Pearl Harbor"),
        ("british", "他们去了珍珠港。", "They went to see Pearl Harbor."),
        ("british", "", "Labor Day falls on a Monday this year."),
        ("british", "Gray sagte nichts.", "Gray said nothing."),
        ("american", "Die Labour-Partei", "The Labour Party"),
        ("british", "", "Check the meter, then run the program under its license."),
        ("british", "", "They tire of the story, and seize the prize."),
        ("british", "", "Set background_color, color2 and bgColor."),
        ("american", "", "Two analyses advise four hours of exercise."),
    ],
)
def test_names_code_and_words_of_two_senses_stay(spelling, source, written):
    assert respell(written, spelling, source=source) == written


def test_kept_ranges_stay():
    assert respell("color, color, color", "british", kept=[(8, 9)]) == "colour, color, colour"
    assert respell("Maß und Maß", "swiss", kept=[(0, 3)]) == "Maß und Mass"


@pytest.mark.parametrize("spelling", ENGLISH_SPELLINGS)
def test_a_second_pass_changes_nothing(spelling):
    lines = WORD_LIST.read_text("utf-8").splitlines()
    text = " ".join(random.Random(0).sample([e.split()[0] for e in lines if e[0] != "#"], 2000))
    once = respell(text, spelling)
    assert text != once == respell(once, spelling)


@pytest.mark.parametrize(
    ("source", "target", "format", "variant", "cause"),
    [
        ("en", "de-CH", "text", "swiss", None),
        ("en", "de-DE", "text", None, None),
        ("en", "fr-CA", "text", None, "fr-CA was asked for, but the model writes 'fr'"),
        ("en", "de-CH", "raw", None, "raw"),
        ("en", "en-GB", "text", "british", "already"),
        ("en-gb", "en-GB", "text", "british", None),
    ],
)
def test_a_request_is_warned_once(source, target, format, variant, cause):
    router = Router(build_catalog("builtin"))
    items = route_texts(router, ["", "Yes.", "No."], Options(format=format), source, target)
    assert {item.variant for item in items} == {variant}
    assert [bool(item.variant_ignored) for item in items] == [False, bool(cause), False]
    assert (cause or "") in (items[1].variant_ignored or "")


@pytest.mark.parametrize(
    ("text", "options", "right"),
    [
        ("The street is big.", {}, "Die Strasse ist gross."),
        ("The street is big.", {"glossary": {"street": "Straße"}}, "Die Straße ist gross."),
        ("The street is big.", {"target_prefix": "Die Straße"}, "Die Straße ist gross."),
        (
            "Mr Strauß lives in a <b>big</b> street. See <code>Maß</code>.",
            {"format": "html"},
            "Herr Strauß lebt in einer <b>grossen</b> Strasse. Siehe <code>Maß</code>.",
        ),
    ],
)
def test_a_real_model_writes_swiss_german(translator, text, options, right):
    [found] = translator.translate(text, source="en", target="de-CH", **options)
    assert (found.text, found.warnings) == (right, [])


def test_a_real_model_writes_british_and_american_english():
    with Translator.load(CAPTIONS) as translator:
        written = [
            translator.translate("Ein Boot im Hafen.", target=target)[0].text
            for target in ("EN-GB", "EN-US")
        ]
    assert written == ["A boat in a harbour.", "A boat in a harbor."]


def test_a_file_is_warned_once(translator, tmp_path):
    (source := tmp_path / "en.json").write_text('{"a": "The house is big.", "b": "It is red."}')
    report = translator.translate_file(source, tmp_path / "fr.json", source="en", target="fr-CA")
    assert [warning.code for warning in report.warnings] == ["variant_ignored"]
