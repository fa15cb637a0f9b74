"""Streams, large bodies and callers who leave, on a real Ray Serve instance."""

import json
import socket

import httpx

from support.running import wait_until
from support.sentences import NEWS

ENDLESS = {"min_tokens": 40, "max_tokens": 40, "beam_size": 32, "format": "raw", "target": "de"}


def events(reply):
    blocks = [block.split("\n") for block in reply.text.strip().split("\n\n")]
    return [(name.removeprefix("event: "), json.loads(data[6:])) for name, data in blocks]


def test_deltas_join_up_to_the_usual_reply(service):
    texts = ["\n".join(NEWS) + "\u2028🎉\n", "", " Good morning. "]
    fields = {"text": texts, "beam_size": 32}  # so wide that the sentences cannot all run at once
    *deltas, (last, reply) = events(service.post("/translate/stream", **fields))
    assert (last, reply) == ("done", service.post(**fields).json())
    assert len(deltas) > len(texts)
    for index, translation in enumerate(reply["translations"]):
        joined = "".join(delta["text"] for _, delta in deltas if delta["index"] == index)
        assert joined == translation["text"]


def test_a_refused_stream_has_its_own_status(service):
    assert service.post("/translate/stream", text="word " * 600, format="raw").status_code == 413
    assert service.post("/translate/stream", text="Hi", target="tlh").status_code == 400


def test_a_caller_who_leaves_frees_the_rows(service):
    done = service.total("sentences_total")
    for route in ("/translate", "/translate/stream"):
        body = json.dumps({"text": NEWS * 80, **ENDLESS}).encode()  # far more than it gets to do
        with socket.create_connection(("127.0.0.1", httpx.URL(service.url).port)) as connection:
            head = f"POST {route} HTTP/1.1\r\nHost: [::1]\r\nContent-Length: {len(body)}\r\n\r\n"
            connection.sendall(head.encode() + body)
            wait_until(lambda: service.total("queued_sentences"))
            # The document neither keeps a sentence out nor stalls the gateway.
            assert service.client.get("/healthz").status_code == 200
            assert service.translate("Good morning.")[0]["text"] == "Guten Morgen."
        wait_until(
            lambda: not service.total("running_sentences") + service.total("queued_sentences")
        )
    assert service.total("sentences_total") - done < len(NEWS) * 80


def test_of_callers_who_came_together_those_who_leave_free_only_their_own_rows(service):
    def sentences():
        return service.total("running_sentences") + service.total("queued_sentences")

    long = ENDLESS | {"min_tokens": 400, "max_tokens": 400, "priority": "batch"}
    with service.sent_together(6, text=["Hi."] * 100, **long) as (_, *leaving):
        wait_until(lambda: sentences() > 500)
        for each in leaving:
            each.close()
        wait_until(lambda: 0 < sentences() <= 100)
    wait_until(lambda: not sentences())


def test_an_endless_chunked_body_is_refused_while_it_is_being_sent(service):
    with socket.create_connection(("127.0.0.1", httpx.URL(service.url).port), 30) as connection:
        connection.sendall(b"POST /translate HTTP/1.1\r\nHost: localhost\r\n")
        connection.sendall(b"Transfer-Encoding: chunked\r\n\r\n")
        connection.sendall((b"10000\r\n" + b" " * 0x10000 + b"\r\n") * 33)  # and no last chunk
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_logs_and_metrics_hold_no_text(service):
    secret = "Zebedee"
    for fields in (
        {},
        {"target": secret},
        {secret: 1},
        {"format": "raw", "source": "en", "text": f"{secret} " * 600},
    ):
        body = {"text": f"{secret} sleeps.", "target": "de"} | fields
        service.client.post("/translate", json=body, headers={"X-Request-ID": "traced"})
    service.client.get(f"/{secret}")
    wait_until(lambda: service.log.count("traced") == 4)
    lines = [json.loads(line) for line in service.log.splitlines() if "traced" in line]
    assert [line["status"] for line in lines] == [200, 400, 422, 413]
    assert secret not in service.log + service.client.get("/metrics").text
