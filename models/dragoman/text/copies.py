"""Recognises a translation that is, wholly or in part, still in the source language."""

import itertools
from collections.abc import Sequence
from functools import lru_cache

import regex

from dragoman.catalog.languages import best_match
from dragoman.catalog.routes import Route
from dragoman.text.language_detection.evidence import load_evidence
from dragoman.text.scripts import (
    LETTERS,
    UNSPACED,
    comparable_length,
    has_caseless,
    has_unspaced,
    is_simple,
    simple_words,
)

# In a script without spaces, each letter stands in for a word.
_WORD_OR_UNSPACED_LETTER = regex.compile(
    rf"[\p{{L}}&&{UNSPACED}]\p{{M}}*+|(?:[\p{{L}}--{UNSPACED}]\p{{M}}*+)++", regex.V1
)

# These count ordinary words, which are those without a capital, because names are rightly copied.
_FEWEST_WORDS = 3
_LEAST_SHARE = 1 / 4  # of the translation's ordinary words, by their bytes
_BYTES_OF_A_CLAUSE = 36  # so much in one run is a fault, however long the sentence is
_NEARLY_ALL = 0.8  # of all the words, names included, as in a headline with a capital on each
_ODDS_FOR_SOURCE = 100  # against the target, with which a related language shares many phrases

_SHORTEST_CASELESS_COPY = 4  # as `comparable_length` counts. A shorter one may be a name.


def copied_words(source: str, translation: str, route: Route) -> list[str]:
    """The words that were copied, or none if a translation may well keep them. Both are prose."""
    if is_simple(source) and is_simple(translation) and _shares_only_names(source, translation):
        return []
    words = _words_of(translation)
    runs = _shared_runs(words, _words_of(source.casefold()))
    shared = [words[place] for run in runs for place in run]
    if len(shared) < _FEWEST_WORDS:
        return []
    if _holds_ordinary_text(runs, words):
        return shared if _is_source_language(shared, route) else []
    return shared if _is_nearly_all(shared, words) and _is_source_language(words, route) else []


def _shares_only_names(source: str, translation: str) -> bool:
    """The short way for simple text. The first word may count as ordinary despite its capital."""
    known, words = set(simple_words(source.casefold())), simple_words(translation)
    is_shared = map(known.__contains__, simple_words(translation.casefold()))
    shared = list(itertools.compress(words, is_shared))
    if len(shared) < _FEWEST_WORDS:
        return True
    ordinary = [word for word in shared if not word[:1].isupper()]
    return len(ordinary) < _FEWEST_WORDS - 1 and len(shared) < _NEARLY_ALL * len(words)


def reads_as_source(translation: str, route: Route) -> bool:
    """A model that may not copy can still reword its source without translating it."""
    words = [word for word in _words_of(translation) if is_ordinary(word)]
    return bool(words) and _is_source_language(words, route)


def _words_of(text: str) -> list[str]:
    if is_simple(text):
        return b" ".join(simple_words(text)).decode().split()
    return (_WORD_OR_UNSPACED_LETTER if has_unspaced(text) else LETTERS).findall(text)


def _shared_runs(words: Sequence[str], source: Sequence[str]) -> list[list[int]]:
    """The places of the words that stand beside one of their neighbours in the source too.

    The source's words are case-folded.
    """
    pairs = set(itertools.pairwise(source))
    runs: list[list[int]] = []
    for place, pair in enumerate(itertools.pairwise(map(str.casefold, words))):
        if pair in pairs:
            if not runs or runs[-1][-1] != place:
                runs.append([place])
            runs[-1].append(place + 1)
    return runs


def _holds_ordinary_text(runs: Sequence[Sequence[int]], words: Sequence[str]) -> bool:
    """Whether enough of what was copied lies outside names."""
    has_capital = [*(not is_ordinary(word) for word in words), False]
    has_capital[0] &= has_capital[1]  # Alone, a capital at the start of a sentence says nothing.
    # A word between two capitals is part of a name too.
    ordinary = {
        place: word
        for place, word in enumerate(words)
        if not has_capital[place] and not (has_capital[place - 1] and has_capital[place + 1])
    }
    by_run = [[ordinary[place] for place in run if place in ordinary] for run in runs]
    copied = [word for run in by_run for word in run]
    is_much = _size(copied) >= _LEAST_SHARE * _size(list(ordinary.values()))
    is_clause = max(map(_size, by_run)) >= _BYTES_OF_A_CLAUSE
    return len(copied) >= _FEWEST_WORDS and (is_much or is_clause)


def _is_nearly_all(shared: Sequence[str], words: Sequence[str]) -> bool:
    """Whether the model changed only a name or two, and wrote no ordinary word of its own."""
    if len(shared) <= _FEWEST_WORDS or len(shared) < _NEARLY_ALL * len(words):
        return False
    return not any(map(is_ordinary, {*words} - {*shared}))


def is_ordinary(word: str) -> bool:
    return not word[0].istitle()


def _size(words: Sequence[str]) -> int:
    return len("".join(words).encode())


def _is_source_language(words: Sequence[str], route: Route) -> bool:
    """A language that the detector lacks is given all the chance that the other one leaves."""
    source, target = _detector_place(route.source), _detector_place(route.target)
    if source == target:
        return False
    text = "".join(word if has_unspaced(word) else f" {word} " for word in words)
    return _is_rather_in(text, source, target)


@lru_cache(maxsize=64)  # mending a copy asks about the same words several times
def _is_rather_in(text: str, source: int | None, target: int | None) -> bool:
    chances = load_evidence().chances(text.split())
    of_source = 1 - chances[target] if source is None else chances[source]
    of_target = 1 - chances[source] if target is None else chances[target]
    return bool(of_source > 0.5 and of_source > _ODDS_FOR_SOURCE * of_target)


@lru_cache(maxsize=1024)
def _detector_place(language: str) -> int | None:
    known = load_evidence().languages
    match = best_match(language.partition("-")[0], known)
    return known.index(match) if match else None


def is_whole_copy(source: str, output: str) -> bool:
    """Whether all the letters came back, and are too many for a name."""
    if source.casefold().count("e") != output.casefold().count("e"):  # as nearly always
        return False
    words, written = LETTERS.findall(source), LETTERS.findall(output)
    if "".join(written).casefold() != "".join(words).casefold():
        return False
    caseless = "".join(filter(has_caseless, words))
    return (
        len(words) > 2
        or any(word.islower() and len(word) > 3 for word in words)
        or comparable_length(caseless) >= _SHORTEST_CASELESS_COPY
    )
