"""A model's replica."""

import asyncio
import contextlib
import gc
import logging
import socket
import sys
from collections.abc import AsyncGenerator
from typing import Any

import ray
from ray import serve

from dragoman.errors import DragomanError
from dragoman.memory import return_freed_memory
from dragoman.options import Greedy
from dragoman.results import ModelInfo
from dragoman_serve.backend import Deltas, Outcome, Work
from dragoman_serve.errors import ServiceError
from dragoman_serve.logs import configure_logs
from dragoman_serve.ray_setup import confine_replica_port
from dragoman_serve.replicas import REPORT_SECONDS, Report
from dragoman_serve.settings import Settings

logger = logging.getLogger("dragoman.model")

GATEWAY = "gateway"  # the deployment's name
_SWITCH_SECONDS = 0.0005  # how long the engine may wait for the GIL; Python's 5 ms is many steps


class ModelReplica:
    """Errors are returned as values, since Ray would log a raised one with the caller's text."""

    async def __init__(self, name: str, location: str, settings: Settings) -> None:  # type: ignore[misc]
        # Imported here so that only this process loads torch.
        from dragoman.loaders.families import open_checkpoint
        from dragoman.translator import Translator
        from dragoman_serve.metrics.replica import ReplicaMetrics

        confine_replica_port()
        configure_logs(settings.log_level)
        sys.setswitchinterval(_SWITCH_SECONDS)
        self._settings = settings
        try:
            checkpoint = open_checkpoint(location, settings.pairs.get(name, ()))
            self._translator = Translator(name, checkpoint, settings.runtime)
        except DragomanError as error:  # Serve's own report leaves the cause out
            logger.error(error.message, extra={"model": name})
            raise
        self._metrics = ReplicaMetrics(self._translator)
        self._translator.thread.on_step = self._metrics.count_step
        self._warm_up()
        gc.freeze()  # a full collection would otherwise walk all of torch, in the middle of a step
        self._reporting = asyncio.create_task(self._report_for_ever())
        logger.info("a replica is ready", extra={"model": name})

    def _warm_up(self) -> None:
        """Loads the word lists, and runs a full batch to give admission a figure of capacity."""
        for pair in self._translator.info.pairs[:8]:  # a multilingual model's others can wait
            self._translator.toolkit.speller(pair.target)
        return_freed_memory()
        pair, rows = self._translator.info.pairs[0], self._translator.engine.scheduler.budget.rows
        self._translator.translate(
            ["Yes."] * rows,
            **vars(pair),
            strategy=Greedy(),
            format="raw",
            min_tokens=5,
            max_tokens=5,
        )

    async def _report_for_ever(self) -> None:
        context = serve.get_replica_context()
        node = f"{socket.gethostname()}/{ray.get_runtime_context().get_node_id()[:6]}"
        gateway: Any = None
        while True:
            with contextlib.suppress(Exception):  # the gateway is starting, or starting again
                gateway = gateway or serve.get_deployment_handle(GATEWAY, context.app_name)
                report = Report(
                    model=self._translator.info.name,
                    replica=context.replica_id.unique_id,
                    node=node,
                    rows_per_second=self._metrics.rows_per_second,
                    metrics=list(self._metrics.collect()),
                )
                await gateway.hear.remote(report)
            await asyncio.sleep(REPORT_SECONDS)

    async def check_health(self) -> None:
        self._translator.thread.check(self._settings.stuck_seconds)

    async def describe(self) -> ModelInfo:
        await self.check_health()
        return self._translator.info

    async def translate(self, work: Work) -> Outcome | DragomanError:
        [outcome] = [each async for each in self._run(work, deltas=False)]
        assert not isinstance(outcome, list)
        return outcome

    async def stream(self, work: Work) -> AsyncGenerator[Deltas | Outcome | DragomanError]:
        async with contextlib.aclosing(self._run(work, deltas=True)) as updates:
            async for update in updates:
                yield update

    async def _run(
        self, work: Work, deltas: bool
    ) -> AsyncGenerator[Deltas | Outcome | DragomanError]:
        try:
            run, counted = self._translator.prepare(work.items, work.options), None
            async with contextlib.aclosing(run.progress_async()) as progress:
                async for _ in progress:
                    if deltas and ((gained := run.job.deltas()) or counted is None):
                        yield gained
                    self._metrics.sentences += run.job.sentences_done - (counted or 0)
                    counted = run.job.sentences_done
            yield Outcome(run.results, run.queue_seconds, run.inference_seconds)
        except DragomanError as error:
            yield error
        except Exception:
            logger.exception("a request failed", extra={"request_id": work.request_id})
            yield ServiceError(f"the model failed; the log has request {work.request_id}")
