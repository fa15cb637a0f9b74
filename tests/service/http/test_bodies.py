"""The memory that bodies take together, and what a caller with no known key may cost."""

import asyncio
import contextlib
import gc
import json
import random
import tracemalloc

import pytest

from dragoman.errors import TooLarge
from dragoman_serve.http.body import parse_json
from support.gateway import Model, bearing, client_of, in_a_loop, until

CHUNK = b"Some words. " * 5000 + b"\n"
DEEPL = {"Authorization": "DeepL-Auth-Key one"}
PAIR = {"source": "en", "target": "de"}


class Form:
    """An upload that is made as it is read, and that can pause for good before its end."""

    def __init__(self, chunks, fields=PAIR, pauses=False):
        self.chunks, self.fields, self.pauses, self.read = chunks, fields, pauses, 0

    async def __aiter__(self):
        head = '--b\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n'
        for name, value in self.fields.items():
            yield f"{head.format(name, '')}{value}\r\n".encode()
        yield head.format("file", '; filename="a.txt"').encode()
        for _ in range(self.chunks):
            self.read += 1
            yield CHUNK
        if self.pauses:
            await asyncio.Event().wait()
        yield b"\r\n--b--\r\n"

    def post(self, client, path="/documents", headers=()):
        headers = {"Content-Type": "multipart/form-data; boundary=b", **dict(headers)}
        return asyncio.create_task(client.post(path, content=self, headers=headers))


@contextlib.contextmanager
def traced():
    """The collector is off, so what only a cycle holds counts too."""
    gc.disable()
    tracemalloc.start()
    try:
        yield lambda: tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        gc.enable()


@in_a_loop
@pytest.mark.parametrize(("fields", "status"), [(PAIR, 202), (PAIR | {"target": "xx"}, 400)])
async def test_many_uploads_at_once_take_turns_within_the_limit(fields, status):
    client = client_of(Model(), max_unread_bytes=4 << 20, read_seconds=600)
    await Form(1).post(client)
    with traced() as peak:
        replies = await asyncio.gather(*(Form(50, fields).post(client) for _ in range(20)))
        assert peak() < 20 << 20  # of 60 MB
    assert {reply.status_code for reply in replies} == {status}


@in_a_loop
async def test_an_upload_that_finds_no_room_in_time_gets_429(monkeypatch):
    client, stored = client_of(Model(), max_unread_bytes=1 << 20, read_seconds=1), asyncio.Event()
    submit, waiting = client.jobs.submit, []

    async def slow_submit(*arguments, **keywords):
        waiting.append(True)
        await stored.wait()
        return await submit(*arguments, **keywords)

    monkeypatch.setattr(client.jobs, "submit", slow_submit)
    first = Form(30).post(client)
    await until(lambda: waiting)
    refusal = await (second := Form(30)).post(client)
    assert (refusal.status_code, refusal.headers["retry-after"]) == (429, "2")
    assert (second.read - 1) * len(CHUNK) <= 1 << 20
    stored.set()
    assert [(await each).status_code for each in (first, Form(30).post(client))] == [202, 202]


@in_a_loop
async def test_texts_that_wait_for_the_model_take_no_room():
    client = client_of(model := Model(held=True), max_unread_bytes=50_000, read_seconds=600)
    body = {"text": "Word " * 20_000, "priority": "batch"}
    tasks = [asyncio.create_task(client.post("/translate", json=body)) for _ in range(4)]
    await until(lambda: model.running == 4)
    model.released.set()
    await asyncio.gather(*tasks)


@in_a_loop
@pytest.mark.parametrize("path", ["/deepl/v2/document", "/translate_file"])
async def test_paused_uploads_with_no_key_keep_no_team_out(path, monkeypatch):
    monkeypatch.setattr("dragoman_serve.http.body._STRANGERS_PAUSE_SECONDS", 600)
    client = client_of(Model(), api_keys="one", max_unread_bytes=1 << 20, read_seconds=600)
    strangers = [Form(30, {}, pauses=True) for _ in range(3)]
    paused = [each.post(client, path) for each in strangers]
    await until(lambda: max(each.read for each in strangers) == 30)
    to_deepl = {"target_lang": "DE", "source_lang": "EN"}
    async with asyncio.timeout(60):
        for upload in (
            Form(30).post(client, headers=bearing("one")),
            Form(30, to_deepl).post(client, "/deepl/v2/document", DEEPL),
            Form(30, to_deepl).post(client, "/deepl/v2/document?auth_key=one"),
            Form(30, {"auth_key": "one"} | to_deepl).post(client, "/deepl/v2/document"),
        ):
            assert (await upload).is_success
    assert sum(each.read for each in strangers) < 36
    assert not any(each.done() for each in paused)


