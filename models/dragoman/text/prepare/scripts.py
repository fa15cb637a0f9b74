"""Moved to `dragoman.text.scripts`."""

from dragoman.text.scripts import (
    CASELESS,
    CLUSTER,
    HAN_OR_KANA,
    UNSPACED,
    WIDE_SIGN,
    comparable_length,
    has_caseless,
    has_unspaced,
    in_word,
    is_chinese_or_japanese,
    is_wide,
)

__all__ = [
    "CASELESS",
    "CLUSTER",
    "HAN_OR_KANA",
    "UNSPACED",
    "WIDE_SIGN",
    "comparable_length",
    "has_caseless",
    "has_unspaced",
    "in_word",
    "is_chinese_or_japanese",
    "is_wide",
]
