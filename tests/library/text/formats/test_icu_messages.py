"""ICU's `plural`, `selectordinal` and `select`."""

import re
from decimal import Decimal

import babel
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dragoman.options import Options
from dragoman.text.formats import parse
from dragoman.text.formats.icu_syntax import Argument, Choice, Count, read_message
from dragoman.text.icu.message import MOST_GROWTH
from dragoman.text.icu.plural_rules import samples_by_category
from support.scripted import echo, reverse, says, unruly

FILES = "{n, plural, one {# file} other {# files}}"


def codes(result):
    return {warning.code for warning in result.warnings}


@pytest.mark.parametrize(
    ("target", "text", "expected"),
    [
        ("de", FILES, "{n, plural, one {# Datei} other {# Dateien}}"),
        ("ja", FILES, "{n, plural, other {# Dateien}}"),
        ("ru", FILES, "{n, plural, one {# Datei} few {# Dateien} many {# Dateien} other {# Dateien}}"),
        ("de", f"A car. I see {FILES} right now. A car.", "A Wagen. {n, plural, one {I see # Datei right now.} other {I see # Dateien right now.}} A Wagen."),
        ("de", "It {n,plural,one{is}other{are}} {n,plural,=0{no}other{#}} old", "{n,plural,=0{It are no alt}one{It is # alt}other{It are # alt}}"),
        ("ja", "{n, plural, one {a file} other {# files}}", "{n, plural, =1 {a Datei} other {# Dateien}}"),
        ("ro", "{n, plural, one {a file} other {# files}}", "{n, plural, one {a Datei} few {# Dateien} other {# Dateien}}"),
        ("hr", "{n, plural, one {a file} other {# files}}", "{n, plural, =1 {a Datei} one {# Dateien} few {# Dateien} other {# Dateien}}"),
        ("de", "{n, plural, offset:1 =1 {{a}} one {{a} and # car} other {{a} and # files}}", "{n, plural, offset:1 =1 {{a}} one {{a} and # Wagen} other {{a} and # Dateien}}"),
        ("de", "{n, plural,\r\n  one {{n} file}\r\n  other {{n, number} files}\r\n}\nA car", "{n, plural,\r\n  one {{n} Datei}\r\n  other {{n, number} Dateien}\r\n}\nA Wagen"),
        ("de", "{g, select, car {the car} other {the file}} is old", "{g, select, car {the Wagen is alt} other {the Datei is alt}}"),
        ("de", "{n, selectordinal, one {car #} two {old #} other {file #}}", "{n, selectordinal, other {Datei #}}"),
        ("ja", "Car # is {n, plural, other {# '{'old'}' '#' it''s}}", "{n, plural, other {Wagen '#' is # '{'alt'}' '#' it''s}}"),
        ("ja", "{a, plural, other {# cars}} in {b, plural, other {# files}}", "{a, plural, other {{b, plural, other {{a, number} Wagen in # Dateien}}}}"),
        ("ja", "{a, plural, offset:1 other {# cars}} in {b, select, other {it}}", "{a, plural, offset:1 other {{b, select, other {{a, plural, offset:1 other {#}} Wagen in it}}}}"),
        ("de", "{n, plural, one {# file of 1} other {# files of 25}}", "{n, plural, one {# Datei of 1} other {# Dateien of 25}}"),
        ("en", FILES, FILES),
    ],
)  # fmt: skip
@pytest.mark.parametrize("then", [None, echo])
def test_branches_become_whole_sentences_in_the_targets_categories(
    german, rebuilt, target, text, expected, then
):
    result = german(then=then)(text, target=target, include=["sentences"])
    assert result.text == rebuilt(text, result) == expected


def test_the_model_reads_a_number_of_each_category(translator):
    text = "You have {n, plural, one {# new message} other {# new messages}}."
    [result] = translator.translate([text], target="ro", n_best=2)
    one, few, other = re.findall(r"\{([^{}]*)\}", result.text)
    assert ("mesaje" not in one, "# de " in few, "# de mesaje" in other) == (True, False, True)
    assert result.alternatives[0].text.count("#") == 3
    assert result.alternatives[0].text != result.text


@pytest.mark.parametrize(
    ("written", "expected"),
    [("Vor einem Tag", "Vor # Tag"), ("Gestern", "Vor # Tagen"), ("Vor 7 Tagen", "Vor # Tagen")],
)
def test_a_number_that_the_model_writes_out_comes_back(german, written, expected):
    def script(words, stream):
        return says("Vor X1 Tagen" if words[0][0] == "X1" else written)()

    result = german(script)("{n, plural, =1 {# day ago} other {#}}")
    assert result.text == f"{{n, plural, =1 {{{expected}}} one {{{expected}}} other {{#}}}}"
    assert "number_changed" not in codes(result)


def test_an_ordinal_takes_the_targets_ending(translator):
    text = "It is your {n, selectordinal, one {#st} two {#nd} few {#rd} other {#th}} birthday"
    [result] = translator.translate([text], target="de")
    assert re.fullmatch(r"\{n, selectordinal, other \{[\w ]+ #\. Geburtstag\}\}", result.text)


def test_an_apostrophe_is_doubled_where_it_would_quote(german):
    result = german(says("l'a d'X1"))("{g, select, other {the car of {name}}}")
    assert result.text == "{g, select, other {l'a d''{name}}}"


