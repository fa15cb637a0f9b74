"""What a run does with each unit, by what became of its source and of its translation.

| Source    | Output   | Action                                                        |
|-----------|----------|---------------------------------------------------------------|
| The same  | Anyone's | Keep                                                          |
| Changed   | Ours     | Translate again                                               |
| Changed   | Person's | Translate again, mark for review, and record the old wording  |
| New       |          | Take the translation of the same text, or else translate      |
| Gone      | Anyone's | Remove, and record a person's wording                         |
| No record | Any text | It is a person's: keep it, and check its placeholders         |
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Literal, NamedTuple

from dragoman.documents.keyed_units import Action, KeyedDocument, KeyedUnit, digest
from dragoman.documents.locales.placeholders import PLACEHOLDER, TAG
from dragoman.documents.unit import Displaced, Recorded
from dragoman.results import FileWarning, TranslationWarning, WarningCode

_LEFT_UNTRANSLATED = (WarningCode.TEXT_NOT_TRANSLATED, WarningCode.OUTPUT_IS_COPY)
_WORD = re.compile(r"(?<![^\s(\"])[^\W\d_]{2,}+(?=[.,:;!?…)\"]*+(?:\s|\Z))")
_DIGITS = re.compile("[0-9]+")
_SOURCE_CHANGED = WarningCode.SOURCE_CHANGED
_NO_RECORD = Recorded("", "")


class Finding(NamedTuple):
    place: str
    problem: Literal["missing", "stale", "placeholders"]
    reason: str


class State(Enum):
    IN_STEP = auto()
    MISSING = auto()
    CHANGED = auto()
    DRAFT = auto()
    UNTRANSLATED = auto()  # we had to leave the source's text
    GONE = auto()
    FOREIGN = auto()  # only the output has it, and we never did


_FINDINGS: dict[State, tuple[Literal["missing", "stale"], str]] = {
    State.MISSING: ("missing", "it has no translation"),
    State.DRAFT: ("missing", "its translation is a draft, or a copy of its source"),
    State.UNTRANSLATED: ("missing", "it came back untranslated; translate it by hand"),
    State.CHANGED: ("stale", "its source has changed"),
    State.GONE: ("stale", "its source is gone"),
}


@dataclass(slots=True, eq=False)
class Row:
    """A unit as it was found."""

    unit: KeyedUnit
    old: Recorded
    source: str  # the digests of its two texts, or empty
    output: str
    is_persons: bool
    state: State = State.IN_STEP
    fault: str | None = None  # of a person's text that is in step
    score: float | None = None  # of a text that it takes from another unit

    @property
    def awaits_review(self) -> bool:
        """Since it replaced a person's wording."""
        return any(each.code == _SOURCE_CHANGED for each in self.warnings)

    @property
    def warnings(self) -> tuple[TranslationWarning, ...]:
        """Of the text that it has now. To edit it, or to clear its mark, settles them."""
        if self.fault:
            return (TranslationWarning(WarningCode.WRONG_PLACEHOLDERS, self.fault),)
        is_edited = bool(self.output) and self.output != self.old.output
        if not self.old.warnings or is_edited or (self.output and self.unit.is_marked is False):
            return ()
        return tuple(w for w in self.old.warnings if w.code != WarningCode.WRONG_PLACEHOLDERS)

    @property
    def replaced_wording(self) -> str:
        """The person's, while the text that took its place awaits review."""
        messages = [each.message for each in self.warnings if each.code == _SOURCE_CHANGED]
        texts = (each.text for each in reversed(self.old.displaced))
        return next((text for text in texts if any(text in each for each in messages)), "")

    @property
    def wording(self) -> Displaced | None:
        """What would be lost with its text. A draft may translate any source."""
        text = self.unit.translation
        if not text or not self.is_persons:
            return None
        if self.state is State.DRAFT:
            return None if self.output == self.source else Displaced("", text)
        return Displaced(self.old.source, text)


