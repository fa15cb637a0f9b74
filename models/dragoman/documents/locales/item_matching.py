"""Finds the items of an array again, though they have no names and may have moved."""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dragoman.documents.unit import Recorded

Digests = frozenset[str]  # of the texts within one item


class ItemMatch(NamedTuple):
    """Each is an index. None means that the source, the record or the output lacks the item."""

    source: int | None
    recorded: int | None
    output: int | None


def match_items(
    sources: Sequence[Digests],
    recorded: Mapping[int, Sequence[Recorded]],
    outputs: Sequence[Digests],
) -> list[ItemMatch]:
    """The source's items in their order, and then those that only the output has.

    The record ties the two together. Without one, an item's place is all there is to go by.
    """
    if not recorded:
        return [
            ItemMatch(n if n < len(sources) else None, None, n if n < len(outputs) else None)
            for n in range(max(len(sources), len(outputs)))
        ]
    indexes = sorted(recorded)
    rows = [recorded[index] for index in indexes]
    in_source = matched([frozenset(each.source for each in row) for row in rows], sources)
    # A person who swaps two texts is correcting them, so in an output their places come first.
    in_output = {n: n for n in range(len(rows))}
    if len(outputs) != len(rows):
        in_output = matched([frozenset(each.output for each in row) for row in rows], outputs)
    row_of_source = {new: old for old, new in in_source.items()}
    matches = [
        ItemMatch(n, indexes[row_of_source[n]], in_output.get(row_of_source[n]))
        if n in row_of_source
        else ItemMatch(n, None, None)
        for n in range(len(sources))
    ]
    row_of_output = {new: indexes[old] for old, new in in_output.items()}
    taken = {match.output for match in matches}
    for n in (n for n in range(len(outputs)) if n not in taken):
        is_added_to_both = len(sources) == len(outputs) and matches[n] == (n, None, None)
        if is_added_to_both and n not in row_of_output:
            matches[n] = ItemMatch(n, None, n)
        else:
            matches.append(ItemMatch(None, row_of_output.get(n), n))
    return matches


def matched(olds: Sequence[Digests], news: Sequence[Digests]) -> dict[int, int]:
    """The new index by the old: of equal items, of like ones, and of those in the same gap."""
    pairs = {n: n for n, (old, new) in enumerate(zip(olds, news, strict=False)) if old == new}
    equal = defaultdict[Digests, deque[int]](deque)
    for n, old in enumerate(olds):
        if n not in pairs:
            equal[old].append(n)
    for n in [n for n in range(len(news)) if n not in pairs]:
        if equal.get(news[n]):
            pairs[equal[news[n]].popleft()] = n

    holders = defaultdict[str, list[int]](list)
    for n in (n for n in range(len(olds)) if n not in pairs):
        for text in olds[n]:
            holders[text].append(n)
    taken = set(pairs.values())
    for n in (n for n in range(len(news)) if n not in taken):
        own = (holders[text][0] for text in news[n] if len(holders.get(text, ())) == 1)
        if (like := min((each for each in own if each not in pairs), default=None)) is not None:
            pairs[like] = n

    gaps, last = defaultdict[int, deque[int]](deque), -1  # by the new index of the item before
    for n in range(len(olds)):
        if n in pairs:
            last = pairs[n]
        else:
            gaps[last].append(n)
    taken, last = set(pairs.values()), -1
    for n in range(len(news)):
        if n in taken:
            last = n
        elif gaps.get(last):
            pairs[gaps[last].popleft()] = n
    return pairs
