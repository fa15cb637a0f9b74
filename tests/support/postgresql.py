"""A real PostgreSQL on loopback, which a test may stop and start."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

from support.programs import program
from support.running import free_port

# It refuses to run as root.
_USER = "nobody" if os.geteuid() == 0 else None


class PostgreSQL:
    def __init__(self, folder):
        self.folder, self.port = Path(folder), free_port()
        self._programs = Path(program("initdb")).resolve().parent
        if _USER:
            shutil.chown(folder, _USER)
        self._run("initdb", "--auth=trust", "--username=test", "--no-sync", "-E", "UTF8", "data")

    def _run(self, name, *arguments):
        command = [self._programs / name, *arguments]
        return subprocess.run(
            command, cwd=self.folder, user=_USER, check=True, capture_output=True, text=True
        ).stdout

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c fsync=off"
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    @contextlib.contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    def url_of(self, name):
        return f"postgresql://test@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        self.sql(self.url_of("postgres"), f"CREATE DATABASE {(name := f't{uuid.uuid4().hex}')}")
        return self.url_of(name)

    def sql(self, url, statement):
        return self._run("psql", "-XAt", "-v", "ON_ERROR_STOP=1", "-c", statement, url)

    def dump(self, url):
        lines = self._run("pg_dump", url).splitlines(keepends=True)
        return "".join(line for line in lines if not line.startswith("\\"))  # a random key


@contextlib.contextmanager
def running_postgresql():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        server = PostgreSQL(folder)
        server.start()
        try:
            yield server
        finally:
            server.stop()
