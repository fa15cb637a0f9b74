"""A source and one of its outputs: brings them in step, checks them, and takes corrections."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from dragoman.documents.languages import Progress, TranslateTexts
from dragoman.options import TranslateOptions
from dragoman.results import FileReport, TranslationWarning
from dragoman.sync.record import Record


class Finding(NamedTuple):
    place: str
    problem: Literal["missing", "stale", "placeholders"]
    reason: str


class ReviewUnit(NamedTuple):
    key: str
    place: str
    source: str
    translation: str  # empty if there is none
    note: str
    warnings: Sequence[TranslationWarning]
    score: float | None
    displaced: str  # a person's wording for an older source, while the unit awaits review
    is_persons: bool


class Correction(NamedTuple):
    key: str
    source: str  # the digest of the source that the reviewer saw
    text: str  # the present translation approves it


@dataclass(frozen=True)
class FilePair:
    path: Path
    output: Path
    keywords: TranslateOptions
    record: Record
    encoding: str | None = None
    mark_for_review: bool = True

    def update(
        self,
        translate: TranslateTexts,
        *,
        overwrite: bool = False,
        progress: Progress | None = None,
    ) -> FileReport:
        """If a target is named, `translate` is called only when there is text to translate."""
        raise NotImplementedError

    def check(self) -> list[Finding]:
        raise NotImplementedError

    def for_review(self) -> list[ReviewUnit]:
        """The texts that are in step. A file that is translated whole has none."""
        raise NotImplementedError

    def correct(self, corrections: Sequence[Correction]) -> dict[str, str]:
        """Writes them as a person's and clears their marks. Returns why any was refused, by key."""
        raise NotImplementedError
