"""Opens any model, served or baseline, as one function from lines to translations."""

from collections.abc import Callable, Sequence
from pathlib import Path

from dragoman.errors import TooLarge
from dragoman.languages import standard_tag
from dragoman.loaders.families import open_checkpoint
from dragoman.loaders.files import read_json
from dragoman.loaders.hub import resolve
from dragoman.options import Options
from dragoman.results import Pair
from dragoman.routing import Router
from dragoman.runtime import LONGEST_SENTENCE, Runtime
from dragoman.training.folder import BASELINE, open_network
from dragoman.training.uncached import search_all
from dragoman.training.vocabulary import open_vocabulary
from dragoman.translator import Translator

Translate = Callable[[Sequence[str], Options], list[str]]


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
        if (longest := max(map(len, sources))) >= LONGEST_SENTENCE:
            raise TooLarge(
                f"the model takes {LONGEST_SENTENCE} tokens, and a line has {longest + 1}"
            )
        return [tokenizer.decode(best.tokens()) for best in search_all(network, sources, options)]

    return translate
