"""Two people edit one glossary, each with a client."""

import pytest

from dragoman_serve.client import AsyncClient, RequestFailed
from support.gateway import Shouter, client_of, in_a_loop


@in_a_loop
async def test_no_edit_is_lost():
    client = AsyncClient("http://127.0.0.1", transport=client_of(Shouter())._transport)
    read = await client.create_glossary("Shop", {"a": "1", "b": "2"}, source="en", target="de")
    edited = await client.edit_glossary(read.id, set={"c": "3"}, remove=["a"], if_match=read.etag)
    for stale in (
        client.replace_glossary(read.id, {"d": "4"}, if_match=read.etag),
        client.edit_glossary(read.id, remove=["b"], if_match=read.etag),
        client.delete_glossary(read.id, if_match=read.etag),
    ):
        with pytest.raises(RequestFailed) as refusal:
            await stale
        assert (refusal.value.status, refusal.value.code) == (412, "precondition_failed")
    now = await client.get_glossary(read.id)
    assert (now.entries, now.etag) == ({"b": "2", "c": "3"}, edited.etag)
