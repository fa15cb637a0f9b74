"""Says how near each cell of the benchmark is to this machine's limits, and where its time goes.

The limits are those of our own int8 product: on many rows whose weights stay in the cache, and on
one row whose weights are as large as what a step reads. Both are timed in turns with the cell.
"""

import argparse
import ctypes
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from statistics import fmean
from typing import Any, NamedTuple
from unittest import mock

import torch

from dragoman.kernels.cpu import bindings
from dragoman.kernels.cpu.c_kernels import CKernels
from dragoman.loaders.families import open_checkpoint
from loadtests.benchmark.engines import Output, Setup, Task, load
from loadtests.benchmark.workload import Cell, add_workload_arguments, cells, workload

_PARTS: dict[str, tuple[type[bindings.Op], ...]] = {
    "Products": (bindings.LinearOp, bindings.NormOp),
    "Sparse": (bindings.SparseOp,),
    "Attention": (bindings.AttendOp, bindings.StoreOp, bindings.RecurOp),
    "Output layer": (bindings.ScreenOp, bindings.OutputOp),
}
_COLUMNS = (
    "Cell",
    "Sentences/s",
    "Dense G products/s",
    "Of limit",
    "GB/s",
    "Of limit",
    *_PARTS,
    "Rest",
)
_SINGLE_TURNS, _BATCHED_TURNS = 10, 3
_BATCH_BYTES = 128 << 20  # about what a full batch's step reads, with its keys and values
_PROBE_SECONDS = 0.3


class Weights(NamedTuple):
    """Of one call's int8 products. The sparse product depends on its data, and is left out."""

    products: int  # as if a screened output layer were computed in full
    bytes: int


class Profile:
    """Counts and times the C ops of the models that are loaded under `recording`."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[object, Weights]] = {}  # holds each list, so no id is reused
        self.reset()

    def reset(self) -> None:
        self.products = self.weight_bytes = 0
        self.seconds = (ctypes.c_double * 16)()  # by kind of op

    @contextmanager
    def recording(self) -> Iterator[None]:
        library = bindings.open_library()

        def run(variant: Any, steps: Any, count: int, rows: int, threads: int) -> None:
            if id(steps) not in self._known:
                self._known[id(steps)] = steps, _weights_in(steps)
            weights = self._known[id(steps)][1]
            self.products += rows * weights.products
            self.weight_bytes += weights.bytes
            library.dragoman_run_timed(variant, steps, count, rows, threads, self.seconds)

        with mock.patch.object(library, "dragoman_run", run):
            yield


def _weights_in(steps: Sequence[bindings.Step]) -> Weights:
    count = size = 0
    for step in steps:
        if step.kind == bindings.BlocksOp.kind:
            blocks = bindings.BlocksOp.from_address(step.op)
            return _weights_in((bindings.Step * blocks.count).from_address(blocks.steps)[:])
        address = step.op if step.kind == bindings.LinearOp.kind else None
        for outer in (bindings.ScreenOp, bindings.OutputOp):
            if step.kind == outer.kind:
                address = outer.from_address(step.op).linear
        if address:
            op = bindings.LinearOp.from_address(address)
            count += op.inputs * op.outputs
            size += op.inputs * op.outputs // (8 if step.kind == bindings.ScreenOp.kind else 1)
    return Weights(count, size)


def probe(threads: int, rows: int, inputs: int, outputs: int) -> Callable[[], float]:
    """A function that times one product for a while, and gives its multiplications a second."""
    kernels = CKernels(next(iter(bindings.variants().values())), int8=True, threads=threads)
    weight = kernels.pack(torch.randn(outputs, inputs))
    replay = kernels.record(lambda x: (kernels.linear(x, weight),), torch.randn(rows, inputs))

    def rate() -> float:
        began, calls = time.perf_counter(), 0
        while (seconds := time.perf_counter() - began) < _PROBE_SECONDS:
            replay(rows)
            calls += 1
        return calls * rows * inputs * outputs / seconds

    return rate


def cache_bytes(task: Task, lines: Sequence[str], outputs: Sequence[Output]) -> int:
    """The keys and values that must be read, if a beam's hypotheses share all of theirs."""
    checkpoint = open_checkpoint(task.folder)
    slots, recurrent = 0, checkpoint.config.recurrent
    for line, (_, length) in zip(lines, outputs, strict=True):
        source = len(task.prefix) + len(checkpoint.tokenizer.encode(line)) + 1
        slots += length * source + (length if recurrent else length * (length + 1) // 2)
    return slots * checkpoint.config.decoder_layers * 2 * checkpoint.config.inner * 2


def measure(cell: Cell, threads: int) -> list[str]:
    profile = Profile()
    with profile.recording():
        translate = load(Setup(engine="dragoman", precision="int8", threads=threads), cell.task)
        translate(cell.lines if cell.batched else cell.lines[:8])
        profile.reset()
        [(_, steps)] = translate(cell.lines[:1])
    step_bytes = max(profile.weight_bytes // steps, _BATCH_BYTES * cell.batched)
    probes = [
        probe(threads, 96, 1024, 512 * threads),
        probe(threads, 1, 1024, step_bytes // 1024),
    ]
    turns = [cell.lines] * _BATCHED_TURNS
    if not cell.batched:
        turns = [cell.lines[start::_SINGLE_TURNS] for start in range(_SINGLE_TURNS)]
    profile.reset()
    seconds, limits = 0.0, list[list[float]]()
    lines, outputs = list[str](), list[Output]()
    for turn in turns:
        with profile.recording():
            began = time.perf_counter()
            outputs += translate(turn) if cell.batched else [translate([one])[0] for one in turn]
            seconds += time.perf_counter() - began
        lines += turn
        limits.append([rate() for rate in probes])

    figures = [f"{len(lines) / seconds:.1f}"]
    done = profile.products, profile.weight_bytes + cache_bytes(cell.task, lines, outputs)
    for amount, rates in zip(done, zip(*limits, strict=True), strict=True):
        figures += [f"{amount / seconds / 1e9:.0f}", f"{amount / seconds / fmean(rates):.0%}"]
    shares = [sum(profile.seconds[op.kind] for op in ops) / seconds for ops in _PARTS.values()]
    return [cell.name, *figures, *(f"{share:.0%}" for share in (*shares, 1 - sum(shares)))]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m loadtests.limits", description=__doc__)
    add_workload_arguments(parser)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    print(f"| {' | '.join(_COLUMNS)} |\n{'|---' * len(_COLUMNS)}|")
    for cell in cells(arguments, *workload(arguments)):
        print(f"| {' | '.join(measure(cell, arguments.threads))} |", flush=True)


if __name__ == "__main__":
    main()
