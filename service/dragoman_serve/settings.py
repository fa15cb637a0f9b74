"""The service's settings: from flags, then DRAGOMAN_* variables, then the config file."""

import difflib
import json
import os
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from dragoman.errors import InvalidField, brief
from dragoman.options import MAX_WIDTH, Options
from dragoman.runtime import DEFAULT_MODEL, Device, Precision, Runtime
from dragoman.yaml_file import read_yaml


class Limits(BaseModel):
    """What one request may ask, and how much may wait."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    max_body_bytes: int = Field(default=2 << 20, gt=0)
    max_texts: int = Field(default=1024, gt=0)
    max_characters: int = Field(default=200_000, gt=0)
    max_n_best: int = Field(default=MAX_WIDTH, gt=0, le=MAX_WIDTH)
    max_glossary_entries: int = Field(default=1000, ge=0)
    max_html_depth: int = Field(default=Options.max_html_depth, gt=0)
    max_detail_characters: int = Field(default=5000, ge=0)  # for tokens, alignment and trace
    max_wait_seconds: float = Field(default=5, gt=0)
    max_queued_requests: int = Field(default=1024, gt=0)
    max_queued_characters: int = Field(default=1_000_000, gt=0)
    deadline_seconds: float = Field(default=300, gt=0)
    characters_per_minute: int | None = Field(default=None, gt=0)  # for each key


class Settings(Limits):
    version: Literal[1] = 1  # of the config file's format
    models: list[str] = Field(default=[DEFAULT_MODEL], min_length=1)
    pairs: dict[str, list[str]] = {}  # by model, such as ["de:en"], in place of its own
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=8000, ge=1, le=65535)
    replicas: int = Field(default=1, gt=0)
    max_replicas: int | None = Field(default=None, gt=0)  # turns autoscaling on
    requests_per_replica: float = Field(default=32, gt=0)  # that autoscaling aims at
    upscale_seconds: float = Field(default=10, ge=0)
    downscale_seconds: float = Field(default=300, ge=0)
    cpus_per_replica: float | None = Field(default=None, ge=0)  # None shares out what there is
    gpus_per_replica: float | None = Field(default=None, ge=0, le=1)
    ray_address: str | None = None
    precision: Precision = Runtime.precision
    device: Device = Runtime.device
    kernels: str = Runtime.kernels
    screening: bool = Runtime.screening
    threads: int | None = Runtime.threads
    batch_rows: int | None = Runtime.batch_rows
    cache_megabytes: int | None = Runtime.cache_megabytes
    api_keys: list[str] = Field(default=[], repr=False)
    metrics_key_file: Path | None = None  # holds a key that opens /metrics alone
    cors_origins: list[str] = []
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    drain_seconds: float = Field(default=60, ge=0)
    stuck_seconds: float = Field(default=60, gt=0)  # in one step, before a replica is replaced

    @field_validator("max_replicas")
    @classmethod
    def _no_fewer(cls, value: int | None, others: ValidationInfo) -> int | None:
        if value is not None and value < others.data.get("replicas", 1):
            raise ValueError(f"it must be at least replicas, which is {others.data['replicas']}")
        return value

    @field_validator("models", "api_keys", "cors_origins", mode="before")
    @classmethod
    def _split_commas(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        parts = [part.strip() for part in value.split(",") if part.strip()]
        if not parts:
            raise ValueError("the list holds only commas or spaces")
        return parts

    @field_validator("pairs", mode="before")
    @classmethod
    def _read_json(cls, value: object) -> object:
        return json.loads(value) if isinstance(value, str) else value

    @field_validator("models", "api_keys")
    @classmethod
    def _distinct(cls, values: list[str]) -> list[str]:
        if not all(values):
            raise ValueError("an entry is empty")
        return list(dict.fromkeys(values))

    def metrics_key(self) -> str | None:
        if self.metrics_key_file is None:
            return None
        if key := self.metrics_key_file.read_text().strip():
            return key
        raise InvalidField(f"metrics_key_file: {self.metrics_key_file} is empty")

    @property
    def limits(self) -> Limits:
        return Limits(**{name: getattr(self, name) for name in Limits.model_fields})

    @property
    def runtime(self) -> Runtime:
        values: dict[str, Any] = vars(self) | {"gpu_share": self.gpus_per_replica or 1}
        return Runtime(**{field.name: values[field.name] for field in fields(Runtime)})


_VARIABLES = {"DRAGOMAN_MODEL": "models"} | {
    f"DRAGOMAN_{name.upper()}": name for name in Settings.model_fields if name != "version"
}


def misspelt_variables(settings: Settings) -> dict[str, str]:
    """Those that are near the name of a setting left unset, and that name. Others may well be
    someone else's: Kubernetes makes some from a Service's name."""
    unset = [each for each, name in _VARIABLES.items() if name not in settings.model_fields_set]
    return {
        variable: close[0]
        for variable, value in os.environ.items()
        if value and variable.startswith("DRAGOMAN_") and variable not in _VARIABLES
        if (close := difflib.get_close_matches(variable, unset, 1, 0.9))
    }


def load_settings(flags: Mapping[str, Any], config: Path | None = None) -> Settings:
    """A flag that is None and a variable that is empty count as unset."""
    if config is None and os.environ.get("DRAGOMAN_CONFIG"):
        config = Path(os.environ["DRAGOMAN_CONFIG"])
    # Each setting's value, and where it came from.
    found = {name: (value, f"{name} in {config}") for name, value in _read(config).items()}
    for variable, name in _VARIABLES.items():
        if os.environ.get(variable):
            found[name] = (os.environ[variable], variable)
    for name in Settings.model_fields:
        if flags.get(name) is not None:
            found[name] = (flags[name], "--" + name.replace("_", "-"))
    return _validated(found)


def settings_from_arguments(arguments: Mapping[str, Any]) -> Settings:
    """The `args` of a Serve config, over the variables and the config file."""
    if unknown := set(arguments) - set(Settings.model_fields):
        _validated({name: (None, f"{name} in args") for name in unknown})
    return load_settings(arguments)


def _validated(found: Mapping[str, tuple[object, str]]) -> Settings:
    try:
        return Settings.model_validate({name: value for name, (value, _) in found.items()})
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        value, origin = found[name]
        if problem["type"] == "extra_forbidden":
            detail = f"no such setting; the settings are {', '.join(Settings.model_fields)}"
        else:
            detail = problem["msg"] + ("" if name == "api_keys" else f"; got {brief(value)}")
        raise InvalidField(f"{origin}: {detail}", name) from None


def _read(config: Path | None) -> dict[str, Any]:
    if config is None:
        return {}
    content = read_yaml(config, "config file") or {}
    if not isinstance(content, dict):
        raise InvalidField(f"the config file {config} must be a YAML mapping of settings")
    return {str(name): value for name, value in content.items()}
