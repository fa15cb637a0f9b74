"""What happens around every request: its id, its key, its errors, its metrics and its log line."""

import logging
import random
import re
import time
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import compile_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dragoman.errors import DragomanError
from dragoman_serve.gateway.errors import ServiceError
from dragoman_serve.http.body import Bodies, Body
from dragoman_serve.http.errors import STATUSES, error_response
from dragoman_serve.http.keys import ApiKeys
from dragoman_serve.http.origins import KnownOrigins
from dragoman_serve.http.wire_formats import format_at
from dragoman_serve.metrics.gateway import GatewayMetrics
from dragoman_serve.settings import Settings

logger = logging.getLogger("dragoman.gateway")

_SAFE_ID = re.compile(r"[!-~]([ -~]{0,198}[!-~])?")
_IDS = random.Random()  # they are no secret, and a UUID costs a system call
CLIENT_CLOSED = 499  # counted, never sent
_ROUTINE = ("/healthz", "/readyz", "/metrics")


def error_for_caller(error: Exception, state: dict[str, Any]) -> DragomanError:
    """The error as the caller should see it. It is noted for the request's log line."""
    if not isinstance(error, DragomanError):
        logger.error("a request failed", exc_info=error, extra={"request_id": state["request_id"]})
        error = ServiceError(f"the service failed; its log has request {state['request_id']}")
    state["status"], state["code"] = STATUSES[error.code], error.code
    return error


class RequestMiddleware:
    """Routes may add `strategy`, `pair` and `characters` to the state, and override `status` and
    the `format` of errors."""

    def __init__(
        self,
        app: ASGIApp,
        *,
        settings: Settings,
        metrics: GatewayMetrics,
        keys: ApiKeys,
        routes: set[str],
        translate: Callable[[Request], Awaitable[Response]],
    ) -> None:
        """`translate` is called directly: FastAPI's way to it would be a fifth of its cost."""
        self._origins, self._bodies = KnownOrigins(settings), Bodies(settings.limits, keys)
        self._translate = translate
        self._app, self._metrics, self._keys, self._routes = app, metrics, keys, routes
        self._templates = {each: compile_path(each)[0] for each in sorted(routes) if "{" in each}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, sent = time.perf_counter(), None
        headers = Headers(scope=scope)
        request_id = headers.get("x-request-id", "")
        if not _SAFE_ID.fullmatch(request_id):
            request_id = _IDS.randbytes(16).hex()
        method, path, body = scope["method"], scope["path"], Body(self._bodies)
        state = scope["state"] = {**scope.get("state", {}), "request_id": request_id, "body": body}

        async def send_with_id(message: Message) -> None:
            nonlocal sent
            if message["type"] == "http.response.start":
                sent = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id.encode())]
            await send(message)

        try:
            state["format"] = format_at(method, path)
            self._origins.check(method, path, headers)
            state["team"] = self._keys.check(method, path, headers)
            is_translation = (method, path) == ("POST", "/translate")
            app = await self._translate(Request(scope, receive)) if is_translation else self._app
            await app(scope, receive, send_with_id)
        except ClientDisconnect:
            pass
        except Exception as error:
            response = error_response(error_for_caller(error, state), state["format"])
            if sent is None:
                state["status"] = response.status_code
                await response(scope, receive, send_with_id)
        finally:
            body.release()
            state.setdefault("status", sent or CLIENT_CLOSED)
            self._record(path, state, time.perf_counter() - started)

    def _route_of(self, path: str) -> str:
        """Without its ids, which must stay out of labels and logs."""
        if path in self._routes:
            return path
        return next((name for name, form in self._templates.items() if form.match(path)), "other")

    def _record(self, path: str, state: dict[str, Any], seconds: float) -> None:
        route, status = self._route_of(path), state["status"]
        strategy, pair = state.get("strategy", ""), state.get("pair", "")
        self._metrics.count_request(route, strategy, pair, status, seconds)
        level = logging.DEBUG if route in _ROUTINE and status < 400 else logging.INFO
        if not logger.isEnabledFor(level):
            return
        logged = ("request_id", "status", "code", "team", "strategy", "pair", "characters")
        fields = {name: state[name] for name in logged if state.get(name) is not None}
        logger.log(level, "request", extra={"route": route, "seconds": round(seconds, 4), **fields})
