"""A table's cells: their addresses, and which of them hold text that is free to change."""

import re
from collections.abc import Iterator

from dragoman.documents.opendocument.names import name, names
from dragoman.documents.xml_tree import Element

CELLS = names("table:table-cell table:covered-table-cell")
_ROW_GROUPS = names("table:table-rows table:table-header-rows table:table-row-group")
_STRING = re.compile(r'"((?:[^"]|"")*+)"')
_LOOKS_TEXT_UP = re.compile(r"(?i)(?:[a-z]IFS?|LOOKUP|MATCH|SWITCH|EXACT|GETPIVOTDATA)\(")
_COMPARISON = tuple("=<>")
# Where rules and filters hold strings in quotes, and where pivot tables and filters hold them bare.
_RULES = {
    name("table:content-validation"): name("table:condition"),
    name("calcext:condition"): name("calcext:value"),
    name("style:map"): name("style:condition"),
}
_BARE_VALUES = {
    name("table:data-pilot-field"): name("table:source-field-name"),
    name("table:filter-condition"): name("table:value"),
    name("table:filter-set-item"): name("table:value"),
}


def children_with_addresses(table: Element) -> Iterator[tuple[Element, str | None]]:
    """Each cell with its address, as "B7", and whatever else the table holds with None."""
    row = 1
    for child in _ungrouped(table):
        if child.tag != name("table:table-row"):
            yield child, None
            continue
        column = 1
        for cell in child.iterchildren(*CELLS):
            if len(cell) or cell.get(name("office:string-value")):
                yield cell, f"{_letters(column)}{row}"
            column += _count(cell, "table:number-columns-repeated")
        row += _count(child, "table:number-rows-repeated")


def _ungrouped(parent: Element) -> Iterator[Element]:
    for child in parent:
        yield from _ungrouped(child) if child.tag in _ROW_GROUPS else [child]


def _count(element: Element, attribute: str) -> int:
    value = element.get(name(attribute), "1")
    return int(value) if value.isdecimal() and len(value) < 10 else 1


def _letters(column: int) -> str:
    before, last = divmod(column - 1, 26)
    return (_letters(before) if before else "") + chr(ord("A") + last)


def compared_texts(root: Element) -> set[str]:
    """Texts that formulas and rules look for, in lower case. Their cells must not change."""
    found: set[str] = set()
    for element in root.iter(*CELLS, *_RULES, *_BARE_VALUES):
        tag = str(element.tag)
        if tag in _BARE_VALUES:
            found.add(element.get(_BARE_VALUES[tag], ""))
        elif tag in _RULES:
            found.update(_STRING.findall(element.get(_RULES[tag], "")))
        elif '"' in (formula := element.get(name("table:formula"), "")):
            found.update(_compared_in(formula.partition("=")[2]))
    return {text.replace('""', '"').lstrip("=<>").casefold() for text in found}


def has_text_formulas(root: Element) -> bool:
    """Their saved results may repeat the source text of other cells."""
    formula, value_type = names("table:formula office:value-type")
    return any(cell.get(formula) and cell.get(value_type) == "string" for cell in root.iter(*CELLS))


def _compared_in(formula: str) -> Iterator[str]:
    """Leaves out the strings that a formula only shows, as "Yes" in IF(A1>0;"Yes")."""
    parts = _STRING.split(formula)  # code and strings, by turns
    looks_up = _LOOKS_TEXT_UP.search(formula)
    for before, text, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
        if (
            looks_up
            or before.rstrip().endswith(_COMPARISON)
            or after.lstrip().startswith(_COMPARISON)
        ):
            yield text
