"""What a translator can do, and which of that a request needs."""

from collections.abc import Collection, Iterator
from enum import StrEnum

from dragoman.errors import InvalidField
from dragoman.options import Beam, Options


class Ability(StrEnum):
    BEAMS = "beams"  # a beam of the caller's width, and the rules that steer a search
    SCORES = "scores"  # the log-probabilities of its own tokens and words
    ALIGNMENT = "alignment"
    TRACE = "trace"
    PREFIX = "prefix"  # going on from the caller's first words, and offering the next one
    RAW = "raw"  # taking a text untouched, and scoring a translation of it
    CONTEXT = "context"  # reading the text around a sentence
    FORMALITY = "formality"


# Our own engine's models read one sentence at a time, and cannot be told whom they address.
ENGINE_ABILITIES = tuple(
    each for each in Ability if each not in (Ability.CONTEXT, Ability.FORMALITY)
)
_FOR_DETAIL = {
    "tokens": Ability.SCORES,
    "words": Ability.SCORES,
    "alignment": Ability.ALIGNMENT,
    "trace": Ability.TRACE,
    "next_words": Ability.PREFIX,
}


def needs(options: Options) -> Iterator[tuple[str, Ability]]:
    """Each field of a request that asks for an ability. The default beam asks for none."""
    if isinstance(options.strategy, Beam):
        if options.strategy.size != Beam.size:
            yield "beam_size", Ability.BEAMS
        if options.n_best > 1:
            yield "n_best", Ability.BEAMS
    if options.min_tokens:
        yield "min_tokens", Ability.BEAMS
    if options.no_repeat_ngram_size:
        yield "no_repeat_ngram_size", Ability.BEAMS
    if options.target_prefix:
        yield "target_prefix", Ability.PREFIX
    if options.format == "raw":
        yield "format", Ability.RAW
    yield from (("include", _FOR_DETAIL[each]) for each in options.include if each in _FOR_DETAIL)


def check_abilities(model: str, abilities: Collection[Ability], options: Options) -> None:
    for field, ability in needs(options):
        if ability not in abilities:
            raise InvalidField(
                f"{field} needs a model with the ability '{ability}', which {model} lacks;"
                " leave it out, or name another model",
                field,
            )
