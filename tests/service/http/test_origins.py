"""With no keys, only programs and the service's own page may use it."""

import pytest

from dragoman.errors import InvalidField
from dragoman_serve.settings import load_settings
from support.gateway import HELLO, Model, bearing, client_of, in_a_loop

PAGE = "https://other.example"


@in_a_loop
@pytest.mark.parametrize(
    ("allowed", "known", "unknown"),
    [
        (
            [],
            "localhost LocalHost:8000 localhost. app.localhost 127.0.0.1:1 192.0.2.7 [::1]:8000",
            "other.example localhost.other.example 127.0.0.1.other.example evillocalhost"
            " other.example:80 localhost:80@other.example [other.example] other.example/.localhost",
        ),
        (
            "Dragoman:8000, *.corp.example",
            "dragoman DRAGOMAN:9 a.corp.example a.b.corp.example. localhost",
            "dragoman.other.example corp.example xcorp.example a.corp.example.other.example",
        ),
        ("*", "other.example", ""),
    ],
)
async def test_it_answers_only_to_its_own_names(allowed, known, unknown):
    client = client_of(Model(), allowed_hosts=allowed)
    for hosts, status in ((known, 200), (unknown, 403)):
        for host in hosts.split():
            reply = await client.get("/documents", headers={"Host": host})
            assert reply.status_code == status, host
            assert ("allowed_hosts" in reply.text) == (status == 403)


@in_a_loop
@pytest.mark.parametrize("foreign", [{"Host": "other.example"}, {"Origin": PAGE}])
async def test_every_route_but_the_probes_refuses_and_does_nothing(foreign):
    client = client_of(model := Model())
    paths = (await client.get("/openapi.json")).json()["paths"]
    routes = [(path, method) for path in paths for method in paths[path]]
    for path, method in [*routes, ("/translate_file", "post"), ("/", "get")]:
        reply = await client.request(method, path, json=HELLO, headers=foreign)
        assert reply.status_code == (200 if path in ("/healthz", "/readyz") else 403), path
    assert not model.works


@in_a_loop
@pytest.mark.parametrize(
    ("headers", "settings", "status"),
    [
        ({"Origin": PAGE}, {}, 403),
        ({"Origin": "null"}, {}, 403),
        ({"Origin": "http://127.0.0.1:3000"}, {}, 403),
        ({"Origin": "http://192.0.2.7"}, {}, 403),
        ({"Origin": PAGE}, {"allowed_hosts": "*"}, 403),
        ({"Origin": PAGE}, {"cors_origins": "https://third.example"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, {}, 403),
        ({"Origin": "http://127.0.0.1"}, {}, 200),
        ({"Origin": "moz-extension://1234"}, {}, 200),
        ({"Origin": PAGE, "Sec-Fetch-Site": "same-origin"}, {}, 200),
        ({"Origin": PAGE}, {"allowed_hosts": "other.example"}, 200),
        ({"Origin": PAGE}, {"cors_origins": "https://Other.example:443/"}, 200),
        ({"Origin": PAGE}, {"cors_origins": "*"}, 200),
        ({"Origin": PAGE, "Host": "other.example"} | bearing("one"), {"api_keys": "one"}, 200),
    ],
)
async def test_a_post_that_needs_no_preflight(headers, settings, status):
    client, plain = client_of(model := Model(), **settings), {"Content-Type": "text/plain"}
    reply = await client.post("/translate", content='{"text": "Hi"}', headers=headers | plain)
    assert (reply.status_code, len(model.works)) == (status, status == 200)


@in_a_loop
async def test_another_site_may_link_to_the_page_but_not_load_a_translation_as_an_image():
    client, site = client_of(model := Model()), {"Sec-Fetch-Site": "cross-site"}
    assert (await client.get("/", headers=site | {"Sec-Fetch-Dest": "document"})).status_code == 200
    url = "/google/language/translate/v2?q=Hi&source=en&target=de"
    assert (await client.get(url, headers=site | {"Sec-Fetch-Dest": "image"})).status_code == 403
    assert (not model.works, (await client.get(url)).status_code) == (True, 200)


@pytest.mark.parametrize(
    ("name", "value"),
    [("allowed_hosts", "https://a.example"), ("cors_origins", "a.example")],
)
def test_an_entry_that_could_never_match_stops_the_start(name, value):
    with pytest.raises(InvalidField, match="each must be"):
        load_settings({name: value})
