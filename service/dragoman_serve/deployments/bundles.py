"""Carries requests from a gateway to a replica in bundles, and their answers back.

A call through Serve costs each end more than a short sentence does, so requests that arrive
together share one. Each is still answered, failed and cancelled by itself.
"""

import asyncio
import contextlib
import contextvars
import itertools
import time
import uuid
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cachetools import TTLCache

from dragoman.errors import DragomanError, EngineStopped
from dragoman_serve.gateway.backend import Deltas, ModelReply, ModelRequest, OnDeltas, ReplicaLost

_GAP_FOR_EACH_REQUEST = 0.001  # seconds, which is about what each costs the replica anyway
_LONGEST_GAP = 0.025
_ENOUGH_REQUESTS = 24  # more company would save little, so a bundle of so many leaves at once
_MOST_CHARACTERS = 20_000  # in a bundle of several, so that none waits for a document's bytes
_EARLY_CANCEL_SECONDS = 60
_MOST_EARLY_CANCELS = 100_000

Answer = Deltas | ModelReply | DragomanError  # anything but deltas is a request's last
Answers = list[tuple[str, Answer]]  # each with its ticket


class Parcel(NamedTuple):
    ticket: str  # unlike the work's id, it is new for each attempt
    work: ModelRequest
    wants_deltas: bool


def _seconds_to_gather(last_sent_at: float, others: int) -> float:
    """How long a message may wait for company while so many other requests are in flight.

    It never waits if there are none, or if no message has left for a while.
    """
    return last_sent_at + min(_LONGEST_GAP, others * _GAP_FOR_EACH_REQUEST) - time.monotonic()


class _Waiting(NamedTuple):
    parcel: Parcel
    reply: asyncio.Future[ModelReply]
    on_deltas: OnDeltas | None


@dataclass(eq=False)
class _Bundle:
    replica: str | None
    waiting: dict[str, _Waiting] = field(default_factory=dict)  # the unanswered, by ticket
    characters: int = 0
    call: asyncio.Task[None] | None = None  # once it has left


class BundleSender:
    """The gateway's end."""

    def __init__(
        self,
        call: Callable[[str | None, list[Parcel]], AsyncGenerator[Answers]],
        cancel: Callable[[list[str]], Awaitable[object]],
    ) -> None:
        """`call` reaches the named replica, or any. `cancel` tells tickets to every replica."""
        self._call, self._cancel = call, cancel
        self._tickets = map(f"{uuid.uuid4().hex[:12]}-{{}}".format, itertools.count())
        self._gathering: dict[str | None, _Bundle] = {}  # by replica
        self._last_sent_at = 0.0
        self._in_flight = 0
        self._withdrawn: list[str] = []
        self._tasks: set[asyncio.Task[None]] = set()

    async def translate(self, work: ModelRequest, on_deltas: OnDeltas | None) -> ModelReply:
        ticket, reply = next(self._tickets), asyncio.get_running_loop().create_future()
        bundle = self._bundle_for(work)
        bundle.waiting[ticket] = _Waiting(Parcel(ticket, work, bool(on_deltas)), reply, on_deltas)
        self._in_flight += 1
        if len(bundle.waiting) == _ENOUGH_REQUESTS:
            self._send(bundle)
        try:
            answered: ModelReply = await reply
            return answered
        finally:
            self._in_flight -= 1
            if bundle.waiting.pop(ticket, None):
                self._withdraw(bundle, ticket)

    def _bundle_for(self, work: ModelRequest) -> _Bundle:
        loop, size = asyncio.get_running_loop(), sum(item.characters for item in work.items)
        size += len(work.glossary.entries or b"") if work.glossary else 0
        bundle = self._gathering.get(work.replica)
        if bundle is None or bundle.characters + size > _MOST_CHARACTERS:
            bundle, wait = _Bundle(work.replica), 0.0
            if size < _MOST_CHARACTERS:
                self._gathering[work.replica] = bundle
                wait = _seconds_to_gather(self._last_sent_at, self._in_flight)
            loop.call_later(max(0, wait), self._send, bundle)
        bundle.characters += size
        return bundle

    def _send(self, bundle: _Bundle) -> None:
        if self._gathering.get(bundle.replica) is bundle:
            del self._gathering[bundle.replica]
        if bundle.waiting and bundle.call is None:
            self._last_sent_at = time.monotonic()
            bundle.call = self._start(self._carry(bundle))

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        # In a caller's context, Serve would cancel the whole call when that one caller hangs up.
        task = asyncio.create_task(work, context=contextvars.Context())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _carry(self, bundle: _Bundle) -> None:
        failure: Exception = ReplicaLost()  # for any that the call leaves unanswered
        try:
            parcels = [each.parcel for each in bundle.waiting.values()]
            async with contextlib.aclosing(self._call(bundle.replica, parcels)) as messages:
                async for answers in messages:
                    for ticket, answer in answers:
                        _hand_over(bundle, ticket, answer)
        except Exception as error:
            failure = error
        finally:
            for each in bundle.waiting.values():
                if not each.reply.done():
                    each.reply.set_exception(failure)
            bundle.waiting.clear()

    def _withdraw(self, bundle: _Bundle, ticket: str) -> None:
        if bundle.call is None:
            return
        if not bundle.waiting:
            bundle.call.cancel()
            return
        if not self._withdrawn:
            self._start(self._tell_withdrawn())
        self._withdrawn.append(ticket)

    async def _tell_withdrawn(self) -> None:
        tickets, self._withdrawn = self._withdrawn, []
        await self._cancel(tickets)


