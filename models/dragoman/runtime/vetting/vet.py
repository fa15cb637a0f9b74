"""Translates a few plain sentences, and compares the ways of running the model on them."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor

from dragoman.catalog.catalog import LanguagePair
from dragoman.engine.engine import Engine
from dragoman.engine.runners.choose import choose_runner
from dragoman.engine.scheduler import BatchBudget
from dragoman.engine.work import Request, Sentence
from dragoman.errors import LoadError
from dragoman.kernels.cpu.c_kernels import CKernels
from dragoman.kernels.interface import KeyLookup, Packed, Selection
from dragoman.kernels.torch_kernels import TorchKernels
from dragoman.loaders.checkpoint import Checkpoint
from dragoman.nn.config import TransformerConfig
from dragoman.nn.transformer import Transformer, Weights
from dragoman.options import Greedy, Options
from dragoman.options.runtime import RuntimeOptions
from dragoman.runtime.vetting.verdict import Verdict, judge, most_used, sample_sources
from dragoman.search.start import start_search

VETTING_VERSION = 2  # raise it when remembered findings should be made again
_LONGEST_OUTPUT = 96  # tokens; a sample has about ten, or eighty if its script is spelt in bytes
_PAIRS_TRIED = 3
# In nats, on the log-probabilities of the tokens that the model chose. t5-small has 0.006 from
# rounding and 0.002 from screening.
_ROUNDING_LIMIT = 0.15
_SCREENING_LIMIT = 0.05


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What vetting measured, and what that means for running the model."""

    precision: str
    # These four are the `Verdict` on one pair, which is a sound one if any that was tried is.
    pair: str
    samples: list[tuple[str, str]]
    resemblance: float | None
    problem: str | None
    rounding_gap: float  # the mean difference from float32; NaN if float32 itself gives no number
    screening_gap: float | None  # the largest difference from unscreened

    @property
    def is_garbage(self) -> bool:
        return self.problem is not None or math.isnan(self.rounding_gap)

    @property
    def rounding_parts(self) -> bool:
        return self.precision != "float32" and self.rounding_gap > _ROUNDING_LIMIT

    @property
    def screening_parts(self) -> bool:
        return self.screening_gap is not None and not self.screening_gap <= _SCREENING_LIMIT

    @property
    def problems(self) -> list[str]:
        found = []
        if math.isnan(self.rounding_gap):
            found.append("it writes garbage, because some of its weights are not numbers")
        elif self.problem:
            found.append(self.problem)
        if self.rounding_parts:
            found.append(f"{self.precision} is {self.rounding_gap:.2f} nats a token from float32")
        if self.screening_parts:
            found.append(f"screening moves a token by {self.screening_gap:.2f} nats")
        return found

    def safer(self, runtime: RuntimeOptions) -> RuntimeOptions | None:
        """The more exact way to run the model, if this way parts from it."""
        if self.rounding_parts:
            return replace(runtime, precision="float32")
        return replace(runtime, screening=False) if self.screening_parts else None


def vet(checkpoint: Checkpoint, model: Transformer, precision: str) -> Findings:
    """The model as a whole is garbage only if each of the few pairs that are tried is."""
    model = _on_one_thread(model)
    for pair in most_used(checkpoint.prefixes, _PAIRS_TRIED):
        verdict, sources, outputs = _try(checkpoint, model, pair)
        if verdict.problem is None:
            break
    rounding_gap, screening_gap = _gaps(checkpoint, model, precision, sources, outputs)
    return Findings(
        precision=precision,
        **verdict._asdict(),
        rounding_gap=rounding_gap,
        screening_gap=screening_gap,
    )


def vet_pair(checkpoint: Checkpoint, model: Transformer, pair: LanguagePair) -> Verdict:
    """It reads none of the checkpoint's weights, and may run while the model serves."""
    return _try(checkpoint, _on_one_thread(model), pair)[0]


def _on_one_thread(model: Transformer) -> Transformer:
    """So that it neither takes the C thread pool from the models that serve, nor needs Triton."""
    kernels = model.kernels
    if isinstance(kernels, CKernels):
        int8 = kernels.cache_dtype != torch.float32
        return model.with_kernels(
            CKernels(kernels.variant, int8=int8, threads=1, screening=kernels.screening)
        )
    return model.with_kernels(TorchKernels(kernels.device, kernels.cache_dtype))


def _try(
    checkpoint: Checkpoint, model: Transformer, pair: LanguagePair
) -> tuple[Verdict, list[list[int]], list[list[int]]]:
    """The verdict, and the tokens of the sources and of the outputs."""
    texts = sample_sources(pair[0])
    whole = ([*checkpoint.prefixes[pair], *checkpoint.tokenizer.encode(text)] for text in texts)
    sources = [[*each[: model.config.max_length - 1], checkpoint.end_token] for each in whole]
    forced = checkpoint.forced.get(pair[1], [])
    outputs = _greedy(checkpoint, model, sources, forced)
    written = [checkpoint.target_tokenizer.decode(tokens[len(forced) :]) for tokens in outputs]
    ended = any(
        text and tokens[-1] == checkpoint.end_token
        for text, tokens in zip(written, outputs, strict=True)
    )
    return judge(pair, written, ended=ended), sources, outputs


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
    states = _decoder_states(model, sources, inputs)
    log_probs = model.decoder.output.logits(states).float().log_softmax(1).cpu()
    best, tokens = log_probs.max(1, keepdim=True)
    del log_probs
    screening_gap = None
    if precision == "int8" and isinstance(model.kernels, CKernels) and model.kernels.screening:
        _, screened = model.decoder.output.select(states, Selection([1] * len(states)))
        screening_gap = float((screened - best).abs().max())
    exact = _float32_from_disk(checkpoint.config, checkpoint.weights)
    expected = exact.decoder.output.logits(_decoder_states(exact, sources, inputs)).log_softmax(1)
    if not expected.isfinite().any(1).all():
        return math.nan, screening_gap
    return float(
        (expected.gather(1, tokens) - best).abs().nan_to_num(math.inf).mean()
    ), screening_gap


def _decoder_states(
    model: Transformer, sources: Sequence[list[int]], inputs: Sequence[list[int]]
) -> Tensor:
    """[all the inputs' tokens, width], from one pass over tokens that are given."""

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


def _float32_from_disk(config: TransformerConfig, weights: Weights) -> Transformer:
    """It reads each matrix when it is used and then lets it go, so it needs little memory."""
    shapes = config.weight_shapes()
    matrices = [
        name for name in shapes if len(shapes[name]) == 2 and not name.endswith("positions")
    ]
    return Transformer(
        config, weights, _ReadOnUse(), {name: partial(weights, name) for name in matrices}
    )


class _ReadOnUse(TorchKernels):
    def embed(self, tokens: Tensor, table: Any, *positions: Any) -> Tensor:
        return super().embed(tokens, table(), *positions)

    def linear(self, x: Tensor, weight: Packed, **fused: Any) -> Tensor:
        return super().linear(x, weight().float(), **fused)
