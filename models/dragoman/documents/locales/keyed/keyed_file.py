"""A locale file's way from bytes to units and back, in any of the three syntaxes.

The merge has three passes, and each reads the text of the one before: translations go into the
source's text, new entries go from there into an earlier output, and results get their marks.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from dragoman.documents.locales.keyed import conventions
from dragoman.documents.locales.keyed.review_marks import (
    MARK,
    ArbMarks,
    CommentMarks,
    Marks,
    note_of,
)
from dragoman.documents.locales.keyed.selection import Message, Selection
from dragoman.documents.locales.keyed.tree import (
    Collection,
    Editor,
    Entry,
    Output,
    Path,
    Scalar,
    Syntax,
)
from dragoman.documents.locales.keyed.values import Value
from dragoman.documents.locales.stated_language import (
    check_earlier_language,
    reading_earlier_output,
)
from dragoman.documents.text_file import TextFile
from dragoman.documents.unit import Extraction, FileRequest
from dragoman.errors import InvalidFile, brief

_LINE_END = re.compile(r"\r\n?|\n")


class _Graft:
    def __init__(self, fresh: Editor, earlier: Editor, output: Output) -> None:
        self._fresh, self._earlier, self._output = fresh, earlier, output
        self._known_lines = {line.strip() for line in _LINE_END.split(earlier.text)}

    def copy(
        self,
        fresh: Collection,
        earlier: Collection,
        new_paths: set[Path],
        path: Path = (),
        limit: int = 0,
    ) -> None:
        """Each goes after the entry that it follows in the source.

        `limit` is where the earlier collection's key ends.
        """
        following = defaultdict[Entry | None, list[tuple[Entry, int]]](list)
        neighbour, previous_end = None, fresh.start
        for entry in fresh.entries:
            old, own = earlier.by_key.get(entry.key), (*path, entry.key)
            if entry is fresh.by_key[entry.key]:
                if own in new_paths and old is None:
                    following[neighbour].append((entry, previous_end))
                elif own in new_paths and old is not None:
                    self._replace(fresh, entry, earlier, old)
                elif (
                    old
                    and isinstance(entry.value, Collection)
                    and isinstance(old.value, Collection)
                ):
                    self.copy(entry.value, old.value, new_paths, own, old.key_end)
            neighbour, previous_end = old or neighbour, entry.end
        for neighbour, entries in following.items():
            self._insert(fresh, entries, earlier, neighbour, limit)

    def _insert(
        self,
        fresh: Collection,
        entries: list[tuple[Entry, int]],
        earlier: Collection,
        neighbour: Entry | None,
        limit: int,
    ) -> None:
        """Each entry comes with the end of the one before it."""
        editor = self._earlier
        model = neighbour or next(iter(earlier.entries), None)
        gap = editor.gap_at(model) if model else self._gap_in(earlier)
        texts = [
            self._comments(entry, previous_end, gap) + self._text(fresh, entry, earlier, gap)
            for entry, previous_end in entries
        ]
        if neighbour:
            editor.insert_after(earlier, neighbour, texts)
        elif model:
            comments = editor.comments_above(model, limit)
            # The comments at the very top are the file's, and not its first entry's.
            start = comments[0][0] if comments and comments[0][0] else model.start
            if comments and start == model.start and MARK in comments[-1][1]:
                start = comments[-1][0]
            for text in texts:
                editor.insert_before(earlier, model, text, start)
        else:
            inside = gap + f",{gap}".join(texts) + gap.removesuffix("  ")
            editor.replace(earlier.start + 1, earlier.start + 1, inside)

    def _gap_in(self, empty: Collection) -> str:
        line = self._earlier.line_before(empty.start)
        indent = line[: len(line) - len(line.lstrip("-: \t"))].replace("-", " ").replace(":", " ")
        return f"{self._earlier.line_end}{indent}  "

    def _replace(self, fresh: Collection, entry: Entry, earlier: Collection, old: Entry) -> None:
        editor, gap = self._earlier, self._earlier.gap_at(old)
        text = self._text(fresh, entry, earlier, gap)
        end = old.end
        if "\n" in text and not earlier.has_brackets:  # a comment after it would join a block
            end = editor.end_of_comment(old.end)
            comment = editor.text[old.end : end].strip()
            text = comment + gap + text if comment else text
        editor.replace(old.start, end, text)

    def _comments(self, entry: Entry, previous_end: int, gap: str) -> str:
        if gap == " " or self._fresh.syntax.comment_sign is None:
            return ""
        comments = self._fresh.comments_above(entry, previous_end)
        return "".join(line + gap for _, line in comments if line.strip() not in self._known_lines)

    def _text(self, fresh: Collection, entry: Entry, earlier: Collection, gap: str) -> str:
        if fresh.has_brackets != earlier.has_brackets:
            dash = "- " if earlier.is_list and not earlier.has_brackets else ""
            return dash + self._on_one_line(fresh, entry)
        first, *lines = _LINE_END.split(self._fresh.text[entry.start : entry.end])
        indent = self._fresh.indent_of(entry) or ""
        line_start = gap if gap != " " else self._earlier.line_end + indent
        return first + "".join(
            line_start + line.removeprefix(indent) if line else self._earlier.line_end
            for line in lines
        )

    def _on_one_line(self, parent: Collection, entry: Entry) -> str:
        """YAML with brackets, which is right within a collection of either style."""
        value, raw_key = entry.value, self._fresh.text[entry.start : entry.key_end]
        is_simple = re.fullmatch(r"""[\w.<-]+|".*"|'.*'""", raw_key)
        key = "" if parent.is_list else f"{raw_key if is_simple else self._quoted(entry.key)}: "
        if isinstance(value, Scalar):
            raw = self._fresh.text[value.start : value.end] or "null"
            return (
                key + value.properties + (raw if value.text is None else self._quoted(value.text))
            )
        inside = ", ".join(self._on_one_line(value, each) for each in value.entries)
        return key + (f"[{inside}]" if value.is_list else f"{{{inside}}}")

    def _quoted(self, string: str) -> str:
        return self._fresh.syntax.write('""', Scalar(0, 2, ""), string, self._output)


def check_nothing_is_lost(
    earlier: Collection, result: Collection, new_paths: set[Path], path: Path = ()
) -> None:
    """An odd layout might make new text a part of its neighbour. A person's work is at stake."""
    for key, old in earlier.by_key.items():
        new, own = result.by_key.get(key), (*path, key)
        if own in new_paths:
            continue
        if new and isinstance(old.value, Collection) and isinstance(new.value, Collection):
            check_nothing_is_lost(old.value, new.value, new_paths, own)
        # A block at the end of a file with no final line end gains one.
        elif not new or new.text not in (old.text, f"{old.text}\n"):
            raise InvalidFile(f"{brief('.'.join(own))} would change in its earlier output")


