"""Spaces, tags and warnings when one side is in a script without spaces. The model writes bytes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.scripted import (
    Scripted,
    codes,
    echo,
    letter_profile,
    replies,
    reverse,
    says,
    translates,
    unruly,
)

INTO_ENGLISH = replies(
    {
        "你好。": "Hello.",
        "再见!": "Bye!",
        "Hallo.": "Hello.",
        "Tschau!": "Bye!",
        "都好。": "Hello. Bye!",
    }
)
INTO_CHINESE = replies({"Hello.": "你好。", "Bye!": "再见!"})
INTO_GERMAN = replies({"Hello.": "Hallo.", "Bye!": "Tschau!"})


def translated(text, script, then=None, **options):
    """Also checks that the sentences replace their ranges."""
    result = Scripted(letter_profile(), script, then=then)(text, include=["sentences"], **options)
    rebuilt, end = "", 0
    for sentence in result.sentences:
        assert end <= sentence.start < sentence.end
        rebuilt, end = rebuilt + text[end : sentence.start] + sentence.text, sentence.end
    assert rebuilt + text[end:] == result.text
    return result


@pytest.mark.parametrize(
    ("text", "format", "script", "then", "expected"),
    [
        ("你好。再见！你好。\n再见！", "text", INTO_ENGLISH, None, "Hello. Bye! Hello.\nBye!"),
        ("你好。 再见！", "text", INTO_ENGLISH, None, "Hello. Bye!"),
        ("<b>你好。</b>再见！", "html", INTO_ENGLISH, None, "<b>Hello.</b> Bye!"),
        ("[你好。](u)**再见！**", "markdown", INTO_ENGLISH, None, "[Hello.](u) **Bye!**"),
        ("Hello. Bye!  Hello. \nBye! ", "text", INTO_CHINESE, None, "你好。再见!你好。 \n再见! "),
        ("<b>Hello.</b> <i>Bye!</i>", "html", INTO_CHINESE, None, "<b>你好。</b><i>再见!</i>"),
        ("**Hello.** Bye!", "markdown", INTO_CHINESE, None, "**你好。** 再见!"),
        ("Hallo. Tschau!", "text", INTO_ENGLISH, INTO_CHINESE, "你好。再见!"),
        ("你好。再见！", "text", INTO_ENGLISH, INTO_GERMAN, "Hallo. Tschau!"),
        ("都好。你好。", "text", INTO_ENGLISH, INTO_CHINESE, "你好。再见!你好。"),
    ],
)  # fmt: skip
def test_the_space_between_sentences_follows_the_target(text, format, script, then, expected):
    assert translated(text, script, then, format=format).text == expected


def test_a_span_takes_the_spaces_of_the_target():
    into_english = translated("请访问https://a.org了解更多", says("Visit X1 for more"), source="zh")
    assert into_english.text == "Visit https://a.org for more"
    into_chinese = translated(
        "Put it in the cart.",
        says("放进 X1 里。"),
        glossary={"cart": "购物车"},
        glossary_mode="exact",
    )
    assert into_chinese.text == "放进购物车里。"
    assert translated("请访问https://a.org了解{n}个", echo).text == "请访问https://a.org了解{n}个"


def test_a_tag_holds_only_its_own_words():
    script = translates(("我", "I"), ("+喜欢", "like"), ("+红色", "red"), ("+汽车", "cars"))
    assert (
        translated("I like <b>red</b> cars", script, format="html").text == "我喜欢<b>红色</b>汽车"
    )
    assert translated("I like _red_ cars", script, format="markdown").text == "我喜欢*红色*汽车"
    script = translates(("I", "我"), ("like", "喜欢"), ("red", "红色"), ("cars", "汽车"))
    assert (
        translated("我喜欢<b>红色</b>汽车", script, format="html").text == "I like <b>red</b> cars"
    )


@pytest.mark.parametrize(
    ("source", "reply", "text", "expected"),
    [
        ("Thanks", "谢谢", None, set()),
        ("The committee has not yet approved the budget.", "委员会尚未批准预算。", None, set()),
        ("The committee has not yet approved the budget for the new library.", "没有。", None, {"output_too_short"}),
        ("Water is cold", "น้ำเย็นมากจริงๆ", None, set()),
        ("It is very good here.", "这里很好很好很好很好很好。", "这里很好。", {"repetition_removed"}),
        ("他在NATO工作。", "He works at NATO.", None, set()),
        ("เขาเดินทางไปทำงานที่กรุงเทพทุกวัน", "He goes to work in Bangkok every day.", None, set()),
        ("เปิดไฟล์", "Open the file.", "Open the file", set()),
    ],
)  # fmt: skip
def test_lengths_and_repeats_are_judged_by_the_script(source, reply, text, expected):
    result = translated(source, says(reply))
    assert (result.text, codes(result)) == (text or reply, expected)


def test_bytes_become_characters_in_every_format_and_after_a_prefix():
    for options in ({}, {"format": "raw"}):
        assert translated("Good day.", says("Schöne 日子。"), **options).text == "Schöne 日子。"
        result = translated("Good day.", says("Schöne 日子。"), target_prefix="Schö", **options)
        assert result.text == "Schöne 日子。"


def test_bytes_that_make_no_character_are_marked():
    tokenizer = letter_profile().spec.tokenizer
    space, *spelt = tokenizer.encode("日")
    assert tokenizer.pieces([space, *spelt, *spelt[:2]]) == [" ", "日", "", "", "\ufffd", "\ufffd"]


SPANS = ["https://a.org/b", "{name}", "max_rows", "%1$s", "🎉"]
PROSE = ["你好", "。", "，", "カート", "ที่นี่", "ខ្ញុំ។", "서울", " ", "\n", "<b>好</b>", "<i>はい。</i>"]


@given(
    st.lists(st.sampled_from(PROSE), max_size=12),
    st.permutations(SPANS),
    st.sampled_from([echo, reverse, unruly]),
    st.sampled_from([None, echo, unruly]),
)
def test_spans_and_tags_survive_without_spaces(prose, spans, script, then):
    text = "".join(
        f"{words}好{span}好" for words, span in zip(prose, spans, strict=False)
    ) + "".join(prose[5:])
    result = translated(text, script, then, format="html", source="zh")
    for kept in (*SPANS, "<b>", "</b>", "<i>", "</i>"):
        assert result.text.count(kept) == text.count(kept)
    assert "<0x" not in result.text
