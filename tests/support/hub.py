"""A model hub on loopback that serves one folder as the model `test/model`."""

import contextlib
import hashlib
import http.server
import threading
from pathlib import Path

NAME = "test/model"


@contextlib.contextmanager
def hub_serving(folder):
    """Yields its address, and the list of files that have been downloaded."""
    downloads = []

    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            path = Path(folder) / self.path.rpartition("/")[2]
            found = self.path.startswith(f"/{NAME}/resolve/") and path.is_file()
            content = path.read_bytes() if found else b""
            self.send_response(200 if found else 404)
            self.send_header("X-Repo-Commit", "1" * 40)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            if found and self.command == "GET":
                downloads.append(path.name)
                self.wfile.write(content)

        do_GET = do_HEAD

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", downloads
        finally:
            server.shutdown()
