"""Firefox Translations: Marian's own files, for a Transformer with a recurrent decoder."""

from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F
import yaml
from torch import Tensor

from dragoman.catalog.firefox import pairs_in_name
from dragoman.checkpoint_files import ConfigFile, damaged, firefox_files
from dragoman.errors import LoadError, brief
from dragoman.loaders.bart_layout import sinusoids
from dragoman.loaders.checkpoint import Checkpoint
from dragoman.loaders.marian_binary import MarianBinary
from dragoman.loaders.pairs import STATE_THEM, StatedLanguages
from dragoman.loaders.tokenizer import PieceTokenizer
from dragoman.nn.config import TransformerConfig
from dragoman.nn.transformer import Weights
from dragoman.options.runtime import LONGEST_SENTENCE

SETTINGS, TABLE, OUTPUT_BIAS = "special:model.yml", "Wemb", "decoder_ff_logit_out_b"
# What every published model says. One that says otherwise is another network.
NETWORK = {
    "type": "transformer",
    "dec-cell": "ssru",
    "transformer-decoder-autoreg": "rnn",
    "transformer-ffn-activation": "relu",
    "transformer-ffn-depth": 2,
    "transformer-no-projection": False,
    "transformer-preprocess": "",
    "transformer-postprocess": "dan",
    "transformer-postprocess-emb": "d",
    "transformer-postprocess-top": "",
    "transformer-train-position-embeddings": False,
    "transformer-tied-layers": [],
    "right-left": False,
}
_LONGEST_SETTINGS, _MOST_LAYERS = 1 << 16, 100
# For each of a layer's weights, the tensors that make it by rows; and those that make its bias.
_LAYER_NAMES = {
    "attention.norm": ("self_Wo_ln_scale", "self_Wo_ln_bias"),
    "attention.qkv": ("self_Wq self_Wk self_Wv", "self_bq self_bk self_bv"),
    "attention.out": ("self_Wo", "self_bo"),
    "recurrence.norm": ("rnn_ffn_ln_scale", "rnn_ffn_ln_bias"),
    "recurrence.gates": ("rnn_W rnn_Wf", "rnn_bf"),
    "cross.norm": ("context_Wo_ln_scale", "context_Wo_ln_bias"),
    "cross.q": ("context_Wq", "context_bq"),
    "cross.kv": ("context_Wk context_Wv", "context_bk context_bv"),
    "cross.out": ("context_Wo", "context_bo"),
    "feed_forward.norm": ("ffn_ffn_ln_scale", "ffn_ffn_ln_bias"),
    "feed_forward.up": ("ffn_W1", "ffn_b1"),
    "feed_forward.down": ("ffn_W2", "ffn_b2"),
}


def load_firefox(folder: Path, stated: StatedLanguages) -> Checkpoint:
    files = firefox_files(folder)
    if not (pairs := stated.pairs or pairs_in_name(files.model.name)):
        raise LoadError(
            f"{files.model} has no language pair in its name, as model.ende.intgemm.alphas.bin has."
            f" {STATE_THEM}"
        )
    config, weights = firefox_network(files.model)
    tokenizers = {path: PieceTokenizer(path) for path in set(files[1:])}
    for path, size in zip(files[1:], (config.source_vocabulary, config.vocabulary), strict=True):
        if tokenizers[path].size != size or tokenizers[path].id_of("</s>") != 0:
            raise LoadError(
                f"{path} has {tokenizers[path].size} pieces, and {files.model.name} needs {size}"
                " that start with </s>; the files are not from one model"
            )
    return Checkpoint(
        config=config,
        weights=weights,
        tokenizer=tokenizers[files.source_vocabulary],
        target_tokenizer=tokenizers[files.target_vocabulary],
        prefixes={pair: [] for pair in pairs},
        start_token=config.vocabulary,
        end_token=0,
    )


def firefox_network(path: Path) -> tuple[TransformerConfig, Weights]:
    file = MarianBinary(path)
    config = firefox_config(_settings_in(file))
    for name, shape in stored_shapes(config).items():
        if name not in file.items:
            raise LoadError(f"{path} lacks the weight {name}")
        if (found := file.items[name].shape) != shape:
            raise LoadError(f"{path}: {name} has shape {found}, but its settings imply {shape}")
    return config, firefox_weights(config, file.read)


