"""Where the command line's output goes."""

import contextlib
import io
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, TextIO

from dragoman.documents.reading import is_same_file
from dragoman.errors import InvalidField
from dragoman.io.replacing import is_stream, replacing


@contextlib.contextmanager
def open_output(
    path: Path | None,
    replace: Callable[[Path], contextlib.AbstractContextManager[BinaryIO]] = replacing,
) -> Iterator[TextIO]:
    """UTF-8. A file gets its new content all at once, and only if nothing fails."""
    if path is None or str(path) == "-":
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        yield sys.stdout
        return
    with replace(path) as file:
        text = io.TextIOWrapper(file, encoding="utf-8", write_through=True)
        try:
            yield text
        finally:
            text.detach()


def is_regular_file(path: Path | None) -> bool:
    """Or would be, once it is written."""
    return path is not None and str(path) != "-" and not is_stream(path)


def check_replaces_none(flag: str, path: Path | None, inputs: Iterable[Path]) -> None:
    if path is not None and any(is_same_file(path, each) for each in inputs):
        raise InvalidField(f"{flag} would replace {path}, which is an input; choose another file")
