"""Times each stage between HTTP and the card at beam 4, with a model that costs nothing.

A figure is sentences for each second of CPU time, so it is what one core would do.
"""

import argparse
import asyncio
import gc
import itertools
import json
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import psutil

from dragoman import Translator
from dragoman.engine.work import Sentence
from dragoman.options import Beam, Options
from dragoman.options.runtime import DEFAULT_MODEL
from dragoman.runtime.memory import spare_the_collector
from loadtests.corpus import read_lines
from loadtests.gpu.bare_engine import BareEngine
from loadtests.host.free_model import Answers, FreeCard, answers_for, free_models
from loadtests.host.service import ANSWERS
from loadtests.load.generator import closed_loop
from loadtests.load.servers import started

_ROUNDS = 5
_ROLES = {"replica": ":model-pool", "gateway": ":gateway"}  # by how its process's title ends


def per_core(sentences: int, work: Callable[[], object]) -> float:
    def host_seconds() -> float:
        return time.process_time() - FreeCard.seconds

    work()
    began = host_seconds()
    for _ in range(_ROUNDS):
        work()
    return _ROUNDS * sentences / (host_seconds() - began)


def in_process(arguments: argparse.Namespace, answers: Answers) -> Iterator[tuple[str, float]]:
    with free_models(answers):
        translator = Translator.load(arguments.model, device="cpu")
    spare_the_collector()  # as a replica does
    lines = read_lines(arguments.file)
    bare = BareEngine(translator.model.engine, translator.model.profile.spec.end_token)
    sources = [list(source[:-1]) for source in answers]

    def search(aligned: bool) -> Sequence[Sentence]:
        sentences = bare.submit(sources, Options(strategy=Beam(4)))
        for sentence in sentences if aligned else ():
            sentence.attention = []
        bare.finish()
        return sentences

    steps = sum(sentence.search.length for sentence in search(False)) / len(sources)
    yield f"Scheduler and search, {steps:.0f} steps", per_core(len(sources), lambda: search(False))
    yield "The same, keeping alignments", per_core(len(sources), lambda: search(True))
    pair: dict[str, Any] = {"source": arguments.source, "target": arguments.target}
    yield (
        "With tokenizing (`raw`)",
        per_core(len(lines), lambda: translator.translate(lines, format="raw", **pair)),
    )
    yield (
        "With the text pipeline",
        per_core(len(lines), lambda: translator.translate(lines, **pair)),
    )
    gc.unfreeze()


def over_http(arguments: argparse.Namespace, replicas: int) -> Iterator[str]:
    pair, files = (arguments.source, arguments.target), (arguments.file, arguments.reference)
    variables = {
        ANSWERS: json.dumps([arguments.model, pair, [str(path.absolute()) for path in files]]),
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "DRAGOMAN_LOG_LEVEL": "warning",
    }
    flags = ["--model", arguments.model, "--device", "cpu", "--replicas", str(replicas)]
    flags += ["--gateways", str(arguments.gateways)]
    lines = itertools.cycle(read_lines(arguments.file))
    with started("loadtests.host.service", *flags, **variables) as target:
        for size, clients in ((1, 64), (100, 8)):
            body = {"source": pair[0], "target": pair[1], "beam_size": 4}
            bodies = (("", body | {"text": list(itertools.islice(lines, size))}) for _ in lines)
            asyncio.run(closed_loop(target, bodies, clients=clients, seconds=2))
            before, began = _cpu_seconds(), time.perf_counter()
            samples = asyncio.run(
                closed_loop(target, bodies, clients=clients, seconds=arguments.seconds)
            )
            seconds, after = time.perf_counter() - began, _cpu_seconds()
            done = size * sum(sample.ok for sample in samples)
            cells = [str(replicas), str(size), f"{done / seconds:.0f}"]
            for role in _ROLES:
                used = [now - then for now, then in zip(after[role], before[role], strict=True)]
                shares = " + ".join(f"{each / sum(used):.0%}" for each in used)
                cells.append(f"{done / sum(used):.0f}" + f" ({shares})" * (len(used) > 1))
            yield " | ".join([*cells, str(sum(not sample.ok for sample in samples))])


def _cpu_seconds() -> dict[str, list[float]]:
    """Of each process in each role."""
    children = sorted(psutil.Process().children(recursive=True), key=lambda child: child.pid)
    return {
        role: [sum(each.cpu_times()[:2]) for each in children if title in "".join(each.cmdline())]
        for role, title in _ROLES.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m loadtests.host", description=__doc__)
    parser.add_argument("file", type=Path, help="one sentence a line")
    parser.add_argument("reference", type=Path, help="its translation, which the model gives")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="for its tokenizer")
    parser.add_argument("--source", default="en")
    parser.add_argument("--target", default="de")
    parser.add_argument("--replicas", type=int, nargs="*", default=[1, 2], help="for HTTP")
    parser.add_argument("--gateways", type=int, default=1, help="more need DRAGOMAN_DATABASE_URL")
    parser.add_argument("--seconds", type=float, default=10, help="of each HTTP run")
    arguments = parser.parse_args()
    pair, files = (arguments.source, arguments.target), (arguments.file, arguments.reference)
    print("| Stage | Sentences/s on a core |\n|---|---|")
    for stage, rate in in_process(arguments, answers_for(arguments.model, pair, files)):
        print(f"| {stage} | {rate:.0f} |", flush=True)
    print("\n| Replicas | Sentences a request | Sentences/s | On a replica's core |", end="")
    print(" On a gateway's core | Failed |\n|---|---|---|---|---|---|")
    for replicas in arguments.replicas:
        for row in over_http(arguments, replicas):
            print(f"| {row} |", flush=True)


if __name__ == "__main__":
    main()