class _Known(NamedTuple):
    """A translation that another unit may take."""

    text: str
    is_persons: bool
    score: float | None = None
    warnings: tuple[TranslationWarning, ...] = ()


class Table:
    def __init__(
        self, document: KeyedDocument, recorded: Mapping[str, Recorded], *, may_copy: bool
    ) -> None:
        """A translation `may_copy` its source if the two languages are variants of one."""
        self._document, self._recorded, self._may_copy = document, recorded, may_copy
        self.rows = list(map(self._row, document.units))
        self.notices: list[FileWarning] = []  # for the report
        self._moved: set[Displaced] = set()  # wordings that this run writes under another key

    def _row(self, unit: KeyedUnit) -> Row:
        old = _NO_RECORD if unit.was is None else self._recorded.get(unit.was, _NO_RECORD)
        text = unit.translation
        source = "" if unit.source is None else digest(unit.source)
        output = "" if text is None else digest(text)
        # To clear a mark is to vouch for the text.
        is_vouched_for = old.is_persons or (unit.is_marked is False and bool(old.warnings))
        is_persons = text is not None and (output != old.output or is_vouched_for)
        if not unit.is_text and output in (source, old.source):
            is_persons = False
        if unit.is_draft and output in self._our_outputs:  # as msgmerge copies one to a like source
            is_persons = False
        row = Row(unit, old, source, output, is_persons)
        row.state = self._state(row)
        is_unchecked = output != old.output or old.warnings
        if text and is_persons and is_unchecked and unit.is_text and row.state is State.IN_STEP:
            row.fault = self._document.fault_of(unit, text)
        return row

    @cached_property
    def _our_outputs(self) -> set[str]:
        return {each.output for each in self._recorded.values() if not each.is_persons}

    def _state(self, row: Row) -> State:
        unit, old = row.unit, row.old
        if unit.source is None:
            return State.GONE if old.source else State.FOREIGN
        if unit.translation is None:
            return State.MISSING
        if not unit.is_text and not unit.is_stale and (unit.is_fixed or row.output == row.source):
            return State.IN_STEP if row.output == row.source else State.CHANGED
        if unit.is_stale or (old.source and old.source != row.source):
            return State.CHANGED
        if unit.is_draft:
            return State.DRAFT
        if row.output == row.source and not row.is_persons and self._was_left(old):
            return State.UNTRANSLATED
        return State.IN_STEP

    def _was_left(self, old: Recorded) -> bool:
        codes = _LEFT_UNTRANSLATED[:1] if self._may_copy else _LEFT_UNTRANSLATED
        return any(each.code in codes for each in old.warnings)

    def _is_copy(self, unit: KeyedUnit, text: str | None) -> bool:
        """Whether it has its source's words. Those of "OK" or of an address do not count."""
        if text is None or text != unit.source or not unit.is_text or self._may_copy:
            return False
        words = _WORD.findall(TAG.sub(" ", PLACEHOLDER.sub(" ", text)))
        return not all(map(str.isupper, words))

    def findings(self) -> Iterator[Finding]:
        for row in self.rows:
            if row.fault:
                yield Finding(row.unit.place, "placeholders", row.fault)
            elif row.state is State.IN_STEP:
                if row.unit.was is not None and row.unit.was != row.unit.key:
                    yield Finding(row.unit.place, "stale", "its source has moved")
            elif row.state is not State.FOREIGN:
                yield Finding(row.unit.place, *_FINDINGS[row.state])

    def decide(self, *, retries_copies: bool = False) -> None:
        """Sets each unit's action.

        A copy that had no warning may be right, as "Email" is in many languages. It is tried again
        only on request, or if there is other work for the model.
        """
        due = [row for row in self.rows if row.state not in (State.IN_STEP, State.FOREIGN)]
        leaving, staying = self._known_translations() if due else ({}, {})
        for row in due:
            row.unit.action = Action.REMOVE if row.state is State.GONE else Action.TRANSLATE
            if row.state is not State.GONE and row.unit.is_text and row.old.source != row.source:
                wanted = row.source, row.unit.kind
                known = leaving[wanted].popleft() if leaving.get(wanted) else staying.get(wanted)
                self._reuse(row, known)
        if retries_copies or any(map(needs_model, due)):
            for row in self.rows:
                is_ours = row.state is State.IN_STEP and not row.is_persons
                if is_ours and self._is_copy(row.unit, row.unit.translation):
                    row.unit.action = Action.TRANSLATE
        for row in self.rows:
            if row.fault:
                self._notice(row, WarningCode.WRONG_PLACEHOLDERS, f"{row.fault}; it was kept")
            elif row.unit.action is not Action.KEEP:
                self._warn_of_wording(row)
            elif row.is_persons and row.output != row.old.output and _has_other_numbers(row.unit):
                message = "it has other numbers than its source, and may be of an older one"
                self._notice(row, WarningCode.NUMBER_CHANGED, f"{message}; it was kept")

    def take_corrections(self, corrections: list[tuple[Row, str]]) -> None:
        """In place of `decide`, for a run without a model. What would need one is left as it is."""
        self.decide()
        for row in filter(needs_model, self.rows):
            row.unit.action, row.unit.warnings = Action.KEEP, ()
        for row, text in corrections:
            unit = row.unit
            unit.action, unit.text, unit.is_persons, unit.warnings = Action.WRITE, text, True, ()

    def _known_translations(
        self,
    ) -> tuple[dict[tuple[str, str], deque[_Known]], dict[tuple[str, str], _Known]]:
        """By the source's digest and the kind: those that lose their place, and the best other."""
        leaving = defaultdict[tuple[str, str], deque[_Known]](deque)
        staying = {
            (each.source, old.kind): _Known(each.text, True)
            for old in self._recorded.values()
            for each in old.displaced
        }
        for row in self.rows:
            text, old = row.unit.translation, row.old
            is_chosen = row.is_persons and bool(old.source)
            if not text or not row.unit.is_text or row.fault:
                continue
            if row.output == (old.source or row.source) and not is_chosen:
                continue
            known = _Known(text, row.is_persons, old.score, row.warnings)
            if row.state in (State.GONE, State.CHANGED):
                leaving[old.source, old.kind].append(known)
            elif row.state is State.IN_STEP and row.is_persons:
                staying[row.source, row.unit.kind] = known
            elif row.state is State.IN_STEP:
                staying.setdefault((row.source, row.unit.kind), known)
        # Otherwise a second unit with that text would be translated anew, and might differ.
        return leaving, {wanted: each[0] for wanted, each in leaving.items()} | staying

    def _reuse(self, row: Row, known: _Known | None) -> None:
        """A wording that a person once gave this very unit for this very source comes first."""
        unit = row.unit
        own = [each.text for each in row.old.displaced if each.source == row.source]
        known = _Known(own[-1], True) if own else known
        if known is None or (known.is_persons and self._document.fault_of(unit, known.text)):
            return
        unit.action, unit.text, unit.is_persons = Action.WRITE, known.text, known.is_persons
        unit.warnings, row.score = known.warnings, known.score
        self._moved.add(Displaced(row.source, known.text))

    def _warn_of_wording(self, row: Row) -> None:
        unit, wording = row.unit, row.wording
        if row.state is State.GONE:
            if wording and wording not in self._moved:
                message = f'its source is gone, so a person\'s "{wording.text}" is now only in'
                self._notice(row, _SOURCE_CHANGED, f"{message} the record")
            return
        if wording and unit.is_persons and wording in self._moved:  # two have swapped places
            return
        if wording:
            cause = "it was a draft" if row.state is State.DRAFT else "its source has changed"
            cause = "it is not translatable" if unit.is_fixed else cause
            message = f'{cause}, so this replaces a person\'s "{wording.text}"'
            self._notice(row, _SOURCE_CHANGED, message)
            added = [TranslationWarning(_SOURCE_CHANGED, message)]
        elif row.awaits_review and not unit.is_persons:
            added = [each for each in row.old.warnings if each.code == _SOURCE_CHANGED]
        else:
            return
        if not unit.is_fixed:
            unit.warnings = [*dict.fromkeys([*added, *unit.warnings])]

    def _notice(self, row: Row, code: WarningCode, message: str) -> None:
        self.notices.append(FileWarning(code, message, row.unit.place))

    def counts(self) -> tuple[int, int]:
        """After the merge: the texts that were translated, and those that had a translation."""
        translated = kept = 0
        for row in self.rows:
            unit = row.unit
            if not unit.is_text or unit.source is None:
                continue
            if unit.action is not Action.TRANSLATE:
                kept += 1
            elif unit.written == unit.source and any(
                each.code == WarningCode.TEXT_NOT_TRANSLATED for each in unit.all_warnings()
            ):
                continue
            elif unit.written is not None and not self._is_copy(unit, unit.written):
                translated += 1
            elif row.state is State.IN_STEP:
                kept += 1
        return translated, kept

    def recorded_after(self) -> dict[str, Recorded]:
        """After the merge. Wordings of units that are gone stay under their last keys."""
        claimed = {row.unit.was for row in self.rows if row.unit.source is not None}
        left = {key: old for key, old in self._recorded.items() if key not in claimed}
        after = {}
        for row in self.rows:
            if row.unit.source is not None:
                if new := _recorded_after(row):
                    after[row.unit.key] = new
            elif row.state is State.GONE and (wording := row.wording):
                old = left.get(key := row.unit.was or "", _NO_RECORD)
                left[key] = old._replace(displaced=(*old.displaced, wording))
        for key, old in left.items():
            if old.displaced:
                new = after.get(key) or _NO_RECORD._replace(kind=old.kind)
                after[key] = new._replace(displaced=(*old.displaced, *new.displaced))
        # A wording that is back in the output may be corrected there, and must not return again.
        restored = {
            Displaced(row.source, row.unit.text)
            for row in self.rows
            if row.unit.action is Action.WRITE and row.unit.is_persons and row.unit.written
        }
        for key, new in [each for each in after.items() if each[1].displaced]:
            wordings = tuple(each for each in dict.fromkeys(new.displaced) if each not in restored)
            after[key] = new._replace(displaced=wordings)
            if not new.source and not wordings:
                del after[key]
        return after


