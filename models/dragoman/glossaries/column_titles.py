"""Tells what a column of a glossary holds from its title, such as "Source term (en-GB)"."""

import contextlib
import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

import langcodes
from langcodes import Language

Role = Literal["term", "entry", "term_language", "entry_language", "other"]

_LONGEST_TITLE = 64
_TITLES_REMEMBERED = 1024
_SOURCE_WORDS = """source src original origin quelle quell ausgangs
    origen origem origine originale fuente bron kilde källa źródło
    источник оригинал 原文 源 源语言 원문"""
_TARGET_WORDS = """target tgt trg translation translated destination replacement equivalent ziel
    übersetzung cible traduction destino traducción tradução
    traduzione destinazione doel vertaling översättning oversættelse oversettelse tłumaczenie
    překlad перевод 訳文 訳語 翻訳 译文 翻译 目标语言 번역"""
# These name the source only where no other column does, as in "Term, Translation".
_TERM_WORDS = """term word phrase text expression begriff benennung wort terme mot término termo
    termine termin термин 用語 术语 용어"""
_ENTRY_WORDS = "entry meaning"
_OTHER_WORDS = """note comment remark description definition context example category domain status
    id no nr number key pos notiz notizen anmerkung anmerkungen bemerkung kommentar hinweis
    beschreibung kontext remarque commentaire nota comentario"""
_LANGUAGE_WORDS = {"language", "lang", "lng", "locale", "sprache", "langue", "idioma"}
_FILLERS = _LANGUAGE_WORDS | {"code", "string", "glossary", "preferred", "approved", "in"}
_TAG = re.compile(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8}){0,2}")
_QUALIFIED = re.compile(r"([^(\[]*)[(\[]([^)\]]*)[)\]]")


class Title(NamedTuple):
    role: Role | None = None
    language: Language | None = None
    is_vague: bool = False  # its role yields to that of any plainer title


def _with_plurals(words: str) -> set[str]:
    return {word + ending for word in words.split() for ending in ("", "s")}


_SOURCE, _TARGET, _TERM, _ENTRY, _OTHER = map(
    _with_plurals, (_SOURCE_WORDS, _TARGET_WORDS, _TERM_WORDS, _ENTRY_WORDS, _OTHER_WORDS)
)
_ROLE_WORDS = _SOURCE | _TARGET | _TERM | _ENTRY | _FILLERS


def read_title(cell: str) -> Title:
    """A cell with any word that is not understood is no title."""
    if not 0 < len(cell) <= _LONGEST_TITLE:
        return Title()
    return _read_title(unicodedata.normalize("NFKC", cell).casefold().strip("#*: "))


@lru_cache(maxsize=_TITLES_REMEMBERED)
def _read_title(text: str) -> Title:
    if text in _OTHER or not text:
        return Title("other", tagged_language(text))  # "ID" and "No" are languages too
    spaced = re.sub(r"^(source|target|quell|ausgangs|ziel)(?=[a-z]{4})", r"\1 ", text)  # sourceText
    words = re.findall(r"[^\s_\-()\[\]:/.,]+", spaced)
    if _ROLE_WORDS.isdisjoint(words[:1]) and (language := named_language(text)):
        return Title(None, language)
    known, rest = _ROLE_WORDS.intersection(words), [w for w in words if w not in _ROLE_WORDS]
    language = named_language("-".join(rest)) or named_language(" ".join(rest))
    if not known and " - " not in spaced:
        return Title()
    if not language and rest[1:]:
        language = named_language(f"{rest[0]} ({' '.join(rest[1:])})")
        language = language if language and (language.territory or language.script) else None
    if rest and not language:
        return Title()
    holds_tags = not language and not known.isdisjoint(_LANGUAGE_WORDS)
    if known & _TARGET:
        return Title("entry_language" if holds_tags and not known & _TERM else "entry", language)
    if known & _SOURCE:
        return Title("term_language" if holds_tags and not known & _TERM else "term", language)
    if holds_tags and known <= _FILLERS:
        return Title("entry_language", is_vague=True)
    if language or known <= _FILLERS:
        return Title(None, language)
    return Title("term" if known & _TERM else "entry", is_vague=True)


def tagged_language(text: str) -> Language | None:
    return _tagged_language(text) if _TAG.fullmatch(text) else None


@lru_cache(maxsize=_TITLES_REMEMBERED)
def _tagged_language(tag: str) -> Language | None:
    if not langcodes.tag_is_valid(tag) or not (language := Language.get(tag)).language:
        return None
    return language.prefer_macrolanguage()


def named_language(text: str) -> Language | None:
    """From a tag, or a name in any language, perhaps with a region or a script in brackets."""
    if not 0 < len(text) <= _LONGEST_TITLE:
        return None
    if qualified := _QUALIFIED.fullmatch(text):
        name, detail = qualified[1].strip(), qualified[2].strip()
        if not (language := named_language(name)):
            return None
        tagged = tagged_language(detail)
        if tagged and tagged.language == language.language:
            return tagged
        narrower = _from_name(f"{detail} {name}")
        if not narrower or narrower == language or narrower.language != language.language:
            narrower = tagged_language(f"{language}-{_subtag(detail)}")
        return narrower or language
    return tagged_language(text) or _from_name(text)


def _subtag(name: str) -> str:
    """A region's or a script's code, or else what was given, which may be a code already."""
    if len(name) < 3:
        return "GB" if name.upper() == "UK" else name
    for kind in ("territory", "script"):
        with contextlib.suppress(LookupError, ValueError):
            return str(getattr(Language.find_name(kind, name), kind))
    return name


def _from_name(name: str) -> Language | None:
    """langcodes takes "English breakfast" for English, so the last word must make a difference."""
    found = _looked_up(name)
    return None if found == _looked_up(re.sub(r"[\W_]*[^\W_]*\W*$", "", name)) else found


def _looked_up(name: str) -> Language | None:
    try:
        found = langcodes.find(name) if name else None
    except (LookupError, ValueError):
        return None
    return found.prefer_macrolanguage() if found and found.language else None


def distance(wanted: Language, offered: Language) -> int | None:
    """0 for the language itself, more for other forms of it, and None for one that will not do."""
    if {wanted.language, offered.language} != {"no", "nb"} and wanted.language != offered.language:
        return None
    other_script = wanted.maximize().script != offered.maximize().script
    if other_script and (wanted.script or wanted.territory):
        return None
    other_territory = wanted.territory != offered.territory
    return 4 * other_script + other_territory * (1 + bool(offered.territory))
