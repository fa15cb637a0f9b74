"""Carries one request between the text pipeline and its models, for a thread or an event loop."""

import asyncio
import contextlib
import queue
import threading
import time
from collections.abc import AsyncGenerator, Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from dragoman.catalog.routes import Direction, Route, RoutedText
from dragoman.engine.work import Request, Sentence
from dragoman.errors import StillLoading
from dragoman.options import Options
from dragoman.results import Translation
from dragoman.runtime.fallback import Lent, NextRoute
from dragoman.runtime.memory import collector_paused
from dragoman.runtime.pipeline import Pipeline
from dragoman.runtime.pool import Loan, ModelPool
from dragoman.runtime.servers import ServerModel
from dragoman.translators.abilities import Ability, Wants, wants_of
from dragoman.translators.chat.calls import Answered, Call, Caller
from dragoman.translators.chat.families import families
from dragoman.translators.chat.judge import Judge
from dragoman.translators.chat.translator import ChatTranslator
from dragoman.translators.interface import SentenceTranslator
from dragoman.translators.neural.searches import SearchResult, SearchTask
from dragoman.translators.neural.translator import NeuralTranslator

_INLINE_CHARACTERS = 2000  # text work beyond this would hold up an event loop
_TRACED_ROWS = 2048  # hypotheses in all of one request's traces
T = TypeVar("T")
_Event = Loan | Sentence | Answered | Exception
_Task = SearchTask | Call | NextRoute


