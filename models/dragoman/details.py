"""What `include` adds to a sentence. A token is shown as its text, with the space before it."""

from dataclasses import dataclass
from typing import Literal

Fate = Literal["kept", "pruned", "finished"]


@dataclass(frozen=True)
class TokenScore:
    token: str
    log_prob: float


@dataclass(frozen=True)
class Alignment:
    source_tokens: list[str]  # all that the model read
    weights: list[list[float]]  # a row for each generated token, summing to 1


@dataclass(frozen=True)
class NextToken(TokenScore):
    chance: float | None  # of being drawn, after temperature, top-k and top-p


@dataclass(frozen=True)
class Choices:
    """A hypothesis's best next tokens."""

    tokens: list[NextToken]
    forced: bool  # the one token was given, not chosen
    survivors: int | None  # when sampling: how many tokens the filters leave


@dataclass(frozen=True, kw_only=True)
class TraceNode:
    parent: int | None  # its place in the step before
    token: str
    log_prob: float  # of all the tokens up to here
    score: float
    fate: Fate
    next: Choices | None  # if it was extended


@dataclass(frozen=True, kw_only=True)
class Trace:
    """The search, step by step. Its shape is experimental."""

    first: Choices | None
    steps: list[list[TraceNode]]  # each best first; of the pruned, only the best few
    winner: list[int]  # the result's place in each step
    truncated: bool  # later steps were left out, for size
