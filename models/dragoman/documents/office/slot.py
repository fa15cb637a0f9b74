"""Plain text that is an element's content, or one of its attributes."""

import re
from dataclasses import dataclass

from dragoman.documents.inline import text_of
from dragoman.documents.office.names import name_of
from dragoman.documents.unit import InlineUnit, Unit
from dragoman.documents.xml_tree import XML_SPACE, Element, xml_safe

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_TO_ESCAPE = "_(?=x[0-9A-Fa-f]{4}_)|[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]"
_IN_TEXT = re.compile(_TO_ESCAPE)
_IN_ATTRIBUTE = re.compile(f"{_TO_ESCAPE}|[\t\n]")


def unescape(text: str) -> str:
    if "_x" not in text:
        return text
    code_units = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    return code_units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def escape(text: str, *, in_attribute: bool = False) -> str:
    pattern = _IN_ATTRIBUTE if in_attribute else _IN_TEXT
    return pattern.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def office_length(text: str) -> int:
    """Office's limits count UTF-16 code units."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


@dataclass(frozen=True, slots=True)
class Slot:
    element: Element
    attribute: str | None = None
    escaped: bool = False  # whether _x000D_ is a character here

    def read(self) -> str:
        text = self.element.get(self.attribute) if self.attribute else self.element.text
        return unescape(text or "") if self.escaped else text or ""

    def write(self, text: str) -> None:
        text = escape(text, in_attribute=bool(self.attribute)) if self.escaped else xml_safe(text)
        if self.attribute:
            self.element.set(self.attribute, text)
            return
        self.element.text = text
        if name_of(self.element) in ("w:t", "x:t") and text != " ".join(text.split()):
            self.element.set(XML_SPACE, "preserve")


class PlainText:
    """A slot's text as a unit."""

    def __init__(self, place: str, slot: Slot, longest: int | None = None) -> None:
        self.text = slot.read()
        self.unit = InlineUnit(place, [self.text])
        self._slot = slot
        self._longest = longest

    def translated_text(self) -> str:
        return text_of(self.unit.translated_pieces() or [self.text])

    def write(self) -> None:
        text = self.translated_text()
        if text != self.text and fits(self.unit, text, self._longest):
            self.write_plain(text)

    def write_plain(self, text: str) -> None:
        self._slot.write(text)


def fits(unit: Unit, text: str, longest: int | None) -> bool:
    """Rejects a translation that is too long, since Office would call the file damaged."""
    if longest is None or office_length(text) <= longest:
        return True
    unit.reject(too_long(longest))
    return False


def too_long(longest: int) -> str:
    return f"its translation is longer than the {longest:,} characters that fit there"
