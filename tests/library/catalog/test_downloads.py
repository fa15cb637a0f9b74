"""Downloads, against a hub on loopback."""

import os
import pty
import shutil
import subprocess
import sys
import termios
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from huggingface_hub import constants

from dragoman import LoadError, ModelUnavailable, Translator
from dragoman.catalog import downloads
from dragoman.catalog.hub import on_disk, remove_download, resolve
from support.hub import write_catalog
from support.running import CAPTIONS, wait_until
from support.sentences import GERMAN

WEIGHTS = Path(CAPTIONS, "model.safetensors").read_bytes()
FETCH = [sys.executable, "-c", "from dragoman.catalog.hub import resolve; resolve('test/de-en')"]


def test_many_callers_and_processes_download_once(hub):
    hub.released.clear()
    processes = [subprocess.Popen(FETCH) for _ in range(2)]
    with ThreadPoolExecutor(3) as threads:
        folders = threads.map(resolve, ["test/de-en"] * 3)
        wait_until(lambda: hub.weights_sent("test/de-en"))
        hub.released.set()
        assert len(set(folders)) == 1
    assert [process.wait(60) for process in processes] == [0, 0]
    assert len(hub.downloads) == len(set(hub.downloads))


def test_a_cut_connection_is_resumed(hub):
    hub.cuts = 1
    assert (resolve("test/de-en") / "model.safetensors").read_bytes() == WEIGHTS
    assert hub.weights_sent("test/de-en") == 2


def test_a_killed_download_leaves_no_model_and_the_next_one_works(hub):
    hub.released.clear()
    with subprocess.Popen(FETCH) as process:
        wait_until(lambda: hub.weights_sent("test/de-en"))
        process.kill()
    hub.released.set()
    assert on_disk("test/de-en") is None
    assert (resolve("test/de-en") / "model.safetensors").read_bytes() == WEIGHTS


def test_a_terminal_shows_progress_and_a_pipe_does_not(hub):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    subprocess.run(FETCH, stderr=theirs, check=True)
    os.close(theirs)
    assert b"%|" in os.read(ours, 10_000)
    os.close(ours)
    assert remove_download("test/de-en") > len(WEIGHTS)
    assert subprocess.run(FETCH, capture_output=True, check=True).stderr == b""


def test_a_name_can_carry_a_revision(hub, t5_folder):
    hub.models["test/de-en@v2"] = t5_folder
    assert (resolve("test/de-en") / "source.spm").exists()
    assert on_disk("test/de-en@v2") is None
    assert (resolve("test/de-en@v2") / "tokenizer.json").exists()


def test_the_limit_counts_what_requests_fetched_until_it_is_removed(hub):
    hub.models |= dict.fromkeys(["test/a", "test/b"], CAPTIONS)
    limit = (3 * len(WEIGHTS) // 2 >> 20) + 1
    resolve("test/de-en")  # an operator's download does not count
    resolve("test/a", limit)
    with pytest.raises(LoadError, match=f"of the {limit} that download_megabytes allows"):
        resolve("test/b", limit)
    assert hub.weights_sent("test/b") == 0
    remove_download("test/a")
    resolve("test/b", limit)


@pytest.mark.parametrize("fault", ["limit", "off", "disk", "refused"])
def test_the_caller_is_told_which_command_gets_the_model(hub, tmp_path, monkeypatch, fault):
    catalog = write_catalog(tmp_path / "c.yaml", ("test/de-en", "de:en"))
    limit = {"limit": 1, "off": 0}.get(fault, 100)
    with Translator.from_catalog(catalog, download_megabytes=limit) as translator:
        with monkeypatch.context() as patch:
            if fault == "disk":
                patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=51 << 20))
            if fault == "refused":
                patch.setattr(hub, "models", {})
            cause = {"disk": "too full", "refused": "HTTP 403"}.get(fault, "download_megabytes")
            with pytest.raises(ModelUnavailable, match=f"{cause}.*dragoman models download de en"):
                translator.translate(GERMAN[0])
        resolve("test/de-en")  # which is what that command does
        assert "dog" in translator.translate(GERMAN[0])[0].text


@pytest.fixture
def waits(monkeypatch):
    """The pauses between our tries, which take no time."""
    waits = []
    clock = SimpleNamespace(sleep=waits.append, monotonic=time.monotonic)
    monkeypatch.setattr(downloads, "time", clock)
    return waits


@pytest.mark.parametrize(
    ("method", "faults", "expected"),
    [
        ("HEAD", [(429, {})], [1]),
        ("HEAD", [(503, {}), (502, {}), 0], [1, 2, 4]),
        ("HEAD", [(503, {"Retry-After": "30"})], [30]),
        ("HEAD", [(429, {"RateLimit": '"resolvers";r=0;t=212'})], [212]),
        ("GET", [(503, {})], [1]),
    ],
)
def test_a_busy_hub_does_not_move_a_pair_to_the_runner_up(
    hub, tmp_path, waits, method, faults, expected
):
    hub.faults[method] = list(faults)
    catalog = write_catalog(tmp_path / "c.yaml", ("test/de-en", "de:en"), (CAPTIONS, "de:en"))
    with Translator.from_catalog(catalog, vet_models=False) as translator:
        assert (translator.translate(GERMAN[0])[0].model, waits) == ("test/de-en", expected)


@pytest.mark.parametrize(
    ("fault", "tries"), [((503, {}), 6), ((429, {"Retry-After": "3600"}), 1), ((400, {}), 1)]
)
def test_a_hub_that_stays_busy_is_given_up(hub, waits, fault, tries):
    hub.faults["HEAD"] = [fault] * 10
    with pytest.raises(LoadError, match="cannot be fetched"):
        resolve("test/de-en")
    assert len(hub.faults["HEAD"]) == 10 - tries


def test_the_hub_gets_as_long_as_its_own_setting_says(hub, waits, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 0.05)
    hub.faults["HEAD"] = [2]
    with pytest.raises(LoadError, match="timed out"):
        resolve("test/de-en")
