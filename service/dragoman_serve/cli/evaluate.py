"""Score a model's translations against references, with sacreBLEU and chrF."""

import argparse
import importlib.util
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from dragoman.errors import InvalidField
from dragoman.io.corpus import read_parallel
from dragoman.options.fields import options_from_fields
from dragoman_serve.cli.option_flags import add_option_flags, option_fields
from dragoman_serve.cli.output_file import check_replaces_none, open_output
from dragoman_serve.cli.runtime_flags import add_model_flags, load_translator, settings_of

Row = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--source-file", type=Path, required=True, metavar="FILE")
    parser.add_argument("--reference-file", type=Path, required=True, metavar="FILE")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--output", type=Path, metavar="FILE", help="keep the translations")
    group = parser.add_argument_group("a sweep, whose rows are each tested against the first")
    group.add_argument("--beam-sizes", type=int, nargs="+", metavar="N")
    group.add_argument("--length-penalties", type=float, nargs="+", metavar="X")
    group.add_argument("--plot", type=Path, metavar="FILE", help="a .png or .svg")
    add_option_flags(parser)
    add_model_flags(parser)


def run(arguments: argparse.Namespace) -> None:
    # Vetting would refuse the weak and half-trained models that this command is there to measure.
    settings = settings_of(arguments).model_copy(update={"vet_models": False})
    fields = option_fields(arguments, arguments.target)
    searches = [
        options_from_fields(fields | {"beam_size": width, "length_penalty": alpha}).seeded()
        for width in arguments.beam_sizes or [fields["beam_size"]]
        for alpha in arguments.length_penalties or [fields["length_penalty"]]
    ]
    if arguments.plot:
        _check_plot(arguments.plot)
    check_replaces_none(
        "--output", arguments.output, (arguments.source_file, arguments.reference_file)
    )
    sources, references = read_parallel(arguments.source_file, arguments.reference_file)

    from dragoman.evaluation.reference_scores import ReferenceScorer
    from dragoman.evaluation.systems import open_baseline, with_translator

    scorer, pair = (
        ReferenceScorer(references, arguments.target),
        (arguments.source, arguments.target),
    )
    baseline = open_baseline(settings.models[0], *pair) if settings.named_models else None
    translate = baseline or with_translator(load_translator(settings, *pair), *pair)
    rows: list[Row] = []
    for options in searches:
        scores = scorer.score(translate(sources, options))
        row = {"beam_size": options.width, "length_penalty": options.length_penalty, **vars(scores)}
        del row["texts"]
        if not rows:
            first = scores
        else:
            row["gain"] = asdict(scorer.gain(scores, first))
        rows.append(row)
        if not arguments.json:
            print(_HEADER * (len(rows) == 1) + _line(row), flush=True)
    if arguments.json:
        print(json.dumps(rows[0] | ({"sweep": rows} if len(rows) > 1 else {})))
    else:
        print(f"\nBLEU: {first.bleu_signature}\nchrF: {first.chrf_signature}")
    if arguments.output:
        with open_output(arguments.output) as output:
            print(*first.texts, sep="\n", file=output)
    if arguments.plot:
        _plot(rows, arguments.plot)


_HEADER = "width     α    BLEU    chrF  length  gain (95% interval, p)\n"


def _line(row: Row) -> str:
    gain = "  {bleu:+.2f} ({low:+.2f} to {high:+.2f}, {p:.3f})"
    return "{beam_size:5}{length_penalty:6g}{bleu:8.2f}{chrf:8.2f}{length_ratio:8.3f}".format(
        **row
    ) + (gain.format(**row["gain"]) if "gain" in row else "")


def _check_plot(path: Path) -> None:
    if importlib.util.find_spec("matplotlib") is None:
        raise InvalidField("--plot needs matplotlib; run: pip install matplotlib")
    if path.suffix not in (".png", ".svg") or not path.parent.is_dir():
        raise InvalidField(f"--plot must be a .png or .svg in a folder that exists; got {path}")


def _plot(rows: Sequence[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    widths = sorted({row["beam_size"] for row in rows})
    for place, (key, label) in enumerate({"bleu": "BLEU", "length_ratio": "Length ratio"}.items()):
        axes = figure.add_subplot(1, 2, place + 1)
        for alpha in dict.fromkeys(row["length_penalty"] for row in rows):
            points = sorted((r["beam_size"], r[key]) for r in rows if r["length_penalty"] == alpha)
            axes.plot(*zip(*points, strict=True), "o-", label=f"α = {alpha:g}")
        axes.set(xlabel="Beam width", ylabel=label, xscale="log")
        axes.set_xticks(widths, map(str, widths))
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=120)
