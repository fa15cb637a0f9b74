"""Invented and copied translations, on a model given as a table and on the real one."""
# ruff: noqa: E501 - the tables have one case a line

import pytest

from dragoman import Beam, Sampling

SOURCE = "The keeper hurt his knee before the break."
RIGHT = "Der Torwart verletzte sich vor der Pause am Knie."
OTHER = "Der Torwart hat sich vor der Pause am Knie verletzt."
INVENTED = ("Das Hotel liegt mitten in einer schönen Stadt.", 1.2, 1.4)
COPY = (SOURCE, 0.1)


def codes(result):
    return {warning.code for warning in result.warnings}


def test_a_confident_translation_costs_one_search(table_model):
    model = table_model({SOURCE: [(RIGHT, 0.3)]})
    assert (model(SOURCE).text, len(model.tasks)) == (RIGHT, 1)


@pytest.mark.parametrize(
    ("surprise", "without_source", "expected"),
    [(1.2, 7.0, set()), (0.7, 3.0, set()), (0.7, 1.0, {"output_unrelated"}), (3.0, 7.0, {"output_unrelated"})],
)  # fmt: skip
def test_the_limit_follows_the_models_own_figures(table_model, surprise, without_source, expected):
    result = table_model({SOURCE: [(RIGHT, surprise, without_source)]})(SOURCE)
    assert (result.text, codes(result)) == (RIGHT, expected)


@pytest.mark.parametrize("length_penalty", [0.0, 3.0])
def test_the_length_penalty_does_not_change_the_verdict(table_model, length_penalty):
    result = table_model({SOURCE: [INVENTED]})(SOURCE, length_penalty=length_penalty)
    assert codes(result) == {"output_unrelated"}


def test_a_wider_beam_mends_an_invention_with_its_scores_and_alternatives(table_model):
    model = table_model({SOURCE: [(RIGHT, 0.4, 4, 12), (OTHER, 0.5, 4, 12), INVENTED, INVENTED]})
    result = model(SOURCE, n_best=2, include=["tokens"])
    assert (result.text, result.score, codes(result)) == (RIGHT, pytest.approx(-0.4), set())
    assert [each.text for each in result.alternatives] == [OTHER]
    assert "".join(each.token for each in result.sentences[0].tokens) == f" {RIGHT}</s>"


def test_a_ban_mends_an_invention_that_a_wider_beam_prefers_too(table_model):
    result = table_model({SOURCE: [INVENTED, (RIGHT, 1.3, 6)]})(SOURCE)
    assert (result.text, codes(result)) == (RIGHT, set())


def test_an_invention_with_a_good_score_does_not_replace_the_first(table_model):
    confident = ("Wir danken Ihnen für Ihre Aufmerksamkeit.", 0.4, 0.5, 6)
    result = table_model({SOURCE: [confident, INVENTED]})(SOURCE)
    assert (result.text, codes(result)) == (INVENTED[0], {"output_unrelated"})


def test_a_copy_is_mended_by_banning_its_words(table_model):
    result = table_model({SOURCE: [COPY, (RIGHT, 0.4)]})(SOURCE)
    assert (result.text, result.score, codes(result)) == (RIGHT, pytest.approx(-0.4), set())


@pytest.mark.parametrize("other", [INVENTED, ("That goalie was injured shortly after noon.", 0.3)])
def test_a_copy_is_not_traded_for_an_invention_or_a_rewording(table_model, other):
    result = table_model({SOURCE: [COPY, other]})(SOURCE)
    assert (result.text, codes(result)) == (SOURCE, {"output_is_copy"})


@pytest.mark.parametrize("options", [{"strategy": Sampling(seed=1)}, {"target_prefix": "Das"}])
def test_samples_and_prefixes_are_warned_about_but_not_replaced(table_model, options):
    model = table_model({SOURCE: [INVENTED, (RIGHT, 0.4)]})
    result = model(SOURCE, **options)
    assert (result.text, codes(result), len(model.tasks)) == (INVENTED[0], {"output_unrelated"}, 2)


def test_a_sampled_copy_is_not_replaced(table_model):
    model = table_model({SOURCE: [COPY, (RIGHT, 0.4)]})
    result = model(SOURCE, strategy=Sampling(seed=1))
    assert (result.text, codes(result), len(model.tasks)) == (SOURCE, {"output_is_copy"}, 1)


def test_raw_is_not_judged(table_model):
    model = table_model({SOURCE: [INVENTED, (RIGHT, 0.4)]})
    result = model(SOURCE, format="raw")
    assert (result.text, codes(result), len(model.tasks)) == (INVENTED[0], set(), 1)


def test_later_searches_keep_the_callers_limits(table_model):
    model = table_model({SOURCE: [INVENTED]})
    model(SOURCE, strategy=Beam(8), min_tokens=3, max_tokens=30)
    searches = [task for task in model.tasks if not task.given]
    assert [task.options.width for task in searches] == [8, 12, 8]
    assert {(task.options.min_tokens, task.max_tokens) for task in searches} == {(3, 30)}


def test_both_legs_of_a_pivot_are_mended_or_warned_about(table_model):
    french = "Le gardien s'est blessé au genou avant la pause."
    invented = ("The hotel lies in the middle of a fine town.", 1.2, 1.4)
    second = {SOURCE: [COPY, (RIGHT, 0.4)], invented[0]: [(INVENTED[0], 0.2)]}
    mended = table_model({french: [(SOURCE, 0.3, 4, 12), invented], **second})
    result = mended(french, source="fr", via="first")
    assert (result.text, codes(result)) == (RIGHT, set())
    stubborn = table_model({french: [invented], **second})
    assert codes(stubborn(french, source="fr", via="first")) == {"output_unrelated"}


def test_the_real_model_is_brought_to_translate_what_it_copies(translator):
    text, pair = "Note: This command is unaware of workspaces.", {"source": "en", "target": "de"}
    [raw] = translator.translate(text, format="raw", **pair)
    [result] = translator.translate(text, include=["tokens", "alignment", "trace"], **pair)
    assert "This command" in raw.text
    assert ("Befehl" in result.text, codes(result)) == (True, set())
    [sentence] = result.sentences
    assert "".join(each.token for each in sentence.tokens) == f" {result.text}</s>"
    assert len(sentence.alignment.weights) == len(sentence.trace.winner) == result.length
    assert translator.translate(["It is late.", text], **pair)[1].text == result.text
