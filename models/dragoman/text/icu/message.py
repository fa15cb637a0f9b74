"""One message's way through the pipeline: out as wordings, and back as one part of its text.

The words around a choice move into its branches, so that each wording is a whole sentence.
"""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

import regex

from dragoman.catalog.routes import Direction
from dragoman.options import Options
from dragoman.results import WarningCode
from dragoman.text.assembly import CompoundPart, SourceParts, TextPart, Written, join_parts
from dragoman.text.boundaries import sentence_ends
from dragoman.text.formats import parse
from dragoman.text.formats.block import Block
from dragoman.text.formats.document import Message
from dragoman.text.formats.icu_syntax import DEEPEST, Argument, Choice, Count, Node
from dragoman.text.formats.page_language import language_rewrites
from dragoman.text.icu.branches import source_branch, target_branches
from dragoman.text.icu.wording import Taken, Wording
from dragoman.text.icu.writing import write_choice, write_nodes
from dragoman.text.segment import SentenceWarning

MOST_GROWTH = 20  # the wordings of a message may be this many times as long as the message
_SHORTEST_WORDING = 20  # characters that a wording counts for at least
_ENDS_A_SENTENCE = regex.compile(r"(?r)\p{Sentence_Terminal}\s*\Z")
_TAG = re.compile(r"<\w")

_TOO_LONG = f"the ICU message would grow more than {MOST_GROWTH} times as long"
_IN_PIECES: SentenceWarning = (
    WarningCode.SENTENCE_SPLIT,
    f"{_TOO_LONG}, so its branches were translated apart from the words around them",
)
_COPIED: SentenceWarning = (WarningCode.TEXT_NOT_TRANSLATED, f"{_TOO_LONG}, so it was copied")
_ORDINAL_KEPT: SentenceWarning = (
    WarningCode.PLACEMENT_GUESSED,
    "the model wrote no digits for an ordinal number, so its # may keep the source's ending",
)


class TooManyWordings(Exception):
    pass


class ExpandedChoice(NamedTuple):
    choice: Choice  # of the source
    branches: dict[str, "Expansion"]  # of the target


Expansion = list[Wording | ExpandedChoice]


class Expander:
    """With `whole_sentences` off, the words stay where they are, and are translated in pieces."""

    def __init__(self, direction: Direction, length: int, *, whole_sentences: bool) -> None:
        self._direction, self._whole_sentences = direction, whole_sentences
        self._room = MOST_GROWTH * length
        self.wordings: list[Wording] = []

    def expand(self, nodes: list[Node], taken: tuple[Taken, ...] = ()) -> Expansion:
        """`taken` is the way to these nodes, through the branches around them."""
        if not any(isinstance(node, Choice) for node in nodes):
            return [self._wording(nodes, taken)]
        if len(taken) == DEEPEST:
            raise TooManyWordings
        runs = (
            _sentences(nodes, self._direction.source) if self._whole_sentences else _pieces(nodes)
        )
        return [self._expand_run(run, taken) for run in runs]

    def _expand_run(self, run: list[Node], taken: tuple[Taken, ...]) -> Wording | ExpandedChoice:
        if not (choices := [node for node in run if isinstance(node, Choice)]):
            return self._wording(run, taken)
        first, branches = choices[0], {}
        alike = dict.fromkeys(each for each in choices if each.selector == first.selector)
        for branch in target_branches(list(alike), self._direction):
            nodes: list[Node] = []
            for node in run:
                if isinstance(node, Choice) and node in alike:
                    nodes += source_branch(node, branch, self._direction.source)
                else:
                    nodes.append(node)
            self._use_room(len(run))
            branches[branch.key] = self.expand(nodes, (*taken, Taken(first, branch)))
        return ExpandedChoice(first, branches)

    def _wording(self, nodes: list[Node], taken: tuple[Taken, ...]) -> Wording:
        texts = (node.raw if isinstance(node, Argument) else _stand_in(node) for node in nodes)
        self._use_room(max(_SHORTEST_WORDING, sum(map(len, texts))))
        self.wordings.append(wording := Wording(nodes, taken))
        return wording

    def _use_room(self, characters: int) -> None:
        self._room -= characters
        if self._room < 0:
            raise TooManyWordings


def _pieces(nodes: list[Node]) -> Iterator[list[Node]]:
    for _, run in itertools.groupby(nodes, key=lambda node: isinstance(node, Choice) and node):
        yield list(run)


