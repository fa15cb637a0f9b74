"""What the repairs of invented text, copied text and short labels gain and cost.

Each line is translated with them and without them. A sentence encoder and a language detector then
judge the results, and the lines that either suspects are printed to be read.
"""

import argparse
import contextlib
import json
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NoReturn
from unittest import mock

import torch

from dragoman import Translator
from dragoman.evaluation.reference_scores import ReferenceScorer
from dragoman.options import Options
from dragoman.results import WarningCode
from dragoman.text.language_detection.detection import language_chances
from dragoman.translators.neural import translator as neural
from dragoman.translators.neural.draft import Draft
from loadtests.corpus import add_corpus_arguments, read_lines

_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_ENCODER_BATCH = 32
_UNRELATED_BELOW = 0.4  # the cosine between a source and its translation
_FEWEST_WORDS_TO_DETECT = 4
_NUMBER_AND_LENGTH = {
    WarningCode.NUMBER_CHANGED,
    WarningCode.UNIT_CHANGED,
    WarningCode.OUTPUT_TOO_SHORT,
    WarningCode.OUTPUT_TOO_LONG,
}


@dataclass
class Run:
    """Some lines' translations under one setting."""

    texts: list[str]
    warnings: list[list[str]]
    cpu_seconds: float
    rows: int  # that the decoder computed, over all its steps

    def __add__(self, other: "Run") -> "Run":
        return Run(
            self.texts + other.texts,
            self.warnings + other.warnings,
            self.cpu_seconds + other.cpu_seconds,
            self.rows + other.rows,
        )


def _unchanged(drafts: list[Draft], *_: object) -> Generator[NoReturn, None, list[Draft]]:
    yield from ()
    return drafts


@contextlib.contextmanager
def _without_repairs() -> Iterator[None]:
    with mock.patch.multiple(neural, keep_faithful=_unchanged, retry_label_as_sentence=_unchanged):
        yield


def _translate(translator: Translator, lines: Sequence[str], source: str, target: str) -> Run:
    rows: list[int] = []
    translator.model.engine.on_step = lambda count, _: rows.append(count)
    started = time.process_time()
    results = translator.translate(lines, source=source, target=target)
    return Run(
        texts=[each.text for each in results],
        warnings=[[warning.code for warning in each.warnings] for each in results],
        cpu_seconds=time.process_time() - started,
        rows=sum(rows),
    )


def before_and_after(
    translator: Translator,
    lines: Sequence[str],
    languages: tuple[str, str],
    *,
    request_lines: int,
    cache: Path | None,
) -> tuple[Run, Run]:
    """Without the repairs, and with them. The two take turns, so that both meet the same noise."""
    source, target = languages
    totals = {name: Run([], [], 0.0, 0) for name in ("before", "after")}
    for turn, start in enumerate(range(0, len(lines), request_lines)):
        saved = cache and cache / f"{target}-{start}-{request_lines}.json"
        if saved and saved.exists():
            runs = {name: Run(**run) for name, run in json.loads(saved.read_text()).items()}
        else:
            runs, chunk = {}, lines[start : start + request_lines]
            for name in list(totals)[:: -1 if turn % 2 else 1]:
                with _without_repairs() if name == "before" else contextlib.nullcontext():
                    runs[name] = _translate(translator, chunk, source, target)
            if saved:
                saved.write_text(json.dumps({name: asdict(run) for name, run in runs.items()}))
        totals = {name: total + runs[name] for name, total in totals.items()}
    return totals["before"], totals["after"]


class SentenceEncoder:
    def __init__(self) -> None:
        from transformers import AutoModel, AutoTokenizer

        self._tokenizer = AutoTokenizer.from_pretrained(_ENCODER)
        self._model = AutoModel.from_pretrained(_ENCODER).eval()
        self._vectors: dict[str, torch.Tensor] = {}

    def similarities(self, sources: Sequence[str], texts: Sequence[str]) -> list[float]:
        self._encode(sorted({*sources, *texts} - self._vectors.keys(), key=len))
        pairs = zip(sources, texts, strict=True)
        return [float(self._vectors[source] @ self._vectors[text]) for source, text in pairs]

    @torch.inference_mode()
    def _encode(self, texts: list[str]) -> None:
        """A text's vector is the mean of its tokens' vectors, scaled to length 1."""
        for start in range(0, len(texts), _ENCODER_BATCH):
            batch = texts[start : start + _ENCODER_BATCH]
            inputs = self._tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
            states = self._model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]
            self._vectors |= zip(batch, torch.nn.functional.normalize(states.sum(1)), strict=True)


