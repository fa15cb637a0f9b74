"""Reads the numbers of a sentence and of its translation, in any language, and compares them."""

import contextlib
import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property, lru_cache

import regex
from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

from dragoman.errors import brief
from dragoman.results import WarningCode
from dragoman.text.scripts import has_caseless, is_simple
from dragoman.text.units import (
    conversions,
    has_unit_sign,
    may_name_a_unit,
    quantities,
    swapped_units,
)

# Two Burmese letters are commonly typed as the digits that they look like, and the Zawgyi
# encoding of Burmese keeps tone marks in the place of the Shan digits.
_DIGIT = regex.compile(
    r"(?!(?<![၀-၉]-?)(?:၄င|၀(?![၀-၉.,]))|(?<=[\p{L}\p{M}\u1090-\u1099])[\u1090-\u1099])\d"
)
_ANY_DIGIT = re.compile("[0-9]")
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
NUMBER = re.compile(
    r"[0-9]{1,3}(?:[^\S\x1c-\x1f][0-9]{3}(?![0-9]))++(?:[.,][0-9]++)?|[0-9]++(?:[.,:'’][0-9]++)*+"
    r"|(?<![^\s($£€¥=<>+−-])\.[0-9]++(?![.,:][0-9])"  # as in .5 mg
)
_LONGEST_NUMBER = 40  # characters. A longer one is compared piece by piece.
_DIGITS = regex.compile(rf"[0-9]{{1,{_LONGEST_NUMBER}}}")
_SEPARATORS = str.maketrans("٫٬،", ".,,")
GROUPED = regex.compile(
    r"(?P<whole>[1-9]\d{0,2}(?P<sign>[.,'’\s])(?:\d{2,3}(?P=sign))*\d{3})"
    r"(?:(?!(?P=sign))[.,](?P<part>\d+))?"
)
DECIMAL = regex.compile(r"(?P<whole>\d+|(?=\.))(?:[.,](?P<part>\d+))?")
_CLOCK = regex.compile(r"(?P<hour>[01]?\d|2[0-4])(?:[.:](?P<minute>[0-5]\d))?")
_HOUR_SIGN = regex.compile(
    r"(?i)\s?(?:(?:(?P<half>[ap])\.?\s?m|h|uhr|heures?|horas?|o['’]clock|ч)(?!\p{L})|[時时点點시]|น\.)"
)
_BEFORE_AN_HOUR = regex.compile(r"(?ir)\b(?:at|by|until|um|bis|à|ora|orele|las?|alle|às|om|в)\s")
_UNTIL_AN_HOUR = regex.compile(r"(?i)\s?(?:[-–]|to|and|or)\s?\d\d?(?:[.:]\d\d)?\s?p\.?m\b")
_MONTH_SIGN = regex.compile(r"\s?[月월]")
_CENTURY_SIGN = regex.compile(r"\s?(?:世[纪紀]|세기)")
_YEAR_BEFORE = regex.compile(r"(?r)(?<!\d)(?P<century>19|20)\d\d\s?[-–/]\s?")
_DECADE = regex.compile(r"['’]?s\b|er|\s?(?:年代|년대)|-")
_BUDDHIST_ERA = 543  # years ahead, in Thai, Lao and Khmer
_BUDDHIST_YEARS = range(2300, 2700)


@dataclass(frozen=True, eq=False)
class Number:
    written: str
    start: int
    end: int  # after its word of scale, if it has one
    values: frozenset[Fraction]  # 1,250 may be either of two, and so may 4 o'clock
    scale: int = 1  # of a word such as "million" after it, which `values` leaves out
    optional: bool = False  # another language may well have no number for it
    is_month: bool = False
    parts: tuple["Number", ...] = ()  # 16.15 may be a time, and 3,4 a list

    @cached_property
    def amounts(self) -> set[Fraction]:
        return set(self.values) if self.scale == 1 else {each * self.scale for each in self.values}


def with_plain_digits(text: str) -> str:
    if is_simple(text) and unicodedata.is_normalized("NFKC", text):
        return text
    # An ellipsis would become three signs, and move what follows it.
    text = unicodedata.normalize("NFKC", text.replace("…", "!")).translate(_SEPARATORS)
    if not _OTHER_DIGIT.search(text):
        return text
    return _DIGIT.sub(lambda digit: str(int(digit[0])), text)


