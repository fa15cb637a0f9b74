"""T5: its config, its weight names and its task prefixes."""

import re
from pathlib import Path
from typing import Any

from torch import Tensor

from dragoman.errors import LoadError
from dragoman.loaders.checkpoint import Checkpoint
from dragoman.loaders.files import WeightFile
from dragoman.loaders.tokenizer import Tokenizer
from dragoman.nn.config import Config

# Our name within a layer, to T5's sublayer (-1 is the last) and its names there.
_LAYER_NAMES = {
    "attention.norm": (0, ["layer_norm"]),
    "attention.qkv": (0, ["SelfAttention.q", "SelfAttention.k", "SelfAttention.v"]),
    "attention.out": (0, ["SelfAttention.o"]),
    "cross.norm": (1, ["layer_norm"]),
    "cross.q": (1, ["EncDecAttention.q"]),
    "cross.kv": (1, ["EncDecAttention.k", "EncDecAttention.v"]),
    "cross.out": (1, ["EncDecAttention.o"]),
    "feed_forward.norm": (-1, ["layer_norm"]),
    "feed_forward.up": (-1, ["DenseReluDense.wi"]),
    "feed_forward.down": (-1, ["DenseReluDense.wo"]),
}


def load_t5(folder: Path, settings: dict[str, Any]) -> Checkpoint:
    config = _config(folder, settings)
    tokenizer = Tokenizer(folder / "tokenizer.json", unknown="<unk>")
    file = WeightFile(folder / "model.safetensors")
    for name, shape in config.weight_shapes().items():
        file.check(_stored_names(name, file), shape)
    # transformers 5 always writes tie_word_embeddings as true, and keeps the fact in the first key.
    scaled = settings.get("scale_decoder_outputs", settings.get("tie_word_embeddings", True))

    def weights(name: str) -> Tensor:
        tensor = file.read(_stored_names(name, file))
        if name == "decoder.norm" and scaled:
            return tensor.float().mul(config.width**-0.5)
        return tensor

    end_token = settings.get("eos_token_id", 1)
    unwritable = {*tokenizer.specials, *range(tokenizer.size, config.vocabulary)}
    return Checkpoint(
        config=config,
        weights=weights,
        tokenizer=tokenizer,
        prefixes={pair: tokenizer.encode(text) for pair, text in _prefixes(folder, settings)},
        start_token=settings.get("decoder_start_token_id") or 0,
        end_token=end_token,
        suppressed=frozenset(unwritable - {end_token, tokenizer.unknown}),
        overflows_float16=True,
    )


def _config(folder: Path, settings: dict[str, Any]) -> Config:
    if (kind := settings.get("feed_forward_proj", "relu")) != "relu":
        raise LoadError(
            f"{folder / 'config.json'}: feed_forward_proj is {kind!r}; only 'relu' is supported"
        )

    def size(key: str, default: int | None = None) -> int:
        value = settings.get(key) or default
        if type(value) is not int or value < 1:
            raise LoadError(f"{folder / 'config.json'}: {key} must be positive; got {value!r}")
        return value

    return Config(
        vocabulary=size("vocab_size"),
        width=size("d_model"),
        heads=size("num_heads"),
        head_size=size("d_kv"),
        feed_forward=size("d_ff"),
        encoder_layers=size("num_layers"),
        decoder_layers=size("num_decoder_layers", size("num_layers")),
        norm_epsilon=settings.get("layer_norm_epsilon", 1e-6),
        max_length=size("n_positions", 512),
        position_buckets=size("relative_attention_num_buckets", 32),
        position_reach=size("relative_attention_max_distance", 128),
    )


def _prefixes(folder: Path, settings: dict[str, Any]) -> list[tuple[tuple[str, str], str]]:
    prefixes = [
        ((match[1], match[2]), task["prefix"])
        for name, task in (settings.get("task_specific_params") or {}).items()
        if (match := re.fullmatch(r"translation_(.+)_to_(.+)", name)) and "prefix" in task
    ]
    if not prefixes:
        raise LoadError(
            f"{folder / 'config.json'} names no language pair: task_specific_params needs an entry"
            ' such as "translation_en_to_de": {"prefix": "translate English to German: "}'
        )
    return prefixes


def _stored_names(name: str, file: WeightFile) -> list[str]:
    """The tensors in the file that, joined by rows, make one of our weights."""
    match name.split(".", 2):
        case ["output"] if "lm_head.weight" in file.shapes:
            return ["lm_head.weight"]
        case ["embedding" | "output"]:
            return ["shared.weight"]
        case [stack, "norm"]:
            return [f"{stack}.final_layer_norm.weight"]
        case [stack, "positions"]:
            return [f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
    stack, index, part = name.split(".", 2)
    sublayer, names = _LAYER_NAMES[part]
    sublayer %= 2 if stack == "encoder" else 3
    return [f"{stack}.block.{index}.layer.{sublayer}.{stored}.weight" for stored in names]
