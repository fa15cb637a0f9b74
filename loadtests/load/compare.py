"""Starts Dragoman and the peer side by side, and finds the peer's best settings."""

import asyncio
import contextlib
import math
import os
from collections.abc import Iterator, Sequence

import httpx

from loadtests.load.generator import Target, closed_loop, open_loop
from loadtests.load.report import row, summarise
from loadtests.load.servers import started
from loadtests.load.workload import Workload


@contextlib.contextmanager
def rivals(
    model: str, workload: Workload, seconds: float, setting: Sequence[int] | None
) -> Iterator[dict[str, Target]]:
    """`setting` is the peer's workers, threads and batch size, if an earlier run has found them."""
    with started("loadtests.load.peer", model, workload.source, workload.target) as peer:
        _use(peer, setting or _best_setting(peer, workload, seconds))
        with started("dragoman_serve", "serve", "--model", model) as ours:
            yield {"Dragoman": ours, "CTranslate2": peer}


def _use(peer: Target, setting: Sequence[int]) -> None:
    fields = dict(zip(("workers", "threads", "batch"), setting, strict=True))
    httpx.post(f"{peer.url}/tune", json=fields, timeout=60, trust_env=False).raise_for_status()


def _best_setting(peer: Target, workload: Workload, seconds: float) -> Sequence[int]:
    """The one with the lowest p95, at a rate where requests overlap."""
    cores = len(os.sched_getaffinity(0))
    settings = [
        (cores // threads, threads, batch)
        for threads in range(1, cores + 1)
        if cores % threads == 0
        for batch in (1, 4, 16)
    ]
    _use(peer, settings[0])
    unbatched = asyncio.run(closed_loop(peer, workload.requests(), clients=cores, seconds=10))
    rate = 0.7 * summarise("", unbatched, 10).goodput

    def p95(setting: Sequence[int]) -> float:
        _use(peer, setting)
        samples = asyncio.run(open_loop(peer, workload.requests(), rate=rate, seconds=seconds))
        summary = summarise("{}x{}, batch {}".format(*setting), samples, seconds)
        print(row(summary), flush=True)
        return summary.p95 or math.inf

    best = min(settings, key=p95)
    print("CTranslate2 does best with --peer", *best, flush=True)
    return best
