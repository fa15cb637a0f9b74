"""Puts right the numbers and units that a translation has wrong. Babel says how each is written.

Only what has one plain counterpart in the source is changed. The rest is left to the warnings.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

import babel
import babel.numbers
import babel.units
import regex

from dragoman.text.numbers import (
    DECIMAL,
    GROUPED,
    NUMBER,
    Comparison,
    Number,
    Side,
    has_unsure_scale,
    may_be_a_time,
    scale_at,
)
from dragoman.text.scripts import has_caseless
from dragoman.text.units import Quantity

Edit = tuple[int, int, str]  # a range of the translation, and what replaces it

_MONEY_BEFORE = regex.compile(r"(?r)(?:\p{Sc}|\b(?:USD|EUR|GBP|CHF))\s?")
_MEASURE_AFTER = regex.compile(r"(?i)[\s-]?(?:[%‰°\p{Sc}]|per ?cent|prozent|pour ?cent|por ciento)")
_DEGREES = regex.compile(r"(?i)[\s-]?(?:°|degr|grad|град)")
_EITHER_DECIMAL_SIGN = ("es", "ar", "fa")  # their countries differ
_LONGEST = 20  # characters of a number, within the precision of Babel's decimals
_LARGEST_SCALE = 10**12  # that CLDR has a word for
_LEAST_LIKENESS = 0.7  # of a number's digits to those that were meant
_FEWEST_DIGITS = 3  # of a slip. With fewer, it may be an idiom: half past 7 is "halb 8".
_SYMBOL_AFTER = regex.compile(r"\s?(\p{L}{1,3})(?!\p{L})")
_BEFORE_A_LABEL = regex.compile(
    r"(?ir)(?:[#§]|\b(?:v|versi\w+|release|build|se[ck][ct]?i\w+|abschnitt|chapter|kapitel|clause"
    r"|arti[ck]\w+|paragra\w+|items?|rule|fig\w*|tab\w+|n[or°º]|pp?|pages?|seiten?|lines?)\.?)\s?"
)
_IN_AN_EXPRESSION = regex.compile(r"(?r)[/'’]|\d\s?[-–]\s?")  # 1/2, '400, or pages 123-45
# These units are more than their name in the table says, so that name cannot replace them.
_DERIVED = regex.compile(r"(?i)quadrat|kubik|stunden|[mk]ph")
_CURRENCY_SIGNS = {"pound": "£", "dollar": "$", "euro": "€", "yen": "¥", "leu": "lei"}
_NAMES_IN_CLDR = {"metre": "meter", "litre": "liter"}


class _Digits(NamedTuple):
    """A number, apart from any language's signs."""

    whole: str
    fraction: str
    is_grouped: bool


def number_edits(comparison: Comparison, locale_name: str) -> list[Edit]:
    """In order. Numbers come first, and units are mended once the numbers are right."""
    if not (locale := _locale(locale_name)):
        return []
    edits = list(_wrong_signs(comparison, locale)) or list(_wrong_values(comparison, locale))
    kept: list[Edit] = []
    for edit in sorted(edits or _wrong_units(comparison, locale)):
        if not kept or kept[-1][1] <= edit[0]:
            kept.append(edit)
    return kept


@lru_cache(maxsize=256)
def _locale(name: str) -> babel.Locale | None:
    try:
        return babel.Locale.parse(name, sep="-")
    except (ValueError, babel.UnknownLocaleError):
        return _locale(name.partition("-")[0]) if "-" in name else None


@lru_cache(maxsize=256)
def _decimal_signs(name: str) -> str:
    locale = _locale(name)
    if not locale or name in _EITHER_DECIMAL_SIGN:
        return ".,"
    return babel.numbers.get_decimal_symbol(locale)


def _readings(written: str, decimal_signs: str) -> list[_Digits]:
    """What it may mean to a reader who uses one of these decimal signs."""
    readings, grouped, decimal = [], GROUPED.fullmatch(written), DECIMAL.fullmatch(written)
    for sign in decimal_signs:
        match = grouped if grouped and grouped["sign"] != sign else decimal
        if match and (not match["part"] or written[match.end("whole")] == sign):
            whole = re.sub(r"\D", "", match["whole"])
            readings.append(_Digits(whole or "0", match["part"] or "", whole != match["whole"]))
    return list(dict.fromkeys(readings))


def _meant(source: Side, number: Number) -> _Digits | None:
    """None if that is unclear. A source need not keep to its language's own signs."""
    written = _digits_of(number)
    readings = _readings(written, _decimal_signs(source.language)) or _readings(written, ".,")
    is_time = may_be_a_time(source.text, number.start, number.start + len(written))
    if (
        len(readings) != 1
        or len(written) > _LONGEST
        or (is_time and not _is_an_amount(source, number))
    ):
        return None
    if _BEFORE_A_LABEL.match(source.text, 0, number.start) and not written.isdigit():
        return None  # version 2.100, or pages 101,102
    return readings[0] if _is_whole(source, number) else None


