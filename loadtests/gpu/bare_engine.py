"""Engines built without the text pipeline, whose libraries a GPU machine may lack."""

import importlib.util
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch

from dragoman.checkpoint_files import ConfigFile, firefox_files, is_firefox_folder
from dragoman.engine.engine import Engine
from dragoman.engine.runners.choose import choose_runner
from dragoman.engine.sizing import budget_for
from dragoman.engine.work import Request, Sentence
from dragoman.kernels.choose import choose_kernels
from dragoman.kernels.cuda.triton_kernels import TritonKernels
from dragoman.loaders.firefox import firefox_network
from dragoman.loaders.m2m100 import m2m100_network
from dragoman.loaders.marian import marian_network
from dragoman.loaders.t5 import t5_network
from dragoman.loaders.tokenizer import PieceTokenizer
from dragoman.nn.config import TransformerConfig
from dragoman.nn.transformer import Transformer, Weights
from dragoman.options import Options
from dragoman.options.runtime import RuntimeOptions
from dragoman.search.hypothesis import Finished
from dragoman.search.start import start_search
from loadtests.shapes import CAPTIONS

_NETWORKS = {"marian": marian_network, "m2m_100": m2m100_network, "t5": t5_network}


class Network(NamedTuple):
    family: str
    config: TransformerConfig
    weights: Weights
    start: int
    end: int
    suppressed: list[int]


def network_in(folder: Path) -> Network:
    if is_firefox_folder(folder):
        config, weights = firefox_network(firefox_files(folder).model)
        return Network("firefox", config, weights, config.vocabulary, 0, [])
    settings = ConfigFile(folder / "config.json")
    config, weights = _NETWORKS[family := str(settings.get("model_type"))](folder, settings)
    start, end, pad = (
        settings.number(f"{name}_token_id", lowest=0) for name in ("decoder_start", "eos", "pad")
    )
    return Network(family, config, weights, start, end, [pad])


@dataclass(frozen=True)
class BareEngine:
    engine: Engine
    end_token: int

    @classmethod
    def load(cls, folder: Path, *, interpreted: bool = False, **runtime: Any) -> "BareEngine":
        """`interpreted` takes the GPU's fast path on a CPU too, in Triton's interpreter."""
        network, how = network_in(folder), RuntimeOptions(**runtime)
        kernels = choose_kernels(how, overflows_float16=network.family == "t5").kernels
        if interpreted:
            kernels = TritonKernels(kernels.device, kernels.cache_dtype)
        model = Transformer(network.config, network.weights, kernels)
        runner = choose_runner(model, budget_for(model, how), network.start, network.suppressed)
        return cls(Engine(runner), network.end)

    @property
    def fallback(self) -> str | None:
        return self.engine.fallback

    def submit(self, sources: Sequence[list[int]], options: Options) -> list[Sentence]:
        sentences = [
            Sentence(
                [*source, self.end_token],
                start_search(
                    options,
                    end_token=self.end_token,
                    max_tokens=options.token_cap(len(source)),
                    place=[place],
                ),
            )
            for place, source in enumerate(sources)
        ]
        self.engine.submit(Request(_raise_errors), sentences)
        return sentences

    def finish(self) -> None:
        while not self.engine.idle:
            self.engine.step()

    def translate(self, sources: Sequence[list[int]], options: Options) -> list[Finished]:
        sentences = self.submit(sources, options)
        self.finish()
        return [sentence.search.results()[0] for sentence in sentences]


def _raise_errors(outcome: Sentence | Exception) -> None:
    if isinstance(outcome, Exception):
        raise outcome


def captions_tokenizer() -> PieceTokenizer:
    return PieceTokenizer(CAPTIONS / "source.spm", CAPTIONS / "vocab.json")


def versions() -> str:
    """For the report of a failure."""
    names = [name for name in ("triton", "transformers") if importlib.util.find_spec(name)]
    others = ", ".join(f"{name} {importlib.import_module(name).__version__}" for name in names)
    return f"torch {torch.__version__}, CUDA {torch.version.cuda}, {others}"
