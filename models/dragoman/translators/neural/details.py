"""What a request may ask to see of a search: tokens, alignment, a trace, and whole words."""

import bisect
import itertools
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial
from typing import Any

import regex

from dragoman.options import Beam, Options
from dragoman.results import Alignment, NextWord, TokenScore, WordScore
from dragoman.search.hypothesis import Finished
from dragoman.search.word_search import WordState
from dragoman.text.scripts import CLUSTER, UNSPACED, has_unspaced
from dragoman.text.writing import source_of
from dragoman.translators.neural.draft import Draft, DraftReader
from dragoman.translators.neural.reading import ANY_STAND_IN, STAND_IN, ModelSegment
from dragoman.translators.neural.searches import SearchResult, SearchTask
from dragoman.translators.neural.spec import GAP, ModelSpec, Tokenizer, pieces_with_gaps

Range = tuple[int, int]

# Words as a reader sees them: "l'école", "e-mail" and "3,5" are one each.
_LETTERS = rf"[[\w{GAP}\xad]--{UNSPACED}]+"
_JOINER = r"(?:['’-]|(?<=\d)[.,:](?=\d))"
# In a script without spaces, each cluster of letters counts as a word.
_WHOLE_WORD = regex.compile(rf"{CLUSTER}|{_LETTERS}(?:{_JOINER}{_LETTERS})*", regex.V1)
_WIDTH = 12
_MOST_OFFERED = 8
_HAS_A_STAND_IN = regex.compile(rf"(?i){STAND_IN}\d|^{STAND_IN}$")
_RUN_WITH_A_GAP = regex.compile(rf"\w*{GAP}[\w{GAP}]*")


def label(tokenizer: Tokenizer, token: int) -> str:
    return tokenizer.specials.get(token) or tokenizer.piece(token)


def details_of(model: ModelSpec, result: SearchResult, found: Finished) -> dict[str, Any]:
    """Fields of `SentenceTranslation`."""
    asked = result.task.options.include
    path = found.last.path() if asked else []
    details: dict[str, Any] = {}
    if "tokens" in asked:
        totals = [0.0, *(node.log_prob for node in path)]
        details["tokens"] = [
            TokenScore(label(model.target_tokenizer, node.token), node.log_prob - before)
            for node, before in zip(path, totals, strict=False)
        ]
    if "alignment" in asked and result.attention is not None:
        details["alignment"] = Alignment(
            [label(model.tokenizer, token) for token in result.task.source],
            [
                step[node.row].astype(float).round(7).tolist()
                for node, step in zip(path, result.attention, strict=False)
            ],
        )
    if result.recorder is not None:
        details["trace"] = result.recorder.trace(found, lambda t: label(model.target_tokenizer, t))
    return details


def words_of(
    text: str, segment: ModelSegment, found: Finished, tokenizer: Tokenizer
) -> list[WordScore]:
    """`text` was rendered from `found`, and differs from it by its spans, capitals and repairs."""
    spans = [span.term or source_of(segment, span) for span in segment.spans]
    free, protected = _take_out(text, spans)
    free, _ = _take_out(free, [mark.markup for _, mark in segment.marks])
    shown, written = list(_WHOLE_WORD.finditer(free)), list(_written_words(found, tokenizer))
    log_probs = [0.0] * len(shown)
    keys = [each[0].casefold() for each in shown], [word.casefold() for word, _ in written]
    for _, start, end, first, last in SequenceMatcher(None, *keys, autojunk=False).get_opcodes():
        theirs = [log_prob for _, log_prob in written[first:last]]
        is_paired = len(theirs) == end - start
        log_probs[start:end] = theirs if is_paired else [min(theirs, default=0)] * (end - start)
    words = [
        WordScore(text=each[0], start=each.start(), log_prob=log_prob)
        for each, log_prob in zip(shown, log_probs, strict=True)
    ]
    words += [WordScore(text=text[a:b], start=a, log_prob=None) for a, b in protected]
    return sorted(words, key=lambda word: word.start)


