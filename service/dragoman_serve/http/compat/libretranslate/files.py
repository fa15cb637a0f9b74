"""LibreTranslate's files: one request waits for the translation, and a link gives it."""

import asyncio
import contextlib
import re
from pathlib import PurePosixPath

from fastapi import APIRouter, Request, Response

from dragoman.errors import DragomanError, ErrorCode
from dragoman_serve.gateway.errors import ServiceError
from dragoman_serve.http.compat.adapter import Adapter
from dragoman_serve.http.compat.fields import STRING, fields_in, openapi_upload
from dragoman_serve.http.compat.libretranslate.request import authorise, pair_in
from dragoman_serve.http.uploads import Upload, read_upload, result_response
from dragoman_serve.storage.ids import new_ticket

_FIELDS = openapi_upload(["source", "target"], source=STRING, target=STRING, api_key=STRING)
_PLAIN_EXTENSION = re.compile(r"\.[A-Za-z0-9]{1,16}")


def add_routes(router: APIRouter, adapter: Adapter) -> None:
    store = adapter.gateway.store

    async def translate(team: str, upload: Upload, pair: dict[str, str]) -> str:
        """Returns the link's last part. Some clients name their copy by its extension."""
        ticket = new_ticket()
        stored = await adapter.jobs.submit(team, upload.name, upload.content, pair, ticket=ticket)
        try:
            ended = await adapter.jobs.wait(team, stored.id)
        except asyncio.CancelledError:  # nobody has come back for it
            with contextlib.suppress(DragomanError):
                await store.documents.delete(team, stored.id)
            raise
        if ended.error:
            raise ServiceError(ended.error.message, ErrorCode(ended.error.code))
        extension = PurePosixPath(ended.name).suffix
        return ticket + extension if _PLAIN_EXTENSION.fullmatch(extension) else ticket

    @router.post("/translate_file", openapi_extra=_FIELDS)
    async def libretranslate_translate_file(request: Request) -> dict[str, str]:
        """Answers once the file has been translated."""
        upload = await read_upload(request, adapter.gateway.limits.max_document_bytes)
        fields = await fields_in(request, b"", (), upload.fields)
        authorise(request, adapter, fields)
        team, pair = request.state.team, pair_in(fields)
        name = await adapter.once_for_content(
            request, upload.content, (upload.name, pair), lambda: translate(team, upload, pair)
        )
        return {"translatedFileUrl": f"{_folder_as_seen(request)}/download_file/{name}"}

    @router.get("/download_file/{name}", response_class=Response)
    async def libretranslate_download_file(name: str) -> Response:
        """Needs no key, since its name cannot be guessed."""
        team, id = await store.documents.opened_by(name.partition(".")[0])
        return await result_response(store, team, id)


def _folder_as_seen(request: Request) -> str:
    """The URL that the caller used, less its last part. It goes only to that caller."""

    def forwarded(name: str, default: str) -> str:
        return request.headers.get(f"x-forwarded-{name}", "").partition(",")[0].strip() or default

    scheme, host = forwarded("proto", request.url.scheme), forwarded("host", request.url.netloc)
    folder = request.scope["path"].rpartition("/")[0]
    return f"{scheme}://{host}{forwarded('prefix', '').rstrip('/')}{folder}"
