"""Plain text, HTML and Markdown files. The text pipeline reads these formats itself."""

import bisect
import io
import re
from collections.abc import Iterator
from functools import cached_property

from dragoman.documents.unit import Extraction, Unit
from dragoman.io.lines import InputText, joined, read_lines
from dragoman.options import Format, Options

PLAIN_FORMATS: dict[str, Format] = {
    **dict.fromkeys((".txt", ".text"), "text"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
}


class LinesUnit(Unit):
    def __init__(self, lines: InputText) -> None:
        super().__init__(f"line {lines.line}", lines.text)
        self.lines = lines

    @cached_property
    def _line_ends(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self.text)]

    def place_at(self, position: int) -> str:
        return f"line {self.lines.line + bisect.bisect_left(self._line_ends, position)}"


def read_texts(
    file: io.BufferedReader, name: str, encoding: str | None, options: Options
) -> Iterator[InputText]:
    """Its lines, its paragraphs or the whole of it, as the options need."""
    lines = read_lines(file, name, encoding)
    if options.has_markup or options.target_prefix:
        return joined(lines, paragraphs=False)
    if options.format == "text" and options.split_sentences == "nonewlines":
        return joined(lines, paragraphs=True)
    return lines


def extract_plain(data: bytes, encoding: str | None, options: Options) -> Extraction:
    file: io.BufferedReader = io.BufferedReader(io.BytesIO(data))
    units = [LinesUnit(lines) for lines in read_texts(file, "it", encoding, options)]

    def merge() -> bytes:
        return "".join(
            (unit.translation or unit.text) + unit.lines.ending for unit in units
        ).encode()

    return Extraction(units=list(units), merge=merge)
