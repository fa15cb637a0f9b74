"""The ops in C, on int8 or float32 weights. Each method checks its tensors and fills a struct."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import get_args

import torch
from torch import Tensor

from dragoman.kernels.cpu import bindings
from dragoman.kernels.cpu.memory import Scratch
from dragoman.kernels.cpu.packing import Packer, Panels, SparsePanels
from dragoman.kernels.cpu.program import Program
from dragoman.kernels.cpu.quantize import ROTATION
from dragoman.kernels.cpu.screening import Screen, fit_screen
from dragoman.kernels.cpu.token_selector import TokenSelector
from dragoman.kernels.interface import (
    Activation,
    HeadMix,
    KeyLookup,
    Norm,
    Outputs,
    Packed,
    Selection,
)


class CKernels:
    """Used by one thread at a time; the ops themselves run on `threads` threads."""

    device = torch.device("cpu")

    def __init__(self, variant: bindings.Variant, *, int8: bool, threads: int) -> None:
        self.name: str = variant.name.decode()
        self.cache_dtype = torch.float16 if int8 else torch.float32
        self.int8, self.threads = int8, threads
        self.variant = variant
        self.packer = Packer(variant, int8=int8)
        self.scratch = Scratch()
        self._recording: Program | None = None

    def place(self, tensor: Tensor) -> Tensor:
        return tensor.to(torch.float32, copy=True)

    def pack_table(self, table: Tensor) -> Tensor:
        return self.packer.table(table)

    def pack(self, weight: Tensor, *, sparse_inputs: bool = False) -> Packed:
        return self.packer.by_input(weight) if sparse_inputs else self.packer.panels(weight)

    def pack_output(self, weight: Tensor) -> Packed:
        return self.packer.panels(weight, for_softmax=True), None  # until a screen is fitted

    def output_layer(
        self, weight: Packed, bias: Tensor | None, norm: Norm | None
    ) -> "COutputLayer":
        return COutputLayer(self, weight, bias, norm)

    def new_cache(self, *shape: int) -> Tensor:
        return self.scratch.tensor(*shape, dtype=self.cache_dtype)

    def release_scratch(self) -> None:
        self.scratch.release()

    def embed(
        self, tokens: Tensor, table: Tensor, positions: Tensor, position_table: Tensor | None
    ) -> Tensor:
        with self._program(len(tokens)) as program:
            out = program.buffer(len(tokens), table.shape[1])
            program.add(
                bindings.EmbedOp,
                tokens=_dense(tokens, torch.int32),
                table=_dense(table, table.dtype),
                positions=_dense(positions, torch.int32, len(tokens)),
                position_table=_dense(position_table, torch.float32),
                out=out,
                width=table.shape[1],
                half=_is_half(table),
            )
        return out

    def normalize(self, x: Tensor, norm: Norm) -> Tensor:
        rows, width = x.shape
        with self._program(rows) as program:
            out = program.buffer(rows, width)
            program.add(bindings.NormOp, **_staging(x, width, norm), out=out)
        return out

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
        if isinstance(weight, SparsePanels):
            assert norm is None and bias is None and activation is None and gate is None
            return self._sparse_linear(x, weight, residual)
        with self._program(len(x)) as program:
            return _add_linear(program, x, weight, norm, bias, activation, gate, residual)[1]

    def _sparse_linear(self, x: Tensor, weight: SparsePanels, residual: Tensor | None) -> Tensor:
        weights, outputs = weight
        rows, inputs = len(x), weights.shape[1]
        listed_stride = inputs + 24  # room for the count, and for the kernel to look ahead
        with self._program(rows) as program:
            out = program.buffer(rows, outputs)
            program.add(
                bindings.SparseOp,
                x=x,
                x_stride=_row_stride(x, torch.float32, inputs),
                weights=weights,
                half=_is_half(weights),
                residual=_dense(residual, torch.float32, rows, outputs),
                out=out,
                listed=program.buffer(rows, listed_stride, 2),
                listed_stride=listed_stride,
                inputs=inputs,
                outputs=outputs,
            )
        return out

    def store(self, x: Tensor, cache: Tensor, slots: Tensor) -> None:
        with self._program(len(x)) as program:
            program.add(
                bindings.StoreOp,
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
        lookup: KeyLookup,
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
                bindings.AttendOp,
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

    def recur(
        self, x: Tensor, gates: Tensor, history: KeyLookup, cache: tuple[Tensor, Tensor] | None
    ) -> Tensor:
        (rows, width), cached = x.shape, dict[str, Tensor | int | None]()
        if cache is not None:
            assert history.paths is not None
            cached = {
                "paths": _dense(history.paths, torch.int32),
                "path_stride": history.paths.shape[1],
                "states": cache[0],
                "state_stride": _row_stride(cache[0], torch.float32, width),
                "slots": _dense(cache[1], torch.int32, rows),
            }
        with self._program(rows) as program:
            out = program.buffer(rows, width)
            program.add(
                bindings.RecurOp,
                x=_dense(x, torch.float32),
                gates=_dense(gates, torch.float32, rows, 2 * width),
                positions=_dense(history.positions, torch.int32, rows),
                out=out,
                width=width,
                **cached,
            )
        return out

    def record(self, function: Callable[..., Outputs], *inputs: Tensor) -> Callable[[int], Outputs]:
        self._recording = program = Program(self.variant, self.scratch)
        try:
            outputs = function(*inputs)
        finally:
            self._recording = None
        program.finish()
        capacity = min(map(len, inputs))

        @cache  # a step evicts torch's code from the caches, so even a slice is slow
        def first(rows: int) -> Outputs:
            if rows > capacity:
                raise ValueError(f"recorded for {capacity} rows, called with {rows}")
            return tuple(output[:rows] for output in outputs)

        def replay(rows: int) -> Outputs:
            written = first(rows)
            program.run(rows, self.threads)
            return written

        return replay

    @contextmanager
    def _program(self, rows: int) -> Iterator[Program]:
        """The program being recorded, or else a new one that runs at once."""
        program = self._recording or Program(self.variant, self.scratch)
        yield program
        if program is not self._recording:
            program.run(rows, self.threads)


class COutputLayer:
    def __init__(
        self,
        kernels: CKernels,
        packed: tuple[Panels, Screen | None],
        bias: Tensor | None,
        norm: Norm | None,
    ) -> None:
        self.packed = self._weight, self.screen = packed
        self._kernels, self._bias, self._norm = kernels, bias, norm
        self._selector: TokenSelector | None = None

    def logits(self, x: Tensor) -> Tensor:
        return self._kernels.linear(x, self._weight, norm=self._norm, bias=self._bias)

    def select(self, x: Tensor, selection: Selection) -> tuple[Tensor, Tensor]:
        return self._selector_for(len(selection.counts))(x, selection, self._kernels.threads)

    def screened(self, states: Tensor) -> "COutputLayer":
        """The same int8 layer, with a screen that is fitted to these states."""
        kernels = self._kernels
        normalised = kernels.normalize(states, self._norm) if self._norm else states
        screen = fit_screen(kernels.packer, self._weight, self._bias, normalised, kernels.linear)
        return COutputLayer(kernels, (self._weight, screen), self._bias, self._norm)

    def exact_logits(self, x: Tensor, count: int) -> float:
        """How many a screened row takes on average, for its best `count` tokens."""
        self.select(x, Selection([count] * len(x)))
        return float(self._selector_for(len(x)).work[: len(x)].mean())

    def _selector_for(self, rows: int) -> TokenSelector:
        if self._selector is None or self._selector.capacity < rows:
            program = Program(self._kernels.variant, self._kernels.scratch)
            x = torch.empty(max(2 * rows, 128), self._weight.inputs)
            linear, _ = _add_linear(program, x, self._weight, self._norm, self._bias)
            self._selector = TokenSelector(program, linear, len(x))
            if screen := self.screen:
                projection, _ = _add_linear(program, x, screen.projection, self._norm, screen.shift)
                self._selector.use(screen, projection)
        return self._selector


def _add_linear(
    program: Program,
    x: Tensor,
    weight: Panels,
    norm: Norm | None,
    bias: Tensor | None,
    activation: Activation | None = None,
    gate: Tensor | None = None,
    residual: Tensor | None = None,
) -> tuple[bindings.Op, Tensor]:
    rows, out = len(x), program.buffer(len(x), weight.outputs)
    op = program.add(
        bindings.LinearOp,
        **weight._asdict() | _staging(x, weight.inputs, norm),
        bias=_dense(bias, torch.float32, weight.outputs),
        activation=(None, *get_args(Activation)).index(activation),
        gate=_dense(gate, torch.float32, rows, weight.outputs),
        residual=_dense(residual, torch.float32, rows, weight.outputs),
        out=out,
        staged=program.buffer(rows, _padded(weight.inputs), dtype=weight.weights.dtype),
        ranges=program.buffer(rows, 2),
    )
    return op, out


def _staging(x: Tensor, inputs: int, norm: Norm | None) -> dict[str, Tensor | float | None]:
    return {
        "x": x,
        "x_stride": _row_stride(x, torch.float32, inputs),
        "inputs": inputs,
        "padded_inputs": _padded(inputs),
        "gain": norm and _dense(norm.gain, torch.float32, inputs),
        "shift": norm and _dense(norm.shift, torch.float32, inputs),
        "epsilon": norm.epsilon if norm else 0.0,
    }


def _padded(inputs: int) -> int:
    return inputs + -inputs % ROTATION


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
