"""API keys."""

import hashlib
import hmac
import re
from collections.abc import Mapping

from starlette.datastructures import Headers
from starlette.requests import Request

from dragoman_serve.http.errors import Unauthorized
from dragoman_serve.http.wire_formats import DEEPL, GOOGLE, LIBRETRANSLATE, SHARED_ROUTES, format_at
from dragoman_serve.settings import Settings
from dragoman_serve.storage.teams import EVERYONE, teams_by_key

_OPEN_PATHS = re.compile(r"/(healthz|readyz|docs|openapi\.json|(docs-assets|static)/.*)?")
_AS_BEARER = "'Authorization: Bearer KEY'"
# Where each other format puts its key: the scheme of its Authorization header, and its field.
_WAYS = {
    DEEPL: ("DeepL-Auth-Key", "auth_key"),
    GOOGLE: ("Bearer", "key"),
    LIBRETRANSLATE: ("Bearer", "api_key"),
}


def key_text(header: str) -> str:
    return header.strip(" \t").encode("latin-1").decode(errors="replace")


def key_in(headers: Headers, scheme: str) -> str:
    sent, _, key = headers.get("authorization", "").partition(" ")
    return key_text(key) if sent.lower() == scheme.lower() else ""


def _digest(key: str) -> bytes:
    """Digests have one length, so comparing them shows nothing of a key's."""
    return hashlib.sha256(key.encode(errors="surrogatepass")).digest()


class ApiKeys:
    """With no key, every route is open. The metrics key opens /metrics and nothing else."""

    def __init__(self, settings: Settings) -> None:
        self.required = settings.has_keys
        self._teams = {_digest(key): team for key, team in teams_by_key(settings).items()}
        metrics_key = settings.metrics_key()
        self._for_metrics = {_digest(metrics_key): "metrics"} if metrics_key else {}

    def check(self, method: str, path: str, headers: Headers) -> str | None:
        """The team, unless the route needs none or finds it itself.

        In other formats the key may be in the body, so their routes call `check_key`. So must a
        shared route, if there is no bearer.
        """
        if _OPEN_PATHS.fullmatch(path) or format_at(method, path):
            return None
        key = key_in(headers, "Bearer")
        if self.required and not key and (method, path) in SHARED_ROUTES:
            return None
        return self.check_key(key, _AS_BEARER, self._for_metrics if path == "/metrics" else {})

    def knows_sender(self, request: Request) -> bool:
        """Before the body is read, which may yet bring a key. A wrong one in a header is refused.

        This only settles how much is read. The route must still find the team.
        """
        if not self.required:
            return True
        format, headers = request.state.format or LIBRETRANSLATE, request.headers
        scheme, field = _WAYS[format]
        if _digest(request.query_params.get(field, "")) in self._teams:
            return True
        if format == GOOGLE and (key := key_text(headers.get("x-goog-api-key", ""))):
            self.check_key(key, "'X-Goog-Api-Key: KEY'")
        elif key := key_in(headers, scheme):
            self.check_key(key, f"'Authorization: {scheme} KEY'")
        return bool(key)

    def knows_field(self, request: Request, name: str, value: str) -> bool:
        """Whether this field of the body is a right key. A wrong one is refused."""
        if is_key := bool(value) and name == _WAYS[request.state.format or LIBRETRANSLATE][1]:
            self.check_key(value, f"the field {name}")
        return is_key

    def check_bearer(self, headers: Headers) -> str:
        return self.check_key(key_in(headers, "Bearer"), _AS_BEARER)

    def check_key(self, key: str, where: str, also: Mapping[bytes, str] | None = None) -> str:
        """The key's team."""
        if not self.required:
            return EVERYONE
        digest, known = _digest(key), {**self._teams, **also} if also else self._teams
        teams = [team for each, team in known.items() if hmac.compare_digest(digest, each)]
        if not teams:
            raise Unauthorized(where, missing=not key)
        return teams[0]
