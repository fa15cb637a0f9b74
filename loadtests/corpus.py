"""Reads the files that measurements run on, and scores translations against references."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from dragoman.errors import DragomanError
from dragoman.training import corpus


class Quality(NamedTuple):
    bleu: float
    chrf: float


def read_lines(path: Path, expected: int | None = None) -> list[str]:
    try:
        lines = corpus.read_lines(path)
    except DragomanError as error:
        raise SystemExit(error.message) from None
    if expected not in (None, len(lines)):
        raise SystemExit(f"{path} has {len(lines)} lines, and its source has {expected}")
    return lines


def quality(texts: Sequence[str], references: Sequence[str]) -> Quality:
    import sacrebleu

    return Quality(
        sacrebleu.corpus_bleu(texts, [references]).score,
        sacrebleu.corpus_chrf(texts, [references]).score,
    )
