"""Units of measure and currencies, to tell when a translation has swapped one for another."""

import itertools
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple, Protocol

import regex

_METRE = r"(?:m[eè]t(?:er[ns]?|res?|r[ouie]s?)|метр\w*)"
_GRAM = r"(?:gram(?:m?e?s?|mi|os?)|грамм\w*)"
_GERMAN_PREFIX = "(?:quadrat|kubik|stunden)?"

_BETWEEN = r"(?:\s|-)?(?:(?:de|square|sq\.?|cubic|平方|立方)\s?)?"
_EDGE = r"(?!(?<=\p{LC})\p{LC})"  # of a word, in a script that has case
_AFTER_A_NUMBER = regex.compile(_BETWEEN)
_RANGE = regex.compile(r"\s?(?:[-–~至到]|\p{Ll}{1,3})\s?")
_CURRENCY_SIGNS = "$£€¥"
_names_no_unit: set[str] = set()  # words that have been seen before, as most have
_LONGEST_REMEMBERED, _MOST_REMEMBERED = 40, 1 << 16  # characters, and words
_ROUNDING = 0.12  # how far a converted amount may lie from the exact one
_FREEZING = 32  # degrees Fahrenheit


class Amount(Protocol):
    """A number of the text."""

    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...

    @property
    def amounts(self) -> set[Fraction]: ...


class Unit(NamedTuple):
    """Its names are patterns with spaces between them. Their case does not matter."""

    name: str
    sizes: dict[str, float]  # by what it measures, in one common unit. A currency's size is 0.
    words: str  # the names that count anywhere
    signs: str = ""  # the names that count only after a number, since they have other meanings


# Babel has CLDR's names of units, but mostly in the nominative alone, so it would miss "Kilometern"
# and "Quadratmeilen". Nor does it say which names have other meanings, as "Zoll" and "livre" do.
# So this table reads units, and Babel only writes them.
UNITS = (
    Unit(
        "inch",
        {"length": 0.0254},
        r"inch(?:es|i)? pulgadas? дюйм\w* 英寸 インチ 인치",
        "zoll pouces? [țţ]oli pollici",
    ),
    Unit(
        "foot",
        {"length": 0.3048},
        "feet фут(?:а|ов|ах)? 英尺 フィート 피트 ฟุต फ़?[ीु]ट",
        f"foot ft {_GERMAN_PREFIX}fu(?:ß|ss) pieds? picioare pies? piedi pés voet",
    ),
    Unit(
        "yard",
        {"length": 0.9144},
        r"yards ярд\w* ヤード 야드",
        "yard yds? verges? [iy]ard(?:i|as?) iarzi 码",
    ),
    Unit(
        "mile",
        {"length": 1609.344},
        f"miles mph {_GERMAN_PREFIX}meilen? millas? miglia milhas? 英里 マイル 마일 ไมล์",
        "mile milles mijl мил[ьяие] милях",
    ),
    Unit("millimetre", {"length": 0.001}, f"(?:mill?[ií]|милли){_METRE} 毫米", "mm мм"),
    Unit(
        "centimetre",
        {"length": 0.01},
        f"(?:[cz]ent[ií]|санти){_METRE} 厘米 センチ(?:メートル)? 센티미터 เซนติเมตร",
        "cm см",
    ),
    Unit(
        "kilometre",
        {"length": 1000},
        f"(?:{_GERMAN_PREFIX}kil[oó]|кило){_METRE} 公里 千米 キロメートル 킬로미터 กิโลเมตร",
        "km kph км キロ",
    ),
    Unit("metre", {"length": 1}, f"{_GERMAN_PREFIX}{_METRE} メートル 미터 เมตร", "m м 米"),
    Unit("acre", {"area": 0.404686}, "acres? acri акр(?:а|ов|ах)? 英亩 エーカー 에이커", "morgen"),
    Unit(
        "hectare", {"area": 1}, r"he[ck]t[aá]r\w* ettari гектар\w* 公顷 ヘクタール 헥타르", "ha га"
    ),
    Unit("ounce", {"mass": 0.02835}, r"ounces? unzen? onzas? uncii унци\w+ 盎司", "oz onces?"),
    Unit(
        "pound",
        {"mass": 0.453592, "money": 0},
        r"£ gbp pounds pfund фунт\w* 英镑 ポンド 파운드",
        "pound lbs? livres? li[vb]r[ae]s? lire pond 磅",
    ),
    Unit("stone", {"mass": 6.35029}, "стоун(?:а|ов)", "stones?"),
    Unit(
        "kilogram",
        {"mass": 1},
        f"(?:kil[oó]|кило){_GRAM} kilos? 公斤 千克 キログラム 킬로그램",
        "kg кг",
    ),
    Unit("gram", {"mass": 0.001}, "grams gramm", f"{_GRAM} g 克 グラム"),
    Unit("gallon", {"volume": 4.1}, r"gall?o(?:ns?|nen?|nes|ane|ni) галлон\w* 加仑 ガロン", "gal"),
    Unit("pint", {"volume": 0.52}, r"pints? pintes? пинт\w* 品脱"),
    Unit("litre", {"volume": 1}, r"lit(?:er[ns]?|res?|r[oui]s?) литр\w* リットル 리터", "l 升"),
    Unit("Fahrenheit", {"temperature": 5 / 9}, r"fahrenheit °\s?f фаренгейт\w* [华華]氏 화씨", "f"),
    Unit("Celsius", {"temperature": 1}, r"celsius centigrades? °\s?c цельси\w+ [摄摂]氏 섭씨", "c"),
    Unit("dollar", {"money": 0}, r"\$ usd d[oó]ll?ar\w{0,2} доллар\w* 美元 ドル 달러"),
    Unit("euro", {"money": 0}, "€ eur euros? евро 欧元 ユーロ 유로"),
    Unit("yen", {"money": 0}, r"¥ jpy yens? иен\w* 日元", "円"),
    Unit("leu", {"money": 0}, "ron", "lei"),
)


