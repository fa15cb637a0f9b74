"""The one place where a file's bytes become text."""

import io
import json
from typing import Any

_WITH_MARK = ("utf-8-sig", "utf-16", "utf-32")


def as_text(
    file: "io.BufferedReader[Any]", encoding: str | None = None, newline: str | None = None
) -> io.TextIOWrapper:
    """Decodes by the file's byte order mark, or else as `encoding`, or else as UTF-8.

    Bytes that do not decode become surrogates, so that the caller's error can name their line.
    """
    marked = json.detect_encoding(file.peek(4))
    encoding = marked if marked in _WITH_MARK else encoding or "utf-8"
    return io.TextIOWrapper(file, encoding, "surrogateescape", newline)
