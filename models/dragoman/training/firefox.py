"""A network to train in the architecture of Firefox Translations, and its model file."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import yaml
from torch import Tensor

from dragoman.checkpoint_files import ConfigFile
from dragoman.loaders.firefox import (
    NETWORK,
    OUTPUT_BIAS,
    SETTINGS,
    TABLE,
    firefox_config,
    firefox_weights,
    stored_names,
    stored_shapes,
)
from dragoman.loaders.marian_binary import BYTES, FLOAT32, QUANTIZED8, write_marian_binary
from dragoman.nn.transformer import Weights
from dragoman.training.batches import Example, by_length
from dragoman.training.loss import teacher_forced
from dragoman.training.recipe import Recipe
from dragoman.training.transformer import TransformerNetwork, initial_matrix

_CALIBRATION_SENTENCES, _CALIBRATION_BATCH = 512, 16


def firefox_settings(recipe: Recipe, vocabulary: int) -> dict[str, Any]:
    """Marian's settings of a model. They name no guided alignment, because none is trained."""
    return NETWORK | {
        "dim-emb": recipe.width,
        "dim-vocabs": [vocabulary, vocabulary],
        "enc-depth": recipe.encoder_layers,
        "dec-depth": recipe.decoder_layers,
        "transformer-heads": recipe.heads,
        "transformer-dim-ffn": recipe.feed_forward,
        "tied-embeddings-all": True,
    }


class FirefoxNetwork(TransformerNetwork):
    """`vocabulary` has no pad token. The decoder's start, which reads as zeros, serves as one."""

    def __init__(self, recipe: Recipe, vocabulary: int, device: torch.device) -> None:
        self._settings = firefox_settings(recipe, vocabulary)
        config = firefox_config(ConfigFile(Path(SETTINGS), self._settings))
        super().__init__(config, recipe.dropout, device)
        self._shapes = stored_shapes(config)
        self.parameters = {
            name: self._initial(name, shape).to(device).requires_grad_()
            for name, shape in self._shapes.items()
        }
        self.table, self.bias = self.parameters[TABLE], self.parameters[OUTPUT_BIAS]

    def _initial(self, name: str, shape: tuple[int, ...]) -> Tensor:
        if name == TABLE:
            return torch.randn(shape) / math.sqrt(self._config.width)
        if shape[0] == 1:  # The optimiser knows a vector by its having one dimension.
            return torch.full(shape[1:], float(name.endswith("_scale")))
        is_last = name.endswith(("_Wo", "_W2"))
        return initial_matrix(shape, self._config, is_last=is_last) / self._pace(name)

    def _pace(self, name: str) -> float:
        """A stored matrix is its parameter times this, so a wide one learns more slowly. At the
        table's rate, the encoder's sublayers soon drown what they are added to."""
        inputs = self._shapes[name][0]
        return 1 if name == TABLE else min(1, 4 / math.sqrt(inputs))

    def _stored(self, name: str) -> Tensor:
        parameter, pace = self.parameters[name].view(self._shapes[name]), self._pace(name)
        return parameter if pace == 1 else parameter * pace

    def _weights(self) -> Weights:
        weights = firefox_weights(self._config, self._stored)
        return lambda name: weights(name).to(self.table.device)

    def write(self, path: Path, examples: Sequence[Example]) -> None:
        """With int8 matrices, and the scales of their inputs, which Mozilla's engine may use."""
        items = {
            name: (FLOAT32 if shape[0] == 1 else QUANTIZED8, self._stored(name))
            for name, shape in self._shapes.items()
        }
        for name, scale in self._input_scales(examples).items():
            items[f"{name}_QuantMultA"] = FLOAT32, scale.view(1, 1)
        items[SETTINGS] = BYTES, torch.tensor([*yaml.safe_dump(self._settings).encode(), 0])
        write_marian_binary(path, dict(sorted(items.items())))

    @torch.no_grad()
    def _input_scales(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        """By Marian's rule, from the largest input that each matrix meets in each batch."""
        names, largest = stored_names(self._config), defaultdict[str, list[Tensor]](list)

        def note(x: Tensor, weight: Tensor) -> None:
            ours = next(name for name, packed in self._model.packed.items() if packed is weight)
            for name in names[ours]:
                largest[name].append(x.abs().max())

        self.dropout.stream, self._kernels.on_linear = None, note
        for batch in by_length(examples[:_CALIBRATION_SENTENCES], _CALIBRATION_BATCH, ""):
            largest[TABLE].append(teacher_forced(self, batch)[0].abs().max())
        self._kernels.on_linear = None
        largest["none"] = largest[TABLE]  # the output layer's name once it is cut to a shortlist
        spreads = {
            name: torch.std_mean(torch.stack(v), correction=0) for name, v in largest.items()
        }
        return {name: 127 / (mean + 1.1 * spread) for name, (spread, mean) in spreads.items()}