@in_a_loop
async def test_a_paused_upload_with_no_key_gives_way_to_a_body_whose_key_comes_last(monkeypatch):
    monkeypatch.setattr("dragoman_serve.http.body._STRANGERS_PAUSE_SECONDS", 0.2)
    client = client_of(Model(), api_keys="one", max_unread_bytes=1 << 20, read_seconds=600)
    paused = (stranger := Form(30, {}, pauses=True)).post(client, "/translate_file")
    await until(lambda: stranger.read == 30)
    await asyncio.sleep(0.4)
    async with asyncio.timeout(60):
        for words in (20_000, 30_000):  # the first fits beside it, and the second does not
            assert not paused.done()
            body = {"q": "Word " * words, "api_key": "one"} | PAIR
            assert (await client.post("/translate", json=body)).status_code == 200
    assert (await paused).status_code == 408


@in_a_loop
async def test_an_upload_whose_key_comes_last_counts_against_the_limit(monkeypatch):
    client = client_of(Model(), api_keys="one", max_unread_bytes=1 << 20, read_seconds=1)
    submit, stored, waiting = client.jobs.submit, asyncio.Event(), []

    async def slow_submit(*arguments, **keywords):
        waiting.append(True)
        await stored.wait()
        return await submit(*arguments, **keywords)

    async def upload():
        form = Form(10, {"target_lang": "DE", "source_lang": "EN"})
        async for chunk in form:
            key = b'\r\n--b\r\nContent-Disposition: form-data; name="auth_key"\r\n\r\none'
            yield key + chunk if chunk.endswith(b"--b--\r\n") else chunk

    monkeypatch.setattr(client.jobs, "submit", slow_submit)
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    posts = [client.post("/deepl/v2/document", content=upload(), headers=headers) for _ in range(6)]
    tasks = list(map(asyncio.create_task, posts))
    await until(lambda: len(waiting) + sum(task.done() for task in tasks) == len(tasks))
    stored.set()
    statuses = [reply.status_code for reply in await asyncio.gather(*tasks)]
    assert 1 <= statuses.count(200) <= 2 and set(statuses) == {200, 429}


@in_a_loop
async def test_an_idempotency_key_with_other_content_is_refused():
    client, key = client_of(Model()), {"Idempotency-Key": "once"}
    forms = [Form(1), Form(1), Form(2), Form(1, PAIR | {"beam_size": 2})]
    first, again, *others = [await each.post(client, headers=key) for each in forms]
    assert first.json()["id"] == again.json()["id"]
    assert [each.status_code for each in others] == [422, 422]


@in_a_loop
@pytest.mark.parametrize(
    ("path", "headers", "fields"),
    [
        ("/documents", bearing("wrong"), {}),
        ("/translate", bearing("wrong"), {}),
        ("/translate_file", bearing("wrong"), {}),
        ("/translate_file", {}, {"api_key": "wrong"}),
        ("/libretranslate/translate", bearing("wrong"), {}),
        ("/detect", bearing("wrong"), {}),
        ("/deepl/v2/document", {"Authorization": "DeepL-Auth-Key wrong"}, {}),
        ("/deepl/v2/document", {}, {"auth_key": "wrong"}),
        ("/google/language/translate/v2", {"X-Goog-Api-Key": "wrong"}, {}),
        ("/google/language/translate/v2/detect", bearing("wrong"), {}),
    ],
)
async def test_a_wrong_key_is_refused_before_the_file_is_read(path, headers, fields):
    form = Form(3, fields)
    reply = await form.post(client_of(Model(), api_keys="one"), path, headers)
    assert ("got a wrong one" in reply.text, form.read <= bool(fields)) == (True, True)


def test_json_values_are_counted_as_the_parser_would():
    draw = random.Random(0)

    def text():
        return "".join(draw.choices('a,[{"\\\n:é', k=draw.randrange(6)))

    for _ in range(200):
        count = draw.randrange(1, 9)
        content = {f"{n}{text()}": text() for n in range(count)}
        body = json.dumps(content, ensure_ascii=False).encode()
        assert parse_json(body, count + 1) == content
        with pytest.raises(TooLarge):
            parse_json(body, count - 1)


def test_json_with_too_many_values_is_refused_before_it_is_built():
    body = b"[" + b"{}," * 1_000_000 + b"{}]"
    with traced() as peak, pytest.raises(TooLarge, match="1000 JSON values"):
        try:
            parse_json(body, 1000)
        finally:
            assert peak() < 1 << 20
