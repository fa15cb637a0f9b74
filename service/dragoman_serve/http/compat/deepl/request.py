"""Reads a DeepL request: its key, and its options."""

from collections.abc import Collection, Mapping

from starlette.requests import Request

from dragoman.errors import InvalidField, brief
from dragoman_serve.http.compat.adapter import Adapter
from dragoman_serve.http.compat.fields import Fields, read_fields, strings
from dragoman_serve.http.keys import key_in

SWITCH = ("0", "1")
FORMALITIES = ("default", "prefer_more", "prefer_less")  # these only state a wish
_LISTS = ("text", "ignore_tags", "splitting_tags", "non_splitting_tags", "glossary_ids")
_WHERE = "'Authorization: DeepL-Auth-Key KEY'"


def authorise_by_header(request: Request, adapter: Adapter) -> bool:
    """Refuses a wrong key before the body is read. False if the body may yet bring one."""
    key = key_in(request.headers, "DeepL-Auth-Key")
    if is_decided := bool(key) or not adapter.keys.required:
        adapter.authorise(request, key, _WHERE)
    return is_decided


def authorise_by_field(request: Request, adapter: Adapter, fields: Fields) -> None:
    adapter.authorise(request, str(fields.get("auth_key", "")), _WHERE)


async def authorised_fields(request: Request, adapter: Adapter, limit: int = 0) -> Fields:
    """A `limit` above the usual one holds only if the key is known before the body is read."""
    is_known = authorise_by_header(request, adapter)
    fields = await read_fields(request, adapter.gateway.limits, _LISTS, limit if is_known else 0)
    if not is_known:
        authorise_by_field(request, adapter, fields)
    return fields


def choices(
    fields: Fields, read: Collection[str], allowed: Mapping[str, tuple[str, ...]]
) -> dict[str, str]:
    """The options among the fields that are not `read`. Any that is not `allowed` is refused."""
    chosen = {}
    for name, value in fields.items():
        if name in read or value in ("", []):
            continue
        if name not in allowed:
            raise InvalidField(f"{brief(name)} is not supported by this service; leave it out")
        text = str(value).lower() if isinstance(value, str | int) else brief(value)
        chosen[name] = {"true": "1", "false": "0"}.get(text, text)
        if chosen[name] not in allowed[name]:
            raise InvalidField(
                f"{name} {brief(value)} is not supported by this service;"
                f" leave it out, or send {' or '.join(allowed[name])}"
            )
    return chosen


def names_in(fields: Fields, name: str) -> list[str]:
    """A list, whose items may each hold several names with commas between them."""
    return ",".join(strings(fields, name) if fields.get(name) else ()).replace(",", " ").split()


def glossary_ids(fields: Fields) -> list[str]:
    """In the store's order, where the last has the last word. In DeepL's, the first has."""
    one, several = names_in(fields, "glossary_id"), names_in(fields, "glossary_ids")
    if one and several:
        raise InvalidField("glossary_id and glossary_ids cannot both be given; send one of them")
    return (one or several)[::-1]
