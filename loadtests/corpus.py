"""Reads the files that measurements run on, and scores translations against references."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Quality(NamedTuple):
    bleu: float
    chrf: float


def read_lines(path: Path, expected: int | None = None) -> list[str]:
    try:
        lines = path.read_text("utf-8-sig").removesuffix("\n").split("\n")
    except (OSError, UnicodeDecodeError) as error:
        raise SystemExit(f"{path} cannot be read as UTF-8 text: {error}") from None
    if not any(lines):
        raise SystemExit(f"{path} is empty")
    if expected not in (None, len(lines)):
        raise SystemExit(f"{path} has {len(lines)} lines, and its source has {expected}")
    return lines


def quality(texts: Sequence[str], references: Sequence[str]) -> Quality:
    import sacrebleu

    return Quality(
        sacrebleu.corpus_bleu(texts, [references]).score,
        sacrebleu.corpus_chrf(texts, [references]).score,
    )