def _digits_of(number: Number) -> str:
    """As it is written, without a word of scale."""
    return NUMBER.match(number.written)[0]  # type: ignore[index]


def _is_whole(side: Side, number: Number) -> bool:
    """Whether it is neither a part of a date, a time or a version, nor a sum such as 1億2000万."""
    written = _digits_of(number)
    if any(map(str.isdigit, number.written[len(written) :])):
        return False
    before, after = side.text[: number.start][-2:], side.text[number.start + len(written) :][:2]
    return not re.fullmatch(r"\d[.,:'’]", before) and not re.fullmatch(r"[.,:'’]\d", after)


def _is_an_amount(side: Side, number: Number) -> bool:
    return bool(
        number.scale > 1
        or _MONEY_BEFORE.match(side.text, 0, number.start)
        or _MEASURE_AFTER.match(side.text, number.end)
    )


def _written(digits: _Digits, locale: babel.Locale) -> str:
    whole = digits.whole
    if digits.is_grouped:
        whole = babel.numbers.format_decimal(int(whole), locale=locale)
    point = babel.numbers.get_decimal_symbol(locale) if digits.fraction else ""
    return whole + point + digits.fraction


def _wrong_signs(comparison: Comparison, locale: babel.Locale) -> Iterator[Edit]:
    """The digits are right, and the signs between them are not: 1,500,50 for 1,500.50."""
    source, target = comparison.source, comparison.target
    converted = {each.start for each in target.numbers if each in comparison.converted}
    signs = _decimal_signs(str(locale).replace("_", "-"))
    foreign_signs = {".", ","} - {*signs, babel.numbers.get_group_symbol(locale)}
    for number in source.numbers:
        if number in comparison.converted or not (meant := _meant(source, number)):
            continue
        written = _digits_of(number)
        if written.isdigit() and written in (each.written for each in target.numbers):
            continue
        # 3.11 may be a version or a section, which keeps its point in any language.
        # So may 802.11g, since one letter is too little to prove a unit.
        has_unit = number in comparison.measured and len(_symbol(source, number.end)) != 1
        is_amount = has_unit or _is_an_amount(source, number)
        may_be_a_label = meant.fraction and not meant.is_grouped and not is_amount
        pattern = _with_any_signs(written)
        if any(match[0] != written for match in pattern.finditer(source.text)):
            continue  # another number has the same digits
        for match in pattern.finditer(target.text):
            is_right = meant[:2] in (each[:2] for each in _readings(match[0], signs))
            is_right &= foreign_signs.isdisjoint(match[0])
            if is_right or (may_be_a_label and match[0] == written) or ":" in match[0]:
                continue
            if scale_at(target.text, match.end(), target.language)[0] != number.scale:
                continue  # 1.5 billion is 15亿
            if not is_amount and (", " in match[0] and not meant.is_grouped):
                continue  # a list
            if not is_amount and may_be_a_time(target.text, *match.span()):
                continue  # 1430 hours
            if match.start() not in converted and not _changes_symbol(comparison, number, match):
                yield *match.span(), _written(meant, locale)


def _symbol(side: Side, position: int) -> str:
    """The word that follows, if it is as short as the symbol of a unit."""
    found = _SYMBOL_AFTER.match(side.text, position)
    return found[1].lower() if found else ""


def _changes_symbol(comparison: Comparison, number: Number, match: re.Match[str]) -> bool:
    """Whether it may be a conversion between units that the table lacks, as from dl to cl."""
    ours, theirs = _symbol(comparison.source, number.end), _symbol(comparison.target, match.end())
    is_prefixed = ours and theirs and max(len(ours), len(theirs)) < 3 and ours[-1] == theirs[-1]
    return bool(is_prefixed) and ours != theirs


@lru_cache(maxsize=1024)
def _with_any_signs(written: str) -> re.Pattern[str]:
    """A space may follow a sign only where the source has a sign."""
    groups = ("[.,'’]?".join(group) for group in re.findall(r"\d+", written))
    digits = "(?:0?[.,])?" * written.startswith(".") + r"[.,'’]?\s?".join(groups)
    return re.compile(rf"(?<!\d)(?<!\d[.,:'’]){digits}(?![.,:'’]?\d)(?!\s\d{{3}}(?!\d))")


