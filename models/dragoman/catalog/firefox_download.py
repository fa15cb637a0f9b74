"""Downloads a model that Mozilla's registry lists. Once it is on disk, no network is used."""

import gzip
import hashlib
import shutil
import zlib
from pathlib import Path
from urllib.error import HTTPError, URLError

from dragoman.catalog.download_room import DownloadRoom, download_lock, firefox_folder
from dragoman.catalog.firefox_registry import FETCH_ERRORS, RemoteFile, fetch, releases
from dragoman.catalog.unreachable import HubUnreachable
from dragoman.checkpoint_files import LARGEST_VOCABULARY, firefox_files
from dragoman.errors import LoadError

_CHUNK = 1 << 20
_FRESH_SECONDS = 600  # an older copy of the registry may name files that have moved


def _folder_of(name: str) -> Path:
    return firefox_folder() / name.removeprefix("firefox:")


def on_disk(name: str) -> Path | None:
    """A file gets its name only once it is whole and checked."""
    try:
        return firefox_files(_folder_of(name)).model.parent
    except LoadError:
        return None


def remove(name: str) -> int:
    """Returns the bytes freed."""
    size = sum(path.stat().st_size for path in _folder_of(name).glob("*"))
    shutil.rmtree(_folder_of(name), ignore_errors=True)
    return size


def download(name: str, limit_megabytes: int | None) -> Path:
    folder = _folder_of(name)
    try:
        with download_lock(f"firefox-{folder.name}"):
            if on_disk(name):  # another process has just fetched it
                return folder
            if (release := releases(fresh_seconds=_FRESH_SECONDS).get(name)) is None:
                raise LoadError(
                    f"the Firefox registry has no released model {name!r};"
                    " `dragoman models list --catalog firefox` shows those that it has"
                )
            remove(name)  # what a killed process left
            folder.mkdir(parents=True)
            try:
                size = sum(file.size or 0 for file in release.files.values())
                DownloadRoom(name, folder, limit_megabytes).take(size)
                for own_name, file in release.files.items():
                    _save(name, file, folder / own_name)
            except BaseException:
                remove(name)
                raise
    except OSError as error:
        raise LoadError(f"model {name!r} cannot be saved in {folder} ({error})") from error
    return folder


def _save(name: str, file: RemoteFile, path: Path) -> None:
    partial, digest = path.with_name("partial"), hashlib.sha256()
    most = LARGEST_VOCABULARY if file.size is None else file.size
    try:
        # Without the header, some stores unzip a file on its way.
        reply = fetch(file.url, **{"Accept-Encoding": "gzip"})
        with reply, gzip.open(reply) as content, partial.open("wb") as saved:
            while chunk := content.read(_CHUNK):
                if saved.tell() + len(chunk) > most:
                    raise ValueError(f"it is longer than the {most} bytes that it should have")
                saved.write(chunk)
                digest.update(chunk)
    except (*FETCH_ERRORS, EOFError, zlib.error) as error:
        is_silence = isinstance(error, URLError | TimeoutError) and not isinstance(error, HTTPError)
        kind = HubUnreachable if is_silence else LoadError
        raise kind(f"model {name!r} cannot be fetched from {file.url} ({error})") from error
    if file.sha256 not in (None, digest.hexdigest()):
        raise LoadError(
            f"model {name!r} was not kept: {file.url} has the SHA-256 {digest.hexdigest()},"
            f" and the registry gives {file.sha256}"
        )
    if path.suffix == ".spm" and not _is_vocabulary(partial):  # for which the registry has no hash
        raise LoadError(f"model {name!r} was not kept: {file.url} is not a SentencePiece model")
    partial.replace(path)


def _is_vocabulary(path: Path) -> bool:
    import sentencepiece

    try:
        return bool(sentencepiece.SentencePieceProcessor(model_file=str(path)).get_piece_size())
    except (OSError, RuntimeError):
        return False
