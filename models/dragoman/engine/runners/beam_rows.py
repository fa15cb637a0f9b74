"""Where the searches of a `BeamBatch` lie among a step's rows, and in the cache."""

import numpy as np

from dragoman.engine.runners import passes as fields
from dragoman.engine.runners.passes import Selected, Table
from dragoman.engine.runners.runner import Span
from dragoman.engine.scheduler import BatchBudget
from dragoman.engine.work import Sentence
from dragoman.search.beam_batch import BeamBatch, Indices


class BeamRows:
    """Each step is `fill`, then the model, and then `advance`."""

    def __init__(self, width: int, budget: BatchBudget, longest: int, start_token: int) -> None:
        capacity = budget.rows // width
        self.beams = BeamBatch(width, capacity, longest)
        self.index_of: dict[Sentence, int] = {}
        self._budget, self._start_token = budget, start_token
        self._sentences: dict[int, Sentence] = {}
        self._aligned: dict[Sentence, int] = {}  # those that keep their attention
        # By index: its source's first slot and length, and its rows in the last step.
        self._places = np.zeros((4, capacity), np.intp)
        self._indices: Indices = np.zeros(0, np.intp)  # in the order of this step's rows
        self._live = self._indices  # of their places, counted through, those that have a row
        self._rows = slice(0)

    def add(self, sentence: Sentence, first_row: int) -> None:
        index = self.index_of[sentence] = self.beams.add(sentence.search)
        self._sentences[index] = sentence
        self._places[:3, index] = sentence.first_slot, len(sentence.source), first_row
        if sentence.attention is not None:
            self._aligned[sentence] = index

    def fill(self, table: Table, first_row: int) -> int:
        """Writes its rows from `first_row` on, and returns how many they are."""
        beams, indices = self.beams, np.fromiter(self.index_of.values(), np.intp)
        self._indices = indices
        is_live = beams.totals.take(indices, 0) > -np.inf
        self._live = np.flatnonzero(is_live)
        self._rows = slice(first_row, first_row + len(self._live))
        length, (start, size, was_at, _) = beams.lengths[indices], self._places.take(indices, 1)
        # Every place gets a row, as [field, place, search], and the empty ones are then left out.
        rows = np.empty((fields.ROW_FIELDS, beams.width, len(indices)), np.int32)
        rows[fields.TOKEN] = np.where(length, beams.tokens.take(indices, 0).T, self._start_token)
        rows[fields.POSITION], rows[fields.LENGTH] = length, length + 1
        first_slot = self._budget.target_slot(start, size, beams.width, length)
        rows[fields.SLOT] = first_slot + np.arange(beams.width)[:, None]
        rows[fields.SOURCE_START], rows[fields.SOURCE_LENGTH] = start, size
        rows[fields.PARENT] = was_at + beams.rows.take(indices, 0).T
        too_early = length < beams.min_tokens[indices]
        rows[fields.BANNED] = np.where(too_early, beams.end_tokens[indices], -1)
        which, place = np.divmod(self._live, beams.width)
        table[:, self._rows] = rows.reshape(len(rows), -1).take(place * len(indices) + which, 1)
        counts = np.bincount(which, minlength=len(indices))
        ends = first_row + counts.cumsum()
        self._places[2, indices], self._places[3, indices] = ends - counts, ends
        return len(which)

    def aligned(self) -> list[Span]:
        if not self._aligned:
            return []
        starts, ends = self._places[2:, list(self._aligned.values())].tolist()
        return list(zip(self._aligned, starts, ends, strict=True))

    def advance(self, selected: Selected) -> list[Sentence]:
        """Takes the whole step's tokens. Returns the sentences that are over, which have left."""
        beams, own = self.beams, (self._rows, slice(self.beams.candidates))
        shape = (len(self._indices) * beams.width, beams.candidates)
        tokens, log_probs = selected[0][own], selected[1][own]
        if len(tokens) < shape[0]:
            tokens, log_probs = np.zeros(shape, np.int32), np.full(shape, -np.inf, np.float32)
            tokens[self._live], log_probs[self._live] = selected[0][own], selected[1][own]
        over = []
        for index in beams.advance(self._indices, tokens, log_probs).tolist():
            beams.remove(index)
            over.append(self._forget(index))
        return over

    def discard(self, sentence: Sentence) -> None:
        self.beams.discard(index := self.index_of[sentence])
        self._forget(index)

    def _forget(self, index: int) -> Sentence:
        sentence = self._sentences.pop(index)
        del self.index_of[sentence]
        self._aligned.pop(sentence, None)
        return sentence
