"""Finds the main language of a text, and the stretches of it that are in other languages."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dragoman.catalog.languages import best_match
from dragoman.options import Options
from dragoman.text.boundaries import sentence_ends
from dragoman.text.formats import Block, parse
from dragoman.text.language_detection.choice import Choice, Chooser, chooser_for
from dragoman.text.language_detection.evidence import load_evidence
from dragoman.text.language_detection.words import (
    all_words,
    bytes_outside_names,
    is_all_names,
    is_latin,
    prose_words,
    sample_words,
)

_FEWEST_BYTES = 12  # outside names; a sentence with fewer goes with its neighbours
_SENTENCE_SAMPLE = 200  # characters
_ODDS_TO_DEPART = 10_000  # how many times likelier than the whole text's language
_ODDS_TO_SUSPECT = 10  # and from this many, the text draws a warning
_MOST_SECOND_LOOKS = 500  # in one text, since each takes about half a millisecond
_CHANCE_TO_STAY = 0.5  # of the whole text's language
_ODDS_OVER_THE_CHOICE = 20  # less than a translation asks for, since no request fails by it
_NO_TARGET = "zxx"  # the tag for what is in no language, which matches none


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
    chooser = chooser_for(tuple(sources), target)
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
    choice = chooser_for(tuple(served), _NO_TARGET).choose(words)
    chances = choice.chances | {choice.language: choice.confidence}
    lead = {choice.language: _ODDS_OVER_THE_CHOICE}
    return sorted(chances.items(), key=lambda each: -each[1] * lead.get(each[0], 1))


def _words_of(blocks: Sequence[Block]) -> list[str]:
    return sample_words("\n".join(block.text for block in blocks))


def _judge_sentences(blocks: Sequence[Block], chooser: Chooser, whole: Choice) -> list[_Sentence]:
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


def _own_choice(text: str, chooser: Chooser, whole: Choice) -> Choice | None:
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


def _second_look(text: str, chooser: Chooser, whole: Choice) -> Choice | None:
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
