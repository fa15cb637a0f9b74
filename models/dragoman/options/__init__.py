"""What a caller can ask of a translation. Every rule is checked here, once, for all front ends."""

from dragoman.options.glossary import CheckedGlossary
from dragoman.options.request import (
    Detail,
    Format,
    Options,
    PenaltyStyle,
    Priority,
    ScoreOptions,
    Splitting,
    Tags,
    TranslateOptions,
    is_auto,
)
from dragoman.options.strategies import MAX_WIDTH, Beam, Greedy, Sampling, Strategy

__all__ = [
    "MAX_WIDTH",
    "Beam",
    "CheckedGlossary",
    "Detail",
    "Format",
    "Greedy",
    "Options",
    "PenaltyStyle",
    "Priority",
    "Sampling",
    "ScoreOptions",
    "Splitting",
    "Strategy",
    "Tags",
    "TranslateOptions",
    "is_auto",
]
