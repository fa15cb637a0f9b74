"""Finds the terms and their entries in a table: its delimiter, where it starts, and its rows."""

import contextlib
import itertools
import re
from collections.abc import Iterable, Iterator

from dragoman.errors import InvalidFile, brief
from dragoman.glossaries.header import (
    Columns,
    Header,
    Pair,
    distance,
    named_language,
    tagged_language,
)
from dragoman.io.delimited import Row, cell_text, read_rows

Entry = tuple[int, str, str]  # its line, the term, and what to write for it

_DELIMITERS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_STATED_DELIMITER = re.compile(r'\s*"?sep=([^\w\n"])"?[\t,; ]*\n', re.IGNORECASE)
_TOP_ROWS = 25  # among which the header is looked for
_SAMPLE_CHARACTERS = 100_000
_ADD_A_HEADER = "put a header, such as source,target,notes, above the entries"


def table_entries(text: str, pair: Pair, expects_tabs: bool) -> Iterator[Entry]:
    if stated := _STATED_DELIMITER.match(text):
        rows = read_rows(text[stated.end() :], stated[1], 1 + stated[0].count("\n"))
    else:
        rows = read_rows(text, _delimiter(text[:_SAMPLE_CHARACTERS], pair, expects_tabs))
    rows = (row for row in rows if not _is_comment(row))
    top = list(itertools.islice(rows, _TOP_ROWS))
    if header := _header(top, pair):
        _check_above(header.row, top)
        below = top[top.index(header.row) + 1 :]
        # A header may have two rows, as "Source, Target" above "English, German".
        second = _header(below, pair)
        if second and second.row is below[0] and second.is_certain:
            header, below = second if second.names_languages else header, below[1:]
        return _entries(_under(header.row, itertools.chain(below, rows)), header.columns(), pair)
    top = _without_title(top)
    left = min((row.filled[0] for row in top), default=0)
    right = min((at for row in top for at in row.filled if at > left), default=left + 1)
    columns = Columns(left, right, right + 1, right + 2)
    return _entries(_unheaded(itertools.chain(top, rows), columns), columns, pair)


def _delimiter(sample: str, pair: Pair, expects_tabs: bool) -> str:
    """The one that shows a header, or else parts the most rows into a term and an entry."""
    ranks, first_rows = {}, {}
    for delimiter in filter(sample.__contains__, _DELIMITERS):
        rows: list[Row] = []
        with contextlib.suppress(InvalidFile):  # quotes make sense only with the right one
            rows.extend(read_rows(sample, delimiter))
        if not (parted := [row for row in rows if len(row.filled) > 1]):
            continue
        header = _header(rows[:_TOP_ROWS], pair)
        pairs = sum(len(row.filled) == 2 or _names_its_pair(row) for row in parted)
        is_expected = expects_tabs and delimiter == "\t"
        ranks[delimiter] = (header is not None, is_expected, len(parted), pairs)
        first_rows[delimiter] = parted[0]
    best = [delimiter for delimiter, rank in ranks.items() if rank == max(ranks.values())]
    if len(best) > 1:
        raise InvalidFile(
            f"line {first_rows[best[0]].line} could be split at {_DELIMITERS[best[0]]} or at"
            f" {_DELIMITERS[best[1]]}; add a header, or a first line such as sep={best[1]}"
        )
    return next(itertools.chain(best, filter(sample.__contains__, _DELIMITERS), ","))


def _is_comment(row: Row) -> bool:
    """With a delimiter after it, "# of items" may be a term that lacks its entry."""
    return len(row.cells) == 1 and row.cells[0].startswith("# ")


def _names_its_pair(row: Row) -> bool:
    """As in DeepL's CSV: a term, its entry, and the tags of their languages."""
    tags = row.filled[2:4]
    return len(tags) == 2 and all(tagged_language(row.cells[at]) for at in tags)


def _header(top: list[Row], pair: Pair) -> Header | None:
    parted = [row for row in top if len(row.filled) > 1]
    for index, row in enumerate(parted):
        header = Header(row, pair)
        is_at_the_top = not index or (row.follows_blank and len(row.filled) > 2)
        if header.is_certain or (is_at_the_top and header.is_likely):
            return None if header.is_an_entry_with_tags(parted[index + 1 :]) else header
    return None


