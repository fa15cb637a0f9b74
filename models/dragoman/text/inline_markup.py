"""Reads a block again for the markup that its format's parser does not know.

That is the BBCode and escapes of interface strings, and tags that are more than a range of words:
raised text, placeholders, and elements that touch.
"""

import bisect
import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import regex

from dragoman.text.formats.block import OBJECT, ORNAMENT, Block, Mark
from dragoman.text.spans import protected_spans

_ESCAPE = regex.compile(r"""\\[\\'"N]""")
_ESCAPED = {"\\'": "'", '\\"': '"', "\\N": "\n"}  # the last is a line break in a subtitle
_BBCODE = regex.compile(
    r"\[(?P<closes>/?)(?P<name>[A-Za-z][A-Za-z0-9]{0,15}+|\*)"
    r"(?P<value>(?:=|\ \w{1,20}+=)[^\[\]\n]{1,500}+)?\]"
)
_PARTING = frozenset(
    "* br center h1 h2 h3 h4 h5 h6 hr justify left li list ol quote right table td th tr ul".split()  # noqa: SIM905
)
_INLINE = frozenset("b color email font i s size spoiler sub sup u url".split())  # noqa: SIM905
# What lies between these tags is no prose. That holds for a link too, if it has no other address.
_LEFT_ALONE = {
    **dict.fromkeys(("code", "icode", "noparse", "php", "pre", "user"), OBJECT),
    **dict.fromkeys(("attach", "img", "media", "video", "youtube"), ORNAMENT),
}
_LINKS = ("url", "email")

_RAISED_OR_LOWERED = regex.compile(r"(?i)<(?P<name>su[bp])[\s>]")
_LONGEST_RAISED = 24  # characters
_MOST_MARKS_INSIDE = 8
_WORD_OUTSIDE_BRACKETS = regex.compile(r"(?<!\[[^\]]*)\p{L}{3}")  # as [note 1] is a label
_ORDINAL_ENDING = regex.compile(r"(?<=\d)(?:st|nd|rd|th|e|er|re|ère|ème|nde?|[oaºª])\b")
_NAME_OR_NUMBER = regex.compile(r"(?r)(?:[\p{LC}\d]|(?<=\d)[.,](?=\d)){0,40}+")
# A number, one letter, a unit such as km, or a chemical formula. Any other word has a footnote.
_SYMBOL = regex.compile(r"[\d.,]*+(?:\p{LC}|[b-df-hj-np-tv-xz]{2}|(?:\p{Lu}\p{Ll}?\d*+)++)?")
_REST_OF_FORMULA = regex.compile(r"(?:\p{Lu}\p{Ll}?+(?!\p{Ll})){0,10}+")
_EMPTY_ELEMENT = regex.compile(r"(?s)<\w.*/>")
_ROOM_FOR_A_WORD = regex.compile(r"(?<=\s)[\s.,;:!?)]|(?<=\()\)")
_STARTS_A_SENTENCE = regex.compile(
    r"(?<=\p{Ll}{2}|[\d.!?:])\p{Lu}|(?<=\p{Lu}{3})\p{Lu}\p{Ll}|(?<=[.!?])\p{Lo}"
)


class Revision(NamedTuple):
    """It takes the place of all the text and all the marks in its stretch of the source."""

    source_start: int
    source_end: int
    start: int  # in the block's text
    end: int
    reading: str | Mark  # the text that stands for it, or a mark, which takes no room


def revised(block: Block, revisions: Iterable[Revision]) -> Block:
    """Of revisions that overlap, the first holds. The old block gives up its marks to the new."""
    kept: list[Revision] = []
    for revision in sorted(revisions, key=lambda each: each.source_start):
        if not kept or kept[-1].source_end <= revision.source_start:
            kept.append(revision)
    if not kept:
        return block
    unchanged = [
        Revision(mark.start, mark.end, mark.position, mark.position, mark)
        for mark in block.marks
        if not _lies_in(kept, mark)
    ]
    new, position, length = Block(block.source, block.syntax), 0, 0
    for each in heapq.merge(kept, unchanged, key=lambda each: each.source_start):
        _copy_text(block, new, position, each.start)
        position, length = each.end, length + each.start - position
        if isinstance(each.reading, Mark):
            each.reading.position = length
            new.marks.append(each.reading)
        else:
            new.add_text(each.source_start, each.source_end, each.reading)
            length += len(each.reading)
    _copy_text(block, new, position, len(block.text))
    new.close()
    return new


