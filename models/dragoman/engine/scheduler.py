"""Decides which sentences run. It holds no tensors."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import numpy.typing as npt

from dragoman.engine.slots import SlotAllocator
from dragoman.engine.work import Request, Sentence
from dragoman.options import LONG_SEARCH_SHARE, LONG_SEARCH_TOKENS
from dragoman.options.runtime import LONGEST_SENTENCE

Place = TypeVar("Place", int, npt.NDArray[np.intp])  # for one sentence, or for many
_FEW_SENTENCES = 8  # somebody is likely to be watching a request that has only these left
Suspects = list[tuple[Sentence, Request]]  # that were in a step that failed


@dataclass(frozen=True, kw_only=True)
class BatchBudget:
    """Each must hold the largest single sentence, so that an empty engine admits any."""

    rows: int  # in one step
    slots: int
    encoder_tokens: int  # in one step, which bounds how long newcomers hold up the others
    group_rows: int = 0  # a nearly full batch admits only small requests until this many are free
    remembered_steps: int = LONGEST_SENTENCE  # as in `TransformerConfig`
    # More rows that are admitted and encoded. A card gives them its step's rows as those fall free.
    standby_rows: int = 0

    def slots_for(self, sentence: Sentence) -> int:
        """The most that it can come to need."""
        search = sentence.search
        targets = search.width * min(search.max_tokens, self.remembered_steps)
        # A card also keeps the tokens that a search names by slot.
        return max(len(sentence.source) + targets, search.named_count)

    def target_slot(self, first_slot: Place, source: Place, width: int, position: Place) -> Place:
        """Of a sentence's first hypothesis at a position. The others' follow it."""
        return first_slot + source + width * (position % self.remembered_steps)


class Scheduler:
    """A sentence is admitted with all the rows and slots it can need, and is never pre-empted."""

    def __init__(self, budget: BatchBudget) -> None:
        self.budget = budget
        self.running: dict[Sentence, Request] = {}  # in the order of their rows
        self.slots = SlotAllocator(budget.slots)
        self.share = 1.0  # of the budget that it may fill, while other engines are busy too
        self.is_isolating = False  # what runs is a group from `isolate`
        self._line = _WaitingLine()
        self._isolated: deque[Suspects] = deque()
        self._rows_of = defaultdict[Hashable, int](int)  # by owner
        self._rows = self._first_rows = self._slots_taken = 0
        self._long: set[Sentence] = set()  # of those that run

    @property
    def waiting(self) -> int:
        """Sentences."""
        return self._line.sentences + sum(map(len, list(self._isolated)))

    @property
    def idle(self) -> bool:
        return not self.running and not self._line.sentences and not self._isolated

    @property
    def _most_rows(self) -> int:
        return self.budget.rows + self.budget.standby_rows

    def enqueue(self, request: Request, sentences: Sequence[Sentence]) -> None:
        for sentence in sentences:
            sentence.slots = self.budget.slots_for(sentence)
        self._line.add(request, sentences)

    def isolate(self, suspects: Suspects) -> None:
        """Runs these next, together and with no others. They have been in one batch before."""
        self._isolated.appendleft(suspects)

    def requests(self) -> set[Request]:
        isolated = {request for suspects in self._isolated for _, request in suspects}
        return {*self.running.values(), *self._line.requests(), *isolated}

    def admit(self) -> list[Sentence]:
        """Takes sentences in the line's order, until the next one does not fit.

        Nothing overtakes that one, so narrow searches cannot starve a wide one.
        """
        if not self.running:
            self.is_isolating = bool(self._isolated)
        if self.is_isolating:
            return [] if self.running else self._admit_isolated()
        admitted: list[Sentence] = []
        tokens = 0
        is_nearly_full = self._most_rows - self._rows < self.budget.group_rows
        while request := self._line.first(self._rows_of, self._is_within_long_share):
            sentence = request.waiting[0]
            if not request.cancelled:
                tokens += len(sentence.source)
                sentence.goes_first = self._may_go_first(sentence, request)
                if is_nearly_full and not sentence.goes_first:
                    break
                if self.share < 1 and self.running and self._passes_share(sentence):
                    break
                if tokens > self.budget.encoder_tokens or not self._start(sentence, request):
                    break
                admitted.append(sentence)
            self._line.take(request)
        return admitted

    def _admit_isolated(self) -> list[Sentence]:
        """What the encoder cannot take in one step is left as a group of its own."""
        left, tokens = Suspects(), 0
        for sentence, request in self._isolated.popleft():
            tokens += len(sentence.source)
            if tokens > self.budget.encoder_tokens or not self._start(sentence, request):
                left.append((sentence, request))
        if left:
            self.isolate(left)
        return list(self.running)

    def _start(self, sentence: Sentence, request: Request) -> bool:
        width = sentence.search.width
        if (
            self._rows + width > self._most_rows
            or (slot := self.slots.take(sentence.slots)) is None
        ):
            return False
        if request.admitted_at is None:
            request.admitted_at = time.perf_counter()
        sentence.first_slot = slot
        self._rows += width
        self._first_rows += width * sentence.goes_first
        self._rows_of[request.owner] += width
        self._slots_taken += sentence.slots
        self.running[sentence] = request
        if self._is_long(sentence):
            self._long.add(sentence)
        return True

    def _may_go_first(self, sentence: Sentence, request: Request) -> bool:
        """Such sentences take at most half of a step, so those behind them cannot starve."""
        return (
            len(request.waiting) <= _FEW_SENTENCES
            and not request.is_batch
            and 2 * (self._first_rows + sentence.search.width) <= self.budget.rows
        )

    def _passes_share(self, sentence: Sentence) -> bool:
        return (
            self._rows + sentence.search.width > self._most_rows * self.share
            or self._slots_taken + sentence.slots > self.budget.slots * self.share
        )

    def _is_long(self, sentence: Sentence) -> bool:
        return (
            sentence.search.options.min_tokens > LONG_SEARCH_TOKENS
            or sentence.slots > self.budget.slots / 4
        )

    def _is_within_long_share(self, sentence: Sentence) -> bool:
        """Long searches leave room for others, who would else wait seconds for one to end."""
        if not self._long or not self._is_long(sentence):
            return True
        together = [*self._long, sentence]
        return (
            sum(each.search.width for each in together) <= LONG_SEARCH_SHARE * self.budget.rows
            and sum(each.slots for each in together) <= LONG_SEARCH_SHARE * self.budget.slots
        )

    def retire(self, sentence: Sentence) -> Request:
        request, width = self.running.pop(sentence), sentence.search.width
        self._rows -= width
        self._first_rows -= width * sentence.goes_first
        self._rows_of[request.owner] -= width
        self._slots_taken -= sentence.slots
        self._long.discard(sentence)
        self.slots.give_back(sentence.first_slot, sentence.slots)
        return request


class _WaitingLine:
    """Interactive work goes before batch work, and then the owner with the fewest rows running.

    An owner's requests take turns, one sentence at a time.
    """

    def __init__(self) -> None:
        self._turns: dict[tuple[bool, Hashable], deque[Request]] = {}
        self.sentences = 0

    def add(self, request: Request, sentences: Sequence[Sentence]) -> None:
        """A request's later sentences are second searches, which do not queue a second time."""
        if sentences and not request.waiting:
            turns = self._turns.setdefault((request.is_batch, request.owner), deque())
            turns.insert(len(turns) * (request.admitted_at is None), request)
        request.waiting.extendleft(reversed(sentences))
        self.sentences += len(sentences)

    def requests(self) -> set[Request]:
        return {request for turns in self._turns.values() for request in turns}

    def first(
        self, rows: Mapping[Hashable, int], may_start: Callable[[Sentence], bool]
    ) -> Request | None:
        """`rows` gives those that each owner has running."""
        groups: Iterable[tuple[bool, Hashable]] = self._turns
        if len(self._turns) > 1:
            groups = sorted(groups, key=lambda group: (group[0], rows.get(group[1], 0)))
        for group in groups:
            for request in self._turns[group]:
                if request.cancelled or may_start(request.waiting[0]):
                    return request
        return None

    def take(self, request: Request) -> None:
        """Removes its next sentence, or all if it was cancelled, and sends it to the back."""
        group = (request.is_batch, request.owner)
        turns = self._turns.pop(group)
        turns.remove(request)
        if request.cancelled:
            self.sentences -= len(request.waiting)
            request.waiting.clear()
        else:
            self.sentences -= 1
            request.waiting.popleft()
        if request.waiting:
            turns.append(request)
        if turns:
            self._turns[group] = turns
