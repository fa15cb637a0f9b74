"""Android's string resources: strings, arrays and plurals. A comment marks one for review.

A string's escapes, quotes and markup are read as aapt2 reads them.
"""

import copy
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from lxml import etree

from dragoman.documents.inline import Close, Open, Piece, Placeholder, text_of
from dragoman.documents.locales import xml_file
from dragoman.documents.locales.message import MarkedMessage
from dragoman.documents.locales.placeholders import TAG, fault_of
from dragoman.documents.locales.plurals import PluralForm, plural_forms
from dragoman.documents.locales.stated_language import (
    check_earlier_language,
    known_language,
    language_assumed,
    reading_earlier_output,
)
from dragoman.documents.locales.xml_file import (
    XmlFile,
    carry_over,
    copy_content,
    is_cdata,
    make_cdata,
)
from dragoman.documents.mixed_content import MixedContent, Role
from dragoman.documents.unit import Extraction, FileRequest, Unit, skipped
from dragoman.documents.xml_tree import Element, all_text, local_name, xml_safe
from dragoman.errors import InvalidFile, brief
from dragoman.results import FileWarning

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


def _is_reference(element: Element) -> bool:
    return not len(element) and bool(_REFERENCE.match(element.text or ""))


def _has_open_quote(element: Element) -> bool:
    """Whether a part that is copied as it is depends on the quotes around it, which we drop."""
    copied = element.iterdescendants("{*}g")
    texts = (re.sub(r'\\.|"(?:[^"\\]|\\.)*+"', "", all_text(each)) for each in copied)
    return any("'" in text or '"' in text for text in texts)


class _AndroidString:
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
        was_cdata, signs = is_cdata(self._source), _percent_signs(self._source)
        self._content.write(into, _escaped(pieces, _quoting_tags(self._content.unit.pieces)))
        if was_cdata:
            make_cdata(into)
        if local_name(into) == "string" and _percent_signs(into) > 1 >= signs:
            into.set("formatted", "false")  # aapt2 takes "5 % to 10 % more" for two placeholders
        return True

    @staticmethod
    def _role_of(child: Element) -> Role:
        return {"g": Role.PLACEHOLDER, "br": Role.BREAK}.get(local_name(child), Role.PAIR)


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


_REVIEW = " Dragoman: review this machine translation"
_LEFT = " Dragoman: not translated"


def _kind_of(element: Element) -> str:
    name = local_name(element)
    return element.get("type", "") if name == "item" else name.replace("string-array", "array")


def _was_left(element: Element) -> bool:
    """Whether an earlier run wrote the source's text here, for want of a sound translation."""
    comment = _our_comment(element)
    return comment is not None and (comment.text or "").startswith(_LEFT)


class _Resource:
    def __init__(
        self,
        element: Element,
        source: Element | None,
        request: FileRequest,
        warnings: list[FileWarning],
    ) -> None:
        """With a `source`, the element holds an earlier translation of that. Adds to `warnings`."""
        self.element = element
        self._warnings = warnings
        self._place = f"{_kind_of(element)} {element.get('name', '')}"
        self._strings: list[tuple[_AndroidString, Element]] = []  # each with where it is written
        self._forms: list[PluralForm] = []
        self._new_items: list[Element] = []  # of a plural
        self._reasons: list[str] = []
        if _kind_of(element) == "array":
            self._read_array(source)
        elif source is None and _kind_of(element) == "plurals":
            self._read_plurals(request)
        elif source is None:
            self._read(self._place, element, element)
        self.units = [unit for form in self._forms for unit in form.units] or [
            string.unit for string, _ in self._strings
        ]

    def _read(self, place: str, source: Element, into: Element) -> None:
        if self._is_text(place, source):
            self._strings.append((_AndroidString(place, source), into))

    def _is_text(self, place: str, source: Element) -> bool:
        if _has_open_quote(source):
            self._warnings.append(skipped(place, "a quotation runs into or across its xliff:g"))
            return False
        return not _is_reference(source)

    def _read_array(self, source: Element | None) -> None:
        """Items have no names, so those that the source has gained are taken to be its last."""
        items, start = self.element.findall("item"), 0
        if source is not None:
            start, wanted = len(items), source.findall("item")
            if start != len(wanted):
                self._reasons.append(f"it had {start} items, and its source has {len(wanted)}")
                self._warnings.append(skipped(self._place, f"{self._reasons[0]}; check them"))
            for item in map(copy.deepcopy, wanted[start:]):
                xml_file.append(self.element, item)
                items.append(item)
        for number, item in enumerate(items[start:], start + 1):
            self._read(f"{self._place}, item {number}", item, item)

    def _read_plurals(self, request: FileRequest) -> None:
        items = {item.get("quantity", ""): item for item in self.element.iterfind("item")}
        sources = {
            quantity: _AndroidString(self._place, item).unit.source
            for quantity, item in items.items()
        }

        def make_unit(quantity: str, category: str) -> Unit:
            item = copy.deepcopy(items[category])
            item.set("quantity", quantity)
            self._new_items.append(item)
            string = _AndroidString(f"{self._place}, {quantity}", items[category])
            self._strings.append((string, item))
            return string.unit

        if items and all(self._is_text(self._place, item) for item in items.values()):
            self._forms += plural_forms(sources, request, make_unit).values()

    def write(self, mark_all: bool) -> None:
        """What was rejected keeps the source's text, which is what Android would fall back to."""
        for form in self._forms:
            form.settle()
        written = [string.write(into) for string, into in self._strings]
        is_left = not (all(written) if self._forms else any(written))
        if is_left:
            for unit in self.units:
                unit.translation = None
        elif self._forms:
            self._replace_items()
        reasons = self._reasons + [each.message for unit in self.units for each in unit.warnings]
        is_changed = any(unit.translation not in (None, unit.text) for unit in self.units)
        if (old := _our_comment(self.element)) is not None:
            xml_file.remove(old)
        if reasons or (mark_all and is_changed):
            text = "; ".join([_LEFT if is_left else _REVIEW, *dict.fromkeys(reasons)])
            comment = etree.Comment(re.sub("-(?=-)", "- ", xml_safe(text)) + " ")
            xml_file.insert_before(self.element, comment)

    def _replace_items(self) -> None:
        old_items = self.element.findall("item")
        for item in reversed(self._new_items):
            xml_file.insert_after(old_items[-1], item)
        for item in old_items:
            xml_file.remove(item)


