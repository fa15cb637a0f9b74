"""Files in requests and in replies. A file's name is only ever text."""

import asyncio
import contextlib
import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

import python_multipart
from python_multipart.exceptions import FormParserError
from starlette.requests import Request
from starlette.responses import StreamingResponse

from dragoman.errors import DragomanError, InvalidField, InvalidUnicode, TooLarge, brief
from dragoman_serve.http.body import Body, BodyTooLarge
from dragoman_serve.storage.store import Store

_FIELD_BYTES = 1 << 20  # room for the fields beside the file
_MOST_PARTS = 64


@dataclass
class Upload:
    name: str
    content: bytes
    fields: dict[str, str]  # those that are not empty
    lists: dict[str, list[str]] = field(default_factory=dict)  # the fields that may repeat
    _release: Callable[[], None] = lambda: None

    def discard(self) -> None:
        """Makes room for other uploads, if the request goes on long after its file is stored."""
        self.content = b""
        self._release()


async def read_upload(request: Request, limit: int, lists: Collection[str] = ()) -> Upload:
    """A multipart form with one file, in the field `file`.

    It is parsed as it arrives, so the file is in memory only once.
    """
    kind, body = request.headers.get("content-type", ""), request.state.body
    if not kind.lower().startswith("multipart/form-data"):
        raise InvalidField(
            "the body must be a multipart form with a file, as from curl -F file=@report.docx;"
            f" got {brief(kind)}",
            "file",
        )
    upload = Upload("", b"", {}, _release=body.release)
    try:
        files = await _read_parts(request, body, limit, upload, lists)
    except BodyTooLarge:
        raise _file_too_large(limit) from None
    except DragomanError:
        raise
    except (FormParserError, ValueError) as error:
        raise InvalidField(f"the multipart body cannot be read: {error}") from None
    if [each.field_name for each in files] != [b"file"]:
        raise InvalidField(
            f"the form must have one file, with its name, in the field 'file'; got {len(files)}"
            " in all",
            "file",
        )
    if files[0].size > limit:
        raise _file_too_large(limit)
    upload.name = (files[0].file_name or b"").decode(errors="replace")
    upload.content = files[0].file_object.getvalue()
    return upload


def _file_too_large(limit: int) -> TooLarge:
    return TooLarge(f"the file may have {limit} bytes, and it has more. Split it", "file")


async def _read_parts(
    request: Request, body: Body, limit: int, upload: Upload, lists: Collection[str]
) -> list[Any]:
    """Gives the upload its fields, and returns the files."""
    fields: list[Any] = []
    files: list[Any] = []

    def add(parts: list[Any], part: object) -> None:
        parts.append(part)
        if len(parts) > _MOST_PARTS:
            raise TooLarge(f"the form may have {_MOST_PARTS} fields, and it has more")

    kind, taken = f"multipart/form-data{request.headers['content-type'][19:]}", 0
    parser = python_multipart.create_form_parser(
        {"Content-Type": kind.encode("latin-1")},
        lambda field: add(fields, field),
        lambda file: add(files, file),
        {"MAX_MEMORY_FILE_SIZE": math.inf},  # so that nothing is written to disk
    )
    try:
        async with contextlib.aclosing(body.chunks(request, limit + _FIELD_BYTES)) as chunks:
            async for chunk in chunks:
                await asyncio.to_thread(parser.write, chunk)
                for part in fields[taken:]:
                    await body.note_field(request, *_add_field(upload, part, lists))
                taken = len(fields)
        parser.finalize()
    finally:
        parser.parser = None  # its callbacks form a cycle, which would keep the file in memory
    return files


def _add_field(upload: Upload, part: Any, lists: Collection[str]) -> tuple[str, str]:
    if len(part.value or b"") > _FIELD_BYTES:
        raise TooLarge(f"a field may have {_FIELD_BYTES} bytes; got {len(part.value)}")
    try:
        name, value = (part.field_name or b"").decode(), (part.value or b"").decode()
    except UnicodeDecodeError:
        raise InvalidUnicode("a form's fields must be UTF-8; encode them so") from None
    if value and name in lists:
        upload.lists.setdefault(name, []).append(value)
    elif value and upload.fields.setdefault(name, value) != value:
        raise InvalidField(f"{brief(name)} must be sent once", name[:80])
    return name, value


async def result_response(store: Store, team: str, id: str) -> StreamingResponse:
    """A browser saves it and never shows it, since it may be a page with scripts."""
    document, content = await store.documents.result(team, id)
    in_ascii = re.sub(r"[^\w .()+-]", "_", document.name, flags=re.ASCII)
    names = f"filename=\"{in_ascii}\"; filename*=UTF-8''{quote(document.name, safe='')}"
    headers = {
        "Content-Disposition": f"attachment; {names}",
        "Content-Length": str(document.result_bytes),
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }
    return StreamingResponse(content, headers=headers, media_type="application/octet-stream")