def _check_above(header: Row, top: list[Row]) -> None:
    """Titles may stand there. So may entries, where a sheet was sorted along with its header."""
    above = top[: top.index(header)]
    if _is_set_apart(top, len(above)):
        return
    for row in above:
        if len(row.filled) > 1 and not row.cells[row.filled[0]].endswith(":"):
            raise InvalidFile(
                f"line {row.line} reads as an entry, but the header is below it, on line"
                f" {header.line}; move the header to the top, or leave a blank line above it"
            )


def _is_set_apart(top: list[Row], index: int) -> bool:
    """A blank line above a row means nothing where every row has one."""
    below = top[index + 1 :]
    return top[index].follows_blank and not (below and all(row.follows_blank for row in below))


def _without_title(top: list[Row]) -> list[Row]:
    """With no header, only a blank line tells a title from a term that lacks its entry."""
    first = next((at for at, row in enumerate(top) if len(row.filled) > 1), 0)
    if not first or _is_set_apart(top, first):
        return top[first:]
    raise InvalidFile(
        f"line {top[0].line}: {brief(top[0].cells[top[0].filled[0]])} stands alone. If it is a"
        f" term, give it an entry; if it is a title, delete it, or {_ADD_A_HEADER}"
    )


def _under(header: Row, rows: Iterable[Row]) -> Iterator[Row]:
    width = len(header.cells)
    for row in rows:
        if any(row.cells[width:]):
            raise InvalidFile(
                f"line {row.line} has more cells than the header on line {header.line}; put quotes"
                " round a term that holds the delimiter, or give the last column a title"
            )
        if row.cells[:width] != header.cells:  # which is repeated where files were joined
            yield row


def _unheaded(rows: Iterable[Row], columns: Columns) -> Iterator[Row]:
    """A third cell could be a note, another language, or the rest of a term with a comma in it."""
    for row in rows:
        has_more = any(row.cells[: columns.term] + row.cells[columns.term + 1 : columns.entry])
        if not has_more and any(rest := row.cells[columns.entry + 1 :]):
            has_more = len(rest) < 2 or not all(map(tagged_language, rest[:2]))
        if has_more:
            raise InvalidFile(
                f"line {row.line} has cells besides a term and its entry, and no header says"
                f" which is which; put quotes round a term that holds the delimiter, or"
                f" {_ADD_A_HEADER}"
            )
        yield row


def _entries(rows: Iterable[Row], columns: Columns, pair: Pair) -> Iterator[Entry]:
    own_pairs = _OwnPairs(pair)
    for row in rows:
        term, entry = row.cell(columns.term), row.cell(columns.entry)
        if not term and not entry:  # it holds only a note, or other languages
            continue
        if not own_pairs.fits(row.line, row.cell(columns.source), row.cell(columns.target)):
            continue
        yield row.line, cell_text(term, row.line), cell_text(entry, row.line)
    own_pairs.check_some_fit()


class _OwnPairs:
    """Picks among rows that name their own languages. A row that names none fits any pair."""

    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        self._verdicts: dict[tuple[str, str], bool] = {}
        self._first_fit: tuple[int, Pair] | None = None

    def fits(self, line: int, source: str, target: str) -> bool:
        if (source, target) not in self._verdicts:
            self._verdicts[source, target] = not (source or target) or self._judge(
                line, source, target
            )
        return self._verdicts[source, target]

    def _judge(self, line: int, source: str, target: str) -> bool:
        own = Pair(named_language(source), named_language(target))
        for name, wanted, language in zip((source, target), self._pair, own, strict=True):
            if name and language is None:
                raise InvalidFile(f"line {line}: {brief(name)} is not a language")
            if wanted and language and distance(wanted, language) is None:
                return False
        first_line, first = self._first_fit = self._first_fit or (line, own)
        if any(a != b and not wanted for wanted, a, b in zip(self._pair, first, own, strict=True)):
            raise InvalidFile(
                f"line {first_line} is {first} and line {line} is {own}; name the source and the"
                " target to choose one pair"
            )
        return True

    def check_some_fit(self) -> None:
        if self._verdicts and not any(self._verdicts.values()):
            source, target = next(iter(self._verdicts))
            raise InvalidFile(
                f"no line is {self._pair}; the first is from {brief(source)} to {brief(target)}"
            )
