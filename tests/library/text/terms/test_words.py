"""Finding terms in a source, and their forms in a translation."""

import pytest

from dragoman.text.terms.forms import forms_of
from dragoman.text.terms.glossary import Glossary
from dragoman.text.terms.lexicon import lexicon_of


@pytest.mark.parametrize(
    ("language", "terms", "text", "found"),
    [
        ("en", ["ticket", "company", "child"], "Tickets of companies for children", ["Tickets", "companies", "children"]),
        ("en", ["order", "purchase order"], "two purchase orders, one order", ["purchase orders", "order"]),
        ("en", ["webhook", "cat"], "webhooks by category", ["webhooks"]),
        ("en", ["Word"], "Words and words in Word", ["Words", "Word"]),
        ("de", ["Vertrag", "Kunde"], "Den Kunden mit Verträgen", ["Kunden", "Verträgen"]),
        ("ru", ["договор"], "по условиям договора", ["договора"]),
        ("ja", ["請求書", "請求"], "請求書を送ってください", ["請求書"]),
        ("ko", ["계약"], "계약을 맺었다", ["계약"]),
    ],
)  # fmt: skip
def test_a_term_matches_in_its_forms_and_the_longest_wins(language, terms, text, found):
    spans = Glossary(dict.fromkeys(terms, "x")).find(text, 0, len(text), lexicon_of(language))
    assert [text[span.start : span.end] for span in spans] == found


@pytest.mark.parametrize(
    ("language", "entry", "holds", "lacks"),
    [
        ("de", "Vertrag", "Verträgen Vertragsende Mietvertrag Miet-Vertrag", "vertragen Abkommen"),
        ("de", "Rechnung", "Rechnungen RECHNUNG Rechnungsnummer", "Berechnung"),
        ("de", "Zorgvertrag", "Zorgverträge", "Verträge"),
        ("fr", "bon de commande", "bons_de_commande", "bon_des_commande commande"),
        ("fr", "abonnement", "l’abonnement Abonnements", "désabonnement"),
        ("fr", "annuler", "annulez annulé", "annulation"),
        ("ja", "請求書", "その請求書を", "請求"),
    ],
)
def test_forms_of_an_entry(language, entry, holds, lacks):
    forms = forms_of(entry, language)
    counts = [forms.count_in(each.replace("_", " ")) for each in f"{holds} {lacks}".split()]
    assert counts == [1] * len(holds.split()) + [0] * len(lacks.split())
