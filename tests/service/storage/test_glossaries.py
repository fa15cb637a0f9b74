"""Stored glossaries over HTTP, on both databases."""

import asyncio

import pytest

from dragoman_serve.storage.glossaries import Dictionary, serving
from support.gateway import Shouter, bearing, client_of, in_a_loop, working_client
from support.stored import TERMS, error_of, upload


@in_a_loop
async def test_a_glossary_is_stored_listed_replaced_and_deleted(database):
    async with working_client(Shouter(), **database) as client:
        name = "Robert'); DROP TABLE dragoman_glossaries; -- 用語"
        created = await client.post("/glossaries", json=TERMS | {"name": name, "source": "English"})
        made, path = created.json(), created.headers["location"]
        assert (created.status_code, made["name"], made["source"]) == (201, name, "en")
        assert (await client.get("/glossaries")).json() == {"glossaries": [made]}
        assert (await client.get(path)).json() == made | {"entries": TERMS["entries"]}

        entries = {"cart": "Korb", 'a "b" \\': "😀"}
        assert (await client.put(path, json={"entries": entries})).json()["entry_count"] == 2
        found = (await client.get(path)).json()
        assert (found["name"], found["target"], found["entries"]) == (name, "de", entries)
        moved = (await client.put(path, json={"target": "fr", "entries": {"a": "b"}})).json()
        assert moved["dictionaries"] == [{"source": "en", "target": "fr", "entry_count": 1}]

        assert (await client.delete(path)).status_code == 204
        for gone in (path, "/glossaries/%00", "/glossaries/x"):
            assert error_of(await client.get(gone)) == (404, "not_found")


@in_a_loop
async def test_a_file_is_taken_as_a_form_or_as_the_body():
    client, pair = client_of(Shouter()), {"source": "en", "target": "de"}
    saved = "English;German\r\nticket;Anfrage\r\ndoor;Tür\r\n".encode("utf-8-sig")
    replies = [
        await client.post("/glossaries", files={"file": ("Terms.csv", saved)}, data=pair),
        await client.post(
            "/glossaries", content=saved, params=pair, headers={"content-type": "text/csv"}
        ),
    ]
    assert [reply.json()["name"] for reply in replies] == ["Terms", "en-de"]
    for reply in replies:
        found = (await client.get(reply.headers["location"])).json()
        assert found["entries"] == {"ticket": "Anfrage", "door": "Tür"}


@pytest.mark.parametrize(
    ("change", "status", "said"),
    [
        ({"target": "xx-nonsense"}, 422, "target must be a language"),
        ({"target": "en"}, 422, "must differ"),
        ({"source": None}, 422, "source must be given"),
        ({"name": "a\0b"}, 422, "one line"),
        ({"entries": {"a": ""}}, 422, "not blank"),
        ({"entries": [["a", "b"]]}, 422, "entries must be an object"),
        ({"entries": dict.fromkeys("abcd", "x")}, 413, "may hold 3 entries"),
    ],
)
@in_a_loop
async def test_a_wrong_glossary_is_refused_by_name(change, status, said):
    client = client_of(Shouter(), max_stored_glossary_entries=3)
    reply = await client.post("/glossaries", json=TERMS | change)
    assert (reply.status_code, said in reply.text) == (status, True), reply.text
    assert (await client.get("/glossaries")).json() == {"glossaries": []}


@in_a_loop
async def test_the_largest_glossary_is_sent_and_compiled_once(database):
    async with working_client(model := Shouter(), **database) as client:
        entries = {f"term{number}": f"Wort{number}" for number in range(100_000)}
        id = (await client.post("/glossaries", json=TERMS | {"entries": entries})).json()["id"]

        async def translate():
            reply = await client.post("/translate", json={"text": "term99999", "glossary_id": id})
            return reply.json()["translations"][0]["text"]

        assert [await translate() for _ in range(3)] == ["Wort99999"] * 3
        assert [bool(work.glossary.entries) for work in model.works] == [False, True, False, False]
        assert model.glossaries[0] is model.glossaries[2]
        assert model.works[0].options.glossary_mode == "inflected"
        await client.put(f"/glossaries/{id}", json={"entries": {"term99999": "neu"}})
        assert await translate() == "neu"


@in_a_loop
async def test_a_glossary_is_never_silently_left_out():
    client = client_of(Shouter())
    id = (await client.post("/glossaries", json=TERMS | {"target": "fr"})).json()["id"]
    body = {"text": "ticket", "target": "de", "glossary_id": id}
    assert "is for en to fr" in (await client.post("/translate", json=body)).text
    assert "is for en to fr" in (await upload(client, b"ticket", glossary_id=id)).text
    missing = await client.post("/translate", json=body | {"glossary_id": "x"})
    assert (missing.status_code, missing.json()["error"]["field"]) == (404, "glossary_id")


@in_a_loop
async def test_limits_hold_when_requests_race(database):
    settings = {"max_team_glossaries": 3, "api_keys": "one,two"}
    async with working_client(Shouter(), **settings, **database) as client:

        async def create(key, **headers):
            return await client.post("/glossaries", json=TERMS, headers=bearing(key) | headers)

        replies = await asyncio.gather(*(create("one") for _ in range(8)))
        assert sorted(reply.status_code for reply in replies) == [201] * 3 + [413] * 5
        again = await asyncio.gather(*(create("two", **{"Idempotency-Key": "k"}) for _ in range(8)))
        assert len({reply.json()["id"] for reply in again}) == 1


def test_a_closer_source_does_not_hide_the_only_dictionary_for_the_target():
    general, british = Dictionary("en", "de", 1, "a"), Dictionary("en-GB", "fr", 1, "b")
    assert serving([general, british], "en-GB", "de") == [general]
    assert serving([general, british], "en-GB", None) == [british]


