"""Finds the cross-attention heads that align a model's translations with their sources.

A name or a number that stands once in a sentence and once in its reference is known to align with
itself. A head scores by how often the steps that predict it look mostly at its place in the source.
"""

import argparse
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import torch
import transformers

from dragoman.loaders.families import open_checkpoint
from loadtests.corpus import add_corpus_arguments, read_lines


def anchors(source: str, reference: str) -> Iterator[tuple[range, range]]:
    """The characters of each such word in both. The sentence's first word is too easy."""
    sides = [list(re.finditer(r"(?<=\s)[A-Z0-9]\w+", text)) for text in (source, reference)]
    counts = [Counter(match[0] for match in side) for side in sides]
    for ours, theirs in itertools.product(*sides):
        if ours[0] == theirs[0] and counts[0][ours[0]] == counts[1][ours[0]] == 1:
            yield range(*ours.span()), range(*theirs.span())


def shares(model: Any, checkpoint: Any, pair: tuple[str, str], source: str, reference: str) -> Any:
    """For each anchor, [layers, heads, 2]: the attention on it, and on the whole sentence."""
    tokenizer, prefix = checkpoint.tokenizer, checkpoint.prefixes[pair]
    inputs = [*prefix, *tokenizer.encode(source), checkpoint.end_token]
    labels = torch.tensor([tokenizer.encode(reference)])
    output = model(torch.tensor([inputs]), labels=labels, output_attentions=True)
    attention = torch.cat(output.cross_attentions)[..., len(prefix) : -1]
    for in_source, in_reference in anchors(source, reference):
        columns, rows = (
            [index for index, (_, end) in enumerate(tokenizer.offsets(text)) if end - 1 in place]
            for text, place in ((source, in_source), (reference, in_reference))
        )
        if rows:
            looked = attention[:, :, rows].sum(2)
            yield torch.stack((looked[..., columns].sum(2), looked.sum(2)), 2)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m loadtests.alignment", description=__doc__)
    add_corpus_arguments(parser)
    parser.add_argument("--lines", type=int, default=100, help="for each reference")
    arguments = parser.parse_args()
    checkpoint, lines = open_checkpoint(arguments.model), read_lines(arguments.file)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        arguments.model, attn_implementation="eager"
    )
    found = []
    for path in arguments.references:
        pairs = list(zip(lines, read_lines(path, len(lines)), strict=True))
        for texts in pairs[:: max(1, len(pairs) // arguments.lines)]:
            with torch.no_grad():
                found += shares(model, checkpoint, (arguments.source, path.suffix[1:]), *texts)
    measured = torch.stack(found)

    def score(layer: int, heads: list[int]) -> tuple[float, float]:
        on_anchor, total = measured[:, layer, heads].sum(1).T
        return float((on_anchor > total / 2).float().mean()), float((on_anchor / total).mean())

    print(f"{len(found)} words. For each layer, its best heads:")
    for layer in range(measured.shape[1]):
        ranked = sorted(range(measured.shape[2]), key=lambda h: score(layer, [h]), reverse=True)
        heads = max((ranked[:n] for n in range(1, len(ranked))), key=lambda h: score(layer, h))
        (right, share), everything = score(layer, heads), score(layer, ranked)[0]
        print(
            f"layer {layer}, heads {sorted(heads)}: {right:.1%} right, with {share:.0%} of the"
            f" attention; all heads: {everything:.1%}"
        )


if __name__ == "__main__":
    main()
