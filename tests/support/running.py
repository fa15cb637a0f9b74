"""Starts the real service as a user does, and ends only what it started."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx
import psutil
from huggingface_hub import constants
from prometheus_client.parser import text_string_to_metric_families

DRAGOMAN = [sys.executable, "-m", "dragoman_serve"]
KEY = "sesame"
ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
CAPTIONS = str(ROOT / "models/checkpoints/multi30k-de-en")  # a real model that loads at once


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        return reserved.getsockname()[1]


def wait_until(condition, seconds=60):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not true after {seconds} s"
        time.sleep(0.1)
    return value


def alive(processes):
    def runs(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return [process for process in processes if runs(process)]


def gateways_with_a_document(processes):
    def is_reader(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.cmdline()[-1:] == ["dragoman_serve.jobs.reader"]

    return [process.parent() for process in processes if is_reader(process)]


def metric_in(text, name):
    families = text_string_to_metric_families(text)
    return [s for family in families for s in family.samples if s.name == f"dragoman_{name}"]


@dataclass
class Service:
    process: subprocess.Popen
    url: str
    client: httpx.Client
    log_path: Path
    pair: dict
    ready_line: str = ""

    @property
    def log(self):
        return self.log_path.read_text()

    def tree(self):
        root = psutil.Process(self.process.pid)
        return [root, *root.children(recursive=True)]

    def replicas(self):
        return [p for p in alive(self.tree()) if ":model-" in " ".join(p.cmdline()[:1])]

    def document(self, id):
        """None while no gateway answers."""
        with contextlib.suppress(httpx.TransportError):
            return self.client.get(f"/documents/{id}").json()

    def metric(self, name):
        return metric_in(self.client.get("/metrics").text, name)

    def total(self, name):
        return sum(sample.value for sample in self.metric(name))

    def post(self, route="/translate", **fields):
        return self.client.post(route, json=self.pair | fields)

    @contextlib.contextmanager
    def sent_together(self, count, **fields):
        """Yields the sockets of so many requests, whose last bytes have arrived at once."""
        body, port = json.dumps(self.pair | fields).encode(), httpx.URL(self.url).port
        head = b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
        with contextlib.ExitStack() as stack:
            connect = partial(socket.create_connection, ("127.0.0.1", port))
            connections = [stack.enter_context(connect()) for _ in range(count)]
            for part in (head % len(body) + body[:-1], body[-1:]):
                for each in connections:
                    each.sendall(part)
                self.client.get("/healthz")  # so the gateway has read them
            yield connections

    def translate(self, text, **fields):
        reply = self.post(text=text, **fields)
        assert reply.status_code == 200, reply.text
        return reply.json()["translations"]


@contextlib.contextmanager
def only_t5_cached():
    """Yields variables under which the catalogue never meets the real hub, or the real cache."""
    with tempfile.TemporaryDirectory() as cache:
        name = "models--google-t5--t5-small"
        Path(cache, name).symlink_to(Path(constants.HF_HUB_CACHE, name))
        yield {"HF_HUB_CACHE": cache, "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}


@contextlib.contextmanager
def running_service(*flags, command=DRAGOMAN, cwd=None, **variables):
    """Unless it is given a hub, it finds none, and its cache holds t5-small alone."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with (
        only_t5_cached() as offline,
        tempfile.TemporaryDirectory() as data,
        tempfile.NamedTemporaryFile() as log,
        httpx.Client(base_url=url, timeout=120, trust_env=False) as client,
        subprocess.Popen(
            [*command, "serve", "--port", str(port), *flags],
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            cwd=cwd,
            env=os.environ | offline | {"DRAGOMAN_DATA_DIR": data} | variables,
            start_new_session=True,
        ) as process,
    ):
        pair = {} if "--model" in flags else {"source": "en", "target": "de"}
        service = Service(process, url, client, Path(log.name), pair)
        try:
            service.ready_line = process.stdout.readline()
            assert url in service.ready_line, service.log
            yield service
        finally:
            if process.poll() is None:
                tree = service.tree()
                process.send_signal(signal.SIGTERM)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(60)
                for each in alive(tree):
                    each.kill()


def load(service, *arguments):
    """Runs the load generator, from German to English."""
    command = [sys.executable, "-m", "loadtests.load", *map(str, arguments), "--url", service.url]
    command += ["--source", "de", "--target", "en"]
    subprocess.run(command, cwd=ROOT, env=os.environ | {"DRAGOMAN_API_KEY": KEY}, check=True)
