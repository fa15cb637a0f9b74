"""A model is never given its unknown token, wherever in a word a character stands."""
# ruff: noqa: E501 - the tables have one case a line

import io
import string

import pytest
import sentencepiece

from dragoman.loaders.tokenizer import PieceTokenizer
from dragoman.translators.neural.profile import ModelProfile
from dragoman.translators.neural.spec import ModelSpec
from support.scripted import Scripted


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    """As in OPUS-MT's tc-big vocabularies, "▁–" is a piece and "–" is none. The same goes for É."""
    learnt, folder = io.BytesIO(), tmp_path_factory.mktemp("tokenizer")
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([string.printable + " – É"] * 9),
        model_writer=learnt,
        user_defined_symbols=["▁–", "▁É"],
        model_type="char",
        hard_vocab_limit=False,
        character_coverage=1.0,
        minloglevel=2,
    )
    (path := folder / "letters.spm").write_bytes(learnt.getvalue())
    tokenizer = PieceTokenizer(path)
    assert tokenizer.unknown in tokenizer.encode("a–b")
    assert tokenizer.unknown not in tokenizer.encode("– É")
    return ModelProfile(
        ModelSpec(
            tokenizer=tokenizer,
            target_tokenizer=tokenizer,
            prefixes={("en", "de"): []},
            forced={},
            end_token=tokenizer.id_of("</s>"),
            max_length=512,
        )
    )


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("We met in 1990–1995.", "We met in 1990-1995."),
        ("The line Paris–Lyon – which is new – opens.", "The line Paris-Lyon – which is new – opens."),
        ("We ask Émile and (Émile).", "We ask Émile and (X1)."),
    ],
)  # fmt: skip
def test_a_character_is_tested_where_it_stands(profile, text, seen):
    model = Scripted(profile)  # which fails if it is given the unknown token
    model(text)
    assert model.seen == [seen]
