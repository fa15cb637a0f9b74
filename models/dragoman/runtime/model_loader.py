"""From a catalogue entry to a model that is ready: download, pack, vet, and cache the work."""

import functools
import itertools
import json
import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, NoReturn
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from dragoman.catalog.catalog import CatalogEntry, LanguagePair
from dragoman.catalog.hub import resolve
from dragoman.catalog.model_cache import ModelCache
from dragoman.errors import LoadError
from dragoman.kernels.choose import KernelChoice, choose_kernels
from dragoman.kernels.cpu.c_kernels import CKernels
from dragoman.kernels.cpu.packed_file import PACKING_VERSION, read_packed, write_packed
from dragoman.loaders.checkpoint import Checkpoint
from dragoman.loaders.families import open_checkpoint
from dragoman.nn.transformer import Transformer
from dragoman.options.runtime import LONGEST_SENTENCE, RuntimeOptions
from dragoman.results import ModelInfo
from dragoman.runtime.calibration import with_screening
from dragoman.runtime.loaded_model import LoadedModel
from dragoman.runtime.memory import expected_bytes, return_freed_memory
from dragoman.runtime.vetting.verdict import most_used
from dragoman.runtime.vetting.vet import VETTING_VERSION, Findings, vet, vet_pair

logger = logging.getLogger("dragoman")

_PAIRS_CHECKED = 200  # by `check`; a model of all languages has tens of thousands


class Opened(NamedTuple):
    """What a checkpoint shows without its weights being read."""

    info: ModelInfo
    expected_bytes: int


class ModelLoader:
    """Its methods may be called from several threads, and take long."""

    def __init__(self, runtime: RuntimeOptions) -> None:
        self.runtime = runtime
        # Each holds much memory for a while, so only one thread at a time does it.
        self._opening, self._packing = threading.Lock(), threading.Lock()
        # A load mostly follows an opening, and need not read the tokenizer again.
        self._last_opened: tuple[object, Checkpoint] | None = None
        self._pair_checks = WeakKeyDictionary[LoadedModel, Callable[[LanguagePair], str | None]]()

    def expected_info(self) -> ModelInfo:
        """How a model would run, before anything is known of it."""
        kernels, precision, reason, _ = choose_kernels(self.runtime)
        return ModelInfo(
            name="",
            pairs=[],
            device=kernels.device.type,
            precision=precision,
            kernels=kernels.name,
            kernels_reason=reason,
            max_tokens=LONGEST_SENTENCE,
        )

    def download(self, entry: CatalogEntry, *, on_request: bool) -> None:
        limited = on_request and not entry.named
        resolve(entry.location, self.runtime.download_megabytes if limited else None)

    def open(self, entry: CatalogEntry, *, check_weights: bool = False) -> Opened:
        with self._opening:
            state, checkpoint = _state_of(entry), _checkpoint(entry, check_weights)
            info = describe(entry, checkpoint, _kernels_for(checkpoint, self.runtime))
            self._refuse_known_garbage(entry, checkpoint)
            self._last_opened = state, checkpoint
            return Opened(info, expected_bytes(checkpoint.config, info.precision))

    def load(self, entry: CatalogEntry) -> LoadedModel:
        opened, self._last_opened, runtime = self._last_opened, None, self.runtime
        checkpoint = opened[1] if opened and opened[0] == _state_of(entry) else _checkpoint(entry)
        cache, problems = ModelCache(entry.location, resolve(entry.location)), list[str]()
        while True:
            choice = _kernels_for(checkpoint, runtime)
            info = describe(entry, checkpoint, choice)
            transformer = functools.cache(partial(self._transformer, checkpoint, choice, cache))
            if not runtime.vet_models:
                break
            findings = self._findings(checkpoint, choice, cache, transformer)
            problems += findings.problems
            if (safer := self._safer(findings, runtime)) is None:
                _refuse_garbage(entry, findings)
                break
            if findings.is_garbage:  # which may have been the fast path's doing
                problems.remove(findings.problems[0])
            runtime = safer
        if problems:
            outcome = "" if runtime is self.runtime else "; so it runs on a more exact path"
            info = replace(info, problem="; ".join(problems) + outcome)
            logger.warning("Checking %s found that %s.", entry.name, info.problem)
        model = LoadedModel(info, checkpoint, transformer(), runtime)
        if runtime.vet_models:
            # Without the weights, whose files would otherwise stay open and mapped.
            bare = replace(checkpoint, weights=_no_weights)
            self._pair_checks[model] = partial(_pair_problem, bare, transformer(), choice, cache)
        return model

    def pair_problem(self, model: LoadedModel, pair: LanguagePair) -> str | None:
        """Vets one pair of a model that `load` gave, and says why it must not serve that pair."""
        problem = check(pair) if (check := self._pair_checks.get(model)) else None
        return problem and _refusal(model.info.name, problem)

    def check(self, entry: CatalogEntry) -> Findings:
        """Vets the model and its pairs anew. The findings show the first pair that fails."""
        checkpoint, cache = _checkpoint(entry), ModelCache(entry.location, resolve(entry.location))
        choice = _kernels_for(checkpoint, self.runtime)
        cache.forget("json", "passed")
        model = self._transformer(checkpoint, choice, cache)
        findings = self._findings(checkpoint, choice, cache, lambda: model)
        for pair in () if findings.is_garbage else most_used(checkpoint.prefixes, _PAIRS_CHECKED):
            if (verdict := vet_pair(checkpoint, model, pair)).problem:
                return replace(findings, **verdict._asdict())
        return findings

    def _safer(self, findings: Findings, runtime: RuntimeOptions) -> RuntimeOptions | None:
        return findings.safer(runtime) if self.runtime.precision == "auto" else None

    def _refuse_known_garbage(self, entry: CatalogEntry, checkpoint: Checkpoint) -> None:
        """By remembered findings, so that no room is made for a model that will not serve."""
        cache, runtime = ModelCache(entry.location, resolve(entry.location)), self.runtime
        while runtime.vet_models and (
            findings := _remembered(
                _findings_path(checkpoint, _kernels_for(checkpoint, runtime), cache)
            )
        ):
            if (safer := self._safer(findings, runtime)) is None:
                return _refuse_garbage(entry, findings)
            runtime = safer
        return None

    def _transformer(
        self, checkpoint: Checkpoint, choice: KernelChoice, cache: ModelCache
    ) -> Transformer:
        def read(name: str) -> Tensor:
            return_freed_memory()  # or the holes that the last weight left add to the peak
            return checkpoint.weights(name)

        build = partial(Transformer, checkpoint.config, read, choice.kernels)
        is_cached = isinstance(choice.kernels, CKernels)  # torch's own form costs only a copy
        path = cache.path("packed", PACKING_VERSION, *_settings(choice))
        if is_cached and (packed := read_packed(path)):
            return build(packed)
        with self._packing, _loading_threads():
            transformer = build()
            if choice.may_screen:
                transformer = with_screening(checkpoint, transformer)
            if is_cached:
                cache.write(path, lambda file: write_packed(file, transformer.packed))
        return_freed_memory()
        return transformer

    def _findings(
        self,
        checkpoint: Checkpoint,
        choice: KernelChoice,
        cache: ModelCache,
        transformer: Callable[[], Transformer],
    ) -> Findings:
        path = _findings_path(checkpoint, choice, cache)
        if remembered := _remembered(path):
            return remembered
        model = transformer()
        with self._packing, _loading_threads():
            findings = vet(checkpoint, model, choice.precision)
        cache.write(path, lambda file: file.write(json.dumps(asdict(findings)).encode()))
        return findings


