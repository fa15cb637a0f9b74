"""Gives one model file to Dragoman, Bergamot and fxtranslate, and compares their greedy output
and their speed. It needs micromamba, and leave to make a network namespace."""

import argparse
import contextlib
import itertools
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dragoman import Greedy, Translator
from dragoman.evaluation.reference_scores import ReferenceScorer
from dragoman.io.corpus import read_split
from dragoman.loaders.families import open_checkpoint
from dragoman.options import Format
from loadtests.firefox.peers import Peer, Timed, running
from loadtests.firefox.shortlist import write_shortlist

_SINGLE_TURN, _SINGLE_TUNING = 50, 100  # lines


def dragoman(folder: Path, format: Format, **runtime: Any) -> Timed:
    translator = Translator.load(folder, device="cpu", vet_models=False, **runtime)

    def translate(lines: Sequence[str], batched: bool) -> tuple[list[str], float]:
        began, texts = time.perf_counter(), list[str]()
        for some in [lines] if batched else lines:
            texts += (r.text for r in translator.translate(some, strategy=Greedy(), format=format))
        return texts, time.perf_counter() - began

    return translate


def agreement(folder: Path, lines: Sequence[str], references: Sequence[str], fast: Peer) -> None:
    outputs = {}
    for peer in (Peer(), fast, Peer(engine="fxtranslate")):
        with running(peer, folder) as translate:
            outputs[str(peer)] = translate(lines, True)[0]
    with running(Peer(), folder) as translate:
        outputs[f"{Peer()}, one at a time"] = translate(lines, False)[0]
    for precision in ("float32", "int8"):
        outputs[f"dragoman {precision}"] = dragoman(folder, "raw", precision=precision)(
            lines, True
        )[0]
    print("| Engine | BLEU | Equal to the first | Equal to float32 |\n|---|---|---|---|")
    for name, texts in outputs.items():
        others = (outputs[str(Peer())], outputs["dragoman float32"])
        shares = [f"{sum(map(str.__eq__, texts, each)) / len(lines):.1%}" for each in others]
        bleu = ReferenceScorer(references).score(texts).bleu
        print(f"| {name} | {bleu:.2f} | {' | '.join(shares)} |", flush=True)
    for name in ("dragoman float32", "dragoman int8"):
        print(
            f"{name} and the first: {explain(folder, lines, outputs[name], outputs[str(Peer())])}."
        )


def explain(folder: Path, lines: Sequence[str], ours: Sequence[str], theirs: Sequence[str]) -> str:
    """How close the two choices are in float32, at the first token where two translations part."""
    translator = Translator.load(folder, device="cpu", precision="float32", vet_models=False)
    gaps = []
    for line, *texts in zip(lines, ours, theirs, strict=True):
        if texts[0] != texts[1]:
            one, other = (each.tokens for each in translator.score([line, line], texts))
            first, second = next(
                (a, b) for a, b in zip(one, other, strict=False) if a.token != b.token
            )
            gaps.append(abs(first.log_prob - second.log_prob))
    middle, most = statistics.median(gaps or [0]), max(gaps, default=0)
    return f"{len(gaps)} lines part, by {middle:.3f} nats at the median and {most:.3f} at most"


def rates(
    engines: Mapping[str, Timed], lines: Sequence[str], batched: bool, rounds: int
) -> dict[str, float]:
    """The engines take turns, so that a machine whose speed drifts treats them alike."""
    size, seconds = len(lines) if batched else _SINGLE_TURN, dict.fromkeys(engines, 0.0)
    for translate in engines.values():
        translate(lines[: 4 * _SINGLE_TURN if batched else 10], batched)
    turns = [lines[start : start + size] for start in range(0, len(lines), size)] * rounds
    for number, turn in enumerate(turns):
        for name in list(engines)[:: (-1) ** number]:
            seconds[name] += engines[name](turn, batched)[1]
    return {name: rounds * len(lines) / each for name, each in seconds.items()}


def fastest(peers: Sequence[Peer], folder: Path, lines: Sequence[str], batched: bool) -> Peer:
    with contextlib.ExitStack() as stack:
        engines = {str(peer): stack.enter_context(running(peer, folder)) for peer in peers}
        found = rates(engines, lines if batched else lines[:_SINGLE_TUNING], batched, 1)
    for name, rate in found.items():
        print(f"  {name}: {rate:.0f} sentences/s", file=sys.stderr)
    return max(peers, key=lambda peer: found[str(peer)])


def speed(folder: Path, lines: Sequence[str], fast: Peer, rounds: int) -> None:
    cores = len(os.sched_getaffinity(0))
    formats: tuple[Format, ...] = ("text", "raw")
    ours = {f"dragoman, {each}": dragoman(folder, each, threads=cores) for each in formats}
    print("\n| Workload | Engine | Sentences/s | Ratio |\n|---|---|---|---|")
    for batched in (False, True):
        base = replace(fast, workers=cores if batched else 1)
        sizes = (384, 512, 1024, 2048) if batched else (1024,)
        precisions = ("int8shiftAlphaAll", "int8shiftAll", "int8Alpha", "int8")
        best = fastest([replace(base, precision=p) for p in precisions], folder, lines, batched)
        best = fastest([replace(best, batch_words=n) for n in sizes], folder, lines, batched)
        other = replace(base, engine="fxtranslate")
        other = fastest([other, replace(other, shortlist=None)], folder, lines[:200], batched)
        with running(best, folder) as first, running(other, folder) as second:
            engines = ours | {str(best): first, str(other): second}
            found = rates(engines, lines, batched, rounds if batched else 1)
        for name, rate in found.items():
            ratio = rate / max(found[str(best)], found[str(other)])
            workload = "Batched" if batched else "One at a time"
            print(f"| {workload} | {name} | {rate:.0f} | {ratio:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m loadtests.firefox", description=__doc__)
    parser.add_argument("model", type=Path, help="a folder of files that are not gzipped")
    parser.add_argument("--data", type=Path, required=True, help="as for `dragoman train`")
    parser.add_argument("--test", default="test2016", help="the split to translate")
    parser.add_argument("--rounds", type=int, default=5, help="of the batch (default: 5)")
    parser.add_argument("--only", choices=("agreement", "speed"))
    arguments = parser.parse_args()
    checkpoint = open_checkpoint(arguments.model)
    pair = next(iter(checkpoint.prefixes))
    lines, references = zip(*read_split(arguments.data, arguments.test, *pair), strict=True)
    encoded = [
        (
            [*checkpoint.tokenizer.encode(source), 0],
            [*checkpoint.target_tokenizer.encode(target), 0],
        )
        for source, target in itertools.islice(read_split(arguments.data, "train", *pair), 100_000)
    ]
    with tempfile.NamedTemporaryFile(suffix=".bin") as shortlist:
        size = max(checkpoint.config.source_vocabulary, checkpoint.config.vocabulary)
        write_shortlist(Path(shortlist.name), encoded, size)
        fast = Peer(shortlist=shortlist.name, precision="int8shiftAlphaAll")  # as in Firefox
        if arguments.only != "speed":
            agreement(arguments.model, lines, references, fast)
        if arguments.only != "agreement":
            speed(arguments.model, lines, fast, arguments.rounds)


if __name__ == "__main__":
    main()
