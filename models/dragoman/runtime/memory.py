"""How much memory a model takes, and giving it back."""

import ctypes
import gc
import math
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from dragoman.engine.scheduler import BatchBudget
from dragoman.engine.sizing import slot_bytes
from dragoman.kernels.cuda.capture import release_card_memory
from dragoman.kernels.interface import Packed
from dragoman.nn.config import TransformerConfig
from dragoman.nn.transformer import Transformer
from dragoman.options.runtime import RuntimeOptions, usable_memory

OVERHEAD_BYTES = 25 << 20  # of a model beside its weights: tokenizers, tables and Python objects
_COPIES_OF_LOGITS = 4  # of a full step: an estimate of what graphs of every size hold together
_CARD_SHARE = 0.8  # of what is there for us, which leaves room for the next model's cache
_ALLOCATIONS_A_COLLECTION = 50_000
_BYTES_A_WEIGHT = {"int8": 1, "float16": 2, "bfloat16": 2, "float32": 4}


def expected_bytes(config: TransformerConfig, precision: str) -> int:
    """Before the model is loaded."""
    total = 0.0
    for name, shape in config.weight_shapes().items():
        size: float = _BYTES_A_WEIGHT[precision]
        if precision == "int8":
            if len(shape) == 1 or name.endswith("positions"):
                size = 4
            elif name.endswith("embedding") or (config.sparse and name.endswith("down")):
                size = 2
            elif name == "output":
                size = 2.2  # screening keeps them twice, and their signs
        total += size * math.prod(shape)
    return int(total) + OVERHEAD_BYTES


def resident_bytes(model: Transformer, budget: BatchBudget) -> int:
    """On a GPU the cache and the graphs count too. On a CPU an idle model's take no memory."""
    working = 0
    if model.kernels.device.type == "cuda":
        logits = budget.rows * model.config.vocabulary * model.kernels.cache_dtype.itemsize
        working = budget.slots * slot_bytes(model) + _COPIES_OF_LOGITS * logits
    return _bytes_of(tuple(model.packed.values())) + working + OVERHEAD_BYTES


def _bytes_of(packed: Packed) -> int:
    if isinstance(packed, Tensor):
        return packed.nbytes
    return sum(map(_bytes_of, packed)) if isinstance(packed, tuple) else 0


def models_budget(runtime: RuntimeOptions, on_gpu: bool) -> int:
    """What all loaded models may take now. Other programs on a card may come and go."""
    stated = runtime.model_megabytes and runtime.model_megabytes << 20
    if not on_gpu:
        return stated or int(usable_memory() * runtime.memory_share / 2)
    free, total = torch.cuda.mem_get_info()
    ours: int = free + torch.cuda.memory_reserved()
    return min(stated, ours) if stated else int(min(ours, total * runtime.gpu_share) * _CARD_SHARE)


def spare_the_collector() -> None:
    """For a process that serves. Call it before models load: what is frozen is never freed.

    A full collection would otherwise walk all of torch, in the middle of a step. And at Python's
    usual threshold of 700, the collector goes through a batch's sentences again and again.
    """
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_A_COLLECTION)


@contextmanager
def collector_paused() -> Iterator[None]:
    """For making many objects that all live on, in a process whose settings are not ours to change.

    They would set off full collections that free nothing, and that cost more than the objects do.
    """
    if was_running := gc.isenabled():  # if not, another thread may be about to restart it
        gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def return_freed_memory(*, collect: bool = False) -> None:
    """Loading or evicting a model leaves large holes in the heap, which glibc would keep."""
    if collect:
        gc.collect()
        release_card_memory()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
