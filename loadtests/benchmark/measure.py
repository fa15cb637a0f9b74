"""Times one engine in a process of its own, and finds a peer's best settings."""

import multiprocessing
import re
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from loadtests.benchmark.engines import Output, Setup, Task, load

_BATCH_SIZES = (8, 16, 32, 64, 128, 256)
_SINGLE_TUNING_LINES = 16  # one at a time, the best setting does not depend on how many follow


@dataclass(frozen=True)
class Measurement:
    setup: Setup
    outputs: list[Output]
    seconds: float
    peak_megabytes: float

    @property
    def sentences_per_second(self) -> float:
        return len(self.outputs) / self.seconds

    @property
    def tokens_per_second(self) -> float:
        return sum(length for _, length in self.outputs) / self.seconds


def measure(setup: Setup, task: Task, lines: Sequence[str], *, batched: bool) -> Measurement:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        result = child.submit(_measure_here, setup, task, lines, batched).result()
    rate = f"{result.sentences_per_second:.1f} sentences/s on {len(lines)}"
    print(f"  {setup.engine} {setup.precision}, {setup}: {rate}", file=sys.stderr, flush=True)
    return result


def _measure_here(setup: Setup, task: Task, lines: Sequence[str], batched: bool) -> Measurement:
    translate = load(setup, task)
    translate(lines[:2])
    started = time.perf_counter()
    outputs = translate(lines) if batched else [translate([line])[0] for line in lines]
    seconds = time.perf_counter() - started
    peak = re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return Measurement(setup, outputs, seconds, int(peak[0]) * 1024 / 1e6)


def measure_best(setup: Setup, task: Task, lines: Sequence[str], *, batched: bool) -> Measurement:
    """Tries CTranslate2's matrix libraries, threadings and batch sizes, each on the best so far."""
    if not batched:
        setup = replace(setup, batch=1)
    if setup.engine != "ctranslate2":
        return measure(setup, task, lines, batched=batched)
    sample, cores = lines if batched else lines[:_SINGLE_TUNING_LINES], setup.threads
    tried: dict[Setup, Measurement] = {}

    def best_of(*setups: Setup) -> Setup:
        for each in setups:
            if each not in tried:
                tried[each] = measure(each, task, sample, batched=batched)
        return min(tried, key=lambda each: tried[each].seconds)

    best = replace(setup, threads=1, workers=cores if batched else 1)
    libraries = (best, replace(best, mkl=True))
    few = lines[:_SINGLE_TUNING_LINES] if batched else lines[:3]  # one can be ten times the slower
    best = min(libraries, key=lambda each: measure(each, task, few, batched=batched).seconds)
    divisors = [threads for threads in range(1, cores + 1) if cores % threads == 0]
    best = best_of(
        *(replace(best, threads=n, workers=cores // n if batched else 1) for n in divisors)
    )
    if not batched:
        return measure(best, task, lines, batched=False)
    while True:  # until neither neighbouring size is better
        near = [size for size in _BATCH_SIZES if size in (best.batch // 2, best.batch * 2)]
        previous, best = best, best_of(*(replace(best, batch=size) for size in near))
        if best == previous:
            return tried[best]
