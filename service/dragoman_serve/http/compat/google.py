"""The format of Google Cloud Translation v2."""

from collections.abc import Awaitable, Callable
from typing import Any

import langcodes
from fastapi import APIRouter, Request, Response
from starlette.responses import JSONResponse

from dragoman.catalog.languages import standard_tag
from dragoman.catalog.listing import language_name
from dragoman.errors import InvalidField, brief
from dragoman.options import is_auto
from dragoman.options.checks import check_choice
from dragoman_serve.http.compat.adapter import Adapter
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
from dragoman_serve.http.compat.texts import guess_languages, translate_texts
from dragoman_serve.http.gateway_calls import reply_with_timing
from dragoman_serve.http.keys import key_in, key_text
from dragoman_serve.http.schemas import TranslateRequest, parse_body
from dragoman_serve.http.wire_formats import GOOGLE

_Route = Callable[[Request], Awaitable[Response]]

# Google's code for a language, where it is not our tag.
_OWN_CODES = {
    "zh-Hans": "zh-CN",
    "zh-Hant": "zh-TW",
    "sr-Cyrl": "sr",
    "sr-Latn": "sr",
    "nb": "no",
    "fil": "tl",
    "pt-BR": "pt",
}
# The codes that are listed beside it, since they are accepted too.
_MORE_CODES = {
    "zh-Hans": "zh",
    "sr-Latn": "sr-Latn",
    "fil": "fil",
    "pt-BR": "pt-BR",
    "he": "iw",
    "jv": "jw",
}
_FORMATS = ("html", "text")
_MODELS = ("nmt", "base")
_TRANSLATE_FIELDS = openapi_fields(
    ["q", "target"],
    {"q": ["Good morning."], "target": "de"},
    q=STRINGS,
    source=STRING,
    target=STRING,
    format={"enum": _FORMATS},
    model={"enum": _MODELS},
    key=STRING,
)
_DETECT_FIELDS = openapi_fields(["q"], {"q": ["Good morning."]}, q=STRINGS, key=STRING)
_LANGUAGES_FIELDS = openapi_fields([], {"target": "de"}, target=STRING, key=STRING)


def routes(adapter: Adapter) -> APIRouter:
    router = APIRouter(prefix=f"{GOOGLE}/language/translate/v2", tags=["Google"])
    gateway = adapter.gateway

    def route(path: str, fields: dict[str, Any]) -> Callable[[_Route], _Route]:
        """Plugins use either method, and some end the path with a slash."""

        def add(answer: _Route) -> _Route:
            router.post(path, openapi_extra=fields)(answer)
            router.get(path)(answer)
            router.api_route(f"{path}/", methods=["GET", "POST"], include_in_schema=False)(answer)
            return answer

        return add

    async def authorised_fields(request: Request) -> Fields:
        fields = await read_fields(request, gateway.limits, ("q",))
        key = (
            key_text(request.headers.get("x-goog-api-key", ""))
            or str(fields.get("key", ""))
            or key_in(request.headers, "Bearer")
        )
        adapter.authorise(request, key, "the parameter key, or 'X-Goog-Api-Key: KEY'")
        return fields

    @route("", _TRANSLATE_FIELDS)
    async def google_translate(request: Request) -> Response:
        """`format` is html unless it is given. In a query or a form, `q` may repeat."""
        fields = await authorised_fields(request)
        format, model = string(fields, "format", "html").lower(), string(fields, "model", "")
        check_choice("format", format, _FORMATS)
        check_choice("model", model or _MODELS[0], _MODELS)
        source = string(fields, "source", "auto")
        native = {
            "text": _texts(fields),
            "source": source,
            "target": string(fields, "target"),
            "format": format,
        }
        outcome, _ = await translate_texts(request, adapter, parse_body(native, TranslateRequest))
        translations = [
            {"translatedText": found.text}
            | ({"detectedSourceLanguage": _code(found.source)} if is_auto(source) else {})
            | ({"model": _MODELS[0]} if model else {})
            for found in outcome.translations
        ]
        return reply_with_timing(
            {"data": {"translations": translations}}, outcome, warning_headers(outcome.translations)
        )

    @route("/detect", _DETECT_FIELDS)
    async def google_detect(request: Request) -> Response:
        """The likeliest language of each `q`, leaning to those that are served."""
        texts = _texts(await authorised_fields(request))
        guesses = await guess_languages(request, gateway, texts)
        best = (ranked[0] if ranked else ("und", 0.0) for ranked in guesses)
        detections = [  # Google has given up isReliable, and always says false
            [{"language": _code(tag), "confidence": round(chance, 3), "isReliable": False}]
            for tag, chance in best
        ]
        return JSONResponse({"data": {"detections": detections}})

    @route("/languages", _LANGUAGES_FIELDS)
    async def google_languages(request: Request) -> Response:
        """With `target`, each language has its name in that language."""
        asked = string(await authorised_fields(request), "target", "")
        reader = asked and standard_tag(asked)
        if reader is None:
            raise InvalidField(f"target must be a language tag; got {brief(asked)}", "target")
        served = [each.code for each in await gateway.languages()]
        codes = {*map(_code, served), *(_MORE_CODES[tag] for tag in served if tag in _MORE_CODES)}
        languages = [
            {"language": code} | ({"name": _name(code, reader)} if reader else {})
            for code in sorted(codes)
        ]
        return JSONResponse({"data": {"languages": languages}})

    return router


def _texts(fields: Fields) -> list[str]:
    return [""] if fields.get("q") == "" else strings(fields, "q")


def _code(tag: str) -> str:
    return _OWN_CODES.get(tag, tag)


def _name(tag: str, reader: str) -> str:
    tag = {"zh-CN": "zh-Hans", "zh-TW": "zh-Hant"}.get(tag, tag)  # they name a script, not a land
    is_known = langcodes.tag_is_valid(tag)
    return langcodes.get(tag).display_name(reader) if is_known else language_name(tag)
