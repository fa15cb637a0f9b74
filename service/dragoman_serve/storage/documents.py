"""Stored documents, as their teams see them. `leases` has the side of those who translate them."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, delete, func, insert, select
from sqlalchemy.ext.asyncio import AsyncConnection

from dragoman.catalog.languages import tag_of
from dragoman.options import is_auto
from dragoman.results import FileWarning
from dragoman_serve.settings import Limits
from dragoman_serve.storage.database import Database
from dragoman_serve.storage.errors import NotReady, NotStored, TooManyDocuments
from dragoman_serve.storage.ids import as_time, check_id, id_for_ticket, new_id
from dragoman_serve.storage.parts import PART_BYTES, read_part, read_parts, write_parts
from dragoman_serve.storage.tables import Now, documents
from dragoman_serve.storage.teams import check_room, lock_team
from dragoman_serve.wire_types import Document

LISTED_WARNINGS = 10
ROW_BYTES = 4096  # what a document counts as besides its parts, so that empty ones have a limit too
IS_UNFINISHED = documents.c.status.in_(("queued", "running"))
_MOST_LISTED = 1000
_SHOWN = [column for column in documents.c if column.name != "fields"]


@dataclass(frozen=True, kw_only=True)
class StoredDocument(Document):
    result_bytes: int


_DOCUMENT, _WARNINGS = TypeAdapter(StoredDocument), TypeAdapter(list[FileWarning])
_NO_OUTCOME: dict[str, Any] = {"units": 0, "kept": 0, "warnings": [], "error": None}


class Documents:
    def __init__(self, database: Database, limits: Limits) -> None:
        self._database, self._limits = database, limits

    async def add(
        self,
        team: str,
        name: str,
        content: bytes,
        fields: Mapping[str, Any],
        glossary: bytes = b"",
        idempotency_key: str | None = None,
        ticket: str | None = None,
    ) -> StoredDocument:
        """Once this returns, it is on disk. It keeps a copy of its glossary, which may change."""
        id = id_for_ticket(ticket) if ticket else new_id(team, idempotency_key)
        encoded = json.dumps(fields)
        size = len(content) + len(glossary) + len(encoded) + ROW_BYTES
        async with self._database.writing() as connection:
            await lock_team(connection, team)
            if not await _find(connection, team, documents.c.id == id):
                await self._check_limits(connection, team, size)
                row = insert(documents).values(
                    id=id,
                    team=team,
                    name=name,
                    status="queued",
                    source=_tag(fields.get("source")),
                    target=_tag(fields.get("target")),
                    **dict.fromkeys(("done", "total", "result_bytes", "lease_until"), 0),
                    stored_bytes=size,
                    created_at=Now(),
                    fields=encoded,
                    outcome="{}",
                )
                await connection.execute(row)
                await write_parts(connection, id, "upload", content)
                await write_parts(connection, id, "glossary", glossary)
            return await _get(connection, team, id)

    async def _check_limits(self, connection: AsyncConnection, team: str, size: int) -> None:
        await connection.execute(delete(documents).where(documents.c.team == team, _is_expired()))
        waiting = select(func.count()).where(documents.c.team == team, IS_UNFINISHED)
        if (await connection.scalar(waiting) or 0) >= (limit := self._limits.max_team_documents):
            raise TooManyDocuments(
                f"a team may have {limit} documents that are queued or running; try again when"
                " one has ended"
            )
        await check_room(connection, team, size, self._limits.max_team_bytes)

    async def list_all(self, team: str) -> list[StoredDocument]:
        """The newest, each with only its first warnings."""
        async with self._database.reading() as connection:
            return await _find(connection, team)

    async def get(self, team: str, id: str, *, all_warnings: bool = True) -> StoredDocument:
        async with self._database.reading() as connection:
            found = await _get(connection, team, id)
            if not all_warnings or len(found.warnings) < LISTED_WARNINGS:
                return found
            if not (warnings := await read_parts(connection, id, "warnings")):
                raise NotStored("document", id)
        return replace(found, warnings=await asyncio.to_thread(_WARNINGS.validate_json, warnings))

    async def opened_by(self, ticket: str) -> tuple[str, str]:
        """The team and the id of the document that was added with this ticket."""
        id = id_for_ticket(ticket)
        async with self._database.reading() as connection:
            team = await connection.scalar(select(documents.c.team).where(documents.c.id == id))
        if team is None:
            raise NotStored("document", ticket)
        return team, id

    async def result(self, team: str, id: str) -> tuple[StoredDocument, AsyncIterator[bytes]]:
        found = await self.get(team, id, all_warnings=False)
        if found.error:
            raise NotReady(f"the document has no result, since it failed: {found.error.message}")
        if found.status != "done":
            raise NotReady(f"the document is {found.status}; ask again when its status is 'done'")

        async def content() -> AsyncIterator[bytes]:
            for start in range(0, found.result_bytes, PART_BYTES):
                async with self._database.reading() as connection:  # not held for a slow reader
                    part = await read_part(connection, id, "result", start // PART_BYTES)
                if not part:
                    raise NotStored("document", id)
                yield part

        return found, content()

    async def delete(self, team: str, id: str) -> None:
        """Whoever is translating it finds out when it next renews its lease."""
        async with self._database.writing() as connection:
            await _get(connection, team, id)
            await connection.execute(delete(documents).where(documents.c.id == id))

    async def delete_expired(self) -> None:
        async with self._database.reading() as connection:
            expired = list(await connection.scalars(select(documents.c.id).where(_is_expired())))
        for id in expired:
            async with self._database.writing() as connection:
                await connection.execute(delete(documents).where(documents.c.id == id))

    async def count_unfinished(self) -> dict[str, int]:
        """Of all teams, by status."""
        query = select(documents.c.status, func.count()).where(IS_UNFINISHED).group_by("status")
        async with self._database.reading() as connection:
            counts = dict((await connection.execute(query)).all())
        return {"queued": 0, "running": 0} | counts


def _tag(language: str | None) -> str | None:
    """A name is matched loosely, so as it was sent it may hold what a database refuses."""
    return None if not language or is_auto(language) else tag_of(language)


def _is_expired() -> ColumnElement[bool]:
    return documents.c.expires_at <= Now()


async def _get(connection: AsyncConnection, team: str, id: str) -> StoredDocument:
    check_id("document", id)
    for found in await _find(connection, team, documents.c.id == id):
        return found
    raise NotStored("document", id)


async def _find(
    connection: AsyncConnection, team: str, *conditions: ColumnElement[bool]
) -> list[StoredDocument]:
    is_kept = documents.c.expires_at.is_(None) | ~_is_expired()
    query = select(*_SHOWN).where(documents.c.team == team, is_kept, *conditions)
    rows = await connection.execute(
        query.order_by(documents.c.created_at.desc()).limit(_MOST_LISTED)
    )
    return [
        _DOCUMENT.validate_python(
            row._asdict()
            | {"created_at": as_time(row.created_at)}
            | {"expires_at": row.expires_at and as_time(row.expires_at)}
            | _NO_OUTCOME
            | json.loads(row.outcome)
        )
        for row in rows
    ]
