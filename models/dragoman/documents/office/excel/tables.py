"""Tables, filters, pivot tables and lists of choices, which must repeat the texts of cells."""

import re
from collections.abc import Iterable

from dragoman.documents.office.edits import Edits
from dragoman.documents.office.excel.values import LONGEST_NAME, CellValues
from dragoman.documents.office.names import child, every, has
from dragoman.documents.office.slot import PlainText, Slot, escape, office_length, too_long
from dragoman.documents.xml_tree import Element, local_name

# The attributes that hold a copy of a cell's text, by their element.
_COPIES = {
    "tableColumn": ("name", "totalsRowLabel"),
    "filter": ("val",),
    "customFilter": ("val",),
    "hyperlink": ("display",),
    "cacheField": ("name", "caption"),
    "s": ("v",),
    "pivotField": ("name", "subtotalCaption"),
    "item": ("n",),
    "dataField": ("name",),
    "pivotTableDefinition": (
        "dataCaption",
        "grandTotalCaption",
        "rowHeaderCaption",
        "colHeaderCaption",
    ),
    "slicerCacheDefinition": ("sourceName",),
    "timelineCacheDefinition": ("sourceName",),
    "slicer": ("caption",),
    "timeline": ("caption",),
}
_COPIERS = " ".join(f"*:{name}" for name in _COPIES)


def follow_cells(root: Element, values: CellValues) -> None:
    for element in every(root, _COPIERS):
        for attribute in _COPIES[local_name(element)]:
            if element.get(attribute):
                values.follow(Slot(element, attribute, escaped=True))


def column_names(table: Element) -> list[str]:
    return _read(every(table, "x:tableColumn"), "name")


def read_table(table: Element, place: str, values: CellValues, edits: Edits) -> None:
    if table.get("tableType", "worksheet") != "worksheet":
        values.keep(column_names(table), "it names a column that is filled from outside the file")
    values.keep_distinct(column_names(table))
    follow_cells(table, values)
    for description in every(table, "*:table"):
        for attribute in ("altText", "altTextSummary"):
            slot = Slot(description, attribute, escaped=True)
            longest = LONGEST_NAME if attribute == "altText" else None
            edits.add_slot(f"{place}, a table's alt text", slot, longest)


def read_pivot_cache(cache: Element, pivots: Iterable[Element], values: CellValues) -> None:
    """`pivots` are the pivot tables that show it."""
    fields = list(every(cache, "x:cacheField"))
    names = _read(fields, "name")
    item_lists = [_read(every(field, "x:s"), "v") for field in fields]
    is_outside = not has(cache, "x:worksheetSource x:consolidation")
    has_calculated_items = has(cache, "x:calculatedItem")
    reason = "a pivot table's formula or its outside source goes by this name"
    if is_outside or has_calculated_items:
        values.keep((item for items in item_lists for item in items), reason)
    if is_outside or has_calculated_items or any(field.get("formula") for field in fields):
        values.keep(names, reason)
    captions = [name for pivot in pivots for name in _read(every(pivot, "x:dataField"), "name")]
    for group in [names + captions, *item_lists]:
        values.keep_distinct(group)
    follow_cells(cache, values)


def _read(elements: Iterable[Element], attribute: str) -> list[str]:
    return [Slot(element, attribute, escaped=True).read() for element in elements]


_LIST = re.compile(r'"((?:[^"]|"")*+)"')


def list_formula(rule: Element) -> Element | None:
    """The element that spells out a rule's choices, if it has one."""
    formula = child(rule, "*:formula1") if rule.get("type") == "list" else None
    if formula is not None and len(formula):  # in an extension, it has an element of its own
        formula = formula[0]
    return formula if formula is not None and _LIST.fullmatch(formula.text or "") else None


class Choices:
    def __init__(self, formula: Element, place: str, values: CellValues) -> None:
        self._slot = Slot(formula, escaped=True)
        self._values = values
        listed = self._slot.read()[1:-1].replace('""', '"')
        self._texts = [text.strip() for text in listed.split(",")]
        for text in self._texts:  # each in an element of its own, which is no part of the file
            (choice := formula.makeelement("choice")).text = escape(text)
            values.add(PlainText(place, Slot(choice, escaped=True)))
        values.keep_distinct(self._texts)
        values.check_with(self._check)

    def write(self) -> None:
        if self._translations() != self._texts:
            self._slot.write('"{}"'.format(",".join(self._translations()).replace('"', '""')))

    def _translations(self) -> list[str]:
        return list(map(self._values.translation_of, self._texts))

    def _check(self) -> None:
        for text, translation in zip(self._texts, self._translations(), strict=True):
            if "," in translation or translation.startswith(("=", "+", "-", "@")):
                self._values.reject(text, "its translation cannot be a choice in a cell's list")
        if office_length(",".join(self._translations())) > LONGEST_NAME:
            for text in self._texts:
                self._values.reject(text, too_long(LONGEST_NAME))
