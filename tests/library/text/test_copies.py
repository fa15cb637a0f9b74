"""Which translations count as copies, in scripts with and without spaces and capitals."""

import pytest

from dragoman.catalog.routes import Route
from dragoman.text.copies import copied_words


def is_copy(pair, source, translation):
    return bool(copied_words(source, translation, Route("model", *pair.split())))


@pytest.mark.parametrize(
    ("pair", "source", "translation"),
    [
        ("en de", 'She said: "We never wanted to leave the farm."', 'Sie sagte: "We never wanted to leave the farm."'),
        ("en de", "Storm Closes Harbour Roads, Ferry Services", "Storm Closes Harbour Roads, Ferry Service"),
        ("ru en", "Он сказал, что мы никогда не хотели уезжать.", "He said that мы никогда не хотели уезжать."),
        ("ar en", "قال إننا لم نرغب أبدا في مغادرة المزرعة", "He said إننا لم نرغب أبدا في مغادرة المزرعة"),
        ("zh-Hans en", "他说我们从来不想离开这个农场。", "He said 我们从来不想离开这个农场."),
        ("th en", "เขาบอกว่าเราไม่เคยอยากออกจากฟาร์ม", "He said เราไม่เคยอยากออกจากฟาร์ม"),
        ("en ja", "She said that we never wanted to leave.", "彼女はwe never wanted to leaveと言った。"),
        ("en tpi", "We never wanted to leave the farm.", "We never wanted to leave the farm."),
    ],
)  # fmt: skip
def test_text_left_in_the_source_language_is_a_copy(pair, source, translation):
    assert is_copy(pair, source, translation)


@pytest.mark.parametrize(
    ("pair", "source", "translation"),
    [
        ("en de", "Mary Ann Evans leads Friends of the Earth.", "Mary Ann Evans leitet Friends of the Earth."),
        ("en de", "She chairs Doctors for Peace and Justice in Boston.", "Sie leitet Doctors for Peace and Justice in Boston."),
        ("en de", "Send   or   and  .", "Sende   oder   und  ."),
        ("en fr", "She said: tout est bien qui finit bien.", "Elle a dit : tout est bien qui finit bien."),
        ("es pt", "La casa está cerrada durante este período.", "A casa está fechada durante este período."),
        ("zh-Hans zh-Hant", "我今天不在家里吃午饭。", "我今天不在家裡吃午飯。"),
        ("ja zh-Hans", "中国人民大学の学生です。", "是中国人民大学的学生。"),
    ],
)  # fmt: skip
def test_names_quotations_and_shared_words_are_no_copy(pair, source, translation):
    assert not is_copy(pair, source, translation)
