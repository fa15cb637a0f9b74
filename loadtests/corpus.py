"""The files that measurements run on."""

import argparse
from pathlib import Path

from dragoman.errors import DragomanError
from dragoman.io import corpus
from dragoman.options.runtime import DEFAULT_MODEL


def read_lines(path: Path, expected: int | None = None) -> list[str]:
    try:
        lines = corpus.read_lines(path)
    except DragomanError as error:
        raise SystemExit(error.message) from None
    if expected not in (None, len(lines)):
        raise SystemExit(f"{path} has {len(lines)} lines, and its source has {expected}")
    return lines


def add_corpus_arguments(parser: argparse.ArgumentParser) -> None:
    """For one source file with references in several languages."""
    parser.add_argument("file", type=Path)
    parser.add_argument("references", nargs="+", type=Path, help="named by language, as news.de")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--source", default="en")
