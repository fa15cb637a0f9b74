"""What happens around every request: its id, its key, its errors and its metrics."""

import hashlib
import hmac
import logging
import re
import time
import uuid
from collections.abc import Sequence

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dragoman.errors import DragomanError, ErrorCode
from dragoman_serve.errors import ServiceError, error_response
from dragoman_serve.metrics import Metrics

logger = logging.getLogger("dragoman.gateway")

_OPEN_PATHS = re.compile(r"/(healthz|readyz|docs|openapi\.json|docs-assets/.*)?")
_SAFE_ID = re.compile(r"[!-~]([ -~]{0,198}[!-~])?")
_CLIENT_CLOSED = 499  # counted, never sent


class Envelope:
    def __init__(self, app: ASGIApp, *, metrics: Metrics, api_keys: Sequence[str]) -> None:
        self._app = app
        self._metrics = metrics
        # Digests have one length, so comparing them shows nothing of a key's.
        self._digests = [hashlib.sha256(key.encode()).digest() for key in api_keys]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), _CLIENT_CLOSED
        headers = Headers(scope=scope)
        request_id = headers.get("x-request-id", "")
        if not _SAFE_ID.fullmatch(request_id):
            request_id = uuid.uuid4().hex
        state = scope.setdefault("state", {})

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id.encode())]
            await send(message)

        try:
            if self._digests and not _OPEN_PATHS.fullmatch(scope["path"]):
                self._check_key(headers.get("authorization", ""))
            await self._app(scope, receive, send_with_id)
        except ClientDisconnect:
            pass
        except Exception as error:
            if not isinstance(error, DragomanError):
                logger.exception("request %s failed", request_id)
                error = ServiceError(f"the service failed; its log has request {request_id}")
            if status == _CLIENT_CLOSED:
                await error_response(error)(scope, receive, send_with_id)
        finally:
            route = getattr(scope.get("route"), "path", "other")
            labels = (route, state.get("strategy", ""), state.get("pair", ""), status)
            self._metrics.requests.labels(*labels).inc()
            self._metrics.request_seconds.labels(route).observe(time.perf_counter() - started)

    def _check_key(self, authorization: str) -> None:
        scheme, _, key = authorization.partition(" ")
        digest = hashlib.sha256(key.strip().encode("latin-1")).digest()
        matches = [hmac.compare_digest(digest, known) for known in self._digests]
        if scheme.lower() != "bearer" or not any(matches):
            problem = "a wrong one" if authorization else "none"
            raise ServiceError(
                f"this service needs an API key; got {problem}. Send 'Authorization: Bearer KEY'",
                ErrorCode.UNAUTHORIZED,
            )
