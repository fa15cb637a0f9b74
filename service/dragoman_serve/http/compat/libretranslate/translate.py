"""LibreTranslate's translation and detection of text."""

import asyncio
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response

from dragoman.errors import InvalidField, UnsupportedPair, brief
from dragoman.options import Beam, is_auto
from dragoman.options.checks import check_choice
from dragoman.results import Translation
from dragoman.text.language_detection import language_chances
from dragoman_serve.gateway.gateway import CheckedRequest, Gateway
from dragoman_serve.gateway.size_limits import check_size
from dragoman_serve.http.compat.adapter import Adapter
from dragoman_serve.http.compat.detection import guess_languages
from dragoman_serve.http.compat.fields import (
    STRING,
    STRINGS,
    Fields,
    openapi_fields,
    read_fields,
    string,
    strings,
    warning_headers,
)
from dragoman_serve.http.compat.libretranslate.request import authorise, pair_in
from dragoman_serve.http.gateway_calls import check_request, reply_with_timing
from dragoman_serve.http.schemas import TranslateRequest, parse_body

_GUESSES = 3  # at most, in a reply to /detect
_FORMATS = ("text", "html")
_TRANSLATE_FIELDS = openapi_fields(
    ["q", "source", "target"],
    {"q": "Good morning.", "source": "en", "target": "de"},
    q=STRINGS,
    source=STRING,
    target=STRING,
    format={"enum": _FORMATS},
    alternatives={"type": "integer"},
    api_key=STRING,
)
_DETECT_FIELDS = openapi_fields(["q"], {"q": "Good morning."}, q=STRINGS, api_key=STRING)


def add_routes(router: APIRouter, adapter: Adapter) -> None:
    gateway = adapter.gateway

    @router.post("/translate", openapi_extra=_TRANSLATE_FIELDS)
    async def libretranslate_translate(request: Request) -> Response:
        """Also takes multipart and the query. `q` may be a list only in JSON."""
        fields = await read_fields(request, gateway.limits.max_body_bytes, ())
        return await translate_fields(request, adapter, fields)

    @router.post("/detect", openapi_extra=_DETECT_FIELDS)
    async def libretranslate_detect(request: Request) -> list[dict[str, Any]]:
        """The likeliest languages of `q`. A short text leans to those that are served."""
        fields = await read_fields(request, gateway.limits.max_body_bytes, ())
        authorise(request, adapter, fields)
        texts = strings(fields, "q")
        check_size(gateway.limits, len(texts), sum(map(len, texts)))
        [ranked] = await guess_languages(request, gateway, [" ".join(texts)])
        likely = ranked[:1] + [each for each in ranked[1:_GUESSES] if each[1] >= 0.01]
        return [_guess(*each) for each in likely or [("en", 0.0)]]


async def translate_fields(request: Request, adapter: Adapter, fields: Fields) -> Response:
    authorise(request, adapter, fields)
    texts, format = strings(fields, "q"), string(fields, "format", "text")
    check_choice("format", format, _FORMATS)
    pair, wanted = pair_in(fields), _alternatives(fields.get("alternatives") or 0)
    n_best = min(1 + wanted * (format == "text"), adapter.gateway.limits.max_n_best)
    native = {
        "text": texts,
        **pair,
        "format": format,
        "n_best": n_best,
        "beam_size": max(Beam.size, n_best),
    }
    body = parse_body(native, TranslateRequest)
    checked = await _check_with_fallback(request, adapter.gateway, body)
    outcome = await adapter.translate(request, checked)
    found = outcome.translations
    columns: dict[str, list[Any]] = {"translatedText": [each.text for each in found]}
    if is_auto(body.source):
        columns["detectedLanguage"] = [
            _guess(item.route.source, item.confidence or 0) for item in checked.items
        ]
    if wanted:
        columns["alternatives"] = list(map(_other_texts, found))
    is_list = isinstance(fields["q"], list)
    reply = {name: column if is_list else column[0] for name, column in columns.items()}
    return reply_with_timing(reply, outcome, warning_headers(found))


async def _check_with_fallback(
    request: Request, gateway: Gateway, body: TranslateRequest
) -> CheckedRequest:
    """If one text of a list is in a language not served, all take the whole list's language."""
    try:
        return await check_request(request, gateway, body)
    except UnsupportedPair:
        if not is_auto(body.source) or len(body.texts) < 2:
            raise
        options = body.options(gateway.limits)
        ranked = await asyncio.to_thread(language_chances, "\n".join(body.texts), options)
        if not ranked:
            raise
    source, confidence = ranked[0]
    checked = await check_request(request, gateway, body.model_copy(update={"source": source}))
    return replace(checked, items=[item._replace(confidence=confidence) for item in checked.items])


def _guess(tag: str, chance: float) -> dict[str, Any]:
    return {"confidence": round(100.0 * chance, 1), "language": tag}


def _alternatives(value: Any) -> int:
    try:
        return max(0, int(value))
    except (TypeError, ValueError, OverflowError):
        raise InvalidField(f"alternatives must be a whole number; got {brief(value)}") from None


def _other_texts(translation: Translation) -> list[str]:
    texts = dict.fromkeys(each.text for each in translation.alternatives)
    return [text for text in texts if text not in ("", translation.text)]
