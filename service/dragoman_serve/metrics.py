"""The service's Prometheus metrics. No label holds a caller's text."""

from collections.abc import Iterable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest

from dragoman.results import Translation

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self.requests = Counter(
            "dragoman_requests_total",
            "HTTP requests answered. Strategy and pair are empty where they do not apply.",
            ["route", "strategy", "pair", "status"],
            registry=registry,
        )
        self.request_seconds = Histogram(
            "dragoman_request_seconds",
            "Time from a request's arrival to the end of its reply.",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.queue_seconds = Histogram(
            "dragoman_queue_seconds",
            "Time before the engine admits a request's first sentence.",
            ["model"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.in_flight = Gauge(
            "dragoman_requests_in_flight",
            "Requests sent to a model and not yet answered.",
            ["model"],
            registry=registry,
        )
        self._texts = Counter(
            "dragoman_texts_total",
            "Texts translated.",
            ["model", "finish_reason"],
            registry=registry,
        )
        self._tokens = Counter(
            "dragoman_target_tokens_total",
            "Tokens in the best translations.",
            ["model"],
            registry=registry,
        )
        self._warnings = Counter(
            "dragoman_warnings_total", "Warnings given.", ["model", "code"], registry=registry
        )

    def count(self, translations: Iterable[Translation]) -> None:
        for translation in translations:
            self._texts.labels(translation.model, translation.finish_reason).inc()
            self._tokens.labels(translation.model).inc(translation.length)
            for warning in translation.warnings:
                self._warnings.labels(translation.model, warning.code).inc()

    def render(self) -> bytes:
        return generate_latest(self._registry)
