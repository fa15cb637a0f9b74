"""One JSON object a line. No record holds a caller's text, so exceptions lose their messages."""

import contextlib
import json
import logging
import os
import select
import sys
import threading
import traceback
from datetime import UTC, datetime
from pathlib import Path

_PIPE_VARIABLE = "DRAGOMAN_INTERNAL_LOG_PIPE"
_STANDARD = set(vars(logging.makeLogRecord({}))) | {"message", "asctime"}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        entry |= {k: v for k, v in vars(record).items() if k not in _STANDARD and k[0] != "_"}
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)[-12:]
            entry["error"] = type(error).__name__
            entry["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(entry, default=str)


class _PipeHandler(logging.Handler):
    """Never blocks: if the launcher's own output is stuck, lines are dropped."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self._pipe = os.open(path, os.O_WRONLY | os.O_NONBLOCK)

    def emit(self, record: logging.LogRecord) -> None:
        with contextlib.suppress(OSError):  # writes of up to PIPE_BUF are whole or nothing
            os.write(self._pipe, self.format(record).encode()[: select.PIPE_BUF - 1] + b"\n")


def configure_logs(level: str) -> None:
    """To the launcher's standard error, or on a cluster to this process's, which Ray keeps."""
    pipe = os.environ.get(_PIPE_VARIABLE)
    handler = _PipeHandler(pipe) if pipe else logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logger = logging.getLogger("dragoman")
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(level.upper())


def relay_logs(folder: Path) -> None:
    """Copies to standard error what the processes started from now on will log."""
    os.mkfifo(path := folder / "log", 0o600)
    pipe = os.open(path, os.O_RDWR)  # as a writer too, so that it never ends
    os.environ[_PIPE_VARIABLE] = str(path)

    def copy() -> None:
        with contextlib.suppress(OSError):
            while True:
                os.write(sys.stderr.fileno(), os.read(pipe, 1 << 16))

    threading.Thread(target=copy, daemon=True).start()
