"""A tokenizer.json gives the same ids, text and ranges with every release of tokenizers.

It imports no transformers, so that it also runs beside a release that transformers does not allow.
"""

import json

import pytest
import tokenizers

from dragoman.loaders.tokenizer import JsonTokenizer
from support.sentences import GERMAN, NEWS


@pytest.fixture(scope="module")
def tokenizer(t5_folder):
    return JsonTokenizer(t5_folder / "tokenizer.json")


def test_ids_and_text(tokenizer):
    assert tokenizer.encode("The house is wonderful.") == [37, 629, 19, 1627, 5]
    assert tokenizer.decode([0, 644, 4598, 229, 19250, 5, 1]) == "Das Haus ist wunderbar."
    assert (tokenizer.size, tokenizer.unknown, tokenizer.specials[1]) == (32100, 2, "</s>")


def test_saved_truncation_and_padding_are_ignored(t5_folder, tmp_path):
    saved = json.loads((t5_folder / "tokenizer.json").read_bytes())
    saved["truncation"] = {"max_length": 3, "strategy": "LongestFirst", "stride": 0}
    saved["padding"] = {"strategy": {"Fixed": 9}, "direction": "Right", "pad_to_multiple_of": None}
    saved["padding"] |= {"pad_id": 0, "pad_type_id": 0, "pad_token": "<pad>"}
    (path := tmp_path / "tokenizer.json").write_text(json.dumps(saved))
    assert JsonTokenizer(path).encode("The house is wonderful.") == [37, 629, 19, 1627, 5]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("The  house\tis", ["The", "house", "is"]),
        ("ﬁne cafe\u0301", ["ﬁne", "cafe\u0301"]),
        ("Go 東京 now", ["Go", "東", "東京", "now"]),
        ("the😀😀s end", ["the", "😀😀", "s", "end"]),
        ("the\u200chouse", ["the", "house"]),
        ("the</s> <unk> end", ["the", "</s>", "<unk>", "end"]),
        ("", []),
    ],
)
def test_each_token_is_found_in_the_text(tokenizer, text, parts):
    assert [text[start:end] for start, end in tokenizer.offsets(text)] == parts


@pytest.mark.skipif(not hasattr(tokenizers.Encoding, "offsets"), reason="it reports no offsets")
def test_ranges_are_the_librarys_own(tokenizer, t5_folder):
    theirs = tokenizers.Tokenizer.from_file(str(t5_folder / "tokenizer.json"))
    for text in [*NEWS, *GERMAN]:
        assert tokenizer.offsets(text) == theirs.encode(text, add_special_tokens=False).offsets


def test_words_can_be_encoded_by_themselves(tokenizer):
    assert tokenizer.splits_at_spaces
    for text in [*NEWS, *GERMAN]:
        assert tokenizer.encode(text) == [
            t for word in text.split() for t in tokenizer.encode(word)
        ]


def test_a_piece_that_spans_a_space_rules_that_out(t5_folder, tmp_path):
    saved = json.loads((t5_folder / "tokenizer.json").read_bytes())
    saved["model"]["vocab"][500][0] = "▁of▁the"
    (path := tmp_path / "tokenizer.json").write_text(json.dumps(saved))
    assert not JsonTokenizer(path).splits_at_spaces
