"""Tells a verb from a noun of the same spelling, as in "we plan to change your plan"."""

import regex

from dragoman.text.segment import Segment, TermUse
from dragoman.text.terms.forms import Forms
from dragoman.text.terms.lexicon import Lexicon, lexicon_of

_INFINITIVES = {
    **dict.fromkeys(("de", "nl"), r"\p{Ll}.*(en|ln|rn|an|un)"),
    "fr": r".*(er|ir|re)",
    **dict.fromkeys(("es", "pt", "ca", "gl"), r".*[aeiíoô]re?(se)?"),
    "it": r".*([aeir]re|rsi)",
    "ro": r".*[aeiî]",
    **dict.fromkeys(("ru", "uk"), r".*(ть|ти|чь)(ся|сь)?"),
    "pl": r".*[ćc]",
    **dict.fromkeys(("cs", "sk"), r".*[aáeěiíyýu][tť]"),
}
_FORMS_OF_A_VERB = {"de": 6, "nl": 6}  # at least. No noun of its ending has as many
_FORMS_OF_MOST_VERBS = 11

_DETERMINER = (
    r"the|an?|my|your|his|its|our|their|each|every|any|no|another|several|many|few|whose|\w+['’]s"
)
_PREPOSITION = r"of|in|on|at|by|for|from|with|without|per|about|into|under|between"
_ADVERB = r"(?:(?:\w+ly|not|never|always|also|now|just|still|often|then|first|all) )*"
_BEFORE_A_VERB = (
    r"i|we|you|they|he|she|who|please|can|cannot|could|will|would|shall|should|may|might|must"
    r"|(?:do|does|did) not|\w+n['’]t|\w+['’]ll|let['’]s"
    r"|(?:how|want|wants|need|needs|have|has|had|like|able|try|going|wish|forget|order|is) to"
)
_OBJECT = r"(?:the|an?|my|your|his|her|its|our|their|this|these|those|it|them|us|me|him)\b"
_NOUN_BEFORE = regex.compile(rf"(?ir)\b(?:{_DETERMINER}|{_PREPOSITION}) $")
_VERB_BEFORE = regex.compile(rf"(?ir)(?<!\w)(?:{_BEFORE_A_VERB}) {_ADVERB}$")
_OBJECT_AFTER = regex.compile(rf"(?i) {_OBJECT}")
_MAY_OPEN_A_VERB = regex.compile(r"(?ir)(?:^|[,:;] |\b(?:to|and|or) )$")
_PARTICIPLE = regex.compile(r"(?i)(?<=\w\w)((?<!e)ed|ing)$")


def is_verb(forms: Forms) -> bool | None:
    """Of a glossary's entry. None if it is both, or in a language whose verbs we cannot tell."""
    if forms.lexicon.language not in _INFINITIVES:
        return None
    if may_be_either(forms):
        return None
    words = forms.entry.split()  # a verb comes first or last, and "lieu de vivre" is none
    is_noun_phrase = len(words) > 2 and not _is_infinitive(words[0], forms.lexicon)
    return not is_noun_phrase and any(_is_infinitive(word, forms.lexicon) for word in words)


def may_be_either(forms: Forms) -> bool:
    """Whether an entry that ends as a verb does is a noun too, as "pouvoir" and "souvenir" are."""
    entry, lexicon = forms.entry, forms.lexicon
    return lexicon.language == "fr" and entry.endswith("r") and lexicon.knows(entry + "s")


def was_written_as_verb(words: list[str], lexicon: Lexicon) -> bool | None:
    """Of the model's own translation of a term. None unless it is one word that is listed."""
    lemma = len(words) == 1 and (lexicon.lemma(words[0]) or lexicon.lemma(words[0].lower()))
    if not lemma or lexicon.language not in _INFINITIVES:
        return None
    # German nouns have a capital, and the dictionary files some verbs under them.
    return _is_infinitive(lemma, lexicon) or (
        None if words[0].islower() != lemma.islower() else False
    )


def _is_infinitive(word: str, lexicon: Lexicon) -> bool:
    fewest = _FORMS_OF_A_VERB.get(lexicon.language, _FORMS_OF_MOST_VERBS)
    has_ending = regex.fullmatch(_INFINITIVES[lexicon.language], word) is not None
    return has_ending and len(lexicon.forms(word)) >= fewest


def may_be_a_verb(segment: Segment, use: TermUse) -> bool:
    """Only English is checked. Its verbs have a form in -ing."""
    word = segment.text[use.start : use.end].strip().lower()
    if segment.language.partition("-")[0] != "en" or " " in word:
        return True
    english = lexicon_of("en")
    lemma = english.lemma(word) or word
    return any(english.knows(stem + "ing") for stem in (lemma, lemma[:-1], lemma + lemma[-1]))


def participle_ending(segment: Segment, use: TermUse) -> str | None:
    """The -ed or -ing by which an English word differs from the glossary's term."""
    is_english = segment.language.partition("-")[0] == "en"
    found = is_english and use.is_inflected and _PARTICIPLE.search(segment.text, use.start, use.end)
    return found[1].lower() if found else None


def reads_as_verb(segment: Segment, use: TermUse) -> bool | None:
    """Of an English word, by the words beside it. None if they do not tell."""
    before, after = segment.text[: use.start], segment.text[use.end :]
    if (
        segment.language.partition("-")[0] != "en"
        or " " in segment.text[use.start : use.end].strip()
    ):
        return None
    if _NOUN_BEFORE.search(before):
        return False
    if _VERB_BEFORE.search(before) or (
        _MAY_OPEN_A_VERB.search(before) and _OBJECT_AFTER.match(after)
    ):
        return True
    return None
