"""Teacher forcing, and the gradient of the label-smoothed cross-entropy."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from dragoman.training.batches import Example, pad
from dragoman.training.network import Network

_CPU_ROWS = 256  # of logits at a time, so that they stay in the cache


def teacher_forced(network: Network, batch: Sequence[Example]) -> tuple[Tensor, Tensor]:
    """The state before each target token, and those tokens. Padding is left out."""
    padding, device = network.pad_token, network.table.device
    source, target = (pad(side, padding, device) for side in zip(*batch, strict=True))
    inputs = F.pad(target.tokens[:, :-1], (1, 0), value=padding)
    real = (target.tokens.flatten() != padding).nonzero()[:, 0]
    states = network.decode(network.encode(source), inputs)
    return states.flatten(0, 1).index_select(0, real), target.tokens.flatten()[real]


def backward(network: Network, states: Tensor, targets: Tensor, smoothing: float) -> Tensor:
    """Adds the mean loss's gradient to the parameters', and returns the summed plain loss.

    The output layer's part is worked by hand, because autograd would keep several copies of the
    logits: the gradient at them is the softmax less the smoothed target.
    """
    with torch.no_grad():
        table, even = network.table, smoothing / len(network.table)
        at_table = (-even * states.sum(0)).repeat(len(table), 1)
        at_bias = torch.full_like(network.bias, -even * len(states))
        at_states, loss = [], states.new_zeros(())
        size = _CPU_ROWS if states.is_cpu else len(states)
        for some, wanted in zip(states.split(size), targets.split(size), strict=True):
            errors, rows = network.logits(some).softmax(1), torch.arange(len(some))
            loss -= errors[rows, wanted].clamp(min=1e-30).log().sum()
            errors[rows, wanted] -= 1 - smoothing
            at_states.append(errors @ table)
            at_table.addmm_(errors.T, some)
            at_bias += errors.sum(0)
        gradients = [torch.cat(at_states) - even * table.sum(0), at_table, at_bias]
    scaled = [gradient / len(states) for gradient in gradients]
    torch.autograd.backward([states, network.table, network.bias], scaled)
    return loss
