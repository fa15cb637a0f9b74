"""Language detection. The sentences are model-written."""

import cProfile
import pstats
from concurrent.futures import ThreadPoolExecutor

import pytest

from dragoman.options import Options
from dragoman.text.language_detection import Detection, detect, language_chances

SERVED = "ar ast bg ca ceb ckb cs da de en es fa fi fil fr gl hi hr it ja ko lb nb nl pl pt-BR pt ro ru sr-Cyrl sr-Latn sv th tr uk zh-Hans zh-Hant"
ENGLISH = "The museum stays closed on Mondays during the winter."
GERMAN = "Der Garten bleibt wegen der Bauarbeiten bis zum Frühling geschlossen."
FRENCH = "Nous avons réservé une table pour quatre personnes ce soir."
HUNGARIAN = "A vonat holnap reggel nyolc órakor indul a főpályaudvarról."
SIMPLIFIED, TRADITIONAL = "这个问题我们明天开会再讨论。", "這個問題我們明天開會再討論。"


def found(text, target, sources=None, by_sentence=True, **options) -> Detection:
    if sources is None:
        sources = [tag for tag in SERVED.split() if tag != target]
    return detect(text, Options(**options), sources, target, by_sentence=by_sentence)


@pytest.mark.parametrize(
    ("text", "language"),
    [("Passwort vergessen", "de"), ("No funciona", "es"), ("Hola", "es"), ("Merci beaucoup", "fr")],
)
def test_a_few_foreign_words_are_not_taken_for_the_target(text, language):
    assert found(text, "en").language == language


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("¿Dónde está la estación?", "es"),
        ("Guten Morgen!", "de"),
        (GERMAN, "de"),
        (GERMAN.upper(), "de"),
        ("Amanhã vamos à praia com as crianças.", "pt"),
        ("Jeg har ikke fått noe svar på søknaden min ennå.", "nb"),
        ("Завтра мы поедем к бабушке в деревню.", "ru"),
        ("Сутра ћемо ићи код баке на село.", "sr-Cyrl"),
        ("Maayong buntag sa imong tanan, kumusta ka karon?", "ceb"),
        ("ئەمڕۆ کەشوهەوا زۆر خۆشە و دەمەوێت بچمە دەرەوە", "ckb"),
        ("내일 아침에 다시 전화할게요.", "ko"),
        ("注文したA4の紙が3日たっても届きません", "ja"),
        ("พรุ่งนี้เราจะไปเที่ยวทะเลกับครอบครัวและจะกลับมาถึงบ้านในตอนเย็นของวันอาทิตย์หน้า", "th"),
        (SIMPLIFIED, "zh-Hans"),
        (TRADITIONAL, "zh-Hant"),
    ],
)
def test_a_foreign_sentence_is_sure(text, language):
    detection = found(text, "fr")
    assert (detection.language, detection.sure, detection.stretches) == (language, True, ())
    assert 0.9 < detection.confidence <= 1


@pytest.mark.parametrize("target", ["de", "fr"])
@pytest.mark.parametrize("sources", [None, ["en"]])
class TestEnglishIsPresumed:
    @pytest.mark.parametrize(
        "text",
        [
            *("Good morning.", "Hello.", "Yes.", "OK", "Hi", "Taxi", "Save", "Hello {name}"),
            *("The house is small.", "WHERE IS MY ORDER?", "Ms Núñez drove from Malmö to Gdańsk."),
        ],
    )
    def test_everyday_english_is_sure(self, text, sources, target):
        detection = found(text, target, sources)
        assert (detection.language, detection.sure) == ("en", True)

    @pytest.mark.parametrize(
        "text",
        [
            "metadata",
            "unmute",
            "U.S.",
            "Logout",
            "Wi-Fi",
            "Giovanni Rossi",
            "José García",
            "Ludwig van Beethoven",
            "qwzx",
        ],
    )
    def test_labels_and_names(self, text, sources, target):
        assert found(text, target, sources).language == "en"


def test_an_ambiguous_text_is_not_sure():
    assert not found("No funciona", "en").sure
    assert not found("Pizza", "it").sure
    assert not found("Angela Merkel", "fr").sure


