"""Finds what must come back exactly as it was sent, by a table of verbose regular expressions.

Where two match at one position, the earlier wins. Every pattern is possessive, bounded, or anchored
to the start of a run, so a search takes linear time on any input.

The patterns never meet a letter of a script without case. Such letters are prose, and prose may
touch an address or an identifier, so each is first replaced with a mask.
"""

import itertools
import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

import regex

from dragoman.text.formats.block import OBJECT
from dragoman.text.scripts import CASELESS, LOWER, UNSPACED, UPPER, WIDE_SIGN

# A letter of a script whose words touch what is next to them. It counts as a blank.
TOUCHING_LETTER = "\N{EN QUAD}"
# Any other letter without case. It counts as neither a blank nor a part of an identifier.
SPACED_LETTER = "\N{SUBSTITUTE}"
_TOUCHING = rf"\u{ord(TOUCHING_LETTER):04x}"  # escaped, since a verbose pattern skips blanks
_IN_A_NAME = rf"[\w{SPACED_LETTER}]"
_IN_A_BRACKETED_NAME = rf"[\w{SPACED_LETTER}{_TOUCHING}]"
# Touching letters belong to an address only as a whole step of its path, or as a query's value.
_STEP_OF_A_PATH = rf"""(?: (?<=/wiki/|=) {_TOUCHING}{{1,24}}+ (?!{_TOUCHING})
    | (?<=[/\\\#_-]) {_TOUCHING}{{1,24}}+ (?=[/\\?&\#_\ \t\r\n-]|\.[a-z]|$) )"""

DECORATION = (  # a terminal's colour code, an emoji's short code, or an emoji
    r"(?:\x1b\[[0-9;]{0,40}[A-Za-z]"
    r"|(?<![\d:]):[a-z][a-z0-9_+-]{0,40}+:(?!\w)|(?<=[a-z]:):[a-z][a-z0-9_+-]{0,40}+:(?!\w)"
    r"|(?<!\w):(?:[+-]1|100|1234|\d(?:st|nd|rd)_place_medal|8ball):(?!\w)"
    r"|[#*0-9]\ufe0f?\u20e3|(?![©®™])[\p{Extended_Pictographic}\p{Regional_Indicator}])"
    r"[\p{Emoji_Modifier}\ufe0e\ufe0f\u200d\U000e0020-\U000e007f]*+"
)
_ENDING = r"(?: \p{Ll}{1,2} \b )?"  # a placeholder keeps a short ending, as in {n}th or %dx
LONGEST_WORD = 64  # characters
_SIGN = rf"[^\w\s{SPACED_LETTER}]"
_IN_A_FORMULA = r"(?:\\[^\n]|[^$\\\n])"
_FORMULA = r"(?=[^$\n]{0,500}?(?:[\\^_=+*<>]|[ ][-/][ ]))"  # it holds a sign of mathematics
_TWO_PRICES = r"\d(?=[^$\\^_=\n]{0,500}+\$)[^$]*?\p{L}{2}[ ]\p{L}{2}"  # $5 + tax or 10$
_AT_A_SIGN = r"(?=[{<$%\#])"
_NOT_IN_A_NAME = r"(?<![\w.-])"
_WORD_START, _REST_OF_WORD = r"(?<!\w)", r"\w*+ (?:\(\))?"
# Words and short numbers between blanks and punctuation, in which no pattern finds anything.
_PROSE_WORD = (
    rf"(?>[{UPPER}]{{0,3}}[{LOWER}]{{1,40}}|[{UPPER}]{{1,40}}|[0-9]{{1,4}}[{LOWER}]{{0,2}}+)"
)
_PROSE_CHUNK = (
    rf"(?:{_PROSE_WORD}(?:['’-]{_PROSE_WORD})?(?:-[{LOWER}]{{1,40}}+){{0,3}}"
    r"|[$£€]?[0-9]{1,4}+(?:[.,:][0-9]{1,3}+){0,2}%?|(?:[A-Z]\.){2,4}+|[-–—])"
)
_PROSE = re.compile(rf"""(?:["'‘“„(]?{_PROSE_CHUNK}[.,;:!?"'’“”)]{{0,3}}(?: |\Z))*+""")
_MASKED = regex.compile(
    # Korean has spaces, but its particles touch the word before them.
    rf"(?P<touching>[{UNSPACED}\p{{Hangul}}]++)"
    rf"|(?P<spaced>{CASELESS}[[{CASELESS}\p{{M}}\u200c\u200d]--{UNSPACED}]*+)"
    rf"|[{WIDE_SIGN}،؛؟۔।॥។៕၊။{TOUCHING_LETTER}]",
    regex.V1,
)


