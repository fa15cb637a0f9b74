"""The keys that i18next and Rails give a message's plural forms, in the source and the target."""

import re
from collections import defaultdict
from collections.abc import Collection as Texts
from collections.abc import Iterator
from typing import NamedTuple

from dragoman.documents.locales.keyed.tree import Collection, Entry
from dragoman.documents.locales.keyed.values import Value
from dragoman.documents.locales.message import MessageUnit
from dragoman.documents.locales.placeholders import PLACEHOLDER
from dragoman.documents.locales.plurals import Numbers, PluralForm, plural_categories, plural_plan
from dragoman.documents.unit import FileRequest
from dragoman.text.formats.icu_syntax import CATEGORIES
from dragoman.text.icu.plural_rules import category_of, samples_by_category

_KEY = re.compile(rf"(?P<stem>(?s:.*_)?)(?P<category>{'|'.join(CATEGORIES)})")


class PluralKeys(NamedTuple):
    stem: str  # a form's key is this and its category
    entries: dict[str, Entry]  # of the source, by category


class Form(NamedTuple):
    name: str
    source: str  # the text that it is translated from
    numbers: Numbers
    language: str
    sources: Texts[str]  # of all the source's forms

    def value(self, place: str) -> Value:
        unit = MessageUnit(place, self.source)
        form = PluralForm(unit, self.numbers, self.language)

        def translated() -> str | None:
            form.settle()
            return unit.translated()

        return Value(form.units, translated)


def find_plurals(parent: Collection) -> Iterator[PluralKeys]:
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
                yield PluralKeys(stem, entries)


def forms_of(plural: PluralKeys, request: FileRequest) -> dict[str, Form]:
    """The target's, by category."""
    sources = {category: entry.text or "" for category, entry in plural.entries.items()}
    plan: dict[str, tuple[str, Numbers]] = {}
    if is_ordinal := plural.stem.endswith("_ordinal_"):
        for name, numbers in samples_by_category(request.target, "selectordinal").items():
            found = {n: category_of(n, request.source or "en", "selectordinal") for n in numbers}
            category = next(iter(found.values()), "other")
            alike = tuple(n for n in numbers if found[n] == category)
            plan[name] = category if category in sources else "other", alike
    else:
        plan = plural_plan(sources, request)
        # Both libraries use `zero` for 0 in any language. In Latvian it serves 10 and 20 too.
        if "zero" in sources and not any(plural_categories(request.target).get("zero", ())):
            plan = {"zero": ("zero", ())} | {key: plan[key] for key in plan if key != "zero"}
    language = "und" if is_ordinal else request.target
    return {
        name: Form(name, sources[category], numbers, language, sources.values())
        for name, (category, numbers) in plan.items()
    }
