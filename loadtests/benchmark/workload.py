"""The model and the sentences that a benchmark runs on, from its command line."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from dragoman.options.runtime import DEFAULT_MODEL
from loadtests.benchmark.engines import Task, cache_folder, task_for
from loadtests.corpus import read_lines
from loadtests.shapes import (
    FIXED_TOKENS,
    MARIAN_SHAPES,
    fixed_length_lines,
    save_deepened,
    save_random_checkpoint,
)

_WIDTHS = {"greedy": 1, "beam4": 4}


class Cell(NamedTuple):
    name: str
    task: Task
    lines: list[str]
    batched: bool


def add_workload_arguments(parser: argparse.ArgumentParser) -> None:
    input = parser.add_mutually_exclusive_group(required=True)
    input.add_argument("file", nargs="?", type=Path, help="one sentence a line")
    input.add_argument(
        "--shape", choices=MARIAN_SHAPES, help="random weights, fixed lengths and no screening"
    )
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument(
        "--layers", type=int, help="deepens a Marian model with layers that change no result"
    )
    parser.add_argument("--source", default="en")
    parser.add_argument("--target", default="de")
    parser.add_argument("--lines", type=int, default=500, help="batched (default: 500)")
    parser.add_argument("--single-lines", type=int, default=200, help="one at a time (200)")
    parser.add_argument("--strategies", nargs="+", choices=_WIDTHS, default=list(_WIDTHS))


def workload(arguments: argparse.Namespace) -> tuple[Task, list[str]]:
    if not arguments.shape:
        task = task_for(arguments.model, arguments.source, arguments.target, width=1)
        if arguments.layers:
            task = replace(task, folder=str(_deepened(Path(task.folder), arguments.layers)))
        return task, read_lines(arguments.file)
    folder = cache_folder() / arguments.shape
    if not (folder / "vocab.json").exists():  # which is written last
        save_random_checkpoint(arguments.shape, folder)
    task = replace(task_for(str(folder), "de", "en", width=1), fixed_tokens=FIXED_TOKENS)
    return task, fixed_length_lines(max(arguments.lines, arguments.single_lines))


def _deepened(source: Path, layers: int) -> Path:
    saved = (source / "model.safetensors").stat().st_mtime_ns
    folder = cache_folder() / f"{source.name}-{saved}-{layers}-layers"
    if not (folder / "vocab.json").exists():  # which is written last
        save_deepened(source, layers, folder)
    return folder


def cells(arguments: argparse.Namespace, task: Task, lines: list[str]) -> Iterator[Cell]:
    for batched, count in ((False, arguments.single_lines), (True, arguments.lines)):
        for strategy in arguments.strategies if count else ():
            name = f"{strategy}, {'batched' if batched else 'one at a time'}"
            yield Cell(name, replace(task, width=_WIDTHS[strategy]), lines[:count], batched)