def _any_unit(names: list[str]) -> str:
    """A pattern whose group is named after the unit's place in the table."""
    groups = (f"(?P<u{i}>{each.replace(' ', '|')})" for i, each in enumerate(names) if each)
    return f"(?:{'|'.join(groups)})"


_WORDS = regex.compile(rf"(?i)(?=\S){_EDGE}{_any_unit([unit.words for unit in UNITS])}{_EDGE}")
_SIGNS = regex.compile(rf"(?i){_BETWEEN}{_any_unit([u.signs for u in UNITS])}(?![\p{{LC}}'’])")


class Quantity(NamedTuple):
    unit: Unit
    written: str
    number: Amount | None
    start: int  # of the unit's name


def quantities(text: str, numbers: Sequence[Amount]) -> list[Quantity]:
    """`numbers` are the text's own."""
    after = {_AFTER_A_NUMBER.match(text, each.end).end(): each for each in numbers}  # type: ignore[union-attr]
    before = {each.start: each for each in numbers}
    found: dict[int, Quantity] = {}
    for match in _names_in(text):
        number = after.get(match.start()) or before.get(match.end())
        found[match.start()] = Quantity(_unit_of(match), match[0], number, match.start())
    for number in numbers:
        sign = _SIGNS.match(text, number.end)
        is_money = number.start > 0 and text[number.start - 1] in _CURRENCY_SIGNS  # as in £5m
        if sign and sign.lastgroup and not is_money:
            quantity = Quantity(
                _unit_of(sign), sign[sign.lastgroup], number, sign.start(sign.lastgroup)
            )
            found.setdefault(sign.start(sign.lastgroup), quantity)
    by_number = {quantity.number: quantity for quantity in found.values()}
    for first, second in itertools.pairwise(numbers):  # a range has one unit for both its ends
        is_range = _RANGE.fullmatch(text, first.end, second.start)
        if is_range and second in by_number and first not in by_number:
            found[first.start] = by_number[second]._replace(number=first)
    return list(found.values())


def _names_in(text: str) -> Iterator[regex.Match[str]]:
    """Searching for every unit's names is slow, so only some words are searched."""
    start = 0
    for word, following in itertools.pairwise([*text.split(" "), ""]):
        end = start + len(word)
        if word not in _names_no_unit and _may_start_a_unit(word):
            found = _WORDS.finditer(text, start, end + 1 + len(following))
            yield from (match for match in found if match.start() < end)
        start = end + 1


def may_name_a_unit(text: str) -> bool:
    """By a name that counts anywhere, and not only after a number."""
    words = text.split(" ")
    if _names_no_unit.issuperset(words):
        return False
    return any(map(_may_start_a_unit, set(words) - _names_no_unit))


def has_unit_sign(text: str, position: int) -> bool:
    """Whether a name that counts after a number follows this position."""
    return _SIGNS.match(text, position) is not None


def _may_start_a_unit(word: str) -> bool:
    if len(word) > _LONGEST_REMEMBERED:
        return True
    found = _WORDS.search(word + " ", partial=True)
    if found is not None and found.start() < len(word):
        return True
    if len(_names_no_unit) >= _MOST_REMEMBERED:
        _names_no_unit.clear()
    _names_no_unit.add(word)
    return False


def _unit_of(match: regex.Match[str]) -> Unit:
    return UNITS[int(str(match.lastgroup)[1:])]


def conversions(source: list[Quantity], target: list[Quantity]) -> Iterator[Quantity]:
    """The quantities of both texts that the other has in another unit, rightly converted."""
    for one in source:
        for other in target:
            if one.unit is not other.unit and _is_converted(one, other):
                yield from (one, other)


def swapped_units(
    source: list[Quantity], target: list[Quantity], converted: list[Quantity]
) -> list[tuple[Quantity, Quantity]]:
    """Each unit that only the source has, with each of its kind that only the translation has."""
    lost, new = _fewer_in(source, target), _fewer_in(target, source)
    return [
        (one, other)
        for one, other in itertools.product(lost, new)
        if one.unit.sizes.keys() & other.unit.sizes.keys()
        if one not in converted and other not in converted
    ]


def _fewer_in(quantities: list[Quantity], others: list[Quantity]) -> list[Quantity]:
    """Those whose unit the others have fewer times."""
    units, other_units = ([each.unit.name for each in side] for side in (quantities, others))
    return [q for q in quantities if units.count(q.unit.name) > other_units.count(q.unit.name)]


def _is_converted(one: Quantity, other: Quantity) -> bool:
    if one.number is None or other.number is None or one.number.amounts & other.number.amounts:
        return False
    return any(
        abs(a - b) <= max(_ROUNDING * max(a, b), kind == "temperature")
        for kind in one.unit.sizes.keys() & other.unit.sizes.keys() - {"money"}
        for power in ((1, 2) if kind == "length" else (1,))  # it may be a square mile
        for a in _in_common_unit(one.number, one.unit, kind, power)
        for b in _in_common_unit(other.number, other.unit, kind, power)
    )


def _in_common_unit(number: Amount, unit: Unit, kind: str, power: int) -> list[float]:
    zero = _FREEZING if unit.name == "Fahrenheit" else 0
    return [abs(float(amount) - zero) * unit.sizes[kind] ** power for amount in number.amounts]
