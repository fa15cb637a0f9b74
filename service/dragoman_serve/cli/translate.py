"""Translate a file or standard input, with no server."""

import argparse
import json
import os
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Never, TextIO

from tqdm import tqdm

from dragoman.errors import DragomanError
from dragoman.fields import options_from_fields
from dragoman.options import Options
from dragoman.results import Translation, as_reply
from dragoman.runtime import DEFAULT_MODEL
from dragoman_serve.cli.option_flags import add_option_flags, option_fields
from dragoman_serve.cli.reading import Text, batches, joined, read_lines
from dragoman_serve.cli.runtime_flags import add_runtime_flags
from dragoman_serve.cli.writing import open_output
from dragoman_serve.settings import load_settings

if TYPE_CHECKING:
    from dragoman.translator import Translator

_FORMATS = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", default="-", help="default: standard input. .html and .md set the format"
    )
    parser.add_argument("--source", help="a language's tag or name, or auto")
    parser.add_argument("--target", help="a language's tag or name")
    parser.add_argument("--model", metavar="NAME_OR_FOLDER", help=f"default: {DEFAULT_MODEL}")
    parser.add_argument(
        "--output", "-o", type=Path, metavar="FILE", help="default: standard output"
    )
    parser.add_argument("--encoding", help="of an input with no byte order mark (default: utf-8)")
    parser.add_argument("--json", action="store_true", help="write the HTTP reply, with its scores")
    add_option_flags(parser)
    add_runtime_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    models = None if arguments.model is None else [arguments.model]
    settings = load_settings(vars(arguments) | {"models": models}, arguments.config)
    fields = option_fields(arguments) | {"max_html_depth": settings.max_html_depth}
    fields["format"] = fields["format"] or _FORMATS.get(Path(arguments.file).suffix.lower())
    options, piped = options_from_fields(fields).seeded(), arguments.file == "-"
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that no partial file is left
    # Never closed: the thread that reads it may be waiting, and closing would wait for that thread.
    file = open(os.dup(0) if piped else arguments.file, "rb")  # noqa: PTH123, SIM115
    with open_output(arguments.output) as output:
        texts = read_lines(file, "standard input" if piped else arguments.file, arguments.encoding)
        if options.format in ("html", "markdown"):
            texts = joined(texts, paragraphs=False)
        elif options.format == "text" and options.split_sentences == "nonewlines":
            texts = joined(texts, paragraphs=True)

        from dragoman.loaders.families import open_checkpoint
        from dragoman.translator import Translator

        name = settings.models[0]
        translator = Translator(
            name, open_checkpoint(name, settings.pairs.get(name, ())), settings.runtime
        )
        # A wrong pair is refused before any input is read.
        translator.route([], options, arguments.source, arguments.target)
        # On a terminal the translation itself shows the progress.
        hidden = output.isatty() or not sys.stderr.isatty()
        size = os.fstat(file.fileno()).st_size or None
        with tqdm(total=size, unit="B", unit_scale=True, disable=hidden, leave=False) as bar:
            results = _translate(translator, texts, options, arguments, bar)
            if arguments.json:
                _write_json(results, options.seed, output)
            else:
                _write_text(results, output)


def _translate(
    translator: "Translator",
    texts: Iterator[Text],
    options: Options,
    arguments: argparse.Namespace,
    bar: "tqdm[Never]",
) -> Iterator[tuple[Text, Translation]]:
    done = 0
    for batch in batches(texts):
        items = []
        for text in batch:  # a sample's random stream depends on its place in the whole input
            try:
                [item] = translator.route(text.text, options, arguments.source, arguments.target)
            except DragomanError as error:
                raise DragomanError(f"line {text.line}: {error.message}") from None
            items.append(item._replace(place=text.line - 1))
        size, run = (
            sum(len(text.text.encode()) + 1 for text in batch),
            translator.prepare(items, options),
        )
        for _ in run.progress():
            bar.update(done + size * run.job.sentences_done // max(1, run.job.sentences) - bar.n)
        done += size
        yield from zip(batch, run.results, strict=True)


def _write_text(results: Iterator[tuple[Text, Translation]], output: TextIO) -> None:
    for text, translation in results:
        print(translation.text, end=text.ending, file=output, flush=True)
        for warning in translation.warnings:
            tqdm.write(f"line {text.line}: {warning.code} {warning.message}", sys.stderr)


def _write_json(
    results: Iterator[tuple[Text, Translation]], seed: int | None, output: TextIO
) -> None:
    output.write(f'{{"seed": {json.dumps(seed)}, "translations": [')
    for index, (_, translation) in enumerate(results):
        [fields] = as_reply([translation], seed)["translations"]
        output.write(", " * bool(index) + json.dumps(fields, ensure_ascii=False))
    output.write("]}\n")
