"""CommonMark with GitHub's extensions, through pulldown-cmark, which says where each part lies."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

import pyromark

from dragoman.text.formats.block import OBJECT, ORNAMENT, Document
from dragoman.text.formats.html import Walker
from dragoman.text.formats.tags import tokenize

_EXTENSIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_YAML_STYLE_METADATA_BLOCKS
    | pyromark.Options.ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS
    | pyromark.Options.ENABLE_MATH
    | pyromark.Options.ENABLE_GFM
)
_OPENERS = {"Emphasis": 1, "Strong": 2, "Strikethrough": 1, "Link": 1}  # and their lengths
_SPECIAL = re.compile(r"[\\`*\[\]<>|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w{1,32};)|#(?=\s*$)")
_STARTS_A_BLOCK = re.compile(r"\A(\d{1,9}(?=[.)](?:\s|$))|(?=[-+=#]))")

Event = tuple[str, str, Any, int, int]  # kind, the element's name, details, start, end


class _Markdown:
    def escape(self, text: str, opens_line: bool) -> str:
        text = _SPECIAL.sub(r"\\\g<0>", text)
        return _STARTS_A_BLOCK.sub(r"\1\\", text) if opens_line else text

    def seal(self, copied: str) -> str:
        """A sign that is text only because its partner is missing must not find one."""
        if re.fullmatch(r"[\W_]+", copied) and not re.search(r"\\.", copied):
            return self.escape(copied, opens_line=False)
        return copied


def _events(source: str) -> Iterator[Event]:
    skipped = int(source.startswith("\N{BYTE ORDER MARK}"))
    text = source[skipped:]
    # The parser counts UTF-8 bytes.
    starts = (byte & 0xC0 != 0x80 for byte in text.encode())
    places = list(itertools.accumulate(starts, initial=skipped))
    for event, span in pyromark.events_with_range(text, options=_EXTENSIONS):
        kind, details = _split(event)
        name = ""
        if kind in ("Start", "End"):
            name, details = _split(details)
        yield kind, name, details, places[span["start"]], places[span["end"]]


def _split(value: Any) -> tuple[str, Any]:
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


class _Reader:
    def __init__(self, source: str, max_depth: int) -> None:
        self.document = Document()
        self._source = source
        self._walker = Walker(source, _Markdown(), self.document, max_depth)
        self._events = _events(source)
        self._cursor = 0  # the end of what has been read
        self._break: int | None = None  # the start of a soft break, which runs to the next event
        self._labels: list[str] = []  # for each open link, the label to add when it closes

    def read(self) -> None:
        for kind, name, details, start, end in self._events:
            if kind == "SoftBreak":
                self._break = self._cursor if self._break is None else self._break
            elif kind == "End" and name in _OPENERS:
                self._close(name, end)
                continue
            elif kind == "Start" and name in _OPENERS:
                end = self._open(name, details, start, end)
            elif kind == "Text":
                self._text(details, start, end)
            elif kind in ("Code", "InlineMath", "DisplayMath") or name == "Image":
                self._reach(start)
                end = self._skip(name)[-1][4] if name else end
                self._walker.text(start, end, ORNAMENT if name else OBJECT)
            elif kind in ("InlineHtml", "FootnoteReference"):
                self._reach(start)
                [token, *more] = tokenize(self._source, start, end)
                if more or not token.name:
                    self._walker.point(start, end)
                else:
                    self._walker.tag(token)
            else:
                self._between_blocks(kind, name, start, end)
            self._cursor = end
        self._walker.finish_inline(self._cursor)

    def _between_blocks(self, kind: str, name: str, start: int, end: int) -> None:
        self._break = None
        if kind == "HardBreak":
            self._walker.part()
            return
        self._walker.finish_inline(self._cursor)
        if kind == "Start" and name in ("CodeBlock", "MetadataBlock"):
            self._skip(name)
        elif kind == "Start" and name == "HtmlBlock":
            lines = self._skip(name)[:-1]
            if any(">" in self._source[a[4] : b[3]] for a, b in itertools.pairwise(lines)):
                self.document.unread.append((start, "HTML of several lines lies in a quotation"))
            else:
                self._walker.html(start, end)

    def _skip(self, name: str) -> list[Event]:
        """The events up to the end of the element that has just started."""
        depth, skipped = 1, []
        while depth:
            skipped.append(event := next(self._events))
            depth += {"Start": 1, "End": -1}[event[0]] if event[1] == name else 0
        return skipped

    def _reach(self, start: int) -> None:
        if self._break is not None:
            self._walker.text(self._break, start, "\n")
            self._break = None

    def _text(self, text: str, start: int, end: int) -> None:
        escaped = self._source[start - 1 : start] == "\\" and (start > self._cursor or start == 1)
        self._reach(start - escaped)
        if escaped:
            self._walker.text(start - 1, start + 1, text[0])
        self._walker.text(start + escaped, end, text[escaped:])

    def _open(self, name: str, details: Any, start: int, end: int) -> int:
        self._reach(start)
        kind = details["link_type"] if name == "Link" else ""
        if kind in ("Autolink", "Email"):
            self._skip(name)
            self._walker.text(start, end, OBJECT)
            return end
        if name == "Link":
            # Such a link's text is also its label, which must outlive the translation.
            self._labels.append(details["id"] if kind in ("Shortcut", "Collapsed") else "")
        end = start + _OPENERS[name] + self._source.startswith("~~", start)
        self._walker.open(name, start, end)
        return end

    def _close(self, name: str, end: int) -> None:
        self._reach(self._cursor)
        label = self._labels.pop() if name == "Link" else ""
        end += 2 * (bool(label) and self._source.startswith("][]", end - 1))
        mark = self._walker.close(name, self._cursor, end)
        if mark is not None and any(map(str.isalpha, label)):
            mark.markup = f"][{label}]"
        self._cursor = end


def parse_markdown(source: str, max_depth: int) -> Document:
    reader = _Reader(source, max_depth)
    reader.read()
    return reader.document