def _settings_in(file: MarianBinary) -> ConfigFile:
    if SETTINGS not in file.items or file.items[SETTINGS].size > _LONGEST_SETTINGS:
        raise damaged(file.path, f"it has no {SETTINGS} of a usual size")
    try:
        content = yaml.safe_load(file.raw(SETTINGS).partition(b"\0")[0])
    except (yaml.YAMLError, RecursionError, ValueError):
        content = None
    if not isinstance(content, dict):
        raise damaged(file.path, f"its {SETTINGS} is not a YAML mapping")
    return ConfigFile(file.path, content)


def firefox_config(settings: ConfigFile) -> TransformerConfig:
    for key, usual in NETWORK.items():
        if (value := settings.get(key)) is not None and value != usual:
            raise settings.error(f"{key} is {brief(value)}, and only {usual!r} is supported")
    width, heads = settings.number("dim-emb"), settings.number("transformer-heads")
    if width % heads or width % 2 or width < 4:
        raise settings.error(f"dim-emb, {width}, must be even and a multiple of the {heads} heads")
    match settings.get("dim-vocabs"):
        case [int(source), int(target)] if min(source, target) > 0:
            pass
        case other:
            raise settings.error(f"dim-vocabs must be two sizes; got {brief(other)}")
    depths = settings.number("enc-depth"), settings.number("dec-depth")
    if max(depths) > _MOST_LAYERS:
        raise settings.error(f"a stack has {max(depths)} layers, and the limit is {_MOST_LAYERS}")
    return TransformerConfig(
        vocabulary=target,
        own_source_vocabulary=None if settings.get("tied-embeddings-all") else source,
        width=width,
        heads=heads,
        head_size=width // heads,
        feed_forward=settings.number("transformer-dim-ffn"),
        encoder_layers=depths[0],
        decoder_layers=depths[1],
        max_length=LONGEST_SENTENCE,
        activation="relu",
        biased=True,
        norm_first=False,
        norm_epsilon=1e-6,
        recurrent=True,
        own_start_token=True,
        guided=settings.get("transformer-guided-alignment-layer") == "last",
    )


def stored_names(config: TransformerConfig) -> dict[str, list[str]]:
    """For each of our weights but the positions, the stored tensors that make it."""
    table = f"decoder_{TABLE}" if config.own_source_vocabulary else TABLE
    names = {"embedding": [table], "output": [table], "output.bias": [OUTPUT_BIAS]}
    if config.own_source_vocabulary:
        names["source_embedding"] = [f"encoder_{TABLE}"]
    for name in config.weight_shapes():
        if name.startswith(("encoder.", "decoder.")):
            stack, index, part = name.removesuffix(".bias").split(".", 2)
            parts = _LAYER_NAMES[part][name.endswith(".bias")].split()
            names[name] = [f"{stack}_l{int(index) + 1}_{each}" for each in parts]
    return names


def stored_shapes(config: TransformerConfig) -> dict[str, tuple[int, ...]]:
    """Marian's matrices are [inputs, outputs], and its vectors [1, size]."""
    ours, shapes = config.weight_shapes(), dict[str, tuple[int, ...]]()
    for name, parts in stored_names(config).items():
        rows, *columns = ours["output" if name == "embedding" else name]
        rows //= 2 if ".recurrence.gates" in name else len(parts)
        for part in parts:
            shapes[part] = (rows, *columns) if TABLE in part else (*(columns or [1]), rows)
    return shapes


def firefox_weights(config: TransformerConfig, read: Callable[[str], Tensor]) -> Weights:
    """With attention's scale folded into the queries, and the embedding's into its table."""
    names = stored_names(config)

    def part(name: str) -> Tensor:
        tensor = read(name) if TABLE in name else read(name).T.squeeze(1)
        return tensor * config.head_size**-0.5 if name.endswith(("_Wq", "_bq")) else tensor

    def weights(name: str) -> Tensor:
        if name == "positions":
            return sinusoids(config, first=0, steps=config.width // 2 - 1)
        parts = [part(each) for each in names[name]]
        tensor = torch.cat(parts) if len(parts) > 1 else parts[0].contiguous()
        if name.endswith("recurrence.gates.bias"):  # only the gate has one
            return F.pad(tensor, (config.width, 0))
        if name == "embedding":  # the decoder starts from zeros
            return F.pad(tensor, (0, 0, 0, 1)).mul_(config.width**0.5)
        return tensor * config.width**0.5 if name == "source_embedding" else tensor

    return weights
