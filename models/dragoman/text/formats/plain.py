"""Plain text."""

import re

from dragoman.options import Splitting
from dragoman.text.formats.block import Block, Document

_NOT_A_BREAK = r"[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]"
_BLOCKS = {
    # A tab parts columns, which do not continue each other.
    "all": re.compile(_NOT_A_BREAK.replace("]", r"\t]+")),
    # Lines up to a blank one, or up to one that starts with a bullet.
    "nonewlines": re.compile(
        rf"(?:{_NOT_A_BREAK}|(?>\r\n?|\n)(?=[ \t]*+(?![-*•] |\d{{1,3}}\) )\S))++"
    ),
    "none": re.compile(r"(?s).+"),
}


class _Plain:
    def escape(self, text: str, opens_line: bool) -> str:
        return text

    def seal(self, copied: str) -> str:
        return copied


def parse_plain(source: str, splitting: Splitting) -> Document:
    document, syntax = Document(), _Plain()
    for match in _BLOCKS[splitting].finditer(source):
        block = Block(source, syntax)
        block.add_text(*match.span())
        document.add(block)
    return document
