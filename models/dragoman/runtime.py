"""Where and how a model runs."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from dragoman.checks import check_choice, check_integer

DEFAULT_MODEL = "google-t5/t5-small"

Precision = Literal["auto", "float32", "int8", "float16", "bfloat16"]
Device = Literal["auto", "cpu", "cuda"]


@dataclass(frozen=True, kw_only=True)
class Runtime:
    precision: Precision = "auto"
    device: Device = "auto"
    kernels: str = "auto"  # or "torch", or one build of the C kernels, such as "avx2"
    screening: bool = True  # lets the int8 kernels estimate the logits that cannot matter
    threads: int | None = None  # None takes one for each core
    batch_rows: int = 128  # hypotheses in one decode step
    cache_megabytes: int = 200  # raised if the widest, longest search would not fit

    def __post_init__(self) -> None:
        check_choice("precision", self.precision, get_args(Precision))
        check_choice("device", self.device, get_args(Device))
        if self.threads is not None:
            check_integer("threads", self.threads, 1, 1024)
        check_integer("batch_rows", self.batch_rows, 32, 8192)  # the widest beam must fit
        check_integer("cache_megabytes", self.cache_megabytes, 1)


def usable_cores(cores: int) -> int:
    """`cores`, or fewer in a container whose CPU quota would throttle that many busy threads."""
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):  # no such file, or a quota of "max"
        return cores