@dataclass(eq=False)
class _DirectionWork:
    """The request's sentences on one route. They keep its models until the last is done."""

    loan: Loan
    requests: dict[str, Request] = field(default_factory=dict)  # by model
    tasks: int = 0  # that are running
    lent: Lent | None = None  # once the loan has come
    waiting: list[NextRoute] = field(default_factory=list)  # for it, if it is a fallback's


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
        # So do the detectors that check a language model's answers.
        self._large |= bool(pool.servers)
        self._inbox: queue.SimpleQueue[_Event] = queue.SimpleQueue()
        self._deliver: Callable[[_Event], object] = self._inbox.put
        self._work: dict[Direction, _DirectionWork] = {}
        self._awaited: set[Direction] = set()  # whose models have not come yet
        self._fallbacks: dict[tuple[Route, ...], _DirectionWork] = {}  # by the routes that are left
        self._pending: dict[Sentence | Call, tuple[SearchTask | Call, _DirectionWork]] = {}
        self._callers: dict[str, Caller] = {}  # by the model whose server they call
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

    @property
    def _is_running(self) -> bool:
        return bool(self._pending or self._awaited or self._awaited_fallbacks)

    @property
    def _awaited_fallbacks(self) -> list[Loan]:
        return [work.loan for work in self._fallbacks.values() if work.waiting]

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
            with collector_paused():  # a server sets its collector up instead
                self._start()
            yield
            while self._is_running:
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
            while self._is_running:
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
        directions, wants = self.pipeline.parse(), wants_of(self._options)
        with self._lock:
            for direction in () if self._ended else directions:
                self._awaited.add(direction)
                routes = self._pool.router.able_routes(direction, wants)
                loan = self._pool.borrow(direction, self._deliver, routes)
                self._work[direction] = _DirectionWork(loan)
        self._accept()

    def _accept(self, wait: bool = False) -> None:
        while (wait or not self._inbox.empty()) and not self._ended:
            event, wait = self._inbox.get(), False
            if isinstance(event, Exception):
                raise event
            if isinstance(event, Sentence):
                work = self._go_on(event) if event in self._pending else None
            elif isinstance(event, Answered):
                work = self._go_on_after_call(event) if event.call in self._pending else None
            elif (work := self._fallbacks.get(tuple(event.routes))) and work.loan is event:
                self._begin_fallback(work)
            elif (work := self._work.get(event.direction)) and work.loan is event:
                if event.error and self._fall_back(event.direction):
                    continue
                self._begin(event)
            else:  # it was asked for before a fall back
                continue
            if work and not work.tasks:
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
        self._fallbacks, self._callers = {}, {}
        self._start()
        return True

    def _begin(self, loan: Loan) -> None:
        work = self._work[loan.direction]
        if loan.error is not None:
            self.pipeline.give_up(loan.direction, loan.error)
        elif loan.route is not None:
            down = self._passed_over(loan, loan.route) if self._pool.servers else []
            lent, problem = self._lent(loan, loan.route), down[0].problem if down else None
            tasks = self.pipeline.prepare(loan.direction, *lent, problem)
            for server in down:
                server.counts.fallbacks["unavailable"] += len(tasks)
            self._submit(work, tasks)
        self._awaited.remove(loan.direction)

    def _lent(self, loan: Loan, route: Route) -> Lent:
        if route.model in loan.models:
            loan.models[route.model].check_lengths(self._options)
        translators: dict[str, SentenceTranslator[Any]] = {
            name: NeuralTranslator(model.profile) for name, model in loan.models.items()
        }
        judge = Judge(translators[loan.judge.model], loan.judge) if loan.judge else None
        for name in route.models:
            if server := self._pool.servers.get(name):
                family = families()[str(server.server.prompt)]
                translators[name] = ChatTranslator(family, server.counts, judge)
        return Lent(route, translators)

    def _passed_over(self, loan: Loan, route: Route) -> list[ServerModel]:
        """The servers that are down, and that would otherwise have served."""
        better = loan.routes[: loan.routes.index(route)]
        names = dict.fromkeys(name for each in better for name in each.models)
        servers = self._pool.servers
        # One that has not yet said what its model is would rank first, for what such models can do.
        if loan.direction.model is None and wants_of(self._options).needed <= {Ability.SCORES}:
            names |= dict.fromkeys(name for name, each in servers.items() if not each.entry.pairs)
        return [servers[name] for name in names if name in servers and not servers[name].is_up]

    def _seek_fallback(self, task: NextRoute) -> None:
        """Paragraphs that have the same routes left share one loan, while any of them runs."""
        wants = wants_of(self._options)
        wants = Wants(task.needed, wants.wished | wants.needed - task.needed)
        able = self._pool.router.able_routes(task.direction, wants)
        routes = tuple(route for route in able if task.passed_over.isdisjoint(route.models))
        work = self._fallbacks.get(routes)
        if not routes:
            if retry := self.pipeline.accept(task, None):  # of a text that is too long
                self._seek_fallback(retry)
        elif work and work.lent and work.tasks:
            self._hand_on(work, task, work.lent)
        elif work and work.waiting:
            work.waiting.append(task)
        else:
            with self._lock:
                if not self._ended:
                    loan = self._pool.borrow(task.direction, self._deliver, routes)
                    requests = work.requests if work else {}
                    self._fallbacks[routes] = _DirectionWork(loan, requests, waiting=[task])

    def _begin_fallback(self, work: _DirectionWork) -> None:
        loan, waiting, work.waiting = work.loan, work.waiting, []
        work.lent = self._lent(loan, loan.route) if loan.route else None
        for task in waiting:
            self._hand_on(work, task, work.lent or loan.error)

    def _hand_on(self, work: _DirectionWork, task: _Task, answer: object) -> bool:
        """Gives the pipeline a task's answer, and returns whether that ended its sentence."""
        if following := self.pipeline.accept(task, answer):
            self._submit(work, [following], is_urgent=True)
        return not following

    def _go_on(self, sentence: Sentence) -> _DirectionWork:
        (task, work), search = self._pending.pop(sentence), sentence.search
        assert isinstance(task, SearchTask)
        work.tasks -= 1
        result = SearchResult(task, search.results(), sentence.attention, search.recorder)
        if self._hand_on(work, task, result):
            work.loan.models[task.model].sentences_done += 1
        return work

    def _go_on_after_call(self, answered: Answered) -> _DirectionWork:
        _, work = self._pending.pop(answered.call)
        work.tasks -= 1
        self._hand_on(work, answered.call, answered.outcome)
        return work

    def _submit(
        self, work: _DirectionWork, tasks: Sequence[_Task], is_urgent: bool = False
    ) -> None:
        """Searches are all for one model, and so are calls."""
        if searches := [task for task in tasks if isinstance(task, SearchTask)]:
            self._submit_searches(work, searches)
        if len(searches) == len(tasks):
            return
        if calls := [task for task in tasks if isinstance(task, Call)]:
            self._submit_calls(work, calls, is_urgent)
        for task in tasks:
            if isinstance(task, NextRoute):
                self._seek_fallback(task)

    def _submit_calls(self, work: _DirectionWork, calls: Sequence[Call], is_urgent: bool) -> None:
        self._pending |= {call: (call, work) for call in calls}
        work.tasks += len(calls)
        with self._lock:
            if not self._ended:
                name, is_batch = calls[0].model, self._options.priority == "batch"
                caller = self._callers.setdefault(
                    name, Caller(self._deliver, self._owner, is_batch)
                )
                self._pool.servers[name].client.submit(caller, calls, is_urgent=is_urgent)

    def _submit_searches(self, work: _DirectionWork, tasks: Sequence[SearchTask]) -> None:
        name = tasks[0].model
        model = work.loan.models[name]
        sentences = {
            self._sentence_of(task, model.profile.spec.end_token): (task, work) for task in tasks
        }
        self._pending.update(sentences.items())
        work.tasks += len(sentences)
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
        [loan, *_] = [self._work[each].loan for each in self._awaited] + self._awaited_fallbacks
        usable = (each for each in loan.routes if self._pool.failed.isdisjoint(each.models))
        route, pooled = next(usable, loan.routes[0]), self._pool.models
        states = {name: pooled[name].state for name in route.models if name in pooled}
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
        times = [each.admitted_at for work in self._all_work() for each in work.requests.values()]
        times += [caller.admitted_at for caller in self._callers.values()]
        if admitted_at := min(filter(None, times), default=0):
            self.queue_seconds = admitted_at - self._created_at
            self.inference_seconds = time.perf_counter() - admitted_at

    def _end(self) -> None:
        with self._lock:
            self._ended = True
        self._let_go()

    def _all_work(self) -> list[_DirectionWork]:
        return [*self._work.values(), *self._fallbacks.values()]

    def _let_go(self) -> None:
        for name, caller in self._callers.items():
            self._pool.servers[name].client.cancel(caller)
        for work in self._all_work():
            for request in work.requests.values():
                request.cancelled = True
            self._pool.give_back(work.loan)
