"""The gateway's replica."""

import asyncio
import contextlib
import ctypes
import gc
from typing import Any

from fastapi import FastAPI
from ray import serve
from ray.serve.handle import DeploymentHandle

from dragoman.errors import DragomanError
from dragoman.results import ModelInfo
from dragoman_serve.deployments.handles import Gateways, RemotePool
from dragoman_serve.deployments.logs import configure_logs
from dragoman_serve.deployments.ray_privacy import confine_replica_port
from dragoman_serve.gateway.gateway import Gateway
from dragoman_serve.gateway.peers import GatewayReport
from dragoman_serve.http.app import build_app
from dragoman_serve.http.listener import Listener
from dragoman_serve.jobs.jobs import DocumentJobs
from dragoman_serve.metrics.report import REPORT_SECONDS, ReplicaReport
from dragoman_serve.settings import Settings

_STOP_SECONDS = 5
_M_MMAP_THRESHOLD = -3  # glibc's name for an option of mallopt
_LARGE_BLOCK_BYTES = 512 << 10


class GatewayReplica:
    """Under `dragoman serve` it listens on a port of its own, with no proxy in front.

    Serve's proxy costs about 10 ms of CPU a request. Serve's own direct ingress cannot get its port
    back after a restart, and buffers a whole body before any limit is checked. Under `serve deploy`
    and KubeRay, which own the port, it is an ordinary ingress.
    """

    async def __init__(  # type: ignore[misc]
        self, settings: Settings, listens: bool, handle: DeploymentHandle[Any]
    ) -> None:
        confine_replica_port()
        configure_logs(settings.log_level)
        _give_back_large_blocks()
        name = serve.get_replica_context().replica_id.unique_id
        self._gateway, self._has_peers = (
            Gateway(RemotePool(handle), settings, name),
            settings.gateways > 1,
        )
        jobs = DocumentJobs(self._gateway, settings.document_workers)
        self._app = build_app(self._gateway, settings, jobs)
        self._listener = (
            Listener(
                self._app,
                settings.host,
                settings.port,
                settings.limits,
                shared=self._has_peers,
            )
            if listens
            else None
        )
        self._gateways, self._is_draining = Gateways(), False
        loops = [jobs.run(), self._gateway.store.maintain()]
        loops += [self._report_for_ever()] if self._has_peers else []
        self._loops = list(map(asyncio.create_task, loops))
        gc.freeze()

    def __serve_build_asgi_app__(self) -> FastAPI:
        return self._app

    async def check_health(self) -> None:
        if self._listener:
            self._listener.check()
        for loop in () if self._is_draining else self._loops:
            if loop.done():
                loop.result()

    async def _report_for_ever(self) -> None:
        while True:
            await asyncio.gather(self._report(), asyncio.sleep(REPORT_SECONDS))

    async def _report(self) -> None:
        peers = self._gateway.peers
        peers.record(report := self._gateway.report())
        for unheard in await self._gateways.tell("record_peer", report, peers.names):
            for each in unheard:
                if each.gateway not in peers.names:
                    peers.record(each)

    async def record_peer(self, report: GatewayReport, known: set[str]) -> list[GatewayReport]:
        self._gateway.peers.record(report)
        return self._gateway.peers.other_than(known)

    async def record_report(self, report: ReplicaReport) -> None:
        self._gateway.record_report(report)

    async def ready_models(self) -> list[ModelInfo]:
        """Empty until a replica can translate."""
        try:
            await self._gateway.check_ready()
            return await self._gateway.models()
        except DragomanError:
            return []

    async def storage_warning(self) -> str | None:
        try:
            await self._gateway.store.database.open()
            return await self._gateway.store.teams.stray_notice()
        except DragomanError as error:
            return f"{error.message}. Plain translation is not affected"

    async def drain(self) -> None:
        """Answers the requests in flight, then hands its documents back and saves its usage."""
        if self._listener:
            await self._listener.drain()
        await self.stop()

    async def stop(self) -> None:
        if self._is_draining:
            return
        self._is_draining = True
        for loop in self._loops:
            loop.cancel()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_STOP_SECONDS):
                await asyncio.wait(self._loops)
                if self._has_peers:
                    await self._report()
                await self._gateway.store.close()

    async def __del__(self) -> None:
        """Serve awaits this when it stops a replica, after the requests that it routed there."""
        if hasattr(self, "_loops"):
            await self.drain()


def _give_back_large_blocks() -> None:
    """Left to itself, glibc keeps freed blocks of up to 32 MiB, and does so for each thread."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK_BYTES)


GatewayIngress = serve.ingress()(GatewayReplica)