def _sentences(nodes: list[Node], language: str) -> Iterator[list[Node]]:
    """The sentences, and the blanks between them. A pair of tags must not be parted."""
    texts = list(map(_stand_in, nodes))
    text = "".join(texts)
    ends = [len(text)] if _TAG.search(text) else list(sentence_ends(text, language))
    cuts: set[int] = set()
    for start, end in itertools.pairwise([0, *ends]):
        sentence = text[start:end]
        cuts |= {end - len(sentence.lstrip()), start + len(sentence.rstrip())}
    run, position = list[Node](), 0
    for node, shown in zip(nodes, texts, strict=True):
        inner = range(1, len(shown)) if isinstance(node, str) else ()
        edges = [0, *(each for each in inner if position + each in cuts), len(shown)]
        for start, end in itertools.pairwise(edges):
            run.append(node[start:end] if isinstance(node, str) else node)
            if position + end in cuts:
                yield run
                run = []
        position += len(shown)
    if run:
        yield run


def _stand_in(node: Node) -> str:
    """What the sentence splitter reads in its place."""
    if isinstance(node, str):
        return node
    if isinstance(node, Count):
        return "2"
    if isinstance(node, Choice) and (last := node.branches["other"][-1:]):
        return "Xxxx." if _ENDS_A_SENTENCE.search(_stand_in(last[0])) else "Xxxx"
    return "Xxxx"


class MessageTranslation:
    """The caller adds the sentences of `blocks` to their parts, and then takes `part`."""

    def __init__(self, text: str, message: Message, direction: Direction, options: Options) -> None:
        self.start, self.end = message.start, message.end
        self._source = text[message.start : message.end]
        self._double_apostrophes = "''" in self._source
        self._expansion, wordings, self._warnings = _expanded(message, direction)
        self.blocks: list[tuple[Block, SourceParts]] = []
        self._sources: dict[str, SourceParts] = {}  # by the text of a reading
        self._parts: dict[str, list[TextPart]] = {}
        for reading in dict.fromkeys(each.text for one in wordings for each in one.readings):
            document = parse(reading, options)
            parts = self._sources[reading] = SourceParts(reading, document)
            self.blocks += ((block, parts) for block in document.blocks)
            for tag in document.language_tags:
                parts.rewrites += language_rewrites(tag, [direction.source], direction.target)

    def part(self) -> TextPart:
        self._parts = {text: parts.outermost() for text, parts in self._sources.items()}
        members = [part for parts in self._parts.values() for part in parts]
        return CompoundPart(self.start, self.end, members, self._write)

    def _write(self, rank: int) -> Written:
        used, warnings = list[TextPart](), list(self._warnings)

        def write(expansion: Expansion, around: list[Choice]) -> str:
            texts = []
            for each in expansion:
                if isinstance(each, Wording):
                    nodes = self._translation_of(each, rank, used, warnings)
                    doubled = self._double_apostrophes
                    texts.append(write_nodes(nodes, around, double_apostrophes=doubled))
                else:
                    inside = [*around, each.choice]
                    branches = {key: write(branch, inside) for key, branch in each.branches.items()}
                    texts.append(write_choice(each.choice, branches))
            return "".join(texts)

        text = write(self._expansion, []) if self._expansion else self._source
        return Written(text, list(dict.fromkeys(used)), warnings)

    def _translation_of(
        self, wording: Wording, rank: int, used: list[TextPart], warnings: list[SentenceWarning]
    ) -> list[Node]:
        """From the first reading whose numbers came back. Adds to `used` and to `warnings`."""
        first, last = wording.readings[0], wording.readings[-1]
        texts = {
            each.text: join_parts(each.text, self._parts[each.text], rank)[0]
            for each in wording.readings
        }
        for reading in wording.readings[:-1]:
            text, parts = texts[reading.text], self._parts[reading.text]
            if reading.is_complete(text):
                used += parts
                return reading.nodes_of(text)
            if wording.may_be_written_out(reading, text):
                used += map(_without_number_warning, parts)
                return reading.nodes_of(text)
        if mended := wording.with_count_for_word(texts[first.text], texts[last.text]):
            used += map(_without_number_warning, self._parts[first.text])
            return last.nodes_of(mended)
        if wording.is_ordinal:
            warnings.append(_ORDINAL_KEPT)
        used += self._parts[last.text]
        return last.nodes_of(texts[last.text])


def _without_number_warning(part: TextPart) -> TextPart:
    warnings = [each for each in part.warnings if each[0] is not WarningCode.NUMBER_CHANGED]
    return TextPart(part.start, part.end, part.texts, part.scores, warnings, details=part.details)


def _expanded(
    message: Message, direction: Direction
) -> tuple[Expansion, list[Wording], list[SentenceWarning]]:
    for whole_sentences in (True, False):
        expander = Expander(direction, message.end - message.start, whole_sentences=whole_sentences)
        try:
            expansion = expander.expand(message.nodes)
        except TooManyWordings:
            continue
        return expansion, expander.wordings, [] if whole_sentences else [_IN_PIECES]
    return [], [], [_COPIED]
