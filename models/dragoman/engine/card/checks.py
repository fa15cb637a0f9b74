"""The checks that each CUDA graph passes on its first rows, before any result is used.

Each of Triton's ops must equal its plain twin, with float64 products, on the same inputs. The graph
must then give what those ops gave when they were called one by one.
"""

import copy
import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from dragoman.kernels.cuda.triton_kernels import SharedKeys, TritonKernels, total_of
from dragoman.kernels.interface import HeadMix, Kernels, KeyLookup, Norm
from dragoman.kernels.torch_kernels import TorchKernels
from dragoman.nn.transformer import Transformer

_CHECKED_ROWS = 32  # at each end of a batch, since the twin gathers all their keys
_FLOAT32_NOISE = 2e-4  # of a softmax over scores up to a hundred, summed in another order
_ROUNDINGS_A_LAYER = 16  # its products, sums, norms and attentions


class Disagreement(Exception):
    pass


class Output(NamedTuple):
    """Rows that some work writes."""

    name: str
    tensor: Tensor
    rows: Tensor

    def read(self) -> Tensor:
        return self.tensor[self.rows].float()

    def spoil(self) -> None:
        self.tensor[self.rows] = math.nan


def graph_tolerance(model: Transformer) -> float:
    """The same kernels should give the same bits, but cuBLAS may sum in another order in a graph.
    Each rounding is then off by under half a unit, at random, so together they grow as a root."""
    roundings = _ROUNDINGS_A_LAYER * max(model.config.encoder_layers, model.config.decoder_layers)
    return max(torch.finfo(model.kernels.cache_dtype).eps * math.sqrt(roundings), _FLOAT32_NOISE)


def compare(name: str, found: Tensor, expected: Tensor, tolerance: float) -> None:
    """Each row's error is taken relative to its own length. Infinities must be in like places."""
    found, expected = found.float().flatten(1), expected.float().flatten(1)
    is_number = expected.isfinite()
    is_same = (found == expected) | (found.isnan() & expected.isnan())
    errors = (found - expected).masked_fill(is_same, 0).norm(dim=1)
    errors /= expected.masked_fill(~is_number, 0).norm(dim=1).clamp(min=1e-3)
    if wrong := (~(errors <= tolerance)).nonzero()[:, 0].tolist():
        raise Disagreement(
            f"{name} is off by {float(errors[wrong[0]]):.2g} of its size in row {wrong[0]}, and"
            f" {tolerance:.2g} is allowed; {len(wrong)} of {len(errors)} rows differ"
        )


class CheckedKernels(TritonKernels):
    """Runs Triton's ops for one pass, and compares each with its twin on some of the real rows."""

    def __init__(self, like: Kernels, real_rows: Callable[[], Tensor]) -> None:
        super().__init__(like.device, like.cache_dtype)
        self._twin, self._real_rows = TorchKernels(like.device, torch.float64), real_rows
        # A kernel rounds its result once, and attention rounds its weights before it sums values.
        self._tolerance = 2 * torch.finfo(like.cache_dtype).eps + _FLOAT32_NOISE

    @cached_property
    def _rows(self) -> Tensor:
        rows = self._real_rows()
        return torch.cat((rows[:_CHECKED_ROWS], rows[_CHECKED_ROWS:][-_CHECKED_ROWS:]))

    def embed(
        self, tokens: Tensor, table: Tensor, positions: Tensor, position_table: Tensor | None
    ) -> Tensor:
        found, rows = super().embed(tokens, table, positions, position_table), self._rows
        exact = self._twin.embed(tokens[rows], table, positions[rows], position_table)
        compare("an embedding", found[rows], exact, self._tolerance)
        return found

    def add_and_normalize(
        self,
        x: Tensor,
        residual: Tensor | None,
        norm: Norm,
        total: Tensor | None,
        dtype: torch.dtype,
    ) -> Tensor:
        found, rows = super().add_and_normalize(x, residual, norm, total, dtype), self._rows
        exact = x[rows].double() + (0 if residual is None else residual[rows])
        if total is not None:
            compare("a residual", total[rows], exact, self._tolerance)
        shift = None if norm.shift is None else norm.shift.double()
        exact = self._twin.normalize(exact, Norm(norm.gain.double(), norm.epsilon, shift))
        compare("a norm", found[rows], exact, self._tolerance)
        return found

    def store(self, x: Tensor, cache: Tensor, slots: Tensor) -> None:
        super().store(x, cache, slots)
        compare("the cache", cache[slots[self._rows]], x[self._rows], 0)

    def recur(
        self, x: Tensor, gates: Tensor, history: KeyLookup, cache: tuple[Tensor, Tensor] | None
    ) -> Tensor:
        assert isinstance(history, SharedKeys) and history.parent_slots is not None and cache
        found, rows = super().recur(x, gates, history, cache), self._rows
        # The twin gets a cache of its own: the rows' parents, and then room for the rows.
        own = torch.arange(len(rows), device=rows.device)
        states = cache[0][history.parent_slots[rows]].repeat(2, 1)
        has_parent = history.positions[rows].clamp(max=1)
        lookup = KeyLookup(has_parent + 1, has_parent, paths=own[:, None])
        x = total_of(x)[rows].float()
        exact = self._twin.recur(x, gates[rows], lookup, (states, own + len(rows)))
        compare("a recurrence", total_of(copy.copy(found))[rows], exact, self._tolerance)
        compare("a recurrent state", cache[0][cache[1][rows]], states[len(rows) :], _FLOAT32_NOISE)
        return found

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
        assert isinstance(lookup, SharedKeys) and lookup.starts is not None
        found, weights = super().attend(queries, memory, lookup, heads=heads, bias=bias, mix=mix)
        if not len(rows := self._rows):
            return found, weights
        plain = KeyLookup(lookup.lengths[rows], lookup.positions[rows], lookup.starts[rows])
        if lookup.heirs is not None:
            plain = KeyLookup(plain.positions + 1, plain.positions, paths=_paths(lookup, rows))
        exact, exact_weights = self._twin.attend(
            queries[rows].double(), memory, plain, heads=heads, bias=bias, mix=mix
        )
        compare("attention", found[rows], exact, self._tolerance)
        if weights is not None and exact_weights is not None and lookup.aligned_slots is not None:
            slots = lookup.aligned_slots[rows]
            is_key = torch.arange(weights.shape[1], device=rows.device) < plain.lengths[:, None]
            kept = weights[slots].where(is_key, 0)[slots >= 0]
            compare("an alignment", kept, exact_weights[slots >= 0], self._tolerance)
        return found, weights


def _paths(lookup: SharedKeys, rows: Tensor) -> Tensor:
    """[rows, steps]: the slot at each step that has the row among its heirs."""
    assert lookup.heirs is not None and lookup.starts is not None
    leaders = lookup.group_rows[: int(lookup.group_count)].long()
    places = rows - leaders[torch.searchsorted(leaders, rows, right=True) - 1]
    keys = torch.arange(int(lookup.lengths[rows].max()), device=rows.device)
    slots = lookup.starts[rows, None] + keys.minimum(lookup.lengths[rows, None] - 1)
    is_ancestor = (lookup.heirs[slots] >> places[:, None]) & 1 != 0
    is_ancestor &= keys < lookup.lengths[rows, None]
    if not torch.equal(is_ancestor.sum(1), lookup.positions[rows].long() + 1):
        raise Disagreement("a hypothesis does not have one ancestor for each of its steps")
    return slots.gather(1, (~is_ancestor).byte().argsort(dim=1, stable=True))
