"""What the text pipeline knows of a model, and how it asks for a sentence to be decoded."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

from dragoman.options import Options


class Tokenizer(Protocol):
    unknown: int

    def encode(self, text: str) -> list[int]: ...

    def decode(self, tokens: Iterable[int]) -> str: ...


@dataclass(frozen=True, kw_only=True)
class Model:
    tokenizer: Tokenizer
    prefixes: Mapping[tuple[str, str], list[int]]
    end_token: int
    max_length: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Attempt:
    """One search to run. The answer is its finished hypotheses, best first."""

    source: list[int]
    options: Options
    max_tokens: int
    place: tuple[int, ...]  # in the request, which fixes a sample's random stream
