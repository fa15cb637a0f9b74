"""Text in, results out."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import torch

from dragoman.checks import check_integer
from dragoman.engine.engine import Engine
from dragoman.engine.thread import EngineThread
from dragoman.errors import InvalidField, LoadError, brief
from dragoman.items import Item
from dragoman.kernels.choose import Choice, choose_kernels
from dragoman.loaders.checkpoint import Checkpoint
from dragoman.loaders.families import open_checkpoint
from dragoman.memory import return_freed_memory
from dragoman.nn.transformer import Transformer
from dragoman.options import Beam, Detail, Format, Options, PenaltyStyle, Splitting, Strategy
from dragoman.results import ModelInfo, Score, Translation
from dragoman.routing import Router, to_score
from dragoman.run import Run
from dragoman.runtime import DEFAULT_MODEL, Device, Precision, Runtime
from dragoman.text.model import Model
from dragoman.text.toolkit import Toolkit


class Translator:
    """One model and its engine. Calls from several threads share its decode steps."""

    def __init__(self, name: str, checkpoint: Checkpoint, runtime: Runtime) -> None:
        choice = choose_kernels(runtime, overflows_float16=checkpoint.overflows_float16)
        self.info = describe(name, checkpoint, choice)
        with _loading_threads():
            transformer = Transformer(checkpoint.config, checkpoint.weights, choice.kernels)
        return_freed_memory()
        self.engine = Engine(
            transformer,
            runtime,
            start_token=checkpoint.start_token,
            suppressed=checkpoint.suppressed,
        )
        if reason := self.engine.fallback:
            self.info = replace(self.info, kernels=choice.kernels.name, kernels_reason=reason)
        self.thread = EngineThread(self.engine)
        self._router = Router({name: self.info.pairs})
        model = Model(
            tokenizer=checkpoint.tokenizer,
            target_tokenizer=checkpoint.target_tokenizer,
            prefixes=checkpoint.prefixes,
            forced=checkpoint.forced,
            end_token=checkpoint.end_token,
            max_length=checkpoint.config.max_length,
        )
        self.toolkit = Toolkit(model)

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] = DEFAULT_MODEL,
        *,
        precision: Precision = "auto",
        device: Device = "auto",
        pairs: Sequence[str] = (),
        **runtime: Any,
    ) -> Self:
        """Loads a hub name or a folder. `runtime` takes the other fields of `Runtime`.

        `pairs`, such as ["de:en"], replaces the pairs that the checkpoint names.
        """
        settings = Runtime(precision=precision, device=device, **runtime)
        return cls(os.fspath(model), open_checkpoint(model, pairs), settings)

    def translate(
        self,
        text: str | Sequence[str],
        *,
        source: str | None = None,
        target: str | None = None,
        model: str | None = None,
        strategy: Strategy | None = None,
        length_penalty: float = 1.0,
        length_penalty_style: PenaltyStyle = "average",
        n_best: int = 1,
        max_tokens: int | None = None,
        min_tokens: int = 0,
        no_repeat_ngram_size: int = 0,
        format: Format = "text",
        split_sentences: Splitting = "all",
        glossary: Mapping[str, str] | None = None,
        include: Sequence[Detail] = (),
        target_prefix: str = "",
    ) -> list[Translation]:
        """One translation for each text, in order. The arguments are `POST /translate`'s fields."""
        options = Options(
            strategy=Beam() if strategy is None else strategy,
            length_penalty=length_penalty,
            length_penalty_style=length_penalty_style,
            n_best=n_best,
            max_tokens=max_tokens,
            min_tokens=min_tokens,
            no_repeat_ngram_size=no_repeat_ngram_size,
            format=format,
            split_sentences=split_sentences,
            glossary=glossary,
            include=include,
            target_prefix=target_prefix,
        )
        return self.prepare(self.route(text, options, source, target, model), options).wait()

    def score(
        self,
        text: str | Sequence[str],
        translation: str | Sequence[str],
        *,
        source: str | None = None,
        target: str | None = None,
        model: str | None = None,
        length_penalty: float = 1.0,
        length_penalty_style: PenaltyStyle = "average",
    ) -> list[Score]:
        """How likely the model finds each translation. Both sides are taken raw."""
        options = Options.for_scoring(length_penalty, length_penalty_style)
        items = to_score(self.route(text, options, source, target, model), translation)
        return list(map(Score.of, self.prepare(items, options).wait()))

    def route(
        self,
        text: str | Sequence[str],
        options: Options,
        source: str | None,
        target: str | None,
        model: str | None = None,
    ) -> list[Item]:
        if not isinstance(text, Sequence):
            raise InvalidField(f"text must be a string or a list; got {brief(text)}", "text")
        texts = [text] if isinstance(text, str) else text
        return self._router.route(texts, options, source, target, model)

    def prepare(self, items: Sequence[Item], options: Options) -> Run:
        """For callers that want progress, or run on an event loop."""
        if options.max_tokens is not None:
            check_integer("max_tokens", options.max_tokens, 1, self.info.max_tokens)
        check_integer("min_tokens", options.min_tokens, 0, self.info.max_tokens)
        return Run(self.thread, self.toolkit, items, options.seeded())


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


def describe(name: str, checkpoint: Checkpoint, choice: Choice) -> ModelInfo:
    """What would run, without reading any weight."""
    if choice.precision == "float16" and checkpoint.overflows_float16:
        raise LoadError(f"{name} overflows in float16; use bfloat16, float32 or int8")
    return ModelInfo(
        name=name,
        pairs=checkpoint.pairs,
        device=choice.kernels.device.type,
        precision=choice.precision,
        kernels=choice.kernels.name,
        kernels_reason=choice.reason,
        max_tokens=checkpoint.config.max_length,
    )
