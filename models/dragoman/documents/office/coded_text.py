"""A string with codes in it, as a sheet's footer "Page &P" or a list's label "Chapter %1" is."""

import re

from dragoman.documents.inline import Piece, text_of
from dragoman.documents.office.paragraph import Role, TrimmedUnit, mark_for
from dragoman.documents.office.slot import Slot, fits

_LONGEST = 255


class CodedText:
    def __init__(self, place: str, slot: Slot, codes: re.Pattern[str], doubled: str = "") -> None:
        """Each group of `codes` is named after its role. `doubled` is written twice in text."""
        self._slot = slot
        self._doubled = doubled
        self._codes: list[str] = []
        source, start = slot.read(), 0
        pieces: list[Piece] = []
        for found in codes.finditer(source):
            if found.lastgroup:
                pieces.append(source[start : found.start()].replace(2 * doubled, doubled))
                pieces.append(mark_for(len(self._codes), Role[found.lastgroup]))
                self._codes.append(found[0])
                start = found.end()
        pieces.append(source[start:].replace(2 * doubled, doubled))
        self.text = text_of(pieces)
        self.unit = TrimmedUnit(place, [piece for piece in pieces if piece])

    def write(self) -> None:
        if (pieces := self.unit.translated_pieces()) is None:
            return
        written = [""]
        for piece in pieces:
            if not isinstance(piece, str):
                written.append(self._codes[piece.number])
                continue
            if piece[:1].isdigit() and written[-1][-1:].isdigit():
                written.append(" ")  # or the digit would be read as a part of the code
            written.append(piece.replace(self._doubled, 2 * self._doubled))
        text = "".join(written)
        if fits(self.unit, text, max(_LONGEST, len(self._slot.read()))):
            self._slot.write(text)
