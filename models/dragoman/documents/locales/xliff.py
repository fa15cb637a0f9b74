"""XLIFF 1.2 and 2. Each source that has no target gets one."""

import copy
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dragoman.documents.inline import Close, Piece
from dragoman.documents.locales import xliff_history, xml_file
from dragoman.documents.locales import xliff_structure as xliff
from dragoman.documents.locales.message import MarkedMessage
from dragoman.documents.locales.plurals import Numbers, PluralForm, plural_categories
from dragoman.documents.locales.stated_language import (
    check_earlier_language,
    is_other_language,
    known_language,
    language_assumed,
    other_language_left_out,
    reading_earlier_output,
)
from dragoman.documents.locales.xml_file import XmlFile, is_cdata, make_cdata
from dragoman.documents.mixed_content import MixedContent, RangeEdge, Role
from dragoman.documents.unit import Extraction, FileRequest, Unit, skipped
from dragoman.documents.xml_tree import XML_LANG, XML_SPACE, Element, all_text, local_name
from dragoman.errors import InvalidFile, brief
from dragoman.results import FileWarning

_RANGE_STARTS = {"bpt": "bpt", "bx": "bx", "sc": "sc", "sm": "sm"}
_RANGE_ENDS = {"ept": "bpt", "ex": "bx", "ec": "sc", "em": "sm"}
_ANGULAR_TAG = re.compile(r"(START|CLOSE)_(.+?)(?:_\d+)?")
_INDENTATION = re.compile(r"(?<![ \t])[ \t]*+\n\s*+(?<=[ \t])")
_LINE_BREAKS = {"lb", "xlf:lb", "LINE_BREAK"}
_TAB = re.compile(r"\t|\\t|<(?:\w+:)?tab/>")


class _XliffText:
    def __init__(self, place: str, source: Element) -> None:
        self._source = source
        self._open_tags = defaultdict[str, list[Element]](list)  # Angular's, by their name
        self._content = MixedContent(place, source, self._role_of)
        pieces = self._content.unit.pieces
        if _inherited(source, XML_SPACE) != "preserve":
            # A line break without indentation is meant, even where the file does not say so.
            pieces = [_INDENTATION.sub(" ", p) if isinstance(p, str) else p for p in pieces]
        self.unit = MarkedMessage(place, pieces)

    def translated_pieces(self) -> Sequence[Piece] | None:
        """None if there is no translation, or if it had to be rejected."""
        if (pieces := self.unit.translated_pieces()) is None:
            return None
        if self._fixed_order(pieces) != self._fixed_order(self.unit.pieces):
            self.unit.reject("the translation moved a code that must keep its place")
            return None
        return self._content.unit.pieces if pieces == self.unit.pieces else pieces

    def write(self, pieces: Sequence[Piece], target: Element) -> None:
        self._content.write(target, pieces)
        if is_cdata(self._source):
            make_cdata(target)

    def _fixed_order(self, pieces: Sequence[Piece]) -> list[int]:
        numbers = (each.number for each in pieces if not isinstance(each, str | Close))
        nodes = {number: self._content.node(number) for number in numbers}
        return [
            number
            for number, node in nodes.items()
            if local_name(node) and node.get("canReorder") in ("no", "firstNo")
        ]

    def _role_of(self, child: Element) -> Role | RangeEdge:
        name = local_name(child)
        if name == "mrk" and (child.get("mtype") == "protected" or child.get("translate") == "no"):
            return Role.PLACEHOLDER
        if name in ("g", "pc", "mrk"):
            return Role.PAIR
        if family := _RANGE_STARTS.get(name) or _RANGE_ENDS.get(name):
            key = child.get("startRef") or child.get("rid") or child.get("id")
            return RangeEdge((family, key), is_start=name in _RANGE_STARTS)
        if tag := _ANGULAR_TAG.fullmatch(child.get("equiv") or child.get("id") or ""):
            return self._angular_edge(child, tag[2], is_start=tag[1] == "START")
        if _LINE_BREAKS & {child.get(each) for each in ("ctype", "subType", "equiv")}:
            return Role.BREAK
        if _TAB.fullmatch(child.get("equiv-text") or child.text or ""):
            return Role.PARTING_BREAK
        is_point = name in ("it", "cp") or child.get("ctype") == "image"
        return Role.POINT if is_point else Role.PLACEHOLDER

    def _angular_edge(self, child: Element, name: str, *, is_start: bool) -> Role | RangeEdge:
        """Angular writes <b> and </b> as two placeholders, START_BOLD_TEXT and CLOSE_BOLD_TEXT."""
        opened = self._open_tags[name]
        if is_start:
            opened.append(child)
            return RangeEdge(child, is_start=True)
        return RangeEdge(opened.pop(), is_start=False) if opened else Role.POINT


def _inherited(element: Element, attribute: str) -> str | None:
    values = (each.get(attribute) for each in (element, *element.iterancestors()))
    return next(filter(None, values), None)


