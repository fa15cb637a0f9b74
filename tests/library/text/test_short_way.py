"""The short way for a plain sentence gives what the long way does."""

import itertools
import random
import re

from dragoman.text import boundaries, copies, numbers, spans, units
from dragoman.text.sentences import Sentence
from dragoman.text.spans import SPAN_PATTERNS
from dragoman.text.units import UNITS
from dragoman.translators.neural import draft
from support.scripted import Scripted, says

LANGUAGES = ["en", "de", "fr", "es", "it", "ru", "pl", "el", "hy", "ar", "ja", "da", "fi", "kk"]

PROSE = [
    "www",
    "mailto",
    "http",
    "ab",
    "X",
    "Cd",
    "É",
    "ß",
    "1",
    "123456",
    " ",
    " ",
    *"\"“„('‘’-–.,;:!?”)$£%",
    *("12", "U.", "Mc", "th", "x", "A"),
]


def random_texts(parts, count, longest=9):
    chance = random.Random(0)
    return ("".join(chance.choices(parts, k=chance.randint(1, longest))) for _ in range(count))


def test_skipping_prose_loses_no_protected_span():
    for text in random_texts([*PROSE, "{", "}", "@", "/", "_"], 40_000):
        expected = [match.span() for match in spans._PROTECTED.finditer(text)]
        assert [span[:2] for span in spans.protected_spans(text, 0, len(text))] == expected, text


def test_a_text_with_no_inner_stop_is_one_sentence_for_sentencex_too(monkeypatch):
    parts = ["Der", "word", "Я", "12", " ", " ", " ", *"\"'“”»«()—,;:*.!?"]
    samples = list(filter(boundaries._ONE_SENTENCE.fullmatch, random_texts(parts, 800)))
    cases = [(text, language) for text in samples for language in LANGUAGES]
    short = [set(boundaries.sentence_ends(*case)) for case in cases]
    monkeypatch.setattr(boundaries, "_ONE_SENTENCE", re.compile("(?!)"))
    assert len(samples) > 100
    assert short == [set(boundaries.sentence_ends(*case)) for case in cases]


def test_the_short_way_changes_no_result(translator, monkeypatch):
    words = (
        "The old OLD Ferry NATO leaves leaves at 9 9 1,500 million miles it's X1 Ärger ¿ “ ” - , ."
    )
    parts = [f"{word} " for word in words.split()] + [" ", "ha" * 11, "."]
    pairs = list(itertools.pairwise(random_texts(parts, 400)))
    pairs += [(source, source) for source, _ in pairs[:80]]

    def results():
        profile = translator.model.profile
        return [Scripted(profile, says(reply))(source) for source, reply in pairs]

    short = results()
    monkeypatch.setattr(Sentence, "plain_segment", lambda *_: None)
    monkeypatch.setattr(draft, "_needs_no_mending", lambda _: False)
    monkeypatch.setattr(copies, "_shares_only_names", lambda *_: False)
    monkeypatch.setattr(numbers, "_plainly_agree", lambda *_: False)
    assert short == results()


def test_no_patterns_example_is_prose():
    assert spans._PROSE.fullmatch("„Er kam um 12“, sagte Ödön's Ex-Frau (USA).")
    assert not [each.name for each in SPAN_PATTERNS if spans._PROSE.fullmatch(each.example)]


def test_a_unit_is_found_from_its_first_word_alone():
    assert not any("(?<" in unit.words for unit in UNITS)  # which would see the word before
    for text in ("20 degrees Celsius", "five MILES,", "(£)", "約5マイル先"):
        assert units.quantities(text, [])