def _has_other_numbers(unit: KeyedUnit) -> bool:
    """Whether both texts have digits, and share no run of them."""
    ours, theirs = (set(_DIGITS.findall(text or "")) for text in (unit.source, unit.translation))
    return unit.is_text and bool(ours and theirs) and ours.isdisjoint(theirs)


def needs_model(row: Row) -> bool:
    return row.unit.action is Action.TRANSLATE and row.unit.is_text


def _recorded_after(row: Row) -> Recorded | None:
    unit, old = row.unit, row.old
    if unit.action is Action.KEEP and row.state is State.IN_STEP:
        score = None if row.is_persons else old.score
        return Recorded(
            row.source,
            row.output,
            row.is_persons,
            score,
            row.warnings,
            old.displaced,
            unit.layout,
            unit.kind,
        )
    warnings = unit.all_warnings()
    if unit.action is Action.KEEP:  # it waits for a run that has a model
        if unit.written in (None, unit.translation):
            return old._replace(layout=unit.layout) if old.source else None
        warnings = [TranslationWarning(WarningCode.TEXT_NOT_TRANSLATED, "it is not translated yet")]
    scores = [each.score for each in unit.units if each.score is not None]
    score = round(float(min(scores)), 3) if scores else row.score
    return Recorded(
        row.source,
        "" if unit.written is None else digest(unit.written),
        unit.is_persons,
        None if unit.is_persons else score,
        tuple(dict.fromkeys(TranslationWarning(each.code, each.message) for each in warnings)),
        (*old.displaced, *filter(None, [row.wording])),
        unit.layout,
        unit.kind,
    )
