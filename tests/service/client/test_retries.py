"""Both clients against gateways that fail on cue."""

import asyncio
import inspect
import json
import time
from types import SimpleNamespace

import httpx
import pytest

from dragoman.errors import InvalidFile
from dragoman_serve.client import AsyncClient, Client, RequestFailed

URLS = ["http://127.0.0.1:1", "http://127.0.0.1:2/behind/"]
REFUSED, LOST, SILENT = httpx.ConnectError("no"), httpx.ReadError("cut"), httpx.ReadTimeout("slow")
NO_MODELS = httpx.Response(200, json={"models": []})
RESULT, DELETED = httpx.Response(200, content=b"Hallo"), httpx.Response(204)


def error(status, code):
    return httpx.Response(status, json={"error": {"code": code, "message": code, "field": None}})


def document(status, done=0, error=None):
    fields = {"id": "d1", "name": "a.txt", "status": status, "done": done, "total": 10}
    fields |= {"warnings": [], "error": error, "source": "en", "target": "de", "units": 1}
    fields |= {"kept": 0, "created_at": "2026-01-01T00:00:00Z", "expires_at": None}
    return httpx.Response(200, json=fields)


@pytest.fixture(params=[Client, AsyncClient])
def scripted(request, monkeypatch):
    """Makes a client whose requests have these outcomes, and whose pauses only move a clock."""
    clock = SimpleNamespace(now=0)

    def sleep(seconds):
        clock.now += seconds

    async def sleep_awaited(seconds):
        sleep(seconds)

    monkeypatch.setattr(time, "sleep", sleep)
    monkeypatch.setattr(asyncio, "sleep", sleep_awaited)
    monkeypatch.setattr(
        "dragoman_serve.client.documents.time", SimpleNamespace(monotonic=lambda: clock.now)
    )

    def make(*outcomes, url=URLS[0], **options):
        sent = []

        def answer(each):
            sent.append(each)
            if isinstance(outcome := outcomes[len(sent) - 1], BaseException):
                raise outcome
            return httpx.Response(outcome.status_code, content=outcome.content)

        client = request.param(url, transport=httpx.MockTransport(answer), **options)

        def call(name, *arguments, **keywords):
            result = getattr(client, name)(*arguments, **keywords)
            return asyncio.run(result) if request.param is AsyncClient else result

        return call, sent, clock

    return make


@pytest.fixture
def letter(tmp_path):
    (path := tmp_path / "a.txt").write_text("Hello")
    return path


def test_the_clients_have_the_same_methods():
    def methods(kind):
        public = (name for name in vars(kind) if not name.startswith("_"))
        return {name: inspect.signature(getattr(kind, name)) for name in public}

    blocking = methods(Client)
    del blocking["translate_file"]
    assert blocking == methods(AsyncClient)
    assert all(inspect.iscoroutinefunction(getattr(AsyncClient, name)) for name in blocking)


@pytest.mark.parametrize("silence", [REFUSED, LOST, SILENT])
def test_a_gateway_with_no_reply_is_left_at_once(scripted, silence):
    call, sent, clock = scripted(silence, NO_MODELS, NO_MODELS, url=URLS, retries=0)
    assert call("models") == call("models") == []
    assert [str(each.url) for each in sent] == [f"{URLS[0]}/models", *[f"{URLS[1]}models"] * 2]
    assert clock.now == 0


@pytest.mark.parametrize("outcomes", [[REFUSED] * 6, [SILENT] * 2, [SILENT, REFUSED]])
def test_going_round_the_gateways_ends(scripted, outcomes):
    call, sent, _ = scripted(*outcomes, url=URLS, retries=2)
    with pytest.raises(RequestFailed, match=r"no reply from .*:1, .*:2"):
        call("models")
    assert len(sent) == len(outcomes)


def test_an_upload_is_sent_again_whole_under_its_own_key(scripted, letter):
    call, sent, _ = scripted(LOST, document("queued"), document("queued"))
    for _ in range(2):
        call("upload_document", letter, target="de")
    first, again, other = (each.headers["Idempotency-Key"] for each in sent)
    assert first == again != other
    assert all(b"\r\n\r\nHello\r\n" in each.content for each in sent)


@pytest.mark.parametrize("before", [[LOST], [httpx.Response(502)]])
def test_a_delete_does_not_fail_on_its_own_success(scripted, before):
    call, sent, _ = scripted(*before, error(404, "not_found"))
    assert (call("delete_glossary", "g"), len(sent)) == (None, 2)


@pytest.mark.parametrize("before", [[], [REFUSED], [error(429, "overloaded")]])
def test_a_delete_of_what_was_never_there_fails(scripted, before):
    with pytest.raises(RequestFailed, match="not_found"):
        scripted(*before, error(404, "not_found"))[0]("delete_document", "d")


