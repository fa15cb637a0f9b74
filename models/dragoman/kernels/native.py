"""The ops in C, on int8 or float32 weights. Each method checks its tensors and fills a struct."""

import ctypes
import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from dragoman.kernels import library
from dragoman.kernels.interface import HeadMix, Lookup, Norm, Outputs, Packed, Selection
from dragoman.kernels.program import Program, allocate
from dragoman.kernels.quantize import ROTATION, quantize_weight

_ARENA_BYTES = 32 << 20
_LARGEST_HALF = torch.finfo(torch.float16).max
_BELOW_ONE = 1 - 2**-24  # the largest float32 under 1


class _Panels(NamedTuple):
    weights: Tensor  # laid out as LinearOp describes
    scales: Tensor | None
    sums: Tensor | None
    outputs: int
    inputs: int


class NativeKernels:
    """Used by one thread at a time; the ops themselves run on `threads` threads."""

    device = torch.device("cpu")

    def __init__(self, variant: library.Variant, *, int8: bool, threads: int) -> None:
        self.name: str = variant.name.decode()
        self.cache_dtype = torch.float16 if int8 else torch.float32
        self.threads = threads
        self._variant = variant
        self._int8 = int8
        self._recording: Program | None = None
        self._arena = torch.empty(0, dtype=torch.uint8)

    def place(self, tensor: Tensor) -> Tensor:
        return tensor.to(torch.float32, copy=True)

    def pack_table(self, table: Tensor) -> Tensor:
        fits_half = max(-float(table.min()), float(table.max())) <= _LARGEST_HALF
        return table.to(self.cache_dtype if fits_half else torch.float32, copy=True)

    def pack(self, weight: Tensor) -> Packed:
        outputs, inputs = weight.shape
        panel = self._variant.panel
        spare = -outputs % panel
        if self._int8:
            values, scales, sums, _ = quantize_weight(weight, self._variant.levels)
            per_output = F.pad(scales, (0, spare)), F.pad(sums, (0, spare))
        else:
            values = weight.float()
        padding = (0, -values.shape[1] % ROTATION, 0, spare)
        values = F.pad(values, padding) if any(padding) else values
        # [panels, groups of inputs, outputs in the panel, inputs in the group]
        tiled = values.unflatten(1, (-1, 4 if self._int8 else 1)).unflatten(0, (-1, panel))
        weights = self._keep(tiled.transpose(1, 2))
        if self._int8:
            return _Panels(weights, *per_output, outputs, inputs)
        return _Panels(weights, None, None, outputs, inputs)

    def _keep(self, tensor: Tensor) -> Tensor:
        """Copies weights into huge pages, each after the last, in the order a step reads them."""
        if len(self._arena) < tensor.nbytes:
            self._arena = torch.from_numpy(allocate(max(_ARENA_BYTES, tensor.nbytes)))
        kept, self._arena = self._arena[: tensor.nbytes], self._arena[tensor.nbytes :]
        return kept.view(tensor.dtype).view(tensor.shape).copy_(tensor)

    def embed(self, tokens: Tensor, table: Tensor) -> Tensor:
        with self._program(len(tokens)) as program:
            out = program.buffer(len(tokens), table.shape[1])
            program.add(
                library.EmbedOp,
                tokens=_dense(tokens, torch.int32),
                table=_dense(table, table.dtype),
                out=out,
                width=table.shape[1],
                half=_is_half(table),
            )
        return out

    def linear(
        self,
        x: Tensor,
        weight: Packed,
        *,
        norm: Norm | None = None,
        relu: bool = False,
        residual: Tensor | None = None,
    ) -> Tensor:
        rows, padded_inputs = len(x), weight.inputs + -weight.inputs % ROTATION
        with self._program(rows) as program:
            out = program.buffer(rows, weight.outputs)
            program.add(
                library.LinearOp,
                x=x,
                x_stride=_row_stride(x, torch.float32, weight.inputs),
                gain=norm and _dense(norm.gain, torch.float32, weight.inputs),
                epsilon=norm.epsilon if norm else 0.0,
                weights=weight.weights,
                scales=weight.scales,
                sums=weight.sums,
                relu=relu,
                residual=_dense(residual, torch.float32, rows, weight.outputs),
                out=out,
                staged=program.buffer(rows, padded_inputs, dtype=weight.weights.dtype),
                ranges=program.buffer(rows, 2),
                inputs=weight.inputs,
                padded_inputs=padded_inputs,
                outputs=weight.outputs,
            )
        return out

    def store(self, x: Tensor, cache: Tensor, slots: Tensor) -> None:
        with self._program(len(x)) as program:
            program.add(
                library.StoreOp,
                x=x,
                x_stride=_row_stride(x, torch.float32, cache.shape[1]),
                slots=_dense(slots, torch.int32, len(x)),
                cache=_dense(cache, cache.dtype),
                width=cache.shape[1],
                half=_is_half(cache),
            )

    def attend(
        self,
        queries: Tensor,
        memory: Tensor,
        lookup: Lookup,
        *,
        heads: int,
        bias: Tensor | None = None,
        mix: HeadMix | None = None,
    ) -> tuple[Tensor, Tensor | None]:
        rows, inner = queries.shape
        with self._program(rows) as program:
            out = program.buffer(rows, inner)
            mixed = None if mix is None else program.buffer(rows, mix.width)
            program.add(
                library.AttendOp,
                queries=queries,
                query_stride=_row_stride(queries, torch.float32, inner),
                memory=memory,
                memory_stride=_row_stride(memory, memory.dtype, 2 * inner),
                half=_is_half(memory),
                starts=_dense(lookup.starts, torch.int32, rows),
                paths=_dense(lookup.paths, torch.int32),
                path_stride=0 if lookup.paths is None else lookup.paths.shape[1],
                lengths=_dense(lookup.lengths, torch.int32, rows),
                positions=_dense(lookup.positions, torch.int32, rows),
                bias=_dense(bias, torch.float32),
                bias_width=0 if bias is None else bias.shape[1],
                head_mix=mix and _dense(mix.shares, torch.float32, heads),
                mixed=mixed,
                mixed_width=mix.width if mix else 0,
                out=out,
                heads=heads,
                head_size=inner // heads,
            )
        return out, mixed

    def select(self, logits: Tensor, selection: Selection) -> tuple[Tensor, Tensor]:
        # This op's arguments change with every step, so it is never recorded, and is kept lean.
        rows, vocabulary = logits.shape
        _dense(logits, torch.float32)
        tokens = torch.empty(rows, selection.count, dtype=torch.int32)
        log_probs = torch.empty(rows, selection.count, dtype=torch.float32)
        op = library.SelectOp(
            logits=logits.data_ptr(),
            tokens=tokens.data_ptr(),
            log_probs=log_probs.data_ptr(),
            vocabulary=vocabulary,
            count=selection.count,
        )
        if (suppressed := _dense(selection.suppressed, torch.int32)) is not None:
            op.suppressed, op.suppressed_count = suppressed.data_ptr(), suppressed.numel()
        if selection.banned:
            by_row = [selection.banned.get(row, ()) for row in range(rows)]
            offsets = np.fromiter(itertools.accumulate(map(len, by_row), initial=0), np.int32)
            banned = np.fromiter(itertools.chain.from_iterable(by_row), np.int32)
            op.ban_offsets, op.banned = offsets.ctypes.data, banned.ctypes.data
        if selection.draws:
            draws = np.zeros((rows, 4), np.float32)
            # Bounded so that float32 holds each value, and the temperature's reciprocal too.
            lowest, highest = (1e-30, 0, 0, 0), (1e30, vocabulary, 1, _BELOW_ONE)
            given = np.array(list(selection.draws.values()), np.float64)
            draws[list(selection.draws)] = given.clip(lowest, highest)
            op.draws = draws.ctypes.data
        step = library.Step(op.kind, ctypes.addressof(op))
        library.open_library().dragoman_run(self._variant, step, 1, rows, self.threads)
        return tokens, log_probs

    def record(self, function: Callable[..., Outputs], *inputs: Tensor) -> Callable[[int], Outputs]:
        self._recording = program = Program(self._variant)
        try:
            outputs = function(*inputs)
        finally:
            self._recording = None
        capacity = min(map(len, inputs))

        def replay(rows: int) -> Outputs:
            if rows > capacity:
                raise ValueError(f"recorded for {capacity} rows, called with {rows}")
            program.run(rows, self.threads)
            return tuple(output[:rows] for output in outputs)

        return replay

    @contextmanager
    def _program(self, rows: int) -> Iterator[Program]:
        """The program being recorded, or else a new one that runs at once."""
        program = self._recording or Program(self._variant)
        yield program
        if program is not self._recording:
            program.run(rows, self.threads)


def _dense(tensor: Tensor | None, dtype: torch.dtype, *shape: int) -> Tensor | None:
    if tensor is not None and not (
        tensor.dtype == dtype and tensor.is_contiguous() and shape in ((), tensor.shape)
    ):
        raise ValueError(f"expected dense {dtype} {shape}, got {tensor.dtype} {tensor.shape}")
    return tensor


def _row_stride(tensor: Tensor, dtype: torch.dtype, width: int) -> int:
    if tensor.dtype != dtype or tensor.shape[1] != width or (width > 1 and tensor.stride(1) != 1):
        raise ValueError(f"expected {dtype} rows of {width}, got {tensor.dtype} {tensor.shape}")
    return tensor.stride(0)


def _is_half(tensor: Tensor) -> bool:
    if tensor.dtype not in (torch.float16, torch.float32):
        raise ValueError(f"expected float16 or float32, got {tensor.dtype}")
    return tensor.dtype == torch.float16
