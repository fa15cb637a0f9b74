"""Starts searches, and connects them to whatever gives next-token probabilities."""

from collections.abc import Callable, Iterable, Sequence

import torch
from torch import Tensor

from dragoman.kernels.interface import Selection
from dragoman.kernels.reference import TorchKernels
from dragoman.options import Options, Sampling
from dragoman.search.base import Search
from dragoman.search.beam import BeamSearch
from dragoman.search.hypothesis import Finished
from dragoman.search.sampling import SamplingSearch


def start_search(
    options: Options, *, end_token: int, max_tokens: int, place: Sequence[int] = ()
) -> Search:
    if isinstance(options.strategy, Sampling):
        return SamplingSearch(options, end_token=end_token, max_tokens=max_tokens, place=place)
    return BeamSearch(options, end_token=end_token, max_tokens=max_tokens)


def selection_for(searches: Iterable[Search], suppressed: Tensor | None = None) -> Selection:
    """What these searches need from one step, whose rows are their live hypotheses in order."""
    selection, row = Selection(suppressed=suppressed), 0
    for search in searches:
        selection.counts += [search.candidates] * len(search.live)
        if bans := search.bans():
            selection.banned.update(enumerate(bans, row))
        if draws := search.draws():
            selection.draws.update(enumerate(draws, row))
        row += len(search.live)
    return selection


def run_search(
    search: Search, next_log_probs: Callable[[Sequence[int]], Sequence[float]]
) -> list[Finished]:
    """Runs one search to its end on a function from a prefix to the next token's log-probs."""
    while search.live:
        rows = torch.tensor([next_log_probs(hypothesis.tokens()) for hypothesis in search.live])
        tokens, log_probs = TorchKernels().select(rows, selection_for([search]))
        search.advance(tokens.tolist(), log_probs.tolist())
    return search.results()
