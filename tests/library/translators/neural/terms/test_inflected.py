"""Inflected glossaries on real models. The expected German is model-labelled."""
# ruff: noqa: E501 - the tables have one case a line

import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from dragoman import Beam, Greedy, InvalidField, Sampling, Translator
from support.running import CAPTIONS
from support.sentences import GERMAN, NEWS

TERMS = {"invoice": "Rechnung", "customer": "Kunde", "plan": "Tarif", "ticket": "Anfrage"}
TERMS |= {"order": "Auftrag", "change": "Änderung", "cancel": "stornieren", "Acme": "Acme"}
CASES = {
    "Please send the invoice to the customer.": "die Rechnung an den Kunden",
    "We plan to change your plan next month.": ", Ihren Tarif im nächsten Monat zu ändern",
    "Enter the customer number.": "die Kundennummer",
    "The dashboard shows all open tickets.": "alle offenen Anfragen",
    "She cancelled her trip.": "storniert",
    "Tickets": "Anfragen",
    "Thank you for your order.": "für Ihren Auftrag.",
    "Acme has opened a new ticket for your order.": "Acme hat eine neue Anfrage für Ihren Auftrag",
}


def translate(translator, text, **options):
    options = {"target": "de", "glossary": TERMS, "glossary_mode": "inflected"} | options
    return translator.translate(text, **options)


@pytest.mark.parametrize("strategy", [Beam(), Greedy()])
def test_the_words_around_a_term_agree_with_it(translator, strategy):
    results = translate(translator, list(CASES), strategy=strategy)
    for expected, result in zip(CASES.values(), results, strict=True):
        assert (expected in result.text, result.warnings) == (True, []), result.text
        assert not re.search("Ticket|Bestellung|Plan|Änderung", result.text)


@pytest.mark.parametrize(
    "text",
    [NEWS[0], "Send the invoice.", "You can order online.", "They planned a trip.", "The planning is hard.", "Customers plan ahead."],
)  # fmt: skip
def test_a_sentence_that_needs_no_constraint_is_the_same_bits(translator, text):
    assert translate(translator, text) == translator.translate(text, target="de")


def test_inflected_is_the_default_and_a_wrong_mode_is_refused(translator):
    [result] = translator.translate("All open tickets.", target="de", glossary=TERMS)
    assert "offenen Anfragen" in result.text
    with pytest.raises(InvalidField, match="glossary_mode"):
        translate(translator, "a", glossary_mode="fuzzy")


@pytest.mark.parametrize("strategy", [Beam(), Sampling(seed=3, temperature=0.8, top_p=0.95)])
def test_every_alternative_holds_the_term(translator, strategy):
    text, details = "We have received your order today.", ["tokens", "alignment", "trace"]
    [result] = translate(translator, text, strategy=strategy, n_best=3, include=details)
    found = [result, *result.alternatives]
    assert all(re.search("Auftr[aä]g", each.text) for each in found)
    assert len({each.text for each in found}) == 3
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)
    assert translate(translator, text, strategy=strategy, n_best=3)[0].text == result.text
    [sentence] = result.sentences
    assert sum(each.log_prob for each in sentence.tokens) == pytest.approx(result.log_prob)
    assert {len(row) for row in sentence.alignment.weights} == {
        len(sentence.alignment.source_tokens)
    }


def test_markup_lands_on_the_term(translator):
    [result] = translate(
        translator, "<p>Thank you for your <b>order</b>, {name}.</p>", format="html"
    )
    assert "Ihren <b>Auftrag</b>, {name}" in result.text


@pytest.mark.parametrize(
    ("target", "term", "entry", "expected"),
    [
        ("de", "review", "Überprüfung", "Überprüfung"),
        ("de", "review", "Äußerung", "Äußerung"),  # t5-small cannot write Ä
        ("fr", "review", "évaluation", "évaluation"),
        ("fr", "review", "souvenir", "le souvenir"),  # which is a verb too
        ("fr", "review", "compte rendu", "compte rendu"),
    ],
)
def test_entries_of_any_spelling(translator, target, term, entry, expected):
    [result] = translate(translator, "I read the review.", target=target, glossary={term: entry})
    assert expected in result.text


def test_a_term_that_is_not_there_gets_a_warning(translator):
    [result] = translate(translator, "We would like to thank you for your order.", max_tokens=3)
    assert "term_missing" in [warning.code for warning in result.warnings]


@pytest.mark.parametrize("entry", ["评论", "Łódź", "C++ <2>"])
@pytest.mark.parametrize("text", ["I read the review.", "I read the reviews."])
def test_an_entry_that_the_model_cannot_write_replaces_its_own_word(translator, text, entry):
    [result] = translate(translator, text, glossary={"review": entry})
    assert re.fullmatch(rf"Ich (habe|las) (\w+ )?{re.escape(entry)}( gelesen)?\.", result.text)
    assert not result.warnings


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("This contract (the “Agreement”) starts today.", 2),
        ("The Agreement replaces the old contract.", 2),
        ("After the long talks of last winter, the contract became an Agreement.", 2),
        ("The Agreement ends when the next Agreement starts.", 2),
        ("The Agreement starts today.", 1),
    ],
)
def test_each_use_of_a_term_needs_a_word_of_its_own(translator, text, count):
    [result] = translate(translator, text, glossary={"Agreement": "Vertrag"})
    assert (result.text.count("Vertrag"), result.warnings) == (count, []), result.text
    assert not re.search("Vereinbarung|Abkommen", result.text)


@pytest.mark.parametrize("mode", ["exact", "inflected"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The <b>Agree</b>ment starts today.", "<b>Vertrag</b>"),
        ("The <i>Ag</i><b>reement</b> starts today.", "<b>Vertrag</b>"),
        ("The Agree<!-- x -->ment starts today.", "Vertrag"),
        ("Open your <b>shopping</b> cart now.", "<b>Warenkorb</b>"),
        ("Open your shopping <i>cart</i> now.", "<i>Warenkorb</i>"),
        ("<b>Note</b><i>Agreement</i>", "<i>Vertrag</i>"),
    ],
)
def test_a_term_matches_across_tags(translator, text, expected, mode):
    terms = {"Agreement": "Vertrag", "shopping cart": "Warenkorb"}
    [result] = translate(translator, text, glossary=terms, glossary_mode=mode, format="html")
    assert expected in result.text
    assert sorted(re.findall("<.*?>", result.text)) == sorted(re.findall("<.*?>", text))


def test_a_tag_inside_a_word_makes_no_term(translator):
    [result] = translate(translator, "I like the <b>plan</b>et.", format="html")
    assert "Tarif" not in result.text


def test_a_term_passes_through_english(translator):
    with Translator.from_catalog("none", models=[CAPTIONS, translator.info.name]) as both:
        terms = {"Kind": "gamin", "Strand": "rivage"}
        [result] = translate(both, GERMAN[1], source="de", target="fr", glossary=terms)
    assert ("gamins" in result.text, "rivage" in result.text) == (True, True), result.text
    assert not re.search("enfant|plage", result.text)


def test_a_result_does_not_depend_on_its_batch(translator):
    alone = [translate(translator, text) for text in [*CASES, *NEWS[:3]]]
    with ThreadPoolExecutor(9) as callers:
        together = list(callers.map(partial(translate, translator), [*CASES, *NEWS[:3]]))
    assert [each[0].text for each in alone] == [each[0].text for each in together]
    assert translator.info.kernels == "torch" or alone == together
