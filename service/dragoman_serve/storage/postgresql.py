"""Connects to PostgreSQL by a URL that was written for libpq, directly or through PgBouncer."""

import os
import ssl
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import asyncpg
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from dragoman_serve.storage.errors import StoreUnavailable

_CONNECT_SECONDS = 5
# asyncpg would send each option that it does not know to the server, which refuses it. These change
# nothing for us: a connection is tested before each use, and every statement has a time limit.
_WITHOUT_EFFECT = (
    *("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"),
    *("tcp_user_timeout", "load_balance_hosts", "min_protocol_version", "max_protocol_version"),
    *("client_encoding", "sslcompression", "sslsni", "gssdelegation", "pgbouncer"),
)
# Protections that asyncpg lacks, with the values that do not ask for them.
_NOT_OFFERED = {
    "gssencmode": ("disable", "prefer"),
    "sslcertmode": ("allow",),
    "require_auth": (),
    "requirepeer": (),
    "sslcrldir": (),
    "hostaddr": (),
}


class _Address(NamedTuple):
    url: str  # as asyncpg reads it
    connect_seconds: float
    needs_binding: bool


def postgresql_engine(url: str, statement_seconds: float) -> AsyncEngine:
    """Nothing outlasts a transaction, since PgBouncer may give the next one another session."""

    async def connect() -> Any:
        try:
            address = _read(url)
            return await asyncpg.connect(
                address.url,
                timeout=address.connect_seconds,
                command_timeout=statement_seconds,
                statement_cache_size=0,
            )
        except ssl.SSLCertVerificationError as error:
            if not address.needs_binding:
                raise
            raise StoreUnavailable(
                "for channel_binding=require the server's certificate is verified instead, and"
                f" that failed ({error.verify_message}). Name its issuer's file in sslrootcert"
            ) from None
        except (OSError, asyncpg.InterfaceError):  # some of which are a ValueError too
            raise
        except (ValueError, LookupError, OverflowError):  # its message may quote the password
            raise StoreUnavailable(
                "database_url cannot be read. Check its port and its options, and percent-encode"
                " any character such as / or # in its password"
            ) from None

    return create_async_engine(
        "postgresql+asyncpg://",
        connect_args={
            "async_creator_fn": connect,
            "prepared_statement_cache_size": 0,
            "prepared_statement_name_func": lambda: "",  # so that no session keeps a statement
        },
        isolation_level="READ COMMITTED",  # whoever has waited for a lock must see the latest rows
        pool_pre_ping=True,
        pool_timeout=statement_seconds,
        hide_parameters=True,
    )


def _read(url: str) -> _Address:
    place, _, query = url.partition("://")[2].partition("?")  # without a driver's name
    pairs = (each.split("=", 1) for each in query.split("&") if each)
    options = {unquote(name): unquote(value) for name, value in pairs if value}
    for name in _WITHOUT_EFFECT:
        options.pop(name, None)
    for name, harmless in _NOT_OFFERED.items():
        if name in options and options.pop(name) not in harmless:
            raise StoreUnavailable(f"database_url's {name} is not supported; leave it out")
    if name := options.pop("fallback_application_name", ""):
        options.setdefault("application_name", name)
    seconds = float(options.pop("connect_timeout", os.environ.get("PGCONNECT_TIMEOUT") or 0))

    # Channel binding proves that nobody is in between. asyncpg lacks it, but a verified
    # certificate proves the same.
    binding = options.pop("channel_binding", os.environ.get("PGCHANNELBINDING") or "prefer")
    needs_binding = binding not in ("prefer", "disable")
    issuers = options.get("sslrootcert") or os.environ.get("PGSSLROOTCERT")
    if needs_binding or issuers == "system":
        options["sslmode"] = "verify-full"
        if issuers in (None, "", "system"):
            paths = ssl.get_default_verify_paths()
            options["sslrootcert"] = paths.cafile or paths.openssl_cafile
    query = "&".join(f"{quote(name)}={quote(value)}" for name, value in options.items())
    return _Address(
        f"postgresql://{place}?{query}", seconds if seconds > 0 else _CONNECT_SECONDS, needs_binding
    )