def test_a_message_in_html_keeps_its_tags(german):
    text = f'<p><b title="car">See</b> {FILES}</p>'
    see = '<b title="Wagen">See</b>'
    expected = f"<p>{{n, plural, one {{{see} # Datei}} other {{{see} # Dateien}}}}</p>"
    assert german()(text, format="html").text == expected


@pytest.mark.parametrize(
    ("message", "problem"),
    [
        ("{n, plural, one {# file}}", "no branch 'other'"),
        ("{n, plural, one {# file} other {# files}", "closing brace"),
        ("{n, plural,\n  single {# file}\n  other {# files}\n}", "'single' is no plural category"),
        ("{n, plural one {# file} other {# files}}", "a comma must follow"),
        ("{n, select, a {file} a {file} other {file}}", "twice"),
        ("{n, select, other {l'{a} file}}", "apostrophe"),
        ("{n, select, other {" * 11 + "file" + "}}" * 11, "10 deep"),
    ],
)
def test_a_malformed_message_is_copied_with_a_warning(german, message, problem):
    result = german()(f"The car: {message}\n\nThe car.")
    assert result.text == f"The Wagen: {message}\n\nThe Wagen."
    assert problem in next(w.message for w in result.warnings if w.code == "text_not_translated")


def test_a_message_that_is_not_read_gets_a_warning(german):
    for text, format in ((FILES, "markdown"), (f'<img alt="{FILES}">', "html")):
        result = german()(text, format=format)
        assert (result.text, codes(result)) == (text, {"text_not_translated"})


def test_growth_is_bounded(german):
    choices = [f"{{g{number}, select, a {{car}} other {{file}}}}" for number in range(12)]
    result = german()(text := " and ".join(choices))
    assert result.text == text.replace("car", "Wagen").replace("file", "Datei")
    assert "sentence_split" in codes(result)
    nested = "".join(f"{{n{depth}, plural, other {{" for depth in range(8)) + "car" + "}}" * 8
    result = german()(nested, target="ar")
    assert result.text == nested
    assert f"{MOST_GROWTH} times" in result.warnings[0].message


def test_language_detection_reads_the_words_of_the_branches():
    [block] = parse(f"See {FILES}", Options()).blocks
    assert block.text == "See file files"


@pytest.mark.parametrize("kind", ["plural", "selectordinal"])
@pytest.mark.parametrize("language", ["ar", "br", "cs", "cy", "fr", "ga", "gv", "he", "lt", "ru"])
def test_every_category_has_a_sample(language, kind):
    locale = babel.Locale.parse(language)
    rule = locale.plural_form if kind == "plural" else locale.ordinal_form
    assert set(samples_by_category(language, kind)) == {*rule.tags, "other"}


def shown(nodes, values, language):
    """What a program shows for a message."""
    parts = []
    for node in nodes:
        if isinstance(node, Choice):
            value = values[node.name]
            category = value
            if node.kind == "plural":
                category = babel.Locale.parse(language).plural_form(Decimal(value - node.offset))
            key = next(k for k in (f"={value}", category, "other") if k in node.branches)
            parts.append(shown(node.branches[key], values, language))
        elif isinstance(node, Count):
            parts.append(str(values[node.of.name] - node.of.offset))
        elif isinstance(node, Argument) and node.raw.startswith("'"):
            parts.append(node.raw[1:-1].replace("''", "'"))
        elif isinstance(node, Argument):
            parts.append(str(values[re.search(r"\w+", node.raw)[0]]))
        else:
            parts.append(node)
    return "".join(parts)


def messages():
    words = st.sampled_from(["the car", "old", "it''s", "{name}", "'{'", "#", "we go on.", "25"])

    def choices(inner):
        frames = [
            "{{a, plural, =0 {{{}}} other {{{}}}}}",
            "{{b, plural, offset:1 =1 {{{}}} other {{{}}}}}",
            "{{g, select, she {{{}}} other {{{}}}}}",
        ]
        return st.builds(str.format, st.sampled_from(frames), inner, inner)

    def run(parts):
        return st.lists(parts, min_size=1, max_size=3).map(" ".join)

    inner = st.recursive(run(words), lambda inner: run(words | choices(inner)), max_leaves=3)
    return st.tuples(run(words), choices(inner), inner).map(" ".join)


@given(
    messages(),
    st.sampled_from(["de", "ja", "ru"]),
    st.sampled_from([echo, echo, reverse, unruly]),
    st.integers(0, 999),
    st.fixed_dictionaries(
        {"a": st.integers(0, 30), "b": st.integers(1, 30), "g": st.sampled_from(["she", "he"])}
    ),
)
def test_a_program_shows_the_translation_of_what_it_showed(
    german, text, target, script, seed, values
):
    result = german(script, seed=seed)(text, target=target)
    values = values | {"name": "Ana"}
    before = shown(read_message(text, 0, len(text)), values, "en")
    after = shown(read_message(result.text, 0, len(result.text)), values, target)
    assert after.count("Ana") == before.count("Ana")
    if script is echo and "text_not_translated" not in codes(result):
        assert after == before.replace("car", "Wagen").replace("old", "alt")
