"""Gives a translation the spelling of the region that was asked for, such as de-CH or en-GB.

Models know languages and not regions. Where a rule or a word list settles the spelling, it is
applied to the model's own words. Any other region is reported as ignored.
"""

import functools
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import langcodes
import regex

from dragoman.catalog.languages import tag_of

WORD_LIST = Path(__file__).with_name("variants_english.txt")
# The word list's columns, by SCOWL's names. british_z is Oxford's spelling, with -ize.
ENGLISH_SPELLINGS = ("american", "british", "british_z", "canadian", "australian")
_SWISS = "swiss"
_REGIONS = {
    ("de", _SWISS): "CH LI",
    ("en", "american"): "US PH PR",
    ("en", "british"): "GB IE NZ ZA IN SG HK MT MY PK NG KE GH 150",
    ("en", "canadian"): "CA",
    ("en", "australian"): "AU",
}
_SPELLINGS = {
    (language, region): spelling
    for (language, spelling), regions in _REGIONS.items()
    for region in regions.split()
}
# A model of plain Portuguese mixes the two standards, so neither region is met by it.
_NO_USUAL_REGION = ("pt",)

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}_]+")
_OPENS_SENTENCE = regex.compile(r"(?r)(?:^|[.!?:…]\W*\s|[\n“„«‘(]|\s[\"'])\W*\Z")
_BEFORE_A_QUOTATION = regex.compile(r"(?r)[\"'“„«‘]|\w[-.]|\w:\s?")
_AFTER_CODE = regex.compile(r"[-.]\w|[:=(]")
_BEFORE_A_SURNAME = frozenset(["Dr", "Mr", "Mrs", "Ms", "Miss", "Prof", "Sir", "St"])
_LONGEST_LABEL = 2  # words
_LONGEST_OPENING = 12  # characters of punctuation and spaces before a sentence's first word
_LONGEST_SMALL_WORD = 4  # letters, of the words that a title leaves in lower case
# Other languages have such words too, as Spanish has "Color" and French has "Centre".
_SHARED_WITH_OTHER_LANGUAGES = regex.compile(r"(?:or|[tb]re|ter|isation|og|ogue|gramme)s?$")


class Variant(NamedTuple):
    """What is to be done about a target that says more than the model's tag does."""

    spelling: str | None = None  # to give to `respellings`
    name: str | None = None  # its standard tag; None if the model's tag says it all


@functools.lru_cache(maxsize=1024)
def variant_of(asked: str, served: str) -> Variant:
    """`asked` is the target as the caller wrote it, and `served` is the model's tag for it."""
    if asked == served or (tag := tag_of(asked)) is None:
        return Variant()
    wanted, offered = langcodes.get(tag), langcodes.get(served)
    subtags = set(wanted.variants or ()) - set(offered.variants or ())
    if wanted.language == "en" and subtags == {"oxendict"}:
        return Variant("british_z", tag)
    if subtags:
        return Variant(None, tag)
    if wanted.territory in (None, offered.territory):
        return Variant()
    if spelling := _SPELLINGS.get((str(wanted.language), str(wanted.territory))):
        return Variant(spelling, tag)
    is_usual = wanted.territory == offered.maximize().territory
    return Variant() if is_usual and wanted.language not in _NO_USUAL_REGION else Variant(None, tag)


def locale_of(spelling: str | None, target: str) -> str:
    """The tag whose signs numbers have. The regions of English all share theirs."""
    return "de-CH" if spelling == _SWISS else target


def respellings(
    text: str, spelling: str, *, source: str = "", kept: Iterable[tuple[int, int]] = ()
) -> list[tuple[int, int, str]]:
    """The start, end and new form of each word to change, in order.

    `text` is prose with no markup, and `source` is what it translates. Names stay as they are, and
    so does any word that touches a range in `kept`.
    """
    words = list(_WORD.finditer(text))
    if spelling == _SWISS:
        changes = _without_sharp_s(words, source)
    else:
        changes = _english(words, _word_list(spelling), source)
    ranges = list(kept)
    return [
        (word.start(), word.end(), new)
        for word, new in changes
        if not any(start < word.end() and word.start() < end for start, end in ranges)
    ]


