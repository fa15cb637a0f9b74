"""Each format's own codes for languages, and lists that mix languages."""

from dataclasses import replace

import deepl
import pytest
from deep_translator.constants import GOOGLE_LANGUAGES_TO_CODES

from dragoman.catalog.catalog_file import build_catalog
from support.gateway import Shouter, client_of, in_a_loop
from support.sentences import NEWS

GOOGLE = "/google/language/translate/v2"
JAPANESE, RUSSIAN = "これは日本語の文章です。", "Это длинное предложение на русском языке."
DEEPLS_CODES = {code.upper() for name, code in vars(deepl.Language).items() if name.isupper()}


class EveryModel(Shouter):
    async def describe(self):
        return replace(await super().describe(), catalog=build_catalog("builtin"))


@in_a_loop
async def test_deepls_lists_have_every_code_of_its_client_that_is_served():
    client = client_of(EveryModel())

    async def listed(side):
        reply = await client.get("/deepl/v2/languages", params={"type": side})
        return {each["language"] for each in reply.json()}

    async def accepted(side, codes):
        found = set()
        for code in codes:
            fields = {"text": ["x"], "source_lang": "EN", "target_lang": "EN-US", side: code}
            if (reply := await client.post("/deepl/v2/translate", json=fields)).is_success:
                found.add(code)
                detected.add(reply.json()["translations"][0]["detected_source_language"])
        return found

    sources, targets, detected = await listed("source"), await listed("target"), set()
    assert {"ZH", "TL", "SR", "NB"} <= sources & targets
    assert await accepted("source_lang", sources) == sources == detected
    assert await accepted("target_lang", targets) == targets
    # These are served only as the language of which they are a variety.
    assert await accepted("target_lang", DEEPLS_CODES - targets) == {"EN", "PT", "ES-419", "PRS"}
    v3 = (await client.get("/deepl/v3/languages")).json()
    assert {each["lang"].upper() for each in v3 if each["usable_as_target"]} == targets


@in_a_loop
async def test_deepls_glossary_keeps_the_codes_that_it_was_given():
    client = client_of(EveryModel())
    fields = {"name": "a", "source_lang": "tl", "target_lang": "zh", "entries": "bahay\t家"}
    made = (await client.post("/deepl/v2/glossaries", json=fields)).json()
    assert (made["source_lang"], made["target_lang"]) == ("tl", "zh")
    pairs = (await client.get("/deepl/v2/glossary-language-pairs")).json()["supported_languages"]
    assert {"source_lang": "tl", "target_lang": "zh"} in pairs
    text = {"text": ["bahay"], "target_lang": "ZH-HANS", "glossary_id": made["glossary_id"]}
    reply = await client.post("/deepl/v2/translate", json=text)
    assert reply.json()["translations"] == [{"detected_source_language": "TL", "text": "家"}]


@in_a_loop
async def test_googles_list_has_every_code_of_its_clients_that_is_served():
    client = client_of(EveryModel())
    languages = (await client.get(f"{GOOGLE}/languages?target=en")).json()["data"]["languages"]
    names = {each["language"]: each["name"] for each in languages}
    assert (names["no"], names["sr"], names["iw"]) == ("Norwegian", "Serbian", "Hebrew")
    for code in {*GOOGLE_LANGUAGES_TO_CODES.values(), *names}:
        pairs = ({"source": code, "target": "en"}, {"source": "en", "target": code})
        replies = [await client.post(GOOGLE, json={"q": "x"} | pair) for pair in pairs]
        assert any(reply.is_success for reply in replies) == (code in names), code


@pytest.mark.parametrize(
    ("path", "fields", "shown"),
    [
        (
            "/deepl/v2/translate",
            lambda texts: {"text": texts, "target_lang": "DE"},
            lambda reply: [
                (each["text"], each["detected_source_language"].lower())
                for each in reply["translations"]
            ],
        ),
        (
            GOOGLE,
            lambda texts: {"q": texts, "target": "de"},
            lambda reply: [
                (each["translatedText"], each["detectedSourceLanguage"])
                for each in reply["data"]["translations"]
            ],
        ),
        (
            "/libretranslate/translate",
            lambda texts: {"q": texts, "source": "auto", "target": "de", "alternatives": 1},
            lambda reply: [
                (text, each["language"])
                for text, each in zip(
                    reply["translatedText"], reply["detectedLanguage"], strict=True
                )
            ],
        ),
    ],
    ids=["deepl", "google", "libretranslate"],
)
@in_a_loop
async def test_a_text_in_a_language_that_is_not_served_fails_no_other(path, fields, shown):
    client = client_of(Shouter())
    reply = await client.post(path, json=fields([RUSSIAN, NEWS[0], JAPANESE, NEWS[1]]))
    assert shown(reply.json()) == [
        (RUSSIAN, "ru"),
        (NEWS[0].upper(), "en"),
        (JAPANESE, "ja"),
        (NEWS[1].upper(), "en"),
    ]
    assert "text_not_translated" in reply.headers["x-dragoman-warnings"]
    usage = (await client.get("/deepl/v2/usage")).json()["character_count"]
    assert usage == len(NEWS[0] + NEWS[1])
    assert (await client.post(path, json=fields([RUSSIAN, JAPANESE]))).status_code == 400
