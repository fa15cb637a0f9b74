"""Finds and opens the files in a model's folder, with errors that name the file and the cause.

Both the catalogue, which downloads them, and the loaders need to know them.
"""

import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import Any, NamedTuple

from dragoman.errors import LoadError, brief

# In order of preference. Each may instead be an index, with this suffix, of several shards.
WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
INDEX = ".index.json"
# For each family, the sets of tokenizer files that will do. A name ending in ? may be missing.
TOKENIZER_FILES = {
    "t5": ["tokenizer.json", "spiece.model"],
    "marian": ["tokenizer_config.json vocab.json source.spm target.spm target_vocab.json?"],
    "m2m_100": ["vocab.json tokenizer_config.json sentencepiece.bpe.model", "tokenizer.json"],
    "mbart": ["tokenizer.json", "sentencepiece.bpe.model"],
}
LARGEST_VOCABULARY = 64 << 20  # bytes, unzipped
_MODEL = "model.*.bin"


def existing(path: Path) -> Path:
    if not path.is_file():
        raise LoadError(f"{path} is missing; the model's folder must hold it")
    return path


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(existing(path).read_bytes())
    except (OSError, ValueError) as error:
        raise LoadError(f"{path} cannot be read as JSON: {error}") from error
    if not isinstance(content, dict):
        raise LoadError(f"{path} must hold a JSON object")
    return content


def shards_in(index: Path) -> list[str]:
    places = read_json(index).get("weight_map")
    names = list(places.values()) if isinstance(places, dict) else []
    if not names or any(not isinstance(name, str) or Path(name).name != name for name in names):
        raise LoadError(f"{index} must have a weight_map that names files in its own folder")
    return sorted(set(names))


class ConfigFile:
    """A model's config.json."""

    def __init__(self, path: Path, content: dict[str, Any] | None = None) -> None:
        self.path = path
        self.get = (read_json(path) if content is None else content).get

    def number(self, key: str, default: int | None = None, *, lowest: int = 1) -> int:
        value = default if self.get(key) is None else self.get(key)
        if type(value) is not int or value < lowest:
            raise self.error(f"{key} must be a whole number, at least {lowest}; got {brief(value)}")
        return value

    def error(self, problem: str) -> LoadError:
        return LoadError(f"{self.path}: {problem}")


class FirefoxFiles(NamedTuple):
    """The files of a Firefox Translations model. Each may be gzipped."""

    model: Path
    source_vocabulary: Path
    target_vocabulary: Path  # the same file, unless the vocabularies are split


def is_firefox_folder(folder: Path) -> bool:
    return not (folder / "config.json").exists() and bool(_matching(folder, _MODEL))


def firefox_files(folder: Path) -> FirefoxFiles:
    is_split = _matching(folder, "srcvocab*.spm") or _matching(folder, "trgvocab*.spm")
    vocabularies = ("srcvocab*.spm", "trgvocab*.spm") if is_split else ("vocab*.spm",) * 2
    return FirefoxFiles(*(_only(folder, pattern) for pattern in (_MODEL, *vocabularies)))


def _matching(folder: Path, pattern: str) -> list[Path]:
    """Of a file that is there both gzipped and not, the one that is not."""
    paths = [*folder.glob(f"{pattern}.gz"), *folder.glob(pattern)]
    return sorted({path.name.removesuffix(".gz"): path for path in paths}.values())


def _only(folder: Path, pattern: str) -> Path:
    if not (found := _matching(folder, pattern)):
        raise LoadError(f"{folder / pattern} is missing; the model's folder must hold it")
    if len(found) > 1:
        names = " and ".join(path.name for path in found[:2])
        raise LoadError(f"{folder} holds both {names}; give each model a folder of its own")
    return found[0]


@contextmanager
def unzipped(path: Path) -> Iterator[BufferedIOBase]:
    """The file's content. An error in reading it names the file."""
    try:
        with path.open("rb") as file:
            if file.peek().startswith(b"version https"):
                raise LoadError(f"{path} is only a Git LFS pointer; run `git lfs pull`")
            yield gzip.GzipFile(fileobj=file) if path.suffix == ".gz" else file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise damaged(path, str(error)) from error
    except OSError as error:
        raise LoadError(f"{path} cannot be read ({error.strerror})") from error


def damaged(path: Path, cause: str) -> LoadError:
    return LoadError(f"{path} is damaged ({cause}); delete it and get it again")
