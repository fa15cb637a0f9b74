"""Text to tokens and back."""

from collections.abc import Iterable
from pathlib import Path

import tokenizers

from dragoman.errors import LoadError
from dragoman.loaders.files import existing


class Tokenizer:
    """A tokenizer.json. It adds no special token, and safely serves many threads."""

    def __init__(self, path: Path, *, unknown: str) -> None:
        existing(path)
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(path))
        except Exception as error:  # the library raises nothing narrower
            raise LoadError(f"{path} is not a tokenizer: {error}") from error
        # A saved tokenizer may carry these, and truncation would lose text silently.
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self.size: int = self._tokenizer.get_vocab_size()
        added = self._tokenizer.get_added_tokens_decoder()
        self.specials = {token: entry.content for token, entry in added.items() if entry.special}
        unknown_token = self._tokenizer.token_to_id(unknown)
        if unknown_token is None:
            raise LoadError(f"{path} has no {unknown} token")
        self.unknown: int = unknown_token

    def encode(self, text: str) -> list[int]:
        tokens: list[int] = self._tokenizer.encode(text, add_special_tokens=False).ids
        return tokens

    def offsets(self, text: str) -> list[tuple[int, int]]:
        found: list[tuple[int, int]] = self._tokenizer.encode(
            text, add_special_tokens=False
        ).offsets
        return found

    def piece(self, token: int) -> str:
        piece = None if token in self.specials else self._tokenizer.id_to_token(token)
        return (piece or "").replace("▁", " ")

    def decode(self, tokens: Iterable[int]) -> str:
        """Special tokens, the unknown one among them, are left out."""
        text: str = self._tokenizer.decode(list(tokens))
        return text
