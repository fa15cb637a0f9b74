"""Gets usable hypotheses for one sentence, and asks again if the first are faulty."""

from collections.abc import Generator
from dataclasses import replace

from dragoman.items import Route
from dragoman.options import MAX_WIDTH, Beam, Options, Sampling
from dragoman.text.draft import Draft, read_draft
from dragoman.text.given import with_prefix, with_stand_ins
from dragoman.text.model import Answer, Attempt, Model
from dragoman.text.segment import Segment
from dragoman.text.toolkit import Toolkit

_RETRY_WIDTH = 6
_LOOP_NGRAM = 3


def first_attempt(
    model: Model, tokens: list[int], route: Route, options: Options, place: tuple[int, ...]
) -> Attempt:
    return Attempt(
        source=[*model.prefixes[route.source, route.target], *tokens, model.end_token],
        options=options,
        max_tokens=min(options.token_cap(len(tokens)), model.max_length),
        place=place,
        forced=model.forced.get(route.target, ()),
        aligned="alignment" in options.include,
    )


def decode(
    toolkit: Toolkit, segment: Segment, route: Route, options: Options, place: tuple[int, ...]
) -> Generator[Attempt, Answer, list[Draft]]:
    """Yields each search that it needs, and returns the drafts, best first."""
    model, speller = toolkit.model, toolkit.speller(route.target)
    attempt = first_attempt(model, segment.tokens, route, options, place)
    attempt = replace(attempt, aligned=attempt.aligned or segment.needs_alignment)
    if options.target_prefix:
        attempt = with_prefix(model, attempt, with_stand_ins(options.target_prefix, segment))
    own_tokens = slice(-1 - len(segment.tokens), -1)

    def drafts_of(answer: Answer) -> list[Draft]:
        attention = answer.attention and [step[:, own_tokens] for step in answer.attention]
        return [
            read_draft(found, answer, attention, segment, model.target_tokenizer, speller)
            for found in answer.hypotheses
        ]

    drafts = drafts_of((yield attempt))
    best = drafts[0]
    cut_as_asked = options.max_tokens and best.found and best.found.finish_reason == "length"
    if not best.faults or cut_as_asked:
        return drafts
    others = drafts_of((yield _second_attempt(attempt, best, model)))
    return _choose(drafts + others, len(drafts), distinct=options.seed is None)


def _second_attempt(first: Attempt, draft: Draft, model: Model) -> Attempt:
    options = first.options
    width = min(MAX_WIDTH, max(_RETRY_WIDTH, options.width))
    options = replace(
        options,
        strategy=options.strategy if isinstance(options.strategy, Sampling) else Beam(width),
        n_best=width,
        no_repeat_ngram_size=options.no_repeat_ngram_size or _LOOP_NGRAM * draft.looped,
    )
    banned = (model.target_tokenizer.unknown,) if draft.unknown else ()
    return replace(first, options=options, place=(*first.place, 1), banned=banned)


def _choose(drafts: list[Draft], count: int, *, distinct: bool) -> list[Draft]:
    """The soundest draft, then the soundest of those that it outscores."""

    def score(draft: Draft) -> float:
        return draft.found.score if draft.found else 0

    if distinct:
        drafts = list({tuple(d.found.tokens()): d for d in drafts if d.found}.values())
    best, *rest = sorted(drafts, key=lambda draft: (draft.faults, -score(draft)))
    rest = [draft for draft in rest if score(draft) <= score(best)][: count - 1]
    chosen = [best, *sorted(rest, key=score, reverse=True)]
    return chosen + chosen[-1:] * (count - len(chosen))
