"""What text work must know about writing systems: which have spaces, and which have case.

The public strings are parts of patterns. Most use set operations, so compile them with `regex.V1`.
"""

import re
from functools import lru_cache

import regex

# Most sentences are *simple*: they have only ASCII, these precomposed letters, and a few signs.
_CASED = [*range(0xC0, 0x250), *range(0x386, 0x3CF), *range(0x400, 0x460), 0x490, 0x491]
UPPER = "A-Z" + "".join(filter(str.isupper, map(chr, _CASED)))
LOWER = "a-z" + "".join(filter(str.islower, map(chr, _CASED)))
SIGNS = "‘’‚“”„«»–—…¿¡€£°"
_SIMPLE = re.compile(f"[ -~{UPPER}{LOWER}{SIGNS}]*")

_IN_WORDS = r"[\p{L}\p{M}\p{Nl}]"
_KANA = r"\p{Hiragana}\p{Katakana}ー\u3099\u309a\uff70\uff9e\uff9f"
# Chinese and Japanese have no spaces even between sentences.
HAN_OR_KANA = rf"[[\p{{Han}}\p{{Bopomofo}}〆{_KANA}]&&{_IN_WORDS}]"
# Letters of the scripts that have no spaces between words.
UNSPACED = (
    rf"[[{HAN_OR_KANA}\p{{Thai}}\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}\p{{Tibetan}}\p{{Yi}}"
    rf"\p{{Tai_Le}}\p{{New_Tai_Lue}}\p{{Tai_Tham}}\p{{Javanese}}\p{{Balinese}}]&&{_IN_WORDS}]"
)
CASELESS = rf"[[\p{{Lo}}--\p{{Latin}}]{UNSPACED}]"
# Punctuation that takes the room of a Chinese character, and so needs no space beside it.
WIDE_SIGN = r"[[\u3001-\u303f\u30fb\uff01-\uff65]&&[\p{P}\p{S}]]"
# The least unit of an unspaced script that may stand alone: a letter, with the vowel that is
# written before it, its marks, the consonants stacked under it, and a vowel that only follows.
CLUSTER = (
    rf"(?:[เ-ไເ-ໄ]?{UNSPACED}"
    r"(?:[\u17d2\u1039]\p{L}|[\p{M}\u200c\u200d\uff9e\uff9fะาำๅະາຳ]){0,30}+)"
)

_MARK = regex.compile(r"\p{M}")
_CASELESS = regex.compile(CASELESS, regex.V1)
_UNSPACED = regex.compile(UNSPACED, regex.V1)
_HAN_OR_KANA = regex.compile(HAN_OR_KANA, regex.V1)
_WIDE = regex.compile(rf"[{HAN_OR_KANA}{WIDE_SIGN}]", regex.V1)
# How many characters of English one letter of these scripts is worth, in translated news.
_DENSE_SCRIPTS = [
    (regex.compile(r"\p{Han}"), 3.2),
    (regex.compile(r"\p{Hangul}"), 2.3),
    (regex.compile(f"[{_KANA}]"), 1.7),
    (regex.compile(r"\p{Hebrew}"), 1.3),
    (regex.compile(r"\p{Ethiopic}"), 1.7),
]
_ENCODED_SIGN = re.compile(rb"\xe2..|\xc2.")  # no simple letter starts with either byte
_KEEP_LETTERS = bytes(code if code > 127 or chr(code).isalpha() else 32 for code in range(256))
_KEEP_DIGITS = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))

LETTER = regex.compile(r"\p{L}")
LETTERS = regex.compile(r"[\p{L}\p{M}]++")


@lru_cache(maxsize=16)  # each check of one sentence asks again
def is_simple(text: str) -> bool:
    return text.isprintable() if text.isascii() else _SIMPLE.fullmatch(text) is not None


def simple_words(text: str, *, with_digits: bool = False) -> list[bytes]:
    """The runs of letters in simple text, in UTF-8. That is several times faster than a pattern."""
    encoded = text.encode() if text.isascii() else _ENCODED_SIGN.sub(b" ", text.encode())
    return encoded.translate(_KEEP_DIGITS if with_digits else _KEEP_LETTERS).split()


def in_word(character: str) -> bool:
    """Whether it is a letter, a digit, or a mark such as a vowel sign."""
    return character.isalnum() or (character > "\x7f" and _MARK.match(character) is not None)


def has_caseless(text: str) -> bool:
    return not is_simple(text) and _CASELESS.search(text) is not None


def has_unspaced(text: str) -> bool:
    return not is_simple(text) and _UNSPACED.search(text) is not None


def is_wide(character: str) -> bool:
    """Whether it is a letter or a sign of Chinese or Japanese."""
    return _WIDE.match(character) is not None


def is_chinese_or_japanese(text: str) -> bool:
    """Names in Latin letters may make up most of such a text's characters."""
    return not text.isascii() and 6 * len(_HAN_OR_KANA.findall(text)) > sum(map(str.isalpha, text))


def comparable_length(text: str) -> float:
    """About how many characters the same would take in English, whatever the tokenizer."""
    if not has_caseless(text):
        return len(text)
    return len(text) + sum(
        (worth - 1) * len(letter.findall(text)) for letter, worth in _DENSE_SCRIPTS
    )
