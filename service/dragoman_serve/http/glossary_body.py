"""Reads a glossary from a request: JSON, a form with a file, or a file as the body."""

import asyncio
from pathlib import PurePath

from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import Request

from dragoman.glossaries.reading import read_glossary
from dragoman_serve.http.body import parse_json, read_body
from dragoman_serve.http.schemas import parse_body
from dragoman_serve.http.uploads import Upload, read_upload
from dragoman_serve.jobs.request import display_name
from dragoman_serve.settings import Limits
from dragoman_serve.storage.dictionaries import Dictionary

_EXTENSIONS = {"text/csv": ".csv", "text/tab-separated-values": ".tsv"}
_EXAMPLE = {"name": "Support", "source": "en", "target": "de", "entries": {"ticket": "Anfrage"}}


class _About(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    name: str | None = None
    source: str | None = Field(None, description="A language tag or name. A new one needs it.")
    target: str | None = Field(None, description="A language tag or name. A new one needs it.")


class GlossaryRequest(_About):
    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})  # type: ignore[list-item]

    entries: dict[str, str] = Field(description="Source terms, and what to write for each.")


class GlossaryFile(_About):
    encoding: str | None = Field(None, description="Of a file with no byte order mark.")


async def read_glossary_body(
    request: Request, limits: Limits, before: Dictionary | None = None
) -> tuple[GlossaryRequest, str]:
    """Also gives the file's name, if there is one. Languages default to those it had `before`."""
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind == "multipart/form-data":
        upload = await read_upload(request, limits.max_glossary_bytes)
    else:
        content = bytes(await read_body(request, limits.max_glossary_bytes))
        if kind not in _EXTENSIONS:
            body = await asyncio.to_thread(lambda: parse_body(parse_json(content), GlossaryRequest))
            _keep_languages(body, before)
            return body, ""
        upload = Upload(f"the body{_EXTENSIONS[kind]}", content, dict(request.query_params))
    about, name = parse_body(upload.fields, GlossaryFile), display_name(upload.name)
    _keep_languages(about, before)
    entries = await asyncio.to_thread(
        read_glossary,
        upload.content,
        name,
        source=about.source,
        target=about.target,
        encoding=about.encoding,
        most_entries=limits.max_stored_glossary_entries,
    )
    body = GlossaryRequest.model_construct(
        name=about.name, source=about.source, target=about.target, entries=entries
    )
    return body, "" if kind in _EXTENSIONS else PurePath(name).stem


def _keep_languages(about: _About, before: Dictionary | None) -> None:
    if before:
        about.source, about.target = about.source or before.source, about.target or before.target
