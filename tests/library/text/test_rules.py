"""Each rule of the pipeline, on a scripted model, so that the result can be stated exactly."""

import pytest

from dragoman import InvalidField, Sampling, TooLarge
from support.scripted import Scripted, echo, reverse, says


@pytest.fixture
def scripted(translator):
    return lambda script=echo: Scripted(translator.model.profile, script)


def codes(result):
    return {warning.code for warning in result.warnings}


def seen(model):
    """What the model was given, sentence by sentence."""
    decode = model.profile.spec.tokenizer.decode
    return sorted(decode(each.source).partition(": ")[2] for each in model.tasks)


@pytest.mark.parametrize(
    ("text", "options", "sentences"),
    [
        ("Dr. Miller came at 5 p.m. on Monday. Why?", {}, ["Dr. Miller came at 5 p.m. on Monday.", "Why?"]),
        ('He said: "We lost. It hurts." Then "Go!" he said.', {}, ['He said: "We lost.', 'It hurts."', 'Then "Go!" he said.']),
        ("One\ntwo\tthree", {}, ["One", "two", "three"]),
        ("One\r\ntwo\n\nthree\n- four", {"split_sentences": "nonewlines"}, ["One two", "three", "four"]),
        ("Go on. Stop it.\nNow", {"split_sentences": "none"}, ["Go on. Stop it. Now"]),
        ("🎉 We won 🎉\n1. Open it.\n• Close it", {}, ["We won", "Open it.", "Close it"]),
        ("\x1b[1;32mWe won.\x1b[0m", {}, ["We won."]),
        ("See a.org/c?d.E and {x. Y} now.", {}, ["See X1 and X2 now."]),
        ("WHERE IS THE FBI IN GERMANY?", {}, ["Where is the FBI in Germany?"]),
        ("Send Your Order to France", {}, ["Send your order to France"]),
        ("The WHO is VERY slow", {}, ["The WHO is very slow"]),
        ("A cafe\u0301 is non\u2011stop fu\xadn", {}, ["A café is non-stop fun"]),
        ("50% of 20%-off costs $5 and/or 3.5, e.g. here", {}, ["50% of 20%-off costs $5 and/or 3.5, e.g. here"]),
        ("<p>One\n<b>two</b><br>three<p>four <code>x</code><pre>no</pre>", {"format": "html"}, ["One two", "three", "four X1"]),
        ("<div translate=no>no<p translate=yes>yes</p>no</div><style>a{}</style>", {"format": "html"}, ["yes"]),
        ("<a href=1>Home</a> <a href=2>News</a><p>Go <a>to</a> <a>it</a>", {"format": "html"}, ["Home", "News", "Go to it"]),
        ("---\na: no\n---\nOne\ntwo\n\n    no\n\n<p>three</p>", {"format": "markdown"}, ["One two", "three"]),
    ],
)  # fmt: skip
def test_what_the_model_is_given(scripted, text, options, sentences):
    model = scripted()
    model(text, **options)
    assert seen(model) == sorted(sentences)


def test_identical_sentences_are_decoded_once_unless_sampled(scripted):
    text, model, sampler = "Hi {a}. Hi {b}. Hi {a}.", scripted(), scripted()
    assert model(text).text == sampler(text, strategy=Sampling(seed=1)).text == text
    assert len(model.tasks) == 1
    assert len({task.place for task in sampler.tasks}) == 3


def test_a_long_sentence_is_cut_at_clauses(scripted):
    model, text = scripted(), ", ".join(f"then number {n} came in" for n in range(150))
    result = model(text)
    assert (result.text, "sentence_split" in codes(result)) == (text, True)
    assert all(part.startswith("then") for part in seen(model))


def test_a_lost_span_is_sought_in_a_second_search_then_placed_by_alignment(scripted):
    second_time = scripted(says("Hallo du da", "Hallo X1 da"))("Hello {name} there")
    assert (second_time.text, codes(second_time)) == ("Hallo {name} da", set())
    never = scripted(lambda words, _: [w for w in words if w[0] != "X1"])("Say hello to {name} now")
    assert never.text == "Say hello to {name} now"
    assert "placement_guessed" in codes(never)


def test_tags_and_capitals_follow_their_words(scripted):
    result = scripted(reverse)("the <b>old <i>red</i></b> car is VERY <u>slow</u>", format="html")
    assert result.text == "<u>slow</u> VERY is car <b><i>red</i> old</b> the"


