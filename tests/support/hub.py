"""A model hub on loopback, and a cache of the test's own."""

import contextlib
import hashlib
import http.server
import json
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

from huggingface_hub import constants

NAME = "test/model"


@dataclass
class Hub:
    """`models` maps a name, with perhaps an @revision, to a folder. Any other name gets a 403."""

    models: dict
    url: str = ""
    downloads: list = field(default_factory=list)  # (name, file), for each GET
    cuts: int = 0  # how many more downloads of weights are to be cut off half way
    # By method: what its next requests get in place of the file. Each is a status with its
    # headers, or a number of seconds after which the connection is dropped.
    faults: dict = field(default_factory=dict)
    released: threading.Event = field(default_factory=threading.Event)  # weights wait for it

    def weights_sent(self, name):
        return sum(each == name and "model" in file for each, file in self.downloads)


@contextlib.contextmanager
def hub_serving(models):
    hub = Hub(dict(models))
    hub.released.set()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            if faults := hub.faults.get(self.command):
                self.fail(faults.pop(0))
                return
            repository, _, rest = self.path[1:].partition("/resolve/")
            revision, _, file = rest.partition("/")
            name = repository if revision == "main" else f"{repository}@{revision}"
            if name not in hub.models or not (path := Path(hub.models[name]) / file).is_file():
                self.send_error(404 if name in hub.models else 403)
                return
            content = path.read_bytes()
            start = int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0])
            self.send_response(206 if start else 200)
            self.send_header("X-Repo-Commit", hashlib.sha1(name.encode()).hexdigest())
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content) - start))
            if start:
                self.send_header(
                    "Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}"
                )
            self.end_headers()
            if self.command == "GET":
                hub.downloads.append((name, file))
                is_weights = file.startswith(("model", "pytorch_model"))
                is_cut, hub.cuts = is_weights and hub.cuts > 0, hub.cuts - is_weights
                with contextlib.suppress(OSError):
                    self.wfile.write(content[start : len(content) // 2])
                    if is_weights:
                        hub.released.wait(120)
                    self.wfile.write(b"" if is_cut else content[max(start, len(content) // 2) :])

        do_GET = do_HEAD

        def fail(self, fault):
            if not isinstance(fault, tuple):
                time.sleep(fault)
                return
            self.send_response(fault[0])
            for header in {"Content-Length": "0", **fault[1]}.items():
                self.send_header(*header)
            self.end_headers()

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        hub.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield hub
        finally:
            hub.released.set()
            server.shutdown()


def use_hub(hub, cache, monkeypatch):
    """In this process, which has read its variables already, and in those that it starts."""
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setenv("HF_HUB_CACHE", str(cache))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache))
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", hub.url)


def write_catalog(path, *entries):
    """Each entry is a name and a pair, or a mapping as in the file."""
    models = [
        e if isinstance(e, dict) else {"name": str(e[0]), "pairs": list(e[1:])} for e in entries
    ]
    path.write_text(json.dumps({"version": 1, "models": models}))
    return path
