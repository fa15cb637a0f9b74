"""The ops for a GPU: torch's matrix products, and Triton for the rest.

None of them reads a tensor on the host, so a CUDA graph can hold them all.
"""

from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any, cast

import torch
import torch.nn.functional as F
from torch import Tensor

from dragoman.kernels.interface import HeadMix, KeyLookup, Norm, Packed, Selection
from dragoman.kernels.torch_kernels import PaddedOutput, TorchKernels
from dragoman.kernels.torch_selection import select_tokens


@dataclass(frozen=True, eq=False, kw_only=True)
class SharedKeys(KeyLookup):
    """A lookup whose rows come in groups that share their keys: a sentence's tokens, or its beam.

    Rows outside every group are padding, and their results may be anything.
    """

    group_count: Tensor  # [1]
    group_rows: Tensor  # [groups]: each one's first row
    sizes: Tensor  # [rows]: of the row's group
    usual_size: int  # which decides how many programs share the groups
    # For a beam's own history, whose keys are its nodes. See `kernels.cuda.search.begin`.
    heirs: Tensor | None = None  # [slots]
    parent_slots: Tensor | None = None  # [rows]
    # Where mixed weights go, for the rows whose slot is not -1.
    alignments: Tensor | None = None  # [slots, longest]
    aligned_slots: Tensor | None = None  # [rows]


@dataclass(eq=False)
class _Sum:
    """`value + residual`, left for the norm that comes next to add up.

    The model passes a sublayer's result only to the ops, so this can stand in for that tensor.
    """

    value: Tensor
    residual: Tensor | None

    def total(self) -> Tensor:
        if self.residual is not None:
            self.value, self.residual = self.value + self.residual, None
        return self.value


def total_of(x: Tensor) -> Tensor:
    return x.total() if isinstance(x, _Sum) else x


def _layers() -> ModuleType:
    """Imported on use, so that a broken Triton fails the first check and not the import."""
    from dragoman.kernels.cuda import layers

    return layers


def _power_of_two(size: int) -> int:
    return 1 << (size - 1).bit_length()


