"""Judges what a model wrote for the sample sentences of one pair. It sees only text."""

import heapq
import itertools
import statistics
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, cast

import regex

from dragoman.catalog.catalog import LanguagePair
from dragoman.catalog.languages import best_match
from dragoman.errors import brief
from dragoman.io.yaml_file import read_yaml
from dragoman.options import Options
from dragoman.text.language_detection import language_chances

# Overlaps and resemblances go up to 1, for outputs that equal their references.
_LEAST_RESEMBLANCE = 0.1
_PLAINLY_THE_TARGET = 0.3  # an overlap that needs no detector, if no other language has more
_LEAD_OF_ANOTHER_LANGUAGE = 0.2  # in overlap; near relatives, such as bs and hr, differ by less
_PLAINLY_ANOTHER_LANGUAGE = 0.9  # an overlap, for a target that nothing else can vouch for
# The detectors' chance of the target, as a share of the likeliest language's.
_SECOND_BEST, _UNLIKELY, _RULED_OUT = 0.6, 1e-2, 1e-4

_NO_SPACES = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_ENDS_IN_PUNCTUATION = regex.compile(r"[\p{P}\p{Thai}\p{Lao}]\s*\Z")  # those two write none


class Verdict(NamedTuple):
    pair: str
    samples: list[tuple[str, str]]  # each source, and what the model wrote for it
    # How much more the outputs resemble their own references than the others', from -1 to 1.
    resemblance: float | None
    problem: str | None


@cache
def _samples() -> dict[str, list[str]]:
    path = Path(__file__).with_name("samples.yaml")
    return cast(dict[str, list[str]], read_yaml(path, "samples"))


def samples_in(language: str) -> list[str] | None:
    return _samples().get(best_match(language, _samples()) or "")


def sample_sources(language: str) -> list[str]:
    """English stands in for a language with no samples. A sound model copies or translates it."""
    return samples_in(language) or _samples()["en"]


def most_used(pairs: Iterable[LanguagePair], count: int) -> list[LanguagePair]:
    """Those with samples on both sides come first, and among them the most widely used."""
    order = {tag: place for place, tag in enumerate(_samples())}
    rank = cache(lambda tag: order.get(best_match(tag, order) or "", 1000))
    return heapq.nsmallest(count, pairs, key=lambda pair: 1.01 * rank(pair[0]) + rank(pair[1]))


def judge(pair: LanguagePair, outputs: Sequence[str], *, ended: bool) -> Verdict:
    """`ended` says that some output had words, and came to its end token in good time."""
    (source, target), name = pair, ":".join(pair)
    texts, references = sample_sources(source), samples_in(target)
    has_own_texts = samples_in(source) is not None
    resemblance = _resemblance(outputs, references) if references and has_own_texts else None
    if resemblance is not None:
        is_garbage = resemblance < _LEAST_RESEMBLANCE
    else:
        # Any sound model ends a sentence as one. With a wrong vocabulary, its full stop is a word.
        is_garbage = not any(map(_ENDS_IN_PUNCTUATION.search, outputs))
        is_garbage |= has_own_texts and len(set(outputs)) == 1
    is_copied_stand_in = not has_own_texts and _overlap(outputs, texts) >= _PLAINLY_THE_TARGET
    other = None if is_copied_stand_in or not ended else _other_language(outputs, target)
    problem, example = None, brief(outputs[0])
    if other and (not is_garbage or _overlap(outputs, sample_sources(other)) > _PLAINLY_THE_TARGET):
        problem = f"it writes {other} for {name}, such as {example}"
    elif is_garbage or not ended:
        problem = f"it writes garbage for {name}, such as {example}"
    return Verdict(name, list(zip(texts, outputs, strict=True)), resemblance, problem)


def _other_language(outputs: Sequence[str], target: str) -> str | None:
    """The language of the outputs, if that is plainly not the target.

    Either witness alone can be wrong about a small language, so the samples of the other languages
    and the detectors must agree, as far as both know the target.
    """
    references = samples_in(target)
    own = _overlap(outputs, references) if references else 0.0
    overlap, nearest = max((_overlap(outputs, each), tag) for tag, each in _samples().items())
    if own >= max(overlap, _PLAINLY_THE_TARGET):
        return None
    is_nearer = overlap >= own + _LEAD_OF_ANOTHER_LANGUAGE
    if references and nearest.partition("-")[0] == target.partition("-")[0]:
        # The detectors know no scripts, and the two of Chinese share most of their characters.
        return nearest if overlap > own else None
    likeliest, share = _detected(outputs, target)
    if share is None or (references and (_detected(references, target)[1] or 0) < _UNLIKELY):
        is_plain = is_nearer if references else overlap >= _PLAINLY_ANOTHER_LANGUAGE
        return nearest if is_plain else None
    if is_nearer and share < _SECOND_BEST and overlap >= _PLAINLY_THE_TARGET:
        return nearest
    return likeliest if own < _PLAINLY_THE_TARGET and share < _RULED_OUT else None


def _detected(texts: Sequence[str], target: str) -> tuple[str, float | None]:
    """The likeliest language, and the target's share of its chance if the detectors know that."""
    chances = dict(language_chances(" ".join(texts), Options()))
    known = best_match(target.partition("-")[0], chances)
    likeliest = next(iter(chances), "")
    return likeliest, chances[known] / chances[likeliest] if known else None


def _resemblance(outputs: Sequence[str], references: Sequence[str]) -> float:
    """Fluent text that ignores its source resembles every reference alike, and so gets about 0."""
    others = [
        _overlap([output], [reference])
        for (i, output), (j, reference) in itertools.product(
            enumerate(outputs), enumerate(references)
        )
        if i != j
    ]
    return _overlap(outputs, references) - statistics.fmean(others)


def _overlap(outputs: Sequence[str], references: Sequence[str]) -> float:
    """The mean share of their runs of three letters that an output and its reference both have."""
    size = 1 if _NO_SPACES.search(references[0]) else 3

    def runs(text: str) -> set[str]:
        return {text.casefold()[start : start + size] for start in range(len(text) - size + 1)}

    both = zip(map(runs, outputs), map(runs, references), strict=True)
    return statistics.fmean(2 * len(a & b) / (len(a) + len(b)) for a, b in both)
