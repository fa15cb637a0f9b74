"""Splits CSV and TSV into rows of cells, and writes CSV that a spreadsheet keeps as text.

The `csv` module is not used for reading. Its strict mode refuses a space after a closing quote,
and its lenient mode drops the quotes of a cell such as `"Save" button` without a word.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dragoman.errors import InvalidFile, brief

# White space, and the marks of no width that come along when text is pasted or files are joined.
_PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\u200b\u2060\ufeff"
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|NAME\?|(?:REF|VALUE|DIV/0|NUM|NULL|SPILL|ERROR)!)$")
# Apostrophes that are part of the text count too, so that guarding can be undone.
_NEEDS_GUARD = re.compile(rf"'*(?:[=+\-@＝＋－＠]|{_SPREADSHEET_ERROR.pattern})")
_TEXT_FORMULA = re.compile(r'="([^"]*)"')


class Row(NamedTuple):
    line: int  # where it starts
    cells: list[str]  # trimmed, and never all empty
    follows_blank: bool = False

    @property
    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell]

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


def trimmed(cell: str) -> str:
    return cell.strip(_PADDING)


def read_rows(text: str, delimiter: str, line: int = 1) -> Iterator[Row]:
    """The rows that hold something. Lines end in LF, and `line` is the number of the first."""
    mark = re.escape(delimiter)
    space = rf"(?:(?!{mark})[^\S\n]|\ufeff)*+"
    blank_lines = re.compile(rf"[\s{mark}]*\n")
    one_cell = re.compile(rf'{space}"((?:[^"]++|"")*+)"{space}(?![^{mark}\n])|[^{mark}\n]*')
    start, follows_blank = 0, False
    while start < len(text):
        if blank := blank_lines.match(text, start):
            start, line, follows_blank = blank.end(), line + blank[0].count("\n"), True
        if (end := text.find("\n", start)) < 0:
            end = len(text)
        if '"' in (plain := text[start:end]):
            cells, end = _quoted_row(text, start, one_cell, line)
        else:
            cells = plain.split(delimiter)
        if any(cells := [cell.strip(_PADDING) for cell in cells]):
            yield Row(line, cells, follows_blank)
        follows_blank = not any(cells)
        start, line = end + 1, line + text.count("\n", start, end) + 1


def _quoted_row(
    text: str, start: int, one_cell: re.Pattern[str], line: int
) -> tuple[list[str], int]:
    """The cells of the row at `start`, and where it ends."""
    cells = []
    while found := one_cell.match(text, start):
        if found[1] is not None:
            cells.append(found[1].replace('""', '"'))
        elif trimmed(found[0]).startswith('"') and found[0].count('"') % 2:
            raise InvalidFile(
                f"line {line}: the quote that opens {brief(trimmed(found[0]))} is not closed at"
                ' the end of its cell; inside quotes, write a quote as ""'
            )
        else:
            cells.append(found[0])
        start = found.end() + 1
        if text[found.end() : start] in ("\n", ""):
            break
    return cells, start - 1


def cell_text(cell: str, line: int) -> str:
    """Without what kept a spreadsheet from taking it for a formula."""
    if not cell.startswith(("'", "=", "#")):
        return cell
    if _SPREADSHEET_ERROR.match(cell):
        raise InvalidFile(
            f"line {line}: {cell} is a spreadsheet's error in place of a term; type the term again"
            " with an apostrophe before it"
        )
    if formula := _TEXT_FORMULA.fullmatch(cell):
        return trimmed(formula[1])
    return cell.removeprefix("'") if _NEEDS_GUARD.match(cell) else cell


def as_csv(rows: Iterable[Sequence[str]]) -> str:
    """An apostrophe goes before what would be a formula. Every cell is quoted, since a
    spreadsheet may also split at semicolons and tabs."""
    file = io.StringIO()
    csv.writer(file, quoting=csv.QUOTE_ALL).writerows(
        [f"'{trimmed(cell)}" if _NEEDS_GUARD.match(trimmed(cell)) else cell for cell in row]
        for row in rows
    )
    return file.getvalue()
