"""Starts searches, and says what they need from a step's logits."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from dragoman.kernels.interface import Selection
from dragoman.kernels.reference import allowed_log_probs, filtered
from dragoman.options import Options, Sampling
from dragoman.search.base import Search
from dragoman.search.beam import BeamSearch
from dragoman.search.sampling import SamplingSearch
from dragoman.search.trace import NEXT_TOKENS, Offer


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
        selection.counts += [search.wanted] * len(search.live)
        if (forced := search.forced) is not None:
            selection.forced.update(dict.fromkeys(range(row, row + len(search.live)), forced))
        else:
            if bans := search.bans():
                selection.banned.update(enumerate(bans, row))
            if draws := search.draws():
                selection.draws.update(enumerate(draws, row))
        row += len(search.live)
    return selection


def sampling_offers(logits: Tensor, selection: Selection) -> list[Offer]:
    """For a trace: what each sampled row draws from, which the draw itself does not show."""
    offers = []
    for row, log_probs in enumerate(allowed_log_probs(logits, selection)):
        tokens, weights = filtered(log_probs, selection.draws[row])
        chances = torch.zeros_like(log_probs).index_put(
            (tokens,), (weights / weights.sum()).float()
        )
        best, places = log_probs.topk(min(NEXT_TOKENS, len(log_probs)))
        survivors = int(log_probs[tokens].isfinite().sum())
        offers.append(Offer(places.tolist(), best.tolist(), chances[places].tolist(), survivors))
    return offers
