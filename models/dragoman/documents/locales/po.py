"""gettext's catalogues and templates. Empty and fuzzy entries are translated."""

from collections.abc import Sequence

from dragoman.documents.locales import po_history
from dragoman.documents.locales.message import MessageUnit
from dragoman.documents.locales.plurals import Numbers, PluralForm, plural_forms
from dragoman.documents.locales.po_catalog import Catalog, Entry, numbers_by_form, usual_plural_rule
from dragoman.documents.locales.po_directives import fault_of_directives, formats_of
from dragoman.documents.locales.stated_language import (
    check_earlier_language,
    is_other_language,
    known_language,
    language_assumed,
    other_language_left_out,
    reading_earlier_output,
)
from dragoman.documents.unit import Extraction, FileRequest, Unit
from dragoman.documents.xml_tree import xml_safe
from dragoman.errors import InvalidFile, brief
from dragoman.results import FileWarning


def extract(data: bytes, request: FileRequest) -> Extraction:
    catalog, warnings = Catalog(data, request), list[FileWarning]()
    source, doubted = known_language(catalog.get("X-Source-Language")), set[Entry]()
    if is_other_language(catalog.language, request.target):
        if any(any(entry.translations) for entry in catalog.messages):
            warnings.append(other_language_left_out(catalog.language))
        po_history.make_template(catalog)
    catalogs = [catalog]
    if request.earlier_output is not None:
        with reading_earlier_output():
            catalogs.append(earlier := Catalog(request.earlier_output, request))
        check_earlier_language(earlier.language, request.target)
    if any(map(_has_translations_of_no_language, catalogs)):
        warnings.append(language_assumed(request.target))
    all_numbers = [_settle_header(each, request.target) for each in catalogs]
    if request.earlier_output not in (None, data):
        doubted = po_history.update(catalogs[-1], catalog)
    catalog = catalogs[-1]
    messages = [
        _Message(entry, all_numbers[-1], request)
        for entry in catalog.messages
        if entry not in doubted
    ]
    messages = [message for message in messages if message.units]

    def merge() -> bytes:
        width = catalog.width
        for message in messages:
            message.write(width, request.mark_all_for_review)
        return catalog.to_bytes()

    return Extraction(
        units=[unit for message in messages for unit in message.units],
        merge=merge,
        skipped=warnings,
        kept=len(catalog.messages) - len(messages),
        source=source,
    )


def _has_translations_of_no_language(catalog: Catalog) -> bool:
    is_translated = any(any(entry.translations) for entry in catalog.messages)
    return is_translated and not known_language(catalog.language)


def _settle_header(catalog: Catalog, target: str) -> list[Numbers]:
    """Returns the numbers of each plural form. A rule that translations were made by is kept."""
    rule, is_template = catalog.get("Plural-Forms"), not known_language(catalog.language)
    plurals = (entry for entry in catalog.messages if "msgid_plural" in entry.fields)
    kept = (entry for entry in plurals if not po_history.is_outdated(entry))
    form_counts = {len(entry.translations) for entry in kept if any(entry.translations)}
    # A catalogue that was copied from an English one has its rule, whatever language it states.
    is_copied = numbers_by_form(rule, "en") == numbers_by_form(usual_plural_rule("en"), "en")
    lacks_forms = is_copied and len(_usual_numbers(target)) > 2
    is_chosen = bool(form_counts) or not (is_template or lacks_forms)
    if (numbers := numbers_by_form(rule, target) if is_chosen else None) is None:
        catalog.set("Plural-Forms", usual_plural_rule(target))
        numbers = _usual_numbers(target)
        if max(form_counts, default=0) > len(numbers):
            raise InvalidFile(
                f"it has {max(form_counts)} plural forms, but no rule for them; correct"
                f" Plural-Forms in its header, which is {brief(rule)}"
            )
    if is_template:
        catalog.set_language(target)
        catalog.header.set_fuzzy(False)
    return numbers


def _usual_numbers(language: str) -> list[Numbers]:
    return numbers_by_form(usual_plural_rule(language), language) or []


class _Message:
    """An entry, with a unit for each msgstr that it still needs."""

    def __init__(self, entry: Entry, numbers: Sequence[Numbers], request: FileRequest) -> None:
        self._entry = entry
        count = len(numbers) if "msgid_plural" in entry.fields else 1
        kept = [] if po_history.is_outdated(entry) else entry.translations
        kept = kept if any(kept[count:]) else kept[:count]  # a template has two forms
        self._texts = kept + [""] * (count - len(kept))
        self._needed: dict[int, MessageUnit] = {}
        self._forms: list[PluralForm] = []
        empty = [index for index in range(count) if not self._texts[index]]
        sources = self._sources()

        def make_unit(index: str, category: str) -> Unit:
            place = f"line {entry.line}, msgid {brief(entry.get('msgid'))}"
            is_java = "java" in formats_of(entry.flags)
            unit = MessageUnit(place, sources[category], doubles_apostrophes=is_java)
            return self._needed.setdefault(int(index), unit)

        if "msgid_plural" in entry.fields:
            forms = {str(index): numbers[index] for index in empty}
            self._forms += plural_forms(sources, request, make_unit, forms).values()
            self.units = [unit for form in self._forms for unit in form.units]
        else:
            self.units = [make_unit("0", "other") for _ in empty]

    def _sources(self) -> dict[str, str]:
        singular = self._entry.get("msgid") or ""
        return {"one": singular, "other": self._entry.get("msgid_plural") or singular}

    def write(self, width: int | None, mark_all: bool) -> None:
        """A message with a form that was rejected stays as it is, so gettext shows its source."""
        entry = self._entry
        for form in self._forms:
            form.settle()
        texts = {index: self._checked(unit) for index, unit in self._needed.items()}
        reasons = dict.fromkeys(each.message for unit in self.units for each in unit.warnings)
        entry.remove_comments(po_history.REVIEW)
        if all(texts.values()):
            is_fuzzy = mark_all or bool(reasons) or ("fuzzy" in entry.flags and any(self._texts))
            new = [texts.get(index) or text for index, text in enumerate(self._texts)]
            entry.remove_comments(po_history.SIGNATURE)
            po_history.replace_translations(entry, new, None if "no-wrap" in entry.flags else width)
            entry.add_comments([po_history.signature_of(entry)])
            entry.set_fuzzy(is_fuzzy)
        else:
            for unit in self.units:
                unit.translation = None
            if not any(entry.translations):
                entry.set_translations(self._texts)
        entry.add_comments([po_history.REVIEW + " ".join(reason.split()) for reason in reasons])

    def _checked(self, unit: MessageUnit) -> str | None:
        if (text := unit.translated()) is None:
            return None
        if xml_safe(unit.source) == unit.source:  # NUL ends a message, and EOT a context
            text = xml_safe(text)
        if fault := fault_of_directives(self._entry.flags, unit.source, text):
            unit.reject(fault)
            return None
        return text
