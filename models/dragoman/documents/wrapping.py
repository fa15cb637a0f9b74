"""Finds the paragraphs of a hard-wrapped text, joins their lines, and wraps a translation again.

Lines are joined only where they are plainly wrapped, so a text of one sentence a line, a list, an
address and a signature keep theirs. The page's `unwrap.js` has the same rule, and a test compares
the two.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

_NARROWEST, _WIDEST = 40, 120  # the columns at which people wrap text
_USUAL_WIDTHS = range(60, 81)  # any other line with nothing else to show for it may be a title
_FULL = 0.85  # of the margin. Some programs break early, to make the lines even
_FULL_BEFORE_LOWER_CASE = 0.6

_LEAD = regex.compile(r"[ \t]*+(?:>[ \t]*+)*+")  # an indent, and the marks of a quoted mail
_STARTS_AN_ITEM = regex.compile(
    r"(?:[-*+•–—#]+|\(?(?:[0-9]{1,3}|[a-z]|[ivx]{2,4})\)|(?:[0-9]{1,3}\.)+[0-9]{0,2}(?= \p{Lu})"
    r"|(?:[0-9]{1,3}|[a-z])\.) |(?:From|To|Cc|Bcc|Subject|Date|Sent):"
)
_TABLE = regex.compile(r"\t|   |^\|")
_LETTER = regex.compile(r"\p{L}")
_CAPITAL = regex.compile(r"\p{Lu}")
_SMALL_LETTER = regex.compile(r"\p{Ll}")
_ENDS_A_SENTENCE = regex.compile(r"""[\p{Sentence_Terminal}…:;]["'”“’»«)\]」]{0,3}$""")
_ENDS_IN_AN_ABBREVIATION = regex.compile(r"[ (](?:Mrs?|Ms|Dr|Prof|e\.g|i\.e|z\. ?B|bzw|vs)\.$")
_SENTENCE_ENDS_WITHIN = regex.compile(r"\p{Ll}{4}[.!?] +\p{Lu}|[。！？].")
_STARTS_IN_LOWER_CASE = regex.compile(r"""["'“„‘(]?\p{Ll}[\p{Ll}'’-]*[.,;:!?"”“)]*(?: |$)""")
_STARTS_A_SENTENCE = regex.compile(r"(?:The|This|We|It|An?|In|Our|Der|Die|Das|Wir|Les?|La|El) ")
_ENDS_IN_A_SMALL_WORD = regex.compile(r" \p{Ll}{1,3}$")
_HAS_AN_ORDINARY_WORD = regex.compile(r" \p{Ll}{4}| \p{Ll}+\P{L}*$")  # which a name would not
_ENDS_IN_A_HYPHEN = regex.compile(r"\p{L}-$")
_UNBREAKABLE = regex.compile(r"[!-~]{40}")  # such as a link, which stands out past the margin
_WIDE_RANGES = r"\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\u3000-\u303f\u30fc\uff01-\uff60"
_UNSPACED = regex.compile(f"[{_WIDE_RANGES}]")
_WIDE = regex.compile(rf"[{_WIDE_RANGES}\p{{sc=Hangul}}]")
# A line may end after one of these. Closing marks stay with the character before them.
_WORD = regex.compile(
    rf"(?:[「『（]|« )*(?:[{_WIDE_RANGES}]|[^ {_WIDE_RANGES}]+)"
    r"[、。，！？：；」』）ー]*(?: [!?:;»][.,]?(?= |$))* *"
)


class _Line(NamedTuple):
    lead: str
    text: str
    width: int  # in columns

    @property
    def is_prose(self) -> bool:
        return bool(_LETTER.search(self.text)) and not _TABLE.search(self.text)

    @property
    def ends_a_sentence(self) -> bool:
        text = self.text
        return bool(_ENDS_A_SENTENCE.search(text)) and not _ENDS_IN_AN_ABBREVIATION.search(text)

    @property
    def starts_in_lower_case(self) -> bool:
        return bool(_STARTS_IN_LOWER_CASE.match(self.text))

    @property
    def is_no_name(self) -> bool:
        """Where the script has no small letters, nothing tells a name from other words."""
        return bool(_HAS_AN_ORDINARY_WORD.search(self.text)) or not _SMALL_LETTER.search(self.text)


def paragraph_sizes(lines: Sequence[str]) -> Iterator[int]:
    """How many of the lines belong to each paragraph in turn. It is 1 for a line that stays."""
    block: list[_Line] = []
    for line in map(_parsed, lines):
        if block and not _may_follow(block[-1], line):
            yield from _Block(block).paragraph_sizes()
            block = []
        block.append(line)
    if block:
        yield from _Block(block).paragraph_sizes()


def joined_parts(lines: Sequence[str]) -> list[str]:
    """Each line's text without its lead, and with the space that joins it to the next."""
    texts = [_parsed(line).text for line in lines]
    parts = []
    for text, following in itertools.pairwise(texts):
        is_unspaced = _UNSPACED.match(text[-1]) and _UNSPACED.match(following)
        parts.append(text if is_unspaced or _ENDS_IN_A_HYPHEN.search(text) else f"{text} ")
    return [*parts, texts[-1]]


