"""One of Android's strings, whose escapes, quotes and markup are read as aapt2 reads them."""

import copy
import re
from collections.abc import Iterator, Sequence

from dragoman.documents.inline import Close, Open, Piece, Placeholder, text_of
from dragoman.documents.locales.markup import markup_of, parsed_markup, set_texts, texts_of
from dragoman.documents.locales.message import MarkedMessage
from dragoman.documents.locales.placeholders import TAG, fault_of
from dragoman.documents.locales.xml_file import copy_content, is_cdata, make_cdata
from dragoman.documents.mixed_content import MixedContent, Role
from dragoman.documents.xml_tree import Element, all_text, local_name

_NOT_PLAIN = re.compile(r'[\\"\t\r\n]|  ')
_SYNTAX = re.compile(r'\\u([0-9a-fA-F]{4})|\\(.?)|(")|([ \t\r\n]++)', re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t"}
_ESCAPES = {"\n": "n", "\t": "t", "\\": "\\", "'": "'", '"': '"'}
# aapt2 would drop or join some blanks, and XML cannot hold some characters.
_NEEDS_ESCAPE = re.compile(r"""[\\'"\x00-\x1f\x7f-\x9f\ufffe\uffff]|(?<= ) |[^\S \xa0]""")
_TAG_OR_ESCAPE = re.compile(f"{TAG.pattern}|{_NEEDS_ESCAPE.pattern}")
_QUOTING = re.compile(r"""(?:[^"'\\]++|"[^"\\]*+")++""")
_REFERENCE = re.compile(r"\s*+[@?]")
_INTEGER = re.compile(r"%(?:\d\$)?,?d")
_UNNUMBERED = re.compile(r"%(?!\d+\$|\Z)")


def is_reference(element: Element) -> bool:
    return not len(element) and bool(_REFERENCE.match(element.text or ""))


def has_open_quote(element: Element) -> bool:
    """Whether a part that is copied as it is depends on the quotes around it, which we drop."""
    copied = element.iterdescendants("{*}g")
    texts = (re.sub(r'\\.|"(?:[^"\\]|\\.)*+"', "", all_text(each)) for each in copied)
    return any("'" in text or '"' in text for text in texts)


class AndroidString:
    def __init__(self, place: str, source: Element) -> None:
        self._source = source
        self._content = MixedContent(place, source, self._role_of)
        pieces = list(self._content.unit.pieces)
        if not any(isinstance(piece, Open) for piece in pieces):  # styled text is not trimmed
            pieces = _trimmed(pieces)
        pieces = list(_unescaped(pieces))
        counts = [
            piece.number
            for piece in pieces
            if isinstance(piece, Placeholder)
            and _INTEGER.fullmatch(all_text(self._content.node(piece.number)).strip())
        ]
        self.unit = MarkedMessage(place, pieces, counts)

    def write(self, into: Element) -> bool:
        """False if there is no translation, or if it had to be rejected."""
        if (pieces := self.unit.translated_pieces()) is None:
            return False
        if pieces == list(self.unit.pieces):
            return True
        trial = copy.deepcopy(self._source)
        self._content.write(trial, pieces)
        # Placeholders within xliff:g count too, and those of a whole string have an order.
        if len(trial) and (fault := fault_of(_percents(self._source), _percents(trial))):
            self.unit.reject(fault)
            return False
        self._content.write(into, _escaped(pieces, _quoting_tags(self._content.unit.pieces)))
        _finish(into, self._source)
        return True

    @staticmethod
    def _role_of(child: Element) -> Role:
        return {"g": Role.PLACEHOLDER, "br": Role.BREAK}.get(local_name(child), Role.PAIR)


def shown_text(element: Element) -> str:
    """What an app shows. If it has elements in it, that is XML."""
    if not len(element) and not _NOT_PLAIN.search(text := element.text or ""):
        return text.strip(" ")
    parts = _trimmed(list(texts_of(element)))
    texts = [text_of(list(_unescaped([each]))) for each in parts]
    return markup_of(element, iter(texts)) if len(element) else texts[0]


def write_text(text: str, source: Element, into: Element, *, is_markup: bool) -> None:
    """The reverse of `shown_text`."""
    parsed = parsed_markup(text, source) if is_markup else None
    tags = _quoting_tags(list(texts_of(source)))
    if parsed is None:
        into.text, into[:] = text_of(_escaped([text], tags)), []
    else:
        set_texts(parsed, map(str, _escaped(list(texts_of(parsed)), tags)))
        copy_content(parsed, into)
    _finish(into, source)


def _finish(into: Element, source: Element) -> None:
    if is_cdata(source):
        make_cdata(into)
    if local_name(into) == "string" and _percent_signs(into) > 1 >= _percent_signs(source):
        into.set("formatted", "false")  # aapt2 takes "5 % to 10 % more" for two placeholders


def _percents(element: Element) -> str:
    return " ".join(re.findall(r"%[-\d$.,]*+[A-Za-z%]", all_text(element)))


def _percent_signs(element: Element) -> int:
    """Those that aapt2 counts as arguments, if one of them has no number."""
    text = re.sub("%[%n]", "", all_text(element).strip())
    return len(re.findall("%.", text)) if _UNNUMBERED.search(text) else 0


def _trimmed(pieces: Sequence[Piece]) -> list[Piece]:
    trimmed = list(pieces)
    if trimmed and isinstance(trimmed[0], str):
        trimmed[0] = trimmed[0].lstrip(" \t\r\n")
    if trimmed and isinstance(trimmed[-1], str):
        trimmed[-1] = trimmed[-1].rstrip(" \t\r\n")
    return trimmed


def _unescaped(pieces: Sequence[Piece]) -> Iterator[Piece]:
    """Blanks are kept only between quotes. A tag that styles text ends a quotation."""
    is_quoted = False

    def meaning(found: re.Match[str]) -> str:
        nonlocal is_quoted
        code, escaped, quote, blanks = found.groups()
        is_quoted ^= bool(quote)
        if blanks:
            return blanks if is_quoted else " "
        return chr(int(code, 16)) if code else _ESCAPED.get(escaped, escaped or "")

    for piece in pieces:
        if isinstance(piece, str):
            # Two escapes may be the halves of one character.
            halves = _SYNTAX.sub(meaning, piece).encode("utf-16", "surrogatepass")
            yield from filter(None, [halves.decode("utf-16", "replace")])
        else:
            is_quoted &= not isinstance(piece, Open | Close)
            yield piece


def _quoting_tags(pieces: Sequence[Piece]) -> dict[str, str]:
    """Tags such as <a href="x">, by what is left of each when aapt2 has dropped its quotes."""
    tags = (tag[0] for piece in pieces if isinstance(piece, str) for tag in TAG.finditer(piece))
    return {text_of(list(_unescaped([tag]))): tag for tag in tags if _QUOTING.fullmatch(tag)}


def _escaped(pieces: Sequence[Piece], tags: dict[str, str]) -> list[Piece]:
    def escape(found: re.Match[str]) -> str:
        if len(found[0]) > 1:
            return tags.get(found[0]) or _NEEDS_ESCAPE.sub(escape, found[0])
        return "\\" + _ESCAPES.get(found[0], f"u{ord(found[0]):04X}")

    escaped = [
        _TAG_OR_ESCAPE.sub(escape, each) if isinstance(each, str) else each for each in pieces
    ]
    if escaped and isinstance(escaped[0], str):
        escaped[0] = re.sub(r"\A(?=[@?])", r"\\", re.sub(r"\A ", r"\\u0020", escaped[0]))
    if escaped and isinstance(escaped[-1], str):
        escaped[-1] = re.sub(r" \Z", r"\\u0020", escaped[-1])
    return escaped
