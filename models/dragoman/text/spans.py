"""Finds what must come back exactly as it was sent.

Every pattern is possessive, bounded, or anchored to the start of a run, so a search takes linear
time on any input.
"""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

import regex

from dragoman.text.formats.block import OBJECT


class Kind(Enum):
    CODE = auto()  # an address, a placeholder, an identifier
    ORNAMENT = auto()  # an emoji or an image, which a sentence does not need at its edges
    TERM = auto()  # from the glossary
    UNSPELLABLE = auto()


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind
    term: str | None = None  # what to write in place of the source


DECORATION = (  # a terminal's colour code, or an emoji
    r"(?:\x1b\[[0-9;]{0,40}[A-Za-z]"
    r"|[#*0-9]\ufe0f?\u20e3|(?![©®™])[\p{Extended_Pictographic}\p{Regional_Indicator}])"
    r"[\p{Emoji_Modifier}\ufe0e\ufe0f\u200d\U000e0020-\U000e007f]*+"
)
_PROTECTED = regex.compile(
    rf"""
      (?P<ornament> (?:{DECORATION})++ )
    | {OBJECT}
    | (?<!`) (?P<ticks>`{{1,3}}) (?!`) [^\n]{{1,500}}? (?<!`) (?P=ticks) (?!`)
    | (?<![\w+]) (?i: [a-z][a-z0-9+.-]{{1,20}}+:// | www\. | mailto: )
        (?: [^\s<>"“”«»()\[\].,;:!?'’]++ | [.,;:!?'’]++ (?=[^\s<>"“”«»)\]])
          | \( [^\s()]*+ \) | \[ [^\s\[\]]*+ \] )++
    | (?<![\w.%+-]) [\w.%+-]++ @ [\w-]++ (?:\.[\w-]++)++
    | (?<![\w@]) (?: (?:@[\w.-]{{1,60}})? @ | \#(?=\p{{L}}) ) \w++ (?:[.-]\w++)*+
    | (?: \{{\{{ [^\n]{{0,300}}? \}}\}}++ | \{{% [^\n]{{0,300}}? %\}} | <% [^\n]{{0,300}}? %>
        | [$%\#]? (?: \{{ (?: [^{{}}\n]{{1,300}}+ | (?&inner) ){{0,20}}+ \}} )
        | \$\( [^()\n]{{1,300}}+ \) | \$[A-Za-z_]\w*+ | \$[?@*\#] | %[A-Za-z_]\w++%
        | (?<!\d) % (?:\d{{1,3}}\$|\(\w++\))? [-+\#0']{{0,3}} (?:\d{{1,3}}|\*)?
            (?:\.(?:\d{{1,3}}|\*))? (?:hh|ll|[hlLzjt])? [diouxXeEfFgGaAcspqrv@]
        | %% | (?<!\d) %\d{{1,2}}
      ) (?: \p{{Ll}}{{1,2}} \b )?
    | </? [A-Za-z0-9|!?] [^<>\n]{{0,300}}+ > | >>\w++<< | \[ /? [A-Z][A-Z_]{{2,15}} \] | ⁇++
    | &\#?\w{{1,32}}; | (?<![\w:\\]) (?:[A-Za-z]:|\\)\\ [^\s"]*\w | \\[nrt]
    | (?<![\w/.~]) (?:~|\.{{1,2}})? / [\w.-]++ (?:/[\w.-]*\w)++ /?
    | (?<![\w-]) --[a-z][\w-]*+ (?:=\S*\w)?
    | (?<![\w.-]) (?:
          [0-9a-fA-F]{{8}} (?:-[0-9a-fA-F]{{4}}){{3}} -[0-9a-fA-F]{{12}}
        | [\w-]++ (?:\.[\w-]++(?=\.\w))*+ \. [a-z][a-z0-9]{{1,4}} \b (?:/[^\s<>"]*[\w/])?
        | (?=[A-Z-]{{0,20}}\d) [A-Z][A-Z0-9]*+ (?:-[A-Z0-9]++){{2,}}+ \b )
    | (?<!\w) (?: \w{{65}} | (?=\w{{0,64}}?_) | (?=\w{{0,64}}?[Xx]\d) | \w++(?=\(\))
        | (?=\w{{7}}) (?: \p{{Ll}}{{2,}}+\p{{Lu}} | (?=\d*+\p{{L}}++\d) | \d{{12}} )
      ) \w*+ (?:\(\))?
    | (?<![^\w\s]) [^\w\s]{{16,}}+
    (?(DEFINE) (?P<inner>
        \{{ (?: [^{{}}\n]{{1,300}}+ | \{{[^{{}}\n]{{0,300}}+\}} ){{0,20}}+ \}} ))
    """,
    regex.VERBOSE,
)


def protected_spans(text: str, start: int, end: int) -> Iterator[Span]:
    for match in _PROTECTED.finditer(text[start:end], concurrent=end - start > 2000):
        kind = Kind.ORNAMENT if match["ornament"] else Kind.CODE
        yield Span(start + match.start(), start + match.end(), kind)
