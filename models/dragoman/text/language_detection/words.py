"""Finds the words that say something about a text's language, and the script that they are in."""

import unicodedata
from collections.abc import Sequence

import regex

from dragoman.text.spans import protected_spans

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*+(?:['’\u200c\u200d][\p{L}\p{M}]++)*+")
_NOT_HAN = regex.compile(r"\P{Han}+")
_CYRILLIC = regex.compile(r"\p{Cyrillic}")
_OTHER_THAN_LATIN = regex.compile(r"[^\p{Latin}\P{L}]")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]+")
# Most prose has none of these, and is spared the slow search for protected spans.
_SIGN_OF_CODE = regex.compile(
    r"[\x1b#$%&/<>@\[\\_`{]|--|[.(][\w)]|[A-Za-z]-?\d|\d[A-Za-z]|[a-z][A-Z]"
)
_NAME_PARTICLES = frozenset(["al", "bin", "da", "de", "del", "der", "di", "la", "van", "von"])

_SAMPLE = 1500  # characters
_SAMPLE_PARTS = 6
_LONGEST_NAME = 4  # words


def all_words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text))


def prose_words(text: str) -> list[str]:
    """The words outside protected spans, such as addresses and placeholders."""
    if not _SIGN_OF_CODE.search(text):
        return all_words(text)
    pieces, position = [], 0
    for start, end, *_ in protected_spans(text, 0, len(text)):
        # In a script without spaces, a whole sentence can pass for one identifier.
        pieces += [text[position:start], *_UNSPACED.findall(text, start, end)]
        position = end
    return all_words(" ".join([*pieces, text[position:]]))


def sample_words(text: str) -> list[str]:
    """The prose of a short text, or of even parts from all over a long one."""
    words = prose_words(_even_parts(text, 4 * _SAMPLE))
    if not words and len(text) > 4 * _SAMPLE:
        words = prose_words(text)
    return _even_parts(" ".join(words), _SAMPLE).split()


def _even_parts(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    starts = (part * len(text) // _SAMPLE_PARTS for part in range(_SAMPLE_PARTS))
    parts = (text[start : start + most // _SAMPLE_PARTS] for start in starts)
    # A word or a placeholder at a part's edge may have been cut.
    return "\n".join(" ".join(part.split()[1:-1]) or part for part in parts)


def is_all_names(words: Sequence[str]) -> bool:
    return all(word[0].isupper() or word in _NAME_PARTICLES for word in words)


def looks_like_a_name(words: Sequence[str]) -> bool:
    is_initials = all(len(word) == 1 for word in words)
    return (
        len(words) <= _LONGEST_NAME
        and words[0][0].isupper()
        and words[-1][0].isupper()
        and is_all_names(words)
        and (len(words) == 1 or is_initials or not all(map(str.isupper, words)))
    )


def bytes_outside_names(words: Sequence[str]) -> int:
    """How much of a text is not capitalised. Bytes measure that more evenly than letters do."""
    return sum(len(word.encode()) for word in words if not word.istitle())


def is_latin(words: Sequence[str]) -> bool:
    return not _OTHER_THAN_LATIN.search("".join(words))


def chinese_tag(words: Sequence[str]) -> str:
    """It names no script if the characters are the same in both."""
    characters = _NOT_HAN.sub("", "".join(words))
    simplified, traditional = (
        len(characters.encode(each, "ignore")) for each in ("gb2312", "big5")
    )
    if simplified == traditional:
        return "zh"
    return "zh-Hans" if simplified > traditional else "zh-Hant"


def serbian_tag(words: Sequence[str]) -> str:
    letters = "".join(words)
    return "sr-Cyrl" if 2 * len(_CYRILLIC.findall(letters)) > len(letters) else "sr-Latn"
