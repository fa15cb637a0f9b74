"""What the translator is told about a model."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

GAP = "\N{REPLACEMENT CHARACTER}"  # stands for the unknown token within a word


class Tokenizer(Hashable, Protocol):
    unknown: int
    size: int
    specials: dict[int, str]
    splits_at_spaces: bool  # a text's tokens are those of its words, each encoded by itself

    def encode(self, text: str) -> list[int]: ...

    def offsets(self, text: str) -> list[tuple[int, int]]:
        """Each token's characters in the text."""

    def decode(self, tokens: Iterable[int]) -> str: ...

    def piece(self, token: int) -> str:
        """A token's text, with the space before it. Special tokens have none."""

    def pieces(self, tokens: Iterable[int]) -> list[str]:
        """Each token's text. A character that is spelt in bytes is its first byte's text."""


@dataclass(frozen=True, kw_only=True)
class ModelSpec:
    tokenizer: Tokenizer  # of the source
    target_tokenizer: Tokenizer
    prefixes: Mapping[tuple[str, str], list[int]]  # what precedes the source, for each pair
    forced: Mapping[str, list[int]]  # what starts each target
    end_token: int
    max_length: int


def pieces_with_gaps(tokenizer: Tokenizer, tokens: Sequence[int]) -> list[str]:
    """Each token's text, with a gap for the unknown one."""
    if tokenizer.unknown not in tokens:
        return tokenizer.pieces(tokens)
    return [
        GAP if token == tokenizer.unknown else piece
        for token, piece in zip(tokens, tokenizer.pieces(tokens), strict=True)
    ]
