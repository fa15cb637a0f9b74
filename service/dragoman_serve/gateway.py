"""Checks a request against the limits, routes its texts, and admits it. It knows no HTTP."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from dragoman.errors import ErrorCode, InvalidField, TooLarge
from dragoman.languages import Item
from dragoman.options import Options
from dragoman.routing import Router
from dragoman_serve.backend import Backend, Outcome
from dragoman_serve.errors import ServiceError
from dragoman_serve.metrics import Metrics
from dragoman_serve.schemas import TranslateRequest
from dragoman_serve.settings import Limits


@dataclass(frozen=True)
class Plan:
    """A valid request, with its seed fixed."""

    items: list[Item]
    options: Options


class Gateway:
    def __init__(self, backends: Sequence[Backend], limits: Limits) -> None:
        self.backends = {backend.info.name: backend for backend in backends}
        self.limits = limits
        self.metrics = Metrics()
        self._router = Router({name: each.info.pairs for name, each in self.backends.items()})
        self._requests: Counter[str] = Counter()  # in flight, by model
        self._characters: Counter[str] = Counter()

    async def plan(self, request: TranslateRequest) -> Plan:
        texts, options, limits = request.texts, request.options(), self.limits
        for count, limit, unit in (
            (len(texts), limits.max_texts, "texts"),
            (sum(map(len, texts)), limits.max_characters, "characters"),
        ):
            if count > limit:
                raise TooLarge(
                    f"a request may hold {limit} {unit}; got {count}. Send several requests", "text"
                )
        if options.n_best > limits.max_n_best:
            raise InvalidField(
                f"n_best must be at most {limits.max_n_best}; got {options.n_best}", "n_best"
            )
        items = self._router.route(texts, request.source, request.target, request.model)
        return Plan(items, options.seeded())

    async def translate(self, plan: Plan) -> Outcome:
        if not plan.items:
            return Outcome([], 0, 0)
        model = plan.items[0].route.model
        try:
            with self._admitted(model, plan.items):
                async with asyncio.timeout(self.limits.deadline_seconds):
                    outcome = await self.backends[model].translate(plan.items, plan.options)
        except TimeoutError:
            raise ServiceError(
                f"the request passed the deadline of {self.limits.deadline_seconds:g} s;"
                " send less text at a time, or use a narrower beam",
                ErrorCode.DEADLINE_EXCEEDED,
            ) from None
        self.metrics.queue_seconds.labels(model).observe(outcome.queue_seconds)
        self.metrics.count(outcome.translations)
        return outcome

    @contextmanager
    def _admitted(self, model: str, items: Sequence[Item]) -> Iterator[None]:
        characters = sum(len(item.text) for item in items)
        waiting = self._requests[model]
        if waiting and (
            waiting >= self.limits.max_queued_requests
            or self._characters[model] + characters > self.limits.max_queued_characters
        ):
            raise ServiceError(
                f"the queue of {model} is full, with {waiting} requests and"
                f" {self._characters[model]} characters; try again shortly",
                ErrorCode.OVERLOADED,
                retry_after=1,
            )
        self._requests[model] += 1
        self._characters[model] += characters
        try:
            with self.metrics.in_flight.labels(model).track_inprogress():
                yield
        finally:
            self._requests[model] -= 1
            self._characters[model] -= characters