def respell(
    text: str, spelling: str, *, source: str = "", kept: Iterable[tuple[int, int]] = ()
) -> str:
    pieces, position = list[str](), 0
    for start, end, new in respellings(text, spelling, source=source, kept=kept):
        pieces += text[position:start], new
        position = end
    return "".join(pieces) + text[position:]


_Changes = Iterable[tuple[regex.Match[str], str]]


def _without_sharp_s(words: list[regex.Match[str]], source: str) -> _Changes:
    """Only German has the letter, so a word that has it in the source is a name or a quotation."""
    copied = {word for word in _WORD.findall(source) if "ß" in word.lower()}
    for word in words:
        old = word[0]
        if "ß" in old.lower() and len(old) > 1 and not {old, old.removesuffix("s")} & copied:
            double = "SS" if old.replace("ß", "").isupper() else "ss"
            yield word, old.replace("ß", double).replace("ẞ", "SS")


def _english(words: list[regex.Match[str]], spellings: dict[str, str], source: str) -> _Changes:
    for place, word in enumerate(words):
        old = word[0]
        if (new := spellings.get(old.lower())) is None:
            continue
        if old.islower():
            if not _is_quoted(word, source):
                yield word, new
        elif (old.istitle() or old.isupper()) and not _is_in_a_name(words, place, source):
            yield word, new.upper() if old.isupper() else new.capitalize()


def _is_quoted(word: regex.Match[str], source: str) -> bool:
    """Whether the source has this very word too, in quotes or as a part of some code."""
    text, (start, end) = word.string, word.span()
    is_marked = _BEFORE_A_QUOTATION.match(text, 0, start) or _AFTER_CODE.match(text, end)
    return bool(is_marked) and word[0] in _WORD.findall(source)


def _is_in_a_name(words: list[regex.Match[str]], place: int, source: str) -> bool:
    """Of a word with a capital, as in "Pearl Harbor" and "the World Health Organization"."""
    word, text = words[place], words[place].string
    neighbours = [each for each in words[max(0, place - 1) : place + 2] if each is not word]
    capitals = [each[0] for each in neighbours if each[0][0].isupper() and each[0] != "I"]
    in_source = {each.lower() for each in _WORD.findall(source) if each[0].isupper()}
    is_copied = word[0].lower() in in_source
    if is_copied and any(each.lower() in in_source for each in capitals):
        return True
    is_title = all(not each[0].islower() or len(each[0]) <= _LONGEST_SMALL_WORD for each in words)
    is_title = is_title and not text.rstrip().endswith((".", "!", "?"))
    is_title = is_title and 2 * sum(each[0].islower() for each in words) < len(words)
    before = text[max(0, word.start() - _LONGEST_OPENING) : word.start()]
    if place and words[place - 1][0] in _BEFORE_A_SURNAME:
        return True
    is_first = place == 0 or bool(_OPENS_SENTENCE.search("x" + before))
    following = words[place + 1][0] if place + 1 < len(words) else ""
    if is_title or word[0].isupper() or (is_first and following not in capitals):
        # Its capital says nothing, so only the source can show that it is a name.
        is_label = is_title or word[0].isupper() or len(words) <= _LONGEST_LABEL
        return is_copied and not (is_label and _SHARED_WITH_OTHER_LANGUAGES.search(word[0].lower()))
    return True


@functools.cache
def _word_list(spelling: str) -> dict[str, str]:
    column = 1 + ENGLISH_SPELLINGS.index(spelling)
    rows = (line.split() for line in WORD_LIST.read_text("utf-8").splitlines() if line[0] != "#")
    return {row[0]: row[column] for row in rows if row[column] != "="}
