"""What every family's loader returns."""

from collections.abc import Mapping
from dataclasses import dataclass

from dragoman.loaders.tokenizer import Tokenizer
from dragoman.nn.config import Config
from dragoman.nn.transformer import Weights
from dragoman.results import Pair


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    config: Config
    weights: Weights
    tokenizer: Tokenizer
    prefixes: Mapping[tuple[str, str], list[int]]  # what precedes the source, for each pair served
    start_token: int
    end_token: int
    suppressed: frozenset[int]  # never generated, though they count in the softmax
    overflows_float16: bool

    @property
    def pairs(self) -> list[Pair]:
        return [Pair(source=source, target=target) for source, target in self.prefixes]
