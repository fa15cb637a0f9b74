"""What downloads from the hub and from Mozilla share: room, locks, and patience."""

import contextlib
import re
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from huggingface_hub import constants

from dragoman.errors import LoadError

_ON_REQUEST = "dragoman-on-request"  # in a model's folder: the bytes that requests downloaded
_SPARE_BYTES = 50 << 20  # left free on the disk
PAUSES = (1.0, 2.0, 4.0, 8.0, 8.0)  # seconds between tries, as huggingface_hub has them
_LONGEST_WAIT = 320  # seconds for one file; the hub counts requests over five minutes
_BUSY = (408, 429, 500, 502, 503, 504)
# By name, because each release of the hub's client lets another HTTP library's errors through.
_DROPPED = ("ConnectionResetError", "ReadError", "RemoteDisconnected", "RemoteProtocolError")
T = TypeVar("T")


class HubUnreachable(LoadError):
    """The hub, or Mozilla's store, gave no answer, so its other models will fare no better."""


def patiently(request: Callable[[], T]) -> T:
    """Tries again while the server is busy or drops the connection, but not if it is absent.

    huggingface_hub's own retries either wait for an absent server too, or leave out a file's 503.
    """
    deadline = time.monotonic() + _LONGEST_WAIT
    for pause in PAUSES:
        try:
            return request()
        except Exception as error:
            wait = _wait_after(error, pause)
            if wait is None or time.monotonic() + wait > deadline:
                raise
        time.sleep(wait)
    return request()


def _wait_after(error: BaseException, pause: float) -> float | None:
    """None if trying again would not help."""
    reply = getattr(error, "response", error)  # urllib's error is its own reply
    status = getattr(reply, "status_code", None) or getattr(reply, "status", None)
    if status not in _BUSY:
        return pause if type(error).__name__ in _DROPPED else None
    headers = getattr(reply, "headers", {})
    stated = re.fullmatch(r"(\d{1,9})", headers.get("Retry-After", "")) or re.search(
        r"\br=0; *t=(\d{1,9})", headers.get("RateLimit", "")
    )
    return max(pause, int(stated[1])) if stated else pause


def firefox_folder() -> Path:
    return Path(constants.HF_HOME, "dragoman-firefox")


def download_lock(name: str) -> FileLock:
    """Between the processes that share a cache."""
    locks = Path(constants.HF_HUB_CACHE, ".locks")
    locks.mkdir(parents=True, exist_ok=True)
    return FileLock(locks / f"dragoman-{name}.lock")


class DownloadRoom:
    """For one model, whose folder lies in the hub's cache or in `firefox_folder`."""

    def __init__(self, name: str, folder: Path, limit_megabytes: int | None) -> None:
        self._name, self._folder, self._limit = name, folder, limit_megabytes
        self._bytes = 0

    def take(self, size: int) -> None:
        free = shutil.disk_usage(self._folder.parent).free
        if size + _SPARE_BYTES > free:
            raise LoadError(
                f"model {self._name!r} needs {size >> 20} MB more, and the disk of"
                f" {self._folder.parent} is"
                f" too full, with {free >> 20} MB free; `dragoman models remove` makes room"
            )
        self._bytes += size
        if self._limit is None:
            return
        own = self._folder / _ON_REQUEST
        with download_lock("on-request"):
            homes = (Path(constants.HF_HUB_CACHE), firefox_folder())
            counts = (path for home in homes for path in home.glob(f"*/{_ON_REQUEST}"))
            others = sum(int(path.read_bytes() or 0) for path in counts if path != own)
            if others + self._bytes > self._limit << 20:
                raise LoadError(
                    f"model {self._name!r} needs {self._bytes >> 20} MB or more, and requests have"
                    f" downloaded {others >> 20} of the {self._limit} that"
                    " download_megabytes allows"
                )
            self._folder.mkdir(exist_ok=True)
            own.write_text(str(self._bytes))

    def give_back(self) -> None:
        with contextlib.suppress(OSError):
            (self._folder / _ON_REQUEST).unlink(missing_ok=True)
