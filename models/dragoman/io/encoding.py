"""The one place where a file's bytes become text."""

import io
import json
import unicodedata
from collections.abc import Callable
from typing import Any

import regex

OnGuess = Callable[[str], object]  # is told the name of an encoding that had to be guessed

_WITH_MARK = ("utf-8-sig", "utf-16", "utf-32")
_BLOCK_BYTES = 1 << 16
_ACCENTED = regex.compile(r"\P{M}\p{M}{1,8}")


def as_text(
    file: "io.BufferedReader[Any]",
    encoding: str | None = None,
    newline: str | None = None,
    on_guess: OnGuess | None = None,
    legacy_encoding: str | None = None,
) -> io.TextIOWrapper:
    """Decodes by the file's byte order mark, or else as `encoding`, or else as UTF-8 if it is that.

    Any other file is in its format's own `legacy_encoding`, or in the one that chardet finds.
    Bytes that do not decode become surrogates, so that the caller's error can name their line.
    """
    if (marked := json.detect_encoding(file.peek(4))) in _WITH_MARK:
        encoding = marked
    elif not encoding and not _is_utf8(sample := _sample(file)):
        encoding = legacy_encoding or _detected(sample)
        if encoding and on_guess:
            on_guess(encoding)
    return io.TextIOWrapper(file, encoding or "utf-8", "surrogateescape", newline)


def open_bytes(data: bytes) -> "io.BufferedReader[Any]":
    return io.BufferedReader(io.BytesIO(data))


def guess_message(encoding: str) -> str:
    return (
        f"it is not UTF-8, and was read as {encoding}; if letters are wrong, name its encoding or"
        " save it as UTF-8"
    )


def _sample(file: "io.BufferedReader[Any]") -> bytes:
    """The head, and the first bytes beyond ASCII. Of a pipe, only what has arrived can be seen."""
    if not file.seekable():
        return file.peek(_BLOCK_BYTES)
    start, head = file.tell(), file.read(_BLOCK_BYTES)
    block = file.read(_BLOCK_BYTES)
    while block and head.isascii() and block.isascii():
        block = file.read(_BLOCK_BYTES)
    sample = head + block + file.read(_BLOCK_BYTES)
    file.seek(start)
    return sample


def _is_utf8(sample: bytes) -> bool:
    """Also if it has a few stray bytes, for which chardet would misread all its other letters."""
    text = sample.decode("utf-8", "ignore")
    stray_bytes = len(sample) - len(text.encode())
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return stray_bytes <= beyond_ascii and "\0" not in text


def _detected(sample: bytes) -> str | None:
    import chardet  # its tables take as long to load as the rest of the command's start

    if b"\0" not in sample:  # lines of ASCII would drown the evidence, unless they declare it
        lines = sample.splitlines(keepends=True)
        sample = b"".join(line for line in lines if not line.isascii() or b"charset" in line)
    return chardet.detect(
        sample,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
    )["encoding"]


def with_composed_accents(text: str) -> str:
    if unicodedata.is_normalized("NFC", text):
        return text
    return _ACCENTED.sub(lambda match: unicodedata.normalize("NFC", match[0]), text)