def _remembered(path: Path) -> Findings | None:
    try:
        return Findings(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _refuse_garbage(entry: CatalogEntry, findings: Findings) -> None:
    if findings.is_garbage:
        raise LoadError(_refusal(entry.name, findings.problems[0]))


def _refusal(name: str, problem: str) -> str:
    return f"model {name!r} failed its checks: {problem} (with vet_models off, it would serve)"


def _pair_problem(
    checkpoint: Checkpoint,
    model: Transformer,
    choice: KernelChoice,
    cache: ModelCache,
    pair: LanguagePair,
) -> str | None:
    """Only a pass is remembered on disk, as an empty file."""
    tokens = pair, checkpoint.prefixes[pair], checkpoint.forced.get(pair[1])
    passed = cache.path("passed", VETTING_VERSION, PACKING_VERSION, *_settings(choice), tokens)
    if os.path.exists(passed):  # noqa: PTH110 - Path raises if the folder may not be read
        return None
    if (problem := vet_pair(checkpoint, model, pair).problem) is None:
        cache.write(passed, lambda file: None)
    return problem


def _no_weights(name: str) -> NoReturn:
    raise LookupError(f"{name} was asked for after the model had loaded")


def _state_of(entry: CatalogEntry) -> object:
    """All that a checkpoint is made from: its files, and what the entry says of its languages."""
    try:
        files = ModelCache(entry.location, resolve(entry.location)).path("opened")
    except OSError as error:
        raise LoadError(f"{entry.location} cannot be read ({error.strerror})") from error
    return files, entry.stated_pairs, entry.target_tokens


def _checkpoint(entry: CatalogEntry, check_weights: bool = False) -> Checkpoint:
    return open_checkpoint(
        entry.location,
        entry.stated_pairs,
        target_tokens=entry.target_tokens,
        check_weights=check_weights,
    )


def _kernels_for(checkpoint: Checkpoint, runtime: RuntimeOptions) -> KernelChoice:
    return choose_kernels(runtime, overflows_float16=checkpoint.overflows_float16)


def _settings(choice: KernelChoice) -> tuple[object, ...]:
    return version("dragoman"), choice.kernels.name, choice.precision, choice.may_screen


def _findings_path(checkpoint: Checkpoint, choice: KernelChoice, cache: ModelCache) -> Path:
    tokens = list(itertools.islice(checkpoint.prefixes.items(), 1000)), checkpoint.forced
    return cache.path("json", VETTING_VERSION, PACKING_VERSION, *_settings(choice), tokens)


def describe(entry: CatalogEntry, checkpoint: Checkpoint, choice: KernelChoice) -> ModelInfo:
    """What would run, without reading any weight."""
    if choice.precision == "float16" and checkpoint.overflows_float16:
        raise LoadError(f"{entry.name} overflows in float16; use bfloat16, float32 or int8")
    return ModelInfo(
        name=entry.name,
        pairs=checkpoint.pairs,
        device=choice.kernels.device.type,
        precision=choice.precision,
        kernels=choice.kernels.name,
        kernels_reason=choice.reason,
        max_tokens=checkpoint.config.max_length,
        licence=entry.licence,
        abilities=[each.value for each in entry.abilities],
    )


@contextmanager
def _loading_threads() -> Iterator[None]:
    """Packing weights is thousands of small ops. On few cores, any other busy process makes torch's
    threads wait for each other at every one, and seconds become minutes."""
    threads = torch.get_num_threads()
    torch.set_num_threads(max(1, threads // 4))
    try:
        yield
    finally:
        torch.set_num_threads(threads)