def read_numbers(text: str, language: str) -> list[Number]:
    """The text must have plain digits."""
    numbers: list[Number] = []
    for match in NUMBER.finditer(text):
        for number in _numbers_in(match, language):
            if numbers and _continues(numbers[-1], number, text):
                number = _sum(numbers.pop(), number, text)
            numbers.append(number)
    return numbers


def _numbers_in(match: re.Match[str], language: str) -> Iterator[Number]:
    text, (start, end) = match.string, match.span()
    parts = tuple(_parts(match))
    clock, sign = _CLOCK.fullmatch(match[0]), _HOUR_SIGN.match(text, end)
    values = _values(match[0]) if len(match[0]) <= _LONGEST_NUMBER else set()
    if clock and (sign or ":" in match[0]):
        yield replace(parts[0], values=_hours(int(clock["hour"]), sign["half"] if sign else None))
        yield from parts[1:]
    elif not values:  # a date, a version or a list
        yield from (replace(part, is_month=True) if len(parts) == 3 else part for part in parts)
    else:
        scale, end = scale_at(text, end, language)
        is_hour = _BEFORE_AN_HOUR.match(text, 0, start) or _UNTIL_AN_HOUR.match(text, end)
        if clock and scale == 1 and is_hour:
            hours = _hours(int(clock["hour"]), None)
            parts = (replace(parts[0], values=hours), *parts[1:])
        if scale == 1 and match[0].isdigit():
            values |= set(map(Fraction, _other_years(match, language)))
        is_month = _MONTH_SIGN.match(text, end) or "/" in text[max(0, start - 1) : end + 1]
        yield Number(
            text[start:end],
            start,
            end,
            frozenset(values),
            scale,
            optional=match[0] == "00" or bool(_CENTURY_SIGN.match(text, end)),
            is_month=bool(is_month),
            parts=parts if scale == 1 else (),
        )


def may_be_a_time(text: str, start: int, end: int) -> bool:
    return bool(_CLOCK.fullmatch(text, start, end)) and bool(
        ":" in text[start:end]
        or _HOUR_SIGN.match(text, end)
        or _BEFORE_AN_HOUR.match(text, 0, start)
        or _UNTIL_AN_HOUR.match(text, end)
    )


def _parts(match: re.Match[str]) -> Iterator[Number]:
    for digits in _DIGITS.finditer(match.string, *match.span()):
        is_zero_minutes = digits[0] == "00" and digits.start() > match.start()
        value = frozenset([Fraction(int(digits[0]))])
        is_month = bool(_MONTH_SIGN.match(match.string, digits.end())) or (
            digits.start() > match.start() and match.string.startswith(".", digits.end())  # 30.9.
        )
        yield Number(digits[0], *digits.span(), value, optional=is_zero_minutes, is_month=is_month)


def _values(written: str) -> set[Fraction]:
    """Languages differ in which sign parts the thousands, and which the decimals."""
    if written.isdigit():
        return {Fraction(int(written))}
    grouped, decimal = GROUPED.fullmatch(written), DECIMAL.fullmatch(written)
    readings = filter(None, [grouped] if grouped and written[-1] == "0" else [grouped, decimal])
    return {
        Fraction("".join(filter(str.isdigit, reading["whole"])) + "." + (reading["part"] or "0"))
        for reading in readings
    }


def _hours(hour: int, half: str | None) -> frozenset[Fraction]:
    """`half` is the first letter of "am" or "pm", if one of them follows."""
    is_morning = half is not None and half.lower() == "a"
    hours = {hour}
    if hour % 12 == 0 and (is_morning or half is None):
        hours |= {0, 24}
    elif hour < 12 and not is_morning:
        hours.add(hour + 12)
    return frozenset(map(Fraction, hours))


def _other_years(match: re.Match[str], language: str) -> Iterator[int]:
    """What else it may be if it is a year: 2014-15 ends in 2015, and the 1990s are the 90s."""
    text, year = match.string, int(match[0])
    if len(match[0]) == 2 and (before := _YEAR_BEFORE.match(text, 0, match.start())):
        yield int(before["century"]) * 100 + year
    if 1900 <= year < 2100 and year % 10 == 0 and _DECADE.match(text, match.end()):
        yield year % 100
    if language in ("th", "lo", "km") and year in _BUDDHIST_YEARS:
        yield year - _BUDDHIST_ERA