def wrapped_like(text: str, lines: Sequence[str]) -> str:
    """With the margin and the indents of `lines`, which are a paragraph of the source."""
    source = list(map(_parsed, lines))
    margin, wrapped, is_empty = _margin(source), [source[0].lead], True
    for word in _WORD.findall(text):
        if not is_empty and _width(wrapped[-1] + word.rstrip(" ")) > margin:
            wrapped.append(source[1].lead)
        wrapped[-1], is_empty = wrapped[-1] + word, False
    return "\n".join(line.rstrip(" ") for line in wrapped)


def _parsed(line: str) -> _Line:
    lead = found[0] if (found := _LEAD.match(line)) else ""
    text = line[len(lead) :].rstrip(" \t")
    return _Line(lead, text, _width(lead + text))


def _width(text: str) -> int:
    return len(text) if text.isascii() else len(text) + len(_WIDE.findall(text))


def _margin(lines: Sequence[_Line]) -> int:
    return max([_NARROWEST, *(line.width for line in lines if not _UNBREAKABLE.search(line.text))])


def _may_follow(above: _Line, line: _Line) -> bool:
    is_quoted_alike = above.lead.count(">") == line.lead.count(">")
    return (
        is_quoted_alike
        and above.is_prose
        and line.is_prose
        and not _STARTS_AN_ITEM.match(line.text)
    )


class _Block:
    """Lines that could be one paragraph.

    They are cut into *runs*, within which each line is full and stops in mid-sentence. A run that
    shows that it is wrapped is joined, and takes in the sentences that touch it at a full line.
    """

    def __init__(self, lines: list[_Line]) -> None:
        self._lines, self._margin = lines, _margin(lines)
        # Most lines of a wrapped text stop in mid-sentence. With one sentence a line, few do.
        ends = sum(line.ends_a_sentence for line in lines[:-1])
        self._is_mostly_open = 2 * ends < len(lines) - 1
        self._has_capitals = any(_CAPITAL.search(line.text) for line in lines)

    def paragraph_sizes(self) -> list[int]:
        if self._margin > _WIDEST:
            return [1] * len(self._lines)
        sizes: list[int] = []
        above, above_is_wrapped = None, False
        for run in self._runs():
            is_wrapped = len(run) > 1 and self._is_wrapped(run)
            is_sentence = run[-1].ends_a_sentence and run[0].is_no_name
            if (
                above
                and (is_wrapped or (above_is_wrapped and is_sentence))
                and above.ends_a_sentence
                and above.lead == run[0].lead
                and self._reach(above, run[0]) > self._margin
            ):
                sizes[-1] += len(run)
                is_wrapped = True
            else:
                sizes += [len(run)] if is_wrapped else [1] * len(run)
            above, above_is_wrapped = run[-1], is_wrapped
        return sizes

    def _runs(self) -> Iterator[list[_Line]]:
        run = self._lines[:1]
        for above, line in itertools.pairwise(self._lines):
            is_full = self._reach(above, line) > _FULL * self._margin or (
                line.starts_in_lower_case and above.width > _FULL_BEFORE_LOWER_CASE * self._margin
            )
            is_aligned = len(run) == 1 or above.lead == line.lead
            if above.ends_a_sentence or not is_full or not is_aligned:
                yield run
                run = []
            run.append(line)
        yield run

    @staticmethod
    def _reach(above: _Line, line: _Line) -> int:
        """How wide the line above would be with the next word on it."""
        word = line.text[0] if _UNSPACED.match(line.text) else line.text.partition(" ")[0]
        return above.width + 1 + _width(word)

    def _is_wrapped(self, run: list[_Line]) -> bool:
        goes_on = any(line.starts_in_lower_case for line in run[1:])
        if _STARTS_AN_ITEM.match(run[0].text) and len(run[1].lead) > len(run[0].lead):
            return True
        if not run[-1].ends_a_sentence and not any(
            _SENTENCE_ENDS_WITHIN.search(line.text) for line in run
        ):  # so it is a list of titles or a signature, unless it is long and reads on
            reads_on = all(line.starts_in_lower_case for line in run[1:])
            return reads_on and len(run) > 2 and not run[0].starts_in_lower_case
        if goes_on and self._has_capitals:
            return True
        return self._is_mostly_open and any(
            self._breaks_a_sentence(above, line, len(run))
            for above, line in itertools.pairwise(run)
        )

    def _breaks_a_sentence(self, above: _Line, line: _Line, lines_in_run: int) -> bool:
        """For a line whose first letter does not tell, as a name's or a German noun's does not."""
        if self._reach(above, line) <= self._margin or _STARTS_A_SENTENCE.match(line.text):
            return False
        if _ENDS_IN_A_SMALL_WORD.search(above.text) or _SENTENCE_ENDS_WITHIN.search(above.text):
            return True
        is_usual = above.width in _USUAL_WIDTHS or lines_in_run > 2
        return is_usual and (line.is_no_name or " " not in line.text)