def _by_rows(name: str, like: Tensor, *arguments: object) -> None:
    """Launches one of the kernels that take each row of `like` alone."""
    rows, width = like.shape
    programs = -(-rows // _layers().ROW_BLOCK.value)
    getattr(_layers(), name)[programs,](*arguments, rows, width, _power_of_two(width))


class TritonKernels(TorchKernels):
    name = "triton"

    @cached_property
    def uses_tensor_cores(self) -> bool:
        """Triton uses them only for 16 bits, and only from Ampere on."""
        is_old = self.device.type == "cuda" and torch.cuda.get_device_capability(self.device)[0] < 8
        return self.cache_dtype.itemsize == 2 and not is_old

    def pack_output(self, weight: Tensor) -> Packed:
        """Logits stay in the precision of this matrix, and in bfloat16 a logit of 20 would be
        rounded to an eighth. float16 is safe here, since a norm has bounded the states."""
        is_half = self.cache_dtype.itemsize == 2
        return TorchKernels(self.device, torch.float16 if is_half else torch.float32).pack_output(
            weight
        )

    def output_layer(
        self, weight: Packed, bias: Tensor | None, norm: Norm | None
    ) -> "TritonOutput":
        matrix, size = weight if isinstance(weight, PaddedOutput) else (weight, len(weight))
        if bias is not None:
            bias = F.pad(bias.to(matrix.dtype), (0, len(matrix) - size))
        return TritonOutput(self, matrix, size, bias, norm)

    def embed(
        self, tokens: Tensor, table: Tensor, positions: Tensor, position_table: Tensor | None
    ) -> Tensor:
        out = table.new_empty(len(tokens), table.shape[1])
        _by_rows("embed", out, tokens, table, positions, position_table, out)
        return out

    def normalize(self, x: Tensor, norm: Norm) -> Tensor:
        return self.normalized(x, norm, self.cache_dtype, keeps_sum=False)

    def normalized(self, x: Tensor, norm: Norm, dtype: torch.dtype, *, keeps_sum: bool) -> Tensor:
        """`keeps_sum` says that `x` will be needed again, as the next residual."""
        pending = x if isinstance(x, _Sum) else _Sum(x, None)
        value, residual = pending.value, pending.residual
        total = torch.empty_like(value) if keeps_sum and residual is not None else None
        out = self.add_and_normalize(value, residual, norm, total, dtype)
        if total is not None:
            pending.value, pending.residual = total, None
        return out

    def add_and_normalize(
        self,
        x: Tensor,
        residual: Tensor | None,
        norm: Norm,
        total: Tensor | None,
        dtype: torch.dtype,
    ) -> Tensor:
        out = torch.empty_like(x, dtype=dtype)
        gain, epsilon, shift = norm
        _by_rows("add_and_normalize", x, x, residual, gain, shift, epsilon, total, out)
        return out

    def linear(
        self,
        x: Tensor,
        weight: Packed,
        *,
        norm: Norm | None = None,
        residual: Tensor | None = None,
        **fused: Any,
    ) -> Tensor:
        x = self.normalized(x, norm, self.cache_dtype, keeps_sum=True) if norm else total_of(x)
        y = super().linear(x, weight, **fused)
        return y if residual is None else cast(Tensor, _Sum(y, total_of(residual)))

    def store(self, x: Tensor, cache: Tensor, slots: Tensor) -> None:
        _by_rows("store", x, x, x.stride(0), cache, slots)

    def recur(
        self, x: Tensor, gates: Tensor, history: KeyLookup, cache: tuple[Tensor, Tensor] | None
    ) -> Tensor:
        if not isinstance(history, SharedKeys) or cache is None:
            return super().recur(total_of(x), gates, history, cache)
        (states, slots), x = cache, total_of(x)
        out = torch.empty_like(x)
        _by_rows("recur", x, gates, states, states.stride(0), slots, history.parent_slots, out)
        return cast(Tensor, _Sum(out, x))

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
        """With `SharedKeys`, the mixed weights that it returns are the lookup's `alignments`."""
        if not isinstance(lookup, SharedKeys):
            return super().attend(queries, memory, lookup, heads=heads, bias=bias, mix=mix)
        (rows, inner), layers = queries.shape, _layers()
        out = queries.new_empty(rows, inner)
        log_masses = mix and queries.new_empty(rows, heads, dtype=torch.float32)
        programs, size = -(-rows // lookup.usual_size), inner // heads
        both = (queries, queries.stride(0), memory, memory.stride(0), lookup.group_count)
        groups = (lookup.group_rows, lookup.sizes, lookup.starts, lookup.lengths)
        shape = (heads, size, max(16, _power_of_two(size)))
        warps = 1 if self.uses_tensor_cores else 8  # or the products would not fit in registers
        biased = (bias, 0 if bias is None else bias.shape[1])
        layers.attend[programs, heads](
            *both,
            *groups,
            lookup.positions,
            lookup.heirs,
            *biased,
            out,
            log_masses,
            *shape,
            num_warps=warps,
        )
        if mix is None or (weights := lookup.alignments) is None:
            return out, None
        kept = (log_masses, mix.shares, lookup.aligned_slots, weights, weights.stride(0))
        layers.align[programs,](*both, *groups, *kept, *shape, num_warps=warps)
        return out, weights


@dataclass(frozen=True)
class TritonOutput:
    """The output layer. Its rows of logits are padded, and nothing widens them to float32."""

    kernels: TritonKernels
    weight: Tensor
    vocabulary: int
    bias: Tensor | None
    norm: Norm | None

    def states(self, x: Tensor) -> Tensor:
        if self.norm is None:
            return total_of(x).to(self.weight.dtype)
        return self.kernels.normalized(x, self.norm, self.weight.dtype, keeps_sum=False)

    def padded_logits(self, states: Tensor) -> Tensor:
        return F.linear(states, self.weight, self.bias)

    def logits(self, x: Tensor) -> Tensor:
        return self.padded_logits(self.states(x))[:, : self.vocabulary]

    def select(self, x: Tensor, selection: Selection) -> tuple[Tensor, Tensor]:
        return select_tokens(self.logits(x), selection)
