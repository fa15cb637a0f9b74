"""What is worked out about a checkpoint once and kept on disk: packed weights, and vetting.

It lies in the hub client's folder for such things, HF_ASSETS_CACHE. Any of it can be deleted.
"""

import contextlib
import hashlib
import logging
import secrets
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from huggingface_hub import constants

from dragoman.catalog.hub import is_folder

logger = logging.getLogger("dragoman")


class ModelCache:
    """Its files' names start with a fingerprint of the checkpoint's, so stale ones are not
    found."""

    def __init__(self, location: str, folder: Path) -> None:
        self._folder = _folder_of(location) / _digest(location)
        files = [(path.name, path.stat()) for path in sorted(folder.iterdir()) if path.is_file()]
        self._fingerprint = _digest(
            [str(folder), *((name, s.st_size, s.st_mtime_ns) for name, s in files)]
        )

    def path(self, kind: str, *settings: object) -> Path:
        return self._folder / f"{self._fingerprint}-{_digest(settings)}.{kind}"

    def forget(self, *kinds: str) -> None:
        for kind in kinds:
            for path in self._folder.glob(f"*.{kind}"):
                path.unlink(missing_ok=True)

    def write(self, path: Path, write: Callable[[BinaryIO], object]) -> None:
        """The file appears whole or not at all. If it cannot be written, we go on without it."""
        partial = path.with_suffix(f".{secrets.token_hex(4)}.part")
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            for other in self._folder.iterdir():
                abandoned = other.suffix == ".part" and time.time() - other.stat().st_mtime > 3600
                if abandoned or not other.name.startswith(self._fingerprint):
                    other.unlink(missing_ok=True)
            with partial.open("xb") as file:
                write(file)
            partial.replace(path)
        except OSError as error:
            logger.warning(
                "Cannot write %s (%s), so the next load will be slower.", path, error.strerror
            )
        finally:
            with contextlib.suppress(OSError):
                partial.unlink(missing_ok=True)


def remove_cached(location: str) -> int:
    """For every revision of a hub model. Returns the bytes freed."""
    size = sum(path.stat().st_size for path in _folder_of(location).glob("*/*"))
    shutil.rmtree(_folder_of(location), ignore_errors=True)
    return size


def _folder_of(location: str) -> Path:
    name = location if is_folder(location) else location.partition("@")[0]
    return Path(constants.HF_ASSETS_CACHE, "dragoman", _digest(name))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
