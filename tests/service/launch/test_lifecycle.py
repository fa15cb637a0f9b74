"""Real services are started, broken and stopped."""

import contextlib
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx
import pytest

from support.running import CAPTIONS, alive, free_port, running_service, wait_until
from support.sentences import GERMAN

pytestmark = pytest.mark.slow


@contextlib.contextmanager
def under_load(service, **fields):
    """Eight clients keep asking. Afterwards the list holds each one's last reply."""
    stop, last_replies = threading.Event(), []

    def keep_asking():
        while True:
            reply = service.post(text=GERMAN, min_tokens=40, **fields)
            assert reply.status_code == 200, reply.text
            if stop.is_set():
                return reply.json()

    with ThreadPoolExecutor(8) as pool:
        clients = [pool.submit(keep_asking) for _ in range(8)]
        try:
            yield last_replies
        finally:
            stop.set()
    last_replies += (client.result() for client in clients)


def has_closed_its_port(service):
    try:
        httpx.get(f"{service.url}/healthz", timeout=60, trust_env=False)
    except httpx.TransportError as error:
        return isinstance(error, httpx.ConnectError)
    return False


def test_killing_a_replica_under_load_loses_no_request():
    with running_service("--model", CAPTIONS) as service:
        with under_load(service, strategy="sampling") as in_flight:
            wait_until(lambda: service.total("sentences_total") > 50)
            [replica] = service.replicas()
            replica.kill()
            wait_until(lambda: service.total("retries_total"))
        for last in in_flight:
            again = service.post(text=GERMAN, strategy="sampling", min_tokens=40, seed=last["seed"])
            texts = [[each["text"] for each in r["translations"]] for r in (last, again.json())]
            assert texts[0] == texts[1]
        assert service.replicas() not in ([], [replica])


def test_sigterm_drains_and_ctrl_c_stops_and_each_spares_the_other():
    with (
        running_service("--model", CAPTIONS) as first,
        running_service("--model", CAPTIONS) as second,
        ThreadPoolExecutor(1) as pool,
    ):
        for service, number in ((first, signal.SIGTERM), (second, signal.SIGINT)):
            tree, [replica] = service.tree(), service.replicas()
            replica.suspend()  # so that the request is in flight, however fast the machine is
            in_flight = pool.submit(service.translate, GERMAN)
            wait_until(lambda: service.total("requests_in_flight"))  # noqa: B023
            send = os.killpg if number == signal.SIGINT else os.kill  # Ctrl-C goes to the group
            send(service.process.pid, number)
            wait_until(partial(has_closed_its_port, service))
            replica.resume()
            assert len(in_flight.result()) == len(GERMAN)
            assert service.process.wait(60) == 0
            assert not alive(tree)
            assert "Traceback" not in service.log


def test_two_models_start_offline_and_a_killed_launcher_leaves_nothing(t5_folder):
    flags = ("--model", "google-t5/t5-small", "--model", CAPTIONS)
    with running_service(*flags, HF_ENDPOINT=f"http://127.0.0.1:{free_port()}") as service:
        [german] = service.translate("A dog is running on the beach.", source="en", target="de")
        [english] = service.translate(german["text"], source="de")
        assert (german["model"], english["model"]) == flags[1::2]
        assert "dog" in english["text"]
        tree = service.tree()
        service.process.kill()
        wait_until(lambda: not alive(tree), 30)


def test_replicas_follow_the_load():
    quick = {"REQUESTS_PER_REPLICA": "2", "UPSCALE_SECONDS": "1", "DOWNSCALE_SECONDS": "2"}
    variables = {f"DRAGOMAN_{name}": value for name, value in quick.items()}
    with running_service("--model", CAPTIONS, "--max-replicas", "2", **variables) as service:
        assert service.total("replicas") == 1
        with under_load(service):
            wait_until(
                lambda: sum(s.value > 0 for s in service.metric("sentences_total")) == 2, 180
            )
        wait_until(lambda: service.total("replicas") == 1, 180)


def test_requests_that_share_a_call_each_count_for_autoscaling():
    quick = {"DRAGOMAN_REQUESTS_PER_REPLICA": "30", "DRAGOMAN_UPSCALE_SECONDS": "1"}
    long = {"text": ["Ja."] * 100, "beam_size": 32, "min_tokens": 60, "priority": "batch"}
    with (
        running_service("--model", CAPTIONS, "--max-replicas", "2", **quick) as service,
        service.sent_together(40, **long),
    ):
        wait_until(lambda: service.total("replicas") == 2, 180)


def test_the_launcher_fails_when_ray_dies_under_it(tmp_path):
    with running_service("--model", CAPTIONS, DRAGOMAN_DATA_DIR=str(tmp_path)) as service:
        tree = service.tree()
        [folder] = {Path(p.cmdline()[-1]) for p in tree if "launch.watchdog" in str(p.cmdline())}
        assert folder.stat().st_mode & 0o777 == 0o700
        [raylet] = [each for each in tree if each.name() == "raylet"]
        agents = [each for each in tree if each.name().endswith("Agent")]
        assert agents
        raylet.kill()
        assert service.process.wait(60) == 1
        assert "raylet has died" in service.log
        assert not alive(agents) and not folder.exists()
        assert str(logs := tmp_path / "ray-logs") in service.log
        assert (logs.stat().st_mode & 0o777, (logs / "raylet.out").exists()) == (0o700, True)
        wait_until(lambda: not alive(tree), 30)


def test_a_frozen_replica_is_passed_over_and_replaced():
    with running_service(
        "--model", CAPTIONS, "--replicas", "2", DRAGOMAN_STUCK_SECONDS="30"
    ) as service:
        wait_until(lambda: service.total("replicas") == 2)
        frozen, _ = service.replicas()
        with under_load(service):
            wait_until(lambda: service.total("sentences_total") > 50)
            frozen.suspend()
            wait_until(lambda: service.total("retries_total"))
            for _ in range(8):
                service.client.get("/readyz").raise_for_status()
        assert alive([frozen])  # so every request was answered without waiting for its end
        wait_until(lambda: not alive([frozen]), 90)
        wait_until(lambda: service.total("replicas") == 2, 120)
