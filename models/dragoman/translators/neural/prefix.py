"""Target text that the caller gives: a prefix to go on from, or a whole translation to score."""

from collections.abc import Generator
from dataclasses import replace
from typing import NamedTuple

import regex

from dragoman.errors import InvalidField, TooLarge
from dragoman.text.formats.block import Mark
from dragoman.text.scripts import UNSPACED
from dragoman.text.spans import Span, SpanKind
from dragoman.translators.neural.draft import Word
from dragoman.translators.neural.placement import Placement
from dragoman.translators.neural.reading import STAND_IN, Casing, ModelSegment
from dragoman.translators.neural.searches import SearchResult, SearchTask
from dragoman.translators.neural.spec import ModelSpec, Tokenizer

_LIKE_A_STAND_IN = rf"[{STAND_IN}{STAND_IN.lower()}Ｘｘ](?=\d)"
_NO_STAND_IN = "Y"
_IN_CAPITALS = regex.compile(r"\b\p{Lu}{2,}+\b")
_SHORTEST_WORD_START = 4  # letters. Fewer may as well be the start of another word.

_IN_A_WORD = regex.compile(rf"[\w--{UNSPACED}]", regex.V1)
_MOST_RETRIES = 6


class Prefix(NamedTuple):
    """A prefix as the model would have written it, but for its case."""

    text: str
    needs_usual_case: bool  # because the model reads the source's capitals in their usual case


def with_prefix(model: ModelSpec, task: SearchTask, prefix: Prefix | str) -> SearchTask:
    """A string is given to the model as it is."""
    text, needs_usual_case = Prefix(prefix, False) if isinstance(prefix, str) else prefix
    if needs_usual_case:
        usual = Casing(model.target_tokenizer).usual
        recased = _IN_CAPITALS.sub(lambda word: usual(word[0]), text)
        text = text[:1] + recased[1:]
    tokens, options = _tokens(model, text.rstrip(), "target_prefix"), task.options
    cap = options.max_tokens or min(task.max_tokens + len(tokens), model.max_length)
    if (count := len(task.forced) + len(tokens)) >= cap:
        raise InvalidField(
            f"target_prefix must leave room within {cap} tokens; got {count}. Shorten it",
            "target_prefix",
        )
    return replace(task, given=tokens, max_tokens=cap)


def with_translation(model: ModelSpec, task: SearchTask, translation: str) -> SearchTask:
    tokens = [*_tokens(model, translation, "translation"), model.end_token]
    if (count := len(task.forced) + len(tokens)) > model.max_length:
        raise TooLarge(
            f"the model takes {model.max_length} tokens, and translation {task.place[0]} has"
            f" {count}; score it sentence by sentence",
            "translation",
        )
    return replace(task, given=tokens, max_tokens=count)


def _tokens(model: ModelSpec, text: str, field: str) -> list[int]:
    tokenizer = model.target_tokenizer
    if model.end_token in (tokens := tokenizer.encode(text)):
        name = tokenizer.specials[model.end_token]
        raise InvalidField(f"{field} must not hold the end token, {name}; remove it", field)
    return tokens


def with_stand_ins(prefix: str, segment: ModelSegment) -> Prefix:
    """Spans become their stand-ins, and all else that the model never sees is left out."""
    left: dict[str, list[str]] = {}  # what replaces each text, for each time that it occurs
    for number, span in enumerate(segment.spans, 1):
        left.setdefault(_written(segment, span), []).append(f"{STAND_IN}{number}")
    for _, mark in segment.marks:
        left.setdefault(mark.markup, []).append("")
    for _, raw in segment.breaks:
        left.setdefault(raw, []).append(" ")

    def replacement(match: regex.Match[str]) -> str:
        if not left.get(match[0]):  # the caller's own X1 must not pass for the first span
            return regex.sub(_LIKE_A_STAND_IN, _NO_STAND_IN, match[0] + "0")[:-1]
        digit_follows = match.string[match.end() : match.end() + 1].isdigit()
        return left[match[0]].pop(0) + " " * digit_follows

    longest_first = map(regex.escape, sorted(left, key=len, reverse=True))
    pattern = "|".join([*longest_first, _LIKE_A_STAND_IN])
    text = regex.sub(pattern, replacement, completed(prefix, segment))
    for sign, raw in segment.escapes.items():
        text = text.replace(raw, sign)
    if segment.accelerator:
        text = text.replace(segment.accelerator.sign, "", 1)
    return Prefix(text, segment.all_capitals or bool(segment.in_capitals))


def completed(prefix: str, segment: ModelSegment) -> str:
    """A prefix that stops within a protected span, with the rest of that span."""
    texts = [_written(segment, span) for span in segment.spans]
    if prefix.endswith(tuple(texts)):
        return prefix
    word = prefix.rpartition(" ")[2]
    for span, text in zip(segment.spans, texts, strict=True):
        for start in range(max(0, len(word) - len(text)), len(word)):
            begun = word[start:]
            is_telling = len(begun) >= _SHORTEST_WORD_START or not begun.isalnum()
            is_own_word = not word[start - 1 : start].isalnum()
            is_open = span.kind is not SpanKind.TERM and prefix.count(text) < texts.count(text)
            if text.startswith(begun) and is_telling and is_own_word and is_open:
                return prefix + text[len(begun) :]
    return prefix


def _written(segment: ModelSegment, span: Span) -> str:
    return span.term or segment.block.raw(span.start, span.end)


def search_after_prefix(
    task: SearchTask, tokenizer: Tokenizer
) -> Generator[SearchTask, SearchResult, SearchResult]:
    """Runs the search, and again without each ending that it adds to the prefix's last word.

    A ban on every such token at once would be longer than a GPU's fixed step has room for.
    """
    result, prefix = (yield task), task.options.target_prefix
    if not prefix[-1:].isspace() or not _IN_A_WORD.match(prefix.rstrip()[-1:]):
        return result
    given = len(task.forced) + len(task.given)
    for _ in range(_MOST_RETRIES):
        firsts = {token for each in result.hypotheses for token in each.tokens()[given:][:1]}
        endings = sorted(token for token in firsts if _IN_A_WORD.match(tokenizer.piece(token)))
        if not endings:
            break
        task = replace(task, banned_first=(*task.banned_first, *endings))
        result = yield task
    return result


def without_prefix(
    prefix: str, words: list[Word], placement: Placement
) -> tuple[list[Word], Placement]:
    """The words that the model chose, and the marks that the prefix does not hold already."""
    given = sum(word.is_given for word in words)
    rest, shifted = words[given:], Placement(guessed=placement.guessed)
    if rest and rest[0].given and rest[0].span is None:  # the prefix ends within this word
        rest[0] = replace(rest[0], space="", text=rest[0].text[rest[0].given :])
    for gap, items in sorted(placement.gaps.items()):
        for item in items:
            if isinstance(item, Mark) and item.markup in prefix:
                prefix = prefix.replace(item.markup, "", 1)
            else:
                shifted.gaps[max(0, gap - given) + 1].append(item)
    # An empty word stands for the prefix, so that the space after it is written.
    return [Word("", ""), *rest], shifted
