"""A card that costs almost nothing, behind the real engine. It answers with the references.

All that the host does for a card is real, down to its tensors, but for launching the kernels.
"""

import itertools
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, ParamSpec, TypeVar
from unittest import mock

import numpy as np
import torch
from torch import Tensor

from dragoman.engine.card.card import Card
from dragoman.engine.card.seat_runner import SeatRunner, is_hosted
from dragoman.engine.scheduler import BatchBudget
from dragoman.engine.work import Sentence
from dragoman.kernels.cuda import tables
from dragoman.kernels.cuda.triton_kernels import TritonKernels
from dragoman.loaders.families import open_checkpoint
from dragoman.nn.transformer import Transformer
from loadtests.corpus import read_lines

Arguments = ParamSpec("Arguments")
T = TypeVar("T")
Answers = Mapping[tuple[int, ...], Sequence[int]]  # by source; both have their end tokens
_CARD = BatchBudget(
    rows=1024, standby_rows=512, slots=1536 * 128, encoder_tokens=8192, group_rows=128
)
_TOKEN_LOG_PROB, _RUNNER_UP_COST = -0.1, 2.0
_OTHER_TOKENS = 100  # the first of those by which a runner-up differs from the answer


def _as_the_card(work: Callable[Arguments, T]) -> Callable[Arguments, T]:
    def timed(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> T:
        began = time.thread_time()
        result = work(*arguments, **keywords)
        FreeCard.seconds += time.thread_time() - began
        return result

    return timed


class FreeCard(Card):
    """Each search takes as many steps as its answer has tokens. A source with none is copied."""

    seconds = 0.0  # of CPU time that all free cards have spent on what a real one does itself

    def __init__(self, model: Transformer, start_token: int, answers: Answers) -> None:
        # A card takes a model with Triton's kernels. These weights are never touched.
        packed = {name: torch.empty(shape) for name, shape in model.config.weight_shapes().items()}
        blank = Transformer(model.config, packed.__getitem__, TritonKernels(), packed)
        super().__init__(blank, _CARD, start_token, ())
        self._answers, self._seats = answers, self.seats.numpy()
        self._answer_at: dict[int, Sequence[int]] = {}  # by first slot
        self._steps_at = np.zeros(_CARD.slots)
        self._listed, self._counted = self._order.numpy(), self._tally.numpy()

    def encode(self, sentences: Sequence[Sentence]) -> None:
        super().encode(sentences)
        self._look_up(sentences)

    @_as_the_card
    def _look_up(self, sentences: Sequence[Sentence]) -> None:
        for sentence in sentences:
            if is_hosted(sentence.search):
                raise ValueError("the free card has no candidates for a search on the host")
            answer = self._answers.get(tuple(sentence.source), sentence.source)
            self._answer_at[sentence.first_slot] = answer = answer[: sentence.search.max_tokens]
            self._steps_at[sentence.first_slot] = len(answer)

    def _run_encoder(self, size: int, tokens: int) -> None:
        pass

    @_as_the_card
    def _run_step(self, size: int) -> bool:
        runs, lengths, widths, starts = self._seats.T[:4]
        listed = self._listed[1 : 1 + self._listed[0]]
        running = listed[runs[listed] > 0]
        ends = widths[running].cumsum()
        if len(taken := running[ends <= size]):
            lengths[taken] = now = lengths[taken] + 1
            runs[taken] = now < self._steps_at[starts[taken].astype(np.intp)]
            self._counted += (1, int(ends[len(taken) - 1]))
        return True

    @_as_the_card
    def _collect(self, wanted: Tensor, whole: Tensor, totals: Tensor, alignments: Tensor) -> None:
        numbers, places, starts, _, _ = wanted.numpy().T
        first_slots = self._seats[numbers, tables.SOURCE_START.value].astype(np.intp)
        sizes = self._steps_at[first_slots].astype(np.intp)
        lengths, tokens = np.split(whole.numpy(), [len(wanted)])
        answers = itertools.chain(*[self._answer_at[slot] for slot in first_slots.tolist()])
        lengths[:], tokens[:] = sizes, np.fromiter(answers, np.int32, len(tokens))
        is_other = places > 0
        tokens[(starts + np.maximum(sizes - 2, 0))[is_other]] = _OTHER_TOKENS + places[is_other]
        steps = np.arange(1, len(tokens) + 1) - starts.repeat(sizes)
        totals.numpy()[:] = _TOKEN_LOG_PROB * steps - _RUNNER_UP_COST * places.repeat(sizes)
        alignments.fill_(0.1)


def answers_for(model: str, pair: tuple[str, str], files: Sequence[Path]) -> Answers:
    checkpoint = open_checkpoint(model)
    prefix, end = checkpoint.prefixes[pair], checkpoint.end_token
    answers = {}
    for line, reference in zip(*map(read_lines, files), strict=True):
        source = (*prefix, *checkpoint.tokenizer.encode(line), end)
        # The unknown token would start a second search, which a sound model seldom needs.
        target = checkpoint.target_tokenizer
        known = [token for token in target.encode(reference) if token != target.unknown]
        answers[source] = [*known[: 2 * len(source)], end]
    return answers


def free_models(answers: Answers) -> AbstractContextManager[object]:
    """Within it, every model that is loaded is the free one, with a card's batch."""
    torch.set_num_threads(1)  # or idle threads would spin after ops that a card would run

    def runner(model: Transformer, _: Any, start_token: int, __: Collection[int]) -> SeatRunner:
        return SeatRunner(FreeCard(model, start_token, answers))

    return mock.patch("dragoman.runtime.loaded_model.choose_runner", runner)
