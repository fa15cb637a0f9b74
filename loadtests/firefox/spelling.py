"""Gives fxtranslate the same tokens as the other engines.

It splits text by the unigram rule whatever the vocabulary's type, so it misreads a BPE vocabulary,
and it takes only text. So it gets a vocabulary in which each token is one character, and text that
SentencePiece has split beforehand, outside the time that is measured.
"""

from pathlib import Path

import sentencepiece

_FIRST_CHARACTER = 0x10000  # from here on, each takes four bytes and none is a space
# SentencePiece's protocol buffer: a piece of four bytes, and a normaliser that adds no space.
_PIECE, _NORMALISER = b"\x0a\x06\x0a\x04", b"\x1a\x02\x18\x00"


class Spelling:
    """One character for each piece of a vocabulary. `offset` keeps two vocabularies apart."""

    def __init__(self, vocabulary: Path, offset: int = 0) -> None:
        self._model = sentencepiece.SentencePieceProcessor(model_file=str(vocabulary))
        self._first = _FIRST_CHARACTER + offset

    def vocabulary(self) -> bytes:
        tokens = range(self._model.get_piece_size())
        return b"".join(_PIECE + chr(self._first + n).encode() for n in tokens) + _NORMALISER

    def spell(self, text: str) -> str:
        return "".join(chr(self._first + token) for token in self._model.encode_as_ids(text))

    def read(self, spelt: str) -> str:
        return str(self._model.decode([ord(character) - self._first for character in spelt]))
