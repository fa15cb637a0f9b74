"""The flags that say how a model runs, shared by every command that loads one."""

import argparse
from pathlib import Path
from typing import get_args

from dragoman.runtime import Device, Precision


def add_runtime_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("how the model runs")
    group.add_argument(
        "--precision",
        choices=get_args(Precision),
        help="default: auto, which is int8 where the C kernels run and float32 elsewhere",
    )
    group.add_argument(
        "--device", choices=get_args(Device), help="default: auto, which is cuda if there is one"
    )
    group.add_argument("--kernels", help="auto (the default), torch, avx2, avx-vnni or avx512-vnni")
    group.add_argument("--threads", type=int, help="default: one for each core")
    group.add_argument("--config", type=Path, metavar="FILE", help="a YAML file of settings")
