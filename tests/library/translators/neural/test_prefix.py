"""`target_prefix` together with spans, capitals and the markup of interface strings."""
# ruff: noqa: E501 - the tables have one case a line

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.scripted import Scripted, echo, says, unruly


@pytest.mark.parametrize("legs", [1, 2])
@pytest.mark.parametrize(
    ("text", "prefix", "given_text", "rest", "expected"),
    [
        ("{name} is here.", "Hier", "Hier", "ist", "Hier {name} ist"),
        ("Send it to {name} today.", "An {name}", "An X1", "heute.", "An {name} heute."),
        ("Send it to {name} today.", "An {na", "An X1", "heute.", "An {name} heute."),
        ("Send it to {name} today.", "X1 geht", "Y1 geht", "an X1.", "X1 geht an {name}."),
        ("Send X2 to {name} today.", "X2 geht", "X1 geht", "an X2.", "X2 geht an {name}."),
        ("SEND IT TO {name}.", "AN", "An", "x1 bitte.", "AN {name} BITTE."),
        ("THE STREET IS BIG.", "DIE STADT", "Die Stadt", "ist groß.", "DIE STADT IST GROSS."),
        ("THE STREET IS BIG.", "Die Straß", "Die Straß", "Die Straße ist groß.", "Die Straße ist groß."),
        ("It is VERY big.", "Es ist SEHR", "Es ist sehr", "groß.", "Es ist SEHR groß."),
        ("It [b]is big[/b]", "Es [b]ist", "Es ist", "groß", "Es [b]ist groß[/b]"),
        ("&Open the file", "&Datei", "Datei", "laden", "&Datei laden"),
    ],
)  # fmt: skip
def test_the_model_goes_on_from_the_prefix(
    translator, legs, text, prefix, given_text, rest, expected
):
    scripts = {"script": says(rest)} if legs == 1 else {"script": echo, "then": says(rest)}
    model = Scripted(translator.model.profile, **scripts)
    result = model(text, target_prefix=prefix)
    assert model.profile.spec.target_tokenizer.decode(model.tasks[-1].given) == given_text
    assert result.text == expected


@given(
    st.lists(st.sampled_from(["Es", "IST", "{a}", "%s", "X", "X1", "X2", "7", "Öl", "."]), min_size=1, max_size=4, unique=True),
    st.sampled_from(["Send {a} to %s now.", "SEND {a} TO %s NOW.", "{a} and %s"]),
    st.sampled_from([echo, unruly]),
    st.integers(0, 999),
)  # fmt: skip
def test_each_span_comes_back_once_after_any_prefix(translator, words, text, script, seed):
    prefix = " ".join(words)
    result = Scripted(translator.model.profile, script, seed)(text, target_prefix=prefix)
    assert result.text.startswith(prefix)
    assert result.text.count("{a}") == result.text.count("%s") == 1
    assert not {"X1", "X2"} & set(result.text[len(prefix) :].split())


def test_a_real_sentence_in_capitals_goes_on_as_it_would_in_lower_case(translator):
    loud, quiet = (
        translator.translate(text, target="de", target_prefix=prefix)[0].text
        for text, prefix in (
            ("THE SHOP IS CLOSED.", "DER LADEN"),
            ("The shop is closed.", "Der Laden"),
        )
    )
    assert loud == quiet.upper()