def _our_comment(element: Element) -> Element | None:
    for node in element.itersiblings(preceding=True):
        if local_name(node):
            break
        if (node.text or "").startswith((_REVIEW, _LEFT)):
            return node
    return None


_TOOLS = "http://schemas.android.com/tools"
_LOCALE = f"{{{_TOOLS}}}locale"


def extract(data: bytes, request: FileRequest) -> Extraction:
    file, warnings = _read(data, request), list[FileWarning]()
    source, kept = known_language(file.root.get(_LOCALE)), dict[Element, Element]()
    elements = [each for each in file.root if _is_translatable(each)]
    if request.earlier_output is not None:
        with reading_earlier_output():
            earlier = _read(request.earlier_output, replace(request, encoding=None))
        check_earlier_language(earlier.root.get(_LOCALE), request.target)
        kept = _keep_translations(earlier, file)
        if kept and not known_language(earlier.root.get(_LOCALE)):
            warnings.append(language_assumed(request.target))
    resources = [_Resource(each, kept.get(each), request, warnings) for each in elements]
    resources = [each for each in resources if each.units]

    def merge() -> bytes:
        for resource in resources:
            resource.write(request.mark_all_for_review)
        _set_locale(file.root, request.target)
        return file.to_bytes()

    return Extraction(
        units=[unit for resource in resources for unit in resource.units],
        merge=merge,
        skipped=warnings,
        kept=len(kept.keys() - {resource.element for resource in resources}),
        source=source,
    )


def _read(data: bytes, request: FileRequest) -> XmlFile:
    file = XmlFile(data, request)
    if file.root.tag != "resources":
        raise InvalidFile(
            f"its root is {brief(local_name(file.root))}, and not the <resources> of"
            " Android's strings; translate other XML with --format text or --format html"
        )
    return file


def _is_translatable(element: Element) -> bool:
    if _kind_of(element) not in ("string", "array", "plurals"):
        return False
    return element.get("translatable", "").lower() != "false"


def _key_of(element: Element) -> Hashable:
    return _kind_of(element), element.get("name"), element.get("product")


def _keep_translations(earlier: XmlFile, file: XmlFile) -> dict[Element, Element]:
    """Gives the file all that the earlier output has. Returns each kept element's source."""
    file.keep_comments_of(earlier)
    sources = {}
    for old, new in carry_over(earlier.root, file.root, _key_of):
        is_translatable = _is_translatable(new)
        if is_translatable and _is_translatable(old) and _awaits_translation(old, new):
            continue
        if is_translatable:
            sources[new] = copy.deepcopy(new)
        new.attrib.update(old.attrib)
        copy_content(old, new)
    return sources


def _awaits_translation(old: Element, source: Element) -> bool:
    is_copy = all_text(old).split() == all_text(source).split()
    return (not len(old) and not old.text) or (is_copy and _was_left(old))


def _set_locale(root: Element, tag: str) -> None:
    """Lint checks the spelling by it, and a later run the language."""
    if _TOOLS not in root.nsmap.values():
        prefixes = {prefix for each in root.iter(etree.Element) for prefix in each.nsmap if prefix}
        etree.cleanup_namespaces(root, {"tools": _TOOLS}, [*prefixes, "tools"])
    root.set(_LOCALE, tag)
