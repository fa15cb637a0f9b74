"""How long a text is to its reader, which is what `max_characters` limits."""

import html

from dragoman.options import Options
from dragoman.text.formats import parse
from dragoman.text.formats.icu_syntax import Argument, Choice, Node
from dragoman.text.formats.markdown_events import read_events
from dragoman.text.formats.tags import tokenize


def shown_length(text: str, options: Options) -> int:
    """In code points, without markup. An ICU message counts as its longest wording."""
    if options.format != "raw" and "{" in text:
        for start, end, nodes in sorted(parse(text, options).messages.values(), reverse=True):
            text = text[:start] + _longest_wording(nodes) + text[end:]
    if options.format == "html":
        tokens = tokenize(text, 0, len(text), xml=options.tags.xml)
        runs = (text[each.start : each.end] for each in tokens if each.kind == "text")
        return sum(len(html.unescape(run)) for run in runs)
    if options.format == "markdown":
        return sum(
            len(event.details) if event.kind in ("Text", "Code") else event.kind == "SoftBreak"
            for event in read_events(text)
        )
    return len(text)


def _longest_wording(nodes: list[Node]) -> str:
    def written(node: Node) -> str:
        if isinstance(node, Choice):
            return max(map(_longest_wording, node.branches.values()), key=len, default="")
        if isinstance(node, Argument):
            return node.raw
        return node if isinstance(node, str) else "#"

    return "".join(map(written, nodes))
