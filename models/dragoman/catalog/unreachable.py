"""Moved."""

from dragoman.catalog.downloads import HubUnreachable

__all__ = ["HubUnreachable"]
