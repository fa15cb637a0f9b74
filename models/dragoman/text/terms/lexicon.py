"""A language's words with their dictionary forms, from simplemma."""

import contextlib
import functools
import re
import threading
import zlib
from collections.abc import Mapping

_BUCKETS = 4096
_SHORTEST_STEM = 4
_DICTIONARY_NAMES = {"no": "nb", "sr": "hbs", "hr": "hbs", "bs": "hbs", "fil": "tl"}
_OPENING, _INDEXING = threading.Lock(), threading.Lock()


class Lexicon:
    """For a language that simplemma lacks, it knows no word."""

    def __init__(self, language: str) -> None:
        from simplemma.strategies.dictionaries import StreamDictionaryFactory

        self.language = language
        self._name = _DICTIONARY_NAMES.get(language, language)
        self._lemmas: Mapping[str, str] = {}
        with contextlib.suppress(ValueError):
            self._lemmas = StreamDictionaryFactory().get_dictionary(self._name)
        self._buckets: list[bytes] = []
        self.lemma = functools.lru_cache(maxsize=1 << 15)(self._lemma)

    def _lemma(self, word: str) -> str | None:
        return self._lemmas.get(word)

    def knows(self, word: str) -> bool:
        """In lower case or with a capital."""
        return bool(self.lemma(word.lower()) or self.lemma(word.capitalize()))

    def forms(self, lemma: str) -> list[str]:
        """The words other than itself that have this dictionary form."""
        if not self._lemmas:
            return []
        if not self._buckets:
            with _INDEXING:
                self._buckets = self._buckets or self._index_by_lemma()
        key = lemma.encode()
        pairs = (line.partition(b"\t") for line in self._buckets[_bucket(key)].splitlines())
        return [form.decode() for own, _, form in pairs if own == key]

    def _index_by_lemma(self) -> list[bytes]:
        """Lines of a lemma and a form. As a dict, German's million would take ten times more."""
        from simplemma.strategies.dictionaries import DefaultDictionaryFactory

        buckets = [bytearray() for _ in range(_BUCKETS)]
        for form, lemma in DefaultDictionaryFactory(0).get_dictionary(self._name).items():
            if form != lemma:
                buckets[_bucket(lemma.encode())] += f"{lemma}\t{form}\n".encode()
        return list(map(bytes, buckets))


def _bucket(lemma: bytes) -> int:
    return zlib.crc32(lemma) % _BUCKETS


@functools.lru_cache(maxsize=1 << 15)
def dictionary_forms(word: str, lexicon: Lexicon) -> tuple[str, ...]:
    """All that the word may have, in its own case. Those of an unlisted word are guessed."""
    small = word.lower()
    lemmas = [each for form in (word, small, small.capitalize()) if (each := lexicon.lemma(form))]
    if lexicon.language == "en" and not lemmas:
        plurals = (("s", ""), ("es", ""), ("ies", "y"))
        lemmas = [
            word.removesuffix(ending) + stem for ending, stem in plurals if word.endswith(ending)
        ]
    elif lexicon.language == "en" and (stem := re.sub("(ed|ing)$", "", small)) != small:
        # The dictionary files "cancelled" and "setting" under themselves.
        stems = (stem, stem + "e", stem[:-1] if stem[-2:-1] == stem[-1:] else "")
        lemmas += (each for each in stems if len(each) > 2 and lexicon.lemma(each))
    elif not lemmas and word.isalpha():
        lemmas = [word[:-size] for size in (1, 2) if len(word) - size >= _SHORTEST_STEM]
    if word.isupper():
        return tuple(dict.fromkeys(each.upper() for each in lemmas))
    first = str.upper if word[0].isupper() else str.lower
    return tuple(dict.fromkeys(first(each[0]) + each[1:] for each in lemmas if each))


def lexicon_of(tag: str) -> Lexicon:
    with _OPENING:  # or callers that come together would each load their own
        return _lexicon_of(tag.partition("-")[0])


_lexicon_of = functools.lru_cache(maxsize=12)(Lexicon)
