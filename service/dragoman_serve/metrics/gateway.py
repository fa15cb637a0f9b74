"""The gateway's own metrics, joined with the latest from each replica and other gateway."""

import socket
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import psutil
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.metrics_core import GaugeMetricFamily, Metric

from dragoman.results import Translation, WarningCode
from dragoman_serve.metrics.report import ReplicaReport, labelled, process_metrics

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2.5, 5, 7.5, 10, 30, 60, 300)
# Of the negated score: a histogram's sum must only grow.
_COSTS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 1.5, 2, 3, 5)
_MOST_PAIRS = 100


class ModelLoad(NamedTuple):
    """How busy one model is, as the gateway sees it."""

    model: str
    requests_in_flight: int
    expected_wait_seconds: float


class Overview(NamedTuple):
    """The whole service, as any of its gateways sees it."""

    loads: Sequence[ModelLoad]
    replicas: Sequence[ReplicaReport]
    gateways: int
    gateway_metrics: Mapping[str, list[Metric]] | None  # by gateway, if there are several
    documents: Mapping[str, int]  # that are unfinished, by status


class GatewayMetrics:
    def __init__(self, overview: Callable[[], Overview], is_store_up: Callable[[], bool]) -> None:
        self._overview, self._is_store_up = overview, is_store_up
        self._pairs: set[str] = set()
        self._registry = CollectorRegistry()
        self._process = psutil.Process()
        self._requests = self._counter(
            "requests",
            "HTTP requests. Strategy and pair are empty where they do not apply.",
            *("route", "strategy", "pair", "status"),
        )
        self._request_seconds = self._histogram(
            "request_seconds", "Time from a request's arrival to its reply's end.", "route"
        )
        self.retries = self._counter("retries", "Requests sent again after a fault.", "model")
        self.documents_ended = self._counter("documents_ended", "Documents that ended.", "status")
        for status in ("done", "failed"):
            self.documents_ended.labels(status)
        self._queue_seconds = self._histogram(
            "queue_seconds", "Time before the engine admits a request's first sentence.", "model"
        )
        self._scores = self._histogram(
            "negated_score", "The best translations' scores, negated.", "model", _COSTS
        )
        self._texts = self._counter("texts", "Texts translated.", "model", "finish_reason")
        self._tokens = self._counter("target_tokens", "Tokens in the best translations.", "model")
        self._warnings = self._counter("warnings", "Texts with a warning.", "model", "code")
        # Finding a series by its labels costs more than adding to it.
        self._series: Callable[..., Any] = lru_cache(4096)(lambda of, *labels: of.labels(*labels))

    def start_series(self, model: str) -> None:
        """A series that starts at its first event hides that event from rate()."""
        self.retries.labels(model)
        for reason in ("eos", "length"):
            self._texts.labels(model, reason)
        for code in WarningCode:
            self._warnings.labels(model, code)

    def pair_label(self, pair: str) -> str:
        """Thousands of pairs are served, so only the first to be asked for get series of their
        own."""
        if len(self._pairs) < _MOST_PAIRS:
            self._pairs.add(pair)
        return pair if pair in self._pairs or pair in ("", "several") else "other"

    def _counter(self, name: str, description: str, *labels: str) -> Counter:
        return Counter(f"dragoman_{name}", description, labels, registry=self._registry)

    def _histogram(
        self, name: str, description: str, label: str, buckets: Sequence[float] = _SECONDS
    ) -> Histogram:
        return Histogram(
            f"dragoman_{name}", description, [label], buckets=buckets, registry=self._registry
        )

    def count_request(
        self, route: str, strategy: str, pair: str, status: int, seconds: float
    ) -> None:
        self._series(self._requests, route, strategy, self.pair_label(pair), status).inc()
        if status < 400:  # quick refusals would make an overloaded service look fast
            self._series(self._request_seconds, route).observe(seconds)

    def count(self, translations: Sequence[Translation], queue_seconds: float) -> None:
        for model in {translation.model for translation in translations}:
            self._series(self._queue_seconds, model).observe(queue_seconds)
        for translation in translations:
            model = translation.model
            self._series(self._texts, model, translation.finish_reason).inc()
            self._series(self._tokens, model).inc(translation.length)
            if translation.score is not None:
                self._series(self._scores, model).observe(max(0, -translation.score))
            for warning in translation.warnings:
                self._warnings.labels(model, warning.code).inc()

    def render(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        joined: dict[str, Metric] = {}
        for family in self._families():
            if joined.setdefault(family.name, family) is not family:
                joined[family.name].samples += family.samples
        return iter(joined.values())

    def own_families(self) -> Iterator[Metric]:
        yield from labelled(self._registry.collect())
        own = process_metrics(self._process)
        yield from labelled(own, model="", replica="gateway", node=socket.gethostname())
        is_up = int(self._is_store_up())
        yield GaugeMetricFamily("dragoman_storage_up", "The database can be used.", is_up)

    def _families(self) -> Iterator[Metric]:
        overview = self._overview()
        if overview.gateway_metrics is None:
            yield from self.own_families()
        for name, families in (overview.gateway_metrics or {}).items():
            yield from labelled(families, gateway=name)
        yield GaugeMetricFamily("dragoman_gateways", "Gateways that report.", overview.gateways)
        for status, count in overview.documents.items():
            waiting = GaugeMetricFamily("dragoman_documents", "Unfinished documents.", count)
            yield from labelled([waiting], status=status)
        reports = overview.replicas
        for model, in_flight, wait in overview.loads:
            gauges = [
                ("replicas", "Replicas that are reporting. Each can load any model.", len(reports)),
                ("requests_in_flight", "Requests admitted and not yet answered.", in_flight),
                ("expected_wait_seconds", "What one more sentence would wait.", wait),
            ]
            yield from labelled(
                (GaugeMetricFamily(f"dragoman_{n}", d, v) for n, d, v in gauges), model=model
            )
        for report in reports:
            yield from labelled(report.metrics, replica=report.replica, node=report.node)
