"""What a model is given of a text whose words have no spaces, or whose letters have no case."""

import time

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from dragoman.text.boundaries import sentence_ends
from dragoman.text.spans import protected_spans
from support.scripted import Scripted, codes, letter_profile, says

THAI = "การยกเรื่องนี้ขึ้นมาครั้งนี้สืบเนื่องมาจากแผนการที่จะเปลี่ยนชื่อจากสมัชชาเป็นรัฐสภา"


def spans_in(text):
    return [text[start:end] for start, end, *_ in protected_spans(text, 0, len(text))]


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        (THAI, []),
        ("マケドニアは2018年9月30日に投票した", []),
        ("2018년10월1일부터", []),
        ("പുനർനാമകരണം" * 8, []),
        ("请访问https://example.com/docs了解更多信息。", ["https://example.com/docs"]),
        ("请访问https://example.com/，然后登录", ["https://example.com/"]),
        ("请访问https://example.com/了解更多。", ["https://example.com/"]),
        ("见https://zh.wikipedia.org/wiki/北京。", ["https://zh.wikipedia.org/wiki/北京"]),
        ("See https://example.com/文档/a?q=猫&n=1 now", ["https://example.com/文档/a?q=猫&n=1"]),
        ("انظر https://ar.wikipedia.org/wiki/مصر، ثم", ["https://ar.wikipedia.org/wiki/مصر"]),
        ("请写信给help@example.com或打电话", ["help@example.com"]),
        ("config.yaml을 열고 max_rows를 바꾸세요", ["config.yaml", "max_rows"]),
        ("ตั้งค่าmax_rowsก่อน", ["max_rows"]),
        ("设置$HOME目录和%(名字)s以及{数量}个", ["$HOME", "%(名字)s", "{数量}"]),
        ("打开C:\\用户\\me然后/home/用户/a.txt文件", ["C:\\用户\\me", "/home/用户/a.txt"]),
        ("在#MeToo运动中，@ana说", ["#MeToo", "@ana"]),
        ("#भारत और #東京 में", ["#भारत", "#東京"]),
    ],
)  # fmt: skip
def test_a_span_ends_where_the_prose_begins(text, spans):
    assert spans_in(text) == spans


@given(
    st.text(st.sampled_from(sorted(set(THAI + "北京はカー서울مصرभारतភាសាမြန်"))), max_size=200),
    st.integers(0, 9999),
)
def test_letters_without_case_are_never_taken_for_code(text, number):
    assert not spans_in(f"{text}{number}{text}")


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("zh", ["他来了。", "“好！”", "她走了。"]),
        ("ja", ["「行け！」と彼は言った。", "はい。"]),
        ("km", ["ខ្ញុំទៅ។", " គាត់មក។"]),
        ("th", ["ปี ค.ศ. 2018 ดร. สมชายมา"]),
        ("ml", ["യു.എസ്. പ്രസിഡന്റ് വന്നു.", " അവർ പോയി."]),
        ("ca", ["El Sr. Puig és a la pàg. 4 del llibre.", " Ara ve."]),
        ("da", ["Hr. Jensen kom den 3. maj, bl.a. med tog.", " Nu går han."]),
    ],
)
def test_sentence_ends(language, sentences):
    text = "".join(sentences)
    ends = list(sentence_ends(text, language))
    assert [text[a:b] for a, b in zip([0, *ends], ends, strict=False)] == sentences


@pytest.mark.parametrize("language", ["ca", "oc", "da", "kl"])
def test_no_language_is_split_far_more_slowly_than_english(language):
    def seconds(language):
        started = time.process_time()
        list(sentence_ends("El gat dorm a la casa. " * 3000, language))
        return time.process_time() - started

    assert seconds(language) < 15 * seconds("en")


