"""Keeps other sites' web pages from using a service that has no keys.

A browser lets any page send a form to any address. And a page whose own name has been pointed at
this machine may read the replies too, so the name in `Host` must be one that we know.
"""

import ipaddress
import re
from fnmatch import fnmatchcase
from functools import lru_cache

from starlette.datastructures import Headers

from dragoman.errors import ErrorCode, brief
from dragoman_serve.gateway.errors import ServiceError
from dragoman_serve.settings import Settings

_PROBES = ("/healthz", "/readyz")  # load balancers ask by any name, and learn nothing
_HOST_AND_PORT = re.compile(r"(?:\[([^\]]*)\]|([\w.-]*?)\.?)(?::\d*)?")
# The user installed these, and no page can claim to be one.
_EXTENSIONS = ("chrome-extension://", "moz-extension://", "safari-web-extension://")


class KnownOrigins:
    def __init__(self, settings: Settings) -> None:
        self._is_open = not settings.has_keys
        self._allowed, self._own = settings.allowed_hosts, settings.host.lower()
        self._cors_origins = settings.cors_origins
        self._answers_to = lru_cache(64)(self._is_known_host)

    def check(self, method: str, path: str, headers: Headers) -> None:
        if not self._is_open or path in _PROBES:
            return
        host = headers.get("host", "")
        if host and not (len(host) <= 300 and self._answers_to(host)):
            raise ServiceError(
                f"this service has no API keys, so it does not answer to the name {brief(host)};"
                " add the name to allowed_hosts, or set api_keys",
                ErrorCode.FORBIDDEN,
            )
        if "*" not in self._cors_origins and self._is_from_another_site(method, host, headers):
            origin = headers.get("origin")
            raise ServiceError(
                "this service has no API keys, so it does not serve a web page at"
                f" {brief(origin) if origin else 'another site'}; add the page's origin to"
                " cors_origins, or set api_keys",
                ErrorCode.FORBIDDEN,
            )

    def _is_known_host(self, host: str) -> bool:
        name = _name_in(host)
        if name in ("localhost", self._own) or name.endswith(".localhost"):
            return True
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return any(fnmatchcase(name, pattern) for pattern in self._allowed)
        return True

    def _is_from_another_site(self, method: str, host: str, headers: Headers) -> bool:
        """Only a browser sets these headers, and it lets no page change them."""
        site, origin = headers.get("sec-fetch-site"), headers.get("origin")
        if site == "same-origin":
            return False
        if origin is None:  # an image or a script can ask for a translation too. A link is fine.
            is_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
            return site in ("cross-site", "same-site") and not is_link
        if origin in self._cors_origins or origin.startswith(_EXTENSIONS):
            return False
        page = origin.partition("://")[2].lower()
        # A proxy may have replaced Host. A pattern is not enough, since it covers others' sites.
        return not page or (page != host.lower() and _name_in(page) not in self._allowed)


def _name_in(host: str) -> str:
    parts = _HOST_AND_PORT.fullmatch(host.lower())
    return (parts[1] or parts[2] or "") if parts else ""
