"""Our engine beside transformers.generate and CTranslate2, from tokens to tokens, on one card."""

import argparse
import gc
import importlib.util
import itertools
import json
import math
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from dragoman.kernels.cuda.capture import release_card_memory
from dragoman.options import Beam, Options
from loadtests.corpus import read_lines
from loadtests.gpu.bare_engine import BareEngine, captions_tokenizer, versions
from loadtests.shapes import CAPTIONS, MARIAN_SHAPES, SHAPES, save_random, save_random_checkpoint

_TOKENS = 32  # in every source and every output, since random weights never end by themselves
_FIXED = Options(strategy=Beam(4), min_tokens=_TOKENS, max_tokens=_TOKENS)
_FEW_TOKENS = 4
_PEER_WORKERS, _PEER_BATCHES = (1, 4), (256, 1024)


def seconds(work: Callable[[], object]) -> float:
    """All the engines end by reading their result, so the device has finished."""
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def best_of_generate(model: Any, sources: Sequence[list[int]]) -> tuple[float, int]:
    """Sentences a second and the batch size, doubled until it gets slower or runs out of memory."""

    def generate(size: int) -> object:
        ids = torch.tensor(sources[:size], device=model.device)
        lengths = {"min_new_tokens": _TOKENS, "max_new_tokens": _TOKENS}
        return model.generate(ids, attention_mask=ids >= 0, num_beams=4, **lengths).tolist()

    best, size = (0.0, 0), min(32, len(sources))
    while size <= len(sources):
        try:
            rate = size / min(seconds(partial(generate, size)) for _ in range(2))
        except torch.OutOfMemoryError:
            break
        if rate < best[0]:
            break
        best, size = (rate, size), 2 * size
    return best


def best_of_ctranslate2(folder: Path, sources: Sequence[list[int]], device: str) -> str | float:
    """Sentences a second at its best batch size and number of workers, or why there are none."""
    if importlib.util.find_spec("ctranslate2") is None:
        return "not installed"
    import ctranslate2

    pieces = list(json.loads((folder / "vocab.json").read_bytes()))
    texts = [[*(pieces[token] for token in source), "</s>"] for source in sources]
    lengths = {"min_decoding_length": _TOKENS, "max_decoding_length": _TOKENS}
    precision, rates = "float16" if device == "cuda" else "float32", []
    try:
        converted = ctranslate2.converters.TransformersConverter(str(folder)).convert(
            str(folder / "ctranslate2")
        )
        for workers, size in itertools.product(_PEER_WORKERS, _PEER_BATCHES):
            peer = ctranslate2.Translator(
                converted, device=device, compute_type=precision, inter_threads=workers
            )
            run = partial(peer.translate_batch, texts, beam_size=4, max_batch_size=size, **lengths)
            rates.append(len(texts) / min(seconds(run) for _ in range(2)))
            del peer, run
    except RuntimeError as error:  # its wheel may need another CUDA than torch's, or lack memory
        print(f"CTranslate2 failed: {error}", file=sys.stderr)
    return max(rates, default="failed")


