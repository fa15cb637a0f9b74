"""Chooses a text's main language among those that a request can use, and finds the stretches of it
that are in other languages."""

import functools
import itertools
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from dragoman.catalog.languages import best_match
from dragoman.options import Options
from dragoman.text.boundaries import sentence_ends
from dragoman.text.formats import Block, parse
from dragoman.text.language_detection.evidence import (
    SHORT_WORD_LETTERS,
    greeting_language,
    load_evidence,
)
from dragoman.text.language_detection.words import (
    all_words,
    bytes_outside_names,
    chinese_tag,
    is_all_names,
    is_latin,
    looks_like_a_name,
    prose_words,
    sample_words,
    serbian_tag,
)
from dragoman.text.terms.lexicon import lexicon_of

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

_LONGEST_ARTICLE = 3  # letters
_FEWEST_BYTES = 12  # outside names; a sentence with fewer goes with its neighbours
_SENTENCE_SAMPLE = 200  # characters
_ODDS_TO_DEPART = 10_000  # how many times likelier than the whole text's language
_ODDS_TO_SUSPECT = 10  # and from this many, the text draws a warning
_MOST_SECOND_LOOKS = 500  # in one text, since each takes about half a millisecond
_CHANCE_TO_STAY = 0.5  # of the whole text's language
_ODDS_OVER_THE_CHOICE = 20  # less than a translation asks for, since no request fails by it
_NO_TARGET = "zxx"  # the tag for what is in no language, which matches none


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


class _Chooser:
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
            return not self._is_a_foreign_phrase(words, choice.language)
        if choice.confidence > _ODDS_IF_COULD_BE_ENGLISH * choice.chances.get(self._english, 0.0):
            return False
        if len(words) == 1:
            return words[0].isascii()
        judged = [word for word in words if not word.istitle() and len(word) > SHORT_WORD_LETTERS]
        return 2 * sum(map(self._evidence.is_in_english_list, judged)) > len(judged)

    def _is_a_foreign_phrase(self, words: Sequence[str], language: str) -> bool:
        """Whether words with capitals are ordinary ones of that language, and not of English."""
        is_one_name = len(words) - (len(words[0]) <= _LONGEST_ARTICLE) < 2  # as "El Niño" is
        if is_one_name or all(map(self._evidence.is_in_english_list, words)):
            return False
        lexicon = lexicon_of(language)
        stems = (regex.split("['’]", word.lower())[-1] for word in words)
        return 3 * sum(lexicon.lemma(stem) is not None for stem in stems) >= 2 * len(words)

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
def _chooser_for(sources: tuple[str, ...], target: str) -> _Chooser:
    return _Chooser(sources, target)


@dataclass(frozen=True, kw_only=True)
class Detection:
    # The main language: a source, or the target, or another only if the text is clearly in neither.
    language: str
    confidence: float  # from 0 to 1
    sure: bool  # if it is not, the caller adds a warning
    # Only if the text mixes languages: each stretch's offset in the input, and its language. The
    # first starts at 0, each other starts where a sentence does, and each holds until the next.
    stretches: tuple[tuple[int, str], ...] = ()
    could_be_english: bool = False  # although `language` is another


class _Sentence(NamedTuple):
    offset: int  # in the input
    block: int  # its number
    size: int  # in bytes
    choice: Choice | None  # None if it gives no clear evidence of its own
    suspected: str | None  # a language that it may be in, on too little evidence to depart


def detect(
    text: str, options: Options, sources: Collection[str], target: str, *, by_sentence: bool
) -> Detection:
    """The language of a text that is to be translated from one of `sources` into `target`."""
    blocks = parse(text, options).blocks
    if not (words := _words_of(blocks)):
        language = best_match("en", sources) or next(iter(sources), target)
        return Detection(language=language, confidence=0.0, sure=True)
    chooser = _chooser_for(tuple(sources), target)
    whole = chooser.choose(words)
    if by_sentence:
        sentences = _judge_sentences(blocks, chooser, whole)
        if any(each.choice and each.choice.language != whole.language for each in sentences):
            return _mixed(sentences)
        whole = whole._replace(sure=whole.sure and not any(each.suspected for each in sentences))
    return Detection(
        language=whole.language,
        confidence=whole.confidence,
        sure=whole.sure,
        could_be_english=whole.language != "en" and chooser.could_be_english(words, whole),
    )


def language_chances(text: str, options: Options) -> list[tuple[str, float]]:
    """Each language's probability, likeliest first; nothing for a text with no letters."""
    if not (words := _words_of(parse(text, options).blocks)):
        return []
    evidence = load_evidence()
    chances = zip(evidence.languages, evidence.chances(words).tolist(), strict=True)
    return sorted(chances, key=lambda each: -each[1])


