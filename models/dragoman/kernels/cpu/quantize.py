"""Quantises weights to int8.

Weights and activations are both rotated by a Hadamard matrix, 64 inputs at a time. The rotations
cancel in the product, and they spread T5's outliers, which would otherwise use up the 8 bits.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

ROTATION = 64
_CHUNK_ROWS = 256  # keeps the float temporaries of a large matrix small


class Int8Limits(NamedTuple):
    """What one build of the C kernels can multiply without overflow."""

    levels: int  # the largest quantised activation: 255, or 127 where 8 bits would saturate
    run_inputs: int  # inputs whose products are summed in two 16-bit lanes, or 0 if none are


class Int8Weight(NamedTuple):
    values: Tensor  # int8 [outputs, inputs padded to a multiple of ROTATION]
    scales: Tensor  # [outputs]
    sums: Tensor  # [outputs]: the sum of each row of values * scales
    balance: Tensor  # [inputs]: the weights were divided by it, so x is multiplied


def rotate(x: Tensor) -> Tensor:
    """The unscaled Hadamard transform of each 64 columns, after padding with zeros."""
    x = F.pad(x.float(), (0, -x.shape[1] % ROTATION))
    for stage in range(ROTATION.bit_length() - 1):
        a, b = x.unflatten(1, (-1, 2, 1 << stage)).unbind(2)
        x = torch.stack((a + b, a - b), dim=2).flatten(1)
    return x


def quantize_weight(weight: Tensor, limits: Int8Limits, *, for_softmax: bool = False) -> Int8Weight:
    """Symmetric, with one scale for each output.

    Each column is first divided by the root of its size, so that an input which is huge because
    its weights are tiny does not take the precision that the others need. An output layer's columns
    differ most: they lose their means, which a softmax ignores, and are divided by their full size.
    """
    hadamard = rotate(torch.eye(ROTATION)) / ROTATION
    outputs, inputs = weight.shape
    padding = -inputs % ROTATION
    values = torch.empty(outputs, inputs + padding, dtype=torch.int8)
    scales, sums = torch.empty(outputs), torch.empty(outputs)
    means, squares = torch.zeros(2, inputs, dtype=torch.float64)
    for part in weight.split(_CHUNK_ROWS):
        means += part.double().sum(0) / outputs * for_softmax
        squares += part.double().square().sum(0) / outputs
    sizes = (squares - means.square()).clamp(min=1e-30).sqrt()
    balance = (sizes / sizes.max()).clamp(min=1e-4).pow(1 if for_softmax else 0.5).float()
    for start in range(0, outputs, _CHUNK_ROWS):
        rows = slice(start, start + _CHUNK_ROWS)
        blocks = F.pad((weight[rows] - means) / balance, (0, padding)).unflatten(1, (-1, ROTATION))
        # In float64 the order of the sums, which varies with the threads, cannot show in float32.
        rotated = (blocks @ hadamard.double()).flatten(1).float()
        scales[rows] = _smallest_scales(rotated, limits).clamp(min=1e-30)
        whole = (rotated / scales[rows, None]).round()
        values[rows], sums[rows] = whole, whole.sum(1) * scales[rows]
    return Int8Weight(values, scales, sums, balance)


def _smallest_scales(rows: Tensor, limits: Int8Limits) -> Tensor:
    scales = rows.abs().amax(1) / 127
    if not limits.run_inputs:
        return scales
    # A lane takes two of every four inputs. Activations are never negative, so its sum is largest
    # when they are at their highest for the weights of one sign, and zero for the others.
    lanes = (
        rows.unflatten(1, (-1, limits.run_inputs // 4, 2, 2)).transpose(2, 3).flatten(3).double()
    )
    one_sign = (lanes.abs().sum(3) + lanes.sum(3).abs()).amax((1, 2)) / 2
    room = (2**15 - 1) // limits.levels - lanes.shape[3] / 2  # rounding adds up to a half to each
    return torch.maximum(scales, (one_sign / room).float())