def _lies_in(revisions: list[Revision], mark: Mark) -> bool:
    index = bisect.bisect(revisions, mark.start, key=lambda each: each.source_start)
    return index > 0 and mark.start < revisions[index - 1].source_end


def _copy_text(old: Block, new: Block, start: int, end: int) -> None:
    """Halves the stretch until each entity or escape in it stands alone."""
    if start == end:
        return
    if end - start == 1 or old.raw(start, end) == old.text[start:end]:
        new.add_text(*old.source_range(start, end), old.text[start:end])
    else:
        _copy_text(old, new, start, (start + end) // 2)
        _copy_text(old, new, (start + end) // 2, end)


def string_markup(block: Block) -> Iterator[Revision]:
    text = block.text
    # Where square brackets are the format's own markup, they are not BBCode.
    has_bbcode = block.syntax.escape("[", opens_line=False) == "[" and _BBCODE.search(text)
    if not has_bbcode and not _ESCAPE.search(text):
        return
    spans = list(protected_spans(text, 0, len(text)))

    def is_free(match: regex.Match[str]) -> bool:
        """Whether it lies neither within a protected span nor across a mark."""
        index = bisect.bisect_left(spans, (match.start(),))
        in_a_span = index > 0 and match.start() < spans[index - 1].end
        return not in_a_span and not block.marks_within(match.start() + 1, match.end() - 1)

    for match in _ESCAPE.finditer(text):
        if match[0] in _ESCAPED and is_free(match) and block.raw(*match.span()) == match[0]:
            yield Revision(*block.source_range(*match.span()), *match.span(), _ESCAPED[match[0]])
    if has_bbcode:
        yield from _bbcode(block, is_free)


def escaped_quotes(block: Block) -> dict[str, str]:
    """A string that escapes a quote in one sentence needs it escaped in all of them."""
    return {
        _ESCAPED[match[0]]: match[0]
        for match in _ESCAPE.finditer(block.text)
        if match[0][1] in "'\"" and block.raw(*match.span()) == match[0]
    }


def parts_sentences(mark: Mark) -> bool:
    """Whether it is a BBCode tag such as [quote] or [*], which no sentence runs through."""
    tag = _BBCODE.fullmatch(mark.markup)
    return tag is not None and tag["name"].lower() in _PARTING


def _bbcode(block: Block, is_free: Callable[[regex.Match[str]], bool]) -> Iterator[Revision]:
    tags = list(filter(is_free, _BBCODE.finditer(block.text)))
    closing_of, opened = _pairs(tags), dict[int, Mark]()
    for index, tag in enumerate(tags):
        name, closing = tag["name"].lower(), closing_of.get(index)
        is_address = name in _LINKS and not tag["value"]
        if closing is not None and (name in _LEFT_ALONE or is_address):
            start, end = tag.start(), tags[closing].end()
            if not block.marks_within(start + 1, end - 1):
                reading = _LEFT_ALONE.get(name, OBJECT)
                yield Revision(*block.source_range(start, end), start, end, reading)
                continue
        if closing is None and not _is_a_tag_by_itself(tag):
            continue
        source_range = block.source_range(*tag.span())
        mark = Mark(tag.start(), *source_range, block.raw(*tag.span()), opened.get(index))
        if mark.partner is not None:
            mark.partner.partner = mark
        if closing is not None and not block.marks:  # among other marks, pairs might cross
            opened[closing] = mark
        yield Revision(*source_range, *tag.span(), mark)


def _pairs(tags: list[regex.Match[str]]) -> dict[int, int]:
    """For the opening tag of each well-nested pair, its closing one."""
    pairs, open_tags, counts = {}, list[int](), defaultdict[str, int](int)
    for index, tag in enumerate(tags):
        name = tag["name"].lower()
        if not tag["closes"]:
            open_tags.append(index)
            counts[name] += 1
        elif counts[name]:
            while True:  # the tags in between were never closed
                opening = open_tags.pop()
                counts[other := tags[opening]["name"].lower()] -= 1
                if other == name:
                    break
            pairs[opening] = index
    return pairs


def _is_a_tag_by_itself(tag: regex.Match[str]) -> bool:
    """Its partner may be on another line. But [sic] is a word, and a[i] is an index."""
    name, before = tag["name"].lower(), tag.string[tag.start() - 1 : tag.start()]
    if tag["closes"] or tag["value"] or name in ("*", "br", "hr"):
        return True
    if name in _PARTING or name in _LEFT_ALONE:  # these are words too, as in "Smith [left] spoke"
        return not before or before == "]" or tag.end() == len(tag.string)
    return name in _INLINE and not before.isalnum()


def raised_and_lowered(block: Block) -> Iterator[Revision]:
    """A formula such as 10<sup>6</sup> becomes an object, and a footnote's number a mark."""
    text, marks, formula_end = block.text, block.marks, -1
    for index, opening in enumerate(marks):
        tag, closing = _RAISED_OR_LOWERED.match(opening.markup), opening.partner
        following = marks[index + 1 : index + 2 + _MOST_MARKS_INSIDE] if tag else []
        if tag is None or closing is None or closing not in following:
            continue
        start, end = opening.position, closing.position
        is_lowered = tag["name"].lower() == "sub"
        if not 0 < end - start <= _LONGEST_RAISED or _ORDINAL_ENDING.fullmatch(text, start, end):
            continue
        past = index + 2 + following.index(closing)
        if formula_end > start or not _is_self_contained(block, marks[index:past]):
            continue
        base = _NAME_OR_NUMBER.match(text, max(0, formula_end), start).start()  # type: ignore[union-attr]
        is_symbol = base < start and (is_lowered or _SYMBOL.fullmatch(text, base, start))
        is_parted = index > 0 and marks[index - 1].position > base
        if (is_symbol or base == start == formula_end) and not is_parted:
            after = marks[past : past + 1] if is_lowered else [closing]
            limit = after[0].position if after else len(text)
            formula_end = _REST_OF_FORMULA.match(text, end, limit).end()  # type: ignore[union-attr]
            source_start = block.source_range(base, start)[0] if base < start else opening.start
            source_end = block.source_range(end, formula_end)[1] if formula_end > end else 0
            yield Revision(source_start, source_end or closing.end, base, formula_end, OBJECT)
        elif not _WORD_OUTSIDE_BRACKETS.search(text[start:end]):
            whole = Mark(
                start, opening.start, closing.end, block.source[opening.start : closing.end]
            )
            touches_before = bool(text[start - 1 : start].strip())
            yield Revision(
                whole.start, whole.end, start, end, whole if touches_before else ORNAMENT
            )


def placeholder_tags(block: Block) -> Iterator[Revision]:
    """An empty tag with room around it stands for a word, so the model should read one there."""
    marks = block.marks
    for index, mark in enumerate(marks):
        is_empty_pair = mark.opens and marks[index + 1 : index + 2] == [mark.partner]
        last = marks[index + 1] if is_empty_pair else mark
        if (
            (is_empty_pair or _EMPTY_ELEMENT.fullmatch(mark.markup))
            and last.position == mark.position
            and _ROOM_FOR_A_WORD.match(block.text, mark.position)
            and _is_self_contained(block, [mark, last])
        ):
            yield Revision(mark.start, last.end, mark.position, mark.position, ORNAMENT)


def ends_between_elements(block: Block) -> Iterator[int]:
    """Where an element that holds a whole sentence or label touches one that starts the next."""
    starts = {len(block.text) - len(block.text.lstrip())}
    for closing, opening in pairwise(block.marks):
        position = closing.position
        if closing.partner is None or closing.opens or not opening.opens:
            continue
        start = closing.partner.position
        is_whole = start in starts or block.text[max(0, start - 2) : start] in (". ", "! ", "? ")
        touches = opening.position == position > start
        if touches and is_whole and _STARTS_A_SENTENCE.match(block.text, position):
            starts.add(position)
            yield position


def _is_self_contained(block: Block, marks: list[Mark]) -> bool:
    """Whether these marks may be copied from the source as one piece."""
    return all(
        mark.markup == block.source[mark.start : mark.end]
        and (mark.partner is None or mark.partner in marks)
        for mark in marks
    )
