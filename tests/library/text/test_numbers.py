"""Numbers and units. The pairs of sentences are model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dragoman.text.numbers import number_warnings
from support.scripted import Scripted, codes, echo, says


def found(english, language, other):
    """The codes, which are the same in both directions."""
    there, back = (
        {code for code, _ in number_warnings(*texts)}
        for texts in ((english, "en", other, language), (other, language, english, "en"))
    )
    assert there == back
    return there


@pytest.mark.parametrize(
    ("english", "language", "other"),
    [
        ("at 4:15 PM", "de", "um 16:15 Uhr"),
        ("at 4.15pm", "de", "um 16.15"),
        ("at 5 p.m.", "de", "um 17.00 Uhr"),
        ("from 9 to 5 pm", "de", "von 9 bis 17 Uhr"),
        ("open 9-5pm", "de", "von 9.00 bis 17.00 Uhr"),
        ("from 2 to 4 pm", "de", "von 14 bis 16 Uhr"),
        ("at 12:30 AM", "de", "um 0:30 Uhr"),
        ("at 10:30", "fr", "à 10h30"),
        ("at 4:15 PM", "fr", "à 16 h 15"),
        ("at 10:00", "fr", "à 10 heures"),
        ("at 8 pm", "ro", "la ora 20:00"),
        ("at 4:15 PM", "ja", "午後4時15分に"),
        ("1,250.50 and 3,300,114", "fr", "1 250,50 et 3 300 114"),
        ("100,000", "hi", "१,००,०००"),
        ("2.5 of 1,200", "fa", "۲٫۵ از ۱٬۲۰۰"),
        ("3 million", "zh-Hans", "300万"),
        ("120 million", "ja", "1億2000万"),
        ("$3.5bn", "de", "3,5 Milliarden Dollar"),
        ("£5m", "de", "5 Millionen Pfund"),
        ("on October 5, 2018", "ko", "2018년 10월 5일"),
        ("on September 30, 2018", "de", "am 30.09.2018"),
        ("in 2018", "th", "ในปี ๒๕๖๑"),
        ("in the 1990s", "de", "in den 90er Jahren"),
        ("in 2014-15", "fr", "en 2014-2015"),
        ("12 men, the 3rd time", "de", "zwölf Männer, das dritte Mal"),
        ("twenty-one men", "ja", "21人"),
        ("25 men", "zh-Hans", "二十五人"),
        ("won 1-0", "my", "၁-၀ နိုင်"),
        ("20 years", "my", "ႏွစ္ဆယ္ႏွစ္"),  # in Zawgyi
        ("12 feet high", "de", "12 Fuß hoch"),
        ("12 feet high", "de", "3,7 Meter hoch"),
        ("2 to 4 inches", "fr", "5 à 10 cm"),
        ("70 °F", "de", "21 °C"),
        ("on foot for 3 km", "de", "3 Kilometer zu Fuß"),
        ("300 km (186 miles)", "de", "300 km"),
    ],
)
def test_the_same_amount_in_another_form_draws_no_warning(english, language, other):
    assert not found(english, language, other)


@pytest.mark.parametrize(
    ("english", "language", "other", "code"),
    [
        ("at 4:15 AM", "de", "um 16:15 Uhr", "number_changed"),
        ("at 4:15 PM", "de", "um 15:15 Uhr", "number_changed"),
        ("at 10:30", "fr", "à 10h", "number_changed"),
        ("4 cats", "de", "16 Katzen", "number_changed"),
        ("3 cats", "de", "Katzen", "number_changed"),
        ("20 cats", "my", "ကြောင်များ", "number_changed"),
        ("3 cats", "de", "vier Katzen", "number_changed"),
        ("1 cat", "de", "7 Katzen", "number_changed"),
        ("1.5 percent", "de", "15 Prozent", "number_changed"),
        ("1.5 percent", "de", "5 Prozent", "number_changed"),
        ("2,000 men", "de", "2 Männer", "number_changed"),
        ("1,000 men", "de", "Männer", "number_changed"),
        ("3 billion", "de", "3 Millionen", "number_changed"),
        ("3 billion", "de", "3 Billionen", "number_changed"),
        ("3 million", "zh-Hans", "3万", "number_changed"),
        ("in October", "ja", "11月に", "number_changed"),
        ("25 men", "ar", "٣٥ رجلا", "number_changed"),
        ("12 feet high", "de", "12 Meter hoch", "unit_changed"),
        ("a 12-foot wall", "fr", "un mur de 12 m", "unit_changed"),
        ("twelve feet", "de", "zwölf Meter", "unit_changed"),
        ("12 feet by 3 metres", "de", "12 Meter mal 3 Meter", "unit_changed"),
        ("90 acres", "ro", "90 de hectare", "unit_changed"),
        ("60 mph", "de", "60 km/h", "unit_changed"),
        ("8 square miles", "de", "8 Quadratkilometer", "unit_changed"),
        ("10 lb", "de", "10 kg", "unit_changed"),
        ("£40", "de", "40 Euro", "unit_changed"),
        ("5 miles", "zh-Hans", "5公里", "unit_changed"),
    ],
)
def test_another_amount_or_unit_draws_one(english, language, other, code):
    assert found(english, language, other) == {code}


@given(st.integers(2, 10**9), st.integers(1, 999), st.sampled_from([".", " ", "\u202f", "'", ""]))
def test_any_number_may_be_regrouped_but_not_changed(number, change, sign):
    def german(value):
        return f"{value:,} Stück".replace(",", sign)

    assert not found(f"{number:,} items", "de", german(number))
    assert found(f"{number:,} items", "de", german(number + change)) == {"number_changed"}


@given(st.text("0123456789٣.,:-/ hm万$°'", max_size=60), st.sampled_from(["en", "ru", "zh", "xx"]))
def test_a_text_agrees_with_itself_and_any_can_be_compared(text, language):
    assert not found(text, "en", text)
    list(number_warnings(text, "en", "nothing", language))


def test_a_unit_is_mended_in_either_leg(translator):
    for legs in (
        (says("It is 12 metres"), echo),
        (says("It is 12 feet"), says("Es sind 12 Meter")),
    ):
        model = Scripted(translator.model.profile, legs[0], then=legs[1])
        result = model("Il a 12 pieds", source="fr")
        assert result.text.endswith(("12 feet", "12 Fuß")) and "unit_changed" not in codes(result)
