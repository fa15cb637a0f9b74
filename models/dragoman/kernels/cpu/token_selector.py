"""The output layer in C, with the choice of tokens. Its arguments change with every step, so it is
never recorded, and keeps its own buffers."""

import ctypes
import itertools
import math
import struct
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor

from dragoman.kernels.cpu import bindings
from dragoman.kernels.cpu.program import Program, steps_of
from dragoman.kernels.cpu.screening import BLOCK_ROWS, Screen
from dragoman.kernels.interface import Selection
from dragoman.kernels.sampling_params import SamplingParams

_BELOW_ONE = 1 - 2**-24  # the largest float32 under 1
_SCREENED_TOP_K = 1000
_SCREEN_ARRAYS = ("signs", "sign_scales", "priors", "luck", "by_token", "terms")
_DRAW = struct.Struct("4f")


class TokenSelector:
    """Runs one output layer, whose linear op has buffers for `capacity` rows."""

    def __init__(self, program: Program, linear: bindings.Op, capacity: int) -> None:
        self.capacity = capacity
        self._program, self._linear = program, linear
        self._x: Tensor | None = None
        self._select: SelectCall
        self._steps = steps_of([])
        self._selection, self._screened = Selection(), False
        self._whole = bindings.OutputOp(linear=bindings.address_of(linear))
        self._screen: bindings.ScreenOp | None = None
        self.work = np.zeros(capacity, np.int32)  # by row: the exact logits of its last screening

    def use(self, screen: Screen, projection: bindings.Op) -> None:
        """Screens from now on. The projection runs first, so the two may share buffers."""
        new, width, self._projection = self._program.scratch.tensor, projection.outputs, projection
        self._buffers = {
            "tables": new(BLOCK_ROWS, 4 * width, dtype=torch.uint8),
            "table_ranges": new(BLOCK_ROWS, 2, dtype=torch.float32),
            "estimates": new(BLOCK_ROWS, len(screen.priors), dtype=torch.int16),
            **{name: getattr(screen, name) for name in _SCREEN_ARRAYS},
        }
        self._screen = bindings.ScreenOp(
            linear=bindings.address_of(self._linear),
            projected=projection.out,
            work=bindings.address_of(self.work),
            typical_scale=screen.typical_scale,
            **{name: bindings.address_of(tensor) for name, tensor in self._buffers.items()},
        )

    def __call__(self, x: Tensor, selection: Selection, threads: int) -> tuple[Tensor, Tensor]:
        rows = len(selection.counts)
        if selection is self._selection and x is self._x and not selection.draws:
            self._program.run_now(self._steps, rows, threads)
            return self._select.tokens, self._select.log_probs
        if self._screen is not None and any(map(_is_broad, selection.draws.values())):
            selection = self._with_broad_rows_drawn(x, selection, threads)
        return self._run(x, selection, threads, screened=self._screen is not None)

    def _run(
        self, x: Tensor, selection: Selection, threads: int, *, screened: bool
    ) -> tuple[Tensor, Tensor]:
        rows = len(selection.counts)
        if x is not self._x or screened != self._screened or not self._selection.is_like(selection):
            self._prepare(x, selection, screened=screened)
        elif selection.draws:
            self._select.set_draws(selection.draws)
        self._selection = selection
        self._program.run_now(self._steps, rows, threads)
        return self._select.tokens, self._select.log_probs

    def _prepare(self, x: Tensor, selection: Selection, *, screened: bool) -> None:
        """Most steps ask just what the last one did, and need none of this."""
        rows, linear = len(selection.counts), self._linear
        if x.dtype != torch.float32 or x.shape != (rows, linear.inputs) or not x.is_contiguous():
            raise ValueError(f"expected dense float32 {rows, linear.inputs}, got {x.shape}")
        self._x, self._screened = x, screened
        linear.x, linear.x_stride = bindings.address_of(x), linear.inputs
        self._select = select = SelectCall(rows, linear.outputs, selection)
        if self._screen is None or not screened:
            select.op.logits = linear.out
            self._whole.select = bindings.address_of(select.op)
            self._steps = steps_of([self._whole])
        else:
            self._counts = np.array(selection.counts, np.int32)
            self._screen.select = bindings.address_of(select.op)
            self._screen.counts = bindings.address_of(self._counts)
            self._projection.x, self._projection.x_stride = linear.x, linear.x_stride
            self._steps = steps_of([self._projection, self._screen])

    def _with_broad_rows_drawn(self, x: Tensor, selection: Selection, threads: int) -> Selection:
        """Such rows are drawn from all their logits, and screening then scores those tokens as it
        would score them for any other request."""
        rows = [row for row, draw in selection.draws.items() if _is_broad(draw)]
        own = torch.from_numpy(x.numpy()[rows])
        tokens, log_probs = self._run(own, selection.of_rows(rows), threads, screened=False)
        drawn = {
            row: int(tokens[at, 0]) for at, row in enumerate(rows) if log_probs[at, 0] > -math.inf
        }
        draws = {row: draw for row, draw in selection.draws.items() if not _is_broad(draw)}
        return replace(selection, draws=draws, forced=selection.forced | drawn)


