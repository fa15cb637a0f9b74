"""A translation's numbers come out well formed, and equal to the source's."""

import random
from decimal import Decimal

import pytest
from babel.numbers import format_decimal, parse_decimal

from dragoman.catalog.routes import Route
from dragoman.options import Options
from dragoman.text.checks import check
from dragoman.text.formats import parse
from dragoman.text.segment import Candidate
from dragoman.text.sentences import Segmenter


def checked(source, reply, pair="en de", variant=None):
    route, [block] = Route("model", *pair.split()), parse(source, Options()).blocks
    [sentence] = Segmenter(Options(split_sentences="none")).sentences(block, route.source)
    candidate = Candidate([reply])
    warnings = check(sentence.segment(), candidate, route, variant)
    return candidate.prose, {code for code, _ in warnings}


@pytest.mark.parametrize(
    ("pair", "source", "reply", "expected"),
    [
        ("en de", "The limit is $1,500.50.", "Die Grenze ist $1,500,50.", "Die Grenze ist $1.500,50."),
        ("en de", "The limit is $1,500.50.", "Die Grenze ist $1,500.50.", "Die Grenze ist $1.500,50."),
        ("en de", "We sold 1,500 cars.", "Wir verkauften 1,500 Autos.", "Wir verkauften 1.500 Autos."),
        ("en de", "We sold 1500 cars.", "Wir verkauften 1,500 Autos.", "Wir verkauften 1500 Autos."),
        ("en fr", "We sold 1,500 cars.", "Vendu: 1, 500 voitures.", "Vendu: 1\u202f500 voitures."),
        ("de en", "Es wiegt 1,250 kg.", "It weighs 1,250 kg.", "It weighs 1.250 kg."),
        ("de en", "Es sind 1.250 Leute…", "Well… 1.250 people.", "Well… 1,250 people."),
        ("en de", "It rose 1.5 percent.", "Es stieg um 15 Prozent.", "Es stieg um 1,5 Prozent."),
        ("en de", "It rose 1.5 percent.", "Es stieg um 1.5 Prozent.", "Es stieg um 1,5 Prozent."),
        ("en de", "It is 12,345,678.90 euros.", "Es sind 12.345.578.90 Euro.", "Es sind 12.345.678,90 Euro."),
        ("en de", "It has 412 seats and 3 doors.", "Es hat 421 Sitze und 3 Türen.", "Es hat 412 Sitze und 3 Türen."),
        ("en de", "It costs $3.5 billion.", "Es kostet 3,5 Billionen Dollar.", "Es kostet 3,5 Milliarden Dollar."),
        ("en zh-Hans", "It has 3 million users.", "它有3万用户。", "它有300万用户。"),
        ("en de", "It is 12 feet high.", "Es ist 12 Meter hoch.", "Es ist 12 Fuß hoch."),
        ("en fr", "It is 90 acres.", "Il fait 90 hectares.", "Il fait 90 acres anglo-saxonnes."),
        ("en de", "It is 5 miles or 2 feet.", "Es sind 5 km oder 2 m.", "Es sind 5 Meilen oder 2 Fuß."),
        ("en de", "It costs £40 now.", "Es kostet 40 Euro.", "Es kostet 40 £."),
        ("en de", "It is 70 °F outside.", "Es hat 70 °C.", "Es hat 70 °F."),
        ("en de", "The dose is .5 mg.", "Die Dosis ist 5 mg.", "Die Dosis ist 0,5 mg."),
        ("en de", "It rose .25 percent.", "Es stieg um .25 Prozent.", "Es stieg um 0,25 Prozent."),
    ],
)  # fmt: skip
def test_a_wrong_number_is_mended(pair, source, reply, expected):
    assert checked(source, reply, pair) == (expected, set())


@pytest.mark.parametrize(
    ("pair", "source", "reply"),
    [
        ("en de", "Python 3.11 is out.", "Python 3.11 ist da."),
        ("en de", "See section 4.200 now.", "Siehe Abschnitt 4.200."),
        ("en de", "Use version 1.2.3 now.", "Nimm Version 1.2.3."),
        ("en de", "It opens at 9.30 am.", "Es öffnet um 9.30 Uhr."),
        ("en de", "It is 1,250.50 in all.", "Es sind 1 250,50."),
        ("en de", "It is 1.5 cm wide.", "Es ist 15 mm breit."),
        ("en de", "Take 15 or 1.5 of them.", "Nimm 15 oder 1,5 davon."),
        ("en de", "Read pages 3,4 first.", "Lies Seiten 3,4 zuerst."),
        ("en es", "It costs $1,500.50 now.", "Cuesta $1,500.50 hoy."),
        ("en zh-Hans", "It has 1.5 billion users.", "它有15亿用户。"),
        ("en de", "It is 12 feet high.", "Es ist 3,7 Meter hoch."),
        ("en de", "The dose is .5 mg.", "Die Dosis ist 0,5 mg."),
        ("en fr", "It costs $.99 today.", "Il coûte 0,99 $."),
        ("en de", "It supports 802.11g networks.", "Es unterstützt 802.11g Netze."),
        ("de en", "Nimm Version 2.100 jetzt.", "Take version 2.100 now."),
        ("hu en", "Ez 2 billió euróba kerül.", "It costs 2 trillion euros."),
    ],
)
def test_a_right_number_stays(pair, source, reply):
    assert checked(source, reply, pair) == (reply, set())


