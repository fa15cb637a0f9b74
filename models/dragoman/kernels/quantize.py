"""The int8 arithmetic, in torch: how weights are quantised, and what the C product must equal.

Weights and activations are both rotated by a Hadamard matrix, 64 inputs at a time. The rotations
cancel in the product, and they spread T5's outliers, which would otherwise use up the 8 bits.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

ROTATION = 64
_CHUNK_ROWS = 1024  # keeps the float temporaries of a large matrix small


class Int8Weight(NamedTuple):
    values: Tensor  # int8 [outputs, inputs padded to a multiple of ROTATION]
    scales: Tensor  # [outputs]
    sums: Tensor  # [outputs]: the sum of each row of values * scales
    levels: int  # the largest quantised activation: 255, or 127 where 8 bits would saturate


def rotate(x: Tensor) -> Tensor:
    """The unscaled Hadamard transform of each 64 columns, after padding with zeros."""
    x = F.pad(x.float(), (0, -x.shape[1] % ROTATION))
    for stage in range(ROTATION.bit_length() - 1):
        a, b = x.unflatten(1, (-1, 2, 1 << stage)).unbind(2)
        x = torch.stack((a + b, a - b), dim=2).flatten(1)
    return x


def quantize_weight(weight: Tensor, levels: int) -> Int8Weight:
    """Symmetric, with one scale for each output."""
    hadamard = rotate(torch.eye(ROTATION)) / ROTATION
    outputs, inputs = weight.shape
    padding = -inputs % ROTATION
    values = torch.empty(outputs, inputs + padding, dtype=torch.int8)
    scales, sums = torch.empty(outputs), torch.empty(outputs)
    for start in range(0, outputs, _CHUNK_ROWS):
        rows = slice(start, start + _CHUNK_ROWS)
        blocks = F.pad(weight[rows].double(), (0, padding)).unflatten(1, (-1, ROTATION))
        # In float64 the order of the sums, which varies with the threads, cannot show in float32.
        rotated = (blocks @ hadamard.double()).flatten(1).float()
        scales[rows] = (rotated.abs().amax(1) / 127).clamp(min=1e-30)
        whole = (rotated / scales[rows, None]).round()
        values[rows], sums[rows] = whole, whole.sum(1) * scales[rows]
    return Int8Weight(values, scales, sums, levels)


def int8_product(x: Tensor, weight: Int8Weight) -> Tensor:
    """`x @ weight.T`, with each row of x quantised over its own range."""
    rotated = rotate(x)
    low, high = rotated.aminmax(dim=1, keepdim=True)
    step = ((high - low) / weight.levels).clamp(min=1e-30)
    whole = ((rotated - low) * (1 / step)).round()
    products = (whole.double() @ weight.values.double().T).float()
    return products * (step * weight.scales) + low * weight.sums
