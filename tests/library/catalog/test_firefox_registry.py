"""The catalogue `firefox`, against a registry on loopback."""

import gzip
import hashlib
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from dragoman import LoadError, Translator
from dragoman.catalog import downloads
from dragoman.catalog.catalog_file import build_catalog
from dragoman.catalog.downloads import firefox_folder
from dragoman.catalog.hub import on_disk, resolve
from dragoman.catalog.router import Router
from dragoman_serve.cli.main import main
from support.firefox import published_files

KEYS = {"model": "model", "vocab": "vocab", "srcvocab": "srcVocab", "trgvocab": "trgVocab"}


class Registry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.models, self.asked, self.is_down = {}, {}, [], False
        self.busy_at_first = 0  # how many times each file is refused

    def publish(self, pair, status="Release", architecture="tiny", **how):
        source, target = pair.split("-")
        entry = {"architecture": architecture, "releaseStatus": status, "files": {}}
        entry |= {"sourceLanguage": source, "targetLanguage": target}
        for name, content in published_files(source + target, **how).items():
            path, key = f"models/{pair}/{architecture}/{name}.gz", KEYS[name.partition(".")[0]]
            self.files[f"/{path}"], entry["files"][key] = gzip.compress(content), {"path": path}
            if key == "model":
                entry["files"][key]["uncompressedSize"] = len(content)
                entry["files"][key]["uncompressedHash"] = hashlib.sha256(content).hexdigest()
        self.models.setdefault(pair, []).append(entry)
        return entry


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.asked.append(self.path)
        listing = json.dumps({"baseUrl": server.url, "models": server.models}).encode()
        content = ({"/models.json": listing} | server.files).get(self.path)
        if server.asked.count(self.path) <= server.busy_at_first:
            self.send_error(429)
            return
        if server.is_down or content is None:
            self.send_error(503 if server.is_down else 404)
            return
        self.send_response(200)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def registry(tmp_path, monkeypatch):
    with Registry() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("FIREFOX_REGISTRY_URL", f"{server.url}/models.json")
        monkeypatch.setattr(constants, "HF_HOME", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(downloads, "PAUSES", (0, 0))
        yield server
        server.shutdown()


def translate(source, target):
    with Translator.from_catalog("firefox", device="cpu", vet_models=False) as translator:
        return translator.translate("Guten Tag.", source=source, target=target, max_tokens=4)[0]


def test_only_the_best_released_model_of_a_pair_is_taken(registry):
    registry.publish("en-de", "Release Android", "base-memory")
    registry.publish("en-de", "Release Desktop", "base")
    registry.publish("en-fr", "Nightly")
    registry.publish("en-it", None)
    del registry.publish("en-es")["files"]["model"]["uncompressedHash"]
    registry.publish("en-pt")["targetLanguage"] = "../../x"
    registry.models["odd"] = [None, {"releaseStatus": "Release", "files": []}]
    for pair in ("hbs-en", "hr-en", "en-zh_hant"):
        registry.publish(pair)
    catalog = build_catalog("firefox")
    assert {name: entry.pairs for name, entry in catalog.models.items()} == {
        "firefox:en-de": (("en", "de"),),
        "firefox:en-zh_hant": (("en", "zh-Hant"),),
        "firefox:hr-en": (("hr", "en"),),
        "firefox:hbs-en": (("bs", "en"), ("hr", "en"), ("sr-Latn", "en")),
    }
    router = Router(catalog)
    assert router.best(router.direction("hr", "en")).model == "firefox:hr-en"
    resolve("firefox:en-de")
    assert registry.asked[-1] == "/models/en-de/base/model.ende.intgemm.alphas.bin.gz"


def test_it_translates_through_english_and_then_works_offline(registry, monkeypatch, caplog):
    registry.publish("de-en")
    registry.publish("en-ja", split=True)
    online = translate("de", "ja")
    assert (online.via.model, online.model) == ("firefox:de-en", "firefox:en-ja")
    registry.asked.clear()
    assert translate("de", "ja") == online and not registry.asked
    registry.is_down = True
    os.utime(next(firefox_folder().glob("*.json")), (0, 0))
    assert translate("de", "ja") == online and "Using the copy on disk" in caplog.text
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert translate("de", "ja") == online and registry.asked == ["/models.json"]


def test_the_builtin_catalogue_fills_its_gaps(registry):
    registry.publish("en-de")
    router = Router(build_catalog("firefox,builtin"))
    assert [route.model for route in router.routes(router.direction("en", "de"))][:2] == [
        "firefox:en-de",
        "Helsinki-NLP/opus-mt-en-de",
    ]
    through_english = ("Helsinki-NLP/opus-mt-fr-en", "firefox:en-de")
    assert router.best(router.direction("fr", "de")).models == through_english


def test_a_registry_that_was_never_reached_is_an_error_only_if_it_stands_alone(registry, caplog):
    registry.is_down = True
    with pytest.raises(LoadError, match=r"registry at http.*503"):
        build_catalog("firefox")
    assert build_catalog(["firefox", "builtin"]).entries == build_catalog("builtin").entries
    assert "without Firefox's models" in caplog.text


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: gzip.compress(content[:-1] + b"x"), "SHA-256 .* the registry gives"),
        (lambda content: gzip.compress(content + bytes(10**7)), "longer than"),
        (lambda content: gzip.compress(content)[:5000], "ended before"),
        (lambda content: b"<html>", "Not a gzipped file"),
        (lambda content: None, "404"),
    ],
)
def test_a_bad_download_leaves_nothing_and_can_be_tried_again(registry, damage, cause):
    path = "/" + registry.publish("en-de")["files"]["model"]["path"]
    sound = registry.files[path]
    registry.files[path] = damage(gzip.decompress(sound))
    with pytest.raises(LoadError, match=f"firefox:en-de.*{cause}"):
        resolve("firefox:en-de")
    assert [each.suffix for each in firefox_folder().iterdir()] == [".json"]
    registry.files[path] = sound
    assert resolve("firefox:en-de") == on_disk("firefox:en-de")


