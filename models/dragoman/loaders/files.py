"""Reads a checkpoint's files, with errors that name the file and the cause."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from dragoman.errors import LoadError


def existing(path: Path) -> Path:
    if not path.is_file():
        raise LoadError(f"{path} is missing; the model's folder must hold it")
    return path


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(existing(path).read_bytes())
    except (OSError, ValueError) as error:
        raise LoadError(f"{path} cannot be read as JSON: {error}") from error
    if not isinstance(content, dict):
        raise LoadError(f"{path} must hold a JSON object")
    return content


class WeightFile:
    """A safetensors file. It is mapped anew for each read, so read pages do not stay resident."""

    def __init__(self, path: Path) -> None:
        self.path = existing(path)
        try:
            with safe_open(path, "pt") as file:
                names = file.keys()
                self.shapes = {name: tuple(file.get_slice(name).get_shape()) for name in names}
        except (OSError, SafetensorError) as error:
            raise LoadError(f"{path} is damaged ({error}); delete it and get it again") from error

    def check(self, names: list[str], shape: tuple[int, ...]) -> None:
        """Fails unless these tensors, joined by rows, have this shape."""
        expected = (shape[0] // len(names), *shape[1:])
        for name in names:
            if name not in self.shapes:
                raise LoadError(f"{self.path} lacks the weight {name}")
            if self.shapes[name] != expected:
                raise LoadError(
                    f"{self.path}: {name} has shape {self.shapes[name]},"
                    f" but config.json implies {expected}"
                )

    def read(self, names: list[str]) -> Tensor:
        with safe_open(self.path, "pt") as file:
            tensors: list[Tensor] = [file.get_tensor(name) for name in names]
        return tensors[0] if len(tensors) == 1 else torch.cat(tensors)
