"""Learns one SentencePiece vocabulary for both languages, and writes its files."""

import io
import json
import string
from collections.abc import Sequence
from pathlib import Path

import sentencepiece

from dragoman.catalog.firefox import name_of_pair
from dragoman.errors import InvalidField
from dragoman.loaders.tokenizer import PieceTokenizer
from dragoman.training.recipe import Recipe

END_TOKEN = 0
_MOST_SENTENCES = 2_000_000
_FIREFOX_MULTIPLE = 8  # Mozilla's engine takes no other number of outputs


def _learn(pairs: Sequence[tuple[str, str]], size: int, *, byte_fallback: bool) -> bytes:
    stride, model = 1 + 2 * len(pairs) // _MOST_SENTENCES, io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(text for pair in pairs[::stride] for text in pair),
            model_writer=model,
            model_type="bpe",
            vocab_size=size,
            hard_vocab_limit=False,  # a small corpus has fewer pieces to give
            character_coverage=1.0,
            # The text pipeline's stand-ins, such as X1, must be readable whatever the corpus holds.
            required_chars=string.ascii_letters + string.digits,
            byte_fallback=byte_fallback,
            eos_id=END_TOKEN,
            unk_id=1,
            bos_id=-1,
            minloglevel=2,
        )
    except (RuntimeError, ValueError) as error:
        cause = str(error).rpartition("] ")[2] or error
        raise InvalidField(f"no vocabulary of {size} can be learnt: {cause}") from None
    return model.getvalue()


def write_vocabulary(folder: Path, pairs: Sequence[tuple[str, str]], recipe: Recipe) -> None:
    is_firefox = recipe.architecture == "firefox"
    model = _learn(pairs, recipe.vocabulary, byte_fallback=is_firefox)
    learnt = sentencepiece.SentencePieceProcessor(model_proto=model)
    if is_firefox:
        if spare := learnt.get_piece_size() % _FIREFOX_MULTIPLE:
            model = _learn(pairs, learnt.get_piece_size() - spare, byte_fallback=True)
        (folder / f"vocab.{name_of_pair(recipe.source, recipe.target)}.spm").write_bytes(model)
        return
    pieces = [*map(learnt.id_to_piece, range(learnt.get_piece_size())), "<pad>"]
    about = {
        "tokenizer_class": "MarianTokenizer",
        "source_lang": recipe.source,
        "target_lang": recipe.target,
        "separate_vocabs": False,
    }
    for name in ("source.spm", "target.spm"):
        (folder / name).write_bytes(model)
    (folder / "vocab.json").write_text(json.dumps({piece: i for i, piece in enumerate(pieces)}))
    (folder / "tokenizer_config.json").write_text(json.dumps(about, indent=2) + "\n")


def open_vocabulary(folder: Path) -> PieceTokenizer:
    """Its last token is the pad token, which also starts the decoder. Firefox's has none."""
    if firefox := next(folder.glob("vocab.*.spm"), None):
        return PieceTokenizer(firefox)
    return PieceTokenizer(folder / "source.spm", folder / "vocab.json")
