"""Moved to `dragoman.text.checks`."""

from dragoman.text.checks import missing_terms

__all__ = ["missing_terms"]
