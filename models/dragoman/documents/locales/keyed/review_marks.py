"""Marks a result that has a warning: by a comment above its key, or in ARB's metadata."""

import json
import re
from collections.abc import Sequence
from typing import Protocol

from dragoman.documents.locales.keyed.tree import Collection, Editor, Entry
from dragoman.results import TranslationWarning

MARK = "dragoman: review: "
ARB_KEY = "x-dragoman-review"  # ARB leaves the names that start with x- to tools
_LONGEST_NOTE = 400  # characters


def note_of(warnings: Sequence[TranslationWarning]) -> str:
    """One line, which starts with the warnings' codes."""
    codes = ", ".join(dict.fromkeys(str(each.code) for each in warnings))
    messages = "; ".join(dict.fromkeys(each.message for each in warnings))
    note = " ".join(f"{codes} ({messages})".split())[:_LONGEST_NOTE]
    return "".join(filter(str.isprintable, note)).rstrip("\\") if warnings else ""


class Marks(Protocol):
    def read(self, parent: Collection, entry: Entry) -> str | None:
        """The note, which is empty if there is none. None if the entry cannot have one."""

    def write(self, parent: Collection, entry: Entry, note: str) -> None:
        """An empty note removes the mark."""


class CommentMarks:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor

    def _find(self, entry: Entry) -> tuple[int, str]:
        """The start and the note of the mark, which is the nearest comment."""
        limit = max(0, entry.start - 10 * _LONGEST_NOTE)
        above = self._editor.text[limit : entry.start].rstrip()
        line = self._editor.line_before(limit + len(above)).lstrip()
        if line.startswith(opening := f"{self._editor.syntax.comment_sign} {MARK}"):
            return limit + len(above) - len(line), line.removeprefix(opening)
        return entry.start, ""

    def start_of(self, entry: Entry) -> int:
        """With its mark, if it has one."""
        return self._find(entry)[0] if self._editor.starts_line(entry) else entry.start

    def read(self, parent: Collection, entry: Entry) -> str | None:
        if self._editor.syntax.comment_sign is None or not self._editor.starts_line(entry):
            return None
        return self._find(entry)[1]

    def write(self, parent: Collection, entry: Entry, note: str) -> None:
        if self.read(parent, entry) not in (None, note):
            comment = f"{self._editor.syntax.comment_sign} {MARK}{note}"
            comment += self._editor.gap_at(entry)
            self._editor.replace(self._find(entry)[0], entry.start, comment if note else "")


class ArbMarks:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor

    def read(self, parent: Collection, entry: Entry) -> str | None:
        if parent.is_list:
            return None
        if (metadata := parent.by_key.get(f"@{entry.key}")) is None:
            return ""
        if not isinstance(metadata.value, Collection):
            return None
        return metadata.value.text_at(ARB_KEY) or ""

    def write(self, parent: Collection, entry: Entry, note: str) -> None:
        if self.read(parent, entry) in (None, note):
            return
        editor, mark = self._editor, f'"{ARB_KEY}": {json.dumps(note)}'
        metadata = parent.by_key.get(f"@{entry.key}")
        if metadata is None or not isinstance(fields := metadata.value, Collection):
            editor.insert_after(parent, entry, [f"{json.dumps('@' + entry.key)}: {{{mark}}}"])
        elif not fields.entries:
            editor.replace(fields.start + 1, fields.start + 1, mark)
        elif (old := fields.by_key.get(ARB_KEY)) is None:
            editor.insert_before(fields, fields.entries[0], mark, fields.entries[0].start)
        elif note:
            editor.replace(old.start, old.end, mark)
        elif old is not fields.entries[-1]:
            editor.remove(fields, old)
        else:
            start = fields.entries[-2].end if len(fields.entries) > 1 else fields.start + 1
            comma = re.compile(r"\s*+,").match(editor.text, old.end)
            editor.replace(start, comma.end() if comma else old.end, "")
