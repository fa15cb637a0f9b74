"""A team has its own data and usage, whatever happens to the list of keys."""

import pytest

from dragoman.errors import InvalidField
from dragoman_serve.settings import load_settings
from support.gateway import HELLO, Shouter, bearing, in_a_loop, working_client
from support.stored import TERMS, upload


async def holdings(client, key):
    lists = [
        (await client.get(f"/{kind}", headers=bearing(key))).json()[kind]
        for kind in ("glossaries", "documents")
    ]
    usage = await client.get("/deepl/v2/usage", headers={"Authorization": f"DeepL-Auth-Key {key}"})
    return *map(len, lists), usage.json()["character_count"]


@in_a_loop
async def test_another_teams_ids_are_not_found(database):
    async with working_client(Shouter(), api_keys="one,two", **database) as client:
        client.headers.update(bearing("one"))
        glossary = (await client.post("/glossaries", json=TERMS)).json()["id"]
        document = (await upload(client, b"Hi")).json()["id"]
        client.headers.update(bearing("two"))
        replies = [
            await client.get(f"/glossaries/{glossary}"),
            await client.put(f"/glossaries/{glossary}", json=TERMS),
            await client.delete(f"/glossaries/{glossary}"),
            await client.post("/translate", json=HELLO | {"glossary_id": glossary}),
            await upload(client, b"Hi", glossary_id=glossary),
            await client.get(f"/documents/{document}"),
            await client.get(f"/documents/{document}/result"),
            await client.delete(f"/documents/{document}"),
        ]
        assert [reply.status_code for reply in replies] == [404] * 8
        assert await holdings(client, "two") == (0, 0, 0)
        assert (await holdings(client, "one"))[:2] == (1, 1)


@in_a_loop
async def test_keys_may_be_reordered_joined_to_a_team_and_replaced(database):
    owned = (1, 0, len(HELLO["text"]))
    async with working_client(Shouter(), api_keys="one,two", **database) as client:
        await client.post("/glossaries", json=TERMS, headers=bearing("one"))
        await client.post("/translate", json=HELLO, headers=bearing("one"))
    for settings, key in [
        ({"api_keys": "three,two,one"}, "one"),
        ({"api_keys": "two", "teams": {"sales": ["one", "new"]}}, "new"),
        ({"api_keys": "two", "teams": {"sales": ["newer"]}}, "newer"),
    ]:
        async with working_client(Shouter(), **settings, **database) as client:
            assert (await holdings(client, key), await holdings(client, "two")) == (
                owned,
                (0, 0, 0),
            )
            assert (await client.get("/glossaries")).status_code == 401


@in_a_loop
async def test_a_teams_keys_share_an_allowance():
    settings = {"teams": {"a": ["one", "two"], "b": ["three"]}, "characters_per_minute": 30}
    async with working_client(Shouter(), **settings) as client:
        replies = [
            await client.post("/translate", json=HELLO, headers=bearing(key))
            for key in ("one", "two", "three")
        ]
        assert [reply.status_code for reply in replies] == [200, 429, 200]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"teams": {"a": ["secret"], "b": ["secret"]}}, "a and b share a key"),
        ({"teams": {"a": "secret"}}, "valid list"),
        ({"database_url": "mysql://me:secret@db/x"}, "postgresql://"),
        ({"gateways": 2}, "set database_url"),
    ],
)
def test_wrong_settings_are_named_without_their_secrets(settings, said):
    with pytest.raises(InvalidField, match=said) as caught:
        load_settings(settings)
    assert "secret" not in caught.value.message


@pytest.mark.parametrize(
    ("before", "old"),
    [({"teams": {"sales": ["one"]}}, "sales"), ({}, "everyone"), ({"api_keys": "one"}, "key:")],
)
@in_a_loop
async def test_data_that_no_key_reaches_is_named_and_can_be_moved(database, before, old):
    once = bearing("one") | {"Idempotency-Key": "k"}
    async with working_client(Shouter(), **before, **database) as client:
        await client.post("/glossaries", json=TERMS, headers=once)
        await client.post("/translate", json=HELLO, headers=once)
        assert await client.gateway.store.teams.stray_notice() is None
    async with working_client(Shouter(), teams={"trade": ["two"]}, **database) as client:
        teams = client.gateway.store.teams
        await client.post("/glossaries", json=TERMS, headers=bearing("two"))
        [stray] = [each for each in await teams.holdings() if not each.has_key]
        assert stray.name.startswith(old) and stray.name in await teams.stray_notice()
        for wrong in [("nobody", "trade"), (stray.name, "trdae"), ("trade", stray.name)]:
            with pytest.raises(InvalidField):
                await teams.move(*wrong)
        assert await teams.move(stray.name, "trade") == stray
        assert await holdings(client, "two") == (2, 0, len(HELLO["text"]))
        assert await teams.stray_notice() is None
    async with working_client(Shouter(), **before, **database) as client:
        made = [await client.post("/glossaries", json=TERMS, headers=once) for _ in range(2)]
        assert made[0].json()["id"] == made[1].json()["id"]
        assert (await holdings(client, "one"))[0] == 1
