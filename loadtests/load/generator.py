"""Sends requests, in an open loop or a closed one."""

import asyncio
import contextlib
import ipaddress
import itertools
import random
import ssl
import time
from collections.abc import AsyncIterator, Iterator
from typing import NamedTuple

import httpx

from loadtests.load.workload import Body

_MOST_IN_FLIGHT = 900  # under the usual limit of 1,024 open files
_TIMEOUT_SECONDS = 120


class Sample(NamedTuple):
    kind: str
    planned: float  # seconds into the run
    seconds: float  # from then to the end of the reply
    status: str  # the HTTP status, or what went wrong instead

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
        self.url = loopback_url(url)
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._unused_tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # or each client loads its own
        self._idle: list[httpx.AsyncClient] = []
        self._busy = 0

    @contextlib.asynccontextmanager
    async def client(self) -> AsyncIterator[httpx.AsyncClient]:
        client = self._idle.pop() if self._idle else self._new_client()
        self._busy += 1
        try:
            yield client
        finally:
            self._busy -= 1
            self._idle.append(client)

    def _new_client(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            base_url=self.url,
            headers=self._headers,
            timeout=_TIMEOUT_SECONDS,
            verify=self._unused_tls,
            trust_env=False,
        )

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    async def send(self, kind: str, body: Body, origin: float, planned: float) -> Sample:
        status = "not sent"
        if self._busy < _MOST_IN_FLIGHT:
            try:
                async with self.client() as client:
                    status = str((await client.post("/translate", json=body)).status_code)
            except httpx.HTTPError as error:
                status = type(error).__name__
        return Sample(kind, planned, time.perf_counter() - origin - planned, status)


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
