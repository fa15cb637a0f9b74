"""Reads a glossary from JSON, CSV or TSV, and checks each of its entries."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from dragoman.errors import InvalidFile, InvalidUnicode, TooLarge, brief
from dragoman.glossaries.header import Pair
from dragoman.glossaries.table import Entry, table_entries
from dragoman.io.delimited import trimmed
from dragoman.io.encoding import OnGuess, as_text, open_bytes, with_composed_accents
from dragoman.io.json_size import has_more_json_values
from dragoman.options import LONGEST_TERM

_TABLES = (".csv", ".tsv", ".tab", ".txt", "")
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(r'\s*\{\s*["}]')
_SPARE_JSON_VALUES = 1000  # for what lies beside the entries, such as a name and languages
_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")
_JSON_SHAPE = 'it must be a JSON object of terms and their entries, such as {"cart": "Korb"}'


def read_glossary(
    data: bytes,
    name: str,
    *,
    source: str | None = None,
    target: str | None = None,
    encoding: str | None = None,
    most_entries: int | None = None,
    on_guess: OnGuess | None = None,
) -> dict[str, str]:
    """`name`'s extension tells the format, and `source` and `target` choose among languages."""
    try:
        if data.startswith(_WORKBOOK_STARTS):
            raise InvalidFile("it is a workbook or an archive; save the sheet as CSV UTF-8")
        text, extension = _decoded(data, encoding, on_guess), PurePath(name).suffix.lower()
        if extension == ".json" or _JSON_START.match(text):
            if most_entries is not None:
                check_json_size(text, most_entries)
            return _collected(_json_entries(text), "entry", most_entries)
        if extension not in _TABLES:
            raise InvalidFile("its name must end in .csv, .tsv, .txt or .json")
        entries = table_entries(text, Pair.named(source, target), expects_tabs=extension != ".csv")
        if not (glossary := _collected(entries, "line", most_entries)):
            raise InvalidFile("it holds no entries")
        return glossary
    except (InvalidFile, InvalidUnicode, TooLarge) as error:
        raise type(error)(f"the glossary {brief(name)}: {error}", error.field) from None


def check_json_size(content: bytes | str, most_entries: int) -> None:
    if has_more_json_values(content, most_entries + _SPARE_JSON_VALUES):
        raise TooLarge(f"a glossary may hold at most {most_entries} entries; got more", "entries")


def _decoded(data: bytes, encoding: str | None, on_guess: OnGuess | None) -> str:
    """With LF line ends, and without the mark that DOS programs end a file with."""
    try:
        file = as_text(open_bytes(data), encoding, on_guess=on_guess)
        text = file.read()
    except UnicodeError as error:
        raise InvalidUnicode(f"it is damaged or cut short: {error}") from None
    except (LookupError, ValueError):
        raise InvalidFile(f"{brief(encoding)} is not a known encoding", "encoding") from None
    if fault := _NOT_TEXT.search(text):
        line = text.count("\n", 0, fault.start()) + 1
        raise InvalidUnicode(
            f"line {line} is not text in {file.encoding}; correct that line, or name the encoding"
        )
    return text.removesuffix("\x1a")


def _json_entries(text: str) -> Iterator[Entry]:
    """Also takes the service's own reply, which has them under `entries`."""
    try:
        # An object is read as a tuple of its members, so that a repeated term is seen.
        members = json.loads(text, object_pairs_hook=tuple)
    except json.JSONDecodeError as error:
        raise InvalidFile(
            f"line {error.lineno}, column {error.colno} is not valid JSON: {error.msg}"
        ) from None
    except (ValueError, RecursionError):  # an enormous number, or nesting too deep
        raise InvalidFile(_JSON_SHAPE) from None
    if not isinstance(members, tuple):
        raise InvalidFile(_JSON_SHAPE)
    nested = (value for key, value in members if key == "entries" and isinstance(value, tuple))
    for number, (term, entry) in enumerate(next(nested, members), 1):
        if not isinstance(entry, str):
            kind = "an object" if isinstance(entry, tuple) else brief(entry)
            raise InvalidFile(f"entry {number}: {brief(term)} must map to one string; got {kind}")
        if _NOT_TEXT.search(term + entry):
            raise InvalidUnicode(f"entry {number}: {brief(term)} holds a NUL or a lone surrogate")
        yield number, trimmed(term), trimmed(entry)


def _collected(entries: Iterable[Entry], unit: str, most_entries: int | None) -> dict[str, str]:
    """`unit` is what the entries' numbers count."""
    glossary, first_seen = dict[str, str](), dict[str, int]()
    for number, raw_term, raw_entry in entries:
        term, entry = with_composed_accents(raw_term), with_composed_accents(raw_entry)
        if fault := _fault(term, entry):
            raise InvalidFile(f"{unit} {number}: {fault}")
        first = first_seen.setdefault(term, number)
        if glossary.setdefault(term, entry) != entry:
            raise InvalidFile(
                f"{unit} {number} gives {brief(term)} the entry {brief(entry)}, but {unit} {first}"
                f" gives it {brief(glossary[term])}; keep one of them"
            )
        if most_entries is not None and len(glossary) > most_entries:
            raise TooLarge(
                f"it may hold at most {most_entries} entries, and {unit} {number} is one more"
            )
    return glossary


def _fault(term: str, entry: str) -> str | None:
    if not entry:
        return f"{brief(term)} has no entry; give it one, or delete it"
    if not term:
        return f"the entry {brief(entry)} has no term; give it one, or delete it"
    for text in (term, entry):
        if len(text) > LONGEST_TERM:
            return f"{brief(text)} has {len(text)} characters; the limit is {LONGEST_TERM}"
        if not text.isprintable() and text.splitlines() != [text]:
            return f"{brief(text)} holds a line break, and a term must be one line"
    return None