def _is_broad(draw: SamplingParams) -> bool:
    """Whether it needs so many tokens' own logits that screening would only add work."""
    return draw.temperature > 1 or draw.top_k > _SCREENED_TOP_K


def _offsets_and_tokens(
    tokens: Mapping[int, Sequence[int]], rows: int
) -> tuple[npt.NDArray[np.int32], npt.NDArray[np.int32]]:
    by_row = [tokens.get(row, ()) for row in range(rows)]
    offsets = np.fromiter(itertools.accumulate(map(len, by_row), initial=0), np.int32)
    return offsets, np.fromiter(itertools.chain.from_iterable(by_row), np.int32)


class SelectCall:
    """A select op, lacking only its logits, and the memory that it points at."""

    def __init__(self, rows: int, vocabulary: int, selection: Selection) -> None:
        if len(selection.counts) != rows:
            raise ValueError(f"a selection for {len(selection.counts)} rows was given {rows}")
        count = selection.count
        columns = count + selection.most_asked
        self.tokens = torch.empty(rows, columns, dtype=torch.int32)
        self.log_probs = torch.empty(rows, columns, dtype=torch.float32)
        self.op = op = bindings.SelectOp(
            tokens=bindings.address_of(self.tokens),
            log_probs=bindings.address_of(self.log_probs),
            vocabulary=vocabulary,
            count=count,
            columns=columns,
        )
        if selection.suppressed is not None:
            self._suppressed = suppressed = selection.suppressed.int().contiguous()
            op.suppressed = bindings.address_of(suppressed)
            op.suppressed_count = suppressed.numel()
        if selection.banned:
            self._banned = _offsets_and_tokens(selection.banned, rows)
            op.ban_offsets, op.banned = map(bindings.address_of, self._banned)
        if selection.asked:
            self._asked = _, asked = _offsets_and_tokens(selection.asked, rows)
            if not 0 <= asked.min() <= asked.max() < vocabulary:
                raise ValueError(f"an asked token lies outside the vocabulary of {vocabulary}")
            op.ask_offsets, op.asked = map(bindings.address_of, self._asked)
        if selection.forced:
            self._forced = np.array(
                [selection.forced.get(row, -1) for row in range(rows)], np.int32
            )
            if self._forced.max() >= vocabulary:
                raise ValueError(f"a forced token lies outside the vocabulary of {vocabulary}")
            op.forced = bindings.address_of(self._forced)
        if selection.draws:
            self._draws = ctypes.create_string_buffer(rows * _DRAW.size)
            op.draws = bindings.address_of(self._draws)
            self.set_draws(selection.draws)

    def set_draws(self, draws: Mapping[int, SamplingParams]) -> None:
        """Bounded so that float32 holds each value, and the temperature's reciprocal too."""
        for row, (temperature, top_k, top_p, uniform) in draws.items():
            temperature, top_k = min(max(temperature, 1e-30), 1e30), min(top_k, self.op.vocabulary)
            fields = (temperature, top_k, top_p, min(uniform, _BELOW_ONE))
            _DRAW.pack_into(self._draws, row * _DRAW.size, *fields)
