"""Takes cues through translation: from lines to sentences, and back to the same cues' lines."""

import bisect
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from dragoman.documents.inline import Close, Open, Piece
from dragoman.documents.subtitles.cues import Cue, SubtitleFile
from dragoman.documents.subtitles.cutting import (
    LINE_WIDTH,
    cut_in_proportion,
    line_cuts,
    possible_cuts,
    width,
)
from dragoman.documents.subtitles.styled_text import StyledText, Syntax, Tag
from dragoman.documents.subtitles.turns import Habits, Phrase, Turn, joint, sentences_of, turns_of
from dragoman.documents.unit import Extraction, FileRequest, InlineUnit, skipped
from dragoman.errors import TooLarge
from dragoman.results import TranslationWarning, WarningCode

# Any run of white space or control characters, since some of them end a line.
_SPACE = re.compile(r"(?:[^\S\xa0\u202f]|[\x00-\x1f\ud800-\udfff])+")


class PassageUnit(InlineUnit):
    """A sentence, or a few, which may run through several cues."""

    def __init__(self, pieces: Sequence[Piece], phrases: Sequence[Phrase]) -> None:
        self.cues = list(dict.fromkeys(phrase.turn.cue for phrase in phrases))
        self.phrases = [phrase.words for phrase in phrases]
        first, last = self.cues[0], self.cues[-1]
        place = f"cue {first.name}" if first is last else f"cues {first.name} to {last.name}"
        super().__init__(place, pieces)


class _Passage:
    def __init__(self, phrases: Sequence[Phrase]) -> None:
        self._phrases = phrases
        self._markup: dict[Open | Close, str] = {}
        pieces = list(self._pieces_of(phrases[0]))
        for before, phrase in pairwise(phrases):
            pieces += [joint(before.words, phrase.words), *self._pieces_of(phrase)]
        self.unit = PassageUnit(pieces, phrases)

    def _pieces_of(self, phrase: Phrase) -> Iterator[Piece]:
        text, marks = phrase.turn.text, dict[int, Open | Close]()
        for opening, closing in phrase.pairs.items():
            number = len(self._markup) // 2
            marks[opening], marks[closing] = Open(number), Close(number)
            self._markup |= {marks[at]: text.tags[at].markup for at in (opening, closing)}
        start = phrase.start
        for index in sorted(marks):
            yield text.words[start : text.tags[index].position]
            yield marks[index]
            start = text.tags[index].position
        yield text.words[start : phrase.end]

    def share_out(self) -> None:
        """Gives each phrase some words. If they are too few, the last stay on the screen."""
        if (pieces := self.unit.translated_pieces()) is None:
            return
        words, marks = _words_and_marks(pieces)
        if not any(map(str.isalnum, words)):
            self.unit.reject("its translation was empty")
            return
        cuts = cut_in_proportion(words, [width(phrase.words) for phrase in self._phrases])
        shares = list(self._shares(words, marks, cuts))
        if len(shares) < len(self._phrases):
            message = "the translation has too few words for its cues, so the last are repeated"
            self.unit.warnings.append(TranslationWarning(WarningCode.OUTPUT_TOO_SHORT, message))
        for index, phrase in enumerate(self._phrases):
            share = shares[min(index, len(shares) - 1)]
            has_dots = phrase.turn.text.words[phrase.end :].lstrip().startswith(("...", "…"))
            phrase.translation = _without_last_comma(share) if has_dots else share

    def _shares(
        self, words: str, marks: list[tuple[int, Open | Close]], cuts: list[int]
    ) -> Iterator[StyledText]:
        """A pair that a cut falls in is closed there, and opened again in the next cue."""
        opened: list[Open] = []
        index = 0
        for start, cut in pairwise([0, *cuts, len(words)]):
            share = words[start:cut].rstrip()
            tags = [Tag(0, self._markup[mark]) for mark in opened]
            while index < len(marks) and (
                marks[index][0] < cut
                or cut == len(words)
                or (marks[index][0] == cut and isinstance(marks[index][1], Close))
            ):
                position, mark = marks[index]
                tags.append(Tag(min(position - start, len(share)), self._markup[mark]))
                opened = [*opened, mark] if isinstance(mark, Open) else opened[:-1]
                index += 1
            tags += [Tag(len(share), self._markup[Close(each.number)]) for each in opened[::-1]]
            yield StyledText(share, tags)


def _without_last_comma(text: StyledText) -> StyledText:
    words = text.words.removesuffix(",") or text.words
    return StyledText(words, [Tag(min(at, len(words)), markup) for at, markup in text.tags])


def _words_and_marks(pieces: Sequence[Piece]) -> tuple[str, list[tuple[int, Open | Close]]]:
    """The words are on one line, with single spaces. Each mark has its position in them."""
    words, marks = "", list[tuple[int, Open | Close]]()
    for piece in pieces:
        if isinstance(piece, str):
            text = _SPACE.sub(" ", piece)
            words += text if words[-1:].strip() else text.lstrip()
        elif isinstance(piece, Open | Close):
            marks.append((len(words), piece))
    return words.rstrip(), marks


