"""Score given translations, token by token."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import get_args

from dragoman.errors import InvalidField
from dragoman.io.corpus import read_parallel
from dragoman.options import PenaltyStyle
from dragoman_serve.cli.runtime_flags import add_model_flags, load_translator, settings_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--text", help="a sentence")
    parser.add_argument("--translation", help="its translation")
    parser.add_argument("--source-file", type=Path, metavar="FILE", help="or a sentence a line")
    parser.add_argument("--translation-file", type=Path, metavar="FILE")
    parser.add_argument("--length-penalty", type=float, default=1.0, metavar="X")
    parser.add_argument("--length-penalty-style", choices=get_args(PenaltyStyle), default="average")
    parser.add_argument("--json", action="store_true", help="write the HTTP reply")
    add_model_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    typed = (arguments.text, arguments.translation)
    files = (arguments.source_file, arguments.translation_file)
    if {typed.count(None), files.count(None)} != {0, 2}:
        raise InvalidField("give --text and --translation, or --source-file and --translation-file")
    texts, translations = typed if None in files else read_parallel(*files)
    scores = load_translator(settings_of(arguments), arguments.source, arguments.target).score(
        texts,
        translations,
        source=arguments.source,
        target=arguments.target,
        length_penalty=arguments.length_penalty,
        length_penalty_style=arguments.length_penalty_style,
    )
    if arguments.json:
        print(json.dumps({"scores": list(map(asdict, scores))}))
        return
    print("score\tlog_prob\tlength\ttokens")
    for line, score in enumerate(scores, 1):
        tokens = " ".join(f"{each.token!r}:{each.log_prob:.2f}" for each in score.tokens)
        print(f"{score.score:.4f}\t{score.log_prob:.4f}\t{score.length}\t{tokens}")
        for warning in score.warnings:
            print(f"line {line}: {warning.code} {warning.message}", file=sys.stderr)
