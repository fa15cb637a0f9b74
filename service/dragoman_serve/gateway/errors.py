"""The errors that only the service raises."""

from dragoman.errors import DragomanError, ErrorCode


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


class KillsReplicas(ServiceError):
    """Every replica that was sent the request was lost."""


def unavailable(problem: str) -> ServiceError:
    return ServiceError(f"{problem}; try again shortly", ErrorCode.MODEL_UNAVAILABLE, retry_after=2)
