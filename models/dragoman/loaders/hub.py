"""Finds a model's folder, and downloads only the files that are read."""

import logging
import os
from pathlib import Path

import huggingface_hub
from huggingface_hub import constants, errors, utils

from dragoman.errors import LoadError

FILES = ("config.json", "tokenizer.json", "model.safetensors")  # smallest first, to fail early
_PROBE_SECONDS = 5


def resolve(model: str | os.PathLike[str]) -> Path:
    """The folder that holds the model. Once it is in the cache, no network is used."""
    name = os.fspath(model)
    folder = Path(name).expanduser()
    if name and os.path.isdir(folder):  # noqa: PTH112 - Path raises on a name that is too long
        return folder.absolute()
    try:
        utils.validate_repo_id(name)
    except ValueError:
        raise LoadError(
            f"model {name!r} is not a folder, nor a hub name such as 'google-t5/t5-small'"
        ) from None
    cached = [huggingface_hub.try_to_load_from_cache(name, file) for file in FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    return _download(name)


def _download(name: str) -> Path:
    hub_log = logging.getLogger("huggingface_hub")
    level = hub_log.level
    hub_log.setLevel(logging.ERROR)
    file = FILES[0]
    try:
        # A download retries for half a minute. One short request tells a wrong name or a dead hub.
        url = huggingface_hub.hf_hub_url(name, file)
        huggingface_hub.get_hf_file_metadata(url, timeout=_PROBE_SECONDS)
        for file in FILES:
            path = huggingface_hub.hf_hub_download(name, file)
    except Exception as error:  # the hub client lets its HTTP library's own errors through
        raise LoadError(_explain(name, file, error)) from error
    finally:
        hub_log.setLevel(level)
    return Path(path).parent


def _explain(name: str, file: str, error: Exception) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404) and file == FILES[0]:
        return (
            f"model {name!r} is not a folder, and the hub does not offer it (HTTP {status});"
            " check the name, or set HF_TOKEN if it is private"
        )
    if status == 404:
        return f"model {name!r} has no {file} on the hub; it needs {', '.join(FILES)}"
    if isinstance(error, errors.OfflineModeIsEnabled):
        return f"model {name!r} is not in the cache, and HF_HUB_OFFLINE forbids downloading it"
    cause = str(error).partition("\n")[0] or type(error).__name__
    return (
        f"model {name!r} is not in the cache, and {file} cannot be fetched from the hub at"
        f" {constants.ENDPOINT} ({cause}); check the connection, or give a folder"
    )
