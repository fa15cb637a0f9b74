"""Scores any model, served or baseline, with the one search and sacreBLEU."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from dragoman.errors import TooLarge
from dragoman.languages import standard_tag
from dragoman.loaders.families import open_checkpoint
from dragoman.loaders.files import read_json
from dragoman.loaders.hub import resolve
from dragoman.options import Options
from dragoman.results import Pair
from dragoman.routing import Router
from dragoman.runtime import Runtime
from dragoman.training.folder import BASELINE, open_network
from dragoman.training.uncached import LONGEST, search_all
from dragoman.training.vocabulary import open_vocabulary
from dragoman.translator import Translator

Translate = Callable[[Sequence[str], Options], list[str]]
_RESAMPLES = 1000


def open_model(
    model: str, runtime: Runtime, source: str | None, target: str | None, pairs: Sequence[str] = ()
) -> Translate:
    folder = resolve(model)
    if read_json(folder / "config.json").get("model_type") == BASELINE:
        return _open_baseline(folder, source, target)
    translator = Translator(model, open_checkpoint(folder, pairs), runtime)

    def translate(lines: Sequence[str], options: Options) -> list[str]:
        run = translator.prepare(translator.route(lines, options, source, target), options)
        return [result.text for result in run.wait()]

    return translate


def _open_baseline(folder: Path, source: str | None, target: str | None) -> Translate:
    """It has no text pipeline, so every format is taken as raw."""
    (recipe, network), tokenizer = open_network(folder), open_vocabulary(folder)
    own = Pair(source=str(standard_tag(recipe.source)), target=str(standard_tag(recipe.target)))
    Router({str(folder): [own]}).route([], Options(), source, target)

    def translate(lines: Sequence[str], options: Options) -> list[str]:
        sources = [tokenizer.encode(line) for line in lines]
        if (longest := max(map(len, sources))) >= LONGEST:
            raise TooLarge(f"the model takes {LONGEST} tokens, and a line has {longest + 1}")
        return [tokenizer.decode(best.tokens()) for best in search_all(network, sources, options)]

    return translate


@dataclass(frozen=True, kw_only=True)
class Scores:
    bleu: float
    chrf: float
    length_ratio: float  # the translations' words over the references'
    bleu_signature: str
    chrf_signature: str
    texts: Sequence[str] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Gain:
    """In BLEU, over a baseline, with the 95% interval and the two-sided p of a paired bootstrap."""

    bleu: float
    low: float
    high: float
    p: float


class Judge:
    def __init__(self, references: Sequence[str], language: str | None = None) -> None:
        # Japanese and Korean would need MeCab, so they are scored by characters.
        tag = (standard_tag(language or "") or "").partition("-")[0]
        self._splitting = {"zh": "zh", "ja": "char", "ko": "char"}.get(tag, "13a")
        self._references = references
        self._bleu = BLEU(tokenize=self._splitting, references=[references], force=True)
        self._chrf = CHRF(references=[references])

    def score(self, texts: Sequence[str]) -> Scores:
        bleu = self._bleu.corpus_score(texts, None)
        return Scores(
            bleu=bleu.score,
            chrf=self._chrf.corpus_score(texts, None).score,
            length_ratio=bleu.ratio,
            bleu_signature=str(self._bleu.get_signature()),
            chrf_signature=str(self._chrf.get_signature()),
            texts=texts,
        )

    def gain(self, system: Scores, baseline: Scores) -> Gain:
        size = len(self._references)
        draws = np.random.default_rng(0).multinomial(size, [1 / size] * size, _RESAMPLES)
        by_sentence = BLEU(tokenize=self._splitting, effective_order=True)

        def resampled(texts: Sequence[str]) -> list[float]:
            pairs = zip(texts, self._references, strict=True)
            scores = (by_sentence.sentence_score(text, [reference]) for text, reference in pairs)
            counts = np.array([[*s.counts, *s.totals, s.sys_len, s.ref_len] for s in scores])
            return [
                BLEU.compute_bleu(row[:4], row[4:8], row[8], row[9], "exp").score
                for row in (draws @ counts).tolist()
            ]

        gains = np.subtract(resampled(system.texts), resampled(baseline.texts))
        low, high = np.percentile(gains, [2.5, 97.5]).tolist()
        against = min(int((gains <= 0).sum()), int((gains >= 0).sum()))
        p = min(1, 2 * (against + 1) / (_RESAMPLES + 1))
        return Gain(bleu=system.bleu - baseline.bleu, low=low, high=high, p=p)
