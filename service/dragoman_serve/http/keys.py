"""API keys."""

import hashlib
import hmac
import re
from collections.abc import Sequence

from dragoman.errors import ErrorCode
from dragoman_serve.errors import ServiceError

_OPEN_PATHS = re.compile(r"/(healthz|readyz|docs|openapi\.json|(docs-assets|static)/.*)?")


class Keys:
    """With no key, every route is open. The metrics key opens /metrics and nothing else."""

    def __init__(self, keys: Sequence[str], metrics_key: str | None = None) -> None:
        # Digests have one length, so comparing them shows nothing of a key's.
        self._digests = [hashlib.sha256(key.encode()).digest() for key in keys]
        self._for_metrics = [hashlib.sha256(metrics_key.encode()).digest()] if metrics_key else []

    def check(self, path: str, authorization: str) -> int | None:
        """The number of the key that was sent, or None if none is needed."""
        if not self._digests or _OPEN_PATHS.fullmatch(path):
            return None
        scheme, _, key = authorization.partition(" ")
        digest = hashlib.sha256(key.strip(" \t").encode("latin-1")).digest()
        known = self._digests + (self._for_metrics if path == "/metrics" else [])
        matches = [hmac.compare_digest(digest, each) for each in known]
        if scheme.lower() != "bearer" or not any(matches):
            problem = "a wrong one" if authorization else "none"
            raise ServiceError(
                f"this service needs an API key; got {problem}. Send 'Authorization: Bearer KEY'",
                ErrorCode.UNAUTHORIZED,
            )
        return matches.index(True)