def _continues(first: Number, second: Number, text: str) -> bool:
    """Whether the two are one number, as in 1億2000万."""
    is_next = text[first.end : second.start] in ("", " ") and not first.written.isascii()
    return is_next and max({Fraction(second.scale), *second.amounts}) < first.scale


def _sum(first: Number, second: Number, text: str) -> Number:
    amounts = {a + b for a in first.amounts for b in second.amounts}
    scale = second.scale
    values = frozenset(amount / scale for amount in sorted(amounts)[-2:])
    return Number(text[first.start : second.end], first.start, second.end, values, scale)


_LARGEST_SPELT = 10**12
_SCALES = {
    10**2: r"hundreds?|hundert|百|백|ร้อย|सौ",
    10**3: r"thousands?|k|tausend|mille|milliers?|mil|mii|тыс\w*|千|천|พัน|हज़?ार|هزار|[أا]لف|آلاف"
    r"|אלף|ពាន់|ထောင်",
    10**4: r"[万萬]|만|หมื่น|ម៉ឺន|သောင်း",
    10**5: r"lakhs?|लाख|แสน|សែន|သိန်း|ലക്ഷ\w*",
    10**6: r"mill?i[oó]\w*|millones|millón|milh\w+|miljoen|mio|mn|млн|миллион\w*|ล้าน|មិលលាន|លាន"
    r"|मिलियन|میلیون|مليون\w*|ملايين|מיליון|သန်း|മില്യ\w*|ദശലക്ഷ\w*",
    10**7: r"crores?|करोड़|കോടി\w*",
    10**8: r"[亿億]|억",
    10**9: r"mill?iard\w*|miljard|mrd|mld|bn|млрд|миллиард\w*|अरब|बिलियन|میلیارد|مليار\w*|מיליארד"
    r"|ബില്യ\w*",
    10**12: r"trillions?|tn|трлн|триллион\w*|兆|조",
}
# A billion is a thousand times more in most of Europe than it is in English.
_BILLION = r"bill?i[oó]\w*|billones|billón"
_LONG_SCALE = "af bs ca cs da de eo es fi fr gl hr hu is it nb nl nn no pl ro sk sl sr sv".split()  # noqa: SIM905
_ANY_SCALE = "|".join(
    [*(f"(?P<e{round(math.log10(n))}>{words})" for n, words in _SCALES.items()), _BILLION]
)
_SCALE = regex.compile(
    rf"(?i)(?:\s(?:de\s)?|-)?(?:{unicodedata.normalize('NFKC', _ANY_SCALE)})(?!\p{{LC}})"
)
_SCALE_WITHOUT_DIGITS = regex.compile(
    rf"(?i)(?<!\d\s?|\p{{LC}})(?!k\b)(?:{_ANY_SCALE})(?!\p{{LC}})"
)
# Much Burmese is typed in the Zawgyi encoding, whose words have other letters than CLDR's. It has
# orders that Unicode forbids: a stacking sign with nothing to stack, or a vowel before its letter.
_ZAWGYI = regex.compile(r"\u1039(?![\u1000-\u1021])|(?<![\u1000-\u103f])\u1031")
_MOST_SCALE_WORDS = 3  # in a row, as in 5千万 or "3 mil millones"

# English words for which another language may write a number. One side is nearly always English.
_IMPLIED = {
    0: "zero|nil|midnight|goalless",
    2: r"both|twice|doubl\w+|dual|duo|pair|couple|twins?|fortnight|half|ii",
    3: r"thrice|trio|tripl\w+|treble|hat-trick|iii",
    4: r"quart\w+|quadr\w+|iv",
    10: r"decades?|teen\w*",
    12: "dozens?|noon|midday|midnight",
    14: "fortnight",
    15: "quarter|fortnight",
    24: "midnight",
    30: "half",
    50: "half",
    100: r"centur\w+|centen\w+",
    Fraction(1, 2): "half",
}
_MONTHS = (
    *("jan(uary)?", "feb(ruary)?", "mar(ch)?", "apr(il)?", "may", "june?", "july?", "aug(ust)?"),
    *("sep(t|tember)?", "oct(ober)?", "nov(ember)?", "dec(ember)?"),
)


