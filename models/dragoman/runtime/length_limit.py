"""Translates some of a text's sentences again, more briefly, if it exceeds `max_characters`."""

from collections.abc import Callable
from dataclasses import dataclass, fields

from dragoman.options import Options
from dragoman.text.assembly import TextPart
from dragoman.text.formats.shown_length import shown_length
from dragoman.text.segment import Segment
from dragoman.translators.interface import Work

# Fills in a part with a sentence's translation, which should have at most so many characters.
Attempt = Callable[[TextPart, int | None], Work[None]]

_MOST_RETRIES = 8  # sentences of one text, which are tried one after another


@dataclass(eq=False)
class _Sentence:
    part: TextPart  # the text's own, which stays empty until the choice is final
    attempt: Attempt
    first: TextPart


class LengthLimit:
    """For one text. The work of the sentence that ends last goes on to shorten the others."""

    def __init__(self, source_length: int, options: Options) -> None:
        assert options.max_characters is not None
        self._options, self._excess = options, source_length - options.max_characters
        self._sentences: list[_Sentence] = []
        self._unfinished = 0

    def add(self, segment: Segment, part: TextPart, attempt: Attempt) -> Work[None]:
        """All of the text's sentences are added before any of their work is started."""
        self._sentences.append(sentence := _Sentence(part, attempt, _blank_copy(part)))
        self._unfinished += 1
        return self._translate(sentence, segment.block.source)

    def _translate(self, sentence: _Sentence, source: str) -> Work[None]:
        first = sentence.first
        yield from sentence.attempt(first, None)
        replaced = shown_length(source[first.start : first.end], self._options)
        self._excess += self._length(first) - replaced
        self._unfinished -= 1
        if not self._unfinished:
            shorter = yield from self._shorter_versions()
            for each in self._sentences:
                chosen = shorter.get(each, each.first)
                for field in fields(TextPart):
                    setattr(each.part, field.name, getattr(chosen, field.name))

    def _shorter_versions(self) -> Work[dict[_Sentence, TextPart]]:
        """None, unless the text fits with them. One that has a new kind of warning is not taken."""
        shorter, excess = dict[_Sentence, TextPart](), self._excess
        longest = sorted(self._sentences, key=lambda each: -self._length(each.first))
        for sentence in longest[:_MOST_RETRIES]:
            if excess <= 0:
                break
            length, second = self._length(sentence.first), _blank_copy(sentence.part)
            yield from sentence.attempt(second, max(1, length - excess))
            saved = length - self._length(second)
            if saved > 0 and dict(second.warnings).keys() <= dict(sentence.first.warnings).keys():
                shorter[sentence] = second
                excess -= saved
        return shorter if excess <= 0 else {}

    def _length(self, part: TextPart) -> int:
        return shown_length(part.texts[0], self._options)


def _blank_copy(part: TextPart) -> TextPart:
    return TextPart(part.start, part.end, variant=part.variant, details=dict(part.details))