@pytest.mark.parametrize(
    ("letters", "text", "seen", "warned"),
    [
        ("我喜欢这个字", "我喜欢龘这个字", "我喜欢 X1 这个字", True),
        ("میخواهم", "می\u200cخواهم", "می خواهم", False),  # as this tokenizer did in training
        ("അവന്", "അവന്\u200d", "അവന്", False),
        ("كتب", "كَتَـبَ\u200f ٣", "كتب 3", False),
        ("好的", "「好」、好的。", '"好",好的.', False),
        ("和加入", "加入NATO和EU", "加入NATO和EU", False),
    ],
)
def test_an_unreadable_character_hides_only_itself(letters, text, seen, warned):
    model = Scripted(letter_profile(letters), says("It is X1 so" if warned else "It is 3"))
    result = model(text, source="zh", target="en")
    assert model.seen == [seen]
    assert ("unknown_source_characters" in codes(result)) == warned
    assert result.text == ("It is 龘 so" if warned else "It is 3")


@pytest.mark.parametrize(
    "text", ["Привет Мир", "Say ПРИВЕТ now", "We saw Москва", "北京", "Łódź", "Łatwo is it", "See http://a.org/x了解更多 now", "See 北京{n} now", "so " + "ab" * 40]
)  # fmt: skip
def test_words_that_are_copied_draw_a_warning(translator, text):
    result = Scripted(translator.model.profile)(text)
    assert codes(result) & {"unknown_source_characters", "text_not_translated"}


def test_a_name_in_latin_letters_is_copied_without_one(translator):
    assert not codes(Scripted(translator.model.profile, says("Nach X1"))("Go to Łódź"))


def test_an_opening_question_mark_that_the_model_lacks_is_left_out():
    model = Scripted(letter_profile("é"), says("What is it?"))
    result = model("¿Qué es?", "es", "en")
    assert (model.seen, result.text, result.warnings) == (["Qué es?"], "What is it?", [])


def test_an_unreadable_sign_beside_a_placeholder_draws_none(translator):
    assert not codes(Scripted(translator.model.profile, says("Etwa X1"))("About ~{count}"))


def test_a_model_that_copies_a_sentence_without_spaces_draws_a_warning():
    assert codes(Scripted(letter_profile())("我喜欢这本书。", "zh", "en")) == {"output_is_copy"}


@pytest.mark.parametrize(
    ("text", "cut_after"),
    [("我们今天去了公园，" * 12, "，"), (THAI * 2, r"[^เแโใไ]"), ("ភាសាខ្មែរស្រស់" * 8, "[^្]")],
)
def test_a_long_sentence_is_cut_between_clauses_or_whole_letters(text, cut_after):
    model = Scripted(letter_profile(text, max_length=128))
    result = model(text, "zh", "en", include=["sentences"])
    parts = [text[each.start : each.end] for each in result.sentences]
    assert "".join(parts) == text
    assert len(parts) > 2
    assert all(regex.fullmatch(rf"[^\p{{M}}าะ].*{cut_after}", part) for part in parts)


@pytest.mark.parametrize(
    ("text", "term", "seen"),
    [
        ("把东西放进购物车里", "购物车", "把东西放进 X1 里"),
        ("请打开Dragoman的设置", "Dragoman", "请打开 X1 的设置"),
        ("ខ្ញុំទៅសាលាថ្ងៃនេះ", "សាលា", "ខ្ញុំទៅ X1 ថ្ងៃនេះ"),
        ("ဒီကျောင်းကောင်း", "ကျောင်း", "ဒီ X1 ကောင်း"),
        ("ฉันเห็นรถที่นี่", "รถ", "ฉันเห็น X1 ที่นี่"),
        ("ฉันกินข้าว", "ก", "ฉันกินข้าว"),
        ("서울에서 서울대 갔다", "서울", "X1 에서 서울대 갔다"),
    ],
)
def test_a_term_is_found_without_spaces(text, term, seen):
    model = Scripted(letter_profile(), says("to X1 now"))
    result = model(text, "zh", "en", glossary={term: "it"}, glossary_mode="exact")
    assert model.seen == [seen]
    assert result.text == ("to it now" if "X1" in seen else "to now")
