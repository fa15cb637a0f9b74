"""Picks the kernels for a device and a precision, and says why."""

import importlib.util
import logging
import re
from typing import NamedTuple

import torch

from dragoman.errors import LoadError
from dragoman.kernels.cpu import bindings
from dragoman.kernels.cpu.c_kernels import CKernels
from dragoman.kernels.cuda.triton_kernels import TritonKernels
from dragoman.kernels.interface import Kernels
from dragoman.kernels.torch_kernels import TorchKernels
from dragoman.options.runtime import RuntimeOptions, usable_cores

logger = logging.getLogger("dragoman")


class KernelChoice(NamedTuple):
    kernels: Kernels
    precision: str  # what really runs
    reason: str
    may_screen: bool = False


def uses_gpu(runtime: RuntimeOptions) -> bool:
    has_cuda = runtime.device != "cpu" and torch.cuda.is_available()
    if runtime.device == "cuda" and not has_cuda:
        raise LoadError("device 'cuda' was asked for, but torch finds no GPU; use 'cpu' or 'auto'")
    if has_cuda and (problem := _too_old_a_card()):
        if runtime.device == "cuda":
            raise LoadError(problem)
        logger.warning("Running on the CPU: %s.", problem)
        return False
    return has_cuda


def _too_old_a_card() -> str | None:
    built = [
        int(found[1])
        for name in (torch.cuda.get_arch_list() if torch.version.cuda else ())
        if (found := re.match(r"sm_(\d+)", name))
    ]
    if not built or (card := torch.cuda.get_device_capability()) >= divmod(min(built), 10):
        return None
    return (
        f"this GPU has compute capability {card[0]}.{card[1]}, and this build of torch"
        f" needs {min(built) / 10}"
        " (CUDA 13 builds need a Turing card or later); install a torch that is built for the card"
    )


def cpu_threads(runtime: RuntimeOptions) -> int:
    return runtime.threads or usable_cores(torch.get_num_threads())


def choose_kernels(runtime: RuntimeOptions, *, overflows_float16: bool = False) -> KernelChoice:
    if uses_gpu(runtime):
        return _for_gpu(runtime, overflows_float16)
    if runtime.kernels == "torch":
        reason = "asked for by the kernels setting"
    elif runtime.precision in ("float16", "bfloat16"):
        reason = f"the C kernels do not compute in {runtime.precision}"
    else:
        try:
            return _c_kernels(runtime)
        except bindings.KernelsUnavailable as unavailable:
            reason = str(unavailable)
    if runtime.precision == "int8":
        logger.warning("Running in float32, not int8: %s.", reason)
    precision = "float32" if runtime.precision in ("auto", "int8") else runtime.precision
    if runtime.threads:
        torch.set_num_threads(runtime.threads)
    kernels = TorchKernels("cpu", getattr(torch, precision))
    return KernelChoice(kernels, precision, reason)


def _for_gpu(runtime: RuntimeOptions, overflows_float16: bool) -> KernelChoice:
    precision = runtime.precision
    if precision in ("auto", "int8"):
        precision = "float16"
        if overflows_float16:  # cards before Ampere only emulate bfloat16
            precision = "bfloat16" if torch.cuda.get_device_capability()[0] >= 8 else "float32"
    if runtime.precision == "int8":
        logger.warning("Running in %s, not int8: the int8 kernels are for CPUs.", precision)
    if runtime.kernels not in ("auto", "torch", TritonKernels.name):
        raise LoadError(
            f"kernels {runtime.kernels!r} do not run on a GPU; use auto, triton or torch"
        )
    # With its index, because the thread that steps the model has a current card of its own.
    # Asking for it would start CUDA in a process that only wants to know how a model would run.
    index = torch.cuda.current_device() if torch.cuda.is_initialized() else 0
    card, dtype = torch.device("cuda", index), getattr(torch, precision)
    if runtime.kernels == "torch":
        return KernelChoice(
            TorchKernels(card, dtype), precision, "asked for by the kernels setting"
        )
    if importlib.util.find_spec("triton") is None:
        return KernelChoice(TorchKernels(card, dtype), precision, "Triton is not installed")
    return KernelChoice(
        TritonKernels(card, dtype), precision, "CUDA graphs, with the search on the card"
    )


def _c_kernels(runtime: RuntimeOptions) -> KernelChoice:
    usable = bindings.variants()
    if runtime.kernels == "auto":
        variant, reason = next(iter(usable.values())), "the fastest C kernels that this CPU runs"
    elif runtime.kernels in usable:
        variant, reason = usable[runtime.kernels], "asked for by the kernels setting"
    else:
        raise LoadError(
            f"kernels {runtime.kernels!r} do not run on this CPU;"
            f" use auto, torch or one of {', '.join(usable)}"
        )
    int8 = runtime.precision != "float32"
    threads = cpu_threads(runtime)
    kernels = CKernels(variant, int8=int8, threads=threads)
    return KernelChoice(kernels, "int8" if int8 else "float32", reason, int8 and runtime.screening)
