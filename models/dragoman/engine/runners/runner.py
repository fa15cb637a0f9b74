"""What the engine asks of a runner, and how either runner serves a search that steps in Python."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import numpy.typing as npt
from torch import Tensor

from dragoman.engine.scheduler import BatchBudget
from dragoman.engine.work import Sentence
from dragoman.kernels.interface import Selection
from dragoman.nn.transformer import Transformer
from dragoman.search.constrained import ConstrainedSearch
from dragoman.search.selection import sampling_candidates

Span = tuple[Sentence, int, int]  # with its first row in a step, and the row after its last
LogitsOf = Callable[[Sequence[int]], Tensor]  # some of the step's rows, before any ban


class Progress(NamedTuple):
    steps: int
    rows: int  # of all those steps together
    over: list[Sentence]


class Runner(Protocol):
    model: Transformer
    budget: BatchBudget
    fallback: str | None  # why it runs in place of a faster one

    def encode(self, sentences: Sequence[Sentence]) -> None:
        """Takes in sentences that have just been given their slots."""

    def advance(self, running: Sequence[Sentence]) -> Progress: ...

    def advance_alone(self, sentence: Sentence, may_go_on: Callable[[], bool]) -> int:
        """More steps of the only sentence, if that is cheaper than `advance`. Returns how many."""

    def forget(self, sentence: Sentence) -> None:
        """The sentence has left the engine."""

    def without_graphs(self, failure: "GraphFailed") -> "Runner":
        """The runner to go on with. This one must hold no sentence, and is not used again."""


class GraphFailed(Exception):
    """Its message names a CUDA graph, and its cause is a compiler's error or a failed check."""


def keep_attention(
    spans: Sequence[Span], weights: npt.NDArray[np.float32], logits_of: LogitsOf
) -> None:
    """Gives each sentence its rows' weights, and answers what a constrained search asks of them."""
    questions = dict[int, tuple[ConstrainedSearch, int, list[int]]]()  # by the step's row
    for sentence, start, end in spans:
        assert sentence.attention is not None
        sentence.attention.append(own := weights[start:end, : len(sentence.source)].copy())
        if type(search := sentence.search) is ConstrainedSearch:
            for row, asked in search.asks(own).items():
                questions[start + row] = search, row, list(asked)
    if not questions:
        return
    logits = logits_of(list(questions)).float().cpu().numpy()
    # Row by row, so that no result depends on its batch.
    for (search, row, asked), own in zip(questions.values(), logits, strict=True):
        shifted = own - own.max()
        log_probs = shifted[asked] - np.log(np.exp(shifted).sum())
        search.tell(row, dict(zip(asked, log_probs.tolist(), strict=True)))


def extend_searches(
    spans: Sequence[Span],
    selection: Selection,
    tokens: npt.NDArray[np.int32],
    log_probs: npt.NDArray[np.float32],
    logits_of: LogitsOf,
) -> None:
    """Gives each search its rows' candidates, as `OutputLayer.select` makes them."""
    token_rows, log_prob_rows = tokens[: spans[-1][2]].tolist(), log_probs[: spans[-1][2]].tolist()
    for sentence, start, end in spans:
        search, rows = sentence.search, range(start, end)
        if search.recorder and not search.recorder.truncated and start in selection.draws:
            own = selection.of_rows(rows)
            search.recorder.candidates = sampling_candidates(logits_of(rows), own)
        search.advance(token_rows[start:end], log_prob_rows[start:end])
