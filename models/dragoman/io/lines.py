"""Reads a plain file as texts to translate, in bounded memory."""

import io
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

from dragoman.errors import InvalidField, InvalidUnicode
from dragoman.io.encoding import as_text

_ACCENTED = regex.compile(r"\P{M}\p{M}{1,8}")
_SENTENCE_END = regex.compile(r"(?r)[.!?]\s+(?=\p{Lu})|[。！？]")
BATCH_CHARACTERS = 60_000
BATCH_TEXTS = 1000


class InputText(NamedTuple):
    line: int  # where it starts
    text: str
    ending: str  # the line break after it, if there is one


def read_lines(file: io.BufferedReader, name: str, encoding: str | None) -> Iterator[InputText]:
    """With LF endings and composed accents. A very long line comes in parts."""
    try:
        reader = as_text(file, encoding)
    except LookupError:
        raise InvalidField(f"--encoding: there is no encoding {encoding!r}") from None
    number, rest, encoding = 1, "", reader.encoding
    try:
        while line := rest + (more := reader.readline(BATCH_CHARACTERS)):
            if bad := regex.search(r"[\0\udc80-\udcff]", line):
                raise _undecodable(name, number, encoding, ord(bad[0]) & 0xFF)
            cut = len(line)
            if len(more) == BATCH_CHARACTERS and not line.endswith("\n"):
                end = _SENTENCE_END.search(line, len(line) // 2)
                cut = end.end() if end else line.rfind(" ", len(line) // 2) + 1 or cut
            line, rest = line[:cut], line[cut:]
            text = with_composed_accents(line)
            yield InputText(number, text.removesuffix("\n"), "\n" * text.endswith("\n"))
            number += text.endswith("\n")
    except UnicodeError as error:
        raise InvalidUnicode(
            f"{name} is not valid {encoding} after line {number}: {error}"
        ) from None


def with_composed_accents(text: str) -> str:
    return _ACCENTED.sub(lambda match: unicodedata.normalize("NFC", match[0]), text)


def _undecodable(name: str, line: int, encoding: str, byte: int) -> InvalidUnicode:
    advice = "cp1252 for Western Windows text" if byte else "utf-16-le, if it is text at all"
    return InvalidUnicode(
        f"{name} is not {encoding} text: line {line} has the byte 0x{byte:02X}."
        f" Name its encoding with --encoding, such as {advice}"
    )


def joined(lines: Iterable[InputText], *, paragraphs: bool) -> Iterator[InputText]:
    """The whole input as one text, or each paragraph as one."""
    parts: list[InputText] = []
    size = 0

    def whole() -> InputText:
        text = "".join(part.text + part.ending for part in parts[:-1]) + parts[-1].text
        return InputText(parts[0].line, text, parts[-1].ending)

    for line in lines:
        parts.append(line)
        size += len(line.text) + 1
        at_a_stop = size > BATCH_CHARACTERS * (1 if line.text.endswith((".", "!", "?")) else 2)
        if paragraphs and (not line.text.strip() or at_a_stop):
            yield whole()
            parts, size = [], 0
    if parts:
        yield whole()
