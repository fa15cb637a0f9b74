"""Finds the blocks of running text in a document. Everything outside them is copied as it is."""

from dragoman.options import Options
from dragoman.text.formats.block import Block
from dragoman.text.formats.document import Document
from dragoman.text.formats.html import parse_html
from dragoman.text.formats.icu_messages import leave_messages, read_messages
from dragoman.text.formats.markdown import parse_markdown
from dragoman.text.formats.plain import parse_plain
from dragoman.text.formats.xml import parse_xml

__all__ = ["Block", "Document", "parse", "parse_markup"]


def parse(source: str, options: Options) -> Document:
    document = parse_markup(source, options)
    if "{" not in source and "&" not in source:  # no ICU message, not even in entities
        return document
    if options.format == "markdown":
        leave_messages(document, "an ICU message is not translated in Markdown")
    elif options.target_prefix:
        leave_messages(document, "an ICU message is not translated after a target_prefix")
    else:
        read_messages(document)
    return document


def parse_markup(source: str, options: Options) -> Document:
    """Without reading the ICU messages in it."""
    if options.format == "html":
        read = parse_xml if options.tags.xml else parse_html
        return read(source, options.tags, options.max_html_depth)
    if options.format == "markdown":
        return parse_markdown(source, options.max_html_depth)
    return parse_plain(source, options.split_sentences)
