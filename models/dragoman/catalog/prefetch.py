"""Moved."""

from dragoman.catalog.hub import prefetch

__all__ = ["prefetch"]
