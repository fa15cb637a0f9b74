"""What the library raises. Each message gives the rule, the value received and the way out."""

from enum import StrEnum


class ErrorCode(StrEnum):
    INVALID_JSON = "invalid_json"
    INVALID_UNICODE = "invalid_unicode"
    UNSUPPORTED_PAIR = "unsupported_pair"
    UNAUTHORIZED = "unauthorized"
    FORBIDDEN = "forbidden"
    NOT_FOUND = "not_found"
    METHOD_NOT_ALLOWED = "method_not_allowed"
    REQUEST_TIMEOUT = "request_timeout"
    TOO_LARGE = "too_large"
    INVALID_FIELD = "invalid_field"
    INVALID_FILE = "invalid_file"
    OVERLOADED = "overloaded"
    RATE_LIMITED = "rate_limited"
    INTERNAL_ERROR = "internal_error"
    LOAD_FAILED = "load_failed"
    MODEL_UNAVAILABLE = "model_unavailable"
    DEADLINE_EXCEEDED = "deadline_exceeded"
    NOT_READY = "not_ready"
    PRECONDITION_FAILED = "precondition_failed"
    STORAGE_UNAVAILABLE = "storage_unavailable"


class DragomanError(Exception):
    """The base of all errors. `field` names the request field at fault, if one is."""

    code = ErrorCode.INTERNAL_ERROR

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.field = field


class LoadError(DragomanError):
    """A model cannot be found, read or run as asked."""

    code = ErrorCode.LOAD_FAILED


class ModelUnavailable(LoadError):
    """No model that serves the pair could be downloaded and loaded."""

    code = ErrorCode.MODEL_UNAVAILABLE


class StillLoading(DragomanError):
    """A request waited as long as it may for its model. The loading goes on."""

    code = ErrorCode.MODEL_UNAVAILABLE


class EngineStopped(DragomanError):
    """A model's engine has died or was closed, and its work is lost."""

    code = ErrorCode.MODEL_UNAVAILABLE


class InvalidField(DragomanError, ValueError):
    code = ErrorCode.INVALID_FIELD


class InvalidFile(DragomanError, ValueError):
    """A file is damaged, encrypted, or not in a format that can be translated."""

    code = ErrorCode.INVALID_FILE


class InvalidUnicode(DragomanError, ValueError):
    code = ErrorCode.INVALID_UNICODE


class UnsupportedPair(DragomanError, ValueError):
    code = ErrorCode.UNSUPPORTED_PAIR


class TooLarge(DragomanError, ValueError):
    code = ErrorCode.TOO_LARGE


def brief(value: object) -> str:
    """A received value as a message shows it: quoted, on one line, and short."""
    try:
        text = repr(value[:80] if isinstance(value, str) else value)
    except (ValueError, RecursionError):  # an enormous integer, or a list nested too deep
        return f"a huge {type(value).__name__}"
    return text if len(text) <= 60 else text[:57] + "..."
