"""Labels, accelerators, escapes and BBCode, through one leg and through two."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.scripted import Scripted, echo, letter_profile, reverse, says, translates, unruly


@pytest.mark.parametrize("legs", [1, 2])
@pytest.mark.parametrize(
    ("text", "seen", "script", "expected"),
    [
        ("Hello :name, it is :min-:max", "Hello X1, it is X2-X3", reverse, ":min-:max is it :name, Hello"),
        ("My :dog: is :+1: at 10:30:15 :tada::tada:", "My X1 is X2 at 10:30:15", echo, None),
        ("&File", "File", says("Datei"), "&Datei"),
        ("Pri&nt the page", "Print the page", says("Seite drucken"), "Seite drucke&n"),
        ("Save &As...", "Save As...", says("Datei ablegen..."), "Datei &ablegen..."),
        ("Prefer&ences", "Preferences", says("Einstellungen"), "&Einstellungen"),
        ("_Open", "Open", says("Laden"), "_Laden"),
        ("E_xit", "Exit", says("Beenden"), "_Beenden"),
        ("Show _hidden files", "Show hidden files", says("Alles zeigen"), "_Alles zeigen"),
        ("Drag&drop at AT&T", "Drag&drop at AT&T", echo, None),
        ("Do not &show it.", "Do not show it.", says("Nie sehen."), "Nie &sehen."),
        ("Find && fix", "Find X1 fix", echo, None),
        ("Set user_name", "Set X1", echo, None),
        ("Call _init now.", "Call X1 now.", echo, None),
        (r"It\'s \"here\"", 'It\'s "here"', says("C'est l'\"eau\""), r"C\'est l\'\"eau\""),
        (r"We must leave\Nbefore it rains", "We must leave before it rains", says("Wir müssen gehen bevor es regnet"), r"Wir müssen gehen\Nbevor es regnet"),
        (r"Thank\Nyou", "Thank you", says("Danke"), r"Danke\N"),
        (r"Open C:\New now", "Open X1 now", echo, None),
        ("The [b]old [url=http://a.org]car[/url][/b] is red", "The old car is red", reverse, "red is [b][url=http://a.org]car[/url] old[/b] The"),
        ("See [url]http://a.org[/url] and [code]go home[/code] now", "See X1 and X2 now", echo, None),
        ("[quote=Ann]Use a[i] here [sic][/quote]", "Use a[i] here [sic]", echo, None),
        ("It is 25\xa0kg now", "It is 25 kg now", says("Jetzt sind es 25 kg"), "Jetzt sind es 25\xa0kg"),
        ("See page\u202f5 now", "See page 5 now", translates(("Nun", "now"), ("Seite", "page"), ("5", "5")), "Nun Seite\u202f5"),
        ("Enter a name", "Enter a name", says("Namen eingeben."), "Namen eingeben"),
        ("Enter a name.", "Enter a name.", says("Namen eingeben."), "Namen eingeben."),
        ("Number", "Number", says("Nr."), "Nr."),
        ("On the 4th", "On the 4th", says("Am 4."), "Am 4."),
        ("user", "user", says("-Benutzer"), "Benutzer"),
        ("%d results", "X1 results", says("X1-Ergebnisse"), "%d Ergebnisse"),
        ("We found %d results.", "We found X1 results.", says("Es gibt X1-Treffer."), "Es gibt %d Treffer."),
        ("Open the {type} file.", "Open the X1 file.", says("Lade die X1-Datei."), "Lade die {type}-Datei."),
        ("Email address", "Email address", says("E-Mail-Adresse"), "E-Mail-Adresse"),
    ],
)  # fmt: skip
def test_what_the_model_reads_and_what_comes_back(translator, legs, text, seen, script, expected):
    scripts = {"script": script} if legs == 1 else {"script": echo, "then": script}
    model = Scripted(translator.model.profile, **scripts)
    assert model(text).text == (expected or text)
    assert model.seen == [seen]


def test_an_accelerator_follows_the_custom_of_its_script():
    assert Scripted(letter_profile(), says("打开..."))("&Open...").text == "打开(&O)..."
    model = Scripted(letter_profile(), says("File"))
    assert (model("文件(&F)").text, model.seen) == ("&File", ["文件"])


def test_an_accelerator_may_mark_a_term(translator):
    assert Scripted(translator.model.profile)("&File", glossary={"file": "Akte"}).text == "&Akte"


@pytest.mark.parametrize("then", [None, says("L'eau.")])
def test_a_quote_that_one_sentence_escapes_is_escaped_in_all(translator, then):
    model = Scripted(translator.model.profile, says("Water." if then else "L'eau."), then=then)
    assert model(r"It is water. It\'s so.").text == r"L\'eau. L\'eau."


def test_list_items_are_sentences_of_their_own(translator):
    model, text = Scripted(translator.model.profile), "[list][*]red car[*]old house[/list]"
    assert (model(text).text, model.seen) == (text, ["red car", "old house"])


KEPT = [":name", ":dog:", r"\N", "[b]", "[/b]", "[color=red]", "[/color]", "[*]", "[img]a b[/img]"]


@given(
    st.lists(st.sampled_from([*KEPT, "old", "car", "is", "here.", "Why?", "12\xa0kg", r"it\'s"]), max_size=14),
    st.sampled_from([echo, reverse, unruly]),
    st.sampled_from([None, echo, unruly]),
    st.integers(0, 999),
)  # fmt: skip
def test_markup_survives_any_model(translator, parts, script, then, seed):
    text = " ".join(parts)
    result = Scripted(translator.model.profile, script, seed, then)(text)
    for kept in KEPT:
        assert result.text.count(kept) == text.count(kept)
    assert not re.search(r"\\(?![N'])|(?<!\\)'", result.text)