def _wrong_values(comparison: Comparison, locale: babel.Locale) -> Iterator[Edit]:
    """A digit was lost, added or changed, or the word of scale is another."""
    source, target = comparison.source, comparison.target
    if comparison.agree or comparison.swapped:
        return
    # What is no number at all, such as 12.345.578.90, was read in parts.
    strays = {
        match: new
        for match in NUMBER.finditer(target.text)
        for new in comparison.new
        if match.start() <= new.start < match.end()
    }
    if len(strays) != len(comparison.lost):
        return
    # Other scripts have other calendars and ways to count, in which 8折 is 20% off.
    counts_alike = not has_caseless(source.text + target.text)
    for lost, (match, new) in zip(comparison.lost, strays.items(), strict=True):
        meant = _meant(source, lost)
        if not meant or may_be_a_time(target.text, *match.span()):
            continue
        ours, theirs = meant.whole + meant.fraction, re.sub(r"\D", "", match[0])
        if not _is_whole(target, new) and not (meant.is_grouped and len(theirs) > 4):
            continue
        if lost.scale == new.scale:
            # Degrees may have been converted without a word of it, and SS19 is in 2019.
            is_open = (
                _DEGREES.match(source.text, lost.end) or source.text[: lost.start][-1:].isalpha()
            )
            is_open = is_open or _may_be_reworded(comparison, lost, new, match)
            if counts_alike and not is_open and _is_a_slip(meant, match[0]):
                yield *match.span(), _written(meant, locale)
        elif has_unsure_scale(lost.written, source.language) or has_unsure_scale(
            new.written, target.language
        ):
            continue
        elif ours == theirs and 10**6 <= lost.scale <= _LARGEST_SCALE and new.scale > 1000:
            amount = Decimal(f"{meant.whole}.{meant.fraction or 0}") * lost.scale
            words = babel.numbers.format_compact_decimal(
                amount, format_type="long", locale=locale, fraction_digits=len(ours) + 3
            )
            yield new.start, new.end, words


def _may_be_reworded(
    comparison: Comparison, lost: Number, new: Number, match: re.Match[str]
) -> bool:
    """Whether the translation may rightly say the same with another number."""
    source, target = comparison.source, comparison.target
    if any(
        _IN_AN_EXPRESSION.match(side.text, 0, start) or side.text[end : end + 1] == "/"
        for side, start, end in ((source, lost.start, lost.end), (target, *match.span()))
    ):
        return True
    # 1500 may be 150 or 15 of a larger unit, unless both are plainly money or a percentage.
    ours, theirs = (re.sub(r"\D", "", each).strip("0") for each in (_digits_of(lost), match[0]))
    are_amounts = _is_an_amount(source, lost) and _is_an_amount(target, new)
    return (ours == theirs and not are_amounts) or _changes_symbol(comparison, lost, match)


def _is_a_slip(meant: _Digits, written: str) -> bool:
    """Whether this is nearly the number that was meant, in its digits and in its shape."""
    ours, theirs = meant.whole + meant.fraction, re.sub(r"\D", "", written)
    is_alike = meant.is_grouped or bool(meant.fraction) != written.isdigit()
    if not is_alike or min(len(ours), len(theirs)) < _FEWEST_DIGITS:
        return False
    is_as_long = len(ours) == len(theirs)
    if sorted(ours) == sorted(theirs) or (is_as_long and sum(map(str.__ne__, ours, theirs)) == 1):
        return True
    return SequenceMatcher(None, ours, theirs).ratio() > _LEAST_LIKENESS


def _wrong_units(comparison: Comparison, locale: babel.Locale) -> Iterator[Edit]:
    """The amount stayed, and its unit became another: 12 Meter for 12 feet."""
    text = comparison.target.text
    for one, other in comparison.swapped:
        if not one.number or not other.number or not one.number.amounts & other.number.amounts:
            continue
        end = other.start + len(other.written)
        rivals = [pair for pair in comparison.swapped if pair[1] is other and pair[0].number]
        units = {
            ours.unit.name
            for ours, _ in rivals
            if ours.number and ours.number.amounts & other.number.amounts
        }
        is_derived = _DERIVED.search(one.written + other.written) or text[end : end + 1] in (
            "/",
            "2",
            "3",
        )
        if len(units) == 1 and not is_derived and max(other.number.amounts) < _LARGEST_SCALE:
            name = _unit_name(one, other, float(max(other.number.amounts)), locale)
            yield from [(other.start, end, name)] if name else ()


def _unit_name(meant: Quantity, wrong: Quantity, amount: float, locale: babel.Locale) -> str | None:
    [kind, *_] = sorted(meant.unit.sizes.keys() & wrong.unit.sizes.keys())
    name = meant.unit.name
    if kind == "money":
        return _CURRENCY_SIGNS[name]
    if kind == "temperature":
        return f"°{name[0]}" if wrong.written.startswith("°") else name
    for ours, theirs in _NAMES_IN_CLDR.items():
        name = name.replace(ours, theirs)
    digits = babel.numbers.format_decimal(amount, locale=locale)
    phrase = babel.units.format_unit(amount, f"{kind}-{name}", locale=locale)
    # A language that lacks the unit gives its identifier, and some put the number last.
    is_usable = phrase.startswith(digits) and kind not in phrase
    return phrase.removeprefix(digits).strip().removeprefix("de ") if is_usable else None
