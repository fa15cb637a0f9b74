"""Text to tokens and back. A tokenizer adds no special token, and safely serves many threads."""

import bisect
import itertools
import re
import unicodedata
from array import array
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import sentencepiece
import tokenizers

from dragoman.checkpoint_files import LARGEST_VOCABULARY, existing, read_json, unzipped
from dragoman.errors import LoadError

UNKNOWN = "<unk>"
_HIGHEST_ID = 1 << 24  # far above any model's, and it bounds the table that is indexed by id
_NOT_LOOKED_UP = -1
_PIECES_REMEMBERED = 1 << 14  # most of what a language uses, in about 3 MB
_BYTE = re.compile(r"<0x([0-9A-F]{2})>")  # how a vocabulary spells what it has no piece for
_INVISIBLE = ("Cc", "Cf", "Zs")  # the categories of controls, format marks and spaces
_MOST_DROPPED = 4  # other characters in a row that a normaliser may remove
_KEEP_BYTES = "surrogateescape"


class Vocabulary:
    """Pieces and their ids, in a fifth of the memory that two dicts would take.

    The pieces lie in one string, in sorted order. A piece's *place* is its rank there.
    """

    def __init__(self, ids: Mapping[str, int], path: Path) -> None:
        valid = all(type(token) is int and 0 <= token < _HIGHEST_ID for token in ids.values())
        if not valid or UNKNOWN not in ids:
            raise LoadError(f"{path} must give each piece an id, and hold {UNKNOWN}")
        pieces = sorted(ids)
        self._text = "".join(pieces)
        self._starts = array("i", itertools.accumulate(map(len, pieces), initial=0))
        self._ids = array("i", map(ids.__getitem__, pieces))  # by place
        self.unknown, self.size = ids[UNKNOWN], max(self._ids) + 1
        places = np.full(self.size, -1, np.int32)
        places[self._ids] = np.arange(len(pieces))
        self._places = array("i", places.tobytes())  # by id, and -1 where no piece has it

    def id_of(self, piece: str) -> int | None:
        place = self._first_from(piece)
        return self._ids[place] if place < len(self._ids) and self._at(place) == piece else None

    def piece(self, token: int) -> str:
        """Empty if no piece has the id."""
        place = self._places[token] if 0 <= token < self.size else -1
        return self._at(place) if place >= 0 else ""

    def enclosed(self, start: str, end: str) -> dict[str, int]:
        """The pieces that have something between this start and this end, with their ids."""
        pattern, found = re.compile(f"{re.escape(start)}.+{re.escape(end)}"), {}
        for place in range(self._first_from(start), len(self._ids)):
            if not (piece := self._at(place)).startswith(start):
                break
            if pattern.fullmatch(piece):
                found[piece] = self._ids[place]
        return found

    def _first_from(self, piece: str) -> int:
        return bisect.bisect_left(range(len(self._ids)), piece, key=self._at)

    def _at(self, place: int) -> str:
        return self._text[self._starts[place] : self._starts[place + 1]]