_COLON = re.compile(r"[ \t]*+:[ \t]*+")


def _write_messages(editor: Editor, selection: Selection, output: Output) -> None:
    for message in selection.messages:
        text, old = message.value.translated(), message.entry.value
        text = message.source if text is None else text
        if not isinstance(old, Scalar):
            continue
        if message.path[-1] != message.entry.key:
            _add_form(editor, message, old, text, output)
        elif text != old.text:
            editor.replace(old.start, old.end, editor.syntax.write(editor.text, old, text, output))
    for parent, entry in selection.unneeded:
        has_anchor = isinstance(entry.value, Scalar) and "&" in entry.value.properties
        if not has_anchor and entry is not parent.entries[-1]:
            editor.remove(parent, entry)


def _add_form(editor: Editor, message: Message, other: Scalar, text: str, output: Output) -> None:
    """Before `other`, and in its style unless that is a block."""
    entry, category = message.entry, message.path[-1].rpartition("_")[2]
    key = category.join(editor.text[entry.start : entry.key_end].rsplit("other", 1))
    colon = _COLON.fullmatch(editor.text, entry.key_end, other.start)
    if editor.text[other.start] in "|>":
        value = editor.syntax.write('""', Scalar(0, 2, ""), text, output)
    else:
        value = editor.syntax.write(editor.text, other, text, output)
    editor.insert_before(
        message.parent, entry, key + (colon[0] if colon else ": ") + value, entry.start
    )


