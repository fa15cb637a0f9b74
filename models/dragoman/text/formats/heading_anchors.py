"""Keeps the addresses of a Markdown page's headings, which renderers make from their words."""

import bisect
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

import regex

from dragoman.text.formats.block import Block
from dragoman.text.formats.document import Rewrite
from dragoman.text.formats.markdown_events import Event

_FRAGMENT = re.compile(r"#([\w%-]++)")
_OWN_ID = re.compile(r"""\b(?:id|name)=["']?([\w-]++)|(?<=[{: ])#([\w-]++)(?=[^{}]{0,300}+\})""")
_ATTRIBUTE_LIST = re.compile(r"(?<= )\{:? *+(?:[.#][\w-]|[\w-]++=)[^{}\n]{0,300}+\}\Z")
_SENTENCE = regex.compile(r"(?s)\p{L}\p{Sentence_Terminal}|\A.{20}")


class _Heading(NamedTuple):
    start: int  # of its words, in the source
    end: int
    text: str  # as a reader sees it


class Headings:
    """Is shown all of a page's events. `disguised` is the text that they were read from."""

    def __init__(self, source: str, disguised: str) -> None:
        self._source, self._disguised = source, disguised
        self._headings: list[_Heading] = []
        self._inner: list[Event] | None = None  # the events of the heading that is being read

    def note(self, event: Event) -> Event:
        if event.name != "Heading":
            if self._inner is not None:
                self._inner.append(event)
        elif event.kind == "Start":
            is_disguise = self._disguised[event.start] == "#" != self._source[event.start]
            self._inner = None if is_disguise else []
        else:
            if self._inner:
                self._add(self._inner)
            self._inner = None
        return event

    def _add(self, events: list[Event]) -> None:
        source, start, end = self._source, events[0].start, events[-1].end
        start -= source[start - 1 : start] == "\\"
        end += 2 * source.startswith("][]", end - 1)
        if attributes := _ATTRIBUTE_LIST.search(source, start, end):
            if _OWN_ID.search(attributes[0]):
                return
            end = start + len(source[start : attributes.start()].rstrip())
        texts, images = list[str](), 0
        for kind, name, details, first, last in events:
            images += {"Start": 1, "End": -1}[kind] if name == "Image" else 0
            if kind in ("Text", "Code", "InlineMath") and not images and first < end:
                is_verbatim = details == self._disguised[first:last]
                texts.append(source[first : min(last, end)] if is_verbatim else details)
            elif kind == "SoftBreak":
                texts.append(" ")
        self._headings.append(_Heading(start, end, "".join(texts)))

    def anchor_rewrites(self, blocks: Sequence[Block]) -> Iterator[Rewrite]:
        """A heading whose words change gains an empty anchor with each address that it had.

        A text with no sentence outside its headings is no page that others link to. Its headings
        gain only the anchors that it links to itself.
        """
        source = self._source
        is_page = any(_SENTENCE.search(each.text) and not self._holds(each) for each in blocks)
        linked = set() if is_page else set(map(unquote, _FRAGMENT.findall(source)))
        on_github, in_mkdocs, taken = Counter[str](), Counter[str](), set[str]()
        for heading in self._headings:
            original = source[heading.start : heading.end]
            taken.update(first or second for first, second in _OWN_ID.findall(original))
            addresses = (
                _numbered(_github_slug(heading.text), "-", on_github),
                _numbered(_mkdocs_slug(heading.text), "_", in_mkdocs),
            )
            ids = [
                each
                for each in dict.fromkeys(addresses)
                if each.strip("-") and each not in taken and (is_page or each in linked)
            ]
            taken.update(ids)
            if ids:
                write = partial(_with_anchors, original, ids)
                yield Rewrite(heading.start, heading.end, write, anchors=tuple(ids))

    def _holds(self, block: Block) -> bool:
        start, _ = block.source_range(0, 1)
        index = bisect.bisect(self._headings, start, key=lambda heading: heading.start)
        return index > 0 and start < self._headings[index - 1].end


def _with_anchors(original: str, ids: list[str], translation: str) -> str:
    if _github_slug(translation) == _github_slug(original):
        return translation
    gap = " " * translation.endswith("\\")  # which would escape the tag
    return translation + gap + "".join(f'<a id="{each}"></a>' for each in ids)


def _github_slug(text: str) -> str:
    return regex.sub(r"[^\w -]", "", text.strip().lower()).replace(" ", "-")


def _mkdocs_slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", plain).strip().lower())


def _numbered(slug: str, separator: str, seen: Counter[str]) -> str:
    seen[slug] += 1
    return f"{slug}{separator}{seen[slug] - 1}" if slug and seen[slug] > 1 else slug