def scale_at(text: str, position: int, language: str) -> tuple[int, int]:
    """What the words at this position multiply a number by, and where they end."""
    scale = 1
    for _ in range(_MOST_SCALE_WORDS):
        if not (word := _SCALE.match(text, position)):
            break
        billion = 12 if language in _LONG_SCALE else 9
        factor = 10 ** (int(word.lastgroup[1:]) if word.lastgroup else billion)
        scale, position = scale * factor, word.end()
    return scale, position


def has_unsure_scale(written: str, language: str) -> bool:
    """Whether it has a billion, in a language that may mean either of the two."""
    is_known = language == "en" or language in _LONG_SCALE
    return not is_known and regex.search(f"(?i){_BILLION}", written) is not None


def names_month(text: str, language: str, value: Fraction) -> bool:
    """Only the English names are known, so any other text is taken to name it."""
    if value not in range(1, len(_MONTHS) + 1):
        return False
    return language != "en" or bool(regex.search(rf"(?i)\b{_MONTHS[int(value) - 1]}\b", text))


def says_in_words(text: str, language: str, value: Fraction) -> bool:
    """Whether the text has this number without digits, as far as can be told."""
    implied = _IMPLIED.get(value) if language == "en" else None
    if implied and regex.search(rf"(?i)\b(?:{implied})\b", text):
        return True
    if value.denominator != 1 or value > _LARGEST_SPELT:
        return False
    is_round = value >= 100 and len(str(value).rstrip("0")) <= 2
    if is_round and _SCALE_WITHOUT_DIGITS.search(text):
        return True
    if _rules(language) is None or (language == "my" and _ZAWGYI.search(text)):
        return value <= 100 or is_round
    spellings = _spellings(language, int(value))
    return spellings is not None and spellings.search(_folded(text)) is not None


@cache
def _rules(language: str) -> RbnfEngine | None:
    is_known = language in RbnfEngine.get_supported_languages()
    return RbnfEngine.for_language(language) if is_known else None


@lru_cache(maxsize=1024)
def _spellings(language: str, value: int) -> regex.Pattern[str] | None:
    """Any ending may follow a spelling, since numbers inflect and form compounds."""
    rules, forms = _rules(language), set[str]()
    for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL) if rules else ():
        with contextlib.suppress(RbnfError, ValueError):  # not every language has every purpose
            forms.update(rules.format_number(value, purpose).text_by_ruleset.values())  # type: ignore[union-attr]
    patterns = []
    for form in filter(None, map(_folded, forms)):
        stem = form[:-1] if len(form) > 4 else form
        words = r"[\s-]*".join(map(regex.escape, regex.split(r"[\s-]+", stem)))
        # Some scripts join a word to the one before it.
        patterns.append(words if has_caseless(form) else rf"\b{words}")
    return regex.compile("|".join(patterns)) if patterns else None


def _folded(text: str) -> str:
    """Without case, the accents of Latin letters, and invisible characters."""
    return regex.sub(r"[\u0300-\u036f\p{Cf}]", "", unicodedata.normalize("NFKD", text.casefold()))


class Side:
    """The source or the translation, with plain digits."""

    def __init__(self, text: str, language: str) -> None:
        self.text, self.language = text, language.partition("-")[0]
        self.numbers = read_numbers(self.text, self.language)

    def needs_no_digits_for(self, number: Number) -> bool:
        """Whether the other text's number is a month that this one names, or a matter of form."""
        months = number.values if number.is_month else ()
        return number.optional or any(names_month(self.text, self.language, m) for m in months)

    def accounts_for(self, number: Number) -> bool:
        """Whether it is right that this text has no digits for a number of the other."""
        if self.needs_no_digits_for(number) or number.amounts == {1}:  # a 1 may well be "a"
            return True
        values = number.amounts | number.values
        return any(says_in_words(self.text, self.language, value) for value in values)


