"""What the programs that read locale files expect of them: which strings are not for readers."""

import re

import babel.localedata

from dragoman.documents.locales.keyed.tree import Collection, Entry, Path
from dragoman.documents.locales.placeholders import PLACEHOLDER, TAG
from dragoman.documents.unit import has_letters
from dragoman.errors import InvalidFile
from dragoman.text.formats.icu_syntax import CHOICE_START

_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:[-_](?:[A-Z][a-z]{3}|[A-Za-z]{2}|\d{3})){0,2}")
_NOTE_KEY = re.compile(r"@@.*|\$schema|\$comment|_+comments?_*\d*|//.*|smartling")
_WEB_EXTENSION_KEYS = {"message", "description", "placeholders"}
_FORMATJS_KEYS = {"id", "defaultMessage", "description", "file", "start", "end", "line", "col"}
_DATE_FIELD = r"(?:[Yy]{2,4}|M{1,4}|Do|[Dd]{1,4}|E{3,4}|[Hh]{1,2}|mm|ss|SSS|[aAzZ]|'T')"
_DATE_PATTERN = re.compile(rf"(?=.*(?:[Yy]{{2}}|MM|:mm))(?:{_DATE_FIELD}|[-/.,: ])++")
_STRFTIME = re.compile(r"%[-_0^]?[aAbBeHIjmMpPyYZ]")
_SETTING = re.compile(r"[a-z]{2}(?:[-_][A-Z]{2}|-(?:Hans|Hant|Latn|Cyrl))|ltr|rtl")
# "read-only" is a label and "arrow-left" an icon's name, so only the key can tell them apart.
_IDENTIFIER = re.compile(r"[a-z][a-z0-9]*+(?:-[a-z0-9]++)++")
_KEY_OF_AN_IDENTIFIER = re.compile(
    r"(?:(?:^|[._-])(?i:icon|class|id|slug|anchor|variant)|Icon|Class|Id|Slug)(?i:[_-]?name)?$"
)
_SETTING_OF_RAILS = re.compile(
    r"(?:^|\.)(?:number\..*round_mode|i18n\.(?:plural|transliterate)\..*)$"
)


def language_of(text: str | None, source: str | None) -> str | None:
    """The tag, if the text names a language that the file may be in. "nav" and "app" do not."""
    if not (tag := _LANGUAGE_TAG.fullmatch(text or "")):
        return None
    is_known = len(tag[1]) == 2 and babel.localedata.exists(tag[1])
    is_source = source is not None and source.partition("-")[0] == tag[1]
    return tag[0].replace("_", "-") if is_known or is_source else None


def language_entry(root: Collection, source: str | None) -> Entry | None:
    """Rails keeps all of a file under a key that names its language."""
    entries = [entry for entry in root.entries if isinstance(entry.value, Collection)]
    languages = [language_of(entry.key, source) for entry in entries]
    if not entries or len(entries) < len(root.entries) or None in languages:
        return None
    if len(entries) == 1:
        # In a file that is said to be English, "id" and "os" are keys like any other.
        stated, named = language_of(source, source), str(languages[0])
        return entries[0] if not stated or stated[:2] == named[:2] else None
    if {"en", source} & set(languages):
        names = ", ".join(entry.key for entry in entries[:5])
        raise InvalidFile(f"it holds several languages ({names}); give each a file of its own")
    return None


def locale_entry(root: Collection, source: str | None) -> Entry | None:
    """The value that names the file's language, in ARB and in Angular's JSON."""
    if root.text_at("@@locale") is not None:
        return root.by_key["@@locale"]
    return root.by_key["locale"] if language_of(root.text_at("locale"), source) else None


def is_arb(root: Collection) -> bool:
    keys = root.by_key
    return "@@locale" in keys or any(key[:1] == "@" and key[1:] in keys for key in keys)


def is_note(parent: Collection, entry: Entry) -> bool:
    """Whether it is for translators or tools, as ARB's metadata is."""
    if entry.key.startswith("@") and isinstance(entry.value, Collection):
        return (
            entry.key[1:] in parent.by_key
            or entry.key == "@metadata"
            or "@@locale" in parent.by_key
        )
    return bool(_NOTE_KEY.fullmatch(entry.key))


def is_web_extension(root: Collection) -> bool:
    values = [entry.value for entry in root.entries if not is_note(root, entry)]
    found = [each for each in values if isinstance(each, Collection) and "message" in each.by_key]
    usual = sum(each.by_key.keys() <= _WEB_EXTENSION_KEYS for each in found)
    return len(found) == len(values) and 2 * usual > len(values)


def describes_a_message(parent: Collection, entry: Entry, path: Path, only_key: str | None) -> bool:
    """Whether its parent, at this path, is one message whose text is under another key."""
    if "defaultMessage" in parent.by_key and parent.by_key.keys() <= _FORMATJS_KEYS:
        return entry.key != "defaultMessage"
    if only_key and path:
        return entry.key != only_key
    return entry.key == "id" and (entry.text,) == path[-1:]


def has_words(text: str) -> bool:
    if text in ("true", "false"):
        return False
    if "{" in text and (CHOICE_START.search(text) or "choice" in text):
        return True
    shown = TAG.sub(lambda tag: tag[0] if "=" in tag[0] else "", PLACEHOLDER.sub("", text))
    return has_letters(shown)


def reason_to_skip(path: Path, text: str) -> str | None:
    is_format = any("format" in key.lower() for key in path[-3:])
    if _DATE_PATTERN.fullmatch(text[:100]) or (is_format and _STRFTIME.search(text)):
        return "it is a date format, which needs the target's own order and signs"
    if _SETTING.fullmatch(text) or _SETTING_OF_RAILS.search(".".join(key[:20] for key in path[:6])):
        return "it is a setting, which a person must choose for the target"
    if path and _KEY_OF_AN_IDENTIFIER.search(path[-1][-20:]) and _IDENTIFIER.fullmatch(text):
        return "it is an identifier, by its key and its form"
    if re.search("[\ud800-\udfff]", text):
        return "it has half of a surrogate pair, which is no character"
    return None
