"""A text file's content, with what it takes to write it back as it was saved."""

import io
import re
from dataclasses import dataclass
from typing import Self

from dragoman.errors import InvalidFile, brief
from dragoman.io.encoding import as_text

_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")
_LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True)
class TextFile:
    text: str  # with its own line ends, and without a byte order mark
    encoding: str  # which writes the mark again, if there was one

    @classmethod
    def decode(cls, data: bytes, encoding: str | None = None) -> Self:
        """By its byte order mark, or else as `encoding`, or else as UTF-8."""
        try:
            file = as_text(io.BufferedReader(io.BytesIO(data)), encoding, newline="")
            text = file.read()
        except LookupError:
            raise InvalidFile(f"{brief(encoding)} is not a known encoding") from None
        except UnicodeError as error:
            raise InvalidFile(f"it is damaged or cut short: {error}") from None
        if fault := _NOT_TEXT.search(text):
            line = len(_LINE_END.findall(text, 0, fault.start())) + 1
            raise InvalidFile(
                f"line {line} is not text in {file.encoding}; save the file as UTF-8, or name its"
                " encoding with --encoding"
            )
        return cls(text, file.encoding)

    @property
    def line_end(self) -> str:
        """The first that it has, for lines that are added."""
        return found[0] if (found := _LINE_END.search(self.text)) else "\n"

    def can_hold(self, text: str) -> bool:
        try:
            text.encode(self.encoding)
        except UnicodeError:
            return False
        return True

    def encode(self, text: str) -> bytes:
        """In the file's own encoding, or in UTF-8 if that cannot hold the text."""
        return text.encode(self.encoding if self.can_hold(text) else "utf-8")
