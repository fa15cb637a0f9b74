"""How the text pipeline treats each language: the letters that it hides, and its false alarms.

No model runs. Each line is answered with its human reference, so a warning is nearly always false.
"""

import argparse
import io
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex
import sentencepiece

from dragoman.catalog.routes import PIVOT, Route
from dragoman.loaders.tokenizer import PieceTokenizer
from dragoman.options import Options
from dragoman.results import WarningCode
from dragoman.search.hypothesis import Finished, Hypothesis
from dragoman.text.checks import check
from dragoman.text.formats import parse
from dragoman.text.sentences import Segmenter
from dragoman.translators.interface import Leg
from dragoman.translators.neural.draft import read_draft
from dragoman.translators.neural.prefix import with_stand_ins
from dragoman.translators.neural.profile import ModelProfile
from dragoman.translators.neural.reading import Alphabet, ModelSegment
from dragoman.translators.neural.searches import SearchResult, first_search
from dragoman.translators.neural.spec import ModelSpec, Tokenizer
from dragoman.translators.neural.translator import NeuralTranslator
from loadtests.corpus import read_lines

_LETTER = regex.compile(r"[\p{L}\p{M}]")
_PIECES = 16_000
_MAX_LENGTH = 512  # tokens, as most models have
_COVERAGE_WITH_BYTES = 0.98  # of the characters, so that the rarer ones are spelt in bytes


def learnt_tokenizer(lines: list[str], *, byte_fallback: bool) -> PieceTokenizer:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        model_type="bpe",
        vocab_size=_PIECES,
        hard_vocab_limit=False,
        byte_fallback=byte_fallback,
        character_coverage=_COVERAGE_WITH_BYTES if byte_fallback else 1.0,
        num_threads=1,
        minloglevel=2,
    )
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "learnt.spm").write_bytes(model.getvalue())
        return PieceTokenizer(path)


def real_tokenizers(path: Path) -> tuple[PieceTokenizer, PieceTokenizer]:
    """The source's and the target's, from an OPUS-MT folder or from one SentencePiece file."""
    if path.is_file():
        return PieceTokenizer(path), PieceTokenizer(path)
    vocabulary = path / "vocab.json"
    return (
        PieceTokenizer(path / "source.spm", vocabulary),
        PieceTokenizer(path / "target.spm", vocabulary),
    )


class Bench(NamedTuple):
    profile: ModelProfile
    leg: Leg


def bench_for(source: str, target: str, reader: PieceTokenizer, writer: PieceTokenizer) -> Bench:
    spec = ModelSpec(
        tokenizer=reader,
        target_tokenizer=writer,
        prefixes=defaultdict(list),
        forced={},
        end_token=writer.id_of("</s>") or 0,
        max_length=_MAX_LENGTH,
    )
    # A reference is for its whole line, so the line is not split.
    return Bench(
        ModelProfile(spec), Leg(Route("", source, target), Options(split_sentences="none"))
    )


def segments_of(bench: Bench, line: str) -> Iterator[ModelSegment]:
    for block in parse(line, bench.leg.options).blocks:
        for sentence in Segmenter(bench.leg.options).sentences(block, bench.leg.route.source):
            yield from bench.profile.source.segments(sentence)


def hidden_letters(segment: ModelSegment) -> int:
    return sum(len(_LETTER.findall(segment.block.text, s.start, s.end)) for s in segment.spans)


def as_writable(reference: str, tokenizer: Tokenizer) -> str:
    """With plain signs where the vocabulary lacks others, such as “ and ¿, as its model writes."""
    if tokenizer.unknown not in tokenizer.encode(reference):
        return reference
    spelt = map(Alphabet(tokenizer).spell, reference)
    return "".join(old if new is None else new for old, new in zip(reference, spelt, strict=True))


def warnings_with(bench: Bench, segment: ModelSegment, reference: str) -> dict[WarningCode, str]:
    """What the pipeline says if the model writes the reference, with even attention."""
    model, node = bench.profile.spec, Hypothesis()
    written = as_writable(with_stand_ins(reference, segment).text, model.target_tokenizer)
    tokens = model.target_tokenizer.encode(written)
    for token in [*tokens, model.end_token]:
        node = Hypothesis(token, 0.0, node)
    found = Finished(node, len(tokens) + 1, 1, "eos")
    attention = [np.ones((1, len(segment.tokens)), np.float32)] * found.length
    task = first_search(model, segment.tokens, bench.leg.route, bench.leg.options, (0, 0))
    draft = read_draft(
        found,
        SearchResult(task, [found], attention),
        attention if segment.needs_alignment else None,
        segment,
        model.target_tokenizer,
        bench.profile.speller(bench.leg.route.target),
    )
    [candidate] = NeuralTranslator(bench.profile).candidates(segment, [draft], bench.leg)
    return dict(check(segment, candidate, bench.leg.route))


def measure(bench: Bench, lines: list[str], references: list[str], *, show: bool) -> str:
    hidden, warned, codes = 0, 0, Counter[str]()
    for line, reference in zip(lines, references, strict=True):
        segments = list(segments_of(bench, line))
        hidden += sum(map(hidden_letters, segments))
        warnings: dict[WarningCode, str] = {}
        if len(segments) > 1:
            warnings = {WarningCode.SENTENCE_SPLIT: "the line was cut"}
        elif segments and segments[0].has_words:
            warnings = warnings_with(bench, segments[0], reference)
        warned += bool(warnings)
        codes.update(map(str, warnings))
        if show and warnings:
            print(f"  {line}\n  {reference}\n    {'; '.join(warnings.values())}")
    letters = sum(len(_LETTER.findall(line)) for line in lines)
    _, source, target, _ = bench.leg.route
    return (
        f"{source} to {target}: {hidden / letters:.3%} of letters hidden,"
        f" {warned / len(lines):.2%} of lines warned {dict(codes.most_common())}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m loadtests.scripts", description=__doc__)
    parser.add_argument("english", type=Path)
    parser.add_argument("others", nargs="+", type=Path, help="named by language, as news.th")
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument(
        "--tokenizer",
        type=Path,
        help="an OPUS-MT folder, for the direction into English, or a SentencePiece file;"
        " default: one that is learnt from each pair of files, and knows every letter",
    )
    kinds.add_argument("--bytes", action="store_true", help="learn one with byte-fallback pieces")
    parser.add_argument("--show", action="store_true", help="print each line that drew a warning")
    arguments = parser.parse_args()
    english = read_lines(arguments.english)
    for path in arguments.others:
        lines, language = read_lines(path, len(english)), path.suffix[1:]
        if arguments.tokenizer:
            own, of_english = real_tokenizers(arguments.tokenizer)
        else:
            own = of_english = learnt_tokenizer(english + lines, byte_fallback=arguments.bytes)
        into_english = bench_for(language, PIVOT, own, of_english)
        print(measure(into_english, lines, english, show=arguments.show), flush=True)
        from_english = bench_for(PIVOT, language, of_english, own)
        print(measure(from_english, english, lines, show=arguments.show), flush=True)


if __name__ == "__main__":
    main()
