"""A network to train whose parameters are the tensors of transformers' Marian checkpoints."""

from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from dragoman.checkpoint_files import ConfigFile
from dragoman.loaders.bart_layout import SHARED, folded_weights, layer_names
from dragoman.loaders.marian import IMPOSSIBLE, marian_config, marian_positions
from dragoman.nn.config import TransformerConfig
from dragoman.nn.transformer import Weights
from dragoman.options.runtime import LONGEST_SENTENCE
from dragoman.training.recipe import Recipe
from dragoman.training.transformer import TransformerNetwork, initial_matrix
from dragoman.training.vocabulary import END_TOKEN

_BIAS = "final_logits_bias"


def marian_settings(recipe: Recipe, vocabulary: int) -> dict[str, Any]:
    """A config.json. transformers takes its defaults for generation from it too."""
    pad = vocabulary - 1
    return {
        "model_type": "marian",
        "architectures": ["MarianMTModel"],
        "dtype": "float32",  # to compute in; the file is half that size
        "vocab_size": vocabulary,
        "decoder_vocab_size": vocabulary,
        "d_model": recipe.width,
        "encoder_layers": recipe.encoder_layers,
        "decoder_layers": recipe.decoder_layers,
        "encoder_attention_heads": recipe.heads,
        "decoder_attention_heads": recipe.heads,
        "encoder_ffn_dim": recipe.feed_forward,
        "decoder_ffn_dim": recipe.feed_forward,
        "activation_function": "relu",
        "max_position_embeddings": LONGEST_SENTENCE,
        "scale_embedding": True,
        "dropout": recipe.dropout,
        "pad_token_id": pad,
        "decoder_start_token_id": pad,
        "eos_token_id": END_TOKEN,
        "forced_eos_token_id": END_TOKEN,
    }


class MarianNetwork(TransformerNetwork):
    def __init__(self, recipe: Recipe, vocabulary: int, device: torch.device) -> None:
        self.settings = marian_settings(recipe, vocabulary)
        config = marian_config(ConfigFile(Path("config.json"), self.settings))
        super().__init__(config, recipe.dropout, device)
        self._names = layer_names(config) | {"embedding": [SHARED]}
        self._positions = marian_positions(config).to(device)
        shapes = config.weight_shapes()
        tensors = {
            stored: _initial(stored, (shapes[name][0] // len(parts), *shapes[name][1:]), config)
            for name, parts in layer_names(config).items()
            for stored in parts
        }
        tensors[SHARED] = torch.randn(vocabulary - 1, config.width) * config.width**-0.5
        tensors[_BIAS] = torch.zeros(vocabulary - 1)
        self.parameters = {name: t.to(device).requires_grad_() for name, t in tensors.items()}
        self.table, self.bias = self.parameters[SHARED], self.parameters[_BIAS]

    def stored(self) -> dict[str, Tensor]:
        """The tensors of a Marian checkpoint, which has a row for the pad token."""
        return self.parameters | {
            SHARED: F.pad(self.table, (0, 0, 0, 1)),
            _BIAS: F.pad(self.bias, (0, 1), value=IMPOSSIBLE)[None],
        }

    def _weights(self) -> Weights:
        computed = {"positions": self._positions, "output": self.table, "output.bias": self.bias}
        return folded_weights(
            self._config,
            self._names,
            self.stored().__getitem__,
            scale_embedding=True,
            computed=computed,
        )


def _initial(name: str, shape: tuple[int, ...], config: TransformerConfig) -> Tensor:
    if len(shape) == 1:
        return torch.full(shape, float(name.endswith(".weight")))
    return initial_matrix(shape, config, is_last=name.endswith(("out_proj.weight", "fc2.weight")))
