"""Chooses the loader by the checkpoint's `model_type`."""

import os

from dragoman.errors import LoadError
from dragoman.loaders.checkpoint import Checkpoint
from dragoman.loaders.files import read_json
from dragoman.loaders.hub import resolve
from dragoman.loaders.t5 import load_t5

_LOADERS = {"t5": load_t5}


def open_checkpoint(model: str | os.PathLike[str]) -> Checkpoint:
    """Finds and checks a model. Its weights are read only when they are asked for."""
    folder = resolve(model)
    settings = read_json(folder / "config.json")
    family = str(settings.get("model_type"))
    if family not in _LOADERS:
        raise LoadError(
            f"{folder / 'config.json'}: model_type {family!r} is not supported;"
            f" use a model of type {', '.join(_LOADERS)}"
        )
    checkpoint = _LOADERS[family](folder, settings)
    vocabulary = checkpoint.config.vocabulary
    special = (checkpoint.start_token, checkpoint.end_token)
    if checkpoint.tokenizer.size > vocabulary or any(t not in range(vocabulary) for t in special):
        raise LoadError(
            f"{folder}: the tokenizer's {checkpoint.tokenizer.size} tokens, and the start and end"
            f" tokens {special}, must lie within the model's vocabulary of {vocabulary}"
        )
    return checkpoint
