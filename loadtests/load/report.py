"""From samples to figures, a table, JSON and a plot."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from loadtests.load.generator import Sample


@dataclass(frozen=True, kw_only=True)
class Summary:
    """Percentiles are of the requests that succeeded, and None if none did."""

    name: str
    kind: str
    offered: float  # requests a second
    goodput: float  # successes a second
    p50: float | None
    p95: float | None
    p99: float | None
    statuses: dict[str, int]


def percentile(values: Sequence[float], share: float) -> float | None:
    return sorted(values)[math.ceil(share * len(values)) - 1] if values else None


def holds(samples: Sequence[Sample], p95: float) -> bool:
    """A request that failed counts as too slow, so refusing work is no way to pass."""
    latencies = [sample.seconds if sample.ok else math.inf for sample in samples]
    return (percentile(latencies, 0.95) or math.inf) <= p95


def summarise(name: str, samples: Sequence[Sample], seconds: float, kind: str = "all") -> Summary:
    end = max([seconds, *(sample.planned + sample.seconds for sample in samples)])
    samples = [sample for sample in samples if kind in ("all", sample.kind)]
    latencies = [sample.seconds for sample in samples if sample.ok]
    return Summary(
        name=name,
        kind=kind,
        offered=len(samples) / seconds,
        goodput=len(latencies) / end,
        p50=percentile(latencies, 0.5),
        p95=percentile(latencies, 0.95),
        p99=percentile(latencies, 0.99),
        statuses=dict(sorted(Counter(sample.status for sample in samples).items())),
    )


HEADER = f"{'':14}{'kind':10}{'offered/s':>10}{'good/s':>8}{'p50 s':>8}{'p95 s':>8}{'p99 s':>8}"


def row(summary: Summary) -> str:
    times = (summary.p50, summary.p95, summary.p99)
    return (
        f"{summary.name:14}{summary.kind:10}{summary.offered:10.1f}{summary.goodput:8.1f}"
        + "".join(f"{'-':>8}" if time is None else f"{time:8.3f}" for time in times)
        + "  "
        + ", ".join(f"{status}: {count}" for status, count in summary.statuses.items())
    )


def write_json(path: Path, summaries: Sequence[Summary], highest: dict[str, float]) -> None:
    content = {"runs": list(map(asdict, summaries)), "highest_rate": highest}
    path.write_text(json.dumps(content, indent=2) + "\n")


def write_plot(path: Path, summaries: Sequence[Summary], p95: float) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for colour, name in enumerate(dict.fromkeys(summary.name for summary in summaries)):
        runs = sorted((s for s in summaries if s.name == name), key=lambda s: s.offered)
        for figure_name, style in (("p95", "o-"), ("p50", ".:")):
            times = [getattr(run, figure_name) or math.nan for run in runs]
            label = f"{name}, {figure_name}"
            axes.plot([run.offered for run in runs], times, style, color=f"C{colour}", label=label)
    axes.axhline(p95, color="grey", linewidth=1, label="the goal for p95")
    axes.set(xlabel="Requests offered a second", ylabel="Latency, seconds", yscale="log")
    axes.set_xlim(left=0)
    axes.grid(alpha=0.3, which="both")
    axes.legend()
    figure.savefig(path, dpi=120)
