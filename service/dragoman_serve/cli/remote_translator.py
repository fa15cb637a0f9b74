"""Translates a batch of the command line's input on a running service."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace

from dragoman.io.lines import InputText
from dragoman.options import Options, Sampling
from dragoman.options.keywords import keywords_of
from dragoman.results import Translation
from dragoman_serve.cli.remote_service import RemoteService
from dragoman_serve.cli.translators import naming_line


class RemoteTranslator:
    def __init__(
        self, service: RemoteService, options: Options, arguments: argparse.Namespace
    ) -> None:
        self._service, self._strategy = service, options.strategy
        self._keywords = keywords_of(options) | {
            "source": arguments.source,
            "target": arguments.target,
            "model": arguments.model and arguments.model[-1],
        }
        self._send([], lambda _: None)  # a wrong pair is refused before any input is read

    def __call__(
        self, batch: Sequence[InputText], progress: Callable[[float], object]
    ) -> list[Translation]:
        """Where batches are cut depends on timing, so a sample, which must not, is sent alone."""
        if not isinstance(self._strategy, Sampling):
            return self._send(batch, progress)
        found: list[Translation] = []
        for text in batch:
            seed = ((self._strategy.seed or 0) + text.line - 1) % 2**64
            self._keywords["strategy"] = replace(self._strategy, seed=seed)
            found += self._send([text], lambda _: None)
            progress(len(found) / len(batch))
        return found

    def _send(
        self, batch: Sequence[InputText], progress: Callable[[float], object]
    ) -> list[Translation]:
        texts = [each.text for each in batch]
        return self._service.translate(
            texts, self._keywords, progress, lambda index: naming_line(batch[index])
        )
