"""Translates a batch of the input, with a model in this process or on a running service."""

import argparse
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from dragoman.errors import DragomanError
from dragoman.options import Options, Sampling
from dragoman.results import Translation
from dragoman_serve.cli.reading import Text
from dragoman_serve.cli.runtime_flags import load_translator
from dragoman_serve.client import Client
from dragoman_serve.settings import Settings

# Also takes a function to tell, now and then, what share of the batch is done.
Translate = Callable[[Sequence[Text], Callable[[float], object]], list[Translation]]


def local(settings: Settings, options: Options, arguments: argparse.Namespace) -> Translate:
    translator, pair = load_translator(settings), (arguments.source, arguments.target)
    translator.route([], options, *pair)  # a wrong pair is refused before any input is read

    def translate(batch: Sequence[Text], progress: Callable[[float], object]) -> list[Translation]:
        items = []
        for text in batch:  # a sample's random stream depends on its place in the whole input
            try:
                [item] = translator.route(text.text, options, *pair)
            except DragomanError as error:
                raise DragomanError(f"line {text.line}: {error.message}") from None
            items.append(item._replace(place=text.line - 1))
        run = translator.prepare(items, options)
        for _ in run.progress():
            progress(run.job.sentences_done / max(1, run.job.sentences))
        return run.results

    return translate


def remote(options: Options, arguments: argparse.Namespace) -> Translate:
    client = Client(arguments.url, api_key=os.environ.get("DRAGOMAN_API_KEY"))
    fields: dict[str, Any] = {
        name: getattr(arguments, name) for name in ("source", "target", "model")
    }
    fields |= {k: v for k, v in vars(options).items() if k not in ("max_html_depth", "tags")}
    client.translate([], **fields)

    def translate(batch: Sequence[Text], progress: Callable[[float], object]) -> list[Translation]:
        if not isinstance(strategy := options.strategy, Sampling):
            return client.translate([text.text for text in batch], **fields)
        # Where batches are cut depends on timing, so each line gets a request and a seed to itself.
        found: list[Translation] = []
        for text in batch:
            seed = ((strategy.seed or 0) + text.line - 1) % 2**64
            fields["strategy"] = replace(strategy, seed=seed)
            found += client.translate(text.text, **fields)
            progress(len(found) / len(batch))
        return found

    return translate
