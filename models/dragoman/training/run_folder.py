"""A training run's folder: its saved state while it runs, and the model when it ends."""

import contextlib
import fcntl
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save

from dragoman.catalog.firefox import name_of_pair
from dragoman.checkpoint_files import existing, read_json
from dragoman.errors import InvalidField, LoadError
from dragoman.training.baselines import build_network
from dragoman.training.batches import Example
from dragoman.training.firefox import FirefoxNetwork
from dragoman.training.marian import MarianNetwork
from dragoman.training.network import Network
from dragoman.training.recipe import Recipe
from dragoman.training.vocabulary import open_vocabulary

BASELINE = "dragoman-baseline"  # a model_type that no loader takes
_STATE = "training-state.pt"
_STATE_FORMAT = 1


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Makes the folder, and keeps other runs out of it."""
    path.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        stack.callback(os.close, folder := os.open(path, os.O_RDONLY))
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InvalidField(f"another run is training in {path}") from None
        yield


class RunFolder:
    """`identity` is all that the run depends on. Nothing of another run is ever overwritten."""

    def __init__(self, path: Path, identity: dict[str, Any]) -> None:
        self._path, self._identity = path, identity
        if not (path / _STATE).exists():
            if any(path.iterdir()):
                raise InvalidField(
                    f"{path} holds a finished model or other files; name a new folder"
                )
            self.save(None)

    def state(self) -> dict[str, Any] | None:
        """What was last saved, or None if training has not begun."""
        try:
            saved = torch.load(self._path / _STATE, map_location="cpu", weights_only=True)
        except Exception as error:  # torch raises many kinds
            raise LoadError(f"{self._path / _STATE} is damaged; name a new folder") from error
        changed = [k for k, v in self._identity.items() if saved["identity"].get(k, v) != v]
        if saved["state"] is not None and changed:
            raise InvalidField(
                f"{self._path} holds a run that differs in {', '.join(changed)};"
                " resume it unchanged, or name a new folder"
            )
        state: dict[str, Any] | None = saved["state"]
        return state

    def save(self, state: dict[str, Any] | None) -> None:
        partial = self._path / f"{_STATE}.part"
        with partial.open("wb") as file:
            torch.save({"format": _STATE_FORMAT, "identity": self._identity, "state": state}, file)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self._path / _STATE)

    def finish(
        self,
        recipe: Recipe,
        network: Network,
        history: list[dict[str, float]],
        held_out: Sequence[Example],
    ) -> None:
        count = sum(parameter.numel() for parameter in network.parameters.values())
        record = {"recipe": asdict(recipe), "parameters": count, "epochs": history}
        self._write("training.json", record)
        if isinstance(network, FirefoxNetwork):
            name = f"model.{name_of_pair(recipe.source, recipe.target)}.intgemm.alphas.bin"
            network.write(self._path / name, held_out)
        else:
            self._write_checkpoint(network)
        (self._path / _STATE).unlink()

    def _write_checkpoint(self, network: Network) -> None:
        settings, tensors = dict[str, Any](model_type=BASELINE), network.parameters
        if type(network) is MarianNetwork:
            settings, tensors = network.settings, network.stored()
            generation = {key: value for key, value in settings.items() if "token_id" in key}
            self._write("generation_config.json", generation | {"max_length": 512, "num_beams": 4})
        halves = {name: tensor.detach().cpu().half() for name, tensor in tensors.items()}
        (self._path / "model.safetensors").write_bytes(save(halves, {"format": "pt"}))
        self._write("config.json", settings)

    def _write(self, name: str, content: object) -> None:
        (self._path / name).write_text(json.dumps(content, indent=2) + "\n")


def open_network(folder: Path) -> tuple[Recipe, Network]:
    """A finished run, as the trainer had it."""
    recipe = Recipe(**read_json(folder / "training.json")["recipe"])
    network = build_network(recipe, open_vocabulary(folder).size, torch.device("cpu"))
    tensors = load_file(existing(folder / "model.safetensors"))
    if type(network) is MarianNetwork:  # without the pad token's row and bias
        tensors = {
            name: tensors[name].squeeze(0)[: len(parameter)]
            for name, parameter in network.parameters.items()
        }
    network.load(tensors)
    return recipe, network