class Comparison:
    """The numbers and units of a source and its translation, which both have plain digits."""

    def __init__(self, source: Side, target: Side) -> None:
        self.source, self.target = source, target
        measured = quantities(source.text, source.numbers)
        measured_anew = quantities(target.text, target.numbers) if measured else []
        converted = list(conversions(measured, measured_anew))
        self.measured = {quantity.number for quantity in measured}
        self.converted = {quantity.number for quantity in converted}
        self.swapped = swapped_units(measured, measured_anew, converted)
        lost, new = _unmatched(source.numbers, target.numbers)
        lost, new = ([each for each in side if each not in self.converted] for side in (lost, new))
        lost_parts, new_parts = _by_parts(lost, new)
        self.lost = [number for number in lost if not target.accounts_for(number)]
        self.new = [number for number in new if not source.accounts_for(number)]
        self.agree = all(map(target.needs_no_digits_for, _among(lost_parts, self.lost))) and all(
            map(source.needs_no_digits_for, _among(new_parts, self.new))
        )

    def warnings(self) -> Iterator[tuple[WarningCode, str]]:
        if not self.agree:
            only_source, only_target = (
                ", ".join(number.written for number in numbers) or "none"
                for numbers in (self.lost, self.new)
            )
            yield (
                WarningCode.NUMBER_CHANGED,
                f"the numbers differ: only the source has {only_source};"
                f" only the translation has {only_target}",
            )
        for one, other in self.swapped[:1]:
            before, after = brief(one.written), brief(other.written)
            message = f"the source has {before}, and the translation has {after}"
            yield WarningCode.UNIT_CHANGED, message


def compare(source: str, source_language: str, target: str, language: str) -> Comparison | None:
    """None if it is plain that the numbers are right."""
    source, target = with_plain_digits(source), with_plain_digits(target)
    if _plainly_agree(source, source_language, target, language):
        return None
    return Comparison(Side(source, source_language), Side(target, language))


def number_warnings(
    source: str, source_language: str, target: str, language: str
) -> list[tuple[WarningCode, str]]:
    comparison = compare(source, source_language, target, language)
    return list(comparison.warnings()) if comparison else []


def _plainly_agree(source: str, source_language: str, target: str, language: str) -> bool:
    """The short way: no unit, and the same numbers in bare digits, with the same words of scale."""
    if may_name_a_unit(source):
        return False
    if not _ANY_DIGIT.search(source):
        return not _ANY_DIGIT.search(target)
    ours, theirs = NUMBER.findall(source), NUMBER.findall(target)
    if sorted(ours) != sorted(theirs) or not "".join(ours).isdigit():
        return False
    if any(has_unit_sign(source, each.end()) for each in NUMBER.finditer(source)):
        return False
    return _scaled(source, source_language) == _scaled(target, language)


def _scaled(text: str, language: str) -> list[tuple[str, int]]:
    """The numbers that a word of scale follows."""
    language = language.partition("-")[0]
    scales = ((each[0], scale_at(text, each.end(), language)[0]) for each in NUMBER.finditer(text))
    return sorted(each for each in scales if each[1] > 1)


def _among(parts: list[Number], numbers: list[Number]) -> Iterator[Number]:
    return (part for number in numbers for part in number.parts or [number] if part in parts)


def _by_parts(lost: list[Number], new: list[Number]) -> tuple[list[Number], list[Number]]:
    """What is left if signs that seemed to lie within numbers are taken to lie between them."""
    one, other = ([part for n in side for part in n.parts or [n]] for side in (lost, new))
    return _unmatched(one, other)


def _unmatched(source: list[Number], target: list[Number]) -> tuple[list[Number], list[Number]]:
    """Pairs numbers off, by the strictest test first, and returns those that are left."""
    tests: list[Callable[[Number, Number], bool]] = [_same_reading, _same_amount, _same_but_scale]
    source, target = list(source), list(target)
    for are_same in tests:
        for number in list(source):
            if partner := next((other for other in target if are_same(number, other)), None):
                source.remove(number)
                target.remove(partner)
    return source, target


def _same_reading(one: Number, other: Number) -> bool:
    return one.amounts == other.amounts


def _same_amount(one: Number, other: Number) -> bool:
    return not one.amounts.isdisjoint(other.amounts)


def _same_but_scale(one: Number, other: Number) -> bool:
    """Only one has a known word of scale. The other's may be unknown, or shared as in "3 or 4m"."""
    if (one.scale == 1) == (other.scale == 1):
        return False
    return not set(map(_digits, one.values)).isdisjoint(map(_digits, other.values))


def _digits(value: Fraction) -> str:
    """Without the zeros at either end."""
    return str(round(value * 10**12)).strip("0")
