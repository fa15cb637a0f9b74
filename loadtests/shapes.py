"""Models with the dimensions of published ones, and sentences for those with random weights."""

import json
import random
import shutil
from pathlib import Path
from typing import Any

import sentencepiece

CAPTIONS = Path(__file__).parents[1] / "models/checkpoints/multi30k-de-en"
_SHAPES = {  # width, heads, feed-forward, layers, vocabulary, activation
    "opus-mt-base": (512, 8, 2048, 6, 58101, "swish"),
    "opus-mt-big": (1024, 16, 4096, 6, 58101, "relu"),
    "nllb-600m": (1024, 16, 4096, 12, 256206, "relu"),
}
_TOKENIZER_FILES = ("source.spm", "target.spm", "tokenizer_config.json")  # beside vocab.json
SHAPES = tuple(_SHAPES)
MARIAN_SHAPES = tuple(shape for shape in SHAPES if shape.startswith("opus-mt"))
FIXED_TOKENS = 28  # in a source and in a target: about a news sentence in OPUS-MT's pieces


def save_random(shape: str, folder: Path) -> Any:
    """Returns the transformers model that it saved."""
    import torch
    import transformers

    width, heads, feed_forward, layers, vocabulary, activation = _SHAPES[shape]
    each = {"attention_heads": heads, "ffn_dim": feed_forward, "layers": layers}
    sizes: dict[str, Any] = {
        f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in each.items()
    }
    sizes |= {"d_model": width, "vocab_size": vocabulary, "scale_embedding": True}
    sizes |= {"activation_function": activation}
    torch.manual_seed(0)
    if shape in MARIAN_SHAPES:
        config = transformers.MarianConfig(**sizes, max_position_embeddings=512)
        model = transformers.MarianMTModel(config)
        model.final_logits_bias[0, config.eos_token_id] = -1e4  # so every search runs to its cap
    else:
        model = transformers.M2M100ForConditionalGeneration(transformers.M2M100Config(**sizes))
    model.eval().save_pretrained(folder)
    return model


def save_random_checkpoint(shape: str, folder: Path) -> Any:
    """A Marian shape with a tokenizer: the captions model's, and made-up words to fill it."""
    size = (model := save_random(shape, folder)).config.vocab_size
    for name in _TOKENIZER_FILES:
        shutil.copy(CAPTIONS / name, folder)
    *pieces, pad = json.loads((CAPTIONS / "vocab.json").read_bytes())
    pieces += [*(f"▁w{number}" for number in range(len(pieces), size - 1)), pad]
    (folder / "vocab.json").write_text(json.dumps({piece: id for id, piece in enumerate(pieces)}))
    return model


def save_deepened(source: Path, layers: int, folder: Path) -> None:
    """A trained Marian model with more layers, which cost what real ones do and change nothing.

    Each new sublayer adds zero and normalises again. So a stack's last gain and shift move to its
    new end, and all before them stay normalised.
    """
    import torch
    import transformers

    trained = transformers.MarianMTModel.from_pretrained(source)
    depth = {"encoder_layers": layers, "decoder_layers": layers}
    torch.manual_seed(0)
    deep = transformers.MarianMTModel(transformers.MarianConfig.from_pretrained(source, **depth))
    deep.load_state_dict(trained.state_dict(), strict=False)
    for side in ("encoder", "decoder"):
        stack, own = getattr(deep.model, side).layers, len(getattr(trained.model, side).layers)
        for name, weight in stack[own:].named_parameters():
            if "out_proj" in name or "fc2" in name:
                torch.nn.init.zeros_(weight)
        old_end, new_end = stack[own - 1], stack[-1]
        old_end.final_layer_norm, new_end.final_layer_norm = (
            new_end.final_layer_norm,
            old_end.final_layer_norm,
        )
    deep.eval().save_pretrained(folder)
    for name in (*_TOKENIZER_FILES, "vocab.json"):
        shutil.copy(source / name, folder)


def fixed_length_lines(count: int) -> list[str]:
    """Random words that are one token each, and make `FIXED_TOKENS` with the end token."""
    pieces = sentencepiece.SentencePieceProcessor(str(CAPTIONS / "source.spm"))
    words = [pieces.decode([id]) for id in range(len(pieces))]
    words = [word for word in words if word.isalpha() and len(pieces.encode(word)) == 1]
    chance = random.Random(0)
    return [" ".join(chance.choices(words, k=FIXED_TOKENS - 1)) for _ in range(count)]
