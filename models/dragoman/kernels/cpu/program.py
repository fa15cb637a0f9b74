"""A list of C ops over fixed buffers: the CPU's counterpart of a CUDA graph.

A whole decode step runs in one call, with no Python, no allocation and no GIL between its ops.
"""

import ctypes
import math
import weakref
from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

from dragoman.kernels.cpu import bindings
from dragoman.kernels.cpu.bindings import Op, Step, Variant
from dragoman.kernels.cpu.memory import Bytes, Scratch

_SMALL_PASS_WEIGHTS = 8 << 20
_BLOCK_ROWS = 48


class Program:
    def __init__(self, variant: Variant, scratch: Scratch) -> None:
        self.scratch = scratch
        self._variant = ctypes.pointer(variant)
        self._run = bindings.open_library().dragoman_run
        self._ops: list[Op] = []
        self._steps = steps_of([])
        self._kept: list[object] = []  # whatever the ops point at
        self._owned: set[int] = set()  # addresses of this program's buffers
        self._free: defaultdict[int, list[Bytes]] = defaultdict(list)  # by size

    def buffer(self, *shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
        """Memory for an op to write. Later ops reuse it once the tensor and its views are gone.

        A pass's buffers all have one number of rows, so a row keeps its bytes when one is reused,
        and threads that are at different ops of the pass never meet.
        """
        size = math.prod(shape) * dtype.itemsize
        free = self._free[size]
        if not free:
            free.append(self.scratch.allocate(size))
            self._kept.append(free[0])
            self._owned.add(free[0].ctypes.data)
        block = free.pop()
        lease = block.view()
        weakref.finalize(lease, free.append, block).atexit = False
        return torch.from_numpy(lease).view(dtype).view(shape)

    def add(self, op_type: type[Op], **arguments: Tensor | float | None) -> Op:
        """Appends an op, passing each tensor as its address."""
        values: dict[str, float | None] = {}
        for name, argument in arguments.items():
            if not isinstance(argument, Tensor):
                values[name] = argument
                continue
            values[name] = bindings.address_of(argument)
            if argument.untyped_storage().data_ptr() not in self._owned:
                self._kept.append(argument)
        self._ops.append(op_type(**values))
        self._steps = steps_of(self._ops)
        return self._ops[-1]

    def finish(self) -> None:
        """Call it after a pass's last op. With small weights, a thread then takes whole sentences
        through the pass, so their states stay in its cache and it waits for no other."""
        starts = [op.starts for op in self._ops if isinstance(op, bindings.AttendOp) and op.starts]
        products = (op for op in self._ops if type(op) in (bindings.LinearOp, bindings.SparseOp))
        weights = sum(op.inputs * op.outputs for op in products)
        if len(set(starts)) == 1 and weights <= _SMALL_PASS_WEIGHTS:
            blocks = bindings.BlocksOp(
                bindings.address_of(self._steps), starts[0], len(self._ops), _BLOCK_ROWS
            )
            self._kept += [self._steps, blocks]
            self._steps = steps_of([blocks])

    def run(self, rows: int, threads: int) -> None:
        self._run(self._variant, self._steps, len(self._steps), rows, threads)

    def run_now(self, steps: ctypes.Array[Step], rows: int, threads: int) -> None:
        """Runs these steps in place of the recorded ones."""
        self._run(self._variant, steps, len(steps), rows, threads)


def steps_of(ops: Sequence[Op]) -> ctypes.Array[Step]:
    return (Step * len(ops))(*(Step(op.kind, bindings.address_of(op)) for op in ops))
