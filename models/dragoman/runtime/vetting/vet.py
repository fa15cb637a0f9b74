"""Translates a few plain sentences, and compares the ways of running the model on them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from torch import Tensor

from dragoman.catalog.catalog import LanguagePair
from dragoman.kernels.interface import Packed, Selection
from dragoman.kernels.torch_kernels import TorchKernels
from dragoman.loaders.checkpoint import Checkpoint
from dragoman.nn.config import TransformerConfig
from dragoman.nn.transformer import Transformer, Weights
from dragoman.options.runtime import RuntimeOptions
from dragoman.runtime.calibration import is_screened
from dragoman.runtime.trial_runs import decoder_states, greedy_outputs, on_one_thread
from dragoman.runtime.vetting.verdict import Verdict, judge, most_used, sample_sources

VETTING_VERSION = 2  # raise it when remembered findings should be made again
_LONGEST_OUTPUT = 96  # tokens; a sample has about ten, or eighty if its script is spelt in bytes
_PAIRS_TRIED = 3
# In nats, on the log-probabilities of the tokens that the model chose. t5-small has 0.006 from
# rounding and up to 0.01 from screening.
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
    model = on_one_thread(model)
    for pair in most_used(checkpoint.prefixes, _PAIRS_TRIED):
        verdict, sources, outputs = _try(checkpoint, model, pair)
        if verdict.problem is None:
            break
    rounding_gap, screening_gap = _gaps(checkpoint, model, sources, outputs)
    return Findings(
        precision=precision,
        **verdict._asdict(),
        rounding_gap=rounding_gap,
        screening_gap=screening_gap,
    )


def vet_pair(checkpoint: Checkpoint, model: Transformer, pair: LanguagePair) -> Verdict:
    """It reads none of the checkpoint's weights, and may run while the model serves."""
    return _try(checkpoint, on_one_thread(model), pair)[0]


def _try(
    checkpoint: Checkpoint, model: Transformer, pair: LanguagePair
) -> tuple[Verdict, list[list[int]], list[list[int]]]:
    """The verdict, and the tokens of the sources and of the outputs."""
    texts = sample_sources(pair[0])
    whole = ([*checkpoint.prefixes[pair], *checkpoint.tokenizer.encode(text)] for text in texts)
    sources = [[*each[: model.config.max_length - 1], checkpoint.end_token] for each in whole]
    forced = checkpoint.forced.get(pair[1], [])
    outputs = greedy_outputs(checkpoint, model, sources, forced, _LONGEST_OUTPUT)
    written = [checkpoint.target_tokenizer.decode(tokens[len(forced) :]) for tokens in outputs]
    ended = any(
        text and tokens[-1] == checkpoint.end_token
        for text, tokens in zip(written, outputs, strict=True)
    )
    return judge(pair, written, ended=ended), sources, outputs


def _gaps(
    checkpoint: Checkpoint,
    model: Transformer,
    sources: Sequence[list[int]],
    outputs: Sequence[list[int]],
) -> tuple[float, float | None]:
    """Both paths score the same tokens, since a near tie would part two searches for no fault."""
    states = decoder_states(checkpoint, model, sources, outputs)
    log_probs = model.decoder.output.logits(states).float().log_softmax(1).cpu()
    best, tokens = log_probs.max(1, keepdim=True)
    del log_probs
    screening_gap = None
    if is_screened(model):
        _, screened = model.decoder.output.select(states, Selection([1] * len(states)))
        screening_gap = float((screened - best).abs().max())
    exact = _float32_from_disk(checkpoint.config, checkpoint.weights)
    expected = exact.decoder.output.logits(
        decoder_states(checkpoint, exact, sources, outputs)
    ).log_softmax(1)
    if not expected.isfinite().any(1).all():
        return math.nan, screening_gap
    return float(
        (expected.gather(1, tokens) - best).abs().nan_to_num(math.inf).mean()
    ), screening_gap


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
