"""One request's texts on their way through the model. It does no waiting of its own."""

from collections.abc import Generator, Hashable, Iterator, Sequence
from dataclasses import replace

from dragoman.errors import InvalidField, TooLarge
from dragoman.items import Item
from dragoman.options import Options
from dragoman.results import Translation, WarningCode
from dragoman.text.assembly import Assembly, Part
from dragoman.text.decoding import decode, first_attempt
from dragoman.text.draft import Draft, copied_draft
from dragoman.text.explanation import explain
from dragoman.text.formats import Document, parse
from dragoman.text.given import continued, with_prefix, with_translation
from dragoman.text.model import Answer, Attempt
from dragoman.text.rendering import render
from dragoman.text.review import TRUNCATED, UNKNOWN_DROPPED, review
from dragoman.text.segment import Segment
from dragoman.text.segmenter import Segmenter
from dragoman.text.toolkit import Toolkit

Task = Generator[Attempt, Answer, None]  # yields each search that it needs


class Job:
    """Call `start`, run what it returns, and hand each answer to `accept`, which may ask more."""

    def __init__(self, toolkit: Toolkit, items: Sequence[Item], options: Options) -> None:
        self._toolkit, self._items, self._options = toolkit, items, options
        self._assemblies: list[Assembly] = []
        self._waiting: dict[Attempt, Task] = {}
        self._twins: dict[Hashable, list[tuple[Segment, Part]]] = {}  # sentences decoded as one
        self.sentences = 0  # that need the model

    @property
    def sentences_done(self) -> int:
        return self.sentences - len(self._waiting)

    def start(self) -> list[Attempt]:
        segmenter, tasks = Segmenter(self._toolkit, self._options), list[Task]()
        for item in self._items:
            parts, document = list[Part](), Document()
            has_work = item.route.source != item.route.target and item.text.strip()
            if has_work or item.translation is not None:
                if self._options.format == "raw":
                    parts.append(Part(0, len(item.text)))
                    tasks.append(self._raw(item, parts[0]))
                else:
                    document = parse(item.text, self._options)
                    tasks += self._plan(item, document, segmenter, parts)
            self._assemblies.append(Assembly(item, parts, document.unread))
        if (
            self._options.target_prefix
            and (count := sum(map(len, self._twins.values())) or len(tasks)) != 1
        ):
            raise InvalidField(
                f"target_prefix is for one sentence; got {count} to translate. Send one, or set"
                " split_sentences to 'none'",
                "target_prefix",
            )
        self._waiting = {next(task): task for task in tasks}
        self.sentences = len(tasks)
        return list(self._waiting)

    def accept(self, answer: Answer) -> list[Attempt]:
        task = self._waiting.pop(answer.attempt)
        try:
            following = task.send(answer)
        except StopIteration:
            return []
        self._waiting[following] = task
        return [following]

    def deltas(self) -> list[tuple[int, str]]:
        """Each text's place, and what its translation has gained since the last call."""
        return [(each.item.place, text) for each in self._assemblies if (text := each.delta())]

    def results(self) -> list[Translation]:
        return [assembly.result(self._options) for assembly in self._assemblies]

    def _plan(
        self, item: Item, document: Document, segmenter: Segmenter, parts: list[Part]
    ) -> Iterator[Task]:
        for block in document.blocks:
            rewritten = {m for m in block.marks if m.markup != item.text[m.start : m.end]}
            for segment in segmenter.segments(block, item.route.source):
                rewritten.difference_update(mark for _, mark in segment.marks)
                parts.append(part := Part(segment.start, segment.end))
                if not segment.has_words:
                    self._fill(part, segment, [copied_draft(segment)])
                    continue
                place = (item.place, len(parts) - 1)
                same = (item.route, segment.text, segment.needs_alignment)
                twins = self._twins.setdefault(same if self._options.seed is None else place, [])
                twins.append((segment, part))
                if len(twins) == 1:
                    yield self._translate(item, twins, place)
            parts += (Part(m.start, m.end, [m.markup], is_sentence=False) for m in rewritten)

    def _translate(
        self, item: Item, twins: list[tuple[Segment, Part]], place: tuple[int, ...]
    ) -> Task:
        drafts = yield from decode(self._toolkit, twins[0][0], item.route, self._options, place)
        for segment, part in twins:
            self._fill(part, segment, drafts)

    def _fill(self, part: Part, segment: Segment, drafts: list[Draft]) -> None:
        shown = [d if d.words else replace(copied_draft(segment), found=d.found) for d in drafts]
        model, best = self._toolkit.model, drafts[0]
        prefix = self._options.target_prefix if best.found else ""
        rendered = [render(segment, draft, model.tokenizer, prefix) for draft in shown]
        if best.answer and best.found:
            part.details = explain(model, best.answer, best.found)
        part.found = [draft.found for draft in drafts if draft.found]
        part.notes = list(review(segment, shown[0], rendered[0].guessed))
        if not best.words:
            message = "the model wrote nothing, so the sentence was copied"
            part.notes.append((WarningCode.TEXT_NOT_TRANSLATED, message))
        part.texts = [each.text for each in rendered]

    def _raw(self, item: Item, part: Part) -> Task:
        model = self._toolkit.model
        tokenizer, tokens = model.tokenizer, model.tokenizer.encode(item.text)
        attempt = first_attempt(model, tokens, item.route, self._options, (item.place, 0))
        if len(attempt.source) > model.max_length:
            raise TooLarge(
                f"the model takes {model.max_length} tokens, and text {item.place} has"
                f" {len(attempt.source)}; split it, or use the format 'text'",
                "text",
            )
        if item.translation is not None:
            attempt = with_translation(model, attempt, item.translation)
        elif self._options.target_prefix:
            attempt = with_prefix(model, attempt, self._options.target_prefix)
        answer = yield attempt
        part.found, part.details = answer.hypotheses, explain(model, answer, answer.hypotheses[0])
        if tokenizer.unknown in tokens:
            message = "the model cannot read some of the characters; the format 'text' keeps them"
            part.notes.append((WarningCode.UNKNOWN_SOURCE_CHARACTERS, message))
        if part.found[0].finish_reason == "length":
            part.notes.append(TRUNCATED)
        target, prefix = model.target_tokenizer, self._options.target_prefix
        given = len(attempt.forced) + len(attempt.given) if prefix else 0
        chosen = [found.tokens()[given:] for found in part.found]
        if target.unknown in chosen[0]:
            part.notes.append(UNKNOWN_DROPPED)
        part.texts = [
            continued(prefix, "".join(map(target.piece, each))) if prefix else target.decode(each)
            for each in chosen
        ]
