"""Refuses a request that asks for more than the operator allows."""

from collections.abc import Sequence

from dragoman.errors import InvalidField, TooLarge
from dragoman.options import Options
from dragoman_serve.gateway.work_size import most_sentences
from dragoman_serve.settings import Limits


def check_size(limits: Limits, texts: int, characters: int) -> None:
    _check("text", texts, limits.max_texts, "texts")
    _check("text", characters, limits.max_characters, "characters")


def check_glossary_size(limits: Limits, entries: int) -> None:
    _check("glossary", entries, limits.max_glossary_entries, "terms")


def check_option_limits(limits: Limits, options: Options, characters: int) -> None:
    if set(options.include) - {"sentences"}:
        unit = "characters when it includes a detail other than sentences"
        _check("include", characters, limits.max_detail_characters, unit)
    if options.n_best > limits.max_n_best:
        raise InvalidField(
            f"n_best must be at most {limits.max_n_best}; got {options.n_best}", "n_best"
        )


def _check(field: str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise TooLarge(
            f"a request may hold {limit} {unit}; got {count}. Send less at a time", field
        )


def check_reply_size(limits: Limits, options: Options, texts: Sequence[str]) -> None:
    if options.n_best > 1:
        sentences = len(texts) if options.format == "raw" else most_sentences(texts)
        _check(
            "n_best",
            sentences * options.n_best,
            limits.max_reply_hypotheses,
            "hypotheses, which is n_best for each sentence",
        )
