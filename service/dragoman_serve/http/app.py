"""The routes."""

import asyncio
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException

from dragoman.errors import ErrorCode, brief
from dragoman.results import as_reply
from dragoman_serve.errors import ServiceError, error_response
from dragoman_serve.gateway import Gateway
from dragoman_serve.http.body import read_json, while_connected
from dragoman_serve.http.envelope import Envelope
from dragoman_serve.schemas import (
    ErrorReply,
    ModelsReply,
    StatusReply,
    TranslateReply,
    TranslateRequest,
    parse_request,
)

_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorReply, "description": description}
    for status, description in {
        400: "The body is not JSON or not valid Unicode, or no model serves the pair",
        401: "The API key is missing or wrong",
        413: "Over a size limit",
        422: "A field breaks its rule",
        429: "The service is overloaded; see Retry-After",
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


def build_app(gateway: Gateway, api_keys: Sequence[str] = ()) -> FastAPI:
    app = FastAPIOffline(
        title="Dragoman",
        summary="Translations with scores.",
        version=version("dragoman"),
        redoc_url=None,  # ReDoc fetches its logo from another host
        static_url="/docs-assets",
        swagger_ui_parameters={"validatorUrl": None},
        exception_handlers={HTTPException: _no_such_route},
    )
    app.add_middleware(Envelope, metrics=gateway.metrics, api_keys=api_keys)

    @app.post(
        "/translate",
        response_model=TranslateReply,
        responses=_ERRORS,
        openapi_extra=_TRANSLATE_BODY,
    )
    async def translate(request: Request) -> Response:
        """Translates each text, and gives its scores."""
        body = await read_json(request, gateway.limits.max_body_bytes)
        plan = await gateway.plan(parse_request(body))
        request.state.strategy = type(plan.options.strategy).__name__.lower()
        if plan.items:
            request.state.pair = "-".join(plan.items[0].route[1:])
        outcome = await while_connected(request, gateway.translate(plan))
        timing = (
            f"queue;dur={outcome.queue_seconds * 1000:.1f},"
            f" inference;dur={outcome.inference_seconds * 1000:.1f}"
        )
        reply = as_reply(outcome.translations, plan.options.seed)
        return JSONResponse(reply, headers={"Server-Timing": timing})

    @app.get("/models", responses={401: _ERRORS[401]})
    async def models() -> ModelsReply:
        """The models, what really runs them, and the limits."""
        infos = [backend.info for backend in gateway.backends.values()]
        return ModelsReply(models=infos, limits=gateway.limits)

    @app.get("/healthz")
    async def healthz() -> StatusReply:
        """The gateway is alive."""
        return StatusReply(status="ok")

    @app.get("/readyz", responses={503: _ERRORS[503]})
    async def readyz() -> StatusReply:
        """Every model can translate now."""
        ready = await asyncio.gather(*(backend.ready() for backend in gateway.backends.values()))
        if waiting := [name for name, up in zip(gateway.backends, ready, strict=True) if not up]:
            raise ServiceError(
                f"still loading: {', '.join(waiting)}", ErrorCode.MODEL_UNAVAILABLE, retry_after=2
            )
        return StatusReply(status="ready")

    @app.get("/metrics", response_class=Response, responses={401: _ERRORS[401]})
    async def metrics() -> Response:
        """Prometheus text for the whole service."""
        return Response(gateway.metrics.render(), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return RedirectResponse("docs")

    return app


async def _no_such_route(request: Request, error: HTTPException) -> Response:
    code = ErrorCode.METHOD_NOT_ALLOWED if error.status_code == 405 else ErrorCode.NOT_FOUND
    message = f"there is no {request.method} {brief(request.scope['path'])}; /docs lists the routes"
    response = error_response(ServiceError(message, code))
    response.headers.update(error.headers or {})
    return response