class JsonTokenizer:
    """A tokenizer.json."""

    def __init__(self, path: Path) -> None:
        existing(path)
        try:
            self._tokenizer, added = _open_json(path)
        except Exception as error:  # the library raises nothing narrower
            raise LoadError(f"{path} is not a tokenizer: {error}") from error
        self.size: int = self._tokenizer.get_vocab_size()
        self.specials = {token: entry.content for token, entry in added.items() if entry.special}
        unknown = self._tokenizer.token_to_id(UNKNOWN)
        if unknown is None:
            raise LoadError(f"{path} has no {UNKNOWN} token")
        self.unknown: int = unknown
        self.piece = lru_cache(_PIECES_REMEMBERED)(self._piece)
        # Whether a text's tokens are those of its words, each encoded by itself.
        self.splits_at_spaces = self.encode("a b") == self.encode("a") + self.encode("b") and all(
            "▁" not in piece.lstrip("▁") for piece in self._tokenizer.get_vocab()
        )

    def id_of(self, piece: str) -> int | None:
        token: int | None = self._tokenizer.token_to_id(piece)
        return token

    def enclosed(self, start: str, end: str) -> dict[str, int]:
        """The pieces that have something between this start and this end, with their ids."""
        pattern = re.compile(f"{re.escape(start)}.+{re.escape(end)}")
        pieces = ((self._tokenizer.id_to_token(token) or "", token) for token in range(self.size))
        return {piece: token for piece, token in pieces if pattern.fullmatch(piece)}

    def encode(self, text: str) -> list[int]:
        tokens: list[int] = self._tokenizer.encode(text, add_special_tokens=False).ids
        return tokens

    def offsets(self, text: str) -> list[tuple[int, int]]:
        """Each token's range of the text. tokenizers 1.0 no longer reports them."""
        tokens = self.encode(text)
        pieces = _with_bytes_joined(map(self._tokenizer.id_to_token, tokens))
        return _ranges_of(pieces, text)

    def _piece(self, token: int) -> str:
        piece = None if token in self.specials else self._tokenizer.id_to_token(token)
        return (piece or "").replace("▁", " ")

    def pieces(self, tokens: Iterable[int]) -> list[str]:
        return _with_bytes_joined(map(self.piece, tokens))

    def decode(self, tokens: Iterable[int]) -> str:
        """Special tokens, the unknown one among them, are left out."""
        text: str = self._tokenizer.decode(list(tokens))
        return text


class PieceTokenizer:
    """A SentencePiece model. With a vocabulary, the ids are that vocabulary's and not its own."""

    splits_at_spaces = False  # it is fast enough that nobody need ask

    def __init__(self, model: Path, vocabulary: Vocabulary | Path | None = None) -> None:
        if isinstance(vocabulary, Path):
            vocabulary = read_vocabulary(vocabulary)
        self._model = _open_sentencepiece(model)
        self._vocabulary = vocabulary or Vocabulary(
            {piece: token for token, piece in enumerate(_pieces_of(self._model))}, model
        )
        self.id_of, self.enclosed = self._vocabulary.id_of, self._vocabulary.enclosed
        self.unknown, self.size = self._vocabulary.unknown, self._vocabulary.size
        named = {piece: self.id_of(piece) for piece in (UNKNOWN, "<s>", "</s>", "<pad>")}
        named |= self.enclosed(">>", "<<")
        self.specials = {token: piece for piece, token in named.items() if token is not None}
        # Our id for each of SentencePiece's, filled in as pieces are met.
        self._ids = array("i", [_NOT_LOOKED_UP]) * self._model.get_piece_size()
        self.piece = lru_cache(_PIECES_REMEMBERED)(self._piece)

    def encode(self, text: str) -> list[int]:
        own = self._model.encode_as_ids(text)
        tokens = [self._ids[token] for token in own]
        if _NOT_LOOKED_UP not in tokens:
            return tokens
        for index, piece in enumerate(self._model.encode_as_pieces(text)):
            if tokens[index] == _NOT_LOOKED_UP:
                token = self.id_of(piece)
                tokens[index] = self.unknown if token is None else token
                # The unknown id stands for many texts, and the vocabulary may have some of them.
                if own[index] != self._model.unk_id():
                    self._ids[own[index]] = tokens[index]
        return tokens

    def offsets(self, text: str) -> list[tuple[int, int]]:
        return list(self._model.encode(text, return_type="offset_mapping")["offsets"])

    def _piece(self, token: int) -> str:
        return "" if token in self.specials else self._vocabulary.piece(token).replace("▁", " ")

    def pieces(self, tokens: Iterable[int]) -> list[str]:
        return _with_bytes_joined(map(self.piece, tokens))

    def decode(self, tokens: Iterable[int]) -> str:
        return "".join(self.pieces(tokens)).strip()


Tokenizer = JsonTokenizer | PieceTokenizer