def test_a_text_in_the_target_language():
    detection = found(GERMAN, "de")
    assert (detection.language, detection.sure) == ("de", True)
    assert found(ENGLISH, "en-GB", ["de", "fr"]).language == "en-GB"


def test_another_script_is_not_the_target_language():
    assert found(SIMPLIFIED, "zh-Hant").language == "zh-Hans"
    assert found(TRADITIONAL, "zh-Hant").language == "zh-Hant"
    assert found(TRADITIONAL, "zh-Hans", ["en", "de"]).language == "zh-Hant"
    assert found(TRADITIONAL, "en", ["zh-Hans", "de"]).language == "zh-Hans"
    assert (
        found("Uvek želim da šetam pored reke kada je lepo vreme.", "sr-Cyrl").language == "sr-Latn"
    )


def test_only_a_clear_text_gets_an_unserved_language():
    assert found(HUNGARIAN, "en").language == "hu"
    assert found("El gato duerme en la casa.", "de", ["en"]).language == "es"
    assert found("No funciona", "en", ["de"]).language == "de"


@pytest.mark.parametrize("text", ["Taxi", "OK", "Hello.", "Giovanni Rossi"])
def test_an_only_source_is_presumed(text):
    assert found(text, "en", ["de"]).language == "de"


def test_an_only_source_that_cannot_be_detected_takes_every_text():
    detection = found("Ndikufuna kupita kumsika mawa.", "en", ["ny"])
    assert (detection.language, detection.sure) == ("ny", False)


@pytest.mark.parametrize(
    "text", ["", " \n", "42", "?!", "🎉", "https://example.com/haus", "{name}"]
)
@pytest.mark.parametrize(
    ("sources", "language"), [(["de", "en"], "en"), (["de", "es"], "de"), ([], "fr")]
)
def test_a_text_with_no_words(text, sources, language):
    assert found(text, "fr", sources) == Detection(language=language, confidence=0, sure=True)
    assert language_chances(text, Options()) == []


def test_markup_and_code_are_no_evidence():
    html = "<style>p { color: red; font-weight: bold }</style><p title=x>Das Haus ist zu klein.</p>"
    assert found(html, "fr", format="html").language == "de"
    markdown = f"```\n{ENGLISH * 5}\n```\n\nLies [das hier](https://example.com/read-this) zuerst."
    assert found(markdown, "fr", format="markdown").language == "de"


def test_a_long_text_is_sampled_throughout():
    text = f"{ENGLISH} " * 30 + f"{GERMAN} " * 500
    assert found(text, "fr", by_sentence=False).language == "de"


def test_a_mixed_text_has_stretches():
    text = f"  {ENGLISH} {GERMAN} Ja. {GERMAN}\n{HUNGARIAN} {SIMPLIFIED}"
    detection = found(text, "en")
    starts = [text.index(each) for each in (GERMAN, HUNGARIAN, SIMPLIFIED)]
    assert detection.stretches == ((0, "en"), *zip(starts, ["de", "hu", "zh-Hans"], strict=True))
    assert (detection.language, detection.sure) == ("de", True)
    assert found(text, "en", by_sentence=False).stretches == ()


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("html", f"<h1>Fish &amp; chips are sold here</h1><p>{ENGLISH} <b>{FRENCH}</b></p>"),
        ("markdown", f"# Fish \\& chips are sold here\n\n- {ENGLISH}\n- **{FRENCH}**\n"),
    ],
)
def test_offsets_are_in_the_input(format, text):
    assert found(text, "de", format=format).stretches == ((0, "en"), (text.index(FRENCH), "fr"))


@pytest.mark.parametrize(
    "aside",
    [
        "Voilà!",
        "Jean-Pierre de la Fontaine.",
        "Universidad Nacional Autónoma de México.",
        'She whispered "c\'est la vie" and then left the room.',
        "https://example.com/das/ist/nicht/hier",
    ],
)
def test_names_and_fragments_stay_with_their_neighbours(aside):
    detection = found(f"{ENGLISH} {aside} {ENGLISH}", "de")
    assert (detection.language, detection.stretches) == ("en", ())


