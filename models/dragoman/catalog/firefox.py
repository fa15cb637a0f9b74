"""Mozilla's Firefox Translations models: their names, their registry, and their downloads.

Once a model is on disk no network is used, and a copy of the registry serves when it is offline.

The downloads are ours and not pooch's. The registry gives the size and hash of each file as it is
once unzipped, and pooch checks only the zipped file and unzips without a bound. So a damaged or
endless file would be kept, and every model would lie on disk twice.
"""

import gzip
import hashlib
import json
import logging
import os
import re
import shutil
import time
import urllib.parse
import urllib.request
import zlib
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from typing import Any, NamedTuple
from urllib.error import HTTPError, URLError

from huggingface_hub import constants

from dragoman.catalog.catalog import CatalogEntry, LanguagePair
from dragoman.catalog.downloads import (
    DownloadRoom,
    HubUnreachable,
    download_lock,
    firefox_folder,
    patiently,
)
from dragoman.catalog.languages import standard_tag
from dragoman.catalog.routes import PIVOT
from dragoman.checkpoint_files import LARGEST_VOCABULARY, firefox_files
from dragoman.errors import LoadError
from dragoman.io.replacing import replacing

_CODE = re.compile(r"[a-z]{2,3}(_[a-z]{2}|_[a-z]{4})?")
_LONGEST_PAIR = 17
_MEANINGS = {"zh": ["zh-Hans"], "sr": ["sr-Cyrl"], "hbs": ["bs", "hr", "sr-Latn"]}
logger = logging.getLogger("dragoman")

REGISTRY_VARIABLE = "FIREFOX_REGISTRY_URL"
_REGISTRY = (
    "https://storage.googleapis.com/moz-fx-translations-data--303e-prod-translations-data"
    "/db/models.json"
)
_NAME = re.compile(r"firefox:[a-z_]{2,8}-[a-z_]{2,8}")
_FRESH_SECONDS, _TIMEOUT_SECONDS, _LARGEST_REGISTRY = 86_400, 10, 16 << 20
# Best first. Android gets the smaller of two releases.
_STATUSES = ("Release Desktop", "Release", "Release Android")
_ARCHITECTURES = ("base-memory", "base", "tiny")
_FETCH_ERRORS = (OSError, HTTPException, ValueError)
_CHUNK = 1 << 20
_FRESH_FOR_DOWNLOAD = 600  # an older copy of the registry may name files that have moved


def firefox_pairs(source: str, target: str) -> tuple[LanguagePair, ...]:
    """Empty if either code names no language."""
    sources, targets = (
        _MEANINGS.get(code, [standard_tag(code) or ""]) for code in (source, target)
    )
    return tuple((s, t) for s in sources for t in targets if s and t and s != t)


def pairs_in_name(model_file: str) -> tuple[LanguagePair, ...]:
    """Empty if the name has no pair, or can be read in two ways."""
    joined = model_file.split(".")[1].lower()
    if len(joined) > _LONGEST_PAIR:
        return ()
    readings = [(joined[:cut], joined[cut:].removeprefix("-")) for cut in range(len(joined))]
    readings = [r for r in readings if all(map(_CODE.fullmatch, r)) and firefox_pairs(*r)]
    readings = [reading for reading in readings if PIVOT in reading] or readings
    return firefox_pairs(*readings[0]) if len(readings) == 1 else ()


def name_of_pair(source: str, target: str) -> str:
    return f"{standard_tag(source)}{standard_tag(target)}".lower().replace("-", "_")


class RemoteFile(NamedTuple):
    """It is gzipped, and its size and hash are those of its content."""

    url: str
    size: int | None
    sha256: str | None


class Release(NamedTuple):
    source: str  # in Mozilla's codes
    target: str
    files: dict[str, RemoteFile]  # by the name that it is saved under; the model comes last

    @property
    def name(self) -> str:
        return f"firefox:{self.source}-{self.target}"


def is_firefox_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def firefox_entries() -> list[CatalogEntry]:
    """A model for one language ranks above one that several share."""
    entries = [
        CatalogEntry(name=name, location=name, pairs=pairs, licence="MPL-2.0")
        for name, release in sorted(releases().items())
        if (pairs := firefox_pairs(release.source, release.target))
    ]
    return sorted(entries, key=lambda entry: len(entry.pairs))