MAX_CUE_CHARACTERS = 20_000  # with its tags
_USUAL_LINES = 2  # of a cue


def extract_captions(
    file: SubtitleFile, cues: Sequence[Cue], syntax: Syntax, request: FileRequest
) -> Extraction:
    texts = {cue: _lines_of(file, cue, syntax) for cue in cues if cue.lines}
    habits = Habits(list(texts.values()))
    turns = [turn for cue, lines in texts.items() for turn in turns_of(cue, lines, habits)]
    sentences = list(sentences_of(turns, habits, request.source or "en"))
    for turn in turns:
        _give_pairs_to_phrases(turn)
    passages = [_Passage(phrases) for phrases in sentences]

    def merge() -> bytes:
        for passage in passages:
            passage.share_out()
        turns_in = Counter(turn.cue for turn in turns)
        return file.with_lines(
            (turn.lines, _wrapped(turn, syntax, is_alone=turns_in[turn.cue] == 1))
            for turn in turns
            if any(phrase.translation for phrase in turn.phrases)
        )

    speakers = {turn.speaker: turn.cue for turn in reversed(turns) if turn.speaker}
    return Extraction(
        units=[passage.unit for passage in passages],
        merge=merge,
        skipped=[
            skipped(f"cue {cue.name}", f"the speaker's name {speaker} was left as it is")
            for speaker, cue in sorted(speakers.items(), key=lambda each: each[1].lines.start)
        ],
    )


def _lines_of(file: SubtitleFile, cue: Cue, syntax: Syntax) -> list[StyledText]:
    lines = file.lines[cue.lines.start : cue.lines.stop]
    if sum(map(len, lines)) + len(lines) > MAX_CUE_CHARACTERS:
        raise TooLarge(f"cue {cue.name} has over {MAX_CUE_CHARACTERS:,} characters; split it")
    return [StyledText.parse(line, syntax) for line in lines]


def _give_pairs_to_phrases(turn: Turn) -> None:
    """A pair around some of a phrase's words follows them. One around all of them stays put."""
    starts = [phrase.start for phrase in turn.phrases]
    for opening, closing in turn.text.pairs().items() if starts else ():
        start, end = turn.text.tags[opening].position, turn.text.tags[closing].position
        phrase = turn.phrases[max(0, bisect.bisect(starts, start) - 1)]
        if phrase.start <= start < end <= phrase.end and end - start < phrase.end - phrase.start:
            phrase.pairs[opening] = closing


def _wrapped(turn: Turn, syntax: Syntax, *, is_alone: bool) -> list[str]:
    text = StyledText.of(_translated_parts(turn))
    cuts = line_cuts(
        text.words,
        widest=max(LINE_WIDTH, turn.widest),
        fewest=turn.fewest_lines,
        usual=max(len(turn.lines), _USUAL_LINES if is_alone else 1),
    )
    return [line for line in text.lines(cuts, syntax) if line.strip()]


def _translated_parts(turn: Turn) -> Iterator[str | Tag | StyledText]:
    phrases = [(each, each.translation) for each in turn.phrases if each.translation]
    moved = {index for each, _ in phrases for pair in each.pairs.items() for index in pair}
    tags = [tag for index, tag in enumerate(turn.text.tags) if index not in moved]
    positions = [tag.position for tag in tags]
    start = done = 0
    for phrase, translation in phrases:
        first, stop = (
            bisect.bisect(positions, phrase.start),
            bisect.bisect_left(positions, phrase.end),
        )
        yield _between(turn, start, phrase.start, tags[done:first])
        yield _with_tags_spread(translation, phrase, tags[first:stop])
        start, done = phrase.end, stop
    yield _between(turn, start, len(turn.text.words), tags[done:])


def _between(turn: Turn, start: int, end: int, tags: list[Tag]) -> StyledText:
    shifted = [Tag(position - start, markup) for position, markup in tags]
    return StyledText(turn.text.words[start:end], shifted)


def _with_tags_spread(translation: StyledText, phrase: Phrase, tags: list[Tag]) -> StyledText:
    """Tags such as timestamps keep their cue and their order, and lie as far along as they did."""
    if not tags:
        return translation
    starts = [0, *possible_cuts(translation.words)]
    scale = len(translation.words) / (phrase.end - phrase.start)
    spread = []
    for position, markup in tags:
        aim = (position - phrase.start) * scale
        after = bisect.bisect(starts, aim)
        nearest = min(starts[after - 1 : after + 1], key=lambda start: abs(start - aim))
        spread.append(Tag(nearest, markup))
    return StyledText(translation.words, sorted(spread + translation.tags, key=lambda tag: tag[0]))
