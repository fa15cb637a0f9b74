"""What an XLIFF file takes over from its earlier output, and what it drops of another language."""

import copy
from collections import Counter
from collections.abc import Hashable

from dragoman.documents.locales import xliff_structure as xliff
from dragoman.documents.locales.xml_file import carry_over, remove
from dragoman.documents.xml_tree import Element, all_text, local_name

_HOLD_NOTES = (*xliff.CONTAINERS, "header", "notes")
_STATES = ("approved", "state", "subState")


def drop_translations(container: Element) -> None:
    for unit in xliff.units_in(container):
        for segment in xliff.segments_of(unit, "ignorable"):
            for each in xliff.children(segment, "target", "alt-trans"):
                remove(each)
            for name in _STATES:
                segment.attrib.pop(name, "")
        for matches in unit.findall("{*}matches"):
            remove(matches)
        for note in filter(xliff.is_our_note, xliff.notes_of(unit)):
            xliff.remove_note(note)


def keep_translations(old_root: Element, new_root: Element) -> None:
    """The new file gets the old one's translations, and all else that only the old one has."""
    olds, news = _units_by_key(old_root), _units_by_key(new_root)
    _carry_over(old_root, new_root)
    originals, ids = set(news.values()), {key for key, _ in news}
    for (key, _), unit in _units_by_key(new_root).items():
        if unit not in originals and key in ids:  # it has only moved to another group
            remove(unit)
    for key in olds.keys() & news.keys():
        _keep_unit(olds[key], news[key])


def _carry_over(old: Element, new: Element) -> None:
    for old_child, new_child in carry_over(old, new, _key_of):
        if local_name(new_child) in _HOLD_NOTES:
            _carry_over(old_child, new_child)


def _key_of(element: Element) -> Hashable:
    if local_name(element) == "note":
        return "note", all_text(element)
    return local_name(element), element.get("id") or element.get("original")


def _units_by_key(root: Element) -> dict[tuple[Hashable, int], Element]:
    units, counts = dict[tuple[Hashable, int], Element](), Counter[Hashable]()
    for file in xliff.children(root, "file"):
        for unit in xliff.units_in(file):
            counts[key := (_key_of(file), unit.get("id"))] += 1
            units[key, counts[key]] = unit
    return units


def _keep_unit(old: Element, new: Element) -> None:
    """A translation of another source, or one that gives way to the input's, stays as a note."""
    is_same = xliff.wording(_sources(old)) == xliff.wording(_sources(new))
    if is_same and _standing(old) >= _standing(new):
        kept = copy.deepcopy(old)
        xliff.add_notes(kept, list(map(copy.deepcopy, xliff.notes_of(new))))
        new.attrib.update(old.attrib)
        new.text, new[:] = kept.text, list(kept)
        return
    notes = [copy.deepcopy(note) for note in xliff.notes_of(old)]
    text = " ".join(map(all_text, xliff.targets_of(old))).strip()
    if text and xliff.wording(xliff.targets_of(old)) != xliff.wording(xliff.targets_of(new)):
        source = "".join(map(all_text, _sources(old))).strip()
        notes.append(xliff.our_note(new, f'Replaces "{text}", which translated "{source}"'))
    xliff.add_notes(new, notes)


def _sources(unit: Element) -> list[Element]:
    segments = xliff.segments_of(unit, "ignorable")
    return [source for segment in segments for source in xliff.children(segment, "source")]


def _standing(unit: Element) -> int:
    """0 without a translation, 1 with only a machine's, and 2 with a person's."""
    translated = (each for each in xliff.segments_of(unit) if not xliff.lacks_translation(each))
    return max((1 if xliff.awaits_review(each) else 2 for each in translated), default=0)
