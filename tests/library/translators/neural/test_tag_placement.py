"""Tags go around the words that translate theirs. The expected words are model-labelled."""

import re

import pytest

# The source, and for German and French a pattern for all that the tag should hold.
CASES = [
    ("Do <b>not</b> close the window.", "nicht", "pas|[Nn]e|[Nn]e .* pas"),
    ("The <b>red</b> house has a garden.", "rote", "rouge"),
    ("The <b>big</b> title", "große", "grand"),
    ("I have <b>already</b> sold the old car.", "bereits|schon", "déjà"),
    (
        "I have already sold the <b>old car</b>.",
        "alte[n]? (Auto|Wagen)",
        "(vieille|ancienne) voiture",
    ),
    ("I have already <b>sold</b> the old car.", "verkauft", "vendu"),
    (
        "Please read <b>the terms of use</b> first.",
        "die Nutzungsbedingungen",
        "les conditions d.utilisation",
    ),
    ("Click <b>here</b> to continue.", "hier", "ici"),
    ("<b>Yesterday</b> the children played in the park.", "Gestern", "Hier"),
    ("We will <b>never</b> share your address.", "nie(mals)?", "jamais"),
    ("She gave the book to <b>her brother</b> on Monday.", "ihre[mn] Bruder", "son frère"),
    ("You can <b>change</b> your password at any time.", "ändern", "changer|modifier"),
    ("The price is <b>only 20 euros</b> a month.", "nur 20 Euro", "(seulement|que) (de )?20 euros"),
    ("Our <b>new</b> products are cheap.", "neuen", "nouveaux"),
    ("<b>We</b> asked him twice.", "Wir", "Nous"),
    ("The train to <b>Munich</b> leaves at noon.", "München", "Munich"),
    ("This is a <b>very important</b> question.", "sehr wichtige", "très importante"),
    ("The <b>European Union</b> has many members.", "Europäische Union", "Union européenne"),
    ("He wants to <b>buy</b> a black dog.", "kaufen", "acheter"),
    ("He wants to buy a <b>black</b> dog.", "schwarzen", "noir"),
    (
        "If it rains, <b>we will stay at home</b>.",
        r"\w+ wir zu Hause( bleiben)?",
        "nous resterons .*",
    ),
    ("Contact <b>us</b> for more information.", "uns", "nous"),
    ("All <b>files</b> will be deleted.", "Dateien", "fichiers"),
    ("The water is <b>cold</b> today.", "kalt", "froide"),
]


def test_tags_hold_the_matching_words(translator):
    wrong = []
    for column, target in enumerate(("de", "fr"), 1):
        sources = [case[0] for case in CASES]
        results = translator.translate(sources, target=target, format="html")
        plain = translator.translate([re.sub("</?b>", "", s) for s in sources], target=target)
        for case, result, whole in zip(CASES, results, plain, strict=True):
            assert re.sub("</?b>", "", result.text) == whole.text
            if not re.search(f"<b>({case[column]})</b>", result.text):
                wrong.append(result.text)
    assert len(wrong) <= 5, "\n".join(wrong)


@pytest.mark.parametrize(
    ("target", "text", "linked"),
    [
        ("fr", "Police <a>said</a> that he left.", "a dit"),
        ("fr", "They <a>reported</a> a loss.", "ont signalé"),
        ("fr", "He <a>has not signed</a> the contract.", "n'a pas signé"),
        ("fr", "He <a>has</a> a car.", "a"),
        ("fr", "It <a>is</a> closed today.", "est"),
        ("de", "Please <a>sign in</a> to continue.", "melden Sie sich an"),
        ("de", "<a>Call</a> us today.", "Rufen Sie uns heute an"),
    ],
)
def test_a_link_holds_the_whole_of_its_verb(translator, target, text, linked):
    [result] = translator.translate(text, target=target, format="html")
    assert f"<a>{linked}</a>" in result.text
