"""Where sentences end, and where an over-long one is best cut."""

import re
from collections.abc import Iterator

import regex
import sentencex

from dragoman.text.scripts import CASELESS, CLUSTER, HAN_OR_KANA, LOWER, UPPER

_WINDOW = 4000  # characters in one call, which holds the GIL and is not linear on every input
# sentencex does not split inside quotes or brackets, where a model drops sentences all the same.
_ENCLOSING = regex.compile(r"""[\p{Ps}\p{Pe}\p{Pi}\p{Pf}"\n\r]|(?<!\w)'|'(?!\w)""")
# Initials in a script without case, such as ค.ศ., and the shortened words of Thai.
_SYLLABLE = rf"[{CASELESS}--{HAN_OR_KANA}--\p{{Hangul}}][\p{{M}}\u200c\u200d]{{0,4}}+"
_INITIALS = regex.compile(
    rf"(?<=\p{{Thai}})\.(?!\.)|(?<![\p{{L}}\p{{M}}])(?:(?:{_SYLLABLE}){{1,3}}+\.){{2,}}+", regex.V1
)
# Simple text with no stop before its end. Greek and Armenian also end sentences with ";" and ":".
_ONE_SENTENCE = re.compile(
    rf"""[ "-\-/->@-~{UPPER}{LOWER}‘’‚“”„«»–—€£°]++(?:[.!?]["'’”“»)]*+)?(?<! )"""
)
_UNKNOWN_STOPS = regex.compile("[។៕།]")  # of Khmer and Tibetan, which sentencex does not know
_CLOSERS = regex.compile(r"""[\p{Pe}\p{Pf}"']*+(?:[ \xa0\u202f]»(?=\s|$))?""")
# German closes a quotation with a sign that opens one in Chinese, where no space tells them apart.
_ANY_CLOSERS = regex.compile(r"""[\p{Pe}\p{Pi}\p{Pf}"']*+(?:[ \xa0\u202f]»(?=\s|$))?""")
# Japanese and Korean tie a quotation to the rest of its sentence with a particle.
_CONTINUES = regex.compile(r"\s*+(?:[\p{Ll},;:،，、]|と|って|이?라[고며는]|하고\s)|[고며]\s")
_CLAUSE_ENDS = [
    regex.compile(pattern, regex.V1)
    for pattern in (
        r"[;:؛]\s|[；：៖]",
        r"\s[\-–]\s|—",
        r"[,،]\s|[，、၊]|(?<=\P{ASCII}),(?!\d)",
        r"[\s\u200b་]",
        r"\p{Hiragana}(?=[\p{Han}\p{Katakana}])",  # a Japanese word starts after a particle
        CLUSTER,
        r"\X",
    )
]

# For these languages sentencex compiles a pattern at each full stop, which is a hundred times
# slower. They take the abbreviations of a neighbour, and the rule of that pattern is applied here.
_FAST_NEIGHBOUR = {"ca": "es", "oc": "es", "da": "en", "kl": "en"}
_NO_CAPITAL_FOLLOWS = regex.compile(r"(?<=\.)\W{0,20}+[\d\p{Ll}]")
_DANISH_ABBREVIATION = regex.compile(
    r"(?i)(?<=\b(?:hr|fr|frk|skt|kgl|ca|jf|jvf|evt|inkl|ekskl|mht|pga|ifm|iflg|vedr|hhv|dvs|fx"
    r"|f\.eks|bl\.a|nr|kl|tlf|afd|adm|dir|tidl|fhv|\d{1,2})\.)"
)


def sentence_ends(text: str, language: str) -> Iterator[int]:
    """In order. The last is the text's own end."""
    language = language.partition("-")[0]
    if language not in ("el", "hy") and _ONE_SENTENCE.fullmatch(text):
        yield len(text)
        return
    masked, start = _masked(text), 0
    while start < len(text):
        window = masked[start : start + _WINDOW]
        found = sentencex.get_sentence_boundaries(_FAST_NEIGHBOUR.get(language, language), window)
        ends = [len(window[: each["end_index"]].rstrip()) for each in found[:-1]]
        for end in (start + end for end in ends):
            if language in _FAST_NEIGHBOUR and _ends_an_abbreviation(text, end, language):
                continue
            closers = _CLOSERS if text[end - 1] in "。！？" else _ANY_CLOSERS
            closed = closers.match(text, end).end()  # type: ignore[union-attr]
            if closed == end or not _CONTINUES.match(text, closed):  # "Go!" he said.
                yield closed
        if start + _WINDOW >= len(text):
            break
        start += max(ends[-1] if ends else 0, _WINDOW // 2)
    yield len(text)


def _masked(text: str) -> str:
    """The text as sentencex should see it, character for character."""
    text = _ENCLOSING.sub(" ", text)
    if text.isascii():
        return text
    return _UNKNOWN_STOPS.sub("。", _INITIALS.sub(lambda match: match[0].replace(".", "-"), text))


def _ends_an_abbreviation(text: str, end: int, language: str) -> bool:
    is_danish = language in ("da", "kl")
    return bool(
        _NO_CAPITAL_FOLLOWS.match(text, end)
        or (is_danish and _DANISH_ABBREVIATION.match(text, end))
    )


def clause_end(text: str, start: int, end: int) -> int:
    """The strongest boundary in the middle half of text[start:end]."""
    quarter, middle = (end - start) // 4, (start + end) // 2
    for pattern in _CLAUSE_ENDS:
        places = [match.end() for match in pattern.finditer(text, start + quarter, end - quarter)]
        if places := [place for place in places if place < end]:
            return min(places, key=lambda place: abs(place - middle))
    return middle
