"""A label that the model is unsure of is translated again as a sentence."""

import pytest

from dragoman import Sampling

TABLE = {"Polish": [("Polen", 0.9), ("Politur", 1.0)], "Polish.": [("Polnisch.", 0.2)]}


def test_the_sentence_is_taken_without_its_full_stop(table_model):
    result = table_model(TABLE)("Polish", include=["tokens"])
    assert (result.text, result.warnings) == ("Polnisch", [])
    assert "".join(each.token for each in result.sentences[0].tokens) == " Polnisch</s>"


def test_a_label_that_the_model_is_sure_of_costs_one_search(table_model):
    model = table_model({"Polish": [("Polnisch", 0.2)]})
    assert (model("Polish").text, len(model.tasks)) == ("Polnisch", 1)


@pytest.mark.parametrize("reply", [("Polish.", 0.1), ("Vielen Dank.", 0.9, 1.0), (".", 0.1)])
def test_a_copied_invented_or_empty_sentence_is_not_taken(table_model, reply):
    assert table_model(TABLE | {"Polish.": [reply]})("Polish").text == "Polen"


@pytest.mark.parametrize(
    "options",
    [
        {"strategy": Sampling(seed=1)},
        {"n_best": 2},
        {"min_tokens": 1},
        {"max_tokens": 2},
        {"format": "raw"},
        {"target_prefix": "Polen"},
    ],
)
def test_the_callers_own_choices_stand(table_model, options):
    assert table_model(TABLE)("Polish", **options).text == "Polen"


def test_the_real_model_gives_the_scores_and_details_of_the_text_returned(translator):
    pair = {"source": "en", "target": "de"}
    [result] = translator.translate("Empty", include=["tokens", "alignment", "trace"], **pair)
    [scored] = translator.score("Empty", "Leer", **pair)
    [sentence] = result.sentences
    assert (result.text, result.warnings) == ("Leer", [])
    assert result.score == pytest.approx(scored.score, abs=1e-3)
    assert [each.token for each in sentence.tokens] == [each.token for each in scored.tokens]
    assert len(sentence.alignment.weights) == len(sentence.trace.winner) == result.length


def test_what_is_taken_is_tidied_like_any_label(table_model):
    table = {"user": [("Nutzung", 0.9)], "user.": [("-Benutzer.", 0.2)]}
    assert table_model(table)("user").text == "Benutzer"


@pytest.mark.parametrize(("label", "target"), [("%d results", "fr"), ("%d files", "ro")])
def test_a_full_stop_in_one_token_with_a_stand_in_goes_too(translator, label, target):
    [result] = translator.translate(label, source="en", target=target)
    assert "%d" in result.text and "." not in result.text
