"""Picks how a model runs: with its searches on the card, if it has Triton's kernels that work."""

from collections.abc import Collection

import torch

from dragoman.engine.runners.model_runner import ModelRunner, eager_runner
from dragoman.engine.runners.runner import Runner
from dragoman.engine.scheduler import BatchBudget
from dragoman.kernels.cuda.triton_kernels import TritonKernels
from dragoman.nn.transformer import Transformer


def choose_runner(
    model: Transformer, budget: BatchBudget, start_token: int, suppressed: Collection[int]
) -> Runner:
    """Capturing is left to the engine's thread, where no other model's step can be under way."""
    if not isinstance(model.kernels, TritonKernels):
        return ModelRunner(model, budget, start_token, suppressed)
    try:
        from dragoman.engine.card.card import Card
        from dragoman.engine.card.rehearsal import rehearse
        from dragoman.engine.card.seat_runner import SeatRunner

        rehearse(model, start_token, suppressed)
    except torch.OutOfMemoryError:
        raise
    except Exception as error:  # from Triton's import, its compiler, or a comparison
        return eager_runner(model, budget, start_token, suppressed, error)
    return SeatRunner(Card(model, budget, start_token, suppressed))
