"""Keeps the translations of one language out of a file for another."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from dragoman.catalog.languages import best_match, same_script
from dragoman.documents.unit import WHOLE_FILE, skipped
from dragoman.errors import InvalidFile, brief
from dragoman.results import FileWarning, WarningCode

_TERRITORY = re.compile(r"-([A-Z]{2}|\d{3})\b")


def known_language(stated: str | None) -> str | None:
    """None for a blank, or for a template's stand-in such as "LANGUAGE"."""
    tag = (stated or "").strip().replace("_", "-")
    return tag if len(tag) < 40 and same_script(tag, tag) else None


def is_other_language(stated: str | None, target: str) -> bool:
    """A file for pt-BR takes translations into pt, but none into pt-PT."""
    if (tag := known_language(stated)) is None:
        return False
    territories = {found[1] for each in (tag, target) if (found := _TERRITORY.search(each.upper()))}
    return len(territories) > 1 or not (best_match(tag, [target]) and best_match(target, [tag]))


@contextmanager
def reading_earlier_output() -> Iterator[None]:
    try:
        yield
    except InvalidFile as error:
        raise InvalidFile(
            f"its earlier output cannot be read, and was left alone: {error.message}"
        ) from None


def check_earlier_language(stated: str | None, target: str) -> None:
    if is_other_language(stated, target):
        raise InvalidFile(
            f"the output already holds translations into {brief(stated)}, and the target is"
            f" {target!r}; choose another output, or pass --overwrite"
        )


def other_language_left_out(stated: str | None) -> FileWarning:
    reason = f"its translations into {brief(stated)} were left out, and its source text translated"
    return skipped(WHOLE_FILE, reason)


def language_assumed(target: str) -> FileWarning:
    message = f"the translations that were kept name no language, and were taken to be {target!r}"
    return FileWarning(WarningCode.LANGUAGE_UNSURE, message, WHOLE_FILE)
