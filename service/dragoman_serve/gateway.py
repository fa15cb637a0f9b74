"""Checks a request, routes its texts, admits it, and sees it through faults. It knows no HTTP."""

import asyncio
import contextlib
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from dragoman.errors import ErrorCode, InvalidField, TooLarge
from dragoman.items import Item
from dragoman.options import Options, Tags
from dragoman.results import ModelInfo
from dragoman.routing import Router, is_auto, to_score
from dragoman_serve.admission import Allowances, Queue
from dragoman_serve.backend import Backend, Deltas, Outcome, ReplicaLost, Work
from dragoman_serve.errors import ServiceError
from dragoman_serve.metrics.service import Metrics
from dragoman_serve.replicas import Replicas
from dragoman_serve.schemas import ScoreRequest, TextFields, TranslateRequest
from dragoman_serve.settings import Limits

logger = logging.getLogger("dragoman.gateway")

# Between attempts. A replica with a dead engine refuses at once until its health check has failed;
# the list ends so that a request which kills replicas cannot go on doing so.
_PAUSES = (0.05, 0.5, 2, 4, 4)
_PATIENCE_SECONDS = 60  # for a lost replica's successor, before new requests are turned away


@dataclass(frozen=True)
class Plan:
    """A valid request, with its seed fixed."""

    items: list[Item]
    options: Options
    request_id: str
    key: int | None  # which of the API keys sent it

    @property
    def characters(self) -> int:
        return sum(item.characters for item in self.items)


