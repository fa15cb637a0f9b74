"""Decides which terms a translation must hold, and finds a draft's words for each."""

import bisect
import itertools
import math
from dataclasses import replace
from typing import NamedTuple

from dragoman.text.scripts import has_unspaced
from dragoman.text.segment import TermUse
from dragoman.text.terms.forms import Forms, forms_of
from dragoman.text.terms.lexicon import dictionary_forms, lexicon_of
from dragoman.text.terms.part_of_speech import (
    is_verb,
    may_be_a_verb,
    may_be_either,
    participle_ending,
    reads_as_verb,
    was_written_as_verb,
)
from dragoman.translators.neural.draft import Draft, DraftReader, Word
from dragoman.translators.neural.reading import ModelSegment
from dragoman.translators.neural.spec import Tokenizer

# In nats, where the part of speech is unknown. On t5-small, 97% of nouns that were forced in
# rightly cost under 20, and each that was forced into a verb's place cost 8 or more.
_SURPRISE_AT_A_WRONG_READING = 20.0
_SURPRISE_AT_A_LIKELY_VERB = 8.0  # since most entries are nouns

_LEAST_SHARE = 0.12  # of a word's attention
_CLEAR_SHARE = 0.35  # with so much, a word plainly translates what it looks at
_WHOLE_SHARE = 0.6  # a compound with less translates another word too
_OF_THE_BEST = 0.6
_MOST_WORDS = 3  # of English, for one term
_CONTENT_LETTERS = 5  # articles and prepositions look at their noun too, and are shorter


class WantedTerm(NamedTuple):
    use: TermUse
    forms: Forms
    source_tokens: list[int]  # places among the segment's tokens
    own_words: list[int]  # places among the free translation's words
    is_verb: bool | None  # of the entry; None if we cannot tell
    is_sure: bool  # that the source has the same part of speech
    most_surprise: float  # that the model may have at it, before it counts as a wrong reading

    def as_written_in(self, draft: Draft, segment: ModelSegment) -> "WantedTerm":
        most = len(segment.text[self.use.start : self.use.end].split())
        return self._replace(own_words=own_words(draft, self.source_tokens, most))

    def is_overruled_in(self, draft: Draft) -> bool:
        """Whether the caller's prefix has begun another word for it."""
        is_given = any(draft.words[place].given for place in self.own_words)
        given = "".join(word.space + word.text for word in draft.words if word.given)
        return is_given and not self.forms.count_in(given)


def stands_alone(segment: ModelSegment, use: TermUse) -> bool:
    """As on a button or above a column."""
    return not any(map(str.isalnum, segment.text[: use.start] + segment.text[use.end :]))


def wanted_terms(free: Draft, reader: DraftReader) -> list[WantedTerm]:
    """A match that is plainly another part of speech than its entry is left out."""
    segment, terms = reader.segment, []
    for use in segment.terms:
        forms = forms_of(use.entry, reader.speller.language)
        tokens = source_tokens(segment, use, reader.model.tokenizer)
        words = own_words(free, tokens, len(segment.text[use.start : use.end].split()))
        in_glossary, in_source = is_verb(forms), reads_as_verb(segment, use)
        written = [free.words[place].text for place in words]
        doubted = _SURPRISE_AT_A_WRONG_READING
        if stands_alone(segment, use) and not use.is_inflected:
            in_source = in_glossary  # nothing says that it is another part of speech
        elif ending := participle_ending(segment, use):
            as_verb = in_source is not False and was_written_as_verb(written, forms.lexicon)
            if ending == "ing" and not as_verb:
                continue  # "the building" is neither "build" the verb nor "build" the noun
            in_source = True
        elif in_source is None and not any(map(forms.count_in, written)):
            in_source = was_written_as_verb(written, forms.lexicon)
            small = [word.lower() for word in written]
            if in_glossary and not in_source and was_written_as_verb(small, forms.lexicon):
                # "Speichern" is a verb with a capital, or a form of "Speicher".
                in_source, doubted = None, _SURPRISE_AT_A_LIKELY_VERB
        if in_source is False and may_be_either(forms):
            in_glossary = False
        is_sure = in_glossary is not None and in_source is not None
        if is_sure and in_glossary != in_source:
            if may_be_a_verb(segment, use):
                continue
            is_sure = False  # a noun that the glossary or the model turns into a verb
        doubted = _SURPRISE_AT_A_LIKELY_VERB if in_source else doubted
        most_surprise = math.inf if is_sure else doubted
        terms.append(WantedTerm(use, forms, tokens, words, in_glossary, is_sure, most_surprise))
    return terms


