"""The attributes that hold prose, and those that state a language."""

import html5lib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dragoman.catalog.routes import Route, RoutedText
from dragoman.errors import DragomanError
from dragoman.options import Options, Tags
from dragoman.runtime.pipeline import Pipeline
from support.scripted import echo, reverse, says, unruly


@pytest.mark.parametrize(
    "text",
    [
        '<img src="car.png" alt="the {}">',
        "<p>Buy <a href=car title='a {}'>it</a> now.</p>",
        '<input name="car" value="car" PLACEHOLDER = "your {}">',
        '<textarea placeholder="your {}">car</textarea>',
        '<nav aria-label="{} &amp; more"></nav>',
        '<p>See <code title="a {}">car</code> now.</p>',
        '<meta content="A {0}. The {0}." name="Description"><meta name="author" content="car">',
        '<meta property="og:title" content="the {}"><link rel="stylesheet" title="car">',
        '<input type="submit" value="{}"><input type="submit" name="do" value="car">',
        '<img alt="car" translate="no"/><img class="notranslate" alt="car"><img alt="{}">',
        '<div translate="no" title="car"><img alt="car"><p translate="yes" title="{}"></div>',
        '<p>See <span translate=no><img alt="car"></span> and <img alt="{}"> now.</p>',
        '<p>See<!-- <b title="car"> --> and <b title="{}">this</b> now.</p>',
        '<pre><img alt="car"></pre><img alt="{}" alt="car">',
    ],
)
@pytest.mark.parametrize("then", [None, echo])
def test_which_attributes_are_translated(german, rebuilt, text, then):
    source = text.format("car")
    result = german(then=then)(source, format="html", include=["sentences"])
    assert result.text == rebuilt(source, result) == text.format("Wagen")


def test_an_attribute_moves_with_its_tag(german):
    text = 'buy <a title="old car">this</a> or <img alt="first"> now'
    expected = 'now <img alt="erste"> or <a title="Wagen alt">this</a> buy'
    assert german(reverse)(text, format="html").text == expected


@pytest.mark.parametrize(
    ("text", "format", "expected"),
    [
        ('<img alt="one two">', "html", """<img alt="l'a &quot;b&quot; &amp; c &gt; d | e">"""),
        ("<img alt='one two'>", "html", """<img alt='l&#39;a "b" &amp; c &gt; d | e'>"""),
        ("<img alt=one id=x>", "html", """<img alt="l'a &quot;b&quot; &amp; c &gt; d | e" id=x>"""),
        ('| <img alt="one"> |\n|-|', "markdown", """| <img alt="l'a &quot;b&quot; &amp; c &gt; d &#124; e"> |\n|-|"""),
    ],
)  # fmt: skip
def test_a_value_is_escaped_for_its_place(german, text, format, expected):
    assert german(says("""l'a "b" & c > d | e"""))(text, format=format).text == expected


def test_ignored_tags_and_xml_keep_their_attributes(german):
    text = '<html lang="en"><x title="car"><img alt="car"></x><p title="car">car</p></html>'
    xml = german()(text, format="html", tags=Tags(xml=True))
    assert xml.text == text.replace(">car<", ">Wagen<")
    ignoring = german()(text, format="html", tags=Tags(ignored=frozenset("x")))
    assert '<x title="car"><img alt="car"></x><p title="Wagen">Wagen</p>' in ignoring.text


@pytest.mark.parametrize(
    ("source", "target", "text", "expected"),
    [
        ("en", "de", '<html lang="en-US">', '<html lang="de">'),
        ("en", "pt-BR", "<HTML lang=en xml:lang='en'>", "<HTML lang=pt-BR xml:lang='pt-BR'>"),
        ("en", "de", '<html lang="">', '<html lang="de">'),
        ("en", "de", "<html class=a>", '<html lang="de" class=a>'),
        ("en", "ar", "<html>", '<html lang="ar" dir="rtl">'),
        ("en", "he", '<html lang="en" dir="ltr">', '<html lang="he" dir="rtl">'),
        ("en", "fa", '<html dir="auto" lang="en">', '<html dir="auto" lang="fa">'),
        ("ar", "en", '<body dir="RTL"><p dir="rtl"><bdo dir="rtl">', '<body dir="ltr"><p dir="ltr"><bdo dir="rtl">'),
        ("ar", "he", '<html lang="ar" dir="rtl"><p dir="ltr">', '<html lang="he" dir="rtl"><p dir="ltr">'),
        ("en", "de", '<p>a <i lang="en">b</i> <i lang="fr">c</i>', '<p>a <i lang="de">b</i> <i lang="fr">c</i>'),
        ("en", "de", '<p lang="en" translate="no"><a hreflang="en">', '<p lang="en" translate="no"><a hreflang="en">'),
        ("en", "en", '<html><img alt="car">', '<html><img alt="car">'),
    ],
)  # fmt: skip
def test_lang_and_dir(german, rebuilt, source, target, text, expected):
    result = german()(text, source, target, format="html", include=["sentences"])
    assert result.text == rebuilt(text, result) == expected


def test_each_alternative_has_its_own_attributes(translator):
    text = '<p>I sold the <a title="A very old red car">car</a> today.</p>'
    [result] = translator.translate([text], target="de", format="html", n_best=3)
    titles = {each.text.split('"')[1] for each in (result, *result.alternatives)}
    assert len(titles) == 3 and "A very old red car" not in titles


def test_a_sentence_keeps_its_language_around_an_attribute_in_another(german):
    text = '<p>Da <img alt="the old car"> steht schon lange ein car in der Stadt.</p>'
    stretches = ((0, "de"), (text.index("the old"), "en"))
    item = RoutedText(0, text, Route("last", "de", "de"), stretches=stretches)
    pipeline = Pipeline([item], Options(format="html", include=["sentences"]))
    [direction] = pipeline.parse()
    pipeline.give_up(direction, DragomanError("no model"))
    [result] = pipeline.results()
    assert result.text == text
    assert [(each.text, len(each.warnings)) for each in result.sentences] == [("the old car", 1)]


def elements_of(text):
    tree = html5lib.parseFragment(text, namespaceHTMLElements=False)
    return [each for each in tree.iter() if isinstance(each.tag, str)]


@given(
    st.lists(
        st.sampled_from(
            [
                *(
                    "the car",
                    "is old.",
                    '<img alt="a car">',
                    "<img alt=car id=1>",
                    "<br title=car>",
                ),
                *("<b title='the old car'>car</b>", '<i lang="en" title="A car. A car.">a car</i>'),
                *('<!-- <img alt="a car"> -->', "<hr>", '<input placeholder="a &quot;car&quot;">'),
            ]
        ),
        max_size=8,
    ).map(" ".join),
    st.sampled_from([echo, reverse, unruly]),
    st.sampled_from([None, reverse]),
    st.integers(0, 999),
)
def test_every_attribute_is_translated_and_stays_one(german, rebuilt, text, script, then, seed):
    result = german(script, seed=seed, then=then)(text, format="html", include=["sentences"])
    assert rebuilt(text, result) == result.text
    before, after = elements_of(text), elements_of(result.text)
    assert sorted((e.tag, *e.attrib) for e in after) == sorted((e.tag, *e.attrib) for e in before)
    assert result.text.count('<!-- <img alt="a car"> -->') == text.count("<!--")
    if "text_not_translated" not in {warning.code for warning in result.warnings}:
        assert not any("car" in value for each in after for value in each.attrib.values())
