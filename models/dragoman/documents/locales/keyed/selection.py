"""Walks a source beside its earlier output, and finds the strings that need a translation."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from dragoman.documents.locales.keyed import conventions
from dragoman.documents.locales.keyed.review_marks import Marks
from dragoman.documents.locales.keyed.tree import Collection, Entry, Path
from dragoman.documents.locales.keyed.values import NotTranslatable, Value, has_syntax
from dragoman.documents.locales.message import MessageUnit
from dragoman.documents.locales.placeholders import PLACEHOLDER
from dragoman.documents.locales.plurals import PluralForm, plural_categories, plural_forms
from dragoman.documents.unit import FileRequest, skipped
from dragoman.results import FileWarning, WarningCode
from dragoman.text.formats.icu_syntax import CATEGORIES
from dragoman.text.icu.plural_rules import category_of, samples_by_category

_KEY = re.compile(rf"(?P<stem>(?s:.*_)?)(?P<category>{'|'.join(CATEGORIES)})")


class _PluralKeys(NamedTuple):
    stem: str  # a form's key is this and its category
    entries: dict[str, Entry]  # of the source, by category


def _find_plurals(parent: Collection) -> Iterator[_PluralKeys]:
    groups = defaultdict[str, dict[str, Entry]](dict)
    for entry in parent.by_key.values():
        if key := _KEY.fullmatch(entry.key):
            groups[key["stem"]][key["category"]] = entry
    for stem, entries in groups.items():
        is_whole = stem or parent.by_key.keys() <= {*CATEGORIES, "description"}
        if is_whole and "other" in entries and all(each.text for each in entries.values()):
            # A menu may have "one", "two" and "other" too, but then it shows no number.
            other = entries["other"].text or ""
            shown = [each[0] for each in PLACEHOLDER.finditer(other)]
            is_usual = entries.keys() - {"zero"} == {"one", "other"}
            if is_usual or (shown and len(entries) > 1) or "{{count}}" in shown:
                yield _PluralKeys(stem, entries)


def _target_forms(
    plural: _PluralKeys, place: str, request: FileRequest
) -> dict[str, tuple[str, Value]]:
    """By category, the text that each form is translated from, and its value.

    `place` lacks only the category.
    """
    sources = {category: entry.text or "" for category, entry in plural.entries.items()}
    units: dict[str, MessageUnit] = {}

    def make_unit(name: str, category: str) -> MessageUnit:
        units[name] = MessageUnit(place + name, sources[category])
        return units[name]

    forms: dict[str, PluralForm] = {}
    if plural.stem.endswith("_ordinal_"):
        for name, numbers in samples_by_category(request.target, "selectordinal").items():
            found = {n: category_of(n, request.source or "en", "selectordinal") for n in numbers}
            category = next(iter(found.values()), "other")
            unit = make_unit(name, category if category in sources else "other")
            forms[name] = PluralForm(unit, tuple(n for n in numbers if found[n] == category))
    else:
        forms = plural_forms(sources, request, make_unit)
        # Both libraries use `zero` for 0 in any language. In Latvian it serves 10 and 20 too.
        if "zero" in sources and not any(plural_categories(request.target).get("zero", ())):
            forms = {"zero": PluralForm(make_unit("zero", "zero"), ())} | {
                name: form for name, form in forms.items() if name != "zero"
            }
    return {name: (units[name].source, _value(form, units[name])) for name, form in forms.items()}


def _value(form: PluralForm, unit: MessageUnit) -> Value:
    def translated() -> str | None:
        form.settle()
        return unit.translated()

    return Value(form.units, translated)


class Message(NamedTuple):
    path: Path  # in the new file
    source: str
    value: Value
    parent: Collection
    entry: Entry  # of the source. For a form that only the target has, it is `other`


@dataclass(kw_only=True)
class Selection:
    """Of one document. `earlier` is always the earlier output's collection at the same path."""

    request: FileRequest
    make_value: Callable[[str, str], Value]
    has_plural_keys: bool
    earlier_marks: Marks
    only_key: str | None = None  # if each message is an object, the key of its text
    stated_locale: Entry | None = None  # which is set, and not translated
    messages: list[Message] = field(default_factory=list)
    unneeded: list[tuple[Collection, Entry]] = field(default_factory=list)  # the source's forms
    new_paths: set[Path] = field(default_factory=set)  # the earlier output is to get these
    skipped: list[FileWarning] = field(default_factory=list)
    kept: int = 0

    def walk(self, parent: Collection, earlier: Collection | None, path: Path) -> None:
        plurals = list(_find_plurals(parent)) if self.has_plural_keys else []
        forms = {entry: plural for plural in plurals for entry in plural.entries.values()}
        has_plural = any(not plural.stem for plural in plurals)
        for entry in parent.entries:
            if entry in forms:
                if entry is forms[entry].entries["other"]:
                    self._add_plural(parent, forms[entry], earlier, path)
            elif entry is self.stated_locale:
                self._is_missing(earlier, (*path, entry.key))
            elif conventions.is_note(parent, entry):
                # A note goes with its message. One that a person has removed stays away.
                described = entry.key[1:]
                if earlier and described in parent.by_key and described not in earlier.by_key:
                    self._is_missing(earlier, (*path, entry.key))
            elif has_plural or conventions.describes_a_message(parent, entry, path, self.only_key):
                continue
            elif not earlier or entry is parent.by_key[entry.key]:
                self.add(parent, entry, earlier, (*path, entry.key))

    def add(self, parent: Collection, entry: Entry, earlier: Collection | None, path: Path) -> None:
        is_new = self._is_missing(earlier, path, entry)
        if isinstance(entry.value, Collection):
            old = earlier.by_key[path[-1]].value if earlier and not is_new else None
            if old is None or (isinstance(old, Collection) and old.is_list == entry.value.is_list):
                self._check_lengths(entry.value, old, path)
                self.walk(entry.value, old, path)
            else:
                self._skip(path, "the earlier output has another kind of value here, which stays")
        elif entry.value.may_be_a_word and is_new:
            self._skip(path, "some loaders take it for true or false; quote it if it is text")
        elif entry.text and conventions.has_words(entry.text):
            if not is_new and not self._is_to_be_tried_again(earlier, path, entry.text):
                self.kept += 1
            elif reason := conventions.reason_to_skip(path, entry.text):
                self._skip(path, reason)
            else:
                try:
                    value = self.make_value(_place(path), entry.text)
                    self.messages.append(Message(path, entry.text, value, parent, entry))
                except NotTranslatable as error:
                    self._skip(path, str(error))

    def _add_plural(
        self, parent: Collection, plural: _PluralKeys, earlier: Collection | None, path: Path
    ) -> None:
        forms = _target_forms(plural, _place((*path, plural.stem)), self.request)
        other = plural.entries["other"]
        for category, (source, value) in forms.items():
            entry, own = plural.entries.get(category, other), (*path, plural.stem + category)
            is_new = self._is_missing(earlier, own, entry)
            if is_new or self._is_to_be_tried_again(earlier, own, source):
                self.messages.append(Message(own, source, value, parent, entry))
            else:
                self.kept += 1
        self.unneeded += (
            (parent, each) for key, each in plural.entries.items() if key not in forms
        )

    def _is_missing(
        self, earlier: Collection | None, path: Path, entry: Entry | None = None
    ) -> bool:
        """Notes the path as new if so. Tools write an empty value where a translation is due."""
        if earlier is None:
            return True
        old = earlier.by_key.get(path[-1])
        if old is None or (entry and _is_empty(old) and not _is_empty(entry)):
            self.new_paths.add(path)
            return True
        return False

    def _is_to_be_tried_again(self, earlier: Collection | None, path: Path, source: str) -> bool:
        """A person may keep the source's words too. Our mark tells the two apart.

        Where there can be no mark the value stays. It is named if it may have been rejected.
        """
        if earlier is None or (old := earlier.by_key[path[-1]]).text != source:
            return False
        note = self.earlier_marks.read(earlier, old)
        if note is None and has_syntax(source):
            self._skip(path, "the output has the source's text; empty it to have it translated")
        if note is None or WarningCode.TEXT_NOT_TRANSLATED not in note:
            return False
        self.new_paths.add(path)
        return True

    def _check_lengths(self, source: Collection, earlier: Collection | None, path: Path) -> None:
        is_counted = earlier and earlier.is_list and "0" in earlier.by_key
        if earlier and is_counted and len(earlier.entries) != len(source.entries):
            self._skip(
                path,
                f"the list has {len(source.entries)} items, and the earlier output's has"
                f" {len(earlier.entries)}; they were matched by position, so check their order",
            )

    def _skip(self, path: Path, reason: str) -> None:
        self.skipped.append(skipped(_place(path), reason))


def _is_empty(entry: Entry) -> bool:
    return not isinstance(entry.value, Collection) and (entry.value.is_null or entry.text == "")


def _place(path: Path) -> str:
    """On one line, and short whatever the keys are."""
    keys = path if len(path) <= 12 else (*path[:2], "…", *path[-9:])
    name = ".".join(key[:200] for key in keys)
    return f"key {name if name.isprintable() else ascii(name)[1:-1]}"
