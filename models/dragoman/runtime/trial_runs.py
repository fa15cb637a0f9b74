"""Runs a model on a few sentences outside the service, to vet it or to fit its screening."""

import itertools
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from dragoman.engine.engine import Engine
from dragoman.engine.runners.choose import choose_runner
from dragoman.engine.scheduler import BatchBudget
from dragoman.engine.work import Request, Sentence
from dragoman.errors import LoadError
from dragoman.kernels.cpu.c_kernels import CKernels
from dragoman.kernels.interface import KeyLookup
from dragoman.kernels.torch_kernels import TorchKernels
from dragoman.loaders.checkpoint import Checkpoint
from dragoman.nn.transformer import Transformer
from dragoman.options import Greedy, Options
from dragoman.search.start import start_search


def on_one_thread(model: Transformer) -> Transformer:
    """So that it neither takes the C thread pool from the models that serve, nor needs Triton."""
    kernels = model.kernels
    if isinstance(kernels, CKernels):
        return model.with_kernels(CKernels(kernels.variant, int8=kernels.int8, threads=1))
    return model.with_kernels(TorchKernels(kernels.device, kernels.cache_dtype))


def greedy_outputs(
    checkpoint: Checkpoint,
    model: Transformer,
    sources: Sequence[list[int]],
    forced: list[int],
    longest: int,
) -> list[list[int]]:
    cap, tokens = min(longest, model.config.max_length), sum(map(len, sources))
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


def decoder_states(
    checkpoint: Checkpoint,
    model: Transformer,
    sources: Sequence[list[int]],
    outputs: Sequence[list[int]],
) -> Tensor:
    """[all the outputs' tokens, width]: the state before each, from one pass."""
    inputs = [[checkpoint.start_token, *tokens[:-1]] for tokens in outputs]

    def column(values: Iterable[int]) -> Tensor:
        return torch.tensor(list(values), dtype=torch.int32, device=model.kernels.device)

    def for_each_token(sentences: Sequence[list[int]], values: Iterable[int]) -> Tensor:
        return column(value for each, value in zip(sentences, values, strict=False) for _ in each)

    def starts(sentences: Sequence[list[int]]) -> Iterable[int]:
        return itertools.accumulate(map(len, sentences), initial=0)

    def lookup_in_sources(rows: Sequence[list[int]]) -> KeyLookup:
        positions = column(place for each in rows for place in range(len(each)))
        return KeyLookup(
            for_each_token(rows, map(len, sources)),
            positions,
            starts=for_each_token(rows, starts(sources)),
        )

    memories = list(model.encode(column(itertools.chain(*sources)), lookup_in_sources(sources)))
    source = lookup_in_sources(inputs)
    history = KeyLookup(
        source.positions + 1, source.positions, starts=for_each_token(inputs, starts(inputs))
    )
    return model.decode(column(itertools.chain(*inputs)), history, source, memories)[0]
