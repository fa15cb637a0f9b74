"""Finds a caller's terms in a text."""

import functools
import unicodedata
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import regex

from dragoman.options import CheckedGlossary
from dragoman.text.scripts import CLUSTER, UNSPACED
from dragoman.text.spans import Span, SpanKind
from dragoman.text.terms.lexicon import Lexicon, dictionary_forms

# Scripts that have no spaces are matched cluster by cluster, and Korean syllable by syllable.
_WORD = regex.compile(
    rf"{CLUSTER}|\p{{Hangul}}|[\w--{UNSPACED}--\p{{Hangul}}]{{1,256}}|[^\s\u200b]", regex.V1
)
# An entry with any other sign, such as "C++" or "Steinway <D>", is a name, and has no forms.
_ONLY_WORDS = regex.compile(r"[\w\s\p{Pd}'’.,/()·]++")
# A Korean term starts a word, and only particles may follow it there.
_KOREAN_INSIDE_A_WORD = regex.compile(r"(?<=\p{Hangul})\p{Hangul}")
_KOREAN_PARTICLES = regex.compile(
    r"(?:에게|에서|으로|부터|까지|보다|처럼|한테|마다|하고|입니다|입니까|예요|에요|였다|라고|라는"
    r"|[은는이가을를의에와과로도만들나랑께다인]){1,4}(?!\p{Hangul})"
)


class _Term(NamedTuple):
    target: str
    is_name: bool  # it maps to itself, so it is never inflected
    is_inflected: bool = False  # in the text that it was found in


class Glossary:
    """Whole words match, the longest term first. A term with no capital matches in any case.

    It holds only strings, which the garbage collector need not walk. A *path* is some words, each
    with a space before it.
    """

    def __init__(self, terms: Mapping[str, str]) -> None:
        self._targets: dict[str, str] = {}  # by the path of the words as given
        self._names: set[str] = set()  # the paths of those that map to themselves
        # Each folded path that starts a term, and the path of the first term that ends there.
        self._first_ending: dict[str, str] = {}
        for source, target in terms.items():
            path = folded = ""
            for word in map(_composed, _WORD.findall(source)):
                path, folded = f"{path} {word}", f"{folded} {word.casefold()}"
                self._first_ending.setdefault(folded, "")
            self._first_ending[folded] = self._first_ending.get(folded) or path
            self._targets[path] = target
            (self._names.add if source == target else self._names.discard)(path)

    def find(
        self, text: str, start: int, end: int, lexicon: Lexicon | None = None
    ) -> Iterator[Span]:
        """With a lexicon, terms also match in their inflected forms, and are to be inflected."""
        if not self._targets:
            return
        matches = list(_WORD.finditer(text, start, end))
        readings = [_readings(_composed(match[0]), lexicon) for match in matches]
        first = 0
        while first < len(matches):
            last, term = self._longest_at(first, text, matches, readings)
            if term:
                inflects = lexicon and not term.is_name and _ONLY_WORDS.fullmatch(term.target)
                # The check of numbers would mend one that an entry changes, but reads no span.
                written = text[matches[first].start() : matches[last].end()] + term.target
                has_digits = any(map(str.isdigit, written))
                kind = SpanKind.INFLECTED_TERM if inflects and not has_digits else SpanKind.TERM
                yield Span(
                    matches[first].start(),
                    matches[last].end(),
                    kind,
                    term.target,
                    term.is_inflected,
                )
            first = last + 1

    def _longest_at(
        self,
        first: int,
        text: str,
        matches: list[regex.Match[str]],
        readings: list[tuple[str, ...]],
    ) -> tuple[int, _Term | None]:
        """The term that starts at this word, with its last word. A word as written wins."""
        found: tuple[int, _Term | None] = first, None
        paths, written = [""], ""
        for last in range(first, len(matches)):
            longer = [f"{path} {word}" for path in paths for word in readings[last]]
            paths = [path for path in longer if path.casefold() in self._first_ending]
            if not paths:
                break
            written = f"{written} {readings[last][0]}"
            if _parts_a_word(text, matches[first], matches[last]):
                continue
            for path in reversed(paths):
                term = self._term_at(path)
                if term and (path == written or not term.is_name):
                    found = last, term._replace(is_inflected=path != written)
        return found

    def _term_at(self, path: str) -> _Term | None:
        in_any_case = self._first_ending[path.casefold()] if path.isupper() else ""
        for given in (path, path.lower(), in_any_case):
            if given and given in self._targets:
                return _Term(self._targets[given], is_name=given in self._names)
        return None


def compiled_glossary(terms: Mapping[str, str]) -> Glossary:
    """Callers send the same glossary with request after request."""
    if isinstance(terms, CheckedGlossary):
        return terms.compiled(Glossary)
    return _compiled(tuple(terms), tuple(terms.values()))


@functools.lru_cache(maxsize=32)
def _compiled(sources: tuple[str, ...], targets: tuple[str, ...]) -> Glossary:
    return Glossary(dict(zip(sources, targets, strict=True)))


def _readings(word: str, lexicon: Lexicon | None) -> tuple[str, ...]:
    """The word as it is written, then each dictionary form that it may have."""
    if lexicon is None or not word[:1].isalpha():
        return (word,)
    lemmas = dictionary_forms(word, lexicon)
    return (word, *(lemma for lemma in lemmas if lemma.casefold() != word.casefold()))


def _parts_a_word(text: str, first: regex.Match[str], last: regex.Match[str]) -> bool:
    if _KOREAN_INSIDE_A_WORD.match(text, first.start()):
        return True
    goes_on = _KOREAN_INSIDE_A_WORD.match(text, last.end())
    return bool(goes_on) and not _KOREAN_PARTICLES.match(text, last.end())


def _composed(word: str) -> str:
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", word.replace("\u200c", "").replace("\u200d", ""))
