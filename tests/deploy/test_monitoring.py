"""A real Prometheus scrapes a real service under load, with the files that are deployed."""

import contextlib
import json
import math
import re
import shutil
import subprocess

import httpx
import pytest

from support.programs import program
from support.running import CAPTIONS, DEPLOY, KEY, free_port, load, running_service, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("monitoring")
    subprocess.run([DEPLOY / "make-secrets.sh", folder / "key"], check=True)
    return folder


@pytest.fixture(scope="module")
def service(folder):
    keys = {"DRAGOMAN_API_KEYS": KEY, "DRAGOMAN_METRICS_KEY_FILE": str(folder / "key")}
    with running_service("--model", CAPTIONS, **keys) as running:
        yield running


@pytest.fixture(scope="module")
def query(service, folder):
    config = (DEPLOY / "prometheus/prometheus.yml").read_text()
    config = config.replace("dragoman:8000", service.url.removeprefix("http://"))
    config = config.replace("/secrets/metrics", str(folder)).replace(": 5s", ": 1s")
    (folder / "prometheus.yml").write_text(config)
    shutil.copy(DEPLOY / "prometheus/alerts.yml", folder)
    address = f"127.0.0.1:{free_port()}"
    flags = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data"]

    def values(expression):
        expression = expression.replace("$__rate_interval", "1m")
        with contextlib.suppress(httpx.ConnectError, json.JSONDecodeError):  # it is starting
            url = f"http://{address}/api/v1/query"
            reply = httpx.get(url, params={"query": expression}, trust_env=False).json()
            assert reply["status"] == "success", reply
            return [float(series["value"][1]) for series in reply["data"]["result"]]

    command = [program("prometheus"), *flags, f"--web.listen-address={address}"]
    with subprocess.Popen(command) as prometheus:
        try:
            wait_until(lambda: values("up") == [1])
            yield values
        finally:
            prometheus.terminate()


def test_every_panel_has_data_and_every_alert_has_its_metrics(service, query, tmp_path):
    mix = ["--mix", "beam=2,greedy=1,sampling=1", "--documents", 0.2, "--document-sentences", 5]
    load(service, "closed", "--clients", 4, "--seconds", 8, "--json", tmp_path / "runs", *mix)
    runs = json.loads((tmp_path / "runs").read_text())["runs"]
    assert {run["kind"] for run in runs} == {"all", "beam", "greedy", "sampling", "document"}
    assert set(runs[0]["statuses"]) == {"200"}

    panels = json.loads((DEPLOY / "grafana/dashboards/dragoman.json").read_text())["panels"]
    expressions = [target["expr"] for panel in panels for target in panel.get("targets", [])]
    expressions += re.findall(r"dragoman_\w+", (DEPLOY / "prometheus/alerts.yml").read_text())
    assert len(expressions) > 30
    for expression in expressions:
        values = query(expression)
        assert "gpu" in expression or (values and all(map(math.isfinite, values))), expression


def test_the_alerts_fire_when_they_should():
    command = [program("promtool"), "test", "rules", "alerts_test.yml"]
    subprocess.run(command, cwd=DEPLOY / "prometheus", check=True)