def busy_share(work: Callable[[], object]) -> float:
    """The share of the work's time in which the card ran a kernel or a copy."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        spent = seconds(work)
    on_the_card = (e for e in profile.events() if e.device_type.name == "CUDA")
    return covered((e.time_range.start, e.time_range.end) for e in on_the_card) / (spent * 1e6)


def covered(intervals: Iterable[tuple[float, float]]) -> float:
    """Their length, with overlaps counted once."""
    total, reached = 0.0, -math.inf
    for start, end in sorted(intervals):
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total


def lone_step_seconds(bare: BareEngine, source: list[int]) -> float:
    """From the difference between a long search and a short one, which leaves out the encoder."""

    def took(tokens: int) -> float:
        options = replace(_FIXED, min_tokens=tokens, max_tokens=tokens)
        return min(seconds(partial(bare.translate, [source], options)) for _ in range(5))

    return (took(_TOKENS + _FEW_TOKENS) - took(_FEW_TOKENS)) / _TOKENS


def speed_row(
    shape: str, folder: Path, sources: Sequence[list[int]], arguments: argparse.Namespace
) -> list[str]:
    peer = (save_random_checkpoint if shape in MARIAN_SHAPES else save_random)(shape, folder)
    bare = _load(folder, arguments)
    batch = partial(bare.translate, sources, _FIXED)
    batch()  # which captures each graph that the timed runs use
    ours = len(sources) / min(seconds(batch) for _ in range(2))
    step = lone_step_seconds(bare, sources[0])
    if bare.fallback:
        raise SystemExit(bare.fallback)
    del bare, batch
    gc.collect()
    release_card_memory()  # so that each peer has the whole card
    peer.to(arguments.device, getattr(torch, arguments.precision))
    theirs, size = best_of_generate(peer, sources)
    del peer
    gc.collect()
    release_card_memory()
    other: str | float = "not run"  # it converts only a model that has a tokenizer
    if shape in MARIAN_SHAPES:
        other = best_of_ctranslate2(folder, sources, arguments.device)
    return [
        f"{ours:.1f}",
        f"{theirs:.1f} at batch {size} ({ours / theirs:.1f}×)",
        other if isinstance(other, str) else f"{other:.1f} ({ours / other:.1f}×)",
        f"{step * 1000:.2f}",
    ]


def _load(folder: Path, arguments: argparse.Namespace) -> BareEngine:
    how = {name: getattr(arguments, name) for name in ("device", "precision", "batch_rows")}
    return BareEngine.load(folder, **how)


def print_speeds(card: str, folder: Path, arguments: argparse.Namespace) -> None:
    stream = torch.Generator().manual_seed(0)
    sources = torch.randint(5, 30_000, (arguments.sentences, _TOKENS), generator=stream).tolist()
    print("| Card | Shape | Sentences/s | transformers | CTranslate2 | A lone step, ms |")
    print("|---|---|---|---|---|---|")
    for shape in arguments.shapes:
        cells = " | ".join(speed_row(shape, folder / shape, sources, arguments))
        print(f"| {card}, {arguments.precision} | {shape} | {cells} |", flush=True)
    # The profiler may slow every later launch, so it comes after all the timings.
    for shape in arguments.shapes if arguments.device == "cuda" else ():
        batch = partial(_load(folder / shape, arguments).translate, sources, _FIXED)
        batch()
        print(f"{shape}: the card was busy for {busy_share(batch):.0%} of the time", flush=True)
        del batch
        gc.collect()


def bleu(texts: Sequence[str], references: Sequence[str]) -> float:
    """Corpus BLEU on words and signs. It is near sacreBLEU's, which the machine may lack."""
    found, wanted = ([re.findall(r"\w+|\S", line) for line in side] for side in (texts, references))
    logs = []
    for n in range(1, 5):
        grams = [
            [Counter(zip(*(words[i:] for i in range(n)), strict=False)) for words in side]
            for side in (found, wanted)
        ]
        hits = sum((ours & theirs).total() for ours, theirs in zip(*grams, strict=True))
        logs.append(math.log(max(hits, 1e-9) / max(1, sum(ours.total() for ours in grams[0]))))
    brevity = min(0, 1 - sum(map(len, wanted)) / max(1, sum(map(len, found))))
    return 100 * math.exp(sum(logs) / 4 + brevity)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m loadtests.gpu", description=__doc__)
    parser.add_argument("--multi30k", nargs=2, type=Path, metavar=("GERMAN", "ENGLISH"))
    parser.add_argument(
        "--shapes", nargs="*", choices=SHAPES, default=["opus-mt-base", "nllb-600m"]
    )
    parser.add_argument(
        "--precision", choices=("float16", "bfloat16", "float32"), default="float16"
    )
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--sentences", type=int, default=8192)
    parser.add_argument("--batch-rows", type=int)
    arguments = parser.parse_args()
    if arguments.device == "cuda" and not torch.cuda.is_available():
        raise SystemExit("torch finds no GPU")
    corpus = [read_lines(path) for path in arguments.multi30k or ()]  # so that it fails early
    card = torch.cuda.get_device_name() if arguments.device == "cuda" else "CPU"
    print(f"{card}; {versions()}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        print_speeds(card, Path(folder), arguments)
    if arguments.multi30k:
        tokenizer, (lines, references) = captions_tokenizer(), corpus
        for precision, kernels in (("float32", "torch"), (arguments.precision, "auto")):
            bare = BareEngine.load(
                CAPTIONS, device=arguments.device, precision=precision, kernels=kernels
            )
            found = bare.translate(list(map(tokenizer.encode, lines)), Options(strategy=Beam(5)))
            score = bleu([tokenizer.decode(each.tokens()) for each in found], references)
            path = bare.fallback or bare.engine.model.kernels.name
            print(f"{card}, {precision}, {path}: BLEU {score:.2f}")


if __name__ == "__main__":
    main()
