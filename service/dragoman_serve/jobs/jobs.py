"""Accepts documents, and keeps this gateway's workers busy with whichever are free."""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import Mapping
from typing import Any

from dragoman.errors import DragomanError
from dragoman_serve.gateway.gateway import Gateway
from dragoman_serve.jobs.job import DocumentJob
from dragoman_serve.jobs.request import check_document, service_digest
from dragoman_serve.storage.documents import StoredDocument
from dragoman_serve.storage.errors import LeaseLost, StoreUnavailable
from dragoman_serve.storage.leases import renew_claims, take_lease

_LOOK_SECONDS = 2  # for jobs that another gateway has accepted, or has left
_WAIT_SECONDS = 0.25


class DocumentJobs:
    def __init__(self, gateway: Gateway, workers: int) -> None:
        self._gateway, self._store, self._workers = gateway, gateway.store, workers
        self._running: dict[asyncio.Task[None], DocumentJob] = {}
        self._left: dict[str, float] = {}  # until when each document is left to another service
        self._service = ""
        self._has_news = asyncio.Event()

    async def submit(
        self,
        team: str,
        name: str,
        content: bytes,
        fields: Mapping[str, Any],
        idempotency_key: str | None = None,
        ticket: str | None = None,
    ) -> StoredDocument:
        new = await check_document(self._gateway, team, name, content, fields)
        stored = await self._store.documents.add(team, new, idempotency_key, ticket)
        self._has_news.set()
        return stored

    async def wait(self, team: str, id: str) -> StoredDocument:
        """Until it is done or has failed, on whichever gateway."""
        while (found := await self._store.documents.get(team, id)).expires_at is None:
            await asyncio.sleep(_WAIT_SECONDS)
        return found

    async def run(self) -> None:
        """Until it is cancelled. It then hands its jobs back."""
        try:
            while True:
                self._has_news.clear()
                with contextlib.suppress(DragomanError):  # the store or the models are not ready
                    await self._take_jobs()
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(_LOOK_SECONDS):  # wait_for can lose a cancellation
                        await self._has_news.wait()
        finally:
            await asyncio.gather(*(self._hand_back(*each) for each in list(self._running.items())))

    async def _take_jobs(self) -> None:
        """One team never has all of the workers, so another's first document starts at once."""
        service, now = await service_digest(self._gateway), time.monotonic()
        await renew_claims(self._store.database, service)
        if service != self._service:  # it may serve more now
            self._service, self._left = service, {}
        self._left = {id: until for id, until in self._left.items() if until > now}
        while len(self._running) < self._workers:
            leases = [job.lease for job in self._running.values()]
            held = Counter(lease.team for lease in leases)
            lease = await take_lease(
                self._store.database,
                service,
                except_teams=[team for team, count in held.items() if count >= self._workers - 1],
                except_ids=[*(lease.id for lease in leases), *self._left],
            )
            if lease is None:
                return
            job = DocumentJob(self._gateway, lease)
            task = asyncio.create_task(job.run())
            self._running[task] = job
            task.add_done_callback(self._make_room)

    def _make_room(self, task: asyncio.Task[None]) -> None:
        job = self._running.pop(task)
        if job.left_for_seconds:
            self._left[job.lease.id] = time.monotonic() + job.left_for_seconds
        self._has_news.set()

    async def _hand_back(self, task: asyncio.Task[None], job: DocumentJob) -> None:
        task.cancel()
        await asyncio.wait([task])
        with contextlib.suppress(StoreUnavailable, LeaseLost):
            await job.lease.release()