class SpanPattern(NamedTuple):
    name: str
    example: str  # which this pattern, and no earlier one, matches in full
    pattern: str
    where: str = ""  # a look-around that must hold first. Neighbours that share one test it once.


def _braces(depth: int) -> str:
    """Balanced braces on one line, nested up to this depth."""
    if depth == 1:
        return r"\{ [^{}\n]{0,300}+ \}"
    return r"\{ (?: [^{}\n]{1,300}+ | " + _braces(depth - 1) + r" ){0,20}+ \}"


SPAN_PATTERNS = (
    SpanPattern("ornament", "👩🏽‍🚀", f"(?P<ornament>(?:{DECORATION})++)"),
    SpanPattern("inline_object", OBJECT, OBJECT),
    SpanPattern(
        "inline_code",
        "`make all`",
        r"(?<!`) (?P<ticks>`{1,3}) (?!`) [^\n]{1,500}? (?<!`) (?P=ticks) (?!`)",
    ),
    SpanPattern(
        "url",
        "https://example.com/a_(b)?c=1",
        rf"""(?<![\w+]) (?i: [a-z][a-z0-9+.-]{{1,20}}+:// | www\. | mailto: )
            (?: [^\s<>"“”«»()\[\].,;:!?'’]++ | [.,;:!?'’]++ (?=[^\s<>"“”«»)\]])
              | \( [^\s()]*+ \) | \[ (?!/) [^\s\[\]]*+ \] | {_STEP_OF_A_PATH} )++""",
    ),
    SpanPattern("email", "help@example.com", r"(?<![\w.%+-]) [\w.%+-]++ @ [\w-]++ (?:\.[\w-]++)++"),
    SpanPattern(
        "mention",
        "@ana@example.social",
        rf"(?<![\w@]) (?:@[\w.-]{{1,60}})? @ {_IN_A_NAME}++ (?:[.-]\w++)*+",
    ),
    SpanPattern(
        "hashtag",
        "#OpenSource",
        rf"(?<![\w@]) \#(?=[\p{{L}}{SPACED_LETTER}]) {_IN_A_NAME}++ (?:[.-]\w++)*+",
    ),
    SpanPattern(
        "unspaced_mention_or_hashtag",
        "#東京",
        rf"(?<![^\ \t\r\n]) [@\#] {_IN_A_BRACKETED_NAME}{{1,12}}+ (?![^\ \t\r\n])",
    ),
    SpanPattern(
        "template_value", "{{ order.id }}", r"\{\{ [^\n]{0,300}? \}\}++" + _ENDING, _AT_A_SIGN
    ),
    SpanPattern(
        "template_statement", "{% endif %}", r"\{% [^\n]{0,300}? %\}" + _ENDING, _AT_A_SIGN
    ),
    SpanPattern("embedded_script", "<%= name %>", r"<% [^\n]{0,300}? %>" + _ENDING, _AT_A_SIGN),
    SpanPattern(
        "braced_placeholder", "${user {name}}", r"[$%\#]?" + _braces(3) + _ENDING, _AT_A_SIGN
    ),
    # Prices and a shell's variables have dollar signs too, but none that ends a formula.
    SpanPattern(
        "inline_tex",
        "$area = width * height$",
        rf"""(?<![\w$\\]) (?: \$\$ {_FORMULA} {_IN_A_FORMULA}{{1,500}}+ \$\$
            | \$ (?=\S) (?!{_TWO_PRICES})
                (?: {_FORMULA} | (?![\d.,]) (?!{_IN_A_FORMULA}{{0,500}}?\p{{L}}{{3}}) )
                {_IN_A_FORMULA}{{1,500}}+ (?<=\S) \$
            | (?<!\d\s) \$ [ ] (?!\d) {_FORMULA} {_IN_A_FORMULA}{{1,500}}+ (?<=[ ]) \$ (?![ ]?\d)
            ) (?![\w{{(])""",
        _AT_A_SIGN,
    ),
    SpanPattern(
        "shell_variable",
        "$HOME",
        r"(?: \$\( [^()\n]{1,300}+ \) | \$[A-Za-z_]\w*+ | \$[?@*\#] )" + _ENDING,
        _AT_A_SIGN,
    ),
    SpanPattern("windows_variable", "%APPDATA%", r"%[A-Za-z_]\w++%" + _ENDING, _AT_A_SIGN),
    SpanPattern(
        "printf_placeholder",
        "%1$.2f",
        rf"(?<!\d) % (?:\d{{1,3}}\$|\({_IN_A_BRACKETED_NAME}++\))?"
        r"""[-+\#0']{0,3} (?:\d{1,3}|\*)?
            (?:\.(?:\d{1,3}|\*))? (?:hh|ll|[hlLzjt])? [diouxXeEfFgGaAcspqrv@]""" + _ENDING,
        _AT_A_SIGN,
    ),
    SpanPattern("escaped_percent", "%%", "%%" + _ENDING, _AT_A_SIGN),
    SpanPattern("numbered_placeholder", "%1", r"(?<!\d) %\d{1,2}" + _ENDING, _AT_A_SIGN),
    SpanPattern("colon_placeholder", ":first_name", r"(?<!\w) :[A-Za-z_]\w*+"),
    SpanPattern("tag", "</s>", r"</? [A-Za-z0-9|!?] [^<>\n]{0,300}+ >"),
    SpanPattern("model_token", ">>deu<<", r">>\w++<< | \[ /? [A-Z][A-Z_]{2,15} \] | ⁇++"),
    SpanPattern("escaped_ampersand", "&&", "&&"),
    SpanPattern("entity", "&nbsp;", r"&\#?\w{1,32};"),
    SpanPattern(
        "windows_path",
        r"C:\Users\me",
        rf"""(?<![\w:\\]) (?:[A-Za-z]:|\\)\\
            (?:[^\s"]|{_STEP_OF_A_PATH})* (?:{_IN_A_NAME}|{_STEP_OF_A_PATH})""",
    ),
    SpanPattern(
        "bracketed_tex",
        r"\(width \times height\)",
        r"""\\\( (?=[^\n]{0,300}?[\\^_=+*<>](?![()])) (?:(?!\\[()])[^\n]){1,500}+ \\\)
            | \\\[ (?=[^\n]{0,300}?[\\^_=+*<>](?![\[\]])) (?:(?!\\[\[\]])[^\n]){1,500}+ \\\]""",
    ),
    SpanPattern("backslash_escape", r"\n", r"\\(?:[nrtNh]|u[0-9a-fA-F]{4})"),
    SpanPattern(
        "unix_path",
        "~/bin/run",
        rf"""(?<![\w/.~{SPACED_LETTER}]) (?:~|\.{{1,2}})? / [\w.-]++
            (?: / {_STEP_OF_A_PATH} (?:[\w.-]*\w)? | /[\w.{SPACED_LETTER}-]*{_IN_A_NAME} )++ /?""",
    ),
    SpanPattern("command_flag", "--dry-run", r"(?<![\w-]) --[a-z][\w-]*+ (?:=\S*\w)?"),
    SpanPattern(
        "uuid",
        "123e4567-e89b-12d3-a456-426614174000",
        r"[0-9a-fA-F]{8} (?:-[0-9a-fA-F]{4}){3} -[0-9a-fA-F]{12}",
        _NOT_IN_A_NAME,
    ),
    SpanPattern(
        "file_or_domain",
        "config.yaml",
        r"""[\w-]++ (?:\.[\w-]++(?=\.\w))*+ \. [a-z][a-z0-9]{1,4} \b
            (?:/[^\s<>"]*[\w/])?""",
        _NOT_IN_A_NAME,
    ),
    SpanPattern(
        "serial_number",
        "INV-2024-001",
        r"(?=[A-Z-]{0,20}\d) [A-Z][A-Z0-9]*+ (?:-[A-Z0-9]++){2,}+ \b",
        _NOT_IN_A_NAME,
    ),
    SpanPattern("scoped_name", "std::vector", r"\w++ (?: :: \w++ )++ (?:\(\))?", _WORD_START),
    SpanPattern(
        "very_long_word", "a" * 65, rf"\w{{{LONGEST_WORD + 1}}}" + _REST_OF_WORD, _WORD_START
    ),
    SpanPattern("snake_case", "max_rows", r"(?=\w{0,64}?_)" + _REST_OF_WORD, _WORD_START),
    SpanPattern("like_a_stand_in", "X2", r"(?=\w{0,64}?[XxＸｘ]\d)" + _REST_OF_WORD, _WORD_START),
    SpanPattern("function_call", "close()", r"\w++ \(\)", _WORD_START),
    SpanPattern(
        "camel_case", "getUserName", r"(?=\w{7}) \p{Ll}{2,}+\p{Lu}" + _REST_OF_WORD, _WORD_START
    ),
    SpanPattern(
        "letters_and_digits",
        "3f2a9c1d7e",
        r"(?=\w{7}) (?=\d*+\p{L}++\d)" + _REST_OF_WORD,
        _WORD_START,
    ),
    SpanPattern("long_number", "4006381333931", r"\d{12}" + _REST_OF_WORD, _WORD_START),
    SpanPattern("run_of_signs", "=" * 16, rf"(?<!{_SIGN}) {_SIGN}{{16,}}+"),
)


