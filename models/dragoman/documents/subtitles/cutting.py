"""Where to cut a text, to share it among cues or to wrap it into lines."""

import bisect
import itertools
import math
import unicodedata
from collections.abc import Sequence

import regex

from dragoman.text.scripts import CLUSTER, UNSPACED, WIDE_SIGN

LINE_WIDTH = 42  # the usual most, in columns; a Chinese character takes two
_OVERHANG = 1.2  # a line may be this much wider, if that saves a line more than usual
_CANNOT_START = (
    r"[\p{Pe}\p{Pf}.,;:!?%…‥、。，．：；！？・ー々ぁぃぅぇぉっゃゅょァィゥェォッャュョ♪♫ๆฯ។៕။၊།]"
)
_CUT = regex.compile(
    rf"(?:(?<=[^\s\p{{Ps}}«♪♫])(?<!(?:^|\s)(?:[\-–—#]|>>)) ++|[\u200b་]|{CLUSTER}"
    rf"|[{WIDE_SIGN}--\p{{Ps}}])(?!{_CANNOT_START}|\s|$)",
    regex.V1,
)
# What a cut is worth, in columns by which it may miss its aim. The first that matches counts.
_WORTH = [
    (regex.compile(pattern, regex.V1), worth)
    for pattern, worth in (
        (r"(?<=[.!?…。！？؟।\]][\p{Pe}\p{Pf}\"]? *)", 14),
        (r"(?<=[,;:–—、，；：،] *)", 10),
        (r"(?<=\b\p{LC}{1,3} )", -3),  # an article or a preposition belongs with what follows
        (r"(?<=[ \u200b་])", 0),
        (r"(?<=\p{Hiragana})(?=[\p{Han}\p{Katakana}])", 0),  # a word starts after a particle
        (rf"(?<={UNSPACED})", -10),  # this may be the middle of a word
    )
]
_NEAREST = 16  # cuts on each side of the aim are weighed


def width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_columns, text))


def _columns(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def possible_cuts(text: str) -> list[int]:
    """Where a line could start: after spaces, or between the letters of a script without them."""
    return [found.end() for found in _CUT.finditer(text)]


def cut_in_proportion(text: str, shares: Sequence[int], widest: float = math.inf) -> list[int]:
    """One cut fewer than there are shares, or all the possible cuts if those are too few."""
    cuts = possible_cuts(text)
    if len(cuts) < len(shares):
        return cuts
    columns = [0, *itertools.accumulate(map(_columns, text))]
    places = [columns[cut] for cut in cuts]
    chosen, first, start, shares_left = [], 0, 0, sum(shares)
    for count, share in enumerate(shares[:-1]):
        parts_after = len(shares) - count - 1
        aim = start + (columns[-1] - start) * share / max(1, shares_left)
        stop = len(cuts) - parts_after + 1
        nearest = bisect.bisect(places, aim, first, stop)
        costs = {
            index: abs(places[index] - aim)
            - _worth(text, cuts[index])
            + 100 * max(0, places[index] - start - 1 - widest)
            + 100 * max(0, columns[-1] - places[index] - parts_after * (widest + 1) + 1)
            for index in range(max(first, nearest - _NEAREST), min(stop, nearest + _NEAREST))
        }
        best = min(costs, key=costs.__getitem__)
        chosen.append(cuts[best])
        first, start, shares_left = best + 1, places[best], shares_left - share
    return chosen


def _worth(text: str, cut: int) -> int:
    return next((worth for pattern, worth in _WORTH if pattern.match(text, cut)), 0)


def line_cuts(text: str, *, widest: int, fewest: int, usual: int) -> list[int]:
    """For even lines. There are more than `usual` only if they would be far too wide."""
    count = max(fewest, math.ceil(width(text) / widest))
    if count > usual:
        count = max(fewest, usual, math.ceil(width(text) / (widest * _OVERHANG)))
    return cut_in_proportion(text, [1] * count, widest) if count > 1 else []
