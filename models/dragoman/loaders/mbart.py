"""mBART-50. Its network is BART's, with the norms before the sublayers and not after them."""

from dataclasses import replace
from pathlib import Path

from dragoman.checkpoint_files import ConfigFile
from dragoman.errors import LoadError
from dragoman.loaders import bart_layout
from dragoman.loaders.checkpoint import Checkpoint
from dragoman.loaders.pairs import LanguageTokens, StatedLanguages
from dragoman.loaders.tokenizer import (
    JsonTokenizer,
    PieceTokenizer,
    Tokenizer,
    Vocabulary,
    pieces_in,
)
from dragoman.loaders.weights import WeightFiles, on_first_use
from dragoman.nn.config import TransformerConfig
from dragoman.nn.transformer import Weights

# Their tokens follow the pieces in this order, which no file of the checkpoint need state.
_LANGUAGES = (
    "ar_AR cs_CZ de_DE en_XX es_XX et_EE fi_FI fr_XX gu_IN hi_IN it_IT ja_XX kk_KZ ko_KR lt_LT"
    " lv_LV my_MM ne_NP nl_XX ro_RO ru_RU si_LK tr_TR vi_VN zh_CN af_ZA az_AZ bn_IN fa_IR he_IL"
    " hr_HR id_ID ka_GE km_KH mk_MK ml_IN mn_MN mr_IN pl_PL ps_AF pt_XX sv_SE sw_KE ta_IN te_IN"
    " th_TH tl_XX uk_UA ur_PK xh_ZA gl_ES sl_SI"
)
_UNUSED_POSITIONS = 2  # the first rows of each table of positions


def bart_network(folder: Path, settings: ConfigFile) -> tuple[TransformerConfig, Weights]:
    """The network of an mBART or a BART checkpoint."""
    norm_first = settings.get("model_type") == "mbart"
    layers = bart_layout.read_config(settings, norm_first=norm_first, default_activation="gelu")
    config = replace(layers, embedding_norm=True, own_source_positions=True)

    def open_weights() -> Weights:
        files = WeightFiles(folder)
        computed = {"output.bias": bart_layout.output_bias(config, files)}
        rows = settings.number("max_position_embeddings", 1024) + _UNUSED_POSITIONS
        for name, stack in (("source_positions", "encoder"), ("positions", "decoder")):
            stored = f"model.{stack}.embed_positions.weight"
            files.check([stored], (rows, config.width))
            computed[name] = files.read(stored)[_UNUSED_POSITIONS:][: config.max_length].clone()
        return bart_layout.stored_weights(
            config, settings, files, scaled_by_default=False, computed=computed
        )

    return config, on_first_use(open_weights)


def load_mbart(folder: Path, settings: ConfigFile, stated: StatedLanguages) -> Checkpoint:
    config, weights = bart_network(folder, settings)
    tokenizer = _tokenizer(folder)
    found = {code: tokenizer.id_of(code) for code in _LANGUAGES.split()}
    ids = {code: token for code, token in found.items() if token is not None}
    if len(ids) < len(found) or max(ids.values()) >= config.vocabulary:
        raise LoadError(
            f"{folder} lacks some of mBART-50's {len(found)} language tokens. The first mBART,"
            " of 25 languages, places its tokens otherwise and is not supported"
        )
    tokenizer.specials |= {token: code for code, token in ids.items()}
    # What follows the underscore is no real territory, and mBART has one form of each language.
    languages = LanguageTokens(folder, ids, lambda token: token.partition("_")[0])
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


def _tokenizer(folder: Path) -> Tokenizer:
    model = folder / "sentencepiece.bpe.model"
    if (folder / "tokenizer.json").is_file():
        return JsonTokenizer(folder / "tokenizer.json")
    # fairseq puts its own four special tokens in the place of SentencePiece's three.
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *pieces_in(model)[3:], *_LANGUAGES.split(), "<mask>"]
    tokenizer = PieceTokenizer(model, Vocabulary({p: i for i, p in enumerate(pieces)}, model))
    tokenizer.specials[len(pieces) - 1] = "<mask>"
    return tokenizer
