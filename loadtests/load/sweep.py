"""Finds the highest rate at which a service holds a given p95."""

import asyncio
import math
from collections.abc import Mapping

from loadtests.load.generator import Target, open_loop
from loadtests.load.report import Summary, holds, row, summarise
from loadtests.load.workload import Workload

_PRECISION = 1.1  # it stops when the rates that held and failed are this close
_MOST_PROBES = 16


class Bracket:
    """Doubles or halves the rate until one has held and one has failed, then bisects."""

    def __init__(self, start: float) -> None:
        self.rate, self.held, self.failed = start, 0.0, math.inf
        self._doubted = 0.0

    @property
    def settled(self) -> bool:
        return self.failed <= self.held * _PRECISION

    def record(self, held: bool) -> None:
        if not held and math.isinf(self.failed) and self._doubted != self.rate:
            self._doubted = self.rate  # the first failure caps all later rates, so it must repeat
            return
        self.held, self.failed = (self.rate, self.failed) if held else (self.held, self.rate)
        if not self.held or math.isinf(self.failed):
            self.rate *= 2 if held else 0.5
        else:
            self.rate = math.sqrt(self.held * self.failed)


def sweep(
    targets: Mapping[str, Target], workload: Workload, *, p95: float, start: float, seconds: float
) -> tuple[list[Summary], dict[str, float]]:
    """Every probe, and each target's highest rate. They take turns, to meet the same noise."""
    brackets = {name: Bracket(start) for name in targets}
    summaries, highest = [], dict.fromkeys(targets, 0.0)
    for _ in range(_MOST_PROBES):
        for name, bracket in brackets.items():
            if bracket.settled or bracket.rate * seconds < 5:
                continue
            probe = open_loop(
                targets[name], workload.requests(), rate=bracket.rate, seconds=seconds
            )
            samples = asyncio.run(probe)
            summaries.append(summary := summarise(name, samples, seconds))
            print(row(summary), flush=True)
            bracket.record(held := holds(samples, p95))
            if held:
                highest[name] = summary.offered
    return summaries, highest
