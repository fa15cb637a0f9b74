"""Translates a few plain sentences, and compares the ways of running the model on them."""

import heapq
import itertools
import math
import statistics
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import cast

import regex
import torch

from dragoman.catalog.languages import best_match
from dragoman.engine.engine import Engine
from dragoman.engine.runners.choose import choose_runner
from dragoman.engine.scheduler import BatchBudget
from dragoman.engine.work import Request, Sentence
from dragoman.errors import LoadError
from dragoman.io.yaml_file import read_yaml
from dragoman.kernels.cpu.c_kernels import CKernels
from dragoman.kernels.interface import Selection
from dragoman.kernels.torch_kernels import TorchKernels
from dragoman.loaders.checkpoint import Checkpoint
from dragoman.nn.transformer import Transformer
from dragoman.options import Greedy, Options
from dragoman.runtime.vetting.exact_pass import decoder_states, float32_from_disk
from dragoman.runtime.vetting.findings import Findings
from dragoman.search.start import start_search

VETTING_VERSION = 1  # raise it when remembered findings should be made again
_LONGEST_OUTPUT = 48  # tokens; a sound translation of a sample has about ten
_PAIRS_TRIED = 3
_NO_SPACES = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")


def vet(checkpoint: Checkpoint, model: Transformer, precision: str) -> Findings:
    """A model of many pairs is garbage only if each of the few that are tried is."""
    for pair in _pairs_to_try(checkpoint.prefixes):
        findings = _vet_pair(checkpoint, _on_one_thread(model), precision, pair)
        if not findings.is_garbage:
            break
    return findings


@cache
def _samples() -> dict[str, list[str]]:
    return cast(
        dict[str, list[str]], read_yaml(Path(__file__).with_name("samples.yaml"), "samples")
    )


def _pairs_to_try(pairs: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Those with samples on both sides if there are any, the most widely used languages first."""
    order = {tag: place for place, tag in enumerate(_samples())}
    rank = cache(lambda tag: order.get(best_match(tag, order) or "", 1000))
    best = heapq.nsmallest(
        _PAIRS_TRIED, pairs, key=lambda pair: 1.01 * rank(pair[0]) + rank(pair[1])
    )
    return [pair for pair in best if max(map(rank, pair)) < len(order)] or best[:1]


def _on_one_thread(model: Transformer) -> Transformer:
    """So that it neither takes the C thread pool from the models that serve, nor needs Triton."""
    kernels = model.kernels
    if isinstance(kernels, CKernels):
        int8 = kernels.cache_dtype != torch.float32
        return model.with_kernels(
            CKernels(kernels.variant, int8=int8, threads=1, screening=kernels.screening)
        )
    return model.with_kernels(TorchKernels(kernels.device, kernels.cache_dtype))


def _vet_pair(
    checkpoint: Checkpoint, model: Transformer, precision: str, pair: tuple[str, str]
) -> Findings:
    own, references = (_samples().get(best_match(tag, _samples()) or "") for tag in pair)
    texts = own or _samples()["en"]  # which a sound model at least brings to an end
    whole = ([*checkpoint.prefixes[pair], *checkpoint.tokenizer.encode(text)] for text in texts)
    sources = [[*each[: model.config.max_length - 1], checkpoint.end_token] for each in whole]
    forced = checkpoint.forced.get(pair[1], [])
    outputs = _greedy(checkpoint, model, sources, forced)
    written = [checkpoint.target_tokenizer.decode(tokens[len(forced) :]) for tokens in outputs]
    rounding_gap, screening_gap = _gaps(checkpoint, model, precision, sources, outputs)
    return Findings(
        precision=precision,
        pair=":".join(pair),
        samples=list(zip(texts, written, strict=True)),
        ended=any(
            text and tokens[-1] == checkpoint.end_token
            for text, tokens in zip(written, outputs, strict=True)
        ),
        resemblance=_resemblance(written, references) if own and references else None,
        rounding_gap=rounding_gap,
        screening_gap=screening_gap,
    )


def _greedy(
    checkpoint: Checkpoint, model: Transformer, sources: Sequence[list[int]], forced: list[int]
) -> list[list[int]]:
    cap, tokens = min(_LONGEST_OUTPUT, model.config.max_length), sum(map(len, sources))
    budget = BatchBudget(
        rows=len(sources), slots=tokens + cap * len(sources), encoder_tokens=tokens
    )
    engine = Engine(choose_runner(model, budget, checkpoint.start_token, checkpoint.suppressed))
    sentences, outcomes = [], list[Sentence | Exception]()
    for source in sources:
        search = start_search(
            Options(strategy=Greedy()), end_token=checkpoint.end_token, max_tokens=cap
        )
        search.force(forced)
        sentences.append(Sentence(source, search))
    engine.submit(Request(outcomes.append), sentences)
    while not engine.idle:
        engine.step()
    for error in filter(lambda each: isinstance(each, Exception), outcomes):
        raise LoadError(f"it cannot translate a plain sentence ({error})")
    # With logits that are not numbers, a search finds no token at all.
    return [each.search.results()[0].tokens() or [checkpoint.end_token] for each in sentences]


def _gaps(
    checkpoint: Checkpoint,
    model: Transformer,
    precision: str,
    sources: Sequence[list[int]],
    outputs: Sequence[list[int]],
) -> tuple[float, float | None]:
    """Both paths score the same tokens, since a near tie would part two searches for no fault."""
    inputs = [[checkpoint.start_token, *tokens[:-1]] for tokens in outputs]
    states = decoder_states(model, sources, inputs)
    log_probs = model.decoder.output.logits(states).float().log_softmax(1).cpu()
    best, tokens = log_probs.max(1, keepdim=True)
    del log_probs
    screening_gap = None
    if precision == "int8" and isinstance(model.kernels, CKernels) and model.kernels.screening:
        _, screened = model.decoder.output.select(states, Selection([1] * len(states)))
        screening_gap = float((screened - best).abs().max())
    exact = float32_from_disk(checkpoint.config, checkpoint.weights)
    expected = exact.decoder.output.logits(decoder_states(exact, sources, inputs)).log_softmax(1)
    if not expected.isfinite().any(1).all():
        return math.nan, screening_gap
    return float(
        (expected.gather(1, tokens) - best).abs().nan_to_num(math.inf).mean()
    ), screening_gap


def _resemblance(outputs: Sequence[str], references: Sequence[str]) -> float:
    """Fluent text that ignores its source resembles every reference alike, and so gets about 0."""
    size = 1 if _NO_SPACES.search(references[0]) else 3

    def runs(text: str) -> set[str]:
        return {text.casefold()[start : start + size] for start in range(len(text) - size + 1)}

    own, others = list[float](), list[float]()
    for (i, ours), (j, theirs) in itertools.product(
        enumerate(map(runs, outputs)), enumerate(map(runs, references))
    ):
        (own if i == j else others).append(2 * len(ours & theirs) / (len(ours) + len(theirs)))
    return statistics.mean(own) - statistics.mean(others)
