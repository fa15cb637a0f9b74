"""M2M-100 and NLLB. They are one network, and only their tokenizers tell them apart."""

import itertools
import re
from pathlib import Path

import torch

from dragoman.checkpoint_files import ConfigFile, read_json
from dragoman.errors import LoadError
from dragoman.loaders import bart_layout
from dragoman.loaders.checkpoint import Checkpoint
from dragoman.loaders.pairs import LanguageTokens, StatedLanguages
from dragoman.loaders.tokenizer import JsonTokenizer, PieceTokenizer, Tokenizer
from dragoman.loaders.weights import WeightFiles, on_first_use
from dragoman.nn.config import TransformerConfig
from dragoman.nn.transformer import Weights

# Their tokens follow vocab.json's in this order, which no file of the checkpoint need state.
_M2M_LANGUAGES = {
    "m2m100": "af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga"
    " gd gl gu ha he hi hr ht hu hy id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml"
    " mn mr ms my ne nl no ns oc or pa pl ps pt ro ru sd si sk sl so sq sr ss su sv sw ta th tl tn"
    " tr uk ur uz vi wo xh yi yo zh zu",
    "wmt21": "en ha is ja cs ru zh de",
}


def m2m100_network(folder: Path, settings: ConfigFile) -> tuple[TransformerConfig, Weights]:
    config = bart_layout.read_config(settings, norm_first=True, default_activation="relu")
    first = settings.number("pad_token_id", 1, lowest=0) + 1

    def open_weights() -> Weights:
        positions = bart_layout.sinusoids(config, first=first, steps=config.width // 2 - 1)
        computed = {"output.bias": torch.zeros(config.vocabulary), "positions": positions}
        return bart_layout.stored_weights(
            config, settings, WeightFiles(folder), scaled_by_default=True, computed=computed
        )

    return config, on_first_use(open_weights)


def load_m2m100(folder: Path, settings: ConfigFile, stated: StatedLanguages) -> Checkpoint:
    config, weights = m2m100_network(folder, settings)
    tokenizer, languages = _m2m(folder) if (folder / "vocab.json").is_file() else _nllb(folder)
    prefixes, forced = languages.on_both_sides(stated)
    return Checkpoint(
        config=config,
        weights=weights,
        tokenizer=tokenizer,
        target_tokenizer=tokenizer,
        prefixes=prefixes,
        forced=forced,
        start_token=settings.number("decoder_start_token_id", 2, lowest=0),
        end_token=settings.number("eos_token_id", 2, lowest=0),
    )


def _m2m(folder: Path) -> tuple[Tokenizer, LanguageTokens]:
    tokenizer = PieceTokenizer(folder / "sentencepiece.bpe.model", folder / "vocab.json")
    about = folder / "tokenizer_config.json"
    kind = str(read_json(about).get("language_codes", "m2m100"))
    if kind not in _M2M_LANGUAGES:
        raise LoadError(f"{about}: language_codes {kind!r} is not {' or '.join(_M2M_LANGUAGES)}")
    written = (f"__{code}__" for code in _M2M_LANGUAGES[kind].split())
    ids = dict(zip(written, itertools.count(tokenizer.size)))
    tokenizer.specials |= {token: text for text, token in ids.items()}
    # Northern Sotho has no two-letter code, and M2M-100 made one up.
    return tokenizer, LanguageTokens(
        folder, ids, lambda t: "nso" if t == "__ns__" else t.strip("_")
    )


def _nllb(folder: Path) -> tuple[Tokenizer, LanguageTokens]:
    tokenizer = JsonTokenizer(folder / "tokenizer.json")
    ids = {
        code: token
        for token, code in sorted(tokenizer.specials.items())
        if re.fullmatch(r"[a-z]{3}_[A-Z][a-z]{3}", code)
    }
    if len(ids) < 2:
        raise LoadError(f"{folder / 'tokenizer.json'} has no language tokens such as deu_Latn")
    languages = LanguageTokens(folder, ids, lambda token: token)
    # Each of NLLB's codes is a language apart. One that has no tag to itself keeps its code.
    tagged = set(languages.by_tag.values())
    languages.by_tag |= {code.replace("_", "-"): code for code in ids if code not in tagged}
    return tokenizer, languages
