"""Carries one request between its text job and the engine, for a thread or for an event loop."""

import asyncio
import contextlib
import queue
import time
from collections.abc import AsyncGenerator, Callable, Iterator, Sequence

from dragoman.engine.thread import EngineThread
from dragoman.engine.work import Request, Sentence
from dragoman.items import Item
from dragoman.options import Options
from dragoman.results import Translation
from dragoman.search.driver import start_search
from dragoman.text.job import Job
from dragoman.text.model import Answer, Attempt
from dragoman.text.toolkit import Toolkit

_INLINE_CHARACTERS = 2000  # text work beyond this would hold up an event loop
_TRACED_ROWS = 2048  # hypotheses in all of one request's traces


class Run:
    """Text work is done by the caller, so the engine's thread only ever steps.

    Iterate over `progress` or `progress_async` to the end, then take `results`. Closing either
    early cancels the work.
    """

    def __init__(
        self, engine: EngineThread, toolkit: Toolkit, items: Sequence[Item], options: Options
    ) -> None:
        self.job = Job(toolkit, items, options)
        self._engine = engine
        self._end_token = toolkit.model.end_token
        self._large = sum(item.characters + 20 for item in items) > _INLINE_CHARACTERS
        self._large |= "trace" in options.include
        self._inbox: queue.SimpleQueue[Sentence | Exception] = queue.SimpleQueue()
        self._request = Request(self._inbox.put)
        self._pending: dict[Sentence, Attempt] = {}
        self.results: list[Translation] = []
        self.queue_seconds = self.inference_seconds = 0.0

    def wait(self) -> list[Translation]:
        for _ in self.progress():
            pass
        return self.results

    def progress(self) -> Iterator[None]:
        """Yields whenever more of the text is translated."""
        try:
            self._start()
            yield
            while self._pending:
                self._accept(wait=True)
                yield
            self._finish()
        finally:
            self._request.cancelled = True

    async def progress_async(self) -> AsyncGenerator[None]:
        loop, arrived, inbox = asyncio.get_running_loop(), asyncio.Event(), self._inbox

        def deliver(outcome: Sentence | Exception) -> None:
            inbox.put(outcome)
            with contextlib.suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(arrived.set)

        self._request.deliver = deliver
        try:
            await self._off_loop(self._start)
            yield
            while self._pending:
                await arrived.wait()
                arrived.clear()
                await self._off_loop(self._accept)
                yield
            await self._off_loop(self._finish)
        finally:
            self._request.cancelled = True

    async def _off_loop(self, work: Callable[[], None]) -> None:
        if self._large:
            await asyncio.to_thread(work)
        else:
            work()

    def _start(self) -> None:
        self._submit(self.job.start())

    def _accept(self, wait: bool = False) -> None:
        while wait or not self._inbox.empty():
            outcome, wait = self._inbox.get(), False
            if isinstance(outcome, Exception):
                raise outcome
            attempt, search = self._pending.pop(outcome), outcome.search
            answer = Answer(attempt, search.results(), outcome.attention, search.recorder)
            self._submit(self.job.accept(answer))

    def _submit(self, attempts: Sequence[Attempt]) -> None:
        sentences = {}
        for attempt in attempts:
            search = start_search(
                attempt.options,
                end_token=self._end_token,
                max_tokens=attempt.max_tokens,
                place=attempt.place,
            )
            search.banned = attempt.banned
            search.force(attempt.forced, attempt.given)
            if "trace" in attempt.options.include:
                search.record(_TRACED_ROWS // self.job.sentences)
            sentences[Sentence(attempt.source, search, [] if attempt.aligned else None)] = attempt
        if sentences:
            self._pending |= sentences
            self._engine.submit(self._request, list(sentences))

    def _finish(self) -> None:
        self.results = self.job.results()
        if (admitted_at := self._request.admitted_at) is not None:
            self.queue_seconds = admitted_at - self._request.created_at
            self.inference_seconds = time.perf_counter() - admitted_at
