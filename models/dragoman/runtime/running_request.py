"""Carries one request between the text pipeline and the engines, for a thread or an event loop."""

import asyncio
import contextlib
import queue
import threading
import time
from collections.abc import AsyncGenerator, Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from dragoman.catalog.routes import Direction, RoutedText
from dragoman.engine.work import Request, Sentence
from dragoman.errors import StillLoading
from dragoman.options import Options
from dragoman.results import Translation
from dragoman.runtime.pipeline import Pipeline
from dragoman.runtime.pool import Loan, ModelPool
from dragoman.translators.neural.searches import SearchResult, SearchTask
from dragoman.translators.neural.translator import NeuralTranslator

_INLINE_CHARACTERS = 2000  # text work beyond this would hold up an event loop
_TRACED_ROWS = 2048  # hypotheses in all of one request's traces
T = TypeVar("T")
_Event = Loan | Sentence | Exception


@dataclass(eq=False)
class _DirectionWork:
    """The request's sentences in one direction. They keep its models until the last is done."""

    loan: Loan
    requests: dict[str, Request] = field(default_factory=dict)  # by model
    searches: int = 0  # that are running


class RunningRequest:
    """Text work is done by the caller, so the engines' thread only ever steps.

    Iterate over `progress` or `progress_async` to the end, then take `results`. Closing either
    early cancels the work.
    """

    def __init__(
        self, pool: ModelPool, items: Sequence[RoutedText], options: Options, owner: Hashable = None
    ) -> None:
        self._owner = owner
        self.pipeline = Pipeline(items, options)
        self._pool, self._items, self._options = pool, items, options
        self._large = sum(item.characters + 20 for item in items) > _INLINE_CHARACTERS
        # A language's dictionary takes seconds to load when its terms are first inflected.
        self._large |= "trace" in options.include or options.inflects_terms
        self._inbox: queue.SimpleQueue[_Event] = queue.SimpleQueue()
        self._deliver: Callable[[_Event], object] = self._inbox.put
        self._work: dict[Direction, _DirectionWork] = {}
        self._awaited: set[Direction] = set()  # whose models have not come yet
        self._pending: dict[Sentence, tuple[SearchTask, _DirectionWork]] = {}
        # It can be cancelled on an event loop while its text work runs on another thread.
        self._lock, self._ended = threading.Lock(), False
        self._created_at = time.perf_counter()
        self.results: list[Translation] = []
        self.queue_seconds = self.inference_seconds = 0.0

    @property
    def has_its_models(self) -> bool:
        """And so every text has been accepted."""
        return not self._awaited

    @property
    def share_left(self) -> float:
        """Of its sentences, as far as they are known."""
        pipeline = self.pipeline
        return (
            1 - pipeline.sentences_done / pipeline.sentences
            if pipeline.sentences and not self._awaited
            else 1
        )

    def wait(self) -> list[Translation]:
        for _ in self.progress():
            pass
        return self.results

    def wait_with_progress(self, progress: Callable[[float], object]) -> list[Translation]:
        """`progress` is told, now and then, what share of the sentences is done."""
        for _ in self.progress():
            progress(self.pipeline.sentences_done / max(1, self.pipeline.sentences))
        return self.results

    def progress(self) -> Iterator[None]:
        """Yields whenever more of the text is translated."""
        try:
            self._start()
            yield
            while self._pending or self._awaited:
                self._accept(wait=True)
                yield
            self._finish()
        finally:
            self._end()

    async def progress_async(self, load_wait_seconds: float | None = None) -> AsyncGenerator[None]:
        """Raises `StillLoading` after waiting that long for a model with nothing else to do."""
        loop, arrived, inbox = asyncio.get_running_loop(), asyncio.Event(), self._inbox

        def deliver(event: _Event) -> None:
            inbox.put(event)
            with contextlib.suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(arrived.set)

        self._deliver = deliver
        try:
            await self._off_loop(self._start)
            yield
            while self._pending or self._awaited:
                try:
                    async with asyncio.timeout(None if self._pending else load_wait_seconds):
                        await arrived.wait()
                except TimeoutError:
                    if not await self._off_loop(
                        lambda: any(map(self._fall_back, list(self._awaited)))
                    ):
                        raise self._still_loading() from None
                arrived.clear()
                await self._off_loop(self._accept)
                yield
            await self._off_loop(self._finish)
        finally:
            self._end()

    async def _off_loop(self, work: Callable[[], T]) -> T:
        return await asyncio.to_thread(work) if self._large else work()

    def _start(self) -> None:
        directions = self.pipeline.parse()
        with self._lock:
            for direction in () if self._ended else directions:
                self._awaited.add(direction)
                self._work[direction] = _DirectionWork(self._pool.borrow(direction, self._deliver))
        self._accept()

    def _accept(self, wait: bool = False) -> None:
        while (wait or not self._inbox.empty()) and not self._ended:
            event, wait = self._inbox.get(), False
            if isinstance(event, Exception):
                raise event
            if isinstance(event, Sentence):
                work = self._go_on(event) if event in self._pending else None
            elif (work := self._work.get(event.direction)) and work.loan is event:
                if event.error and self._fall_back(event.direction):
                    continue
                self._begin(event)
            else:  # it was asked for before a fall back
                continue
            if work and not work.searches:
                self._pool.give_back(work.loan)

    def _fall_back(self, direction: Direction) -> bool:
        """Starts again with the fallback of each text in this direction, if they all have one."""
        affected = [item for item in self._items if item.direction() == direction]
        if not affected or not all(item.fallback for item in affected):
            return False
        self._items = [
            item._replace(route=item.fallback, fallback=None, stretches=(), unsure=True)
            if item.fallback and item.direction() == direction
            else item
            for item in self._items
        ]
        self._let_go()
        self.pipeline = Pipeline(self._items, self._options)
        self._work, self._pending, self._awaited = {}, {}, set()
        self._start()
        return True

    def _begin(self, loan: Loan) -> None:
        work = self._work[loan.direction]
        if loan.error is not None:
            self.pipeline.give_up(loan.direction, loan.error)
        elif loan.route is not None:
            loan.models[loan.route.model].check_lengths(self._options)
            translators = {
                name: NeuralTranslator(model.profile) for name, model in loan.models.items()
            }
            self._submit(work, self.pipeline.prepare(loan.direction, loan.route, translators))
        self._awaited.remove(loan.direction)

    def _go_on(self, sentence: Sentence) -> _DirectionWork:
        (task, work), search = self._pending.pop(sentence), sentence.search
        work.searches -= 1
        result = SearchResult(task, search.results(), sentence.attention, search.recorder)
        if following := self.pipeline.accept(task, result):
            self._submit(work, [following])
        else:
            work.loan.models[task.model].sentences_done += 1
        return work

    def _submit(self, work: _DirectionWork, tasks: Sequence[SearchTask]) -> None:
        """The tasks are all for one model."""
        if not tasks:
            return
        name = tasks[0].model
        model = work.loan.models[name]
        sentences = {
            self._sentence_of(task, model.profile.spec.end_token): (task, work) for task in tasks
        }
        self._pending |= sentences
        work.searches += len(sentences)
        with self._lock:
            if not self._ended:
                is_batch = self._options.priority == "batch"
                request = work.requests.setdefault(
                    name, Request(self._deliver, self._owner, is_batch)
                )
                engine = model.batch_engine if is_batch else model.engine
                self._pool.thread.submit(engine, request, list(sentences))

    def _sentence_of(self, task: SearchTask, end_token: int) -> Sentence:
        search = task.start(end_token)
        if "trace" in task.options.include:
            search.record(_TRACED_ROWS // self.pipeline.sentences)
        return Sentence(task.source, search, [] if task.aligned else None)

    def _still_loading(self) -> StillLoading:
        route = self._pool.router.best(next(iter(self._awaited)), self._pool.failed)
        states = {name: self._pool.models[name].state for name in route.models}
        busy = [
            f"{name} is {state}"
            for name, state in states.items()
            if state in ("downloading", "loading")
        ]
        cause = ", and ".join(busy) or "the pool has no room until another request ends"
        return StillLoading(
            f"{route.source} to {route.target} is not ready yet: {cause}. Try again shortly"
        )

    def _finish(self) -> None:
        self.results = self.pipeline.results()
        requests = [request for work in self._work.values() for request in work.requests.values()]
        if admitted_at := min(
            (each.admitted_at for each in requests if each.admitted_at), default=0
        ):
            self.queue_seconds = admitted_at - self._created_at
            self.inference_seconds = time.perf_counter() - admitted_at

    def _end(self) -> None:
        with self._lock:
            self._ended = True
        self._let_go()

    def _let_go(self) -> None:
        for work in self._work.values():
            for request in work.requests.values():
                request.cancelled = True
            self._pool.give_back(work.loan)
