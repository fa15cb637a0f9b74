"""Text through the real DeepL clients for Python, on a running service."""

import re

import deepl
import pytest
from deep_translator import DeeplTranslator

from support.running import KEY, wait_until
from support.sentences import GERMAN, NEWS


def test_deepl_translates_detects_lists_and_counts(service, client):
    before = client.get_usage().character.count
    first, second = client.translate_text([GERMAN[0], NEWS[2]], target_lang="EN-GB")
    assert (first.detected_source_lang, first.billed_characters) == ("DE", len(GERMAN[0]))
    assert ("dog" in first.text, second.text) == (True, NEWS[2])
    usage = client.get_usage()
    assert usage.character.count - before == len(GERMAN[0] + NEWS[2])
    assert not usage.any_limit_reached
    assert [each.code for each in client.get_source_languages()] == ["DE", "EN"]
    targets = [each.code for each in client.get_target_languages()]
    assert targets == ["DE", "EN-GB", "EN-US", "FR", "RO"]
    with pytest.raises(deepl.AuthorizationException):
        deepl.DeepLClient("wrong", server_url=f"{service.url}/deepl/").get_usage()
    counted = [sample.labels for sample in service.metric("requests_total")]
    assert {"route": "/deepl/v2/usage", "status": "403", "pair": "", "strategy": ""} in counted


@pytest.mark.parametrize(
    ("text", "options", "pattern"),
    [
        ("The house\nis small.", {"split_sentences": "nonewlines"}, r"Das Haus\sist\sklein\."),
        ("<p>The house\nis small.</p>", {"tag_handling": "html"}, r"<p>Das Haus\sist\sklein\.</p>"),
        ("<p>The house\nGood morning.</p>", {"tag_handling": "html", "split_sentences": "1"}, r"<p>Das Haus\nGuten Morgen\.</p>"),
        ("Good morning.", {"formality": "prefer_less", "preserve_formatting": True}, "Guten Morgen."),
        ("<p>Open <i>My Files</i> now.</p>", {"tag_handling": "html", "ignore_tags": "i"}, r"<p>Öffnen.*<i>My Files</i>.*</p>"),
        ('Press <x id="1">Start now</x> twice.', {"tag_handling": "xml", "ignore_tags": ["x", "y"]}, r'.*Sie.*<x id="1">Start now</x>.*'),
        ("<r><code>Good morning.</code><link>The house</link><c><![CDATA[a > the b]]></c></r>", {"tag_handling": "xml"}, r"<r><code>Guten Morgen.</code><link>Das Haus</link><c><!\[CDATA\[a > the b]]></c></r>"),
        ("<r><a>The house </a><a>is small.</a></r>", {"tag_handling": "xml", "non_splitting_tags": "a"}, r"<r><a>Das Haus ?</a> ?<a>ist klein\.</a></r>"),
        ("<p>The house<br>is small.</p>", {"tag_handling": "html", "non_splitting_tags": "br"}, r"<p>Das Haus ?<br> ?ist klein\.</p>"),
        ("Good morning <BR/>The house", {"tag_handling": "xml", "splitting_tags": ["br"]}, r"Guten Morgen <BR/>Das Haus"),
        ("<r><s><w>The house </w><w>is small.</w></s><s>The house</s></r>", {"tag_handling": "xml", "outline_detection": False, "splitting_tags": "s"}, r"<r><s><w>Das Haus ?</w> ?<w>ist klein\.</w></s><s>Das Haus</s></r>"),
    ],
)  # fmt: skip
def test_deepl_options(client, text, options, pattern):
    found = client.translate_text(text, source_lang="EN", target_lang="DE", **options).text
    assert re.fullmatch(pattern, found), found


@pytest.mark.parametrize(
    "option",
    [
        {"formality": "more"},
        {"model_type": "quality_optimized"},
        {"splitting_tags": ["p"]},
        {"non_splitting_tags": ["p"], "splitting_tags": ["P"], "tag_handling": "xml"},
        {"custom_instructions": ["Be brief."]},
        {"ignore_tags": ["x"]},
    ],
)
def test_deepl_refuses_by_name_what_it_cannot_honour(client, option):
    with pytest.raises(deepl.DeepLException, match=next(iter(option))):
        client.translate_text("Hi", source_lang="EN", target_lang="DE", **option)


def test_deepl_takes_an_old_clients_form_and_shows_warnings(service):
    form = {"auth_key": KEY, "text": ["Good morning.", "He saw a ϝϙϡ."], "source_lang": "en"}
    reply = service.client.post("/deepl/v2/translate", data=form | {"target_lang": "de"})
    first, _ = reply.json()["translations"]
    assert first == {"detected_source_language": "EN", "text": "Guten Morgen."}
    assert "unknown_source_characters" in reply.headers["x-dragoman-warnings"]
    for route in ("usage", "languages"):
        assert service.client.post(f"/deepl/v2/{route}", data={"auth_key": KEY}).status_code == 200
    missing = service.client.get("/deepl/v2/write/rephrase")
    assert (missing.status_code, "message" in missing.json()) == (404, True)


def test_context_decides_only_the_language_of_a_doubtful_text(service, client):
    def sources(texts, **options):
        found = client.translate_text(texts, target_lang="FR", **options)
        return [each.detected_source_lang for each in found]

    texts = ["Hand", NEWS[0]]
    assert sources(texts) == ["EN", "EN"]
    assert sources(texts, context=GERMAN[1]) == ["DE", "EN"]
    assert sources(texts, context=GERMAN[1], source_lang="EN") == ["EN", "EN"]
    assert sources(texts, context="これは日本語の文章です。") == ["EN", "EN"]
    before = client.get_usage().character.count
    found = client.translate_text("The house", target_lang="DE", context=GERMAN[1])
    assert (found.text, client.get_usage().character.count - before) == ("Das Haus", 9)


def test_languages_by_resource(service):
    def usable(resource):
        query = {"resource": resource, "auth_key": KEY}
        found = service.client.get("/deepl/v3/languages", params=query).json()
        sides = ("usable_as_source", "usable_as_target")
        return [[each["lang"] for each in found if each[side]] for side in sides]

    assert usable("translate_text") == [["de", "en"], ["de", "en-GB", "en-US", "fr", "ro"]]
    assert usable("glossary") == [["de", "en"], ["de", "en", "fr", "ro"]]
    assert usable("write") == [[], []]


def test_deep_translator_sends_its_key_in_the_query_and_no_log_has_it(service):
    translator = DeeplTranslator("en", "de", api_key=KEY)
    translator._base_url = f"{service.url}/deepl/v2/"
    assert translator.translate("Good morning.") == "Guten Morgen."
    for path in ("/deepl/v2/translate", "/google/language/translate/v2", "/detect", "/no/route"):
        query = dict.fromkeys(("auth_key", "api_key", "key"), KEY)
        service.client.get(path, params=query, headers={"X-Request-ID": f"asked {path}"})
    wait_until(lambda: "asked /no/route" in service.log)
    assert KEY not in service.log


def test_deepl_writes_the_english_that_is_asked_for(client):
    targets = ("EN-GB", "EN-US")
    written = [client.translate_text("Ein Boot im Hafen.", target_lang=t).text for t in targets]
    assert written == ["A boat in a harbour.", "A boat in a harbor."]
