"""Moved to `dragoman.text.numbers`."""

from dragoman.text.numbers import number_warnings

__all__ = ["number_warnings"]
