"""Whatever two models do, what is protected comes through both, and no tag is new."""

import re
from collections import Counter

import html5lib
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from support.scripted import Scripted, echo, reverse, unruly

scripts = st.sampled_from([echo, reverse, unruly])
WORDS = ["Wagen", "alt", "hier.", "Łódź", "{city}", "Fach", "a&amp;b", "18.", "🎉"]


def renaming(script, old, new):
    return lambda words, stream: script([(w.replace(old, new), at) for w, at in words], stream)


def nested(wrappers):
    def wrap(inner):
        wrapped = st.builds(str.format, st.sampled_from(wrappers), inner)
        return st.lists(wrapped | inner, min_size=1, max_size=3).map(" und ".join)

    words = st.lists(st.sampled_from(WORDS), max_size=3).map(
        lambda some: " ".join(["Wagen", *some, "da"])
    )
    return st.recursive(words, wrap, max_leaves=5)


def tags_of(html):
    return Counter(
        token["name"] for token in html5lib._tokenizer.HTMLTokenizer(html) if "name" in token
    )


def through_english(translator, text, first, last, seed, **options):
    model = Scripted(
        translator.model.profile,
        renaming(first, "Wagen", "car"),
        seed,
        then=renaming(last, "car", "auto"),
    )
    result = model(
        text,
        source="de",
        target="fr",
        glossary={"Fach": "case <7>"},
        glossary_mode="exact",
        **options,
    )
    assert [result.text.count(each) for each in ("{city}", "Łódź", "🎉")] == [
        text.count(each) for each in ("{city}", "Łódź", "🎉")
    ]
    assert not re.search(r"X\d", result.text)
    if not result.warnings:
        assert not re.search(r"\b(Wagen|car)\b", result.text)
    return result.text


@settings(max_examples=200)
@given(
    nested(["<b>{}</b>", "<i>{}. Ende</i>", "{} <img>", "{}\nweiter"]),
    scripts,
    scripts,
    st.integers(0, 99),
)
def test_html(translator, text, first, last, seed):
    result = through_english(translator, text, first, last, seed, format="html")
    assert tags_of(result) == tags_of(text)
    assert result.count("case &lt;7&gt;") == text.count("Fach")
    parser = html5lib.HTMLParser()
    parser.parseFragment(result)
    assert not [error for error in parser.errors if "tag" in error[1] or "adoption" in error[1]]


@settings(max_examples=200)
@given(
    st.sampled_from(["{}", "## {}", "- {}"]),
    nested(["**{}**", "[{}](/u)", "{} `code`"]),
    scripts,
    scripts,
    st.integers(0, 99),
)
def test_markdown(translator, frame, inline, first, last, seed):
    text = frame.format(inline)
    result = through_english(translator, text, first, last, seed, format="markdown")
    assert tags_of(MarkdownIt().render(result)) == tags_of(MarkdownIt().render(text)), (
        text,
        result,
    )


def test_a_first_leg_that_writes_two_sentences_gets_both_translated(translator):
    def split(words, _):
        return [("One", [5]), ("car.", [5]), ("Two", [5]), ("cars.", [5])]

    model = Scripted(translator.model.profile, split, then=renaming(echo, "car", "auto"))
    result = model(
        "Ein Wagen und zwei Wagen.", source="de", target="fr", include=["tokens", "alignment"]
    )
    [sentence] = result.sentences
    assert (result.text, sentence.pivot_text) == ("One auto. Two autos.", "One car. Two cars.")
    assert [task.model for task in model.tasks] == ["first", "last", "last"]
    assert len(sentence.tokens) == len(sentence.alignment.weights)
    assert {len(row) for row in sentence.alignment.weights} == {
        len(sentence.alignment.source_tokens)
    }
