"""A client that gives up and asks again, in front of a model that answers when it is told to."""

import asyncio
import contextlib

import deepl
import pytest

from dragoman_serve.http.compat import adapter
from dragoman_serve.http.listener import Listener
from support.gateway import Model, Shouter, client_of, in_a_loop, until, working_client
from support.running import free_port
from support.stored import TERMS

REQUESTS = {
    "/deepl/v2/translate": {"text": "Hi", "source_lang": "EN", "target_lang": "DE"},
    "/libretranslate/translate": {"q": "Hi", "source": "en", "target": "de"},
    "/translate": {"q": "Hi", "source": "en", "target": "de"},
    "/google/language/translate/v2": {"q": "Hi", "source": "en", "target": "de"},
}
PATH = "/deepl/v2/translate"


async def give_up(client, model, path=PATH, **fields):
    """Hangs up once the model has the work."""
    before = len(model.works)
    sending = asyncio.create_task(client.post(path, json=REQUESTS[path] | fields))
    await until(lambda: len(model.works) > before)
    sending.cancel()
    with contextlib.suppress(asyncio.CancelledError):
        await sending


@in_a_loop
async def test_the_deepl_package_times_out_twice_and_is_billed_once(monkeypatch, confine):
    monkeypatch.setattr(deepl.http_client, "min_connection_timeout", 0.2)
    monkeypatch.setattr(deepl.http_client._BackoffTimer, "BACKOFF_INITIAL", 0.2)
    model, port, arrivals = Model(held=True), free_port(), []
    app = client_of(model)._transport.app

    async def answering_the_third(scope, receive, send):
        arrivals.append(scope["path"])
        if len(arrivals) == 3:
            model.released.set()
        await app(scope, receive, send)

    listener = Listener(answering_the_third, "127.0.0.1", port)
    confine(url := f"http://127.0.0.1:{port}/deepl/")
    client = deepl.DeepLClient("any", server_url=url)
    try:
        found = await asyncio.to_thread(
            client.translate_text, "Hi", source_lang="EN", target_lang="DE"
        )
        usage = await asyncio.to_thread(client.get_usage)
    finally:
        await listener.drain()
    assert (found.text, len(model.works), usage.character.count) == ("Hallo", 1, 2)


@pytest.mark.parametrize("path", REQUESTS)
@in_a_loop
async def test_a_finished_reply_is_kept_for_one_resend(path):
    client = client_of(model := Model(held=True))
    await give_up(client, model, path)
    model.released.set()
    await until(lambda: not model.running)
    for works in (1, 2):
        assert "Hallo" in (await client.post(path, json=REQUESTS[path])).text
        assert len(model.works) == works


@in_a_loop
async def test_another_team_text_or_option_starts_its_own_work():
    client = client_of(model := Model(held=True), api_keys="one,two")
    for fields in ({}, {"auth_key": "two"}, {"text": "Ho"}, {"split_sentences": "0"}):
        await give_up(client, model, **{"auth_key": "one"} | fields)
    assert model.running == 4


@in_a_loop
async def test_kept_work_is_bounded_in_number_for_each_team_and_in_time(monkeypatch):
    monkeypatch.setattr(adapter, "MOST_KEPT", 2)
    client = client_of(model := Model(held=True), api_keys="one,two")
    for key, text in (("two", "a"), ("one", "a"), ("one", "b"), ("one", "c"), ("one", "d")):
        await give_up(client, model, auth_key=key, text=text)
    await until(lambda: model.running <= 3)
    monkeypatch.setattr(adapter, "KEPT_SECONDS", 0.01)
    await give_up(client, model, auth_key="two", text="b")
    await until(lambda: model.running <= 3)
    model.released.set()
    for key, text, works in (("two", "a", 6), ("one", "d", 6), ("one", "a", 7), ("two", "b", 8)):
        await client.post(PATH, json=REQUESTS[PATH] | {"auth_key": key, "text": text})
        assert len(model.works) == works


@in_a_loop
async def test_work_that_has_failed_is_started_again():
    client = client_of(model := Model(held=True), deadline_seconds=0.5)
    await give_up(client, model)
    await until(lambda: not model.running)
    await asyncio.sleep(0.01)
    model.released.set()
    assert (await client.post(PATH, json=REQUESTS[PATH])).status_code == 200


@in_a_loop
async def test_a_resend_gets_a_glossarys_new_entries():
    async with working_client(model := Shouter(held=["Hi"])) as client:
        id = (await client.post("/glossaries", json=TERMS)).json()["id"]
        await give_up(client, model, glossary_id=id)
        await client.put(f"/glossaries/{id}", json={"entries": {"Hi": "Moin"}})
        model.held.clear()
        assert "Moin" in (await client.post(PATH, json=REQUESTS[PATH] | {"glossary_id": id})).text


@pytest.mark.slow
@in_a_loop
async def test_a_file_that_is_sent_again_is_one_document_and_any_gateway_gives_it(
    database, monkeypatch
):
    async def send(text):
        files, pair = {"file": ("a.txt", text)}, {"source": "en", "target": "de"}
        return await client.post("/translate_file", files=files, data=pair)

    async def send_and_give_up(text):
        sending = asyncio.create_task(send(text))
        await until(lambda: any(item.text == text for w in model.works for item in w.items))
        sending.cancel()
        await asyncio.wait([sending])

    async def is_one_left():
        return len((await client.get("/documents")).json()["documents"]) == 1

    model = Shouter(held=["Hi", "Ho"])
    async with working_client(model, **database) as client:
        await send_and_give_up("Hi")
        model.held.remove("Hi")
        link = (await send("Hi")).json()["translatedFileUrl"]
        assert model.texts.count("Hi") == 1
        monkeypatch.setattr(adapter, "KEPT_SECONDS", 0.01)
        await send_and_give_up("Ho")
        await until(is_one_left)
    async with working_client(Shouter(), **database) as other:
        assert (await other.get(link)).text.strip() == "HI"


@pytest.mark.slow
@in_a_loop
async def test_a_deepl_document_is_not_given_before_it_is_done():
    async with working_client(model := Shouter(held=["Hi"])) as client:
        sent = {"files": {"file": ("a.txt", "Hi")}, "data": {"target_lang": "DE"}}
        handle = (await client.post("/deepl/v2/document", **sent)).json()
        path = f"/deepl/v2/document/{handle['document_id']}"
        await until(lambda: model.running)
        assert (await client.post(path, json=handle)).json()["status"] == "translating"
        assert (await client.post(f"{path}/result", json=handle)).status_code == 503