class SpanKind(Enum):
    CODE = auto()  # an address, a placeholder, an identifier
    ORNAMENT = auto()  # an emoji or an image, which a sentence does not need at its edges
    TERM = auto()  # from the glossary
    INFLECTED_TERM = auto()  # from the glossary too, but the model reads it and writes its entry
    UNSPELLABLE = auto()


class Span(NamedTuple):
    start: int
    end: int
    kind: SpanKind
    term: str | None = None  # what to write in place of the source
    is_inflected: bool = False  # the source has another form than the glossary


def _any_of(patterns: Iterable[SpanPattern]) -> str:
    neighbours = itertools.groupby(patterns, key=lambda each: each.where)
    return "|".join(
        f"{where}(?:{'|'.join(each.pattern for each in group)})" for where, group in neighbours
    )


_PROTECTED = regex.compile(_any_of(SPAN_PATTERNS), regex.VERBOSE)


def as_patterns_see_it(text: str) -> str:
    """With masks for the caseless letters, character for character."""
    return text if text.isascii() else _MASKED.sub(_mask, text)


def _mask(match: regex.Match[str]) -> str:
    """The punctuation of these scripts ends an address as a blank would."""
    if match["touching"]:
        return TOUCHING_LETTER * len(match[0])
    return SPACED_LETTER * len(match[0]) if match["spaced"] else "\N{IDEOGRAPHIC SPACE}"


def protected_spans(text: str, start: int, end: int) -> Iterator[Span]:
    prose_end = _PROSE.match(text, start, end).end()  # type: ignore[union-attr]
    if prose_end == end:
        return
    if text.find("$", prose_end, end) < 0:  # else what looked like a price may start a formula
        start = prose_end
    seen = as_patterns_see_it(text[start:end])
    for match in _PROTECTED.finditer(seen, concurrent=end - start > 2000):
        kind = SpanKind.ORNAMENT if match["ornament"] else SpanKind.CODE
        yield Span(start + match.start(), start + match.end(), kind)
