"""The clients' methods for stored glossaries."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dragoman_serve.client.connection import AnyClient, Steps, on_disk
from dragoman_serve.client.wire import (
    Payload,
    file_payload,
    json_payload,
    only_once,
    stored_route,
    typed,
    without_none,
)
from dragoman_serve.wire_types import Glossary, GlossaryWithEntries

Entries = Mapping[str, str] | str | os.PathLike[str]


def create_glossary(
    self: AnyClient,
    name: str,
    entries: Entries,
    *,
    source: str,
    target: str,
    encoding: str | None = None,
    idempotency_key: str | None = None,
) -> Steps[Glossary]:
    """`entries` is a mapping of terms, or the path of a CSV, TSV or JSON file."""
    payload = yield from _payload(entries, encoding, name=name, source=source, target=target)
    reply = yield from self.connection.send(
        "POST", "/glossaries", only_once(payload, idempotency_key)
    )
    return typed(reply, Glossary)


def list_glossaries(self: AnyClient) -> Steps[list[Glossary]]:
    """The team's glossaries, without their entries."""
    reply = yield from self.connection.send("GET", "/glossaries")
    return typed(reply, list[Glossary], "glossaries")


def get_glossary(
    self: AnyClient, id: str, *, source: str | None = None, target: str | None = None
) -> Steps[GlossaryWithEntries]:
    """`source` and `target` choose whose entries, where it has several dictionaries."""
    query = without_none(source=source, target=target)
    reply = yield from self.connection.send(
        "GET", stored_route("glossaries", id), {"params": query}
    )
    return typed(reply, GlossaryWithEntries)


def replace_glossary(
    self: AnyClient,
    id: str,
    entries: Entries,
    *,
    name: str | None = None,
    source: str | None = None,
    target: str | None = None,
    encoding: str | None = None,
) -> Steps[Glossary]:
    """It keeps its id, and its name and languages unless others are given."""
    route = stored_route("glossaries", id)
    payload = yield from _payload(entries, encoding, name=name, source=source, target=target)
    return typed((yield from self.connection.send("PUT", route, payload)), Glossary)


def delete_glossary(self: AnyClient, id: str) -> Steps[None]:
    yield from self.connection.send("DELETE", stored_route("glossaries", id))


def _payload(entries: Entries, encoding: str | None, **fields: Any) -> Steps[Payload]:
    if not isinstance(entries, str | os.PathLike):
        return json_payload(without_none(**fields, entries=entries))
    path = Path(entries)
    return (yield from on_disk(lambda: file_payload(path, fields | {"encoding": encoding})))
