"""A real PostgreSQL on loopback, which a test may stop and start."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

from support.programs import program
from support.running import free_port, wait_until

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

    def new_database(self, options=""):
        name = f"t{uuid.uuid4().hex}"
        self.sql(self.url_of("postgres"), f"CREATE DATABASE {name} {options}")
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


@contextlib.contextmanager
def running_pgbouncer(server, **settings):
    """Yields its port. Every setting but those given has its default."""
    port = free_port()
    users, config = (server.folder / f"{port}.{kind}" for kind in ("users", "ini"))
    users.write_text('"test" ""\n')
    settings |= {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": ""}
    settings |= {"auth_type": "trust", "auth_file": users}
    lines = ["[databases]", f"* = host=127.0.0.1 port={server.port}", "[pgbouncer]"]
    config.write_text("\n".join(lines + [f"{name} = {each}" for name, each in settings.items()]))

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([program("pgbouncer"), "-q", config], user=_USER) as process:
        try:
            wait_until(listens)
            yield port
        finally:
            process.kill()
