"""Feeds `StaticStep`. Most rows are in convoys, and cost no Python of their own."""

from collections.abc import Collection, Sequence

import numpy as np
import numpy.typing as npt

from dragoman.engine import static_step as columns
from dragoman.engine.runner import Runner
from dragoman.engine.scheduler import Budget
from dragoman.engine.static_step import StaticStep
from dragoman.engine.work import Sentence
from dragoman.kernels.interface import Selection
from dragoman.nn.transformer import Transformer
from dragoman.search.convoy import Convoy, Indices, can_join
from dragoman.search.driver import selection_for

Inputs = npt.NDArray[np.float64]
_MOST_BANS = columns.BANS.stop - columns.BANS.start


class _Lane:
    """A convoy, and where its sentences lie in the cache and among the rows."""

    def __init__(self, width: int, budget: Budget, longest: int) -> None:
        seats = budget.rows // width
        self.convoy = Convoy(width, seats, longest)
        self.seat_of: dict[Sentence, int] = {}
        self._sentences: dict[int, Sentence] = {}
        # By seat: the source's start and length, the slot that step 0 would have, the first row.
        self._places = np.zeros((seats, 4), np.intp)
        self.seats: Indices = np.zeros(0, np.intp)  # in the order of this step's rows

    def join(self, sentence: Sentence, first_row: int) -> None:
        search = sentence.search
        seat = self.seat_of[sentence] = self.convoy.join(search)
        origin = sentence.next_slot - search.length * search.width
        self._sentences[seat] = sentence
        self._places[seat] = sentence.first_slot, len(sentence.source), origin, first_row

    def fill(self, inputs: Inputs, first_row: int) -> int:
        """Writes its rows from `first_row` on, and returns the row after them."""
        convoy, width = self.convoy, self.convoy.width
        self.seats = seats = np.fromiter(self.seat_of.values(), np.intp)
        end, lengths = first_row + width * len(seats), convoy.lengths[seats]
        rows = inputs[first_row:end].reshape(len(seats), width, inputs.shape[1])
        start, size, origin, was_at = self._places[seats].T[..., None]
        rows[..., columns.TOKEN] = convoy.tokens[seats, lengths]
        rows[..., columns.POSITION] = lengths[:, None]
        rows[..., columns.LENGTH] = lengths[:, None] + 1
        rows[..., columns.SLOT] = origin + width * lengths[:, None] + np.arange(width)
        rows[..., columns.SOURCE_START], rows[..., columns.SOURCE_LENGTH] = start, size
        rows[..., columns.PARENT] = was_at + convoy.rows[seats, lengths]
        too_early = lengths < convoy.min_tokens[seats]
        rows[..., columns.BANS.start] = np.where(too_early, convoy.end_tokens[seats], -1)[:, None]
        self._places[seats, 3] = np.arange(first_row, end, width)
        return end

    def leave(self, seat: int) -> tuple[Sentence, int]:
        """The sentence as it was before this step, but for its slots; and its first row."""
        self.convoy.leave(seat)
        sentence, (origin, first_row) = self._sentences.pop(seat), self._places[seat, 2:].tolist()
        del self.seat_of[sentence]
        sentence.next_slot = origin + (sentence.search.length + 1) * sentence.search.width
        return sentence, first_row

    def drop(self, sentence: Sentence) -> None:
        self.convoy.drop(seat := self.seat_of.pop(sentence))
        del self._sentences[seat]


class StaticRunner(Runner):
    def __init__(
        self, model: Transformer, budget: Budget, start_token: int, suppressed: Collection[int]
    ) -> None:
        super().__init__(model, budget, start_token, suppressed)
        self._budget = budget
        self._step = StaticStep(model, self._cache, budget.rows, self._suppressed)
        self._lanes: dict[int, _Lane] = {}  # by width
        self._seated: dict[Sentence, _Lane] = {}

    def forget(self, sentence: Sentence) -> None:
        super().forget(sentence)
        if lane := self._seated.pop(sentence, None):
            lane.drop(sentence)

    def advance(self, running: Sequence[Sentence]) -> int:
        step, seated = self._step, self._seated
        loose = [sentence for sentence in running if sentence not in seated]
        fields, parents = self._lay_out(loose)
        selection, end = selection_for((s.search for s in loose), self._suppressed), len(parents)
        step.inputs[: end + sum(k * len(v.seat_of) for k, v in self._lanes.items())] = step.padding
        step.inputs[:end, : columns.PARENT] = np.reshape(fields, (end, columns.PARENT))
        step.inputs[:end, columns.PARENT] = parents
        fits = _write_rules(step.inputs, selection)
        spans = []
        for lane in self._lanes.values():
            if lane.seat_of:
                spans.append((lane, slice(end, end := lane.fill(step.inputs, end))))

        tokens, log_probs = step.run(end, sampling=bool(selection.draws))

        if loose:
            own = slice(len(parents)), slice(selection.count)
            states = step.states[own[0]]
            selected = (
                (tokens[own], log_probs[own]) if fits else self._output.select(states, selection)
            )
            self._extend(
                loose, selection, selected[0].tolist(), selected[1].tolist(), states, step.alignment
            )
        for lane, rows in spans:
            for place in lane.convoy.advance(lane.seats, tokens[rows], log_probs[rows]):
                sentence, first = lane.leave(int(lane.seats[place]))
                del seated[sentence]
                search, self._first_rows[sentence] = sentence.search, first
                own = slice(first, first + search.width), slice(search.candidates)
                search.advance(tokens[own].tolist(), log_probs[own].tolist())
        for sentence in loose:
            if sentence.attention is None and can_join(sentence.search):
                self._seat(sentence)
        return end

    def _seat(self, sentence: Sentence) -> None:
        if (width := sentence.search.width) not in self._lanes:
            self._lanes[width] = _Lane(width, self._budget, self.model.config.max_length)
        self._seated[sentence] = self._lanes[width]
        self._lanes[width].join(sentence, self._first_rows[sentence])


def _write_rules(inputs: Inputs, selection: Selection) -> bool:
    """False if a row has more bans than there are columns for, so that the step cannot select."""
    for row, token in selection.forced.items():
        inputs[row, columns.FORCED] = token
    if selection.draws:
        inputs[list(selection.draws), columns.DRAW] = list(selection.draws.values())
    for row, banned in selection.banned.items():
        if len(distinct := list(set(banned))) > _MOST_BANS:
            return False
        inputs[row, columns.BANS][: len(distinct)] = distinct
    return True
