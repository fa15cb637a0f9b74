"""The service's own errors, and the one place where errors become statuses."""

import math

from starlette.responses import JSONResponse

from dragoman.errors import DragomanError, ErrorCode

STATUSES = {
    ErrorCode.INVALID_JSON: 400,
    ErrorCode.INVALID_UNICODE: 400,
    ErrorCode.UNSUPPORTED_PAIR: 400,
    ErrorCode.UNAUTHORIZED: 401,
    ErrorCode.NOT_FOUND: 404,
    ErrorCode.METHOD_NOT_ALLOWED: 405,
    ErrorCode.TOO_LARGE: 413,
    ErrorCode.INVALID_FIELD: 422,
    ErrorCode.OVERLOADED: 429,
    ErrorCode.RATE_LIMITED: 429,
    ErrorCode.INTERNAL_ERROR: 500,
    ErrorCode.LOAD_FAILED: 500,
    ErrorCode.MODEL_UNAVAILABLE: 503,
    ErrorCode.DEADLINE_EXCEEDED: 504,
}


class ServiceError(DragomanError):
    def __init__(
        self,
        message: str,
        code: ErrorCode = ErrorCode.INTERNAL_ERROR,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.retry_after = retry_after


def error_body(error: DragomanError) -> dict[str, object]:
    def printable(text: str) -> str:  # a field's name is the caller's, and may hold a surrogate
        return text.encode(errors="backslashreplace").decode()

    field = error.field and printable(error.field)
    return {"error": {"code": error.code, "message": printable(error.message), "field": field}}


def error_response(error: DragomanError) -> JSONResponse:
    headers = {}
    if isinstance(error, ServiceError) and error.retry_after is not None:
        headers["Retry-After"] = str(max(1, math.ceil(error.retry_after)))
    if error.code is ErrorCode.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    return JSONResponse(error_body(error), STATUSES[error.code], headers)
