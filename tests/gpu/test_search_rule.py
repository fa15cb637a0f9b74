"""The search on the card against the ordinary one, on made-up logits, to the last bit.

A suppressed token takes all of the softmax, so each logit is its own log-probability. They are
halves of whole numbers, so sums are exact and ties are everywhere.
"""

import math
import random
import unittest

import numpy as np
import torch

from support.card import DEVICE, slow

# isort: split
from dragoman.engine.card.card import Card
from dragoman.engine.card.rehearsal import FollowedCard
from dragoman.engine.card.seat_runner import SeatRunner
from dragoman.engine.engine import Engine
from dragoman.engine.scheduler import BatchBudget
from dragoman.engine.work import Request, Sentence
from dragoman.kernels.cuda import tables
from dragoman.kernels.cuda.triton_kernels import TritonKernels
from dragoman.kernels.torch_selection import allowed_log_probs, sample_tokens
from dragoman.nn.config import TransformerConfig
from dragoman.nn.transformer import Transformer
from dragoman.options import Beam, Options, Sampling
from dragoman.search.selection import selection_for
from dragoman.search.start import start_search

VOCABULARY, START, SUPPRESSED, END = 300, 299, 298, 130
COMMON = [3, 127, 128, END, 257]  # on both sides of the borders between chunks
COST = 32  # of any token at least


def blank_model(vocabulary):
    sizes = {"width": 16, "heads": 1, "head_size": 16, "feed_forward": 16, "max_length": 200}
    config = TransformerConfig(
        vocabulary=vocabulary,
        encoder_layers=1,
        decoder_layers=1,
        activation="relu",
        biased=False,
        norm_first=True,
        norm_epsilon=1e-6,
        **sizes,
    )
    shapes = config.weight_shapes()
    return Transformer(config, lambda name: torch.zeros(shapes[name]), TritonKernels(DEVICE))


def made_up(seed, history):
    """The logits after these tokens, and a number that stands for their attention."""
    chance = random.Random(f"{seed} {history}")
    logits = torch.full([VOCABULARY], -math.inf if seed % 3 else -COST - 3.0)
    for token in chance.sample(COMMON, chance.choice([0, 2, 3, 4, 5, 5, 5, 5])):
        logits[token] = -COST - chance.randrange(4) / 2
    logits[SUPPRESSED] = 0
    return logits, chance.randrange(1000)


class MadeUpCard(Card):
    """A sentence's first token is its seed."""

    def encode(self, sentences):
        self.seeds = getattr(self, "seeds", {}) | {s.first_slot: s.source[0] for s in sentences}

    def _run_step(self, size):
        self._step(size, self.model)
        return True

    def _logits(self, size, model):
        fields = ("SLOT", "POSITION", "WIDTH", "FIRST_NODE", "SOURCE_START")
        rows = [self.row_field(getattr(tables, f"ROW_{name}"), size).tolist() for name in fields]
        logits, nodes = torch.full((size, VOCABULARY), math.nan), self._nodes.tolist()
        for row, (slot, length, width, first, start) in enumerate(zip(*rows, strict=True)):
            if slot >= 0:
                history, node = [], nodes[slot]
                for step in reversed(range(length)):
                    history.insert(0, int(node[tables.TOKEN.value]))
                    node = nodes[first + step * width + int(node[tables.PARENT.value])]
                logits[row], self.alignments[slot] = made_up(self.seeds[start], history)
        return logits.to(DEVICE)


def search_on_the_host(seed, search):
    """Returns what stands for the attention, by step and row."""
    attention, suppressed = [], torch.tensor([SUPPRESSED])
    while search.live:
        logits, marks = zip(*(made_up(seed, each.tokens()) for each in search.live), strict=True)
        selection = selection_for([search], suppressed)
        allowed = allowed_log_probs(torch.stack(logits), selection)
        tokens = allowed.sort(descending=True, stable=True).indices[:, : search.wanted]
        for row, draw in selection.draws.items():
            if allowed[row].isfinite().any():
                tokens[row] = sample_tokens(allowed[row, None], torch.tensor([draw]).double())
        log_probs = allowed.gather(1, tokens)
        if search.forced is not None:  # even one that the logits rule out
            tokens[:, 0] = search.forced
        attention.append(marks)
        search.advance(tokens.tolist(), log_probs.tolist())
    return attention


def any_search(seed, widths=(1, 2, 2, 3, 4), caps=(1, 3, 4, 5, 6)):
    chance = random.Random(seed)
    width, cap = chance.choice(widths), chance.choice(caps)
    strategy, n_best = Beam(width), chance.randint(1, width)
    if chance.random() < 0.3:
        filters = {"top_k": chance.choice([0, 0, 1, 3, 7]), "top_p": chance.choice([1, 0.37, 0.83])}
        strategy = Sampling(seed=seed, temperature=chance.choice([0.3, 1, 2]), **filters)
    options = Options(
        strategy=strategy,
        n_best=n_best,
        length_penalty=chance.choice([0, 0.6, 1, 1, 1, 1.3, 500]),
        length_penalty_style=chance.choice(["average", "average", "gnmt"]),
        min_tokens=chance.choice([0, 0, 2, cap]),
        no_repeat_ngram_size=chance.choice([0, 0, 1, 2, 3]),
    )
    search = start_search(options, end_token=END, max_tokens=cap)

    def some():
        return chance.sample(COMMON, chance.choice([0, 0, 0, 1, 2]))

    search.force([3] * (chance.random() < 0.2), some())
    search.banned, search.banned_first = some(), some()
    search.floor = chance.choice([-math.inf] * 4 + [-2.5 * COST])
    if chance.random() < 0.2:  # which makes it a search on the host
        search.record(100)
    return search


