"""Lays weights out as the C ops read them. csrc/ops.h describes each layout."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from dragoman.kernels.cpu.bindings import Variant
from dragoman.kernels.cpu.memory import allocate
from dragoman.kernels.cpu.quantize import ROTATION, Int8Limits, Int8Weight, quantize_weight

_ARENA_BYTES = 32 << 20
_CACHE_LINE = 64
_LARGEST_HALF = torch.finfo(torch.float16).max


class Panels(NamedTuple):
    weights: Tensor  # laid out as LinearOp describes
    outputs: int
    inputs: int
    scales: Tensor | None = None
    sums: Tensor | None = None
    balance: Tensor | None = None


class SparsePanels(NamedTuple):
    weights: Tensor  # laid out as SparseOp describes
    outputs: int


class Packer:
    def __init__(self, variant: Variant, *, int8: bool) -> None:
        self.limits = Int8Limits(variant.levels, variant.run_inputs)
        self.variant, self._int8 = variant, int8
        self._arena = torch.empty(0, dtype=torch.uint8)

    def table(self, table: Tensor) -> Tensor:
        half = self._int8 and max(-float(table.min()), float(table.max())) <= _LARGEST_HALF
        return table.to(torch.float16 if half else torch.float32, copy=True)

    def by_input(self, weight: Tensor) -> SparsePanels:
        panel = self.variant.sparse_panel
        padded = F.pad(self.table(weight), (0, 0, 0, -len(weight) % panel))
        return SparsePanels(self.keep(padded.unflatten(0, (-1, panel)).mT), len(weight))

    def panels(self, weight: Tensor, *, for_softmax: bool = False) -> Panels:
        if not self._int8:
            return self._tile(weight, weight)
        return self._tile(quantize_weight(weight, self.limits, for_softmax=for_softmax), weight)

    def rows_of(self, panels: Panels) -> Tensor:
        """The packed values again, as [outputs, padded inputs]."""
        return panels.weights.transpose(1, 2).flatten(2).flatten(0, 1)[: panels.outputs]

    def _tile(self, source: Int8Weight | Tensor, weight: Tensor) -> Panels:
        (outputs, inputs), panel = weight.shape, self.variant.panel
        spare = -outputs % panel
        values = source.float() if isinstance(source, Tensor) else source.values
        padding = (0, -values.shape[1] % ROTATION, 0, spare)
        values = F.pad(values, padding) if any(padding) else values
        # [panels, groups of inputs, outputs in the panel, inputs in the group]
        group = self.variant.group if self._int8 else 1
        tiled = values.unflatten(1, (-1, group)).unflatten(0, (-1, panel))
        weights = self.keep(tiled.transpose(1, 2))
        if isinstance(source, Tensor):
            return Panels(weights, outputs, inputs)
        scales, sums = F.pad(source.scales, (0, spare)), F.pad(source.sums, (0, spare))
        return Panels(weights, outputs, inputs, scales, sums, source.balance)

    def keep(self, tensor: Tensor) -> Tensor:
        """Copies weights into huge pages, each after the last, in the order a step reads them."""
        if len(self._arena) < tensor.nbytes:
            self._arena = torch.from_numpy(allocate(max(_ARENA_BYTES, tensor.nbytes)))
        kept = self._arena[: tensor.nbytes]
        self._arena = self._arena[tensor.nbytes + -tensor.nbytes % _CACHE_LINE :]
        return kept.view(tensor.dtype).view(tensor.shape).copy_(tensor)
