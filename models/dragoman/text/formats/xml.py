"""XML, whose elements mean nothing to us: they part sentences unless they stand among words."""

import re

from dragoman.options import Tags
from dragoman.text.formats.document import Document
from dragoman.text.formats.html import Elements, HtmlSyntax, Walker
from dragoman.text.formats.tags import tokenize

_CDATA = re.compile(r"<!\[CDATA\[")


def parse_xml(source: str, tags: Tags, max_depth: int) -> Document:
    document = Document()
    parting = tags.parting(_outline(source) if tags.outline else frozenset())
    elements = Elements(xml=True, parting=parting, ignored=tags.ignored, joining=tags.non_splitting)
    Walker(source, HtmlSyntax(), document, max_depth, elements).html(0, len(source))
    for section in _CDATA.finditer(source):
        document.copy(*section.span(), "CDATA sections are left alone")
    return document


def _outline(source: str) -> frozenset[str]:
    """The names of the elements that nowhere stand beside words."""
    names, inline = set[str](), set[str]()
    # For each open element: its children's names, with "" for words of its own.
    contents: list[set[str]] = [set()]
    for kind, start, end, name, _ in tokenize(source, 0, len(source), xml=True):
        if kind == "close" and len(contents) > 1:
            children = contents.pop()
            inline |= children if "" in children else set()
        elif kind in ("open", "empty"):
            names.add(name)
            contents[-1].add(name)
            contents += [set()] * (kind == "open")
        elif kind == "text" and source[start:end].strip():
            contents[-1].add("")
    inline.update(*(children for children in contents if "" in children))
    return frozenset(names - inline)