def test_a_vocabulary_that_is_junk_or_lost_is_fetched_again(registry):
    path = "/" + registry.publish("en-de")["files"]["vocab"]["path"]
    sound, registry.files[path] = registry.files[path], gzip.compress(b"junk")
    with pytest.raises(LoadError, match="not a SentencePiece model"):
        resolve("firefox:en-de")
    registry.files[path] = sound
    (resolve("firefox:en-de") / "vocab.spm").unlink()
    assert (resolve("firefox:en-de") / "vocab.spm").read_bytes() == gzip.decompress(sound)


def test_another_address_is_another_registry(registry, monkeypatch):
    registry.publish("en-de")
    build_catalog("firefox,")
    monkeypatch.setenv("FIREFOX_REGISTRY_URL", f"{registry.url}/mirror.json")
    with pytest.raises(LoadError, match=r"mirror\.json.*404"):
        build_catalog("firefox")


def test_downloads_count_against_the_limit(registry):
    for pair in ("en-de", "en-fr"):
        registry.publish(pair)["files"]["model"]["uncompressedSize"] = 3 << 20
    resolve("firefox:en-de", 5)
    with pytest.raises(LoadError, match="downloaded 3 of the 5"):
        resolve("firefox:en-fr", 5)


def test_the_models_command_downloads_lists_and_removes(registry, capsys):
    registry.publish("en-de")
    registry.publish("de-en")

    def states():
        capsys.readouterr()
        assert main(["models", "list", "--json", "--catalog", "firefox"]) == 0
        return [each["state"] for each in json.loads(capsys.readouterr().out)["models"]]

    assert states() == ["available", "available"]
    assert main(["models", "download", "de", "--catalog", "firefox"]) == 0
    assert main(["models", "remove", "firefox:en-de", "--catalog", "firefox"]) == 0
    assert states() == ["downloaded", "available"]


def test_a_busy_registry_and_store_are_tried_again(registry):
    registry.publish("de-en")
    registry.busy_at_first = 2
    assert translate("de", "en").model == "firefox:de-en"