class KeyedFile:
    def __init__(
        self,
        data: bytes,
        request: FileRequest,
        syntax: Syntax,
        make_value: Callable[[str, str], Value],
        *,
        is_ascii: Callable[[TextFile], bool],
        is_flat: bool = False,
        legacy_encoding: str | None = None,
    ) -> None:
        """`is_ascii` tells a file that escapes all else. Keys mean nothing if it `is_flat`."""
        self._request, self._syntax = request, syntax
        self._make_value, self._is_flat = make_value, is_flat
        self._decode = partial(TextFile.decode, request=request, legacy_encoding=legacy_encoding)
        self._file = source = self._decode(data)
        self._roots = syntax.parse(source.text)
        self._source = Editor(source.text, syntax, source.line_end)
        self._earlier, self._earlier_roots = self._read_earlier(request.earlier_output or b"")
        can_hold = str.isascii if is_ascii(self._file) else self._file.can_hold
        self._output = Output(source.line_end, can_hold)
        self._is_arb = syntax.comment_sign is None and any(map(conventions.is_arb, self._roots))
        self._language: str | None = None
        self._selections = [self._select(index) for index in range(len(self._roots))]

    def extraction(self) -> Extraction:
        selections = self._selections
        return Extraction(
            units=[
                unit for each in selections for one in each.messages for unit in one.value.units
            ],
            merge=self._merge,
            skipped=[warning for each in selections for warning in each.skipped],
            kept=sum(each.kept for each in selections),
            source=self._language,
        )

    def _read_earlier(self, data: bytes) -> tuple[Editor, list[Collection]]:
        with reading_earlier_output():
            file = self._decode(data)
            roots = self._syntax.parse(file.text)
        shapes = [[root.is_list for root in each] for each in (roots, self._roots)]
        if all(shapes) and shapes[0] != shapes[1]:
            raise InvalidFile("its earlier output has another structure; choose another output")
        if roots:
            self._file = file
        return Editor(file.text, self._syntax, self._file.line_end), roots

    def _marks(self, editor: Editor) -> Marks:
        return ArbMarks(editor) if self._is_arb else CommentMarks(editor)

    def _select(self, index: int) -> Selection:
        root = self._roots[index]
        earlier = self._earlier_roots[index] if self._earlier_roots else None
        top = conventions.language_entry(root, self._request.source)
        stated = None if self._is_flat else conventions.locale_entry(root, self._request.source)
        if named := top.key if top else stated and stated.text:
            self._language = conventions.language_of(named, self._request.source)
        selection = Selection(
            request=replace(self._request, source=self._request.source or self._language),
            make_value=self._make_value,
            has_plural_keys=not self._is_flat and not self._is_arb,
            earlier_marks=self._marks(self._earlier),
            only_key="message" if conventions.is_web_extension(root) else None,
            stated_locale=stated,
        )
        if stated:
            self._set_locale(stated)
        if earlier and not self._is_flat and (old := conventions.locale_entry(earlier, None)):
            check_earlier_language(old.text, self._request.target)
        if top:
            key = self._target_key(earlier)
            self._write(Scalar(top.start, top.key_end, top.key), key)
            selection.add(root, top, earlier, (key,))
        else:
            selection.walk(root, earlier, ())
        return selection

    def _target_key(self, earlier: Collection | None) -> str:
        """As the earlier output spells it, which may be pt_BR or pt for pt-BR."""
        target, keys = self._request.target, earlier.by_key if earlier else {}
        spelled = {key.replace("_", "-").lower(): key for key in keys}
        key = spelled.get(target.lower()) or spelled.get(target.partition("-")[0])
        if keys and key is None:
            raise InvalidFile(
                f"its earlier output has the key {brief(next(iter(keys)))} where {target!r} should"
                " be; choose another output"
            )
        return key or target

    def _set_locale(self, entry: Entry) -> None:
        """Flutter wants pt_BR, as in the file's name."""
        if isinstance(entry.value, Scalar):
            self._write(
                entry.value, self._request.target.replace("-", "_" if self._is_arb else "-")
            )

    def _write(self, old: Scalar, string: str) -> None:
        written = self._syntax.write(self._source.text, old, string, self._output)
        self._source.replace(old.start, old.end, written)

    def _merge(self) -> bytes:
        for selection in self._selections:
            _write_messages(self._source, selection, self._output)
        text = self._source.result()
        try:
            text = self._with_marks(self._in_earlier_output(text))
        except InvalidFile as error:
            raise InvalidFile(f"its translations cannot be put in place, as then {error}") from None
        return self._file.encode(text)

    def _in_earlier_output(self, text: str) -> str:
        earlier = self._earlier
        if not self._earlier_roots:  # but it may have comments, of which some are the source's
            known = {"", "---", "...", *map(str.strip, text.splitlines())}
            own = [line for line in earlier.text.splitlines() if line.strip() not in known]
            return "".join(line + earlier.line_end for line in own) + text
        fresh = Editor(text, self._syntax, earlier.line_end)
        documents = zip(
            self._selections, self._syntax.parse(text), self._earlier_roots, strict=False
        )
        graft = _Graft(fresh, earlier, self._output)
        for selection, root, earlier_root in documents:
            graft.copy(root, earlier_root, selection.new_paths)
        return earlier.result()

    def _with_marks(self, text: str) -> str:
        editor = Editor(text, self._syntax, self._file.line_end)
        marks = self._marks(editor)
        roots = self._syntax.parse(text)
        for selection, root, old in zip(self._selections, roots, self._earlier_roots, strict=False):
            check_nothing_is_lost(old, root, selection.new_paths)
        for selection, root in zip(self._selections, roots, strict=False):
            for message in {each.path: each for each in selection.messages}.values():
                note = note_of([each for unit in message.value.units for each in unit.warnings])
                if not self._output.can_hold(note):
                    note = note.encode("ascii", "replace").decode()
                if found := root.find(message.path):
                    marks.write(*found, note)
        return editor.result()


def escapes_all_but_ascii(file: TextFile) -> bool:
    return file.text.isascii() and bool(re.search(r"\\u(?!00[0-7])[0-9a-fA-F]{4}", file.text))