# The id of a plural form, from a .stringsdict and from a string catalog.
_XCODE_PLURAL = re.compile(r"(?:/|\bplural\.)(zero|one|two|few|many|other)(?::dict/:string)?\Z")


class _Segment:
    """In 1.2, a seg-source parts the source into marked sentences, and the target gets the same."""

    def __init__(self, place: str, unit: Element, element: Element, request: FileRequest) -> None:
        self._unit, self._element, self._request = unit, element, request
        self._note_start = "Review" + place.partition(", segment")[2] + ": "
        self._source = xliff.children(element, "source")[0]
        self._target = xliff.child(element, "target")
        self._is_fresh = xliff.lacks_translation(element)
        parted = xliff.child(element, "seg-source")
        self._parted = parted if _sentences(parted) else None
        self._texts = {index: _XliffText(place, each) for index, each in self._wanted()}
        self._forms = [
            PluralForm(text.unit, _plural_numbers(unit, request.target), request.target)
            for text in self._texts.values()
        ]
        self.units: list[Unit] = [each for form in self._forms for each in form.units]

    def _wanted(self) -> Iterator[tuple[int, Element]]:
        """The sources to translate, each with its index among the target's sentences."""
        if self._is_fresh:
            yield from enumerate(_sentences(self._parted) or [self._source])
            return
        sources = {each.get("mid"): each for each in _sentences(self._parted)}
        for index, sentence in enumerate(_sentences(self._target)):
            if xliff.is_blank(sentence) and not xliff.is_blank(sources.get(sentence.get("mid"))):
                yield index, sources[sentence.get("mid")]

    def write(self) -> None:
        """If any of it was rejected, it gets no target, and programs show its source."""
        for form in self._forms:
            form.settle()
        results = {index: text.translated_pieces() for index, text in self._texts.items()}
        reasons = [each.message for unit in self.units for each in unit.warnings]
        if None in results.values():
            for unit in self.units:
                unit.translation = None
        else:
            target = self._prepared_target()
            places = _sentences(target) if self._parted is not None else [target]
            for index, pieces in results.items():
                self._texts[index].write(pieces or [], places[index])
            _tell_copies_apart(target, self._unit)
            needs_review = bool(reasons) or self._request.mark_all_for_review
            if needs_review or self._is_fresh:
                xliff.set_state(self._element, target, needs_review=needs_review)
        self._set_notes([self._note_start + reason for reason in reasons])

    def _prepared_target(self) -> Element:
        if (target := self._target) is None:
            target = self._element.makeelement(xliff.tag_like(self._element, "target"))
            before = xliff.children(self._element, "source", "seg-source")[-1]
            xml_file.insert_after(before, target)
        if self._is_fresh and self._parted is not None:
            target.text, target[:] = self._parted.text, map(copy.deepcopy, self._parted)
        if space := self._source.get(XML_SPACE):
            target.set(XML_SPACE, space)
        if self._source.get(XML_LANG) and not target.get(XML_LANG):
            target.set(XML_LANG, xliff.target_language(self._unit) or self._request.target)
        return target

    def _set_notes(self, texts: list[str]) -> None:
        for note in filter(xliff.is_our_note, xliff.notes_of(self._unit)):
            if (note.text or "").startswith(self._note_start) and note.text not in texts:
                xliff.remove_note(note)
        xliff.add_notes(self._unit, [xliff.our_note(self._unit, text) for text in texts])


def _sentences(element: Element | None) -> list[Element]:
    """The outermost marks of segments."""
    return [
        sentence
        for child in (() if element is None else element)
        if local_name(child)
        for sentence in ([child] if child.get("mtype") == "seg" else _sentences(child))
    ]


def _plural_numbers(unit: Element, language: str) -> Numbers:
    """Xcode exports a unit for each of the target's forms, with the source's nearest text."""
    found = _XCODE_PLURAL.search(unit.get("id", ""))
    return plural_categories(language).get(found[1], ()) if found else ()


def _tell_copies_apart(target: Element, unit: Element) -> None:
    """A new branch of an ICU message repeats codes, but version 2 wants each id once."""
    if local_name(unit) != "unit":
        return
    counts: dict[str, int] = {}
    for code in target.iterdescendants("{*}ph", "{*}pc"):
        name = code.get("id", "")
        counts[name] = counts.get(name, 0) + 1
        if counts[name] > 1:
            code.set("id", f"{name}-copy{counts[name] - 1}")
            if not any(str(each).startswith("dataRef") for each in code.attrib):
                code.set("copyOf", name)


_CLOSED_STATES = ("final", "signed-off", "reviewed")