def likely_languages(
    text: str, options: Options, served: Collection[str]
) -> list[tuple[str, float]]:
    """As `language_chances`, but leaning to `served`. What `detect` would choose comes first,
    though another has the higher chance, unless that one is far likelier."""
    if not (words := _words_of(parse(text, options).blocks)):
        return []
    choice = _chooser_for(tuple(served), _NO_TARGET).choose(words)
    chances = choice.chances | {choice.language: choice.confidence}
    lead = {choice.language: _ODDS_OVER_THE_CHOICE}
    return sorted(chances.items(), key=lambda each: -each[1] * lead.get(each[0], 1))


def _words_of(blocks: Sequence[Block]) -> list[str]:
    return sample_words("\n".join(block.text for block in blocks))


def _judge_sentences(blocks: Sequence[Block], chooser: _Chooser, whole: Choice) -> list[_Sentence]:
    """In the order of the input. A text of one sentence has been judged already, and gives none."""
    found = list(_sentences(blocks, whole.language if whole.sure else "en"))
    if len(found) < 2:
        return []
    choices = {
        text: _own_choice(text, chooser, whole)
        for text in dict.fromkeys(text for *_, text in found)
    }
    suspected: dict[str, str] = {}
    undecided = [text for text, choice in choices.items() if choice is None]
    for text in undecided[:_MOST_SECOND_LOOKS]:
        if (own := _second_look(text, chooser, whole)) and own.sure:
            choices[text] = own
        elif own:
            suspected[text] = own.language
    return [
        _Sentence(
            offset, block, len(text.encode(errors="replace")), choices[text], suspected.get(text)
        )
        for offset, block, text in sorted(found)
    ]


def _sentences(blocks: Sequence[Block], language: str) -> Iterator[tuple[int, int, str]]:
    """Each sentence's offset in the input, its block's number and its text."""
    for number, block in enumerate(blocks):
        for start, end in itertools.pairwise([0, *sentence_ends(block.text, language)]):
            if text := block.text[start:end].lstrip():
                yield block.source_range(end - len(text), end)[0], number, text


def _own_choice(text: str, chooser: _Chooser, whole: Choice) -> Choice | None:
    text = text[:_SENTENCE_SAMPLE]
    if bytes_outside_names(words := all_words(text)) < _FEWEST_BYTES:
        return None
    if confirmed := chooser.confirm(words, whole.language):
        return confirmed
    if bytes_outside_names(words := prose_words(text)) < _FEWEST_BYTES:
        return None
    own = chooser.choose(words)
    staying = own.chances.get(whole.language, 0.0)
    if own.language == whole.language:
        if staying < _CHANCE_TO_STAY:
            return None
        return own._replace(sure=own.sure or whole.sure, chances={})
    return own._replace(chances={}) if own.confidence > _ODDS_TO_DEPART * staying else None


def _second_look(text: str, chooser: _Chooser, whole: Choice) -> Choice | None:
    """For a sentence that would go with its neighbours: another language, if it may be in one."""
    words = prose_words(text[:_SENTENCE_SAMPLE])
    if not words or (is_latin(words) and (len(words) < 2 or is_all_names(words))):
        return None
    own = chooser.choose(words)
    staying = own.chances.get(whole.language, 0.0)
    if own.language == whole.language or own.confidence < _ODDS_TO_SUSPECT * staying:
        return None
    return own._replace(sure=own.sure and own.confidence > _ODDS_TO_DEPART * staying, chances={})


def _mixed(sentences: Sequence[_Sentence]) -> Detection:
    """The main language has the most text. It is sure if every stretch has a sure sentence."""
    sizes: Counter[str] = Counter()
    stretches: list[tuple[int, str]] = []
    sure = True
    judged = zip(sentences, _with_neighbours(sentences), strict=True)
    confidences: dict[str, list[float]] = {}
    for language, group in itertools.groupby(judged, key=lambda each: each[1].language):
        members, choices = zip(*group, strict=True)
        stretches.append((members[0].offset if stretches else 0, language))
        sizes[language] += sum(member.size for member in members)
        confidences.setdefault(language, []).extend(choice.confidence for choice in choices)
        sure = sure and any(choice.sure for choice in choices)
        sure = sure and all(member.suspected in (None, language) for member in members)
    [(main, _)] = sizes.most_common(1)
    return Detection(
        language=main,
        confidence=sum(confidences[main]) / len(confidences[main]),
        sure=sure,
        stretches=tuple(stretches) if len(stretches) > 1 else (),
    )


def _with_neighbours(sentences: Sequence[_Sentence]) -> Iterator[Choice]:
    """A sentence with no choice takes the one before it, or the next if it opens a block."""
    last = next(each.choice for each in sentences if each.choice)
    for _, group in itertools.groupby(sentences, key=lambda each: each.block):
        choices = [each.choice for each in group]
        last = next(filter(None, choices), last)
        for choice in choices:
            yield (last := choice or last)