def _is_in_language(text: str, language: str) -> bool:
    if len(text.split()) < _FEWEST_WORDS_TO_DETECT:
        return False
    return [each for each, _ in language_chances(text, Options())[:1]] == [language]


def report_quality(before: Run, after: Run, references: Sequence[str], target: str) -> None:
    middle = len(references) // 2
    halves = {"all": slice(None), "first half": slice(middle), "second half": slice(middle, None)}
    for name, part in halves.items():
        scorer = ReferenceScorer(references[part], target)
        old, new = (scorer.score(run.texts[part]) for run in (before, after))
        codes = [set(each) for each in after.warnings[part]]
        print(
            f"{target}, {name}: chrF {old.chrf:.2f} to {new.chrf:.2f},"
            f" BLEU {old.bleu:.2f} to {new.bleu:.2f};"
            f" lines warned {sum(map(bool, codes)) / len(codes):.2%}, or"
            f" {sum(bool(each - _NUMBER_AND_LENGTH) for each in codes) / len(codes):.2%}"
            " without the warnings about numbers and length"
        )
    print(
        f"{target}: throughput lost {1 - before.cpu_seconds / after.cpu_seconds:.1%} by CPU time"
        f" ({before.cpu_seconds:.1f} s to {after.cpu_seconds:.1f} s),"
        f" and {1 - before.rows / after.rows:.1%} by decoder rows"
    )


def report_suspects(
    kind: str, lines: Sequence[str], after: Run, was: Sequence[bool], still: Sequence[bool]
) -> None:
    """`was` and `still` say which lines a judge suspects without the repairs and with them."""
    silent = [place for place, flag in enumerate(still) if flag and not after.warnings[place]]
    mended = sum(old and not new for old, new in zip(was, still, strict=True))
    print(
        f"{kind}: {sum(was)} before, {mended} of them mended; {sum(still)} after,"
        f" {len(silent)} of them without a warning"
    )
    for place in silent:
        print(f"  line {place + 1}: {lines[place]}\n    {after.texts[place]}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m loadtests.invented", description=__doc__)
    add_corpus_arguments(parser)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--request-lines", type=int, default=250, help="lines in one request")
    parser.add_argument("--cache", type=Path, help="a folder for this file's translations")
    parser.add_argument("--no-judges", action="store_true", help="report only scores and cost")
    arguments = parser.parse_args()
    translator = Translator.load(arguments.model, threads=arguments.threads)
    lines, source = read_lines(arguments.file), arguments.source
    encoder = None if arguments.no_judges else SentenceEncoder()
    if arguments.cache:
        arguments.cache.mkdir(parents=True, exist_ok=True)
    language_chances(lines[0], Options())  # A process loads the detector only once.
    for path in arguments.references:
        references, target = read_lines(path, len(lines)), path.suffix[1:]
        translator.model.profile.speller(target).load()
        before, after = runs = before_and_after(
            translator,
            lines,
            (source, target),
            request_lines=arguments.request_lines,
            cache=arguments.cache,
        )
        report_quality(before, after, references, target)
        if encoder is None:
            continue
        cosines = [encoder.similarities(lines, run.texts) for run in runs]
        unrelated = [[cosine < _UNRELATED_BELOW for cosine in each] for each in cosines]
        report_suspects(f"{target}, unrelated", lines, after, *unrelated)
        copied = [[_is_in_language(text, source) for text in run.texts] for run in runs]
        report_suspects(f"{target}, in the source language", lines, after, *copied)


if __name__ == "__main__":
    main()
