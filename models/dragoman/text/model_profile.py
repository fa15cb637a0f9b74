"""Moved to `dragoman.translators.neural.profile`."""

from dragoman.translators.neural.profile import ModelProfile

__all__ = ["ModelProfile"]
