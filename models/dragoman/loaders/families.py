"""Chooses the loader by the folder's files, and by the `model_type` in its config.json."""

import itertools
import os
from collections.abc import Iterable, Mapping

from dragoman.catalog.hub import resolve
from dragoman.checkpoint_files import ConfigFile, is_firefox_folder
from dragoman.errors import LoadError
from dragoman.loaders.checkpoint import Checkpoint
from dragoman.loaders.firefox import load_firefox
from dragoman.loaders.m2m100 import load_m2m100
from dragoman.loaders.marian import load_marian
from dragoman.loaders.mbart import load_mbart
from dragoman.loaders.pairs import parse_stated
from dragoman.loaders.t5 import load_t5

_LOADERS = {"t5": load_t5, "marian": load_marian, "m2m_100": load_m2m100, "mbart": load_mbart}
_SMALL_WEIGHT = "encoder.0.attention.norm"  # every family has it


def open_checkpoint(
    model: str | os.PathLike[str],
    pairs: Iterable[str] = (),
    *,
    target_tokens: Mapping[str, str] = {},
    check_weights: bool = True,
) -> Checkpoint:
    """Finds and checks a model. Its weights are read only when they are asked for.

    `target_tokens` gives a target's token as the vocabulary writes it, as in {"pt-BR": ">>pob<<"}.
    Without `check_weights`, the weight files are opened and checked when a weight is first read.
    """
    folder = resolve(model)
    if is_firefox_folder(folder):
        return load_firefox(folder, parse_stated(pairs, target_tokens))
    settings = ConfigFile(folder / "config.json")
    family = str(settings.get("model_type"))
    if family not in _LOADERS:
        raise settings.error(
            f"model_type {family!r} is not supported; use a model of type {', '.join(_LOADERS)}"
        )
    checkpoint = _LOADERS[family](folder, settings, parse_stated(pairs, target_tokens))
    if check_weights:
        checkpoint.weights(_SMALL_WEIGHT)
    config, end = checkpoint.config, [checkpoint.end_token]
    for side, vocabulary, size, tokens in (
        (
            "source",
            config.source_vocabulary,
            checkpoint.tokenizer.size,
            checkpoint.prefixes.values(),
        ),
        (
            "target",
            config.vocabulary,
            checkpoint.target_tokenizer.size,
            [[checkpoint.start_token], *checkpoint.forced.values()],
        ),
    ):
        if (highest := max(size - 1, *itertools.chain(end, *tokens))) >= vocabulary:
            raise LoadError(
                f"{folder}: the tokenizer and config.json use {side} ids up to {highest}, but the"
                f" model's vocabulary has {vocabulary}; the files are not from one model"
            )
    return checkpoint
