"""What a translation gives back."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, Literal

FinishReason = Literal["eos", "length"]


class WarningCode(StrEnum):
    OUTPUT_TRUNCATED = "output_truncated"
    UNKNOWN_TOKEN_DROPPED = "unknown_token_dropped"
    UNKNOWN_SOURCE_CHARACTERS = "unknown_source_characters"
    SENTENCE_SPLIT = "sentence_split"
    PLACEMENT_GUESSED = "placement_guessed"
    REPETITION_REMOVED = "repetition_removed"
    NUMBER_CHANGED = "number_changed"
    OUTPUT_TOO_SHORT = "output_too_short"
    OUTPUT_TOO_LONG = "output_too_long"
    OUTPUT_IS_COPY = "output_is_copy"
    TEXT_NOT_TRANSLATED = "text_not_translated"


@dataclass(frozen=True)
class TranslationWarning:
    """Something to know before trusting the text."""

    code: WarningCode
    message: str


@dataclass(frozen=True, kw_only=True)
class Alternative:
    """A text with its scores. Text that was only copied has length 0 and no scores."""

    text: str
    score: float | None  # log_prob over the length penalty
    log_prob: float | None  # the model's own, before temperature or filtering
    length: int  # generated tokens, the end token included
    finish_reason: FinishReason


@dataclass(frozen=True, kw_only=True)
class SentenceTranslation(Alternative):
    """What replaces the input from `start` to `end`, which count code points."""

    start: int
    end: int
    warnings: list[TranslationWarning] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Translation(Alternative):
    """The best translation of one text."""

    source: str
    target: str
    model: str
    alternatives: list[Alternative] = field(default_factory=list)  # best first
    warnings: list[TranslationWarning] = field(default_factory=list)
    sentences: list[SentenceTranslation] | None = None  # if asked for
    seed: int | None = None  # when sampling; a reply states it once, at its top


@dataclass(frozen=True, kw_only=True)
class Pair:
    source: str
    target: str


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    """A loaded model, and what really runs it."""

    name: str
    pairs: list[Pair]
    device: str
    precision: str
    kernels: str
    kernels_reason: str
    max_tokens: int  # in one sentence, source or target


def as_reply(translations: Sequence[Translation], seed: int | None) -> dict[str, Any]:
    """The JSON form of a reply to `POST /translate`."""
    return {"seed": seed, "translations": [_as_json(item) for item in translations]}


def _as_json(translation: Translation) -> dict[str, Any]:
    fields = vars(translation) | {
        "alternatives": [vars(alternative) for alternative in translation.alternatives],
        "warnings": [vars(warning) for warning in translation.warnings],
    }
    del fields["seed"], fields["sentences"]
    if translation.sentences is not None:
        fields["sentences"] = [asdict(sentence) for sentence in translation.sentences]
    return fields
