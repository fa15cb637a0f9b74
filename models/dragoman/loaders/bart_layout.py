"""The config keys and weight names that Marian, M2M-100 and mBART share."""

import math
from collections.abc import Callable, Mapping

import torch
from torch import Tensor

from dragoman.checkpoint_files import ConfigFile
from dragoman.kernels.interface import Activation
from dragoman.loaders.weights import WeightFiles
from dragoman.nn.config import TransformerConfig
from dragoman.nn.transformer import Weights
from dragoman.options.runtime import LONGEST_SENTENCE

SHARED = "model.shared.weight"
_ACTIVATIONS: dict[str, Activation] = {
    "relu": "relu",
    "swish": "silu",
    "silu": "silu",
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
}
_LAYER_NAMES = {
    "attention.norm": ["self_attn_layer_norm"],
    "attention.qkv": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    "attention.out": ["self_attn.out_proj"],
    "cross.norm": ["encoder_attn_layer_norm"],
    "cross.q": ["encoder_attn.q_proj"],
    "cross.kv": ["encoder_attn.k_proj", "encoder_attn.v_proj"],
    "cross.out": ["encoder_attn.out_proj"],
    "feed_forward.norm": ["final_layer_norm"],
    "feed_forward.up": ["fc1"],
    "feed_forward.down": ["fc2"],
}


def read_config(
    settings: ConfigFile, *, norm_first: bool, default_activation: str
) -> TransformerConfig:
    activation = str(settings.get("activation_function", default_activation))
    if activation not in _ACTIVATIONS:
        raise settings.error(
            f"activation_function {activation!r} is not one of {', '.join(_ACTIVATIONS)}"
        )
    for key in ("attention_heads", "ffn_dim"):
        if settings.number(f"encoder_{key}") != settings.number(f"decoder_{key}"):
            raise settings.error(f"encoder_{key} and decoder_{key} differ, which is not supported")
    width, heads = settings.number("d_model"), settings.number("encoder_attention_heads")
    if width % heads or width % 2:
        raise settings.error(f"d_model, {width}, must be even and a multiple of the {heads} heads")
    source = settings.number("vocab_size")
    shared = settings.get("share_encoder_decoder_embeddings", True)
    return TransformerConfig(
        vocabulary=source if shared else settings.number("decoder_vocab_size", source),
        own_source_vocabulary=None if shared else source,
        width=width,
        heads=heads,
        head_size=width // heads,
        feed_forward=settings.number("encoder_ffn_dim"),
        encoder_layers=settings.number("encoder_layers"),
        decoder_layers=settings.number("decoder_layers"),
        max_length=min(LONGEST_SENTENCE, settings.number("max_position_embeddings", 1024)),
        activation=_ACTIVATIONS[activation],
        biased=True,
        norm_first=norm_first,
        norm_epsilon=1e-5,
    )


def layer_names(config: TransformerConfig) -> dict[str, list[str]]:
    """For each of our weights within the two stacks, the stored tensors that make it by rows."""
    names = {}
    for name in config.weight_shapes():
        kind = "bias" if name.endswith(".bias") else "weight"
        match name.removesuffix(".bias").split(".", 2):
            case [stack, "norm"]:
                names[name] = [f"model.{stack}.layer_norm.{kind}"]
            case [stack, "embedding", "norm"]:
                names[name] = [f"model.{stack}.layernorm_embedding.{kind}"]
            case [stack, index, part]:
                layer = f"model.{stack}.layers.{index}"
                names[name] = [f"{layer}.{stored}.{kind}" for stored in _LAYER_NAMES[part]]
    return names


def stored_weights(
    config: TransformerConfig,
    settings: ConfigFile,
    files: WeightFiles,
    *,
    scaled_by_default: bool,
    computed: Mapping[str, Tensor],
) -> Weights:
    """`folded_weights` from a checkpoint's files, which are checked first."""
    return folded_weights(
        config,
        _checked_names(config, settings, files),
        files.read,
        scale_embedding=settings.get("scale_embedding", scaled_by_default),
        computed=computed,
        in_place=True,
    )


def output_bias(config: TransformerConfig, files: WeightFiles) -> Tensor:
    """[vocabulary], and zeros if the files have none."""
    bias = torch.zeros(config.vocabulary)
    if "final_logits_bias" in files.shapes:
        files.check(["final_logits_bias"], (1, config.vocabulary))
        bias += files.read("final_logits_bias")[0]
    return bias


def _checked_names(
    config: TransformerConfig, settings: ConfigFile, files: WeightFiles
) -> dict[str, list[str]]:
    """`layer_names` with the tables, once the files are known to hold them all."""
    encoder, decoder = (f"model.{stack}.embed_tokens.weight" for stack in ("encoder", "decoder"))
    tied = settings.get("tie_word_embeddings", True)
    copies = [decoder] if config.own_source_vocabulary else [SHARED, encoder, decoder]
    table = files.first_of(copies + ["lm_head.weight"] * tied)
    names = layer_names(config)
    names |= {"embedding": [table], "output": [table if tied else "lm_head.weight"]}
    if config.own_source_vocabulary:
        names["source_embedding"] = [encoder]
    shapes = config.weight_shapes()
    for name, stored in names.items():
        files.check(stored, shapes[name])
    return names


def folded_weights(
    config: TransformerConfig,
    names: Mapping[str, list[str]],
    read: Callable[[str], Tensor],
    *,
    scale_embedding: bool,
    computed: Mapping[str, Tensor],
    in_place: bool = False,
) -> Weights:
    """With attention's scale folded into the queries, and the embedding's into its table.

    `in_place` saves a copy of the table. It is safe only if `read` gives a new tensor each time.
    """

    def weights(name: str) -> Tensor:
        if name in computed:
            return computed[name]
        tensors = [
            read(stored).float() * config.head_size**-0.5 if ".q_proj." in stored else read(stored)
            for stored in names[name]
        ]
        tensor = tensors[0] if len(tensors) == 1 else torch.cat(tensors)
        if not (scale_embedding and name.endswith("embedding")):
            return tensor
        scale = math.sqrt(config.width)
        return tensor.float().mul_(scale) if in_place else tensor.float() * scale

    return weights


def sinusoids(config: TransformerConfig, *, first: int, steps: int) -> Tensor:
    """Sines, then cosines. Frequencies fall from 1 to 1/10,000 in `steps` steps."""
    frequencies = 10_000 ** (-torch.arange(config.width // 2, dtype=torch.float64) / steps)
    angles = torch.arange(first, first + config.max_length)[:, None] * frequencies
    return torch.cat((angles.sin(), angles.cos()), 1).float()
