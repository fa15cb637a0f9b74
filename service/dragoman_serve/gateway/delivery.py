"""Gets admitted work to a replica, and sends it again if that replica is lost."""

import asyncio
import logging
from collections import Counter, defaultdict
from dataclasses import replace

from dragoman.errors import ErrorCode
from dragoman_serve.gateway.backend import (
    Deltas,
    GlossaryNotHeld,
    ModelBackend,
    ModelReply,
    ModelRequest,
    OnDeltas,
    ReplicaLost,
)
from dragoman_serve.gateway.errors import KillsReplicas, unavailable
from dragoman_serve.gateway.replicas import Placement
from dragoman_serve.gateway.stored_terms import StoredTerms
from dragoman_serve.metrics.gateway import GatewayMetrics

logger = logging.getLogger("dragoman.gateway")

# Between attempts. A replica with a dead engine refuses at once until its health check has failed;
# the list ends so that a request which kills replicas cannot go on doing so.
_PAUSES = (0.05, 0.5, 2, 4, 4)


class Delivery:
    def __init__(
        self, backend: ModelBackend, placement: Placement | None, metrics: GatewayMetrics
    ) -> None:
        """There is no `placement` if there can be only one replica."""
        self._backend, self._placement, self._metrics = backend, placement, metrics

    async def deliver(
        self,
        work: ModelRequest,
        terms: StoredTerms | None,
        on_deltas: OnDeltas | None,
    ) -> ModelReply:
        stream, model = (
            _ResumableStream(on_deltas) if on_deltas else None,
            work.items[0].route.model,
        )
        for pause in (*_PAUSES, None):
            try:
                reply = await self._send_with_terms(work, terms, stream.start() if stream else None)
            except ReplicaLost:
                if pause is None:
                    break
                fields = {"request_id": work.request_id, "model": model}
                logger.warning("a replica was lost; sending the request again", extra=fields)
                self._metrics.retries.labels(model).inc()
                await asyncio.sleep(pause)
            else:
                if work.items[0].translation is None:  # scores of others' work say nothing of ours
                    self._metrics.count(reply.translations, reply.queue_seconds)
                return reply
        problem = f"{model} lost its replica on every attempt; try again shortly"
        raise KillsReplicas(problem, ErrorCode.MODEL_UNAVAILABLE, retry_after=2)

    async def _send_with_terms(
        self,
        work: ModelRequest,
        terms: StoredTerms | None,
        on_deltas: OnDeltas | None,
    ) -> ModelReply:
        try:
            return await self._send(work, on_deltas)
        except GlossaryNotHeld:
            assert terms is not None
            return await self._send(replace(work, glossary=await terms.load()), on_deltas)

    async def _send(self, work: ModelRequest, on_deltas: OnDeltas | None) -> ModelReply:
        if self._placement and (replica := self._placement.choose(work.items[0].route)):
            sending = self._backend.translate(replace(work, replica=replica), on_deltas)
            return await self._placement.run_on(replica, sending)
        return await self._backend.translate(work, on_deltas)


class _ResumableStream:
    """Passes on only the text that earlier attempts at the same work have not."""

    def __init__(self, on_deltas: OnDeltas) -> None:
        self._on_deltas = on_deltas
        self._sent: defaultdict[int, str] = defaultdict(str)

    def start(self) -> OnDeltas:
        received: Counter[int] = Counter()

        def accept(deltas: Deltas) -> None:
            fresh = []
            for place, text in deltas:
                known = self._sent[place][received[place] : received[place] + len(text)]
                if not text.startswith(known):  # as may happen outside the int8 path
                    raise unavailable("a replica was lost, and its successor translates otherwise")
                received[place] += len(text)
                if new := text[len(known) :]:
                    self._sent[place] += new
                    fresh.append((place, new))
            self._on_deltas(fresh)

        return accept