def _open_json(path: Path) -> tuple[Any, dict[int, Any]]:
    """The tokenizer and its added tokens. It is set neither to pad nor to truncate, whatever the
    file says, since truncation would lose text silently."""
    tokenizer: Any = tokenizers.Tokenizer.from_file(str(path))
    if not hasattr(tokenizer, "compile"):  # before tokenizers 1.0
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return tokenizer, tokenizer.get_added_tokens_decoder()
    tokenizer.truncation = tokenizer.padding = None
    compiled = tokenizer.compile()
    return compiled, compiled.added_tokens


def _ranges_of(pieces: list[str], text: str) -> list[tuple[int, int]]:
    """Finds each piece in the text, without the space before it. A piece with no letters of its
    own, such as a lone space, gets the character that follows, or the one that it is a byte of."""
    folded = [" " if character.isspace() else _folded(character) for character in text]
    origins = [place for place, letters in enumerate(folded) for _ in letters]
    whole, position = "".join(folded), 0
    wanted = ["".join(map(_folded, piece.replace("▁", ""))) for piece in pieces]
    ranges: list[tuple[int, int]] = []
    for index, (piece, letters) in enumerate(zip(pieces, wanted, strict=True)):
        while whole.startswith(" ", position):
            position += 1
        if not piece or position >= len(whole):
            ranges.append(ranges[-1] if ranges else (0, len(text)))
            continue
        start, end = position, position + len(letters)
        if piece == UNKNOWN and not whole.startswith(UNKNOWN, start):
            # It stands for all that comes before the next piece or the next space.
            following = wanted[index + 1] if index + 1 < len(wanted) else ""
            end = start + 1
            while end < len(whole) and not whole.startswith((" ", following or " "), end):
                end += 1
        elif (found := whole.find(letters, start, end + _MOST_DROPPED)) >= 0:
            start, end = found, found + len(letters)
        position = min(end, len(whole))
        ranges.append((origins[start], origins[max(start, position - 1)] + 1))
    return ranges


@lru_cache(_PIECES_REMEMBERED)
def _folded(character: str) -> str:
    """The same for a character of a text and for what a tokenizer's normaliser makes of it."""
    letters = unicodedata.normalize("NFKD", character).lower()
    return "".join(each for each in letters if unicodedata.category(each) not in _INVISIBLE)


def _with_bytes_joined(pieces: Iterable[str]) -> list[str]:
    """A character goes to its first byte. A byte that is part of none becomes U+FFFD."""
    pieces = list(pieces)
    if "<0x" not in "".join(pieces):
        return pieces
    joined: list[str] = []
    for are_bytes, run in itertools.groupby(pieces, lambda piece: bool(_BYTE.fullmatch(piece))):
        if not are_bytes:
            joined += run
            continue
        for character in bytes(int(piece[3:5], 16) for piece in run).decode(errors=_KEEP_BYTES):
            is_stray = "\udc80" <= character <= "\udcff"
            joined.append("\N{REPLACEMENT CHARACTER}" if is_stray else character.replace("▁", " "))
            joined += [""] * (len(character.encode(errors=_KEEP_BYTES)) - 1)
    return joined


def read_vocabulary(path: Path) -> Vocabulary:
    return Vocabulary(read_json(path), path)


def pieces_in(model: Path) -> list[str]:
    """A SentencePiece model's pieces, in the order of its own ids."""
    return _pieces_of(_open_sentencepiece(model))


def _pieces_of(model: sentencepiece.SentencePieceProcessor) -> list[str]:
    return [model.id_to_piece(token) for token in range(model.get_piece_size())]


def _open_sentencepiece(path: Path) -> sentencepiece.SentencePieceProcessor:
    with unzipped(existing(path)) as file:
        if len(content := file.read(LARGEST_VOCABULARY + 1)) > LARGEST_VOCABULARY:
            raise LoadError(f"{path} is not a SentencePiece model: it is over 64 MB")
    model = sentencepiece.SentencePieceProcessor()
    try:
        model.load_from_serialized_proto(content)
    except RuntimeError as error:
        raise LoadError(f"{path} is not a SentencePiece model: {error}") from error
    return model