class TheRule(unittest.TestCase):
    def assert_all_agree(self, seeds, rows=8, **kinds):
        """A few at a time, so that seats are reused and stand by. Others come and are cancelled."""
        budget = BatchBudget(rows=rows, standby_rows=rows // 2, slots=160 * rows, encoder_tokens=9)
        engine = Engine(
            SeatRunner(MadeUpCard(blank_model(VOCABULARY), budget, START, [SUPPRESSED]))
        )
        sentences = [Sentence([seed, 0], any_search(seed, **kinds), []) for seed in seeds]
        delivered, chance, other = [], random.Random(0), Request(lambda _: None)
        engine.submit(Request(delivered.append), sentences)
        while not engine.idle:
            engine.step()
            if len(delivered) < len(sentences) and chance.random() < 0.3:
                other.cancelled, other = True, Request(lambda _: None)
                engine.submit(other, [Sentence([1], any_search(chance.randrange(99), [1]))])
        self.assertCountEqual(delivered, sentences)
        for seed, sentence in zip(seeds, sentences, strict=True):
            attention = search_on_the_host(seed, twin := any_search(seed, **kinds))
            found = outcome(sentence.search, [step[:, 1] for step in sentence.attention])
            self.assertEqual(found, outcome(twin, attention), f"seed {seed}: {twin.options}")

    def test_random_searches(self):
        self.assert_all_agree(range(16))

    @slow
    def test_many_random_searches(self):
        self.assert_all_agree(range(16, 300 if DEVICE == "cuda" else 120))

    @slow
    def test_the_widest_beams_and_histories_of_several_blocks(self):
        self.assert_all_agree([0, 3, 9], rows=32, widths=[17, 32], caps=[6])

    def test_a_lone_sentence_goes_ahead_of_a_batch_job_that_fills_the_card(self):
        budget = BatchBudget(rows=2, standby_rows=2, group_rows=2, slots=999, encoder_tokens=9)
        card = MadeUpCard(blank_model(VOCABULARY), budget, START, [SUPPRESSED])
        engine, delivered = Engine(SeatRunner(card)), []

        def sentence(tokens):
            options = Options(strategy=Beam(1), min_tokens=tokens)
            return Sentence([3], start_search(options, end_token=END, max_tokens=tokens))

        engine.submit(Request(delivered.append, is_batch=True), [sentence(99) for _ in range(3)])
        engine.step()
        engine.submit(Request(delivered.append), [lone := sentence(2)])
        engine.step()
        engine.step()
        self.assertEqual(delivered, [lone])

    def test_draws_from_a_large_vocabulary_in_float16(self):
        size, generator = 9000, torch.Generator().manual_seed(0)

        class NoisyCard(FollowedCard):
            def _run_encoder(self, *_):
                self.alignments.zero_()

            def _run_step(self, rows):
                self._step(rows, self.model)
                return True

            def _logits(self, rows, model):
                return (2 * torch.randn(rows, size + 24, generator=generator)).half().to(DEVICE)

        def searches():
            filters = [{}, {"top_k": 5000}, {"top_p": 0.9}, {"top_k": 40, "top_p": 0.5}]
            filters += [{"temperature": 1e-300}, {"temperature": 1e300, "top_k": 2**31 - 1}]
            all_options = [Options(strategy=Sampling(seed=1, **each)) for each in filters]
            return [start_search(each, end_token=0, max_tokens=2) for each in all_options]

        budget = BatchBudget(rows=8, slots=64, encoder_tokens=8)
        sentences = [Sentence([0], each, first_slot=8 * n) for n, each in enumerate(searches())]
        NoisyCard(blank_model(size), budget, 0, [7]).follow(sentences, searches())
        self.assertTrue(all(sentence.search.results() for sentence in sentences))

    def test_a_row_that_overflows_ends_its_search_and_no_other(self):
        class OverflowingCard(MadeUpCard):
            def _logits(self, size, model):
                logits = super()._logits(size, model)
                logits[self.row_field(tables.ROW_SOURCE_START, size) == 0, 5] = math.inf
                return logits

        budget = BatchBudget(rows=4, slots=64, encoder_tokens=8)
        card = OverflowingCard(blank_model(VOCABULARY), budget, START, [SUPPRESSED])
        engine, options = Engine(SeatRunner(card)), Options(strategy=Beam(2))
        lost, sound, twin = (start_search(options, end_token=END, max_tokens=2) for _ in range(3))
        engine.submit(Request(lambda _: None), [Sentence([3], lost), Sentence([3], sound)])
        while not engine.idle:
            engine.step()
        search_on_the_host(3, twin)
        self.assertEqual([each.tokens() for each in lost.results()], [[]])
        self.assertEqual(sound.results()[0].tokens(), twin.results()[0].tokens())


def outcome(search, attention):
    return [
        (
            each.tokens(),
            each.last.totals(),
            each.score,
            each.finish_reason,
            [int(np.asarray(attention[n])[node.row]) for n, node in enumerate(each.last.path())],
        )
        for each in search.results()
    ]