def test_a_short_sentence_goes_with_its_own_paragraph():
    text = f"{ENGLISH}\nJa. {GERMAN}"
    assert found(text, "fr").stretches == ((0, "en"), (text.index("Ja."), "de"))


def test_language_chances_are_ranked():
    languages, chances = zip(*language_chances(FRENCH, Options()), strict=True)
    assert languages[0] == "fr" and len(set(languages)) == len(languages)
    assert list(chances) == sorted(chances, reverse=True) and sum(chances) == pytest.approx(1)


def test_threads_agree():
    texts = [ENGLISH, GERMAN, FRENCH, SIMPLIFIED] * 20
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(found, texts, ["es"] * 80)) == [found(text, "es") for text in texts]


@pytest.mark.parametrize("unit", ["a", "中", "Hi. ", "a\n", "{x} ", f"{GERMAN} {FRENCH} "])
def test_work_grows_linearly(unit):
    def calls(characters):
        with cProfile.Profile() as profile:
            found(unit * (characters // len(unit)), "en")
        return pstats.Stats(profile).total_calls

    calls(100)
    assert calls(40_000) < 12 * max(calls(5_000), 10_000)


@pytest.mark.parametrize(
    ("stray", "languages", "sure"),
    [
        (" Bitte rufen Sie Herrn Müller an.", ["en", "de"], True),
        (" 谢谢。", ["en", "zh-Hans"], True),
        ("\n\nPasswort vergessen", [], False),
        ("\n\nNo funciona", [], False),
        ("\n\nForgot password", [], True),
        (" Please call Mr Müller.", [], True),
    ],
)
def test_a_short_sentence_departs_if_plainly_foreign_and_warns_if_perhaps(stray, languages, sure):
    text = f"The weather is very nice today in the city.{stray}"
    detection = found(text, "en", ["de", "es", "fr", "zh-Hans"])
    assert ([tag for _, tag in detection.stretches], detection.sure) == (languages, sure)


@pytest.mark.parametrize(
    "text",
    [
        *("¿Dónde está la estación?", "DÓNDE ESTÁ LA ESTACIÓN", "Hola", "No me gusta", "Miércoles"),
        *("Wo ist der Bahnhof?", "Was ist das?", "Guten Tag", "Einstellungen", "Come stai?"),
        *(
            "Die Zahl der Menschen",
            "¿Qué?",
            "Passwort vergessen",
            "Iniciar Sesión",
            "La Cuenta Por Favor",
            "Donde Esta La Estacion",
            "Je suis content",
            "Старый пароль",
            "詳細設定",
            "Москва",
        ),
        "Rosa dejará más de 25 centímetros de lluvia en California.",
    ],
)
def test_foreign_text_could_not_be_english(text):
    detection = found(text, "ro")
    assert (detection.language == "en", detection.could_be_english) == (False, False)


@pytest.mark.parametrize(
    "text", ["São Paulo", "Des Moines", "Der Spiegel", "El Niño", "Chef de cuisine", "Résumé"]
)
def test_a_name_or_a_borrowed_phrase_could_be_english(text):
    detection = found(text, "ro")
    assert (detection.language == "en", detection.could_be_english) == (False, True)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("ny", "Anthu ambiri amapita kumsika m'mawa chifukwa kumakhala zakudya zatsopano."),
        ("ny", "Ndikufuna kugula nyumba yomwe ili pafupi ndi sukulu, komanso galimoto."),
        ("tn", "Batho botlhe ba tshwanetse go tla kwa sekolong gompieno gonne go na le kopano."),
        ("ts", "Ndzi lava ku ya ekaya hikuva ndzi karhele ngopfu namuntlha."),
        ("sw", "Watu wengi huenda sokoni asubuhi kwa sababu kuna chakula kipya."),
        ("st", "Batho bohle ba lokela ho tla sekolong kajeno hobane ho na le kopano."),
        ("sn", "Vanhu vazhinji vanoenda kumusika mangwanani nekuti kune chikafu chitsva."),
    ],
)
def test_languages_that_the_detectors_lack_are_told_by_their_words(language, text):
    sources = ["de", "ny", "nso", "sn", "st", "sw", "tn", "ts", "xh", "zu"]
    assert found(text, "en", sources).language == language
