"""T5 and MADLAD-400: their config, their weight names and the prefixes that name a target."""

import re
from pathlib import Path

import torch
from torch import Tensor

from dragoman.checkpoint_files import ConfigFile
from dragoman.kernels.interface import Activation
from dragoman.loaders.checkpoint import Checkpoint
from dragoman.loaders.pairs import STATE_THEM, LanguageTokens, Pairs, StatedLanguages, pairs_between
from dragoman.loaders.tokenizer import JsonTokenizer, PieceTokenizer, Tokenizer
from dragoman.loaders.weights import WeightFiles, on_first_use
from dragoman.nn.config import TransformerConfig
from dragoman.nn.transformer import Weights

_FEED_FORWARDS: dict[str, Activation] = {
    "relu": "relu",
    "gelu": "gelu",
    "gated-relu": "relu",
    "gated-gelu": "gelu_tanh",
    "gated-silu": "silu",
}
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
    "feed_forward.gate": (-1, ["DenseReluDense.wi_1"]),
    "feed_forward.down": (-1, ["DenseReluDense.wo"]),
}


def t5_network(folder: Path, settings: ConfigFile) -> tuple[TransformerConfig, Weights]:
    config = _config(settings)
    return config, on_first_use(lambda: _open_weights(folder, settings, config))


def load_t5(folder: Path, settings: ConfigFile, stated: StatedLanguages) -> Checkpoint:
    (config, weights), tokenizer = t5_network(folder, settings), _tokenizer(folder)
    if tokenizer.id_of("<2en>") is None:
        tasks = _task_prefixes(settings, stated.pairs)
        prefixes = {pair: tokenizer.encode(text) for pair, text in tasks.items()}
    else:
        prefixes = _madlad_prefixes(folder, tokenizer, stated)
    return Checkpoint(
        config=config,
        weights=weights,
        tokenizer=tokenizer,
        target_tokenizer=tokenizer,
        prefixes=prefixes,
        start_token=settings.number("decoder_start_token_id", 0, lowest=0),
        end_token=settings.number("eos_token_id", 1, lowest=0),
        overflows_float16=True,
    )


def _open_weights(folder: Path, settings: ConfigFile, config: TransformerConfig) -> Weights:
    files = WeightFiles(folder)
    copies = ["shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight"]
    table = files.first_of(copies)
    # transformers 5 always writes tie_word_embeddings as true, and keeps the fact in the first key.
    said_tied = settings.get("tie_word_embeddings", True)
    tied = settings.get("scale_decoder_outputs", said_tied)
    own_head = not said_tied or (not tied and "lm_head.weight" in files.shapes)
    names = {"embedding": [table], "output": ["lm_head.weight" if own_head else table]}
    for name, shape in config.weight_shapes().items():
        names[name] = names.get(name) or _stored_names(name, config)
        files.check(names[name], shape)

    def weights(name: str) -> Tensor:
        tensors = list(map(files.read, names[name]))
        tensor = tensors[0] if len(tensors) == 1 else torch.cat(tensors)
        return tensor.float() * config.width**-0.5 if name == "decoder.norm" and tied else tensor

    return weights


def _tokenizer(folder: Path) -> Tokenizer:
    if (folder / "spiece.model").is_file() and not (folder / "tokenizer.json").is_file():
        return PieceTokenizer(folder / "spiece.model")
    return JsonTokenizer(folder / "tokenizer.json")


def _config(settings: ConfigFile) -> TransformerConfig:
    if (kind := str(settings.get("feed_forward_proj", "relu"))) not in _FEED_FORWARDS:
        raise settings.error(
            f"feed_forward_proj {kind!r} is not one of {', '.join(_FEED_FORWARDS)}"
        )
    size = settings.number
    return TransformerConfig(
        vocabulary=size("vocab_size"),
        width=size("d_model"),
        heads=size("num_heads"),
        head_size=size("d_kv"),
        feed_forward=size("d_ff"),
        encoder_layers=size("num_layers"),
        decoder_layers=size("num_decoder_layers", size("num_layers")),
        max_length=size("n_positions", 512),
        activation=_FEED_FORWARDS[kind],
        gated=kind.startswith("gated"),
        biased=False,
        norm_first=True,
        norm_epsilon=settings.get("layer_norm_epsilon", 1e-6),
        position_buckets=size("relative_attention_num_buckets", 32),
        position_reach=size("relative_attention_max_distance", 128),
    )


def _madlad_prefixes(
    folder: Path, tokenizer: Tokenizer, stated: StatedLanguages
) -> dict[tuple[str, str], list[int]]:
    """MADLAD-400 is told its target by a token such as <2de>, and is not told its source."""
    ids = tokenizer.enclosed("<2", ">")
    tokenizer.specials |= {token: text for text, token in ids.items()}
    tokens = LanguageTokens(folder, ids, lambda token: token.removeprefix("<2").removesuffix(">"))
    pairs = stated.pairs or pairs_between(tokens.by_tag, tokens.by_tag)
    # It is encoded as text, since the model expects the space that SentencePiece puts before it.
    by_target = {
        target: tokenizer.encode(tokens.find(target, stated.target_tokens.get(target)))
        for target in dict.fromkeys(target for _, target in pairs)
    }
    return {pair: by_target[pair[1]] for pair in pairs}


def _task_prefixes(settings: ConfigFile, pairs: Pairs) -> dict[tuple[str, str], str]:
    import langcodes  # here, so that the network can be loaded without it

    own = {
        (match[1], match[2]): task["prefix"]
        for name, task in (settings.get("task_specific_params") or {}).items()
        if (match := re.fullmatch(r"translation_(.+)_to_(.+)", name)) and "prefix" in task
    }
    if not own and not pairs:
        raise settings.error(f"task_specific_params names no language pair. {STATE_THEM}")

    def usual(pair: tuple[str, str]) -> str:
        source, target = (langcodes.get(tag).language_name() for tag in pair)
        return f"translate {source} to {target}: "

    return {pair: own[pair] if pair in own else usual(pair) for pair in pairs or own}


def _stored_names(name: str, config: TransformerConfig) -> list[str]:
    """The tensors in the file that, joined by rows, make one of the stacks' weights."""
    match name.split(".", 2):
        case [stack, "norm"]:
            return [f"{stack}.final_layer_norm.weight"]
        case [stack, "positions"]:
            return [f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
    stack, index, part = name.split(".", 2)
    sublayer, names = _LAYER_NAMES[part]
    if config.gated and part == "feed_forward.up":
        names = ["DenseReluDense.wi_0"]
    sublayer %= 2 if stack == "encoder" else 3
    return [f"{stack}.block.{index}.layer.{sublayer}.{stored}.weight" for stored in names]
