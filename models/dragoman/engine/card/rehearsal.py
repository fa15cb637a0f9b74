"""Compiles the kernels of the fast path, and checks its search, before a model serves.

A few short searches run on the card, uncaptured. Beside each, the ordinary search follows on the
same logits. So near ties cannot part the two, and any difference is a kernel's fault.
"""

from collections.abc import Collection, Sequence

import numpy as np
import torch
from torch import Tensor

from dragoman.engine.card.card import Card
from dragoman.engine.card.checks import Disagreement
from dragoman.engine.card.seat_runner import SeatRunner
from dragoman.engine.scheduler import BatchBudget
from dragoman.engine.work import Sentence
from dragoman.kernels.cuda import tables
from dragoman.kernels.torch_selection import allowed_log_probs, filter_tokens
from dragoman.nn.transformer import Transformer
from dragoman.options import Beam, Options, Sampling
from dragoman.search.base import Search
from dragoman.search.selection import selection_for
from dragoman.search.start import start_search

_STEPS = 3
_SOURCE_TOKENS = (35, 2, 3)  # the first has more than one block of attention's keys and queries
_ROWS, _SLOTS_EACH = 8, 64
_TOLERANCE = 1e-3  # of a log-probability, a weight, or a share of a draw's mass


def rehearse(model: Transformer, start_token: int, suppressed: Collection[int]) -> None:
    """Raises if the fast path cannot be trusted with this model."""
    budget = BatchBudget(
        rows=_ROWS, slots=_SLOTS_EACH * len(_SOURCE_TOKENS), encoder_tokens=sum(_SOURCE_TOKENS)
    )
    card = FollowedCard(model, budget, start_token, suppressed, captures=False)
    config, sentences = model.config, []
    for number, search in enumerate(_searches()):
        places = range(min(_SOURCE_TOKENS[number], config.max_length))
        source = [(7 + 13 * place) % config.source_vocabulary for place in places]
        sentences.append(Sentence(source, search, [], first_slot=number * _SLOTS_EACH))
    card.follow(sentences, _searches())


def _searches() -> list[Search]:
    all_options = [
        Options(strategy=Beam(3), n_best=2, no_repeat_ngram_size=1, length_penalty=0.6),
        Options(strategy=Sampling(seed=1), min_tokens=2),
        Options(strategy=Sampling(seed=2, temperature=1.5, top_k=20, top_p=0.8)),
    ]
    beam, sampled, filtered = (
        start_search(options, end_token=1, max_tokens=_STEPS) for options in all_options
    )
    sampled.banned, filtered.banned_first = (2, 3), (4,)
    filtered.force((5,))
    return [beam, sampled, filtered]


class FollowedCard(Card):
    """It must not capture, since it reads each step on the host."""

    def follow(self, sentences: Sequence[Sentence], twins: Sequence[Search]) -> None:
        """Runs the sentences to their end, each beside a new search that is the same as its own."""
        self._followers = {
            sentence.first_slot: Sentence(sentence.source, twin, [], sentence.first_slot)
            for sentence, twin in zip(sentences, twins, strict=True)
        }
        runner, running = SeatRunner(self), list(sentences)
        runner.encode(sentences)
        for _ in range(2 + sum(twin.max_tokens for twin in twins)):  # even if a search never ends
            for sentence in runner.advance(running).over if running else ():
                runner.forget(sentence)
                running.remove(sentence)
        for sentence in sentences:
            _compare_results(sentence, self._followers[sentence.first_slot])

    def _select(self, logits: Tensor) -> None:
        whole = logits[:, : self.model.config.vocabulary].to("cpu", torch.float32, copy=True)
        super()._select(logits)
        slots, starts = (
            self.row_field(field, len(logits)).cpu()
            for field in (tables.ROW_SLOT, tables.ROW_SOURCE_START)
        )
        for first_slot, follower in self._followers.items():
            rows = ((slots >= 0) & (starts == first_slot)).nonzero()[:, 0]
            if not len(rows):
                continue
            twin = follower.search
            if len(rows) != len(twin.live):
                raise Disagreement(f"a search has {len(rows)} live rows, and not {len(twin.live)}")
            if self._histories(follower) != [each.tokens() for each in twin.live]:
                raise Disagreement("a hypothesis attends to the tokens of another")
            tokens, log_probs = self.tokens.cpu()[rows], self.log_probs.cpu()[rows]
            _compare_candidates(twin, whole[rows], self.suppressed, tokens, log_probs)
            assert follower.attention is not None
            weights = self.alignments[slots[rows].to(self.device), : len(follower.source)]
            follower.attention.append(weights.cpu().numpy())
            twin.advance(tokens.tolist(), log_probs.tolist())

    def _histories(self, follower: Sentence) -> list[list[int]]:
        """The tokens of the nodes that each live hypothesis attends to, but for its root."""
        width, first = follower.search.width, follower.first_slot + len(follower.source)
        own = slice(first + width, first + width * (follower.search.length + 1))
        tokens, heirs = self._nodes[own, tables.TOKEN.value].int(), self._heirs[own]
        roots = self._heirs[first : first + width].tolist()
        places = [place for place in range(width) if any(bits >> place & 1 for bits in roots)]
        return [tokens[heirs >> place & 1 != 0].tolist() for place in places]


def _compare_candidates(
    twin: Search, logits: Tensor, suppressed: Tensor, tokens: Tensor, log_probs: Tensor
) -> None:
    selection = selection_for([twin], suppressed)
    allowed, count = allowed_log_probs(logits, selection), min(twin.candidates, logits.shape[1])
    tokens, log_probs = tokens[:, :count].long(), log_probs[:, :count]
    of_tokens = allowed.gather(1, tokens).where(log_probs.isfinite(), log_probs)
    expected = of_tokens if selection.draws else allowed.topk(count).values
    for values in (of_tokens, expected):
        if not torch.allclose(log_probs, values, rtol=0, atol=_TOLERANCE):
            raise Disagreement(f"candidates score {log_probs.tolist()}, and not {values.tolist()}")
    for row, draw in selection.draws.items():
        if allowed[row].isfinite().any():
            params = torch.tensor([draw], dtype=torch.float64)
            order, weights, _ = (each[0] for each in filter_tokens(allowed[row, None], params))
            place = int((order == tokens[row, 0]).nonzero())
            before, after = (weights[:end].sum() / weights.sum() for end in (place, place + 1))
            if not (weights[place] and before - _TOLERANCE <= draw.uniform <= after + _TOLERANCE):
                raise Disagreement(f"the draw {draw} gave a token from {before:.4f} to {after:.4f}")


def _compare_results(sentence: Sentence, follower: Sentence) -> None:
    found, expected = sentence.search.results(), follower.search.results()
    ours, theirs = ([each.tokens() for each in results] for results in (found, expected))
    if sentence.search.live or follower.search.live or ours != theirs:
        raise Disagreement(f"a search found {ours}, and the ordinary one {theirs}")
    for one, other in zip(found, expected, strict=True):
        if not np.allclose(one.last.totals(), other.last.totals(), rtol=0, atol=_TOLERANCE):
            raise Disagreement(f"a result scores {one.log_prob}, and not {other.log_prob}")
        if sentence.attention is not None and follower.attention is not None:
            for step, (node, twin) in enumerate(
                zip(one.last.path(), other.last.path(), strict=True)
            ):
                own, followed = (
                    sentence.attention[step][node.row],
                    follower.attention[step][twin.row],
                )
                if not np.array_equal(own, followed):
                    raise Disagreement(
                        f"a result has another hypothesis's alignment at step {step}"
                    )
