"""What the text pipeline knows of a model, and how it asks for a sentence to be decoded."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import numpy.typing as npt

from dragoman.options import Options
from dragoman.search.hypothesis import Finished
from dragoman.search.trace import Recorder

Attention = npt.NDArray[np.float32]


class Tokenizer(Protocol):
    unknown: int
    size: int
    specials: dict[int, str]

    def encode(self, text: str) -> list[int]: ...

    def offsets(self, text: str) -> list[tuple[int, int]]:
        """Each token's characters in the text."""

    def decode(self, tokens: Iterable[int]) -> str: ...

    def piece(self, token: int) -> str:
        """A token's text, with the space before it. Special tokens have none."""


@dataclass(frozen=True, kw_only=True)
class Model:
    tokenizer: Tokenizer  # of the source
    target_tokenizer: Tokenizer
    prefixes: Mapping[tuple[str, str], list[int]]
    forced: Mapping[str, list[int]]
    end_token: int
    max_length: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Attempt:
    """One search to run."""

    source: list[int]
    options: Options
    max_tokens: int
    place: tuple[int, ...]  # in the request, which fixes a sample's random stream
    forced: Sequence[int] = ()  # the model's own first tokens
    given: Sequence[int] = ()  # the caller's, which follow them
    banned: tuple[int, ...] = ()
    aligned: bool = False  # whether the answer needs `attention`


class Answer(NamedTuple):
    attempt: Attempt
    hypotheses: list[Finished]  # best first
    attention: Sequence[Attention] | None  # for each step, [live hypotheses, source tokens]
    recorder: Recorder | None = None
