"""Cuts a block into sentences, and writes each as the model should read it."""

import bisect
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

import regex

from dragoman.options import Options
from dragoman.text.formats.block import Block, Mark
from dragoman.text.glossary import Glossary
from dragoman.text.sentences import clause_end, sentence_ends
from dragoman.text.spans import DECORATION, Kind, Span, protected_spans
from dragoman.text.toolkit import Toolkit

STAND_IN = (
    "X"  # with a number. Words of that form in the source are protected, so none is mistaken.
)
_WORD = regex.compile(
    r"(?P<space>\s+)|[\w\p{No}][\w\p{No}\xad\u200b\u2060\ufeff]*+(?:['’]\w++)?|\S"
)
_LETTER = regex.compile(r"\p{L}")
_BLANK = r"[\s\u200b-\u200f\ufeff]"
_LEADING = regex.compile(rf"(?:{_BLANK}++|{DECORATION}|(?:[-–—*•·>]|\#++|\d{{1,3}}\))\s)*+")
_BLANKS_BEFORE = regex.compile(rf"(?r){_BLANK}*")
_MOST_CHARACTERS_A_TOKEN = 8


@dataclass(eq=False, kw_only=True)
class Segment:
    """One sentence. Positions are in `text`, but for `start`, `end` and the spans' own."""

    block: Block
    start: int  # in the source
    end: int
    text: str = ""  # what the model reads
    tokens: list[int] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)  # the nth has the stand-in numbered n + 1
    stand_ins: list[tuple[int, int]] = field(default_factory=list)
    marks: list[tuple[int, Mark]] = field(default_factory=list)
    breaks: list[tuple[int, str]] = field(default_factory=list)  # soft ones, as in the source
    shouted: list[tuple[int, int]] = field(default_factory=list)  # words to put back in capitals
    all_capitals: bool
    has_words: bool  # else there is nothing for the model to do
    escapes: dict[str, str]  # signs that the source had escaped
    was_cut: bool = False

    @property
    def needs_alignment(self) -> bool:
        return bool(self.spans or self.marks or self.shouted)


class Segmenter:
    def __init__(self, toolkit: Toolkit, options: Options) -> None:
        self._toolkit, self._splitting = toolkit, options.split_sentences
        self._glossary = Glossary(options.glossary or {})

    def segments(self, block: Block, language: str) -> Iterator[Segment]:
        if not _LETTER.search(block.text):
            return
        spans = list(self._spans(block))
        parts, end = list[str](), 0
        for span in spans:  # nothing inside a span ends a sentence or a clause
            filler = "Xx" if span.kind is not Kind.ORNAMENT else "  "
            parts += block.text[end : span.start], filler[0].ljust(span.end - span.start, filler[1])
            end = span.end
        masked = "".join(parts) + block.text[end:]
        cutter, start = _Cutter(self._toolkit, block, spans, masked), 0
        for end in [len(masked)] if self._splitting == "none" else sentence_ends(masked, language):
            if end > start:
                yield from cutter.fit(start, end := cutter.outside_spans(end))
                start = end

    def _spans(self, block: Block) -> Iterator[Span]:
        """None reaches across a mark, so each can move as a whole."""
        text, edges = block.text, [0, *(mark.position for mark in block.marks), len(block.text)]
        for start, end in itertools.pairwise(edges):
            for span in protected_spans(text, start, end) if end > start else ():
                yield from self._glossary.find(text, start, span.start)
                terms = list(self._glossary.find(text, span.start, span.end))
                yield terms[0] if terms and terms[0][:2] == span[:2] else span
                start = span.end
            yield from self._glossary.find(text, start, end)