def test_output_is_escaped_and_escapes_are_kept(scripted):
    assert scripted(says('a > "b" & c'))("x &quot;y&quot; z", format="html").text == (
        "a &gt; &quot;b&quot; &amp; c"
    )
    markdown = scripted(says("18. Mai *a* [b]"))("- on May 18 or so", format="markdown")
    assert markdown.text == r"- 18\. Mai \*a\* \[b\]"


def test_a_link_whose_text_is_its_label_keeps_its_target(scripted):
    for link in ("[guide]", "[guide][]"):
        result = scripted(says("Buch"))(f"{link}\n\n[guide]: /u", format="markdown")
        assert result.text == "[Buch][guide]\n\n[guide]: /u"


def test_glossary(scripted):
    terms = {"cart": "Korb", "cart horse": "Gaul", "Apple": "<Apple>", "user_id": "Kennung"}
    text = "Cart, carts, cart horse, apple, Apple and user_id"
    assert (
        scripted()(text, glossary=terms, glossary_mode="exact").text
        == "Korb, carts, Gaul, apple, <Apple> and Kennung"
    )
    alone = scripted()("<b>Apple</b> cart", glossary=terms, glossary_mode="exact", format="html")
    assert (alone.text, alone.length) == ("<b>&lt;Apple&gt;</b> Korb", 0)
    for glossary, format in (({"": "a"}, "text"), ({"a": "b\nc"}, "text"), (terms, "raw")):
        with pytest.raises(InvalidField, match="glossary"):
            scripted()("a", glossary=glossary, format=format)


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("de", "Ärzte Öl Österreichs Ölpreisdeckelung Änderungsantrag US-Öffentlichkeit Äpfel"),
        ("fr", "À cœur d'œuvre Noël maïs vœux manœuvres"),
        ("fr", "Œuvre"),
        ("ro", "Și Țara Știu Țările"),
    ],
)
def test_letters_that_the_tokenizer_lacks_are_restored(scripted, target, words):
    model = scripted(says(words))
    assert model("One two", target=target).text == words
    assert len(model.tasks) == 1


def test_a_letter_that_cannot_be_restored_is_banned_then_dropped(scripted):
    model = scripted(says("Das ist Жq", "Das ist gut"))
    assert model("That is good").text == "Das ist gut"
    assert model.tasks[1].banned == (model.profile.spec.tokenizer.unknown,)
    stubborn = scripted(says("Das ist Жq"))("That is good")
    assert (stubborn.text, codes(stubborn)) == ("Das ist q", {"unknown_token_dropped"})


@pytest.mark.parametrize(
    ("source", "reply", "text", "expected"),
    [
        ("It is very good", "Es ist sehr sehr sehr sehr gut", "Es ist sehr gut", {"repetition_removed"}),
        ("seldom", "selten selten", "selten", {"repetition_removed"}),
        ("No no no way", "Nein nein nein so", None, set()),
        ("We paid 1,250.50 for 3", "Wir zahlten 1.250,50 für 3", None, set()),
        ("We paid 1,250 for 3", "Wir zahlten für 3", None, {"number_changed"}),
        ("The council has not yet approved the budget for the library", "Nein", None, {"output_too_short"}),
        ("Home", "Die Kommission hat den Vorschlag für eine neue Richtlinie heute nicht angenommen", None, {"output_too_long"}),
        ("this stays the same", "this stays the same", None, {"output_is_copy"}),
        ("Say привет now", "Sag X1 jetzt", "Sag привет jetzt", {"unknown_source_characters"}),
        ("Hello", "", "Hello", {"text_not_translated"}),
    ],
)  # fmt: skip
def test_warnings(scripted, source, reply, text, expected):
    result = scripted(says(reply))(source)
    assert (result.text, codes(result)) == (text or reply, expected)


def test_text_behind_an_unfinished_tag_is_copied_with_a_warning(scripted):
    result = scripted(says("Wenn a"))("If a <b then stop", format="html")
    assert (result.text, codes(result)) == ("Wenn a <b then stop", {"text_not_translated"})


def test_depth_counts_open_elements_only(scripted):
    for text in (
        "<div>" * 256 + "Hi",
        "<p>Hi" * 600,
        "<ul>" + "<li><p>Hi" * 600,
        "<table>" + "<tr><td>Hi" * 600,
    ):
        assert scripted()(text, format="html").text == text
    with pytest.raises(TooLarge, match="256 deep"):
        scripted()("<div>" * 257, format="html")


def test_a_repeated_sentence_with_tags_still_gets_its_alignment(scripted):
    model = scripted(lambda words, _: [(f"{word}e", places) for word, places in reversed(words)])
    result = model("<p>the old car</p><p>the old <b>car</b></p>", format="html")
    assert result.text == "<p>care olde thee</p><p><b>care</b> olde thee</p>"
