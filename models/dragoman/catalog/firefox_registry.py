"""Mozilla's registry of Firefox Translations models. A copy on disk serves when it is offline."""

import hashlib
import json
import logging
import os
import re
import time
import urllib.parse
import urllib.request
from http.client import HTTPException, HTTPResponse
from typing import Any, NamedTuple
from urllib.error import URLError

from huggingface_hub import constants

from dragoman.catalog.catalog import CatalogEntry
from dragoman.catalog.download_room import firefox_folder
from dragoman.catalog.firefox_names import firefox_pairs
from dragoman.errors import LoadError
from dragoman.io.replacing import replacing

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
FETCH_ERRORS = (OSError, HTTPException, ValueError)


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
        with fetch(url) as reply:
            found = _parse(content := reply.read(_LARGEST_REGISTRY))
    except FETCH_ERRORS as error:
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


def fetch(url: str, **headers: str) -> HTTPResponse:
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
