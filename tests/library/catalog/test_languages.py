"""Language tags, as callers and models write them."""

import pytest

from dragoman.catalog.languages import best_match, languages_in, standard_tag

TAGS = (
    "af am ar as ast az ba be bg bn bs ca ceb ckb cs cy da de el en eo es et eu fa fi fil fr ga gl"
    " gu ha he hi hr ht hu hy id ilo is it ja jv ka kk km kn ko ku lb lo lt lv mk ml mr ms mt nb ne"
    " nl nn nso ny oc pa pl ps pt pt-BR ro ru rw si sk sl sn so sq sr-Cyrl sr-Latn st sv sw ta te"
    " tg th tn tr ts tt uk ur uz vi war xh yue zh-Hans zh-Hant zu"
)
SERVED = TAGS.split()
NAMES = {
    "nb": "no NO no-NO nor nob nb-NO Norwegian",
    "nn": "nno nn-NO",
    "zh-Hans": "zh ZH zh-CN zh_cn zh-SG ZH-HANS cmn_Hans zho_Hans zh-Hans-CN Chinese",
    "zh-Hant": "zh-TW zh-HK ZH-HANT cmn_Hant",
    "pt": "PT-PT por",
    "pt-BR": "PT-BR pt_br pob",
    "he": "iw iw-IL heb",
    "id": "in ind",
    "ms": "msa zsm_Latn zlm ms-MY",
    "fil": "tl tgl tgl_Latn tl-PH Filipino",
    "sr-Cyrl": "sr srp sr-RS srp_Cyrl",
    "sr-Latn": "SR-LATN sr-Latn-RS srp_Latn sh",
    "ko": "kor_Hang ko-KR ko-Hang ko-Kore",
    "ja": "jpn_Jpan ja-JP jap",
    "fa": "pes fas pes_Arab prs",
    "ps": "pus pbt_Arab",
    "az": "aze_Latn azj_Latn az-Latn-AZ",
    "ku": "kmr_Latn",
    "ckb": "ckb_Arab",
    "jv": "jw jav",
}


@pytest.mark.parametrize(("tag", "names"), NAMES.items())
def test_names_find_their_language(tag, names):
    assert {name: best_match(name, SERVED) for name in names.split()} == dict.fromkeys(
        names.split(), tag
    )


def test_served_tags_are_standard():
    assert list(map(standard_tag, SERVED)) == SERVED


def test_no_language_stands_in_for_another():
    found = {tag: best_match(tag, set(SERVED) - {tag}) for tag in SERVED}
    assert {tag: other for tag, other in found.items() if other} == {"pt": "pt-BR", "pt-BR": "pt"}


@pytest.mark.parametrize(
    ("wanted", "served", "expected"),
    [
        ("nb", ["nn", "no"], "no"),
        ("nb-NO", ["nb", "no"], "nb"),
        ("no-NO", ["nb", "no"], "no"),
        ("no", ["nn"], None),
        ("nn", ["nb", "no"], None),
        ("ko-KR", ["ko-Hang"], "ko-Hang"),
        ("zh-Hans", ["zh"], "zh"),
        ("zh-TW", ["zh"], None),
        ("sr-Latn", ["sr"], None),
        ("sr", ["sr-Latn"], "sr-Latn"),
    ],
)
def test_a_near_tag_serves_when_the_wanted_one_is_absent(wanted, served, expected):
    assert best_match(wanted, served) == expected


def test_a_script_is_kept_only_where_it_tells_something():
    codes = "kor_Hang aze_Latn uzb_Latn uzb_Cyrl srp_Cyrl cmn_Hans arb_Latn twi_Latn pob"
    tags = "ko az uz uz-Cyrl sr-Cyrl zh-Hans ar-Latn tw pt-BR"
    assert [standard_tag(code) for code in codes.split()] == tags.split()


@pytest.mark.parametrize("name", ["", "-", "und", "zxx", "None", "é", "a" * 99])
def test_other_text_names_no_language(name):
    assert standard_tag(name) is None
    assert best_match(name, SERVED) is None


def test_groups_hold_languages_and_never_groups():
    assert languages_in("zle") == languages_in("bel+rus+ukr") == ["be", "ru", "uk"]
    assert languages_in("pt_br") == ["pt-BR"]
    members = languages_in("mul")
    assert set(members) >= set(SERVED) - {"ko", "pt-BR"}
    assert all(languages_in(tag) == [tag] for tag in members)
