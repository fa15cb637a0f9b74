"""Marian, the family of OPUS-MT and of the models that `dragoman train` writes."""

from pathlib import Path

from torch import Tensor

from dragoman.catalog.languages import best_match, languages_in
from dragoman.checkpoint_files import ConfigFile
from dragoman.errors import LoadError
from dragoman.loaders import bart_layout
from dragoman.loaders.checkpoint import Checkpoint
from dragoman.loaders.pairs import STATE_THEM, LanguageTokens, Pairs, StatedLanguages, pairs_between
from dragoman.loaders.tokenizer import PieceTokenizer, read_vocabulary
from dragoman.loaders.weights import WeightFiles, on_first_use
from dragoman.nn.config import TransformerConfig
from dragoman.nn.transformer import Weights

# The pad token is not part of Marian's own vocabulary, so it must have no share in the softmax.
IMPOSSIBLE = -1e4


def marian_config(settings: ConfigFile) -> TransformerConfig:
    return bart_layout.read_config(settings, norm_first=False, default_activation="gelu")


def marian_positions(config: TransformerConfig) -> Tensor:
    return bart_layout.sinusoids(config, first=0, steps=config.width // 2)


def marian_network(folder: Path, settings: ConfigFile) -> tuple[TransformerConfig, Weights]:
    config = marian_config(settings)
    pad = settings.number("pad_token_id", lowest=0)

    def open_weights() -> Weights:
        files = WeightFiles(folder)
        bias = bart_layout.output_bias(config, files)
        bias[pad : pad + 1] = IMPOSSIBLE
        computed = {"output.bias": bias, "positions": marian_positions(config)}
        return bart_layout.stored_weights(
            config, settings, files, scaled_by_default=False, computed=computed
        )

    return config, on_first_use(open_weights)


def load_marian(folder: Path, settings: ConfigFile, stated: StatedLanguages) -> Checkpoint:
    config, weights = marian_network(folder, settings)
    about = ConfigFile(folder / "tokenizer_config.json")
    vocabulary = target_vocabulary = read_vocabulary(folder / "vocab.json")
    if about.get("separate_vocabs"):
        target_vocabulary = read_vocabulary(folder / "target_vocab.json")
    # A model with several targets is told which by a token such as >>fra<<.
    tokens = LanguageTokens(folder, vocabulary.enclosed(">>", "<<"), lambda t: t.strip("<>"))
    pairs = stated.pairs or _own_pairs(about, tokens)
    by_target = {
        target: _prefix(about, tokens, target, stated.target_tokens.get(target))
        for target in dict.fromkeys(target for _, target in pairs)
    }
    return Checkpoint(
        config=config,
        weights=weights,
        tokenizer=PieceTokenizer(folder / "source.spm", vocabulary),
        target_tokenizer=PieceTokenizer(folder / "target.spm", target_vocabulary),
        prefixes={pair: by_target[pair[1]] for pair in pairs},
        start_token=settings.number(
            "decoder_start_token_id", settings.get("pad_token_id"), lowest=0
        ),
        end_token=settings.number("eos_token_id", 0, lowest=0),
    )


def _own_pairs(about: ConfigFile, tokens: LanguageTokens) -> Pairs:
    source_name, target_name = str(about.get("source_lang")), str(about.get("target_lang"))
    sources, targets = languages_in(source_name), list(tokens.by_tag)
    if len(tokens.ids) < 2 and len(named := languages_in(target_name)) == 1:
        targets = named
    if len(sources) > 1 and source_name == target_name:  # it reads whatever it writes
        sources += [target for target in targets if not best_match(target, sources)]
    if pairs := pairs_between(sources, targets):
        return pairs
    raise LoadError(
        f"{about.path} names no language pair: its source_lang and target_lang are"
        f" {source_name!r} and {target_name!r}. {STATE_THEM}"
    )


def _prefix(
    about: ConfigFile, tokens: LanguageTokens, target: str, stated: str | None
) -> list[int]:
    if not tokens.ids:
        return []  # The model has one target, so a stated token was only a guess.
    if len(tokens.ids) == 1 and stated is None and not best_match(target, tokens.by_tag):
        # A lone token for another language is a leftover, if the model names this as its target.
        named = languages_in(str(about.get("target_lang")))
        if len(named) == 1 and best_match(target, named):
            return []
    return [tokens.ids[tokens.find(target, stated)]]