def releases(*, fresh_seconds: float = _FRESH_SECONDS) -> dict[str, Release]:
    """The best released model of each direction, by our name for it."""
    url = os.environ.get(REGISTRY_VARIABLE) or _REGISTRY
    copy = firefox_folder() / f"registry-{hashlib.sha256(url.encode()).hexdigest()[:12]}.json"
    known = dict[str, Release]()
    try:
        known = _parse(copy.read_bytes())
        if time.time() - copy.stat().st_mtime < fresh_seconds or constants.HF_HUB_OFFLINE:
            return known
    except (OSError, ValueError):
        pass  # it is fetched anew
    try:
        with _fetch(url) if known else patiently(lambda: _fetch(url)) as reply:
            found = _parse(content := reply.read(_LARGEST_REGISTRY))
    except _FETCH_ERRORS as error:
        problem = f"the Firefox registry at {url} cannot be read ({error})"
        if not known:
            raise LoadError(f"{problem}; check the connection, or {REGISTRY_VARIABLE}") from error
        logger.warning("Using the copy on disk, because %s.", problem)
        return known
    try:
        copy.parent.mkdir(parents=True, exist_ok=True)
        with replacing(copy) as file:
            file.write(content)
    except OSError as error:
        logger.warning("Cannot write %s (%s), so it will not work offline.", copy, error.strerror)
    return found


def _fetch(url: str, **headers: str) -> HTTPResponse:
    if constants.HF_HUB_OFFLINE:
        raise URLError("HF_HUB_OFFLINE forbids downloading")
    if urllib.parse.urlsplit(url).scheme not in ("http", "https"):
        raise ValueError("it is not an http or https address")
    request = urllib.request.Request(url, headers=headers)
    reply: HTTPResponse = urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS)
    return reply


def _parse(content: bytes) -> dict[str, Release]:
    match json.loads(content):
        case {"baseUrl": str(base), "models": dict(models)}:
            listed = [each for some in models.values() if isinstance(some, list) for each in some]
        case _:
            raise ValueError("it has no baseUrl and models")
    released = [
        each for each in listed if isinstance(each, dict) and each.get("releaseStatus") in _STATUSES
    ]
    found: dict[str, Release] = {}
    for entry in sorted(released, key=_rank):
        if (release := _release(entry, base)) and is_firefox_name(release.name):
            found.setdefault(release.name, release)
    if not found:
        raise ValueError("it lists no released model with its files, a whole size and a hash")
    return found


def _rank(entry: dict[str, Any]) -> tuple[int, int]:
    architecture = entry.get("architecture")
    place = _ARCHITECTURES.index(architecture) if architecture in _ARCHITECTURES else 9
    return _STATUSES.index(entry["releaseStatus"]), place


def _release(entry: dict[str, Any], base: str) -> Release | None:
    """None if it lacks something. One such entry must not cost the others."""
    source, target = (
        str(entry.get(side)).lower().replace("-", "_")
        for side in ("sourceLanguage", "targetLanguage")
    )
    match entry.get("files"):
        case {"model": model, "srcVocab": dict(first), "trgVocab": dict(second)}:
            listed = {"srcvocab.spm": first, "trgvocab.spm": second}
        case {"model": model, "vocab": dict(shared)}:
            listed = {"vocab.spm": shared}
        case _:
            return None
    match model:
        case {"uncompressedSize": int(size), "uncompressedHash": str(digest)} if (
            size > 0 and digest
        ):
            listed[f"model.{source}{target}.bin"] = model
        case _:
            return None
    files = {}
    for name, file in listed.items():
        path, stated, sha256 = map(file.get, ("path", "uncompressedSize", "uncompressedHash"))
        if not isinstance(path, str):
            return None
        files[name] = RemoteFile(
            f"{base.rstrip('/')}/{urllib.parse.quote(path.lstrip('/'))}",
            stated if isinstance(stated, int) else None,
            str(sha256).lower() if sha256 else None,
        )
    return Release(source, target, files)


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
            if (release := releases(fresh_seconds=_FRESH_FOR_DOWNLOAD).get(name)) is None:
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
        reply = patiently(lambda: _fetch(file.url, **{"Accept-Encoding": "gzip"}))
        with reply, gzip.open(reply) as content, partial.open("wb") as saved:
            while chunk := content.read(_CHUNK):
                if saved.tell() + len(chunk) > most:
                    raise ValueError(f"it is longer than the {most} bytes that it should have")
                saved.write(chunk)
                digest.update(chunk)
    except (*_FETCH_ERRORS, EOFError, zlib.error) as error:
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
