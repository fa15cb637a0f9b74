"""The routes."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from dragoman.errors import ErrorCode, brief
from dragoman.results import as_reply
from dragoman_serve.errors import ServiceError, error_response
from dragoman_serve.gateway import Gateway, Plan
from dragoman_serve.http.body import read_json, while_connected
from dragoman_serve.http.envelope import Envelope
from dragoman_serve.http.keys import Keys
from dragoman_serve.http.stream import EventStream
from dragoman_serve.schemas import (
    ErrorReply,
    ModelsReply,
    StatusReply,
    TranslateReply,
    TranslateRequest,
    parse_request,
)
from dragoman_serve.settings import Settings

_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorReply, "description": description}
    for status, description in {
        400: "The body is not JSON or not valid Unicode, or no model serves the pair",
        401: "The API key is missing or wrong",
        413: "Over a size limit",
        422: "A field breaks its rule",
        429: "The service is overloaded, or the key is over its rate; see Retry-After",
        503: "The model is loading or its replica was lost; see Retry-After",
        504: "The request passed the server's deadline",
    }.items()
}
_TRANSLATE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/json": {"schema": TranslateRequest.model_json_schema()}},
    }
}


def build_app(gateway: Gateway, settings: Settings) -> FastAPI:
    app = FastAPIOffline(
        title="Dragoman",
        summary="Translations with scores.",
        version=version("dragoman"),
        redoc_url=None,  # ReDoc fetches its logo from another host
        static_url="/docs-assets",
        swagger_ui_parameters={"validatorUrl": None},
        exception_handlers={HTTPException: _no_such_route},
        redirect_slashes=False,
    )

    async def plan_for(request: Request) -> Plan:
        body, state = await read_json(request, gateway.limits.max_body_bytes), request.state
        plan = await gateway.plan(parse_request(body), state.request_id, state.key)
        pairs = {"-".join(item.route[1:]) for item in plan.items}
        state.pair = "several" if len(pairs) > 1 else "".join(pairs)
        state.strategy = type(plan.options.strategy).__name__.lower()
        state.characters = sum(len(item.text) for item in plan.items)
        return plan

    @app.post(
        "/translate",
        response_model=TranslateReply,
        responses=_ERRORS,
        openapi_extra=_TRANSLATE_BODY,
    )
    async def translate(request: Request) -> Response:
        """Translates each text, and gives its scores."""
        plan = await plan_for(request)
        outcome = await while_connected(request, gateway.translate(plan))
        timing = (
            f"queue;dur={outcome.queue_seconds * 1000:.1f},"
            f" inference;dur={outcome.inference_seconds * 1000:.1f}"
        )
        reply = as_reply(outcome.translations, plan.options.seed)
        return JSONResponse(reply, headers={"Server-Timing": timing})

    @app.post(
        "/translate/stream",
        response_class=Response,
        responses={200: {"content": {EventStream.media_type: {}}}, **_ERRORS},
        openapi_extra=_TRANSLATE_BODY,
    )
    async def translate_stream(request: Request) -> Response:
        """Server-sent events: each `delta` adds `text` to the translation numbered `index`. The
        last event is `done`, with the reply of /translate, or `error`."""
        return EventStream(request, gateway, await plan_for(request))

    @app.get("/models", responses={status: _ERRORS[status] for status in (401, 503)})
    async def models() -> ModelsReply:
        """The models, what really runs them, and the limits."""
        return ModelsReply(models=await gateway.models(), limits=gateway.limits)

    @app.get("/healthz")
    async def healthz() -> StatusReply:
        """The gateway is alive."""
        return StatusReply(status="ok")

    @app.get("/readyz", responses={503: _ERRORS[503]})
    async def readyz() -> StatusReply:
        """Every model can translate now."""
        await gateway.check_ready()
        return StatusReply(status="ready")

    @app.get("/metrics", response_class=Response, responses={401: _ERRORS[401]})
    async def metrics() -> Response:
        """Prometheus text for the whole service."""
        return Response(gateway.metrics.render(), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return RedirectResponse("docs")

    keys = Keys(settings.api_keys, settings.metrics_key())
    app.add_middleware(
        Envelope, metrics=gateway.metrics, keys=keys, routes=set(app.openapi()["paths"])
    )
    if settings.cors_origins:  # outermost, so that a preflight needs no key and errors can be read
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "X-Request-ID"],
            expose_headers=["Retry-After", "Server-Timing", "X-Request-ID"],
        )
    return app


async def _no_such_route(request: Request, error: HTTPException) -> Response:
    code = ErrorCode.METHOD_NOT_ALLOWED if error.status_code == 405 else ErrorCode.NOT_FOUND
    message = f"there is no {request.method} {brief(request.scope['path'])}; /docs lists the routes"
    response = error_response(ServiceError(message, code))
    response.headers.update(error.headers or {})
    return response
