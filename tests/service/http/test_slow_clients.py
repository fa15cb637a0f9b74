"""The real listener, with clients that stall."""

import asyncio
import contextlib
import json

import pytest

from dragoman_serve.gateway.gateway import Gateway
from dragoman_serve.http.app import build_app
from dragoman_serve.http.listener import Listener
from dragoman_serve.settings import Settings
from support.gateway import HELLO, Model, in_a_loop, report_of, until
from support.running import free_port

BODY = json.dumps(HELLO).encode()


def head(length):
    return b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % length


@contextlib.asynccontextmanager
async def listening(model=None, **fields):
    settings, port = Settings(**fields), free_port()
    gateway = Gateway(model or Model(), settings)
    gateway.record_report(report_of(1e6))
    listener = Listener(build_app(gateway, settings, None), "127.0.0.1", port, settings.limits)
    writers = []

    async def send(content):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writers.append(writer)
        writer.write(content)
        return reader, writer

    async with asyncio.timeout(60):
        yield send
        await listener.drain()
    for writer in writers:
        writer.close()


@in_a_loop
@pytest.mark.parametrize(
    ("sent", "answer"),
    [
        (b"", b""),
        (b"POST /translate HTTP/1.1\r\nHost:", b"HTTP/1.1 408"),
        (head(len(BODY)) + BODY[:-1], b"HTTP/1.1 408"),
        (head(1 << 30) + BODY, b"HTTP/1.1 413"),
        (b"GET /healthz HTTP/1.1\r\nX: " + b"a" * (1 << 20), b"HTTP/1.1 431"),
    ],
    ids=["nothing", "half a head", "most of a body", "a refused body", "an endless head"],
)
async def test_a_stalled_client_is_answered_and_closed(sent, answer):
    async with listening(read_seconds=0.3) as send:
        reader, _ = await send(sent)
        assert await reader.read(12) == answer
        with contextlib.suppress(ConnectionResetError):
            await reader.read()  # to the end, which the timeout around this would catch


@in_a_loop
async def test_a_trickle_does_not_hold_a_connection_for_ever():
    async with listening(read_seconds=0.2) as send:
        reader, writer = await send(head(10_000))
        answer = asyncio.create_task(reader.read(12))
        while not answer.done():
            writer.write(b" ")
            await asyncio.sleep(0.05)
        assert answer.result() == b"HTTP/1.1 408"


@in_a_loop
async def test_a_stray_line_end_does_not_hold_an_idle_connection():
    async with listening(read_seconds=0.3) as send:
        reader, writer = await send(head(len(BODY)) + BODY)
        await reader.readuntil(b"Hallo")
        writer.write(b"\r\n")
        assert (await reader.read()).endswith(b"}")


@in_a_loop
async def test_a_trickle_does_not_hold_up_a_drain():
    async def trickle(reader, writer):
        with contextlib.suppress(ConnectionError):
            while not reader.at_eof():
                writer.write(b" ")
                await writer.drain()
                await asyncio.sleep(0.05)

    async with listening(read_seconds=3600) as send:
        reader, writer = await send(head(10_000).replace(b"Host", b"Expect: 100-continue\r\nHost"))
        await reader.readuntil(b"Continue\r\n\r\n")  # so the app is reading the body
        trickling = asyncio.create_task(trickle(reader, writer))
    await trickling


@in_a_loop
async def test_a_slow_translation_is_no_stalled_client():
    async with listening(model := Model(held=True), read_seconds=0.2) as send:
        reader, writer = await send(head(len(BODY)) + BODY)
        await asyncio.sleep(2.5)
        model.released.set()
        assert await reader.read(12) == b"HTTP/1.1 200"
        writer.close()


@in_a_loop
async def test_stalled_uploads_stop_neither_a_sentence_nor_a_drain():
    async with listening(read_seconds=3600, max_unread_bytes=1 << 20) as send:
        for _ in range(6):
            await send(head(400_001) + b" " * 400_000)
        reader, _ = await send(head(len(BODY)) + BODY)
        assert await reader.read(12) == b"HTTP/1.1 200"


@in_a_loop
async def test_idle_connections_give_way_to_a_new_one_and_those_that_await_a_reply_do_not():
    async with listening(model := Model(held=True), read_seconds=3600, max_connections=3) as send:
        request = head(len(BODY)) + BODY
        waiting = [await send(request)]
        await until(lambda: model.running == 1)
        silent = [await send(content) for content in (b"", b"POST /transl")]
        for _ in silent:
            waiting.append(await send(request))
            await until(lambda: model.running == len(waiting))
        assert [await reader.read() for reader, _ in silent] == [b"", b""]
        reader, _ = await send(b"")
        assert await reader.read(12) == b"HTTP/1.1 503"
        model.released.set()
        assert {await reader.read(12) for reader, _ in waiting} == {b"HTTP/1.1 200"}


@in_a_loop
async def test_a_caller_who_hangs_up_cancels_its_work():
    async with listening(model := Model(held=True)) as send:
        _, writer = await send(head(len(BODY)) + BODY)
        await until(lambda: model.running)
        writer.close()
        await until(lambda: not model.running)
