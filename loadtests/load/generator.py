"""Sends requests, in an open loop or a closed one."""

import asyncio
import contextlib
import ipaddress
import itertools
import random
import ssl
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import httpx

from dragoman_serve.client import AsyncClient, RequestFailed
from loadtests.load.workload import Body

_MOST_IN_FLIGHT = 900  # under the usual limit of 1,024 open files
_TIMEOUT_SECONDS = 120


class Sample(NamedTuple):
    kind: str
    planned: float  # seconds into the run
    seconds: float  # from then to the end of the reply
    status: str  # the HTTP status, or what went wrong instead
    characters: int = 0

    @property
    def ok(self) -> bool:
        return self.status == "200"


def loopback_url(url: str) -> str:
    with contextlib.suppress(ValueError, httpx.InvalidURL):
        parsed = httpx.URL(url)
        if parsed.scheme == "http" and (
            parsed.host == "localhost" or ipaddress.ip_address(parsed.host).is_loopback
        ):
            return url.rstrip("/")
    raise ValueError(
        f"load goes only to loopback, such as http://127.0.0.1:8000; got {url!r}."
        " Run this on the service's machine, or forward its port"
    )


class Target:
    """One client for each connection, because httpx's pool takes time quadratic in its size."""

    def __init__(self, url: str, key: str | None = None) -> None:
        self.url, self._key = loopback_url(url), key
        self._unused_tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # or each client loads its own
        self._idle: list[AsyncClient] = []
        self._busy = 0

    async def post(self, body: Body) -> None:
        client = self._idle.pop() if self._idle else self._new_client()
        self._busy += 1
        try:
            await client.request("/translate", body)
        finally:
            self._busy -= 1
            self._idle.append(client)

    def _new_client(self) -> AsyncClient:
        direct: dict[str, Any] = {"verify": self._unused_tls, "trust_env": False}
        return AsyncClient(
            self.url, api_key=self._key, timeout=_TIMEOUT_SECONDS, retries=0, **direct
        )

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().close()

    async def send(self, kind: str, body: Body, origin: float, planned: float) -> Sample:
        status = "not sent"
        if self._busy < _MOST_IN_FLIGHT:
            try:
                await self.post(body)
                status = "200"
            except RequestFailed as failure:
                status = str(failure.status or "no reply")
        return Sample(
            kind, planned, time.perf_counter() - origin - planned, status, len(body["text"])
        )


async def open_loop(
    target: Target, requests: Iterator[tuple[str, Body]], *, rate: float, seconds: float
) -> list[Sample]:
    """Poisson arrivals. Latency counts from the planned start, so a late sender hides nothing."""
    stream, origin, tasks = random.Random(0), time.perf_counter(), []
    gaps = (stream.expovariate(rate) for _ in itertools.count())
    try:
        for planned in itertools.takewhile(lambda at: at < seconds, itertools.accumulate(gaps)):
            await asyncio.sleep(origin + planned - time.perf_counter())
            tasks.append(asyncio.create_task(target.send(*next(requests), origin, planned)))
        return await asyncio.gather(*tasks)
    finally:
        await target.close()


async def closed_loop(
    target: Target, requests: Iterator[tuple[str, Body]], *, clients: int, seconds: float
) -> list[Sample]:
    """Each client sends its next request when it has its reply, until time or requests run out."""
    origin, samples = time.perf_counter(), []

    async def client() -> None:
        while (now := time.perf_counter() - origin) < seconds and (request := next(requests, None)):
            samples.append(sample := await target.send(*request, origin, now))
            if not sample.ok:
                await asyncio.sleep(0.1)

    try:
        await asyncio.gather(*(client() for _ in range(clients)))
    finally:
        await target.close()
    return samples