class Gateway:
    def __init__(self, backends: Mapping[str, Backend], limits: Limits) -> None:
        self.limits = limits
        self.replicas = {name: Replicas() for name in backends}
        self._backends = backends
        self._queues = {name: Queue(name, self.replicas[name], limits) for name in backends}
        self.allowances = Allowances(limits.characters_per_minute)
        self.metrics = Metrics(self.replicas, self._queues)
        self._infos: dict[str, ModelInfo] = {}
        self._router: Router | None = None

    async def check_ready(self) -> None:
        """Asks every model, and raises unless each can translate now."""
        infos = await asyncio.gather(*(backend.describe() for backend in self._backends.values()))
        answers = dict(zip(self._backends, infos, strict=True))
        self._infos |= {name: info for name, info in answers.items() if info}
        if self._router is None and len(self._infos) == len(answers):
            self._router = Router({name: self._infos[name].pairs for name in answers})
        if waiting := [name for name, info in answers.items() if info is None]:
            raise _unavailable(f"still loading: {', '.join(waiting)}")

    async def models(self) -> list[ModelInfo]:
        if self._router is None:
            await self.check_ready()
        return [self._infos[name] for name in self._backends]

    async def plan(
        self, request: TranslateRequest, request_id: str, key: int | None, tags: Tags
    ) -> Plan:
        limits, characters = self.limits, sum(map(len, request.texts))
        self.check_size(request.texts, characters + len(request.target_prefix or ""))
        _check("glossary", len(request.glossary or {}), limits.max_glossary_entries, "terms")
        options = replace(request.options(limits), tags=tags)
        if set(options.include) - {"sentences"}:
            unit = "characters when it includes tokens, alignment or trace"
            _check("include", characters, limits.max_detail_characters, unit)
        if options.n_best > limits.max_n_best:
            raise InvalidField(
                f"n_best must be at most {limits.max_n_best}; got {options.n_best}", "n_best"
            )
        return Plan(await self._route(request, options), options.seeded(), request_id, key)

    async def plan_scoring(self, request: ScoreRequest, request_id: str, key: int | None) -> Plan:
        self.check_size(request.texts, len("".join([*request.texts, *request.translation])))
        alpha = 1 if request.length_penalty is None else request.length_penalty
        options = Options.for_scoring(alpha, request.length_penalty_style or "average")
        items = to_score(await self._route(request, options), request.translation)
        return Plan(items, options, request_id, key)

    def check_size(self, texts: Sequence[str], characters: int) -> None:
        _check("text", len(texts), self.limits.max_texts, "texts")
        _check("text", characters, self.limits.max_characters, "characters")

    async def _route(self, request: TextFields, options: Options) -> list[Item]:
        await self.models()
        assert self._router is not None
        arguments = (request.texts, options, request.source, request.target, request.model)
        if is_auto(request.source):  # detection is too slow for the event loop
            return await asyncio.to_thread(self._router.route, *arguments)
        return self._router.route(*arguments)

    async def translate(
        self, plan: Plan, on_deltas: Callable[[Deltas], None] | None = None
    ) -> Outcome:
        by_model: defaultdict[str, list[Item]] = defaultdict(list)
        for item in plan.items:
            by_model[item.route.model].append(item)
        with contextlib.ExitStack() as stack:
            for model, items in by_model.items():
                if self.replicas[model].silent_seconds > _PATIENCE_SECONDS:
                    raise _unavailable(f"{model} has no replica")
                stack.enter_context(self._queues[model].admit(items, plan.options))
            self.allowances.spend(plan.key, plan.characters)
            try:
                async with asyncio.timeout(self.limits.deadline_seconds):
                    outcomes = [
                        await self._attempt(
                            model, Work(items, plan.options, plan.request_id), on_deltas
                        )
                        for model, items in by_model.items()
                    ]
            except TimeoutError:
                raise ServiceError(
                    f"the request passed the deadline of {self.limits.deadline_seconds:g} s;"
                    " send less text at a time, or use a narrower beam",
                    ErrorCode.DEADLINE_EXCEEDED,
                ) from None
        found = {
            model: iter(each.translations) for model, each in zip(by_model, outcomes, strict=True)
        }
        return Outcome(
            [next(found[item.route.model]) for item in plan.items],
            sum(outcome.queue_seconds for outcome in outcomes),
            sum(outcome.inference_seconds for outcome in outcomes),
        )

    async def _attempt(
        self, model: str, work: Work, on_deltas: Callable[[Deltas], None] | None
    ) -> Outcome:
        stream = _Resumable(on_deltas) if on_deltas else None
        for pause in (*_PAUSES, None):
            try:
                outcome = await self._backends[model].translate(
                    work, stream.start() if stream else None
                )
            except ReplicaLost:
                if pause is None:
                    break
                fields = {"request_id": work.request_id, "model": model}
                logger.warning("a replica was lost; sending the request again", extra=fields)
                self.metrics.retries.labels(model).inc()
                await asyncio.sleep(pause)
            else:
                if work.items[0].translation is None:  # scores of others' work say nothing of ours
                    self.metrics.count(model, outcome)
                return outcome
        raise _unavailable(f"{model} lost its replica on every attempt")


class _Resumable:
    """Passes on only the text that earlier attempts at the same work have not."""

    def __init__(self, on_deltas: Callable[[Deltas], None]) -> None:
        self._on_deltas = on_deltas
        self._sent: defaultdict[int, str] = defaultdict(str)

    def start(self) -> Callable[[Deltas], None]:
        received: Counter[int] = Counter()

        def accept(deltas: Deltas) -> None:
            fresh = []
            for place, text in deltas:
                known = self._sent[place][received[place] : received[place] + len(text)]
                if not text.startswith(known):  # as may happen outside the int8 path
                    raise _unavailable("a replica was lost, and its successor translates otherwise")
                received[place] += len(text)
                if new := text[len(known) :]:
                    self._sent[place] += new
                    fresh.append((place, new))
            self._on_deltas(fresh)

        return accept


def _check(field: str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise TooLarge(
            f"a request may hold {limit} {unit}; got {count}. Send less at a time", field
        )


def _unavailable(problem: str) -> ServiceError:
    return ServiceError(f"{problem}; try again shortly", ErrorCode.MODEL_UNAVAILABLE, retry_after=2)
