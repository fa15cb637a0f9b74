"""One model in memory: its engine, and what the text pipeline knows about it."""

from dataclasses import replace
from functools import partial

from dragoman.engine.engine import Engine
from dragoman.engine.runners.choose import choose_runner
from dragoman.engine.sizing import budget_for
from dragoman.kernels.torch_kernels import TorchKernels
from dragoman.loaders.checkpoint import Checkpoint
from dragoman.nn.transformer import Transformer
from dragoman.options import Options
from dragoman.options.checks import check_integer
from dragoman.options.runtime import RuntimeOptions
from dragoman.results import ModelInfo
from dragoman.runtime.memory import resident_bytes
from dragoman.translators.neural.profile import ModelProfile
from dragoman.translators.neural.spec import ModelSpec


class LoadedModel:
    def __init__(
        self,
        info: ModelInfo,
        checkpoint: Checkpoint,
        transformer: Transformer,
        runtime: RuntimeOptions,
    ) -> None:
        budget = budget_for(transformer, runtime)
        new_runner = partial(
            choose_runner, transformer, budget, checkpoint.start_token, checkpoint.suppressed
        )
        self._info = info
        self.engine = self.batch_engine = Engine(new_runner())
        if info.device == "cpu":  # on a GPU a full step is short, and a second cache is not free
            self.batch_engine = Engine(new_runner(), is_batch=True)
        self.bytes = resident_bytes(transformer, budget)
        self.sentences_done = 0
        spec = ModelSpec(
            tokenizer=checkpoint.tokenizer,
            target_tokenizer=checkpoint.target_tokenizer,
            prefixes=checkpoint.prefixes,
            forced=checkpoint.forced,
            end_token=checkpoint.end_token,
            max_length=checkpoint.config.max_length,
        )
        self.profile = ModelProfile(spec)

    @property
    def fallback(self) -> str | None:
        return self.engine.fallback

    @property
    def info(self) -> ModelInfo:
        """The fast path may be given up at any time, since each graph is checked on first use."""
        if self.fallback:
            return replace(self._info, kernels=TorchKernels.name, kernels_reason=self.fallback)
        return self._info

    @property
    def engines(self) -> list[Engine]:
        return list(dict.fromkeys((self.engine, self.batch_engine)))

    @property
    def has_failed(self) -> bool:
        return any(engine.failure for engine in self.engines)

    def check_lengths(self, options: Options) -> None:
        if options.max_tokens is not None:
            check_integer("max_tokens", options.max_tokens, 1, self.info.max_tokens)
        check_integer("min_tokens", options.min_tokens, 0, self.info.max_tokens)