def held_terms(terms: list[WantedTerm], draft: Draft) -> dict[TermUse, int]:
    """The uses that the draft has a form for, each with the place of that form's last word.

    A form counts for the use that it looks at. One that looks at none translates another word, as
    "Vertrag" may for "contract" when the term is "Agreement". It counts only for a use that the
    draft has no other word for.
    """
    words, held = draft.words, dict[TermUse, int]()
    ends = list(itertools.accumulate(len(word.space + word.text) for word in words))
    text = "".join(word.space + word.text for word in words)
    for forms in dict.fromkeys(term.forms for term in terms):
        uses = [term for term in terms if term.forms is forms]
        found = [
            range(bisect.bisect(ends, start), bisect.bisect_left(ends, end) + 1)
            for start, end in forms.places_in(text)
        ]
        shares = [
            (max(_share(words[place], term) for place in places), use, form)
            for use, term in enumerate(uses)
            for form, places in enumerate(found)
        ]
        taken, of_forms = set[int](), {place for places in found for place in places}
        for share, use, form in sorted(shares, reverse=True):
            term = uses[use]
            if form in taken or term.use in held:
                continue
            is_own = share >= _LEAST_SHARE or words[found[form][0]].given
            if is_own or of_forms.issuperset(_clear_words(draft, term)):
                taken.add(form)
                held[term.use] = found[form][-1]
    return held


def _share(word: Word, term: WantedTerm) -> float:
    return 0 if word.looks_at is None else float(word.looks_at[term.source_tokens].sum())


def _clear_words(draft: Draft, term: WantedTerm) -> list[int]:
    """The places of the words that plainly translate the term's source."""
    places = own_words(draft, term.source_tokens, _MOST_WORDS)
    return [place for place in places if _share(draft.words[place], term) >= _CLEAR_SHARE]


def missing_entries(terms: list[WantedTerm], draft: Draft) -> list[str]:
    """An entry for each use that the draft lacks."""
    held = held_terms(terms, draft)
    return [term.use.entry for term in terms if term.use not in held]


def put_in_entries(terms: list[WantedTerm], draft: Draft, segment: ModelSegment) -> None:
    """The last resort, when no search gave a term: its entry replaces the model's own words.

    An entry is a dictionary form, so that is right only for a noun that needs no other.
    """
    held, edits = held_terms(terms, draft), []
    for term in terms:
        is_noun = not term.is_verb and (
            term.is_sure
            or reads_as_verb(segment, term.use) is False
            or (term.use.start > 0 and segment.text[term.use.start].isupper())
        )
        needs_another_form = term.use.is_inflected and len(term.forms.all) > 1
        if term.use in held or needs_another_form or not is_noun:
            continue
        places = _clear_words(draft, term)
        words = draft.words[places[0] : places[-1] + 1] if places else []
        is_free = not any(
            word.given or word.span is not None or not word.text[0].isalpha() for word in words
        )
        has_another = any(other.forms.count_in(word.text) for other in terms for word in words)
        is_more = any(
            term.forms.is_compound(word.text) and _share(word, term) < _WHOLE_SHARE
            for word in words
        )
        if words and len(words) == len(places) and is_free and not has_another and not is_more:
            edits.append((places[0], places[-1] + 1, term.use.entry))
    limit = len(draft.words)
    for first, end, entry in sorted(edits, reverse=True):
        if end <= limit:
            text = (
                entry if first or not entry.split()[0].islower() else entry[0].upper() + entry[1:]
            )
            draft.words[first:end], limit = [replace(draft.words[first], text=text)], first


def source_tokens(segment: ModelSegment, use: TermUse, tokenizer: Tokenizer) -> list[int]:
    """Places among the segment's tokens."""
    offsets = enumerate(tokenizer.offsets(segment.text))
    return [place for place, (start, end) in offsets if start < use.end and use.start < end]


def own_words(draft: Draft, tokens: list[int], most: int) -> list[int]:
    """The places, in order, of at most `most` words that look at those source tokens."""
    weights = {
        place: share
        * (1 if has_unspaced(word.text) else min(1, len(word.text) / _CONTENT_LETTERS) ** 2)
        for place, word in enumerate(draft.words)
        if word.looks_at is not None and word.span is None and word.text[0].isalpha()
        if (share := float(word.looks_at[tokens].sum())) >= _LEAST_SHARE
    }
    ranked = sorted(weights, key=lambda place: -weights[place])[:most]
    return sorted(place for place in ranked if weights[place] >= _OF_THE_BEST * weights[ranked[0]])


def terms_in_draft(segment: ModelSegment, draft: Draft, tokenizer: Tokenizer) -> dict[str, str]:
    """A glossary for a second leg: the words that the first wrote for each term, and its entry."""
    glossary = {}
    for use in segment.terms:
        places = own_words(draft, source_tokens(segment, use, tokenizer), _MOST_WORDS)
        while places and places[-1] - places[0] >= _MOST_WORDS:
            places.pop()
        words = draft.words[places[0] : places[-1] + 1] if places else []
        if words and all(word.span is None for word in words):
            english = "".join(word.space + word.text for word in words).strip()
            glossary[_singular(english) if use.is_inflected else english] = use.entry
    return glossary


def _singular(english: str) -> str:
    """As a glossary has it. The second leg then sees that its own source is a plural."""
    head, space, last = english.rpartition(" ")
    lemmas = dictionary_forms(last, lexicon_of("en")) if last.isalpha() else ()
    return head + space + next((each for each in lemmas if each != last), last)


def keep_attention_on_term(draft: Draft, tokens: list[int], forms: Forms) -> None:
    """An article looks at its noun to agree with it, but tags on the source term are not for it."""
    if " " in forms.entry or not any(forms.count_in(word.text) for word in draft.words):
        return
    for word in draft.words:
        if word.looks_at is not None and not forms.count_in(word.text):
            word.looks_at[tokens] = 0
