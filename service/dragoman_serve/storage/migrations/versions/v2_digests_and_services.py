"""What made each glossary and document, and which service accepted each document."""

import hashlib
import json
import time

from alembic import op
from sqlalchemy import Column, Double, Text, text

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("dragoman_glossaries", Column("request_digest", Text))
    for column in (
        Column("request_digest", Text),
        Column("service", Text),
        Column("claimed_until", Double, nullable=False, server_default="0"),
    ):
        op.add_column("dragoman_documents", column)
    _take_glossaries_as_they_were_sent()
    _keep_unfinished_documents_exact()


def _take_glossaries_as_they_were_sent() -> None:
    """So that a program which sends one again, with its Idempotency-Key, still gets it."""
    run = op.get_bind().execute
    own = text("SELECT source, target, digest FROM dragoman_dictionaries WHERE glossary_id = :id")
    for id, name in run(text("SELECT id, name FROM dragoman_glossaries")).all():
        request = json.dumps([name, sorted(map(list, run(own, {"id": id})))])
        run(
            text("UPDATE dragoman_glossaries SET request_digest = :digest WHERE id = :id"),
            {"id": id, "digest": hashlib.sha256(request.encode()).hexdigest()},
        )


def _keep_unfinished_documents_exact() -> None:
    """That was the default glossary_mode, and a document must not change it halfway."""
    run = op.get_bind().execute
    unfinished = "SELECT id, fields FROM dragoman_documents WHERE status IN ('queued', 'running')"
    change = (
        "UPDATE dragoman_documents SET fields = :fields, claimed_until = :lapsed WHERE id = :id"
    )
    lapsed = time.time() - 60  # so that any service which can serve it takes it at once
    for id, fields in run(text(unfinished)).all():
        stated = json.dumps({"glossary_mode": "exact"} | json.loads(fields))
        run(text(change), {"id": id, "fields": stated, "lapsed": lapsed})
