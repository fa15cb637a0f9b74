"""Starts Dragoman and the peer side by side, and finds the peer's best settings."""

import asyncio
import contextlib
import math
import os
from collections.abc import Iterator

import httpx

from loadtests.load.generator import Target, closed_loop, open_loop
from loadtests.load.report import row, summarise
from loadtests.load.servers import started
from loadtests.load.workload import Workload


@contextlib.contextmanager
def rivals(model: str, workload: Workload, seconds: float) -> Iterator[dict[str, Target]]:
    with started("loadtests.load.peer", model, workload.source, workload.target) as peer:
        _tune(peer, workload, seconds)
        with started("dragoman_serve", "serve", "--model", model) as ours:
            yield {"Dragoman": ours, "CTranslate2": peer}


def _tune(peer: Target, workload: Workload, seconds: float) -> None:
    """Keeps the threading and batch size with the lowest p95, at a rate where requests overlap."""
    cores = len(os.sched_getaffinity(0))
    settings = [
        {"workers": cores // threads, "threads": threads, "batch": batch}
        for threads in range(1, cores + 1)
        if cores % threads == 0
        for batch in (1, 4, 16)
    ]

    def use(setting: dict[str, int]) -> None:
        httpx.post(f"{peer.url}/tune", json=setting, timeout=60, trust_env=False).raise_for_status()

    use(settings[0])
    unbatched = asyncio.run(closed_loop(peer, workload.requests(), clients=cores, seconds=10))
    rate = 0.7 * summarise("", unbatched, 10).goodput

    def p95(setting: dict[str, int]) -> float:
        use(setting)
        samples = asyncio.run(open_loop(peer, workload.requests(), rate=rate, seconds=seconds))
        summary = summarise(
            "{workers}x{threads}, batch {batch}".format(**setting), samples, seconds
        )
        print(row(summary), flush=True)
        return summary.p95 or math.inf

    use(best := min(settings, key=p95))
    print(f"CTranslate2 runs with {best}.", flush=True)