@pytest.mark.parametrize(
    ("pair", "source", "reply", "code"),
    [
        ("en de", "It has 37 seats.", "Es hat Sitze.", "number_changed"),
        ("en de", "It opens at 4:15 PM.", "Es öffnet um 15:15 Uhr.", "number_changed"),
        ("en de", "It fell by 20 degrees.", "Es fiel um 11 Grad.", "number_changed"),
        ("en de", "The SS19 show.", "Die Schau 2019.", "number_changed"),
        ("en zh-Hans", "It is 20% off.", "打8折。", "number_changed"),
        ("en de", "It goes 60 mph.", "Es fährt 60 km/h.", "unit_changed"),
    ],
)
def test_what_has_no_plain_counterpart_is_only_warned_of(pair, source, reply, code):
    assert checked(source, reply, pair) == (reply, {code})


@pytest.mark.parametrize(
    ("pair", "source", "reply"),
    [
        ("en fr", "Add 250 ml of milk.", "Ajoutez 25 cl de lait."),
        ("en fr", "Add 2.5 dl of milk.", "Ajoutez 25 cl de lait."),
        ("en de", "It costs 99 cents.", "Es kostet 0,99 Dollar."),
        ("en de", "It rose 25 basis points.", "Es stieg um 0,25 Prozentpunkte."),
        ("en de", "It weighs 1.5 tonnes.", "Es wiegt 1500 kg."),
        ("en de", "It lasts 18 months.", "Es dauert 1,5 Jahre."),
        ("en de", "We meet at half past 7.", "Wir treffen uns um halb 8."),
        ("en de", "Add 2 1/2 cups.", "2,5 Tassen zugeben."),
        ("en de", "It is at 1430 hours.", "Es ist um 14.30 Uhr."),
        ("en de", "See pages 101,102 and 140.", "Siehe Seiten 101, 102 und 140."),
        ("de en", "Er wohnt im 3. Stock.", "He lives on the 4th floor."),
        ("de en", "Siehe Seiten 123-145.", "See pages 123-45."),
        ("it en", "Nel '400 fu costruito.", "It was built in the 1400s."),
        ("en pt", "It costs 2 trillion euros.", "Custa 2 biliões de euros."),
    ],
)
def test_another_way_to_say_it_is_never_overwritten(pair, source, reply):
    assert checked(source, reply, pair)[0] == reply


def test_a_variant_has_its_own_signs():
    text, _ = checked("It costs $1,500.50.", "Es kostet $1,500,50.", variant="swiss")
    assert text.replace("’", "'") == "Es kostet $1'500.50."


@pytest.mark.parametrize("target", ["de", "fr", "ro", "ru", "it", "ja"])
def test_any_signs_give_the_right_value_to_babel(target):
    chance = random.Random(0)
    for _ in range(150):
        value = Decimal(chance.randrange(10**5, 10 ** chance.randint(6, 11))) / 100
        written = format_decimal(value, locale="en")
        garbled = "".join(chance.choice(".,") if sign in ".," else sign for sign in written)
        text, codes = checked(f"Pay ${written} now", f"= ${garbled} =", f"en {target}")
        assert parse_decimal(text[3:-2], locale=target) == value, (written, garbled, text)
        assert "number_changed" not in codes


@pytest.mark.parametrize("target", ["de", "ru", "ja", "ar", "sw", "xx"])
def test_any_pair_of_texts_can_be_checked_and_loses_no_word(target):
    parts = [
        *"0129.,:'$%- ",
        "500",
        "9" * 18,
        " million ",
        " billion ",
        "万",
        "٣",
        "½",
        "…",
        " pm ",
    ]
    parts += [
        f" {name} " for name in ("feet", "m", "acres", "ha", "stone", "kg", "pints", "l", "°F")
    ]
    chance = random.Random(0)
    for _ in range(300):
        source = chance.choices(parts, k=chance.randint(1, 6))
        reply = [chance.choice(parts) if chance.random() < 0.3 else part for part in source]
        text, _ = checked(
            f"Go {''.join(source)} on", f"Lauf {''.join(reply)} weiter", f"en {target}"
        )
        assert text.startswith("Lauf ") and " weiter" in text


def test_the_real_model_gives_a_well_formed_amount(translator):
    [result] = translator.translate("The limit is <b>$1,500.50</b>.", target="de", format="html")
    assert ("1.500,50" in result.text, result.warnings) == (True, [])


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("Buy the size 8 shoe.", {"glossary": {"size 8": "Größe 38"}}, "Größe 38"),
        ("Please dial 911 in an emergency.", {"glossary": {"911": "112"}}, "112"),
        ("Open the dashboard now.", {"glossary": {"dashboard": "Cockpit 2.0"}}, "Cockpit 2.0"),
        ("The limit is $1,500.50.", {"target": "de-CH"}, "500.50"),
        ("The dose is .5 mg daily.", {}, "0,5 mg"),
        ("It costs $5 + tax or 10$ in cash.", {}, " oder "),
    ],
)
def test_mending_leaves_the_real_model_and_the_glossary_right(translator, text, options, expected):
    [result] = translator.translate(text, **{"target": "de", **options})
    assert (expected in result.text, result.warnings) == (True, []), result.text