def test_an_id_is_text_in_a_url(scripted):
    call, sent, _ = scripted(DELETED)
    call("delete_document", "a b?c#d%2F")
    for id in ("", "..", "../glossaries/g", "d1/result", "\ud800", None):
        with pytest.raises(RequestFailed, match="not the id"):
            call("delete_document", id)
    assert [each.url.raw_path for each in sent] == [b"/documents/a%20b%3Fc%23d%252F"]


def test_a_stored_glossary_is_sent_with_no_mode(scripted):
    call, sent, _ = scripted(httpx.Response(200, json={"translations": []}))
    call("translate", "Größe \ud800", glossary_id="g")
    assert json.loads(sent[0].content.decode()) == {"text": "Größe \ud800", "glossary_id": "g"}


def test_a_document_outlasts_a_restart(scripted, letter, tmp_path):
    restart = [LOST, *[REFUSED] * 50, httpx.Response(404), error(503, "storage_unavailable")]
    outcomes = [document("queued"), document("running", 5), *restart, document("done"), *restart]
    call, sent, _ = scripted(*outcomes, RESULT, DELETED)
    shares, output = [], tmp_path / "new" / "b.txt"
    assert call("translate_document", letter, output, progress=shares.append).status == "done"
    assert (output.read_bytes(), shares, sent[-1].method) == (b"Hallo", [0.5, 1], "DELETE")


@pytest.mark.parametrize(
    ("outcome", "options", "cause"),
    [
        (REFUSED, {"outage_seconds": 20}, "no reply"),
        (document("running"), {"timeout": 20}, "still running after 20 seconds"),
    ],
)
def test_a_wait_that_ends_leaves_the_document_and_the_output(
    scripted, letter, tmp_path, outcome, options, cause
):
    call, sent, clock = scripted(document("queued"), *[outcome] * 50)
    (output := tmp_path / "b.txt").write_text("earlier")
    with pytest.raises(RequestFailed, match=cause) as failure:
        call("translate_document", letter, output, overwrite=True, **options)
    assert (failure.value.document_id, sent[-1].method) == ("d1", "GET")
    assert (clock.now, output.read_text()) == (pytest.approx(20), "earlier")


def test_a_failed_document_raises_its_own_error(scripted, letter, tmp_path):
    cause = {"code": "invalid_file", "message": "it is damaged", "field": None}
    call, sent, _ = scripted(document("queued"), document("failed", error=cause), DELETED)
    with pytest.raises(RequestFailed, match="it is damaged") as failure:
        call("translate_document", letter, tmp_path / "b.txt")
    assert (failure.value.code, sent[-1].method) == ("invalid_file", "DELETE")
    assert list(tmp_path.iterdir()) == [letter]


def test_a_cancelled_call_cancels_its_document(scripted, letter, tmp_path):
    call, sent, _ = scripted(document("queued"), asyncio.CancelledError(), DELETED)
    with pytest.raises(asyncio.CancelledError):
        call("translate_document", letter, tmp_path / "b.txt")
    assert sent[-1].method == "DELETE"


def test_an_output_that_would_lose_something_is_refused_before_the_upload(scripted, tmp_path):
    call, sent, _ = scripted(document("queued"), document("done"), RESULT, DELETED)
    (english := tmp_path / "en.json").write_text('{"a": "Hello"}')
    (german := tmp_path / "de.json").write_text('{"a": "Servus"}')
    for output, cause in {english: "would replace it", german: "would be lost"}.items():
        with pytest.raises(InvalidFile, match=cause):
            call("translate_document", english, output)
    with pytest.raises(IsADirectoryError):
        call("translate_document", english, tmp_path)
    assert not sent
    call("translate_document", english, german, overwrite=True)
    assert german.read_text() == "Hallo"


def test_a_document_never_replaces_its_own_source(scripted, tmp_path):
    call, sent, *_ = scripted()
    (path := tmp_path / "a.txt").write_text("Hello")
    with pytest.raises(InvalidFile, match="would replace it"):
        call("translate_document", path, path, overwrite=True)
    assert (path.read_text(), sent) == ("Hello", [])


def test_a_document_replaces_its_own_result_but_not_a_persons_change(scripted, letter, tmp_path):
    call, *_ = scripted(*[document("queued"), document("done"), RESULT, DELETED] * 2)
    for _ in range(2):
        call("translate_document", letter, output := tmp_path / "b.txt")
    output.write_text("Servus")
    with pytest.raises(InvalidFile, match="would be lost"):
        call("translate_document", letter, output)
    assert output.read_text() == "Servus"