@in_a_loop
async def test_a_requests_own_terms_add_to_a_stored_glossary():
    client = client_of(Shouter())
    stored = TERMS | {"entries": {"ticket": "Anfrage", "cart": "Wagen"}}
    body = {"text": ["ticket", "cart", "door"]}
    body["glossary_id"] = (await client.post("/glossaries", json=stored)).json()["id"]
    for own, expected in [
        ({"cart": "Korb", "door": "Tür"}, ["Anfrage", "Korb", "Tür"]),
        ({"door": "Tor"}, ["Anfrage", "Wagen", "Tor"]),
        ({}, ["Anfrage", "Wagen", "DOOR"]),
    ]:
        reply = await client.post("/translate", json=body | {"glossary": own})
        assert [each["text"] for each in reply.json()["translations"]] == expected


@in_a_loop
async def test_of_edits_that_read_one_version_only_one_is_made(database):
    async with working_client(Shouter(), **database) as client:
        created = await client.post("/glossaries", json=TERMS)
        path, etag = created.headers["location"], created.headers["etag"]
        assert etag == created.json()["etag"] == (await client.get(path)).headers["etag"]
        read = {"If-Match": etag}
        replies = await asyncio.gather(
            *(client.put(path, json={"entries": {term: "x"}}, headers=read) for term in "abcdef")
        )
        statuses = [reply.status_code for reply in replies]
        assert sorted(statuses) == [200] + [412] * 5
        for stale in (
            await client.patch(path, json={"set": {"z": "x"}}, headers=read),
            await client.delete(path, headers=read),
        ):
            assert error_of(stale) == (412, "precondition_failed")
        now, winner = await client.get(path), statuses.index(200)
        assert now.json()["entries"] == {"abcdef"[winner]: "x"}
        assert now.headers["etag"] == replies[winner].headers["etag"] != etag

        for spelling in ("*", '"other", {}', "W/{}"):
            header = {"If-Match": spelling.format(now.headers["etag"])}
            now = await client.patch(path, json={"name": spelling}, headers=header)
            assert now.json()["name"] == spelling
        deleted = await client.delete(path, headers={"If-Match": now.headers["etag"]})
        assert deleted.status_code == 204


@in_a_loop
async def test_patches_that_race_are_all_kept(database):
    async with working_client(Shouter(), **database) as client:
        path = (await client.post("/glossaries", json=TERMS)).headers["location"]
        edits = [{"set": {term: term * 2}} for term in "abcdef"] + [{"remove": ["ticket", "none"]}]
        await asyncio.gather(*(client.patch(path, json=edit) for edit in edits))
        assert (await client.get(path)).json()["entries"] == {term: term * 2 for term in "abcdef"}


@pytest.mark.parametrize(
    ("edit", "status", "said"),
    [
        ({"set": {"a": "b"}, "remove": ["a"]}, 422, "in both set and remove"),
        ({"set": {"a": " "}}, 422, "not blank"),
        ({"set": {"a": 1}}, 422, "set must be an object"),
        ({"remove": "ticket"}, 422, "remove must"),
        ({"entries": {"a": "b"}}, 422, "is not a field"),
        ({"set": {"a": "b"}, "target": "fr"}, 404, "no dictionary"),
        ({"set": dict.fromkeys("abc", "x"), "name": "New"}, 413, "may hold 3 entries"),
    ],
)
@in_a_loop
async def test_a_wrong_patch_changes_nothing(edit, status, said):
    client = client_of(Shouter(), max_stored_glossary_entries=3)
    path = (await client.post("/glossaries", json=TERMS)).headers["location"]
    before = (await client.get(path)).json()
    reply = await client.patch(path, json=edit)
    assert (reply.status_code, said in reply.text) == (status, True), reply.text
    assert (await client.get(path)).json() == before


@in_a_loop
async def test_an_idempotency_key_is_for_one_glossary(database):
    async with working_client(Shouter(), **database) as client:
        client.headers["Idempotency-Key"] = "k"
        first = (await client.post("/glossaries", json=TERMS)).json()
        for other in ({"name": "Sales"}, {"target": "fr"}, {"entries": {"ticket": "Karte"}}):
            reply = await client.post("/glossaries", json=TERMS | other)
            assert (reply.status_code, reply.json()["error"]["field"]) == (422, "Idempotency-Key")
        await client.patch(f"/glossaries/{first['id']}", json={"set": {"a": "b"}})
        assert (await client.post("/glossaries", json=TERMS)).json()["id"] == first["id"]


@in_a_loop
async def test_too_many_entries_are_refused_before_they_are_parsed():
    client = client_of(Shouter(), max_stored_glossary_entries=1000)
    path = (await client.post("/glossaries", json=TERMS)).headers["location"]
    cut_short = b'{"entries": {' + b'"a": "b",' * 10_000  # parsing it would give a 400
    for method, route in (("POST", "/glossaries"), ("PUT", path), ("PATCH", path)):
        assert error_of(await client.request(method, route, content=cut_short)) == (
            413,
            "too_large",
        )


@in_a_loop
async def test_an_encoding_that_was_guessed_is_named():
    client, table = client_of(Shouter()), "door;Tür\r\nsize;Größe\r\nkey;Schlüssel\r\n"
    for encoding in ("cp1252", "utf-8"):
        files = {"file": ("terms.csv", table.encode(encoding))}
        made = await client.post("/glossaries", files=files, data={"source": "en", "target": "de"})
        assert (made.json()["guessed_encoding"] is None) == (encoding == "utf-8")
        assert (await client.get(made.headers["location"])).json()["entries"]["size"] == "Größe"
