"""Opens any model, served or baseline, as one function from lines to translations."""

from collections.abc import Callable, Sequence
from pathlib import Path

from dragoman.catalog.catalog import Catalog, CatalogEntry
from dragoman.catalog.hub import resolve
from dragoman.catalog.languages import parse_pairs
from dragoman.catalog.router import Router
from dragoman.checkpoint_files import is_firefox_folder, read_json
from dragoman.errors import TooLarge
from dragoman.evaluation.uncached_search import search_all
from dragoman.options import Options
from dragoman.options.runtime import LONGEST_SENTENCE
from dragoman.training.run_folder import BASELINE, open_network
from dragoman.training.vocabulary import open_vocabulary
from dragoman.translator import Translator

Translate = Callable[[Sequence[str], Options], list[str]]


def open_baseline(model: str, source: str | None, target: str | None) -> Translate | None:
    """None unless this is one of the study's networks, which cannot be served."""
    folder = resolve(model)
    if is_firefox_folder(folder):
        return None
    is_baseline = read_json(folder / "config.json").get("model_type") == BASELINE
    return _open_baseline(folder, source, target) if is_baseline else None


def with_translator(translator: Translator, source: str | None, target: str | None) -> Translate:
    def translate(lines: Sequence[str], options: Options) -> list[str]:
        run = translator.prepare(translator.route(lines, options, source, target), options)
        return [result.text for result in run.wait()]

    return translate


def _open_baseline(folder: Path, source: str | None, target: str | None) -> Translate:
    """It has no text pipeline, so every format is taken as raw."""
    (recipe, network), tokenizer = open_network(folder), open_vocabulary(folder)
    own = parse_pairs([f"{recipe.source}:{recipe.target}"])
    Router(Catalog([CatalogEntry(name=str(folder), location=str(folder), pairs=own)])).direction(
        source, target
    )

    def translate(lines: Sequence[str], options: Options) -> list[str]:
        sources = [tokenizer.encode(line) for line in lines]
        if (longest := max(map(len, sources))) >= LONGEST_SENTENCE:
            raise TooLarge(
                f"the model takes {LONGEST_SENTENCE} tokens, and a line has {longest + 1}"
            )
        return [tokenizer.decode(best.tokens()) for best in search_all(network, sources, options)]

    return translate
