"""A real Ray Serve instance, over HTTP."""

import ipaddress
import json
import re
import shlex
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from dragoman import Beam, Greedy, Sampling
from support.sentences import NEWS

STRATEGIES = [
    ({"strategy": "greedy"}, Greedy()),
    ({}, Beam(4)),
    ({"beam_size": 7}, Beam(7)),
    (
        {"strategy": "sampling", "temperature": 1.2, "top_k": 40, "top_p": 0.95, "seed": 4},
        Sampling(temperature=1.2, top_k=40, top_p=0.95, seed=4),
    ),
]


def test_the_ready_line_says_what_runs_and_its_request_works(service):
    model, *others = service.client.get("/models").json()["models"]
    failed = [each for each in others if each["state"] == "failed"]
    assert "Helsinki-NLP/opus-mt-en-de" in [each["name"] for each in failed]
    assert all(each["problem"] in service.ready_line for each in failed if "en-de" in each["name"])
    assert {"source": "en", "target": "ro"} in model["pairs"]
    for key in ("name", "device", "precision", "kernels", "kernels_reason"):
        assert model[key] in service.ready_line
    command = shlex.split(service.ready_line.partition("Try: ")[2])
    reply = service.client.post(command[1], content=command[command.index("-d") + 1])
    assert reply.json()["translations"][0]["text"] == "Guten Morgen."


def test_concurrent_requests_of_each_strategy_equal_the_library(service, translator):
    work = [(text, *strategy) for text in NEWS[:6] for strategy in STRATEGIES]
    with ThreadPoolExecutor(len(work)) as pool:
        replies = list(pool.map(lambda each: service.translate(each[0], **each[1]), work))
    for (text, _, strategy), [found] in zip(work, replies, strict=True):
        [expected] = translator.translate(text, target="de", strategy=strategy)
        assert (found["text"], found["length"]) == (expected.text, expected.length)
        assert found["score"] == pytest.approx(expected.score, abs=1e-4)
        assert found["score"] == pytest.approx(found["log_prob"] / found["length"])


def test_a_list_keeps_its_order_and_blank_text_is_copied(service):
    first, blank, last = service.translate(["Good morning.", " \n", NEWS[9]], n_best=3)
    assert first["text"] == "Guten Morgen."
    assert "Geduld" in last["text"]
    scores = [each["score"] for each in (first, *first["alternatives"])]
    assert len(scores) == 3
    assert scores == sorted(scores, reverse=True)
    assert (blank["text"], blank["length"], blank["score"]) == (" \n", 0, None)
    assert service.translate([]) == []


def test_a_drawn_seed_is_stated_and_gives_the_sample_again(service):
    fields = {"text": NEWS[2], "strategy": "sampling", "temperature": 1.5}
    first = service.post(**fields).json()
    assert service.post(**fields, seed=first["seed"]).json() == first
    assert service.post(**fields, seed=first["seed"] + 1).json() != first


def test_headers(service):
    body = {"text": "Hello.", "target": "French"}
    reply = service.client.post("/translate", json=body, headers={"X-Request-ID": "mine-1"})
    assert reply.headers["x-request-id"] == "mine-1"
    assert re.fullmatch(r"queue;dur=[\d.]+, inference;dur=[\d.]+", reply.headers["server-timing"])
    assert service.client.get("/nowhere").headers["x-request-id"]


def body(**fields):
    return json.dumps({"text": "Hello.", "target": "de"} | fields).encode()


ERRORS = {
    "not JSON": (b"text=Hello", 400, "invalid_json", None),
    "no body": (b"", 400, "invalid_json", None),
    "NaN": (b'{"text": "a", "top_p": NaN}', 400, "invalid_json", None),
    "deep JSON": (b"[" * 5_000, 400, "invalid_json", None),
    "not UTF-8": (b'{"text": "\xff"}', 400, "invalid_unicode", None),
    "surrogate": (body(text="\ud83d"), 400, "invalid_unicode", "text"),
    "pair": (body(target="tlh"), 400, "unsupported_pair", "target"),
    "large body": (body(text=" " * (2 << 20)), 413, "too_large", None),
    "many texts": (body(text=["a"] * 1025), 413, "too_large", "text"),
    "many characters": (body(text="a " * 100_001), 413, "too_large", "text"),
    "long raw": (body(text="word " * 600, format="raw"), 413, "too_large", "text"),
    "not an object": (b"[]", 422, "invalid_field", None),
    "no text": (b'{"target": "de"}', 422, "invalid_field", "text"),
    "no target": (b'{"text": "Hello."}', 422, "invalid_field", "target"),
    **{
        f"{field}={value}": (body(**{field: value}, **others), 422, "invalid_field", field)
        for field, value, others in [
            ("text", [1], {}),
            ("beam_width", 4, {}),
            ("model", "/etc", {}),
            ("strategy", "best", {}),
            ("beam_size", 33, {}),
            ("beam_size", "4", {}),
            ("beam_size", 2, {"strategy": "greedy"}),
            ("temperature", 0.5, {}),
            ("temperature", 0, {"strategy": "sampling"}),
            ("top_p", 1.5, {"strategy": "sampling"}),
            ("n_best", 5, {}),
            ("length_penalty", -1, {}),
            ("max_tokens", 513, {}),
            ("max_characters", 0, {}),
            ("min_tokens", 9, {"max_tokens": 5}),
        ]
    },
}


@pytest.mark.parametrize("case", ERRORS)
def test_bad_input_is_named_and_the_next_request_works(service, case):
    content, status, code, field = ERRORS[case]
    reply = service.client.post("/translate", content=content)
    error = reply.json()["error"]
    assert (reply.status_code, error["code"], error["field"]) == (status, code, field)
    if case == "pair":
        assert ", de, " in error["message"]
    elif status == 422 and field:
        assert field in error["message"]
    assert service.translate("Good morning.")[0]["text"] == "Guten Morgen."


def test_other_routes(service):
    get = service.client.get
    assert get("/healthz").status_code == get("/readyz").status_code == 200
    assert get("/translate").json()["error"]["code"] == "method_not_allowed"
    assert "output_truncated" in str(get("/openapi.json").json()["components"])
    links = re.findall(r'(?:src|href)="([^"]+)"', get("/docs").text)
    assert links
    assert all(link.startswith("/") and get(link).status_code == 200 for link in links)


def test_every_socket_is_on_loopback(service):
    connections = [each for process in service.tree() for each in process.net_connections()]
    assert sum(each.status == psutil.CONN_LISTEN for each in connections) > 5
    for each in connections:
        for end in filter(None, (each.laddr, each.raddr)):
            assert ipaddress.ip_address(end.ip.removeprefix("::ffff:")).is_loopback, each


def test_a_translation_over_max_characters_gets_a_warning_and_is_whole(service):
    free, held = (
        service.client.post("/translate", content=body(**limit)).json()["translations"][0]
        for limit in ({}, {"max_characters": 1})
    )
    assert held["text"] == free["text"]
    assert "too_long" in [warning["code"] for warning in held["warnings"]]