def _hand_over(bundle: _Bundle, ticket: str, answer: Answer) -> None:
    waiting = bundle.waiting.get(ticket)
    if waiting is None or waiting.reply.done():
        return
    if isinstance(answer, list):
        assert waiting.on_deltas is not None
        try:
            waiting.on_deltas(answer)
        except Exception as error:  # its caller ends, and then withdraws it
            waiting.reply.set_exception(error)
        return
    del bundle.waiting[ticket]
    if isinstance(answer, ModelReply):
        waiting.reply.set_result(answer)
    else:
        waiting.reply.set_exception(ReplicaLost() if isinstance(answer, EngineStopped) else answer)


class BundleReceiver:
    """The replica's end."""

    def __init__(
        self, run: Callable[[ModelRequest, OnDeltas | None], Awaitable[ModelReply | DragomanError]]
    ) -> None:
        self._run = run
        self._running: dict[str, asyncio.Task[None]] = {}  # by ticket
        # A cancellation travels by itself, so it can overtake its request.
        self._cancelled: TTLCache[str, None] = TTLCache(_MOST_EARLY_CANCELS, _EARLY_CANCEL_SECONDS)

    @property
    def in_flight(self) -> int:
        return len(self._running)

    def cancel(self, tickets: list[str]) -> None:
        for ticket in tickets:
            if ticket in self._running:
                self._running[ticket].cancel()
            else:
                self._cancelled[ticket] = None

    async def answer(self, parcels: list[Parcel]) -> AsyncGenerator[Answers]:
        """Yields answers as they come. Closing it cancels the requests that are left."""
        ready: Answers = []
        unfinished: dict[asyncio.Task[None], str] = {}
        loop, is_due = asyncio.get_running_loop(), asyncio.Event()
        last_sent_at, timer = time.monotonic(), None

        def add(ticket: str, answer: Answer) -> None:
            nonlocal timer
            if not ready:
                wait = _seconds_to_gather(last_sent_at, self.in_flight - 1)
                timer = loop.call_later(max(0, wait), is_due.set)
            ready.append((ticket, answer))

        async def run(ticket: str, work: ModelRequest, wants_deltas: bool) -> None:
            on_deltas = (lambda deltas: add(ticket, deltas)) if wants_deltas else None
            add(ticket, await self._run(work, on_deltas))

        def end(task: asyncio.Task[None]) -> None:
            del self._running[unfinished.pop(task)]
            if not unfinished:
                is_due.set()

        for parcel in parcels:
            if parcel.ticket not in self._cancelled:
                task = self._running[parcel.ticket] = asyncio.create_task(run(*parcel))
                unfinished[task] = parcel.ticket
                task.add_done_callback(end)
        try:
            while unfinished or ready:
                await is_due.wait()
                is_due.clear()
                if timer:
                    timer.cancel()
                if ready:
                    answers, ready, last_sent_at = ready, [], time.monotonic()
                    yield answers
        finally:
            for task in unfinished:
                task.cancel()
