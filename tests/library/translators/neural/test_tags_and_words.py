"""Tags that touch each other, lie inside a word, hold nothing, or raise their text."""
# ruff: noqa: E501 - the tables have one case a line

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.scripted import Scripted, codes, echo, letter_profile, reverse, translates, unruly

RESIGNED = translates(
    ("Er", "He"), ("ist", "has"), ("am", "on"), ("Montag", "Monday"), ("gegangen", "resigned")
)
BOUGHT = translates(
    ("Er", "He"), ("wird", "will"), ("Brot", "bread"), ("dort", "there"), ("kaufen", "buy")
)


@pytest.mark.parametrize("legs", [1, 2])
@pytest.mark.parametrize(
    ("text", "seen", "script", "expected"),
    [
        ("about 10<sup>6</sup> cells", ["about X1 cells"], reverse, "cells 10<sup>6</sup> about"),
        ("C<sub>6</sub>H<sub>12</sub>O<sub>6</sub> and H<sub>2</sub>O mix", ["X1 and X2 mix"], reverse, "mix H<sub>2</sub>O and C<sub>6</sub>H<sub>12</sub>O<sub>6</sub>"),
        ("so 1.5<sup>-n</sup> km<sup>2</sup>", ["so X1 X2"], echo, None),
        ("true<sup><a href=#n>[1]</a></sup> here.<sup>2</sup> Go on", ["true here.", "Go on"], echo, None),
        ("the 4<sup>th</sup> day", ["the 4th day"], translates(("le", "the"), ("4e", "4th"), ("jour", "day")), "le 4<sup>e</sup> jour"),
        ("the 4<sup>th</sup> day", ["the 4th day"], translates(("der", "the"), ("4.", "4th"), ("Tag", "day")), "der 4. <sup></sup>Tag"),
        ("<b>Warning</b><span>The floor is wet.</span>", ["Warning", "The floor is wet."], echo, None),
        ("a <b>red</b><i>house</i>", ["a red house"], reverse, "<i>house</i> <b>red</b> a"),
        ("<b>Note</b>This is it", ["Note This is it"], echo, "<b>Note</b> This is it"),
        ("use <b>You</b>Tube", ["use YouTube"], reverse, "<b>You</b>Tube use"),
        ("<i>a car</i><u>pet</u>", ["a carpet"], translates(("ein", "a"), ("Teppich", "carpet")), "<i>ein Teppich</i><u></u>"),
        ("<i>it </i><b>f</b><u>ollows</u>", ["it follows"], translates(("es", "it"), ("folgt", "follows")), "<i>es</i> <b></b><u>folgt</u>"),
        ("<b>W</b>elcome home", ["Welcome home"], translates(("Willkommen", "Welcome"), ("daheim", "home")), "<b>Willkommen</b> daheim"),
        ("up to <x id=n/> words", ["up to X1 words"], reverse, "words <x id=n/> to up"),
        ("to<x/>day it rains", ["today it rains"], translates(("aujourd", "today"), ("+'", "today"), ("+hui", "it"), ("pleut", "rains")), "aujourd'hui<x/> pleut"),
        ("see <a id=x></a>the car", ["see the car"], echo, None),
        ("He <a href=u>has resigned</a> on Monday", ["He has resigned on Monday"], RESIGNED, "Er ist am Montag <a href=u>gegangen</a>"),
        ("He will <a href=u>buy bread</a> there", ["He will buy bread there"], BOUGHT, "Er wird <a href=u>Brot dort kaufen</a>"),
    ],
)  # fmt: skip
def test_what_the_model_reads_and_what_comes_back(translator, legs, text, seen, script, expected):
    scripts = {"script": script} if legs == 1 else {"script": echo, "then": script}
    model = Scripted(translator.model.profile, **scripts)
    result = model(text, format="html")
    assert (result.text, model.seen) == (expected or text, seen)
    assert "number_changed" not in codes(result)


def test_emphasis_that_is_left_with_nothing_does_not_show_as_text(translator):
    model = Scripted(translator.model.profile, translates(("es", "it"), ("folgt", "follows")))
    assert model("it **f**[ollows](u)", format="markdown").text == "es [folgt](u)"


def test_words_that_found_no_place_stand_apart(translator):
    """The one word goes to the first pair, so the others are written with the source's words."""
    model = Scripted(translator.model.profile, translates(("rot", "red")))
    result = model("**red** or **old** or **new**", format="markdown")
    assert result.text == "**rot** **old** **new**"
    assert "placement_guessed" in codes(result)


def test_emphasis_that_runs_on_keeps_a_word_in_its_last_sentence(translator):
    result = Scripted(translator.model.profile, reverse)("**Stop. Red** car", format="markdown")
    assert result.text == "**Stop. car Red**"


def test_two_pairs_of_stars_never_touch():
    script = translates(("红", "red"), ("+车", "car"))
    result = Scripted(letter_profile(), script)("**red** **car**", target="zh", format="markdown")
    assert result.text == "**红** **车**"


@given(st.sets(st.integers(1, 33), max_size=8), st.booleans())
def test_runs_may_cut_a_sentence_anywhere(translator, cuts, are_empty):
    """As a word processor cuts it. The words must be those of the sentence without its tags."""
    text, edges = "the visitors followed another plan", [0, *sorted(cuts), None]
    runs = [text[a:b] for a, b in zip(edges, edges[1:], strict=False)]  # noqa: RUF007
    tagged = "<wbr>".join(runs) if are_empty else "".join(f"<span>{run}</span>" for run in runs)
    model = Scripted(translator.model.profile, lambda words, _: [(w[::-1], at) for w, at in words])
    result = model(tagged, format="html").text
    assert re.sub("<.*?>", "", result).split() == [word[::-1] for word in text.split()]
    assert not re.search(r"\w(<[^>]*>)+\w", result)


PARTS = [
    "10<sup>6</sup>",
    "H<sub>2</sub>O",
    "<sup>1</sup>",
    "<x/>",
    "<i></i>",
    "<b>",
    "</b>",
    "<sup>",
    "</sub>",
    "&amp;",
]


@given(
    st.lists(st.sampled_from([*PARTS, "old", "Car", "4", "th", " ", " ", ". "]), max_size=14),
    st.sampled_from([echo, reverse, unruly]),
    st.sampled_from([None, unruly]),
    st.integers(0, 999),
)
def test_every_tag_survives_any_model(translator, parts, script, then, seed):
    text = "".join(parts)
    result = Scripted(translator.model.profile, script, seed, then)(text, format="html")
    assert sorted(re.findall("<.*?>", result.text)) == sorted(re.findall("<.*?>", text))
