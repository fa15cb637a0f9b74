"""Runs and compiles Triton's kernels on a machine with no GPU.

`python -m support.no_card 80 90` compiles every kernel of the fast path for those cards.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from triton.backends.compiler import GPUTarget
from triton.runtime import driver, interpreter, jit

LEAST_SHARED_MEMORY = 48 << 10  # bytes that any card gives a kernel


def speed_up_the_interpreter():
    """A launch sets up Triton's whole language, and so, needlessly, does each call within it."""
    call, set_up = interpreter.InterpretedFunction.__call__, set()

    def call_in_a_launch(function, *arguments, **keywords):
        if (module := function.fn.__module__) in set_up:
            return function.rewrite()(*arguments, **keywords)
        set_up.add(module)
        return call(function, *arguments, **keywords)

    launch = interpreter.GridExecutor.__call__

    def launch_quietly(executor, *arguments, **keywords):
        set_up.clear()
        with np.errstate(all="ignore"):  # a card computes with infinities and says nothing
            return launch(executor, *arguments, **keywords)

    if call.__name__ == "__call__":
        interpreter.InterpretedFunction.__call__ = call_in_a_launch
        interpreter.GridExecutor.__call__ = launch_quietly


def compile_for(capability, works):
    """Returns the kernels that `works` launch, compiled as on that card and not run."""
    card, run, kernels = mock.Mock(), jit.JITFunction.run, {}
    card.get_current_device.return_value = capability
    card.get_current_target.return_value = GPUTarget("cuda", capability, 32)

    def compile_only(function, *arguments, warmup, **keywords):
        kernel = run(function, *arguments, warmup=True, **keywords)
        kernels[kernel.hash] = kernel

    driver.set_active(card)
    with mock.patch.object(jit.JITFunction, "run", compile_only):
        for work in works:
            work()
    return list(kernels.values())


def launch_everything(capability, folder, precision):
    from dragoman.engine.card.card import Card
    from dragoman.engine.scheduler import BatchBudget
    from dragoman.kernels.cuda.tables import WantedResult
    from dragoman.kernels.cuda.triton_kernels import TritonKernels
    from dragoman.nn.transformer import Transformer
    from loadtests.gpu.bare_engine import network_in

    network = network_in(folder)
    kernels = TritonKernels("cpu", getattr(torch, precision))
    kernels.uses_tensor_cores = capability >= 80 and precision != "float32"
    model = Transformer(network.config, network.weights, kernels)
    card = Card(model, BatchBudget(rows=8, slots=64, encoder_tokens=32), 0, [1])
    card._encode(32, model)
    card._step(8, model)
    card.results([WantedResult(0, 0, 0, 0, 1)], 1, 1)


def main():
    from loadtests.shapes import CAPTIONS
    from support.firefox import save_firefox
    from support.tiny_t5 import save_tiny_t5

    with tempfile.TemporaryDirectory() as t5, tempfile.TemporaryDirectory() as firefox:
        t5, firefox = save_tiny_t5(Path(t5), head_size=64), save_firefox(Path(firefox))
        for capability in map(int, sys.argv[1:]):
            t5_precision = "bfloat16" if capability >= 80 else "float32"
            models = [
                (CAPTIONS, "float16"),
                (t5, t5_precision),
                (t5, "float16"),
                (firefox, "float16"),
            ]
            works = [partial(launch_everything, capability, *each) for each in models]
            for kernel in compile_for(capability, works):
                assert kernel.asm["cubin"] and f"sm_{capability}" in kernel.asm["ptx"]
                assert kernel.metadata.shared <= LEAST_SHARED_MEMORY, kernel.name
                print(capability, kernel.name, flush=True)


if __name__ == "__main__":
    main()
