"""Plain text."""

import re
from collections import deque

from dragoman.options import Splitting
from dragoman.text.formats.block import OBJECT, Block, masked
from dragoman.text.formats.document import Document
from dragoman.text.formats.icu_messages import find_choices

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


class PlainSyntax:
    def escape(self, text: str, opens_line: bool) -> str:
        return text

    def seal(self, copied: str) -> str:
        return copied


def parse_plain(source: str, splitting: Splitting) -> Document:
    document, syntax = Document(), PlainSyntax()
    if "{" not in source and source.isprintable():  # it is one line, and has no ICU choice
        (block := Block(source, syntax)).add_text(0, len(source))
        document.add(block)
        return document
    choices = list(find_choices(source))
    malformed = deque(each for each in choices if each.problem)
    # The line breaks within an ICU choice are its layout, and end no block.
    unbroken = masked(source, ((each.start, "x" * (each.end - each.start)) for each in choices))
    for match in _BLOCKS[splitting].finditer(unbroken):
        block, (start, end) = Block(source, syntax), match.span()
        while malformed and malformed[0].start < end:
            choice = malformed.popleft()
            block.add_text(start, choice.start)
            block.add_text(choice.start, start := choice.end, OBJECT)
            document.copy(choice.start, choice.end, str(choice.problem))
        block.add_text(start, end)
        document.add(block)
    return document
