"""The ops in plain torch, for any device. The C and Triton ops are tested against them."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from dragoman.kernels.interface import (
    Activation,
    HeadMix,
    KeyLookup,
    Norm,
    OutputLayer,
    Outputs,
    Packed,
    Selection,
)
from dragoman.kernels.torch_selection import select_tokens

_TENSOR_CORE_COLUMNS = 64
_ACTIVATIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    "relu": F.relu,
    "silu": F.silu,
    "gelu": F.gelu,
    "gelu_tanh": partial(F.gelu, approximate="tanh"),
}


class PaddedOutput(NamedTuple):
    """A GPU's fast products need a round number of outputs, which few vocabularies are."""

    weight: Tensor
    vocabulary: int


class TorchKernels:
    name = "torch"

    def __init__(
        self, device: torch.device | str = "cpu", dtype: torch.dtype = torch.float32
    ) -> None:
        self.device = torch.device(device)
        self.cache_dtype = dtype

    def place(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.device, self.cache_dtype, copy=True)

    def pack_table(self, table: Tensor) -> Tensor:
        return self.place(table)

    def pack(self, weight: Tensor, *, sparse_inputs: bool = False) -> Packed:
        return self.place(weight)

    def pack_output(self, weight: Tensor) -> Packed:
        spare = -len(weight) % _TENSOR_CORE_COLUMNS * (self.device.type == "cuda")
        if not spare:
            return self.place(weight)
        return PaddedOutput(self.place(F.pad(weight, (0, 0, 0, spare))), len(weight))

    def output_layer(self, weight: Packed, bias: Tensor | None, norm: Norm | None) -> OutputLayer:
        matrix, size = weight if isinstance(weight, PaddedOutput) else (weight, None)
        return _Output(self, matrix, size, bias, norm)

    def new_cache(self, *shape: int) -> Tensor:
        return torch.empty(shape, dtype=self.cache_dtype, device=self.device)

    def release_scratch(self) -> None:
        """torch keeps no buffers, and a cache that it allocated cannot be given back in part."""

    def embed(
        self, tokens: Tensor, table: Tensor, positions: Tensor, position_table: Tensor | None
    ) -> Tensor:
        x = F.embedding(tokens, table).to(self.cache_dtype)
        return x if position_table is None else x + F.embedding(positions, position_table)

    def normalize(self, x: Tensor, norm: Norm) -> Tensor:
        if norm.shift is None:
            return F.rms_norm(x, x.shape[-1:], norm.gain, norm.epsilon)
        return F.layer_norm(x, x.shape[-1:], norm.gain, norm.shift, norm.epsilon)

    def linear(
        self,
        x: Tensor,
        weight: Packed,
        *,
        norm: Norm | None = None,
        bias: Tensor | None = None,
        activation: Activation | None = None,
        gate: Tensor | None = None,
        residual: Tensor | None = None,
    ) -> Tensor:
        if norm is not None:
            x = self.normalize(x, norm)
        y = F.linear(x, weight, bias)
        if activation is not None:
            y = _ACTIVATIONS[activation](y)
        if gate is not None:
            y = y * gate
        return y if residual is None else y + residual

    def store(self, x: Tensor, cache: Tensor, slots: Tensor) -> None:
        cache[slots] = x.to(cache.dtype)

    def attend(
        self,
        queries: Tensor,
        memory: Tensor,
        lookup: KeyLookup,
        *,
        heads: int,
        bias: Tensor | None = None,
        mix: HeadMix | None = None,
    ) -> tuple[Tensor, Tensor | None]:
        padded = _pad(lookup)
        rows = (padded.group, padded.rank)
        gathered = memory[padded.slots].to(queries.dtype).unflatten(-1, (2, heads, -1))
        keys, values = gathered.permute(2, 0, 3, 1, 4)  # each [groups, heads, keys, head size]
        grouped = queries.new_zeros(*padded.hidden.shape[:2], queries.shape[1])
        grouped[rows] = queries
        scores = grouped.unflatten(-1, (heads, -1)).transpose(1, 2) @ keys.transpose(2, 3)
        if bias is not None:
            scores = scores + bias[:, padded.distances + bias.shape[1] // 2].transpose(0, 1)
        scores = scores.float().masked_fill(padded.hidden[:, None], -math.inf)
        weights = scores.softmax(-1)  # [groups, heads, queries, keys]
        out = (weights.to(values.dtype) @ values).transpose(1, 2).flatten(2)[rows]
        if mix is None:
            return out, None
        mixed = torch.einsum("ghqk,h->gqk", weights, mix.shares.float())[rows]
        return out, F.pad(mixed, (0, mix.width - mixed.shape[1]))

    def recur(
        self, x: Tensor, gates: Tensor, history: KeyLookup, cache: tuple[Tensor, Tensor] | None
    ) -> Tensor:
        new, keep = gates.float().chunk(2, 1)
        keep, positions = keep.sigmoid(), history.positions
        if cache is None:
            state = (1 - keep) * new
            for position in range(1, int(positions.max()) + 1):
                rows = (positions == position).nonzero()[:, 0]
                state[rows] += keep[rows] * state[rows - 1]
        else:
            assert history.paths is not None
            states, slots = cache
            before = history.paths.gather(1, (positions[:, None] - 1).clamp(min=0).long())[:, 0]
            previous = states.index_select(0, before).where(positions[:, None] > 0, 0)
            states[slots] = state = torch.lerp(new, previous, keep)
        return x + state.relu().to(x.dtype)

    def record(self, function: Callable[..., Outputs], *inputs: Tensor) -> Callable[[int], Outputs]:
        return lambda rows: function(*(tensor[:rows].to(self.device) for tensor in inputs))


class _Output(NamedTuple):
    kernels: TorchKernels
    weight: Packed
    vocabulary: int | None  # if the weight is padded
    bias: Tensor | None
    norm: Norm | None

    def logits(self, x: Tensor) -> Tensor:
        is_half = x.dtype.itemsize == 2
        if not is_half and self.vocabulary is None:
            return self.kernels.linear(x, self.weight, norm=self.norm, bias=self.bias)
        x = x if self.norm is None else self.kernels.normalize(x, self.norm)
        x = x.to(self.weight.dtype)  # Triton's kernels may have packed it in another precision
        if is_half and x.is_cuda:  # in bfloat16 a logit of 20 would be rounded to an eighth
            logits = torch.mm(x, self.weight.T, out_dtype=torch.float32)[:, : self.vocabulary]
        else:
            logits = F.linear(x, self.weight)[:, : self.vocabulary]
        return logits if self.bias is None else logits + self.bias

    def select(self, x: Tensor, selection: Selection) -> tuple[Tensor, Tensor]:
        return select_tokens(self.logits(x), selection)


class _Padded(NamedTuple):
    """A lookup as rectangles. Rows that share their keys form a group, which gathers them once."""

    group: Tensor  # [rows]
    rank: Tensor  # [rows]: the row's place in its group
    slots: Tensor  # [groups, keys]
    hidden: Tensor  # [groups, queries, keys]: true for a key that the query must not see
    distances: Tensor  # [groups, queries, keys]


@lru_cache(maxsize=2)  # every layer of a step uses the same two lookups
def _pad(lookup: KeyLookup) -> _Padded:
    row = torch.arange(len(lookup.lengths), device=lookup.lengths.device)
    key = torch.arange(int(lookup.lengths.max()), device=row.device)
    if lookup.starts is None:
        group, sizes = row, torch.ones_like(row)
    else:
        _, group, sizes = lookup.starts.unique_consecutive(return_inverse=True, return_counts=True)
    first_row = sizes.cumsum(0) - sizes
    rank = row - first_row[group]
    lengths = lookup.lengths.new_ones(len(sizes), int(sizes.max()))
    positions = torch.zeros_like(lengths)
    lengths[group, rank], positions[group, rank] = lookup.lengths, lookup.positions
    # Padding repeats the last key: a slot that was never written may hold NaN, and 0 * NaN is NaN.
    written = torch.minimum(key, lengths.amax(1, keepdim=True) - 1)
    if lookup.starts is not None:
        slots = lookup.starts[first_row, None] + written
    else:
        assert lookup.paths is not None
        slots = lookup.paths.gather(1, written)
    return _Padded(group, rank, slots, key >= lengths[..., None], key - positions[..., None])
