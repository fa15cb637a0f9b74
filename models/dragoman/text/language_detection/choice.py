"""Chooses one language for some words, given which languages the request can use."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dragoman.catalog.languages import best_match
from dragoman.text.language_detection.evidence import (
    SHORT_WORD_LETTERS,
    greeting_language,
    load_evidence,
)
from dragoman.text.language_detection.words import (
    chinese_tag,
    is_latin,
    looks_like_a_name,
    serbian_tag,
)

# How many times likelier than the presumed language another must be, to be chosen.
_ODDS_OVER_ENGLISH = 20
_ODDS_OVER_ONLY_SOURCE = 1000
_ODDS_FOR_A_NAME = 5000  # A name looks like the language that it comes from.
_ODDS_FOR_A_RARE_NAME = 1000  # One word that the English list lacks is as often a foreign label.
# How many times likelier than English the choice may be, if the text could well be English.
_ODDS_IF_COULD_BE_ENGLISH = 300
# How many times likelier than the best served language an unserved one must be.
_ODDS_FOR_UNSERVED = 1000
_UNSERVED_WEIGHT = 0.1  # Callers mostly send what is served, so the rest counts for less.

# The confidence from which a choice is sure. A text in the target language comes back unchanged.
_SURE = 0.95
_SURE_OF_TARGET = 0.99
_SURE_OF_EVERYDAY_ENGLISH = 0.5
_SURE_OF_EVERYDAY_ENGLISH_AS_TARGET = 0.85


class Choice(NamedTuple):
    language: str
    confidence: float
    sure: bool
    chances: dict[str, float]  # by tag, for every language that could have been chosen


class _Tags(NamedTuple):
    """How the detectors' languages map to a request's tags. Several may map to one."""

    tags: list[str]
    places: NDArray[np.int_]  # in `tags`, for each of the detectors' languages
    weights: NDArray[np.float64]


class Chooser:
    """Chooses among one set of sources and a target."""

    def __init__(self, sources: tuple[str, ...], target: str) -> None:
        self._sources, self._target = sources, target
        self._served = frozenset([*sources, target])
        self._evidence = load_evidence()
        self._english = self._served_tag("en")
        self._tags = functools.cache(self._tags_in_scripts)
        known = self._evidence.always_known
        self._is_blind = bool(sources) and not any(_source_tag(each, sources) for each in known)

    def choose(self, words: Sequence[str]) -> Choice:
        chances = self._chances(words)
        if self._is_blind:  # Any text might be in a source that the detectors do not know.
            return Choice(self._sources[0], 0.0, False, chances)
        ranked = sorted(chances, key=chances.__getitem__, reverse=True)
        language = best_served = next((tag for tag in ranked if tag in self._served), self._target)
        name_odds = self._name_odds(words)

        def outweighs(tag: str, other: str, odds: float) -> bool:
            return chances.get(tag, 0.0) > max(odds, name_odds) * chances.get(other, 0.0)

        presumed, odds = self._presumption(words)
        if presumed and not outweighs(language, presumed, odds):
            language = presumed
        if ranked[0] not in self._served and outweighs(ranked[0], best_served, _ODDS_FOR_UNSERVED):
            language = ranked[0]
        confidence = min(chances.get(language, 0.0), 1.0)
        is_foreign_name = name_odds > 1 and presumed not in (None, language)
        sure = confidence >= self._needed(language, words) and not is_foreign_name
        return Choice(language, confidence, sure, chances)

    def confirm(self, words: Sequence[str], language: str) -> Choice | None:
        """A choice of this language if it is obvious, in a fraction of the time of `choose`."""
        if obvious := self._evidence.obvious_language(words):
            (place, chance), (tags, tag_places, _) = obvious, self._tags_for(words)
            if tags[tag_places[place]] == language:
                return Choice(language, chance, True, {})
        return None

    def could_be_english(self, words: Sequence[str], choice: Choice) -> bool:
        """Whether a writer of English could well have sent these words, as a name or a borrowed
        phrase such as "chef de cuisine", although another language was chosen."""
        if self._english is None or not is_latin(words) or greeting_language(words):
            return False
        if self._name_odds(words) == _ODDS_FOR_A_NAME and not any(map(str.islower, words)):
            return True
        if choice.confidence > _ODDS_IF_COULD_BE_ENGLISH * choice.chances.get(self._english, 0.0):
            return False
        if len(words) == 1:
            return words[0].isascii()
        judged = [word for word in words if not word.istitle() and len(word) > SHORT_WORD_LETTERS]
        return 2 * sum(map(self._evidence.is_in_english_list, judged)) > len(judged)

    def _name_odds(self, words: Sequence[str]) -> float:
        """The odds that overturn a presumed language, as far as the words may be a name."""
        if not looks_like_a_name(words) or not is_latin(words) or greeting_language(words):
            return 1
        if len(words) > 1 or self._evidence.is_in_english_list(words[0]):
            return _ODDS_FOR_A_NAME
        return _ODDS_FOR_A_RARE_NAME if words[0].isascii() else 1

    def _chances(self, words: Sequence[str]) -> dict[str, float]:
        tags, tag_places, weights = self._tags_for(words)
        chances = np.bincount(tag_places, self._evidence.chances(words) * weights)
        return dict(zip(tags, (chances / chances.sum()).tolist(), strict=True))

    def _presumption(self, words: Sequence[str]) -> tuple[str | None, float]:
        """The language that an ambiguous text is taken for, and the odds that overturn it."""
        if len(self._sources) == 1:
            return self._sources[0], _ODDS_OVER_ONLY_SOURCE
        if self._english != self._target and is_latin(words):
            return self._english, _ODDS_OVER_ENGLISH
        return None, 1

    def _needed(self, language: str, words: Sequence[str]) -> float:
        is_target = language == self._target
        if language == self._english and self._evidence.is_everyday_english(words):
            return _SURE_OF_EVERYDAY_ENGLISH_AS_TARGET if is_target else _SURE_OF_EVERYDAY_ENGLISH
        return _SURE_OF_TARGET if is_target else _SURE

    def _tags_for(self, words: Sequence[str]) -> _Tags:
        if is_latin(words):
            return self._tags("zh", "sr-Latn")
        return self._tags(chinese_tag(words), serbian_tag(words))

    def _tags_in_scripts(self, chinese: str, serbian: str) -> _Tags:
        written = {"zh": chinese, "sr": serbian}
        own_tags = [written.get(language, language) for language in self._evidence.languages]
        chosen = [self._served_tag(tag) or tag for tag in own_tags]
        tags = list(dict.fromkeys(chosen))
        weights = [1.0 if tag in self._served else _UNSERVED_WEIGHT for tag in chosen]
        return _Tags(tags, np.array([tags.index(tag) for tag in chosen]), np.array(weights))

    def _served_tag(self, tag: str) -> str | None:
        """A source in another script will do, but a target in another script will not."""
        return best_match(tag, [self._target]) or _source_tag(tag, self._sources)


@functools.lru_cache(maxsize=4096)
def _source_tag(tag: str, sources: tuple[str, ...]) -> str | None:
    return best_match(tag, sources) or best_match(tag.partition("-")[0], sources)


@functools.lru_cache(maxsize=256)
def chooser_for(sources: tuple[str, ...], target: str) -> Chooser:
    return Chooser(sources, target)
