"""The routes for stored glossaries."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, TypeAdapter

from dragoman.errors import InvalidField
from dragoman_serve.gateway.gateway import Gateway
from dragoman_serve.http.glossary_body import GlossaryFile, GlossaryRequest, read_glossary_body
from dragoman_serve.http.openapi import errors, stored_arguments
from dragoman_serve.storage.dictionaries import Dictionary, NewDictionary, language, serving
from dragoman_serve.storage.errors import NotStored
from dragoman_serve.storage.glossaries import StoredGlossary
from dragoman_serve.wire_types import Glossary, GlossaryPair, GlossaryWithEntries


class GlossariesReply(BaseModel):
    glossaries: list[Glossary]


def routes(gateway: Gateway) -> APIRouter:
    router = APIRouter(prefix="/glossaries", tags=["Glossaries"])
    glossaries, limits = gateway.store.glossaries, gateway.limits
    takes_entries = stored_arguments(json=GlossaryRequest, form=GlossaryFile)

    @router.post("", status_code=201, **takes_entries)
    async def create_glossary(request: Request, response: Response) -> Glossary:
        """Stores entries from JSON, or from a CSV or TSV file."""
        body, file_name = await read_glossary_body(request, limits)
        new, key = _dictionary(body), request.headers.get("idempotency-key")
        name = body.name if body.name is not None else file_name or f"{new.source}-{new.target}"
        stored = await glossaries.create(request.state.team, name, [new], key)
        response.headers["Location"] = f"/glossaries/{stored.id}"
        return _shown(stored)

    @router.get("", responses=errors(401, 503))
    async def list_glossaries(request: Request) -> GlossariesReply:
        """The team's, oldest first."""
        found = await glossaries.list_all(request.state.team)
        return GlossariesReply(glossaries=list(map(_shown, found)))

    @router.get("/{id}", response_model=GlossaryWithEntries, responses=errors(401, 404, 503))
    async def get_glossary(
        request: Request, id: str, source: str | None = None, target: str | None = None
    ) -> Response:
        """With its entries. If it has several pairs, `source` and `target` pick one."""
        stored, entries = await glossaries.get(request.state.team, id), b"{}"
        if not stored.dictionaries and (source or target):
            raise NotStored("dictionary", f"{source or ''}:{target or ''}")
        shown = _shown(stored)
        if stored.dictionaries:
            packed = await glossaries.packed(request.state.team, id, source, target)
            shown, entries = _shown(stored, packed), packed.entries
        # The entries are JSON already, and may be megabytes of it.
        content = b'%s,"entries":%s}' % (TypeAdapter(Glossary).dump_json(shown)[:-1], entries)
        return Response(content, media_type="application/json")

    @router.put("/{id}", **takes_entries)
    async def replace_glossary(request: Request, id: str) -> Glossary:
        """Replaces its entries. A name or a language that is left out stays as it is."""
        before = await glossaries.get(request.state.team, id)
        only = before.dictionaries[0] if len(before.dictionaries) == 1 else None
        body, _ = await read_glossary_body(request, limits, only)
        new, remove = _dictionary(body), []
        if only and (only.source, only.target) != (new.source, new.target):
            remove = [(only.source, only.target)]
        stored = await glossaries.change(
            request.state.team, id, name=body.name, put=[new], remove=remove
        )
        return _shown(stored, *serving(stored.dictionaries, new.source, new.target)[:1])

    @router.delete("/{id}", status_code=204, responses=errors(401, 404, 503))
    async def delete_glossary(request: Request, id: str) -> None:
        """Documents that were accepted with it keep their copy."""
        await glossaries.delete(request.state.team, id)

    return router


def _dictionary(body: GlossaryRequest) -> NewDictionary:
    if body.source is None or body.target is None:
        missing = "source" if body.source is None else "target"
        raise InvalidField(f"{missing} must be given, as a language such as 'de'", missing)
    return NewDictionary(
        language("source", body.source), language("target", body.target), body.entries
    )


def _shown(stored: StoredGlossary, chosen: Dictionary | None = None) -> Glossary:
    chosen = chosen or next(iter(stored.dictionaries), None)
    return Glossary(
        id=stored.id,
        name=stored.name,
        source=chosen.source if chosen else None,
        target=chosen.target if chosen else None,
        entry_count=chosen.entry_count if chosen else 0,
        created_at=stored.created_at,
        updated_at=stored.updated_at,
        dictionaries=[
            GlossaryPair(source=each.source, target=each.target, entry_count=each.entry_count)
            for each in stored.dictionaries
        ],
    )