@dataclass
class _Cutter:
    toolkit: Toolkit
    block: Block
    spans: list[Span]
    masked: str

    def outside_spans(self, position: int) -> int:
        index = bisect.bisect_left(self.spans, (position,))
        return max(position, self.spans[index - 1].end) if index else position

    def fit(self, start: int, end: int, window: int | None = None) -> Iterator[Segment]:
        """The stretch as one segment, or as several if it is too long for the model.

        A stretch that is longer than `window` characters is cut without being tokenized.
        """
        start, end = self._trim(start, end)
        limit, was_cut = self.toolkit.longest_sentence, window is not None
        window = window or limit * _MOST_CHARACTERS_A_TOKEN
        while start + window < end and start < (cut := self._cut(start, start + window)) < end:
            yield from self.fit(start, cut, window)
            start, was_cut = self._trim(cut, end)[0], True
        if not _LETTER.search(self.block.text, start, end):
            return
        segment = self._segment(start, end)
        if (tokens := len(segment.tokens)) > limit and window > 2:
            # Cuts fall within three quarters of a window, so parts of this one should fit.
            size = min(end - start, window)
            yield from self.fit(start, end, max(2, min(size - 1, size * limit * 4 // (3 * tokens))))
        else:
            segment.was_cut = was_cut
            yield segment

    def _cut(self, start: int, end: int) -> int:
        middle = clause_end(self.masked, start, end)
        index = bisect.bisect_left(self.spans, (middle,))
        if index and start < self.spans[index - 1].start < middle < self.spans[index - 1].end:
            return self.spans[index - 1].start
        return self.outside_spans(middle)

    def _trim(self, start: int, end: int) -> tuple[int, int]:
        """Leaves out the blanks, bullets and emoji at the edges."""
        text = self.block.text
        start = min(end, self.outside_spans(_LEADING.match(text, start, end).end()))  # type: ignore[union-attr]
        index = bisect.bisect_left(self.spans, (end,))
        while True:
            end = self.outside_spans(_BLANKS_BEFORE.match(text, start, end).start())  # type: ignore[union-attr]
            last = self.spans[index - 1] if index else None
            if not last or last.kind is not Kind.ORNAMENT or last.end != end or end <= start:
                return start, max(start, end)
            end, index = last.start, index - 1

    def _segment(self, start: int, end: int) -> Segment:
        marks = _marks_of(self.block, start, end)
        writer = _Writer(self.toolkit, self.block, marks)
        first, last = (bisect.bisect_left(self.spans, (edge,)) for edge in (start, end))
        writer.write(start, end, self.spans[first:last])
        source_start, source_end = self.block.source_range(start, end)
        return writer.segment(
            min([source_start, *(mark.start for mark in marks[:1])]),
            max([source_end, *(mark.end for mark in marks[-1:])]),
        )


def _marks_of(block: Block, start: int, end: int) -> list[Mark]:
    """Those inside the sentence, and those at its edges that must move with a word in it."""
    marks = block.marks_within(start, end)
    present = set(marks)
    moving = [
        index
        for index, mark in enumerate(marks)
        if start < mark.position < end
        or (mark.partner in present and start < mark.partner.position < end)
    ]
    return marks[moving[0] : moving[-1] + 1] if moving else []


class _Writer:
    """Lists a sentence's words, blanks, spans and marks, then writes them out for the model."""

    def __init__(self, toolkit: Toolkit, block: Block, marks: list[Mark]) -> None:
        self._toolkit, self._block, self._marks = toolkit, block, marks
        self._parts: list[str | Span | Mark | tuple[str]] = []  # a tuple is a line break
        self._escapes: dict[str, str] = {}

    def write(self, start: int, end: int, spans: list[Span]) -> None:
        stops: list[tuple[int, Mark | Span]] = [(mark.position, mark) for mark in self._marks]
        stops += ((span.start, span) for span in spans)
        for position, stop in sorted(stops, key=lambda each: each[0]):
            self._words(start, position)
            self._add(stop)
            start = stop.end if isinstance(stop, Span) else position
        self._words(start, end)

    def _words(self, start: int, end: int) -> None:
        block = self._block
        for match in _WORD.finditer(block.text, start, end):
            word = match[0]
            if match["space"]:
                is_break = "\n" in word or "\r" in word
                self._parts.append((block.raw(*match.span()),) if is_break else " ")
            elif (spelt := self._toolkit.alphabet.spell(word)) is None:
                self._add(Span(*match.span(), Kind.UNSPELLABLE))
            elif spelt:
                self._parts.append(spelt)
                if (
                    len(word) == 1
                    and not word.isalnum()
                    and (raw := block.raw(*match.span())) != word
                ):
                    self._escapes[word] = raw

    def _add(self, stop: Span | Mark) -> None:
        """Spans that touch become one, as do unspellable words in a row."""
        parts = self._parts
        if isinstance(stop, Span) and stop.kind is not Kind.TERM:
            spaced = stop.kind is Kind.UNSPELLABLE and parts[-1:] == [" "]
            before = parts[-1 - spaced] if len(parts) > spaced else None
            if isinstance(before, Span) and (
                before.kind is stop.kind if spaced else before.kind is not Kind.TERM
            ):
                parts[-1 - spaced :] = [before._replace(end=stop.end)]
                return
        parts.append(stop)

    def segment(self, start: int, end: int) -> Segment:
        parts = self._parts
        places = [i for i, part in enumerate(parts) if isinstance(part, str) and part[0].isalnum()]
        openers = {
            index
            for index, place in enumerate(places)
            if not index or (place > 1 and parts[place - 2] in (".", "!", "?"))
        }
        recased = self._toolkit.casing.recase([str(parts[place]) for place in places], openers)
        for place, word in zip(places, recased.words, strict=True):
            parts[place] = self._toolkit.alphabet.spell(word) or parts[place]
        shouted = {places[index] for index in recased.shouted}

        segment = Segment(
            block=self._block,
            start=start,
            end=end,
            all_capitals=recased.all_capitals,
            has_words=any(_LETTER.search(word) for word in recased.words),
            escapes=self._escapes,
        )
        text, after_span = "", False
        for place, part in enumerate(parts):
            if isinstance(part, Mark):
                segment.marks.append((len(text), part))
                continue
            if isinstance(part, Span):
                segment.spans.append(part)
                word = f"{STAND_IN}{len(segment.spans)}"
            else:
                word = part if isinstance(part, str) else " "
            if (after_span or isinstance(part, Span)) and text[-1:].isalnum() and word[0].isalnum():
                text += " "  # a stand-in must be a word of its own
            after_span, here = isinstance(part, Span), (len(text), len(text) + len(word))
            if after_span:
                segment.stand_ins.append(here)
            elif isinstance(part, tuple):
                segment.breaks.append((len(text), str(part[0])))
            elif place in shouted:
                segment.shouted.append(here)
            text += word if word != " " or not text.endswith(" ") else ""
        segment.text, segment.tokens = text, self._toolkit.model.tokenizer.encode(text)
        return segment
