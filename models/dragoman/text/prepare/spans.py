"""Moved to `dragoman.text.spans`."""

from dragoman.text.spans import protected_spans

__all__ = ["protected_spans"]
