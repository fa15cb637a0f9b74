"""Tells a glossary's header from an entry, and picks the columns of a language pair."""

from typing import NamedTuple, Self

from langcodes import Language

from dragoman.errors import InvalidFile, brief
from dragoman.glossaries.column_titles import (
    Role,
    Title,
    distance,
    named_language,
    read_title,
    tagged_language,
)
from dragoman.io.delimited import Row

# Each of these words is too common to mean anything without its partner.
_TITLE_PAIRS = {
    ("from", "to"),
    ("key", "value"),
    ("term", "definition"),
    ("von", "nach"),
    ("column1", "column2"),
    ("column 1", "column 2"),
    ("spalte1", "spalte2"),
}
_MOST_TITLES = 500


class Pair(NamedTuple):
    """The languages that the caller asked for. None stands for any."""

    source: Language | None
    target: Language | None

    @classmethod
    def named(cls, source: str | None, target: str | None) -> Self:
        return cls(
            None if (source or "").lower() == "auto" else named_language((source or "").strip()),
            named_language((target or "").strip()),
        )

    def has(self, language: Language) -> bool:
        return any(own and own.language == language.language for own in self)

    def __str__(self) -> str:
        return " ".join(
            f"{word} {own}" for word, own in zip(("from", "to"), self, strict=True) if own
        )


class Columns(NamedTuple):
    term: int
    entry: int
    # Where each row names its own languages.
    source: int | None = None
    target: int | None = None


class Header:
    """A row, read as if it were the header."""

    def __init__(self, row: Row, pair: Pair) -> None:
        self.row, self._pair = row, pair
        self._titles = {at: read_title(row.cells[at]) for at in row.filled[:_MOST_TITLES]}
        words = tuple(row.cells[at].casefold() for at in self._titles)
        if words in _TITLE_PAIRS:
            self._titles = dict(zip(self._titles, (Title("term"), Title("entry")), strict=True))
        # Most words of three letters are some language's code, so such a one must be asked for.
        self._languages = {
            at: title.language
            for at, title in self._titles.items()
            if title.language
            and (
                pair.has(title.language)
                or (len(title.language.language or "") == 2 and len(row.cells[at]) != 3)
            )
        }
        if len(self._languages) > 2:
            for at in self._with_role("other"):  # "ID" or "No" before the languages
                if at == row.filled[0] and at in self._languages and not self._is_asked(at):
                    del self._languages[at]

    @property
    def is_certain(self) -> bool:
        """No entry reads so. One title alone is not enough: "source, Quelle" is an entry."""
        sides = [
            self._with_role("term", "term_language"),
            self._with_role("entry", "entry_language"),
        ]
        asked = {language for at, language in self._languages.items() if self._is_asked(at)}
        if all(sides) or len(asked) > 1:
            return True
        untitled = [at for at in self._languages if self._titles[at].role is None]
        return any(sides) and any(map(self._is_asked, untitled))

    @property
    def is_likely(self) -> bool:
        """Enough for a first row. "English, Englisch" names one language, and is an entry."""
        if self.is_certain or len(set(self._languages.values())) > 1:
            return True
        has_a_side = self._with_role("term", "entry")
        return bool(has_a_side) and any(
            self._titles[at].role is None and len(self.row.cells[at]) > 3 for at in self._languages
        )

    @property
    def names_languages(self) -> bool:
        return bool(self._languages)

    def is_an_entry_with_tags(self, below: list[Row]) -> bool:
        """Words stand under the tags of the header "Key, Area, en, de", and more tags under those
        of the entry "cart, Korb, en, de"."""
        has_sides = self._with_role("term") and self._with_role("entry")
        if has_sides or Title() not in self._titles.values():
            return False
        columns = [
            [row.cells[at] for row in below if row.cell(at)]
            for at in self._languages
            if tagged_language(self.row.cells[at])
        ]
        has_tags = (
            2 * sum(len(cell) != 3 and bool(tagged_language(cell)) for cell in cells) > len(cells)
            for cells in columns
        )
        return len(columns) > 1 and (any(has_tags) or not any(columns))

    def columns(self) -> Columns:
        term, entry = (
            self._column("term", self._pair.source),
            self._column("entry", self._pair.target),
        )
        if term is None or entry is None or term == entry:
            term, entry = self._by_elimination(term, entry)
        source, target = (
            next((at for at in self._with_role(role) if at not in (term, entry)), None)
            for role in ("term_language", "entry_language")
        )
        return Columns(term, entry, source, target)

    def _column(self, role: Role, wanted: Language | None) -> int | None:
        """A language outranks a role, so that a sheet serves both of its directions."""
        if wanted:
            distances = {at: distance(wanted, own) for at, own in self._languages.items()}
            if fitting := {at: far for at, far in distances.items() if far is not None}:
                nearest = [at for at, far in fitting.items() if far == min(fitting.values())]
                with_role = [at for at in nearest if self._titles[at].role == role]
                return self._only(with_role or nearest, str(wanted))
        # With only one side asked for, a column in that language cannot be the other side.
        found = [
            at
            for at in self._with_role(role)
            if at not in self._languages or not (wanted or self._is_asked(at))
        ]
        plain = [at for at in found if not self._titles[at].is_vague]
        if not (found := plain or found) and self._with_role("term_language"):
            found = self._with_role("term_language" if role == "term" else "entry_language")
        return self._only(found, f"the {role}") if found else None

    def _by_elimination(self, term: int | None, entry: int | None) -> tuple[int, int]:
        """Languages that were not asked for by name fill the open sides, from left to right."""
        spare = [at for at in self._languages if at not in (term, entry)]
        open_sides = [own for at, own in zip((term, entry), self._pair, strict=True) if at is None]
        if any(open_sides) or not open_sides or len(spare) < len(open_sides):
            raise InvalidFile(
                f"line {self.row.line} reads as a header, {self._listed(list(self._titles))}, which"
                f" has no columns for a glossary {self._pair or 'with two sides'}. Check the"
                " languages; or, if that line is an entry, put the line source,target above it"
            )
        if len(spare) > len(open_sides):
            raise InvalidFile(
                f"line {self.row.line} has the languages {self._listed(list(self._languages))};"
                " name the source and the target to choose two"
            )
        return spare[0] if term is None else term, spare[-1] if entry is None else entry

    def _only(self, columns: list[int], meaning: str) -> int:
        if len(columns) > 1:
            raise InvalidFile(
                f"line {self.row.line}: each of the columns {self._listed(columns)} could be"
                f" {meaning}; name the language exactly, or keep only one of them"
            )
        return columns[0]

    def _is_asked(self, column: int) -> bool:
        return self._pair.has(self._languages[column])

    def _with_role(self, *roles: Role) -> list[int]:
        return [at for at, title in self._titles.items() if title.role in roles]

    def _listed(self, columns: list[int]) -> str:
        shown = ", ".join(brief(self.row.cells[at]) for at in columns[:8])
        return shown + ", ..." * (len(columns) > 8)
