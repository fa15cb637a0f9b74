"""What every process of the service reports."""

from collections.abc import Iterator

import psutil
from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily, Metric


def process_metrics(process: psutil.Process) -> Iterator[Metric]:
    memory, times = process.memory_info(), process.cpu_times()
    yield GaugeMetricFamily("dragoman_process_memory_bytes", "Resident memory.", memory.rss)
    yield CounterMetricFamily(
        "dragoman_process_cpu_seconds", "CPU time.", times.user + times.system
    )
