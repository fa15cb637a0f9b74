"""Reads parallel text: two files, one sentence a line, plain or gzipped."""

import gzip
import logging
import re
import zlib
from pathlib import Path

from dragoman.errors import InvalidField, InvalidUnicode
from dragoman.io.encoding import as_text, guess_message, open_bytes

_GZIP = b"\x1f\x8b"
_UNDECODED = re.compile(r"[\udc80-\udcff]")


def read_lines(path: Path) -> list[str]:
    """Only LF ends a line, so that a stray separator in one file cannot shift it."""

    def warn(encoding: str) -> None:
        logging.getLogger(__name__).warning("%s: %s", path, guess_message(encoding))

    try:
        content = path.read_bytes()
        content = gzip.decompress(content) if content.startswith(_GZIP) else content
        text = (file := as_text(open_bytes(content), newline="", on_guess=warn)).read()
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InvalidField(f"{path} cannot be read: {cause}") from None
    except UnicodeDecodeError as error:
        raise InvalidUnicode(f"{path} is not valid {error.encoding}; convert the file") from None
    if undecoded := _UNDECODED.search(text):
        line = text.count("\n", 0, undecoded.start()) + 1
        raise InvalidUnicode(f"{path}, line {line}, is not {file.encoding}; convert the file")
    if not text.strip():
        raise InvalidField(f"{path} is empty")
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")]


def read_parallel(source: Path, target: Path) -> tuple[list[str], list[str]]:
    sources, targets = read_lines(source), read_lines(target)
    if len(sources) != len(targets):
        raise InvalidField(
            f"{source} has {len(sources)} lines and {target} has {len(targets)};"
            " each line of one must translate the same line of the other"
        )
    return sources, targets


def read_split(folder: Path, split: str, source: str, target: str) -> list[tuple[str, str]]:
    """The pairs that have text on both sides."""
    paths = []
    for language in (source, target):
        choices = [folder / f"{split}.{language}{suffix}" for suffix in ("", ".gz")]
        if not (found := next(filter(Path.is_file, choices), None)):
            raise InvalidField(f"neither {choices[0]} nor {choices[1].name} exists")
        paths.append(found)
    pairs = [pair for pair in zip(*read_parallel(*paths), strict=True) if all(map(str.strip, pair))]
    if not pairs:
        raise InvalidField(f"{paths[0]} and {paths[1]} have no line with text on both sides")
    return pairs
