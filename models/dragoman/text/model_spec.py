"""Moved to `dragoman.translators.neural.spec`."""

from dragoman.translators.neural.spec import ModelSpec

__all__ = ["ModelSpec"]