def _take_out(text: str, pieces: list[str]) -> tuple[str, list[Range]]:
    """The text with blanks for one occurrence of each piece, and where they were."""
    ranges = []
    for piece in sorted(filter(None, pieces), key=len, reverse=True):
        alone = regex.search(rf"(?<!\w){regex.escape(piece)}(?!\w)", text)
        if (start := alone.start() if alone else text.find(piece)) >= 0:
            ranges.append((start, end := start + len(piece)))
            text = text[:start] + "\0" * len(piece) + text[end:]
    return text, ranges


def _written_words(found: Finished, tokenizer: Tokenizer) -> Iterator[tuple[str, float]]:
    """The model's own words, with the log-probability of their tokens and of the space before."""
    path = found.last.path()
    pieces = pieces_with_gaps(tokenizer, [node.token for node in path])
    ends = list(itertools.accumulate(map(len, pieces)))
    totals = [0.0, *(node.log_prob for node in path)]
    text = ANY_STAND_IN.sub(lambda each: "\0" * len(each[0]), "".join(pieces))
    for word in _WHOLE_WORD.finditer(text):
        start = word.start() - text.endswith(" ", 0, word.start())
        first, last = bisect.bisect_right(ends, start), bisect.bisect_left(ends, word.end())
        yield word[0], totals[last + 1] - totals[first]


def cased_next_words(draft: Draft, rest: str) -> list[NextWord]:
    """In capitals if the word that they could replace was put in capitals. It starts `rest`."""
    shown = _WHOLE_WORD.search(rest)
    own = next((w.text for w in draft.words if not w.is_given and w.text[:1].isalnum()), "")
    words = draft.next_words or []
    if not shown or not shown[0].isupper() or (own.isupper() and not rest.isupper()):
        return words
    capitals: dict[str, NextWord] = {}
    for word in words:
        capitals.setdefault(word.text.upper(), replace(word, text=word.text.upper()))
    return list(capitals.values())


def next_words(
    task: SearchTask, reader: DraftReader
) -> Generator[SearchTask, SearchResult, list[NextWord]]:
    """Best first. `task` is the sentence's first search."""
    prefix = task.options.target_prefix
    result = yield replace(
        task,
        options=Options(strategy=Beam(_WIDTH), n_best=_WIDTH, length_penalty=0),
        aligned=False,
        word_judge=partial(_judge, reader.model, prefix[-1:].isspace()),
    )
    given, found = len(task.forced) + len(task.given), dict[str, float]()
    for each in result.hypotheses:
        path = each.last.path()
        tokens = [node.token for node in path[given:]]
        text = "".join(pieces_with_gaps(reader.model.target_tokenizer, tokens)).strip()
        text = _spelt(text, reader, opens_sentence=not prefix)
        if GAP not in text and not _HAS_A_STAND_IN.search(text):
            found.setdefault(text, each.log_prob - (path[given - 1].log_prob if given else 0))
    return [NextWord(*each) for each in found.items()][:_MOST_OFFERED]


def _spelt(word: str, reader: DraftReader, *, opens_sentence: bool) -> str:
    def restored(run: regex.Match[str]) -> str:
        return reader.speller.restore(run[0], opens_sentence and not run.start()) or run[0]

    return _RUN_WITH_A_GAP.sub(restored, word)


def _judge(model: ModelSpec, needs_space: bool, tokens: Sequence[int]) -> WordState:
    """`needs_space` tells that the prefix's last word is whole, and must not be lengthened."""
    tokenizer, last = model.target_tokenizer, tokens[-1]
    pieces = pieces_with_gaps(tokenizer, tokens)
    before, text = "".join(pieces[:-1]).lstrip(), "".join(pieces).removeprefix(" ")
    if needs_space and not pieces[0].startswith(" "):
        return WordState.NO_WORD
    is_special = last in tokenizer.specials and last != tokenizer.unknown
    # A token may hold a whole word of a script without spaces, so the next one starts another.
    if not is_special and (not text or _WHOLE_WORD.fullmatch(text, partial=True)):
        return WordState.OPEN
    if _WHOLE_WORD.fullmatch(before) or (before and has_unspaced(before)):
        return WordState.CLOSED
    return WordState.OPEN if not before and has_unspaced(text) else WordState.NO_WORD
