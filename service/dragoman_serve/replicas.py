"""What the gateway knows of a model's replicas, from the report that each sends every second.

They push, because asking would wait behind a busy replica, and would reach only one of several.
"""

import math
import time
from dataclasses import dataclass

from prometheus_client.metrics_core import Metric

REPORT_SECONDS = 1.0
_EXPIRY_SECONDS = 5


@dataclass(frozen=True, kw_only=True)
class Report:
    model: str
    replica: str
    node: str
    rows_per_second: float  # when its batch is full
    metrics: list[Metric]


class Replicas:
    def __init__(self) -> None:
        self._reports: dict[str, tuple[float, Report]] = {}
        self._last_heard = time.monotonic()
        self.rows_per_second = math.inf  # of all together; it outlasts them, for their successors

    def hear(self, report: Report) -> None:
        self._last_heard = time.monotonic()
        self._reports[report.replica] = (self._last_heard, report)
        self.rows_per_second = sum(each.rows_per_second for each in self.live()) or math.inf

    def live(self) -> list[Report]:
        oldest = time.monotonic() - _EXPIRY_SECONDS
        self._reports = {name: heard for name, heard in self._reports.items() if heard[0] > oldest}
        return [report for _, report in self._reports.values()]

    @property
    def silent_seconds(self) -> float:
        return time.monotonic() - self._last_heard