def extract(data: bytes, request: FileRequest) -> Extraction:
    file, warnings = _read(data, request), list[FileWarning]()
    for scope in _language_scopes(file.root):
        warnings += _set_language(scope, request.target)
    if request.earlier_output is not None:
        with reading_earlier_output():  # which we wrote in UTF-8, if the input declares nothing
            is_input = request.earlier_output == data
            earlier = _read(
                request.earlier_output, request if is_input else replace(request, encoding=None)
            )
        warnings += _keep_earlier(file, earlier, request)
    segments, kept = list[_Segment](), 0
    for place, unit, element in _sources(file.root):
        if _is_closed(element):
            kept += 1
        elif reason := _obstacle(element):
            warnings.append(skipped(place, reason))
        elif (segment := _Segment(place, unit, element, request)).units:
            segments.append(segment)
            warnings += _skipped_subflows(place, element)
        else:
            kept += 1

    def merge() -> bytes:
        for segment in segments:
            segment.write()
        return file.to_bytes()

    scopes = _language_scopes(file.root)
    sources = {
        known_language(each.get("source-language") or each.get("srcLang")) for each in scopes
    }
    return Extraction(
        units=[unit for segment in segments for unit in segment.units],
        merge=merge,
        skipped=warnings,
        kept=kept,
        source=sources.pop() if len(sources) == 1 else None,
    )


def _read(data: bytes, request: FileRequest) -> XmlFile:
    file = XmlFile(data, request)
    if (name := local_name(file.root)) != "xliff":
        raise InvalidFile(
            f"its root is {brief(name)}, so it is not XLIFF; translate other XML with --format text"
            " or --format html"
        )
    if not xliff.children(file.root, "file"):
        raise InvalidFile("it is not whole: XLIFF has at least one <file>")
    return file


def _is_version_2(root: Element) -> bool:
    return root.get("version", "").startswith("2") or ":document:2" in str(root.tag)


def _language_scopes(root: Element) -> list[Element]:
    """The elements that state languages."""
    return [root] if _is_version_2(root) else xliff.children(root, "file")


def _language_attribute(scope: Element) -> str:
    return "trgLang" if local_name(scope) == "xliff" else "target-language"


def _translations(scope: Element) -> list[Element]:
    targets = (target for unit in xliff.units_in(scope) for target in xliff.targets_of(unit))
    return [target for target in targets if not xliff.is_blank(target)]


def _stated_language(scope: Element) -> str | None:
    of_targets = (target.get(XML_LANG) for target in _translations(scope))
    return next(filter(known_language, (scope.get(_language_attribute(scope)), *of_targets)), None)


def _set_language(scope: Element, target: str) -> Iterator[FileWarning]:
    stated, is_translated = _stated_language(scope), bool(_translations(scope))
    if is_other_language(stated, target):
        yield from [other_language_left_out(stated)] * is_translated
        xliff_history.drop_translations(scope)
        stated = None
    elif is_translated and stated is None:
        yield language_assumed(target)
    scope.set(_language_attribute(scope), stated or target)


def _keep_earlier(file: XmlFile, earlier: XmlFile, request: FileRequest) -> Iterator[FileWarning]:
    if _is_version_2(earlier.root) != _is_version_2(file.root):
        raise InvalidFile("the output is in another version of XLIFF; choose another output")
    for scope in _language_scopes(earlier.root):
        check_earlier_language(_stated_language(scope), request.target)
        yield from _set_language(scope, request.target)
    file.keep_comments_of(earlier)
    xliff_history.keep_translations(earlier.root, file.root)


def _sources(root: Element) -> Iterator[tuple[str, Element, Element]]:
    """The place, the unit and the segment of each source that is for translating."""
    files = xliff.children(root, "file")
    for file in files:
        name = file.get("original") or file.get("id")
        within = f"file {name}, " if len(files) > 1 else ""
        for unit in xliff.units_in(file):
            if _inherited(unit, "translate") == "no":
                continue
            segments = xliff.segments_of(unit)
            for number, segment in enumerate(segments, 1):
                place = f"{within}unit {brief(unit.get('id', ''))}"
                if not xliff.is_blank(xliff.child(segment, "source")):
                    yield place + f", segment {number}" * (len(segments) > 1), unit, segment


def _is_closed(segment: Element) -> bool:
    """A person has settled it, even if its target is empty, as in a group translated as one."""
    target = xliff.child(segment, "target")
    is_merged = target is not None and (
        target.get("equiv-trans") == "no" or _inherited(segment, "merged-trans") == "yes"
    )
    return (
        is_merged or segment.get("approved") == "yes" or xliff.state_of(segment) in _CLOSED_STATES
    )


def _obstacle(segment: Element) -> str | None:
    marks = segment.iterfind("{*}source//{*}sm")
    if xliff.lacks_translation(segment) and any(each.get("translate") == "no" for each in marks):
        return "an <sm> protects a part of it, which only <mrk> can do here"
    return None


def _skipped_subflows(place: str, segment: Element) -> list[FileWarning]:
    texts = (all_text(each).strip() for each in segment.iterfind("{*}source//{*}sub"))
    return [skipped(place, f"{brief(text)}, within a code, was copied") for text in texts if text]
